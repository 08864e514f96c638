package command

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"aether/internal/api"
	"aether/internal/client"
	"aether/internal/fault"
	"aether/internal/termtext"
)

func answerCommand() *cli.Command {
	return &cli.Command{
		Name: "answer", Usage: "show what an enhanced run asks, or settle it with an option such as 3a", ArgsUsage: "RUN [OPTION]",
		Flags: []cli.Flag{jsonFlag()},
		Action: withRun(1, 2, func(c *cli.Context, run client.Run, option []string) error {
			requests, err := run.Requests(c.Context)
			if err != nil {
				return err
			}
			if len(option) == 1 {
				return settle(c, run, requests, option[0])
			}
			if err := printData(c, requests, func() { printRequests(requests) }); err != nil {
				return err
			}
			if len(requests) == 0 || c.Bool("json") || !interactive() {
				return nil
			}
			fmt.Print("Your choice, or Enter for none: ")
			typed := make(chan string, 1)
			go func() {
				line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is no choice
				typed <- strings.TrimSpace(line)
			}()
			select {
			case <-c.Done():
				return c.Err()
			case choice := <-typed:
				if choice == "" {
					return nil
				}
				return settle(c, run, requests, choice)
			}
		}),
	}
}

func printRequests(requests []api.Request) {
	if len(requests) == 0 {
		notef("the agent asks nothing")
	}
	for _, request := range requests {
		fmt.Printf("Request %s, %s: %s\n", termtext.Line(request.ID), request.Kind, termtext.Line(request.Title))
		printQuoted(request.Detail)
		var rows [][]string
		for _, option := range request.Options {
			rows = append(rows, []string{"  " + option.ID, option.Name})
		}
		printTable(rows)
	}
}

// settle takes only an option's ID. A word such as "allow" would also fit the
// next request, which the member has not seen.
func settle(c *cli.Context, run client.Run, requests []api.Request, choice string) error {
	var open []string
	for _, request := range requests {
		for _, option := range request.Options {
			if option.ID != strings.TrimPrefix(choice, "/") {
				open = append(open, fmt.Sprintf("%s (%s)", option.ID, option.Name))
			} else if err := run.Answer(c.Context, request.ID, option.ID); err != nil {
				return err
			} else {
				return printData(c, option, func() { fmt.Println(termtext.Line(option.Name + ": " + request.Title)) })
			}
		}
	}
	if len(open) == 0 {
		return fault.WrongState.Errorf("the agent asks nothing now, so %q answers nothing", choice)
	}
	return fault.Invalid.Errorf("no open request has the option %q; there are %s", choice, strings.Join(open, ", "))
}
