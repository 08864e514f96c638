package command

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"github.com/xrash/smetrics"
	"golang.org/x/term"

	"aether/internal/command/manual"
)

// printHelp stands in for the library's templates, which neither wrap nor keep groups in order.
func printHelp(w io.Writer, _ string, subject any) {
	path, width := "aether", 100
	if command, ok := subject.(*cli.Command); ok {
		path = command.HelpName
	}
	if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && columns > 0 {
		width = min(columns, width)
	}
	for _, command := range manual.Describe(App()).All() {
		if command.Path() == path {
			fmt.Fprint(w, command.Text(width))
		}
	}
}

// wordsAsFlags takes "aether help land" for "aether land --help", and "aether version" likewise.
func wordsAsFlags(args []string) []string {
	switch {
	case len(args) < 2:
		return args
	case args[1] == "version":
		return []string{args[0], "--version"}
	case args[1] == "help" || args[1] == "--help" || args[1] == "-h":
		words := slices.DeleteFunc(slices.Clone(args[2:]), looksLikeFlag) // a "--" would make it an argument
		return slices.Concat(args[:1], words, []string{"--help"})
	}
	return args
}

// habits are what other tools call our commands.
var habits = map[string]string{
	"ls": "ps", "list": "ps", "status": "ps", "start": "run", "new": "run", "inspect": "show", "kill": "stop",
	"remove": "rm", "delete": "rm", "merge": "land", "prune": "gc", "send": "say", "init": "profile init",
}

func noSuchCommand(c *cli.Context) error {
	if !c.Args().Present() {
		printHelp(c.App.Writer, "", c.Command)
		return nil
	}
	typed := c.Args().First()
	var names []string
	for _, sub := range c.Command.Subcommands {
		names = append(names, sub.Name)
	}
	meant := nearest(typed, names)
	if habit, known := habits[typed]; known && c.Command.Name == c.App.Name {
		meant = habit
	}
	if meant == "" {
		return usagef(c, "there is no command %q", typed)
	}
	return usageError{fmt.Errorf("there is no command %q; did you mean %s %s?", typed, c.Command.HelpName, meant)}
}

// byDefault makes the action of a command that is given no subcommand.
func byDefault(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		if c.Args().Present() {
			return noSuchCommand(c)
		}
		return action(c)
	}
}

// flagComplaint matches the errors of Go's flag package, which has no types for them.
var flagComplaint = regexp.MustCompile(`^(?:flag provided but (not defined)|flag (needs) an argument|invalid (?:boolean )?value "(.*)" for(?: flag)?):? -([^:]+)`)

// badFlag words the parser's complaint with the flag as it is typed, and a remedy.
func badFlag(c *cli.Context, err error, _ bool) error {
	match := flagComplaint.FindStringSubmatch(err.Error())
	if match == nil {
		return usagef(c, "%s", err)
	}
	value, name := match[3], match[4]
	var names []string
	remedy := "give a number"
	for _, flag := range c.Command.Flags {
		names = append(names, flag.Names()...)
		if slices.Contains(flag.Names(), name) {
			switch flag.(type) {
			case *cli.DurationFlag:
				remedy = "give a time with a unit, such as 30s"
			case *cli.BoolFlag:
				remedy = "it takes no value"
			}
		}
	}
	switch meant := nearest(name, names); {
	case match[2] != "":
		return usagef(c, "%s needs a value", manual.Dashed(name))
	case match[1] == "":
		return usagef(c, "%s %s: %s", manual.Dashed(name), value, remedy)
	case meant != "":
		return usageError{fmt.Errorf("there is no flag %s; did you mean %s?", manual.Dashed(name), manual.Dashed(meant))}
	}
	return usagef(c, "there is no flag %s", manual.Dashed(name))
}

// nearest returns the name that typed is a slip or the start of, if there is one.
func nearest(typed string, names []string) (meant string) {
	fewest := min(2, len(typed)/2) + 1
	for _, name := range names {
		edits := smetrics.WagnerFischer(typed, name, 1, 1, 2)
		if len(typed) > 2 && strings.HasPrefix(name, typed) {
			edits = 1
		}
		if edits < fewest {
			meant, fewest = name, edits
		}
	}
	return meant
}
