package runs

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"aether/containerd"
	"aether/coordsvc/wire"
	"aether/internal/activity"
	"aether/internal/terminal"
	"aether/staging"
)

// start creates the run's container and runs its command, and returns notes for the
// member. The caller holds the lifecycle lock, and after a failure calls release.
func (r *Run) start(ctx context.Context, size containerd.Size) (notes []string, err error) {
	record := r.sidecar()
	if err := r.writeCoAuthors(); err != nil {
		return nil, err
	}
	var socket errgroup.Group
	socket.Go(func() error { return errors.Join(r.checkService(), r.listen(ctx)) })
	spec, err := r.prepare(ctx, record)
	if err := errors.Join(err, socket.Wait()); err != nil {
		return nil, err
	}
	notes = r.logIn(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// From here a caller that hangs up changes nothing: containerd would go on.
	ctx = context.WithoutCancel(ctx)
	spec.Size = size
	tty, err := terminal.Open(r.terminalDir(), int64(r.manager.Policy.Keep.Transcript), r.hold)
	if err != nil {
		return nil, err
	}
	s := r.newSession(tty)
	defer func() {
		if err != nil {
			s.end()
			err = errors.Join(err, tty.Close())
		}
	}()
	stdin, stdout := tty.FIFOs()
	task, err := r.space().Create(ctx, spec, stdin, stdout)
	if err != nil {
		if record.Limits != (containerd.Limits{}) {
			return nil, fmt.Errorf("%w; limits need the host's memory and cpu cgroup controllers", err)
		}
		return nil, err
	}
	if err := errors.Join(r.pins().Release(),
		task.CheckCommand(r.firstProgram(record), spec.Dir, environmentOf(record.Env)["PATH"])); err != nil {
		return nil, err
	}
	if err := errors.Join(s.connect(task), s.holdTerminal()); err != nil {
		return nil, err
	}
	networkNotes := s.probeNetwork(task)
	// Recorded first: after a crash, a run still provisioning is thrown away.
	if err := r.save(launched); err != nil {
		return nil, err
	}
	s.watchMemory(task)
	if err := task.Start(ctx); err != nil {
		return nil, err
	}
	r.log.Info("run started", "member", r.owner.Name, "agent", record.Agent, "mode", record.Mode, "image", record.Image, "network", record.Network)
	s.task.Store(task)
	s.begin(func() (*containerd.Task, error) { return task, nil })
	return append(notes, networkNotes()...), nil
}

// launched is the state of a run whose command is about to start. Of what its
// agent said before, only the session holds.
func launched(s *staging.Sidecar) {
	s.State, s.Ending, s.Launches = staging.State{Status: wire.StatusRunning}, nil, s.Launches+1
	s.Activity, s.Verdict = activity.State{SessionID: s.Activity.SessionID}, nil
	s.LastEvidence, s.CaptureFault = "", ""
}

// hasService reports whether the run is to have a coordination service.
func (r *Run) hasService() bool {
	record := r.sidecar()
	return r.manager.Sockets && !record.Verification && !record.Assistant
}

// listen gives the run a socket, or takes it away, as the settings say.
func (r *Run) listen(ctx context.Context) error {
	if r.IsAssistant() {
		return r.listenAsAssistant()
	}
	if r.hasService() {
		return r.manager.Host.Listen(ctx, r.id)
	}
	return r.manager.Host.Unlisten(ctx, r.id)
}

// release undoes start, or any part of it. What the run wrote stays.
func (r *Run) release(ctx context.Context) error {
	if err := r.space().Destroy(ctx, r.id); err != nil {
		return err
	}
	r.manager.Assistants.Unlisten(r)
	r.leaveSeat(ctx)
	terminal.Release(r.terminalDir())
	r.dropLogins(ctx)
	if err := r.manager.radar.Forget(ctx, r.id); err != nil {
		r.log.Warn("cannot end the run's overlaps", "error", err) // removing it drops them
	}
	return errors.Join(
		r.manager.Host.Unlisten(ctx, r.id), os.RemoveAll(r.manager.Paths.Coordination(r.id)),
		r.pins().Release(), r.holdingWork(ctx, func() error { return errors.Join(r.rootfs().Unmount(), r.checkout().Unmount()) }))
}
