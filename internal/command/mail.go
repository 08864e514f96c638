package command

import (
	"fmt"
	"math"
	"strings"

	"github.com/urfave/cli/v2"

	"aether/internal/api"
	"aether/internal/client"
	"aether/internal/termtext"
	"aether/internal/wording"
)

func limitFlag(what string) cli.Flag {
	return &cli.UintFlag{Name: "limit", Aliases: []string{"n"}, Value: 50, Usage: "show the last `N` " + what + ", up to 1000"}
}

// limitOf is never 0, which the daemon would take for its largest.
func limitOf(c *cli.Context) (limit uint32, none bool) {
	return uint32(min(max(1, c.Uint("limit")), math.MaxUint32)), c.Uint("limit") == 0
}

func mailCommand() *cli.Command {
	return &cli.Command{
		Name: "mail", Usage: "show the mail of your runs, or of one run", ArgsUsage: "[RUN]",
		Description: "A message is sent (on disk), delivered (read from the inbox), acknowledged (handled),\n" +
			"or retired (its recipient was removed first). Looking here changes none of that.",
		Flags:  []cli.Flag{jsonFlag(), limitFlag("messages")},
		Action: withDaemon(0, 1, showMail),
	}
}

func showMail(c *cli.Context, daemon *client.Client, args []string) error {
	list := daemon.Mail
	if len(args) > 0 {
		run, err := daemon.Find(c.Context, args[0])
		if err != nil {
			return err
		}
		list = run.Mail
	}
	limit, none := limitOf(c)
	mail, err := list(c.Context, limit)
	if err != nil {
		return err
	} else if none {
		return printData(c, []api.Mail{}, func() {})
	}
	return printData(c, mail, func() {
		if len(mail) == 0 {
			fmt.Println("No mail.")
		}
		for _, message := range mail {
			printMessage(message)
		}
	})
}

func printMessage(m api.Mail) {
	fmt.Println(termtext.Line(fmt.Sprintf("%s  %s -> %s  %s, %s", clock(m.CreatedAt), m.FromName, m.ToName, m.Kind, wording.MailState(m))))
	printQuoted(strings.ReplaceAll(m.Body, "\r\n", "\n"))
}
