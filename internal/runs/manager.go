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

	"aether/containerd"
	"aether/coordsvc/radar"
	"aether/coordsvc/store"
	"aether/internal/await"
	"aether/internal/checkout"
	"aether/internal/config"
	"aether/internal/durable"
	"aether/internal/member"
	"aether/staging"
)

// Host is what differs between a systemd host and a standalone daemon.
type Host interface {
	// Listen makes a run's socket, and has its service started on demand. It
	// does nothing if that is so already.
	Listen(ctx context.Context, runID string) error
	// Unlisten undoes Listen, if it was done.
	Unlisten(ctx context.Context, runID string) error
	// Detach lets the process that does a job for a run outlive the daemon.
	Detach(ctx context.Context, runID, job string, pid int) error
	// Cap makes the cgroup that holds a member's containers, or changes its limits.
	Cap(ctx context.Context, space containerd.Space, caps containerd.Limits) error
	// Uncap removes it, once it is empty.
	Uncap(ctx context.Context, space containerd.Space) error
}

// Listener hears of changes. Its methods must not block for long.
type Listener interface {
	// RunChanged is also called for a run that is new, or has been removed.
	RunChanged(*Run)
	Event(store.Event)
}

// Listeners is a Listener that tells each of its own, in turn.
type Listeners []Listener

// RunChanged implements Listener.
func (all Listeners) RunChanged(r *Run) {
	for _, l := range all {
		l.RunChanged(r)
	}
}

// Event implements Listener.
func (all Listeners) Event(e store.Event) {
	for _, l := range all {
		l.Event(e)
	}
}

// Options are the parts that a Manager works with.
type Options struct {
	Paths      Paths
	Host       Host
	Store      *store.Store
	Containerd *containerd.Client
	// RunUser is an account with no rights. It runs root's containers, and the
	// radar's Git.
	RunUser member.User
	// The installed aether-server, aether-coord, aether-net and aether.
	ServerProgram, CoordProgram, NetProgram, AgentProgram string
	// AgentsDir holds the administrator's definitions of agents.
	AgentsDir string
	// ConfigPath is where Policy came from.
	ConfigPath string
	// Sockets is false when coordination is off.
	Sockets bool
	Policy  Policy
}

// Policy is the times and sizes that an administrator can set.
type Policy struct {
	// OutcomeDelay is how long an outcome waits when no harness tells of turns.
	OutcomeDelay time.Duration
	// StallAfter is how long a run can be silent before it needs attention.
	StallAfter      time.Duration
	Retention       time.Duration // of evidence, and again of its tombstone
	MaxChangedBytes int64         // in one capture
	MinFree         int64         // see disk.CheckRoom
	Caps            func(member string) config.Caps
	Keep            config.Keep
	// Fault says that this is not the policy that the administrator last wrote.
	// While it is set, nothing starts and nothing is collected.
	Fault error
}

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
