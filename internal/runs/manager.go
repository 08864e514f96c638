// Package runs is the heart of aetherd: it starts, supervises and removes runs.
// It knows nothing of D-Bus, and leaves it to its callers to decide who may do
// what to a Run.
package runs

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"aether/coordsvc/radar"
	"aether/internal/await"
	"aether/internal/checkout"
	"aether/internal/durable"
	"aether/staging"
)

// Manager owns the runs of one state directory.
type Manager struct {
	Options
	// These are set before Start.
	Missions   Missions
	Assistants Assistants

	cache    *checkout.Cache
	assets   staging.Assets
	radar    *radar.Radar
	listener Listener
	news     await.Nudge // the store may have events not yet passed on

	// lifetime ends when the daemon stops. Runs go on without it.
	lifetime context.Context
	end      context.CancelFunc
	workers  sync.WaitGroup

	landings sync.Map  // a *semaphore.Weighted for each queue of landings
	seats    sync.Map  // a *seats for each member's UID
	tidiedAt time.Time // used only by passOnEvents

	startingAssistant sync.Map // has the UID of each member whose assistant is

	mu         sync.Mutex // taken before a Run's own, never after
	runs       map[string]*Run
	removed    map[string]*Run // those of which evidence is left
	unreadable int             // sidecars
}

// New prepares a manager. It has no runs until Start.
func New(options Options) (*Manager, error) {
	m := &Manager{Options: options, assets: staging.Assets{Dir: options.Paths.assets()},
		news: await.NewNudge(), runs: map[string]*Run{}, removed: map[string]*Run{}}
	m.lifetime, m.end = context.WithCancel(context.Background())
	err := errors.Join(os.RemoveAll(m.Paths.radar()), os.RemoveAll(m.Paths.workbenches()),
		durable.Sweep(m.Paths.scratch()), durable.Sweep(m.Paths.assets()))
	if err != nil {
		return nil, err
	}
	// Only writes that were cut short go. The rest may be members' mounts.
	entries, _ := os.ReadDir(m.Paths.scratch())
	for _, entry := range entries {
		if entry.Name()[0] == '.' {
			_ = os.Remove(m.Paths.scratch() + "/" + entry.Name())
		}
	}
	for _, dir := range m.Paths.private() {
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
			return nil, err
		}
	}
	if m.cache, err = checkout.OpenCache(m.Paths.workspaces()); err != nil {
		return nil, err
	}
	m.radar, err = radar.New(announcingStore{m.Store, m}, m.Paths.radar(), m.RunUser)
	return m, err
}

// Start takes over the runs that an earlier daemon left, and begins to pass on events.
func (m *Manager) Start(listener Listener) error {
	m.listener = listener
	last, err := m.Store.LastEvent(m.lifetime)
	if err != nil {
		return err
	}
	if err := m.recoverRuns(); err != nil {
		return err
	}
	m.workers.Go(func() { m.passOnEvents(last) })
	m.workers.Go(m.guardDisk)
	return nil
}

// Close lets go of the runs, which keep running.
func (m *Manager) Close() error {
	m.end()
	m.workers.Wait()
	return m.radar.Close()
}

// Busy reports whether any run needs the daemon.
func (m *Manager) Busy() bool {
	return slices.ContainsFunc(m.all(), func(r *Run) bool { return r.sidecar().Live() })
}

func (m *Manager) all() []*Run { return m.oldestFirst(m.runs) }

func (m *Manager) allRemoved() []*Run { return m.oldestFirst(m.removed) }

func (m *Manager) oldestFirst(byID map[string]*Run) []*Run {
	m.mu.Lock()
	runs := slices.Collect(maps.Values(byID))
	m.mu.Unlock()
	slices.SortFunc(runs, func(a, b *Run) int { return a.createdAt.Compare(b.createdAt) })
	return runs
}

func (m *Manager) byID(id string) *Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.runs[id]
}

// Lookup returns the run with an ID, which may have been removed, or else nil.
func (m *Manager) Lookup(id string) *Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.runs[id]; r != nil {
		return r
	}
	return m.removed[id]
}
