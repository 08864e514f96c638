package runs

import (
	"context"
	"time"

	"aether/containerd"
	"aether/coordsvc/store"
	"aether/internal/config"
	"aether/internal/member"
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
