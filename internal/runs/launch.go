package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	"aether/containerd"
	"aether/coordsvc/wire"
	"aether/internal/agents"
	"aether/internal/api"
	"aether/internal/checkout"
	"aether/internal/fault"
	"aether/internal/member"
	"aether/internal/profile"
	"aether/staging"
)

// launch is a run on its way to its first start.
type launch struct {
	*Run
	draft    staging.Sidecar
	options  api.RunOptions
	source   *checkout.Source
	plan     agents.Plan // empty unless the agent has a definition
	profile  profile.Plan
	progress func(string)
	adjust   func(checkout.Checkout) error // if set, changes the new checkout
	brief    *Brief                        // of an assistant
	notes    []string
}

// Launch starts a run in the repository around dir, and returns once its
// command is running, with notes for the member. If it fails, nothing of the run
// remains. Progress hears of the steps that can be slow.
func (m *Manager) Launch(ctx context.Context, caller member.Member, dir string, options api.RunOptions, progress func(string)) (*Run, []string, error) {
	return m.launch(ctx, caller, dir, options, progress, func(*launch) {})
}

// LaunchAt is Launch from a commit that was found earlier, wherever its branch is now.
func (m *Manager) LaunchAt(ctx context.Context, owner member.Member, source *checkout.Source, options api.RunOptions) (*Run, []string, error) {
	return m.launch(ctx, owner, source.Top, options, func(string) {}, func(l *launch) { l.source = source })
}

func (m *Manager) launch(ctx context.Context, caller member.Member, dir string, options api.RunOptions, progress func(string), amend func(*launch)) (*Run, []string, error) {
	draft, err := checkRequest(options)
	if err != nil {
		return nil, nil, err
	}
	if err := m.Containerd.Ping(ctx); err != nil {
		return nil, nil, err
	}
	source, err := checkout.Inspect(ctx, caller, dir, options.Base, options.GitEnv())
	if err != nil {
		return nil, nil, err
	}
	l := &launch{draft: draft, options: options, source: source, progress: progress}
	amend(l)
	if err := m.planProfile(ctx, caller, l); err != nil {
		return nil, nil, err
	}
	if err := m.planAgent(caller, l); err != nil {
		return nil, nil, err
	}
	if err := m.carryOut(ctx, caller, l); err != nil {
		return nil, nil, err
	}
	return l.Run, l.notes, nil
}

// carryOut makes a draft a run of a member's, and starts it.
func (m *Manager) carryOut(ctx context.Context, owner member.Member, l *launch) (err error) {
	if err := m.CheckWritable(ctx); err != nil {
		return err
	}
	draft := l.draft
	if err := m.resolveImage(owner, &draft); err != nil {
		return err
	}
	draft.ID, draft.CreatedAt, draft.Status = cmp.Or(draft.ID, NewID()), time.Now().UTC(), wire.StatusProvisioning
	draft.Member, draft.User, draft.Author = owner, m.userOf(owner), l.source.Identity
	draft.Workspace, draft.Repository, draft.BaseBranch = l.source.Workspace, l.source.Top, l.source.Branch
	draft.CoordinationDir = m.Paths.Coordination(draft.ID)
	if l.Run, err = m.admit(draft); err != nil {
		return err
	}
	defer l.lifecycle.Unlock()
	l.draft = l.sidecar()
	if err = l.provision(ctx); err == nil {
		var notes []string
		notes, err = l.start(ctx, containerd.Size{Rows: l.options.Rows, Columns: l.options.Columns})
		l.notes = append(l.notes, notes...)
	}
	if err != nil {
		l.log.Warn("run did not start", "member", owner.Name, "error", fault.Public(err))
		l.rollBack()
	}
	return err
}

// userOf is whom a member's containers run as.
func (m *Manager) userOf(owner member.Member) member.User {
	if owner.UID == 0 {
		return m.RunUser
	}
	return owner.User
}

// rollBack erases a run that did not start, or was only a test. If it cannot now, as when containerd
// is down, it goes on trying. The caller holds the lifecycle lock.
func (r *Run) rollBack() {
	erase := func(ctx context.Context) error { return r.erase(ctx, r.forget) }
	if erase(r.manager.lifetime) == nil {
		return
	}
	r.manager.workers.Go(func() {
		r.lifecycle.Lock()
		defer r.lifecycle.Unlock()
		_ = r.retry("cannot undo the launch", erase) // the next daemon takes over
	})
}

// NewID returns an ID for a run.
func NewID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}

// admit gives a run its name and enters it, with its lifecycle lock held.
func (m *Manager) admit(draft staging.Sidecar) (*Run, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if taken := m.nameTaken(draft.Member); draft.Name == "" {
		draft.Name = numbered(defaultName(draft), taken)
	} else if taken(draft.Name) {
		return nil, fault.Exists.Errorf("you have a run named %s already; choose another name, or remove it: aether rm %[1]s", draft.Name)
	}
	run := m.newRun(draft)
	run.lifecycle.Lock()
	m.runs[run.id] = run
	return run, nil
}
