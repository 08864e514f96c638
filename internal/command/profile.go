package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"aether/internal/api"
	"aether/internal/client"
	"aether/internal/fault"
	"aether/internal/termtext"
)

func profileCommand() *cli.Command {
	show := withProject(showProfile)
	return &cli.Command{
		Name: "profile", Usage: "give your runs in this repository toolchains, caches, credentials and a setup command",
		Description: "Your profile is private. The repository's defaults, in " + api.DefaultsFile + ", are for everybody.\nWith no command, it shows both.",
		Flags:       []cli.Flag{jsonFlag()},
		Action:      byDefault(show),
		Subcommands: []*cli.Command{
			{Name: "show", Usage: "say what your next run would be given", Flags: []cli.Flag{jsonFlag()}, Action: show},
			{Name: "init", Usage: "write a profile for the Go, Node and Rust that the repository uses", Action: withProject(initProfile),
				Flags: []cli.Flag{switchFlag("shared", "write "+api.DefaultsFile+" instead"), switchFlag("print", "print it, and write nothing")}},
			{Name: "edit", Usage: "open your profile in $VISUAL or $EDITOR, and check it", Action: withProject(editProfile)},
			{Name: "approve", Usage: "let runs have the ignored files that the repository asks for", Action: withProject(approveCopies),
				Flags: []cli.Flag{switchFlag("revoke", "withdraw your approval")}},
			{Name: "clean", Usage: "empty the caches that your runs here share",
				Action: withProject(func(c *cli.Context, project client.Project) error { return project.DropCaches(c.Context) })},
		},
	}
}

func withProject(action func(*cli.Context, client.Project) error) cli.ActionFunc {
	return withDaemon(0, 0, func(c *cli.Context, daemon *client.Client, _ []string) error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		return action(c, daemon.Project(dir, api.Caller{CallerEnv: wholeEnvironment()}))
	})
}

func showProfile(c *cli.Context, project client.Project) error {
	p, err := project.Profile(c.Context)
	if err != nil {
		return err
	}
	return printData(c, p, func() {
		if !p.HasFile {
			p.File = "none; aether profile init writes one"
		}
		if !p.HasDefaults {
			p.DefaultsFile = "none"
		}
		join := func(list []string) string { return strings.Join(list, ", ") }
		rows := [][]string{{"Profile", p.File}, {"Defaults", p.DefaultsFile}, {"Image", p.Image}}
		label := "Setup"
		for line := range strings.Lines(p.Setup) {
			rows, label = append(rows, []string{label, strings.TrimSuffix(line, "\n")}), ""
		}
		rows = append(rows, [][]string{{"Toolchains", join(p.Toolchains)}, {"Path", join(p.Path)}, {"Caches", join(p.Caches)},
			{"Credentials", join(p.Credentials)}, {"Passed", join(p.Variables)}, {"Set", join(p.Env)},
			{"Host ports", strings.Trim(fmt.Sprint(p.HostPorts), "[]")}, {"Copied", join(p.Copy)}}...)
		for _, problem := range p.Problems {
			rows = append(rows, []string{"Note", problem})
		}
		printFields(rows)
	})
}

func initProfile(c *cli.Context, project client.Project) error {
	draft, err := project.Draft(c.Context)
	if err != nil {
		return err
	}
	file, text, mode := draft.File, draft.Text, fs.FileMode(0o600)
	if c.Bool("shared") {
		file, text, mode = draft.DefaultsFile, draft.Defaults, 0o666
	}
	if c.Bool("print") {
		_, err := fmt.Println(termtext.Block(strings.TrimSpace(text)))
		return err
	}
	if err := createFile(file, text, mode); errors.Is(err, fs.ErrExist) {
		return fault.Exists.Errorf("%s exists already; edit it, or add --print to see what a new one would say", file)
	} else if err != nil {
		return err
	}
	notef("found %s", cmp.Or(strings.Join(draft.Found, ", "), "no Go, Node or Rust project at the top of the repository"))
	return showProfile(c, project)
}

func createFile(name, text string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func editProfile(c *cli.Context, project client.Project) error {
	draft, err := project.Draft(c.Context)
	if err != nil {
		return err
	}
	if err := createFile(draft.File, draft.Text, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	program := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	editor := exec.Command("sh", "-c", program+` "$1"`, "sh", draft.File) // it may have arguments, as for Git
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := editor.Run(); err != nil {
		return fmt.Errorf("cannot edit %s with %s (%w); set EDITOR", draft.File, program, err)
	}
	return showProfile(c, project)
}

func approveCopies(c *cli.Context, project client.Project) error {
	if c.Bool("revoke") {
		return project.Approve(c.Context, nil)
	}
	p, err := project.Profile(c.Context)
	if err != nil {
		return err
	} else if len(p.Requested) == 0 {
		fmt.Println("The repository asks for no files.")
		return nil
	}
	if err := project.Approve(c.Context, p.Requested); err != nil {
		return err
	}
	fmt.Println("Your runs here get copies of these, until the list changes or you add --revoke:")
	for _, name := range p.Requested {
		fmt.Println(" ", termtext.Line(name))
	}
	return nil
}
