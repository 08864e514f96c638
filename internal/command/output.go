package command

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"aether/internal/api"
	"aether/internal/termtext"
	"aether/internal/wording"
)

func jsonFlag() cli.Flag { return switchFlag("json", "print JSON") }

func switchFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Aliases: aliases, Usage: usage, DisableDefaultText: true}
}

// printData prints a value as JSON if that was asked for, or else calls forPeople.
func printData(c *cli.Context, value any, forPeople func()) error {
	progress.clear()
	if !c.Bool("json") {
		forPeople()
		return nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", termtext.JSON(data))
	return err
}

// printTable aligns rows. Any cell may be an agent's text.
func printTable(rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = termtext.Line(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	trimmed := make([]byte, 0, text.Len())
	for line := range strings.Lines(text.String()) {
		trimmed = append(append(trimmed, strings.TrimRight(line, " \n")...), '\n')
	}
	_, _ = os.Stdout.Write(trimmed)
}

// printFields prints names and values, but not those that have none.
func printFields(rows [][]string) {
	printTable(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" || row[1] == "-" }))
}

// printQuoted puts a margin before an agent's text, so that it cannot pass for a heading.
func printQuoted(text string) {
	for line := range strings.Lines(termtext.Block(text)) {
		fmt.Println("  |", strings.TrimSuffix(line, "\n"))
	}
}

// shorten makes one line of at most limit characters.
func shorten(text string, limit int) string {
	runes := make([]rune, 0, 128)
	for word := range strings.FieldsSeq(text) {
		if len(runes) > 0 {
			runes = append(runes, ' ')
		}
		if runes = append(runes, []rune(word)...); len(runes) > limit {
			return string(append(runes[:limit-1], '…'))
		}
	}
	return string(runes)
}

func age(t api.Time) string {
	switch d := time.Since(t.Time()); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, int(d.Seconds())))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	default:
		return fmt.Sprintf("%dd", int(d.Hours()/24))
	}
}

func clock(t api.Time) string { return t.Time().Format(time.DateTime) }

var count = wording.Count

func size(bytes uint64) string { return units.BytesSize(float64(bytes)) }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
