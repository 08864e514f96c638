package runs

import (
	"path/filepath"

	"aether/internal/profile"
)

// Paths is where a daemon keeps things.
type Paths struct {
	State   string // lasts through a reboot
	Runtime string // need not
}

// Database is the directory of the store.
func (p Paths) Database() string { return filepath.Join(p.State, "db") }

// Bells is the directory in which coordination services listen for each other.
func (p Paths) Bells() string { return filepath.Join(p.Runtime, "bells") }

// Notice is the socket at which they tell the daemon of new events.
func (p Paths) Notice() string { return filepath.Join(p.Runtime, "notice.sock") }

// Control is the socket at which they pass on reports.
func (p Paths) Control() string { return filepath.Join(p.Runtime, "control.sock") }

// Coordination is the directory that a run sees as /run/aether.
func (p Paths) Coordination(id string) string { return filepath.Join(p.coordinationDirs(), id) }

func (p Paths) coordinationDirs() string { return filepath.Join(p.Runtime, "runs") }
func (p Paths) scratch() string          { return filepath.Join(p.Runtime, "scratch") }
func (p Paths) runs() string             { return filepath.Join(p.State, "runs") }
func (p Paths) workspaces() string       { return filepath.Join(p.State, "workspaces") }
func (p Paths) assets() string           { return filepath.Join(p.State, "assets") }
func (p Paths) radar() string            { return filepath.Join(p.State, "radar") }

func (p Paths) evidence() string { return filepath.Join(p.State, "evidence") }

func (p Paths) projects() profile.Store { return profile.Store(filepath.Join(p.State, "projects")) }

// workbenches is for throwaway repositories. They hold hard links into checkouts.
func (p Paths) workbenches() string { return filepath.Join(p.State, "scratch") }

// private lists the directories that only root may enter.
func (p Paths) private() []string {
	return []string{p.coordinationDirs(), p.scratch(), p.runs(), p.workspaces(), p.assets(), p.radar(), p.evidence(), p.workbenches(), string(p.projects())}
}
