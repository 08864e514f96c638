package command

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v2"

	"aether/internal/api"
	"aether/internal/client"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "start an agent in a container, on its own checkout of this repository",
		ArgsUsage: `["task"] [-- COMMAND... | -- FLAGS OF THE AGENT...]`,
		Description: "The task tells the run's peers what it is doing. With no command, the run is a shell.\n" +
			"It starts from a commit: your uncommitted changes stay where they are.\n" +
			"Unless it is detached, aether exits with the command's status.",
		Flags: []cli.Flag{
			switchFlag("detach", "print the run's name and return", "d"),
			&cli.StringFlag{Name: "name", Usage: "call the run `NAME`, and its branch aether/NAME"},
			&cli.StringFlag{Name: "agent", Usage: "have `NAME` do the task: claude, codex, exec, or another that aether agents lists"},
			&cli.StringFlag{Name: "task", Usage: "give the task as `TEXT`, which may start with -"},
			&cli.StringFlag{Name: "mode", DefaultText: api.ModeStandard, Usage: "`MODE`: standard; enhanced, where Aether talks to the agent over ACP; or background, which ends when the agent reports success or failure"},
			&cli.StringFlag{Name: "base", Usage: "start from `REV`", DefaultText: "HEAD"},
			&cli.StringFlag{Name: "image", DefaultText: "the profile's, or saved if you have that, or host", Usage: "use the OCI image `REF`; host is this machine's own /usr"},
			&cli.StringSliceFlag{Name: "mount", KeepSpace: true, Usage: "show a host path in the run, as `SRC:DST[:ro]`"},
			envFlag("set a variable, as `K[=V]`"),
			&cli.StringFlag{Name: "network", Value: "outbound", Usage: "`MODE`: outbound, none or host"},
			&cli.StringSliceFlag{Name: "host-port", Usage: "let the run reach `PORT` on the host's loopback"},
			&cli.StringFlag{Name: "memory", Usage: "limit memory to `SIZE`, as in 2g"},
			&cli.Float64Flag{Name: "cpus", Usage: "limit CPU time to `N` cores' worth", DefaultText: "no limit"},
			switchFlag("no-setup", "skip the setup command"),
			switchFlag("no-profile", "ignore your profile, your saved image and the repository's "+api.DefaultsFile),
			detachKeyFlag(),
			switchFlag("json", "detach, and print the run as JSON"),
		},
		Action: withDaemon(0, unlimited, startRun),
	}
}

func startRun(c *cli.Context, daemon *client.Client, _ []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	return launchAndStay(c, daemon, func(options api.RunOptions) (client.Run, []string, error) {
		return daemon.StartRun(c.Context, dir, options)
	})
}

func runOptions(c *cli.Context) (options api.RunOptions, err error) {
	task, command := splitArgs(c)
	if c.IsSet("task") {
		task = append([]string{c.String("task")}, task...)
	}
	if len(task) > 1 {
		return options, usagef(c, `put the task in quotes, and "--" before the command`)
	}
	options = api.RunOptions{Name: c.String("name"), Task: strings.Join(task, ""), Command: command, Image: c.String("image"),
		Agent: c.String("agent"), Mode: c.String("mode"), Base: c.String("base"), Network: c.String("network"), CPUs: c.Float64("cpus"), Caller: describeCaller()}
	options.NoSetup, options.NoProfile, options.CallerEnv = c.Bool("no-setup"), c.Bool("no-profile"), wholeEnvironment()
	options.Rows, options.Columns = terminalSize()
	if options.Env, err = variables(c); err != nil {
		return options, err
	}
	for _, mount := range c.StringSlice("mount") {
		if source, rest, _ := strings.Cut(mount, ":"); source != "" && rest != "" {
			if source, err = filepath.Abs(source); err != nil {
				return options, err
			}
			mount = source + ":" + rest
		}
		options.Mounts = append(options.Mounts, mount)
	}
	for _, text := range c.StringSlice("host-port") {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return options, usagef(c, "--host-port %s: give a number from 1 to 65535", text)
		}
		options.HostPorts = append(options.HostPorts, uint16(port))
	}
	if c.IsSet("memory") {
		bytes, err := units.RAMInBytes(c.String("memory"))
		if err != nil || bytes <= 0 {
			return options, usagef(c, "--memory %s: give a size such as 512m or 2g", c.String("memory"))
		}
		options.Memory = uint64(bytes)
	}
	if options.Agent == api.AgentExec && options.Task != "" {
		return withExec(options)
	}
	return options, nil
}
