package runs

import (
	"context"
	"fmt"
	"os"
	"time"

	"aether/bridge/probe"
	"aether/containerd"
	"aether/containerd/network"
	"aether/containerd/network/nsthread"
	"aether/coordsvc/store"
	"aether/internal/fault"
)

// The checks here are for faults that no step of a launch would meet as an error.

// CheckWritable returns once the database takes a write. A write would wait for
// ever for a lock that is never released, so after a while the doctor's check decides.
func (m *Manager) CheckWritable(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	verdict := make(chan error, 2)
	go func() { verdict <- m.Store.ForgetRun(ctx, "") }() // takes its turn, and changes nothing
	defer time.AfterFunc(time.Second, func() { verdict <- store.Check(ctx, m.Paths.Database()) }).Stop()
	return <-verdict
}

// checkService makes sure that there is a coordination service to start. Starting
// one would slow the launch, so that is left to the run's first call.
func (r *Run) checkService() error {
	program := r.manager.CoordProgram
	if info, err := os.Stat(program); r.hasService() && (err != nil || !info.Mode().IsRegular() || info.Mode()&0o001 == 0) {
		return fault.Unavailable.Errorf("the coordination service cannot start, as %s is missing or not executable; reinstall Aether", program)
	}
	return nil
}

// probeNetwork sends the run's network helper the doctor's packet, while the
// container starts. The result waits for the answer, and has a note if none came.
func (s *session) probeNetwork(task *containerd.Task) (notes func() []string) {
	silence := make(chan string, 1)
	go func() { silence <- s.askHelper(task) }()
	return func() []string {
		if note := <-silence; note != "" {
			// A helper rightly ends with its container.
			if state, err := task.State(s.ctx); err == nil && state != containerd.Exited {
				return []string{note}
			}
		}
		return nil
	}
}

// askHelper says what is wrong, if it can tell. It makes short attempts, since
// only a new one fails at once when the helper has died.
func (s *session) askHelper(task *containerd.Task) (problem string) {
	if s.run.sidecar().Network != network.Outbound {
		return ""
	}
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", task.PID()))
	if err != nil {
		return ""
	}
	defer namespace.Close()
	_ = nsthread.InNetwork(namespace, func() error {
		for range probe.Patience / time.Second {
			ctx, cancel := context.WithTimeout(s.ctx, time.Second)
			problem = probe.Helper(ctx, network.ClosedAddress()).Error
			if cancel(); problem == "" {
				break
			}
		}
		return nil
	})
	return problem
}
