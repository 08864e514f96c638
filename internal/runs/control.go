package runs

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"syscall"
	"time"

	"aether/containerd"
	"aether/coordsvc/wire"
	"aether/internal/fault"
	"aether/internal/member"
	"aether/staging"
)

// live returns the session and task of a run whose command has not ended.
func (r *Run) live() (*session, *containerd.Task, error) {
	r.mu.Lock()
	s, status := r.session, r.record.Status
	r.mu.Unlock()
	switch {
	case status == wire.StatusInterrupted:
		return nil, nil, fault.WrongState.Errorf("%s is %s; start it again with: aether resume %[1]s", r.name, status)
	case wire.Finished(status):
		return nil, nil, fault.WrongState.Errorf("%s has ended (%s); aether logs, diff and land still reach its output and work", r.name, status)
	case s == nil:
		return nil, nil, r.stillStarting()
	case s.task.Load() == nil:
		return nil, nil, fault.Unavailable.Errorf("containerd has not yet accounted for %s; check that it is running", r.name)
	}
	return s, s.task.Load(), nil
}

func (r *Run) stillStarting() error {
	return fault.WrongState.Errorf("%s is still starting; try again in a moment", r.name)
}

// transition changes the run's life with the lifecycle lock held.
func (r *Run) transition(change func() error) error {
	if r.sidecar().Status == wire.StatusProvisioning {
		return r.stillStarting()
	}
	r.lifecycle.Lock()
	defer r.lifecycle.Unlock()
	if _, exists := r.Info(); !exists {
		return noSuchRun(r.name)
	}
	return change()
}

// Pause freezes the run's processes. Its mail is kept.
func (r *Run) Pause(ctx context.Context) error {
	return r.transition(func() error { return r.setPaused(ctx, true, "") })
}

// Resume thaws a paused run, or starts the command of an interrupted one again,
// on the same checkout, home and mailbox.
func (r *Run) Resume(ctx context.Context) error {
	return r.transition(func() error {
		if record := r.sidecar(); record.Status == wire.StatusInterrupted && !record.Removing {
			return r.restart(ctx, record.State)
		}
		return r.setPaused(ctx, false, "")
	})
}

// Thaw is Resume that never starts a command again.
func (r *Run) Thaw(ctx context.Context) error {
	return r.transition(func() error { return r.setPaused(ctx, false, "") })
}

func (r *Run) setPaused(ctx context.Context, paused bool, reason string) error {
	_, task, err := r.live()
	if err != nil || r.sidecar().Paused == paused {
		return err
	}
	if r.sidecar().Ending != nil {
		return fault.WrongState.Errorf("%s is being stopped", r.name)
	}
	change := task.Resume
	if paused {
		change = task.Pause
	}
	if err := change(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	r.insist(func(s *staging.Sidecar) { s.Paused, s.PauseReason = paused, reason })
	r.stir()
	return nil
}

func (r *Run) restart(ctx context.Context, before staging.State) error {
	if err := r.manager.CheckWritable(ctx); err != nil {
		return err
	}
	err := r.takeSeat(ctx)
	if err == nil {
		// Ending tells a later daemon that there may be something to release.
		err = r.save(func(s *staging.Sidecar) { s.Ending, s.CoordinationDir = &before, r.manager.Paths.Coordination(r.id) })
	}
	if err != nil {
		r.leaveSeat(ctx)
		return err
	}
	notes, err := r.start(ctx, containerd.Size{})
	if err == nil {
		for _, note := range notes {
			r.log.Warn("run resumed with a problem", "problem", note)
		}
		return nil
	}
	if stuck := r.release(context.WithoutCancel(ctx)); stuck != nil {
		return errors.Join(err, stuck)
	}
	return errors.Join(err, r.save(func(s *staging.Sidecar) { s.State, s.Ending = before, nil }))
}

// Stop asks the run's command to end, kills it if it has not after patience, and
// returns once the run is released. Stopping a run that has ended does nothing.
func (r *Run) Stop(ctx context.Context, by member.Member, patience time.Duration) error {
	return r.stop(ctx, "stopped by "+by.Name, patience)
}

func (r *Run) stop(ctx context.Context, reason string, patience time.Duration) error {
	var s *session
	err := r.transition(func() (err error) {
		if wire.Finished(r.sidecar().Status) {
			return nil
		}
		if s, _, err = r.live(); err != nil {
			return err
		}
		r.log.Info("run told to stop", "reason", reason)
		return s.halt(staging.State{Status: wire.StatusInterrupted, Reason: reason}, patience)
	})
	if s == nil || (err != nil && s.ctx.Err() == nil) {
		return err
	}
	return s.wait(ctx)
}

// halt tells the command to end, and says what the run then becomes, unless that
// has been said. The caller holds the lifecycle lock.
func (s *session) halt(ending staging.State, patience time.Duration) error {
	task := s.task.Load()
	s.run.insist(func(record *staging.Sidecar) { record.Ending = cmp.Or(record.Ending, &ending) })
	go s.killAfter(patience, task)
	return task.Signal(s.ctx, stopSignal(s.run.sidecar().Command))
}

// stopSignal is SIGTERM, which an interactive shell ignores; that gets a hang-up.
func stopSignal(command []string) syscall.Signal {
	if len(command) == 1 && slices.Contains([]string{"sh", "bash", "dash", "zsh", "fish"}, path.Base(command[0])) {
		return syscall.SIGHUP
	}
	return syscall.SIGTERM
}

func (s *session) killAfter(patience time.Duration, task *containerd.Task) {
	for ; ; patience = time.Second {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(patience):
		}
		if err := task.Signal(s.ctx, syscall.SIGKILL); err != nil && s.ctx.Err() == nil {
			s.run.log.Warn("cannot kill the run", "error", err)
		}
	}
}

func (s *session) wait(ctx context.Context) error {
	select {
	case <-s.released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Wait returns once the run has ended.
func (r *Run) Wait(ctx context.Context) error {
	r.lifecycle.Lock() // a launch holds it
	r.mu.Lock()
	s := r.session
	r.mu.Unlock()
	r.lifecycle.Unlock()
	if s == nil {
		return nil
	}
	return s.wait(ctx)
}
