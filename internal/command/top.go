package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"aether/internal/await"
	"aether/internal/client"
	"aether/internal/dashboard"
	"aether/internal/fault"
	"aether/internal/termtext"
)

func topCommand() *cli.Command {
	return &cli.Command{
		Name: "top", Usage: "watch and steer all runs, with those that need you first",
		Description: "It also shows overlaps, mail, diffs, evidence and approvals. ? lists the keys, and q quits.",
		Flags:       []cli.Flag{detachKeyFlag()},
		Action:      withDaemon(0, 0, top),
	}
}

func top(c *cli.Context, daemon *client.Client, _ []string) error {
	key, err := parseDetachKey(c)
	if err != nil {
		return err
	}
	if !interactive() || os.Getenv("TERM") == "dumb" {
		return fault.Invalid.Errorf("aether top needs a terminal; in a script, use aether ps or aether events")
	}
	// A daemon that cannot be had at all is an error, and not something to wait for.
	if _, err := daemon.Version(c.Context); err != nil {
		return err
	}
	daemon.Close() // the dashboard dials for itself, as often as it must
	where, err := target(c)
	if err != nil {
		return err
	}
	resized := await.NewNudge()
	noteResize := func(context.Context, uint16, uint16) error {
		resized.Send()
		return nil
	}
	return lendTerminal(c.Context, noteResize, func(ctx context.Context) error {
		return dashboard.Run(ctx, dashboard.Options{
			In: os.Stdin, Out: os.Stdout, Colour: os.Getenv("NO_COLOR") == "", Size: terminalSize, Resized: resized,
			Dial:   func() (*client.Client, error) { return client.Dial(os.Getenv("AETHER_BUS"), nil) },
			Attach: key.visit, Target: where, StopPatience: defaultPatience,
		})
	})
}

// visit is attach from the dashboard, which has the keyboard and raw mode.
func (k detachKey) visit(ctx context.Context, run client.Run, name string, keys io.Reader) (detached bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	rows, columns := terminalSize()
	if err := run.Resize(ctx, rows, columns); err != nil {
		return false, err
	}
	fmt.Printf("\r\naether: attached to %s; %s returns to the dashboard\r\n", termtext.Line(name), k)
	err = lendTerminal(ctx, run.Resize, func(ctx context.Context) error {
		return run.Attach(ctx, &keyboard{Reader: keys, key: k, detach: func() { cancel(errDetached) }}, os.Stdout)
	})
	return errors.Is(context.Cause(ctx), errDetached), err
}
