package runs

import (
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"aether/containerd"
	"aether/coordsvc/radar"
	"aether/internal/await"
	"aether/internal/checkout"
	"aether/internal/member"
	"aether/staging"
)

// Run is one agent, with its container and checkout.
type Run struct {
	manager *Manager
	log     *slog.Logger

	// These never change.
	id, name  string
	owner     member.User
	workspace checkout.Workspace
	createdAt time.Time

	// The locks are taken in the order in which they stand here.

	// lifecycle is held while the run starts, pauses, resumes, ends or is removed.
	lifecycle sync.Mutex
	logins    logins
	work      *semaphore.Weighted // see holdingWork
	// saving is held from changing the sidecar until the store agrees with it.
	saving  sync.Mutex
	unsaved bool // under saving: insist is still trying

	mu       sync.Mutex // guards the rest, and is never held across I/O
	record   staging.Sidecar
	session  *session // nil unless the run is live
	view     radar.View
	peers    peers
	standing Standing
	shown    shownCommand
	changed  chan struct{} // nil unless someone awaits nextChange
	gone     bool          // its directory is deleted

	stirredAt atomic.Int64 // its last sign of life, but for output, in Unix nanoseconds
	stirred   await.Nudge
	wrote     await.Nudge // see mayHaveWritten
}

// peers is what the store knows of a run.
type peers struct {
	unread              int
	overlaps, conflicts []string
}

func (m *Manager) newRun(record staging.Sidecar) *Run {
	return &Run{manager: m, log: slog.With("run", record.ID, "name", record.Name), record: record, work: semaphore.NewWeighted(1),
		stirred: await.NewNudge(), wrote: await.NewNudge(),
		id: record.ID, name: record.Name, owner: record.Member.User, workspace: record.Workspace, createdAt: record.CreatedAt}
}

// ID is the run's ID.
func (r *Run) ID() string { return r.id }

func (r *Run) dir() string { return filepath.Join(r.manager.Paths.runs(), r.id) }

// write saves a sidecar where it belongs.
func (r *Run) write(record staging.Sidecar) error {
	if record.Removed {
		return record.Save(r.Vault().Dir)
	}
	return record.Save(r.dir())
}

func (r *Run) terminalDir() string { return filepath.Join(r.dir(), "terminal") }

func (r *Run) shellsDir() string { return filepath.Join(r.dir(), "shells") }

func (r *Run) checkoutDir() string { return filepath.Join(r.dir(), "checkout") }

func (r *Run) space() containerd.Space { return r.manager.Containerd.Space(r.owner.UID) }

func (r *Run) rootfs() containerd.Rootfs {
	return r.space().Rootfs(r.id, filepath.Join(r.dir(), "rootfs"), r.sidecar().Image)
}

func (r *Run) checkout() checkout.Checkout {
	record := r.sidecar()
	tree := r.manager.cache.Checkout(r.checkoutDir(), record.Base, record.User)
	tree.Withheld = record.Withheld
	return tree
}

func (r *Run) pins() containerd.Pins {
	return containerd.Pins(filepath.Join(r.manager.Paths.scratch(), "pins-"+r.id))
}

func (r *Run) sidecar() staging.Sidecar {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record
}
