// Package agents knows how to start other makers' coding agents in a run. A
// Definition, in TOML, says what one needs; a Host finds its installation and
// its settings with a member's rights; a Plan is what the run then gets.
//
// Nothing here runs a program on the host, or writes there.
package agents

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"aether/bridge/hookfiles"
	"aether/internal/api"
	"aether/internal/login"
)

// Definition is one agent's file. docs/agents.md describes the keys.
type Definition struct {
	Format      int    `toml:"format"`
	Extends     string `toml:"extends"`
	Description string `toml:"description"`
	Harness     string `toml:"harness"`
	Install     string `toml:"install"`

	Search         []string `toml:"search"`
	Bring          []string `toml:"bring"`
	VersionPattern Pattern  `toml:"version_pattern"`

	Variables        []string          `toml:"variables"`
	FileVariables    []string          `toml:"file_variables"`
	VariablesPattern Pattern           `toml:"variables_pattern"`
	Env              map[string]string `toml:"env"`

	Settings []string          `toml:"settings"`
	Moved    map[string]string `toml:"moved"`
	Files    []File            `toml:"files"`

	Conversations string `toml:"conversations"`
	Launches
	// Major replaces some of the Launches for one major version of the program.
	Major map[string]Launches `toml:"major"`
}

// Launches are the ways to start an agent. It supports those that have a command.
type Launches struct {
	Standard   Mode         `toml:"standard"`
	Background Mode         `toml:"background"`
	Enhanced   Mode         `toml:"enhanced"`
	Hooks      Hooks        `toml:"hooks"`
	Assistant  Tools        `toml:"assistant"`
	Login      []login.Spec `toml:"login"`
}

// Mode is how an agent starts in one mode of a run.
type Mode struct {
	Command      []string          `toml:"command"`
	Resume       []string          `toml:"resume"`
	ResumeLatest []string          `toml:"resume_latest"`
	Install      string            `toml:"install"`
	Env          map[string]string `toml:"env"`
}

// Hooks connect an agent to the run's mailbox and status.
type Hooks struct {
	Flags []string          `toml:"flags"`
	Env   map[string]string `toml:"env"`
	Files []File            `toml:"files"`
	// Wake says that mail starts a turn in a standard run, which then has WakeEnv,
	// and whose command is started by WakeThrough.
	Wake        bool              `toml:"wake"`
	WakeEnv     map[string]string `toml:"wake_env"`
	WakeThrough []string          `toml:"wake_through"`
	// The member has turned hooks off with one of these.
	OffFlags     []string `toml:"off_flags"`
	OffVariables []string `toml:"off_variables"`
	OffPattern   Pattern  `toml:"off_pattern"`
}

// File is a file of the run, made from the host's at the same place if there is one.
type File struct {
	Path    string         `toml:"path"`
	Keep    []string       `toml:"keep"`
	Drop    []string       `toml:"drop"`
	Shipped string         `toml:"shipped"`
	Set     map[string]any `toml:"set"`
	// Defaults are set only where the file has nothing.
	Defaults map[string]any `toml:"defaults"`
	// When names a variable without which the entry is skipped. In Defaults, "{value}" is its value.
	When string `toml:"when"`
	// ApproveKey records that Claude Code may use ANTHROPIC_API_KEY.
	ApproveKey bool `toml:"approve_key"`
}

// Pattern is a regular expression. The zero value matches nothing.
type Pattern struct{ compiled *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	if p.compiled = nil; len(text) > 0 {
		p.compiled, err = regexp.Compile(string(text))
	}
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (p Pattern) MarshalText() ([]byte, error) {
	if p.compiled == nil {
		return nil, nil
	}
	return p.compiled.MarshalText()
}

// find returns the last group of each match.
func (p Pattern) find(text []byte) (found []string) {
	if p.compiled != nil {
		for _, groups := range p.compiled.FindAllSubmatch(text, -1) {
			found = append(found, string(groups[len(groups)-1]))
		}
	}
	return found
}

var modes = []string{api.ModeStandard, api.ModeBackground, api.ModeEnhanced}

func (l Launches) mode(name string) Mode {
	return []Mode{l.Standard, l.Background, l.Enhanced}[slices.Index(modes, name)]
}

func majorOf(version string) string {
	major, _, _ := strings.Cut(version, ".")
	return major
}

// launches are those for one version of the program.
func (d Definition) launches(version string) Launches {
	l, other := d.Launches, d.Major[majorOf(version)]
	for general, special := range map[*Mode]Mode{&l.Standard: other.Standard, &l.Background: other.Background, &l.Enhanced: other.Enhanced} {
		if special.Command != nil {
			*general = special
		}
	}
	if other.Login != nil {
		l.Login = other.Login
	}
	if other.Assistant.exist() {
		l.Assistant = other.Assistant
	}
	if other.Hooks.exist() {
		l.Hooks = other.Hooks
	}
	return l
}

func (d Definition) allLaunches() []Launches {
	return append(slices.Collect(maps.Values(d.Major)), d.Launches)
}

func (h Hooks) exist() bool { return len(h.Flags)+len(h.Files)+len(h.Env) > 0 }

const currentFormat = 1

var bom = []byte("\uFEFF")

// decode lays a file's keys over those that the definition has.
func (d *Definition) decode(file string, text []byte) error {
	err := toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, bom))).DisallowUnknownFields().Decode(d)
	if d.Format > currentFormat {
		return fmt.Errorf("%s is written for a newer Aether (format %d); upgrade", file, d.Format)
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: unknown key %q; agents.md in the manual lists the keys", file, line, strings.Join(unknown.Errors[0].Key(), "."))
	} else if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return fmt.Errorf("%s:%d: %s", file, line, strings.TrimPrefix(malformed.Error(), "toml: "))
	} else if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (d Definition) validate() error {
	if len(d.Standard.Command)+len(d.Background.Command)+len(d.Enhanced.Command) == 0 {
		return errors.New("it has no command; give one under [standard], [background] or [enhanced]")
	}
	files, paths := d.Files, slices.Concat(d.Settings, d.Search, d.Bring, slices.Collect(maps.Keys(d.Moved)))
	for _, launches := range d.allLaunches() {
		files = slices.Concat(files, launches.Hooks.Files, launches.Assistant.Files)
		for _, spec := range launches.Login {
			if err := spec.Check(); err != nil {
				return err
			}
		}
		for _, name := range modes {
			if err := launches.mode(name).validate(name); err != nil {
				return fmt.Errorf("[%s] %w", name, err)
			}
		}
	}
	for _, file := range files {
		paths = append(paths, file.Path)
		if _, found := hookfiles.Read(file.Shipped); file.Shipped != "" && !found {
			return fmt.Errorf("there is no shipped file %q; there are %s", file.Shipped, strings.Join(hookfiles.Names(), ", "))
		}
		if file.edits() && !slices.Contains([]string{".json", ".jsonc", ".toml"}, path.Ext(file.Path)) {
			return fmt.Errorf("cannot edit %s, which is neither JSON nor TOML; list it under settings", file.Path)
		}
	}
	if d.Conversations != "" {
		paths = append(paths, d.Conversations)
	}
	for _, name := range paths {
		if rest := strings.TrimPrefix(name, "~"); !path.IsAbs(rest) || path.Clean(rest) != rest || rest == "/" {
			return fmt.Errorf(`cannot use the path %q; start it with "/" or "~/", and leave out ".." and a final "/"`, name)
		}
	}
	return nil
}

func (f File) edits() bool {
	return f.Keep != nil || f.Drop != nil || f.Set != nil || f.Defaults != nil || f.ApproveKey
}
