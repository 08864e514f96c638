package runs

import (
	"context"
	"sync/atomic"

	"aether/containerd"
	"aether/coordsvc/radar"
	"aether/internal/terminal"
)

// session is a run from its container's start until its release.
type session struct {
	run         *Run
	terminal    *terminal.Terminal
	task        atomic.Pointer[containerd.Task] // nil until containerd has answered
	outOfMemory atomic.Bool
	files       atomic.Int64 // as last measured

	ctx      context.Context // ends with the container, or with the daemon
	end      context.CancelFunc
	released chan struct{} // closed once the run has its final status
}

func (r *Run) newSession(tty *terminal.Terminal) *session {
	s := &session{run: r, terminal: tty, released: make(chan struct{})}
	s.ctx, s.end = context.WithCancel(r.manager.lifetime)
	return s
}

// begin makes it the run's session, and supervises the task that find returns.
func (s *session) begin(find func() (*containerd.Task, error)) {
	r := s.run
	r.note(func() { r.session = s })
	r.manager.workers.Go(func() {
		task, err := find()
		var code int
		if err == nil {
			s.task.Store(task)
			if r.IsAssistant() {
				r.manager.workers.Go(s.watchDisk)
			} else if !r.sidecar().Verification {
				r.manager.radar.Watch(radar.Target{RunID: r.id, WorkspaceID: r.workspace.ID, Checkout: r.checkout(), Report: r.seen, Edited: r.stir})
				r.manager.workers.Go(s.keepTime)
				r.manager.workers.Go(s.watchDisk)
			}
			code, err = task.Wait(s.ctx)
		}
		if s.ctx.Err() == nil {
			s.finish(code, err)
		}
	})
}

func (s *session) watchMemory(task *containerd.Task) {
	if s.run.sidecar().Limits.Memory > 0 || s.run.caps().Memory > 0 {
		task.WatchMemory(s.ctx, func() { s.outOfMemory.Store(true) })
	}
}
