package runs

import (
	"context"
	"errors"
	"io"
	"sync"

	"aether/bridge/acp/inband"
	"aether/containerd"
	"aether/internal/api"
	"aether/internal/checkout"
	"aether/internal/fault"
	"aether/internal/member"
	"aether/internal/terminal"
)

// Attach connects a viewer to the run's terminal, until the run or ctx ends.
func (r *Run) Attach(ctx context.Context, by member.Member, viewer io.ReadWriter) error {
	s, _, err := r.live()
	if err != nil {
		return err
	}
	credit := sync.OnceFunc(func() { r.creditMember(context.WithoutCancel(ctx), by) })
	return s.terminal.Attach(ctx, viewer, func(keys []byte) {
		credit()
		r.addressed()
		if !terminal.HasKeys(keys) {
			return
		}
		if err := r.typedTo(); err != nil {
			r.log.Error("cannot hold the worker for its member", "error", err)
		}
	})
}

// Resize sets the size of the run's terminal, for all its viewers.
func (r *Run) Resize(ctx context.Context, size containerd.Size) error {
	_, task, err := r.live()
	if err != nil {
		return err
	}
	return task.Resize(ctx, size)
}

// Say types a line into the run's terminal, as a viewer would.
func (r *Run) Say(ctx context.Context, by member.Member, text string) error {
	return r.prompt(ctx, by, inband.Message{Verb: inband.Say, Text: text})
}

// Steer is Say that first stops the current turn, if the run is enhanced.
func (r *Run) Steer(ctx context.Context, by member.Member, text string) error {
	return r.prompt(ctx, by, inband.Message{Verb: inband.Steer, Text: text})
}

func (r *Run) prompt(ctx context.Context, by member.Member, message inband.Message) error {
	s, _, err := r.awake()
	if err != nil {
		return err
	}
	if err := r.typedTo(); err != nil {
		return err
	}
	r.creditMember(ctx, by)
	r.addressed()
	return typingFault(s.say(ctx, message))
}

func typingFault(err error) error {
	switch {
	case errors.Is(err, terminal.ErrBadText):
		return fault.Invalid.Errorf("%w", err)
	case errors.Is(err, terminal.ErrNotReading), errors.Is(err, terminal.ErrClosed):
		return fault.WrongState.Errorf("%w", err)
	default:
		return err
	}
}

// Logs writes what the run's terminal has shown. With follow, it goes on until
// the run or ctx ends.
func (r *Run) Logs(ctx context.Context, w io.Writer, follow bool) error {
	r.mu.Lock()
	s := r.session
	r.mu.Unlock()
	if follow && s != nil {
		return s.terminal.Follow(ctx, w)
	}
	return terminal.Transcript(r.terminalDir(), w)
}

// Exec runs a command beside the agent, and returns its exit status.
func (r *Run) Exec(ctx context.Context, by member.Member, e containerd.Exec) (int, error) {
	_, task, err := r.awake()
	if err != nil {
		return 0, err
	}
	record := r.sidecar()
	if len(e.Command) == 0 {
		e.Command = []string{record.Shell}
	}
	if err := task.CheckCommand(e.Command[0], checkout.WorkspaceDir, environmentOf(record.Env)["PATH"]); err != nil {
		return 0, err
	}
	r.creditMember(ctx, by)
	e.FIFODir = r.shellsDir()
	defer r.mayHaveWritten()
	return task.Exec(ctx, e)
}

// awake is live for what a frozen run cannot do.
func (r *Run) awake() (*session, *containerd.Task, error) {
	if r.sidecar().Paused {
		return nil, nil, fault.WrongState.Errorf("%s is paused; thaw it with: aether resume %[1]s", r.name)
	}
	return r.live()
}

// History returns lines of what the run's terminal has shown; see [terminal.Lines].
func (r *Run) History(before int64, limit int) (lines []terminal.Line, next int64, err error) {
	return terminal.Lines(r.terminalDir(), before, limit)
}

// say gives the agent a prompt in the way that its mode takes one.
func (s *session) say(ctx context.Context, message inband.Message) error {
	if s.run.sidecar().Mode == api.ModeEnhanced {
		return s.terminal.Deliver(ctx, message)
	}
	return s.terminal.Say(ctx, message.Text)
}
