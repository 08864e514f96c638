package command

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"aether/internal/api"
	"aether/internal/client"
	"aether/internal/fault"
	"aether/internal/termtext"
)

func eventsCommand() *cli.Command {
	return &cli.Command{
		Name: "events", Usage: "show what has happened: statuses, mail and overlaps",
		Flags: []cli.Flag{
			switchFlag("follow", "go on showing new events", "f"), limitFlag("events"),
			switchFlag("json", "print each event as a line of JSON"),
		},
		Action: withDaemon(0, 0, showEvents),
	}
}

func showEvents(c *cli.Context, daemon *client.Client, _ []string) error {
	limit, none := limitOf(c)
	events, err := daemon.RecentEvents(c.Context, limit)
	var last uint64
	if err == nil && len(events) > 0 && none {
		last, events = events[0].Seq, nil
	}
	for err == nil {
		for _, event := range events {
			if err := printData(c, event, func() { printEvent(event) }); err != nil {
				return err
			}
			last = event.Seq
		}
		if !c.Bool("follow") {
			break
		}
		// Asking by sequence number misses nothing, across a restart too.
		events, err = daemon.WaitEvents(c.Context, last, 24*time.Hour)
		if errors.Is(err, client.ErrRestarted) {
			if events, err = daemon.WaitEvents(c.Context, last, 0); errors.Is(err, fault.Unavailable) {
				err = client.ErrRestarted
			}
		}
	}
	return err
}

func printEvent(e api.Event) {
	who := e.RunName
	if strings.HasPrefix(e.Kind, "mail.") {
		who += " -> " + e.PeerName
	} else if e.PeerID != "" {
		who += " and " + e.PeerName
	}
	what := strings.TrimSpace(e.Subject + " " + e.Detail)
	fmt.Println(termtext.Line(strings.TrimSpace(fmt.Sprintf("%s  %-15s  %s  %s", clock(e.At), e.Kind, who, what))))
}
