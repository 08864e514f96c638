package command

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"aether/internal/api"
	"aether/internal/client"
	"aether/internal/termtext"
)

func approvalsCommand() *cli.Command {
	decide := func(name, usage string, approve bool) *cli.Command {
		return &cli.Command{Name: name, Usage: usage, ArgsUsage: "ID",
			Action: withDaemon(1, 1, func(c *cli.Context, daemon *client.Client, args []string) error {
				return daemon.Decide(c.Context, args[0], approve)
			})}
	}
	return &cli.Command{
		Name: "approvals", Usage: "list, approve and decline what your assistant asks to do",
		Description: "With no subcommand, it lists. A call that nobody decides fails after 10 minutes.",
		Flags:       []cli.Flag{jsonFlag()}, Action: byDefault(withDaemon(0, 0, listApprovals)),
		Subcommands: []*cli.Command{
			{Name: "list", Aliases: []string{"ls"}, Usage: "show the calls that wait, in full", Flags: []cli.Flag{jsonFlag()}, Action: withDaemon(0, 0, listApprovals)},
			decide("approve", "let a call go ahead", true), decide("decline", "refuse a call", false),
			{
				Name: "auto", Usage: "show or set whether later calls go ahead without asking", ArgsUsage: "[on|off]",
				Description: "It is off by default. A message to or stop of another member's run always waits for you.",
				Flags:       []cli.Flag{jsonFlag()}, Action: withDaemon(0, 1, autoApprove),
			},
		},
	}
}

func listApprovals(c *cli.Context, daemon *client.Client, _ []string) error {
	approvals, err := daemon.Approvals(c.Context)
	if err != nil {
		return err
	}
	return printData(c, approvals, func() { printApprovals(approvals) })
}

func printApprovals(approvals []api.Approval) {
	if len(approvals) == 0 {
		notef("no call waits for you")
	}
	for _, a := range approvals {
		fmt.Printf("%s  %s (%s left)\n", a.ID, termtext.Line(a.Title), time.Until(a.ExpiresAt.Time()).Round(time.Second))
		printQuoted(a.Detail)
		fmt.Printf("  aether approvals approve %s, or decline %[1]s\n", a.ID)
	}
}

func autoApprove(c *cli.Context, daemon *client.Client, args []string) error {
	if len(args) == 1 {
		if args[0] != "on" && args[0] != "off" {
			return usagef(c, "expected on or off, not %q", args[0])
		} else if err := daemon.SetAutoApprove(c.Context, args[0] == "on"); err != nil {
			return err
		}
	}
	on, err := daemon.AutoApprove(c.Context)
	if err != nil {
		return err
	}
	return printData(c, map[string]bool{"auto": on}, func() { fmt.Println(map[bool]string{true: "on", false: "off"}[on]) })
}
