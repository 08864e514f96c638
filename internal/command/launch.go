package command

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/urfave/cli/v2"

	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/client"
	"aether/internal/fault"
	"aether/internal/termtext"
	"aether/internal/wording"
)

// launchAndStay has start make a run from the flags, and stays with it unless they say to detach.
func launchAndStay(c *cli.Context, daemon *client.Client, start func(api.RunOptions) (client.Run, []string, error)) error {
	options, err := runOptions(c)
	if err != nil {
		return err
	}
	detached := c.Bool("detach") || c.Bool("json")
	if !detached && !interactive() {
		options.Env = append(api.Unattended(), options.Env...)
	}
	key, err := parseDetachKey(c)
	if err != nil {
		return err
	}
	run, info, err := launch(c, daemon, options, func() (client.Run, []string, error) { return start(options) })
	if err != nil {
		return err
	}
	if info.Role != api.RoleAssistant {
		noteUncommitted(info)
	}
	if detached {
		return printData(c, info, func() { fmt.Println(info.Name) })
	}
	return stayWith(c, run, key)
}

// stayWith gives a run this terminal or these streams, and passes on its exit status.
func stayWith(c *cli.Context, run client.Run, key detachKey) error {
	if interactive() {
		// A quick command may have ended before there was anything to attach to.
		if err := attach(c, run, key); !errors.Is(err, fault.WrongState) {
			return err
		}
	}
	if !isTerminal(os.Stdin) {
		// To a terminal, Ctrl-D ends a line that lacks its newline, and then the input.
		go func() { _ = run.Attach(c.Context, io.MultiReader(os.Stdin, strings.NewReader("\x04\x04")), io.Discard) }()
	}
	if err := run.Logs(c.Context, termtext.Plain(os.Stdout), true); err != nil {
		return err
	}
	return finalStatus(c, run)
}

// launch has start make a run, after pulling its image if need be, and passes on the notes.
func launch(c *cli.Context, daemon *client.Client, options api.RunOptions, start func() (client.Run, []string, error)) (run client.Run, info api.Run, err error) {
	run, notes, err := start()
	// An image that only a file names is not pulled: the repository would choose whom this host calls.
	if errors.Is(err, fault.NoSuchImage) && options.Image != "" {
		if _, err = daemon.PullImage(c.Context, options.Image, api.PullOptions{Caller: options.Caller}); err == nil {
			run, notes, err = start()
		}
	}
	progress.clear()
	if err != nil {
		return run, info, err
	}
	for _, note := range notes {
		notef("%s", note)
	}
	info, err = run.Info(c.Context)
	return run, info, err
}

// noteUncommitted says what the run does not have. It looks only now, so that
// the agent need not wait for it, and takes no lock, so that it changes nothing.
func noteUncommitted(run api.Run) {
	status, err := exec.Command("git", "--no-optional-locks", "status", "--porcelain").Output()
	if changes := strings.Count(string(status), "\n"); err == nil && changes > 0 {
		notef("%s starts from commit %.12s, without the %s in your working tree", run.Name, run.Base, count(changes, "uncommitted change"))
	}
}

// finalStatus waits for a run's end, and passes on its exit status.
func finalStatus(c *cli.Context, run client.Run) error {
	if err := run.Wait(c.Context); err != nil {
		return err
	}
	info, err := run.Info(c.Context)
	switch {
	case err != nil || info.Status == wire.StatusCompleted || info.Status == wire.StatusMerged:
		return err
	case info.Reason != fmt.Sprint("exit status ", info.ExitCode):
		notef("%s is %s", info.Name, wording.Status(info))
	}
	return exitStatus(max(info.ExitCode, 1))
}
