package command

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"aether/internal/api"
	"aether/internal/doctor"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "check all that a run needs, and say how to mend each fault",
		Description: "It starts a throwaway container, and contacts no other machine unless you give --reach.\nIt exits with status 1 if it finds a fault.",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "reach", Usage: "also try `URL` from inside the container, with your proxy and certificates"},
			&cli.StringFlag{Name: "agent", Usage: "make it a fault if the agent `NAME` cannot be started"},
			jsonFlag(),
		},
		Action: examine,
	}
}

func examine(c *cli.Context) error {
	if _, err := operands(c, 0, 0); err != nil {
		return err
	}
	options := api.DiagnoseOptions{Reach: c.StringSlice("reach"), Agent: c.String("agent"), Caller: describeCaller()}
	if options.Agent != "" {
		options.CallerEnv = wholeEnvironment() // as for aether run
	}
	report, err := doctor.Examine(c.Context, os.Getenv("AETHER_BUS"), options)
	if err != nil {
		return usagef(c, "%s", err)
	}
	if err := printData(c, report, func() { printFindings(report.Findings) }); err != nil || report.OK {
		return err
	}
	return exitStatus(1)
}

func printFindings(findings []api.Finding) {
	var rows [][]string
	var skipped []string
	for _, f := range findings {
		switch f.Status {
		case api.FindingSkipped:
			skipped = append(skipped, f.Check)
			continue
		case api.FindingFault:
			f.Status = strings.ToUpper(f.Status)
		}
		if rows = append(rows, []string{f.Status, f.Check, f.Detail}); f.Remedy != "" {
			rows = append(rows, []string{"", "", "remedy: " + f.Remedy})
		}
	}
	if len(skipped) > 0 {
		rows = append(rows, []string{api.FindingSkipped, "", strings.Join(skipped, ", ")})
	}
	printTable(rows)
}
