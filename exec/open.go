package exec

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"aether/exec/checkpoint"
	"aether/exec/control"
	"aether/exec/definition"
	"aether/exec/frame"
	"aether/exec/redact"
	"aether/exec/tools"
	"aether/exec/tree"
	"aether/exec/warden"
	"aether/internal/await"
)

// leastOpening lets a very short timeout end in frames, not in a refusal.
const leastOpening = 10 * time.Second

// open does all that can refuse a run. It writes nothing to standard output.
func open(args []string, started time.Time, redactor *redact.Redactor) (*session, error) {
	o, err := parseOptions(args)
	if err != nil {
		return nil, err
	}
	s := &session{options: o, id: uuid.NewString(), started: started, redactor: redactor, interrupted: interruption(),
		callIDs: map[string]bool{}, wake: await.NewNudge()}
	if info, err := os.Stat(o.cwd); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("cannot work in %s: there is no such directory, or it is closed to you; check --cwd", o.cwd)
	}
	if s.family, err = warden.Adopt(); err != nil {
		return nil, fmt.Errorf("cannot take charge of child processes: %w", err)
	}
	ctx, cancel := context.WithTimeout(s.interrupted, max(o.timeout, leastOpening))
	defer cancel()
	s.repository = tree.Describe(ctx, o.cwd)
	if o.resuming() {
		s.id = o.resume
		if err = s.restore(ctx); err != nil {
			err = fmt.Errorf("cannot resume %s: %w", s.id, err)
		}
	} else if s.choice, err = o.resolve(); err == nil && o.version == 2 {
		err = s.bind(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.toolbox, err = tools.Open(s.repository.Root, tools.Policy{Permission: o.envelope.Permission, Declared: o.envelope.Tools})
	if err != nil {
		return nil, err
	}
	s.ledger = control.NewLedger(s.id, s.record.Control)
	if err := s.save(func(r *checkpoint.Record) { r.State = checkpoint.Running }); err != nil {
		return nil, fmt.Errorf("%w; check AETHER_CONFIG_DIR", err)
	}
	return s, nil
}

// bind makes the record of a new v2 session.
func (s *session) bind(ctx context.Context) error {
	if err := s.loadAgent(); err != nil {
		return err
	}
	workspace, err := s.identifyWorkspace(ctx)
	if err != nil {
		return err
	}
	issued := checkpoint.Time{Time: s.started.Truncate(time.Millisecond)}
	s.record = checkpoint.Record{
		Protocol: checkpoint.Protocol, Session: s.id, CreatedAt: issued,
		Authority: checkpoint.Authority{IssuedAt: issued, ExpiresAt: checkpoint.Time{Time: issued.Add(s.authorityTTL)}},
		Task:      s.task, TaskDigest: checkpoint.Digest(s.task),
		Driver: s.choice.Driver, Model: frame.OrNull(s.choice.Model), ModelTag: frame.OrNull(s.choice.ModelTag),
		MaxUVT: frame.OrNull(s.choice.MaxUVT), Effort: frame.OrNull(s.choice.Effort),
		Envelope: s.envelope, Limits: s.limits, Workspace: workspace,
		Verification: checkpoint.Verification{CommandDigest: frame.OrNull(s.commandDigest()), Status: "pending"},
	}
	if s.agent != nil {
		s.record.Agent = &s.agent.Identity
		if expiry := s.agent.Expiry; !expiry.IsZero() && expiry.Before(s.record.Authority.ExpiresAt.Time) {
			s.record.Authority.ExpiresAt.Time = expiry
		}
	}
	if s.checkpoint, err = checkpoint.Create(s.model.ConfigDir, s.repository.Root, s.id); err != nil {
		return fmt.Errorf("cannot create a checkpoint: %w; check AETHER_CONFIG_DIR", err)
	}
	return nil
}

func (s *session) commandDigest() string {
	if s.testCommand == "" {
		return ""
	}
	return checkpoint.Digest(s.testCommand)
}

func (s *session) loadAgent() (err error) {
	if s.agentPath == "" {
		return nil
	}
	s.agent, err = definition.Load(s.repository.Root, s.agentPath)
	switch {
	case err != nil:
	case s.record.Agent != nil && s.record.Agent.Digest != s.agent.Digest:
		err = fmt.Errorf("it has changed; restore it, or %s", startAnew)
	case !s.agent.Expiry.IsZero() && !time.Now().Before(s.agent.Expiry):
		err = fmt.Errorf("it expired at %s; move its expires_at", *s.agent.ExpiresAt)
	default:
		err = s.envelope.Within(s.agent.Ceiling)
	}
	if err != nil {
		return fmt.Errorf("cannot use the agent definition %s: %w", s.agentPath, err)
	}
	return nil
}

func (s *session) identifyWorkspace(ctx context.Context) (workspace checkpoint.Workspace, err error) {
	if s.tree, err = tree.Open(ctx, s.repository.Root); err != nil {
		return workspace, fmt.Errorf("protocol 2 needs a Git workspace with a committed HEAD: %w", err)
	}
	snapshot, err := s.tree.Snapshot(ctx)
	return checkpoint.Workspace{
		WorkspaceDigest: checkpoint.Digest(s.repository.Root), RepositoryDigest: checkpoint.Digest(s.repository.TopLevel),
		Head: snapshot.Head, TreeDigest: snapshot.Digest,
	}, err
}
