package runs

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/checkout"
	"aether/internal/durable"
	"aether/internal/fault"
	"aether/internal/member"
	"aether/staging"
)

// Assistants serves the sockets of members' assistants. An assistant's container
// is kept like a run's, but has no checkout, no run's socket and no evidence.
type Assistants interface {
	// Listen serves an assistant's socket in dir, until Unlisten.
	Listen(r *Run, dir string) error
	// Unlisten does nothing for a run that has no such socket.
	Unlisten(r *Run)
}

// Brief is what an assistant was started with.
type Brief struct {
	// Options are those that it passes on to the runs that it launches.
	Options api.RunOptions `json:"options"`
	// The repository that it was started in, if any.
	WorkspaceID string `json:"workspace_id,omitempty"`
	Repository  string `json:"repository,omitempty"`
	// AccountGroups are those that the group database gave the member then.
	AccountGroups []uint32 `json:"account_groups,omitempty"`
}

// briefFile is not part of the sidecar, since it holds the member's whole environment.
func (r *Run) briefFile() string { return filepath.Join(r.dir(), "assistant.json") }

// Brief returns an assistant's.
func (r *Run) Brief() (Brief, error) { return durable.ReadJSON[Brief](r.briefFile()) }

// IsAssistant reports whether this is an assistant's container.
func (r *Run) IsAssistant() bool { return r.sidecar().Assistant }

// Member is whose run it is.
func (r *Run) Member() member.Member { return r.sidecar().Member }

// AssistantOf returns a member's, which may have ended, or else nil.
func (m *Manager) AssistantOf(owner member.Member) *Run {
	for _, r := range m.all() {
		if r.owner.UID == owner.UID && r.IsAssistant() {
			return r
		}
	}
	return nil
}

// StartAssistant is Launch for a member's one assistant, which replaces any that
// has ended for good. Dir need not be in a repository.
func (m *Manager) StartAssistant(ctx context.Context, owner member.Member, dir string, o api.RunOptions, progress func(string)) (*Run, []string, error) {
	if _, busy := m.startingAssistant.LoadOrStore(owner.UID, true); busy {
		return nil, nil, fault.Exists.Errorf("your assistant is starting already; in a moment, join it with: aether assistant")
	}
	defer m.startingAssistant.Delete(owner.UID)
	l, err := m.planAssistant(owner, o)
	if err != nil {
		return nil, nil, err
	}
	if err := m.Containerd.Ping(ctx); err != nil {
		return nil, nil, err
	}
	account, err := member.Lookup(owner.UID, nil)
	if err != nil {
		return nil, nil, err
	}
	l.progress, l.source = progress, &checkout.Source{Identity: checkout.IdentityOf(ctx, owner)}
	l.brief = &Brief{AccountGroups: account.Groups,
		Options: api.RunOptions{Env: o.Env, Network: o.Network, HostPorts: o.HostPorts, Memory: o.Memory, CPUs: o.CPUs, Caller: o.Caller}}
	if source, err := checkout.Inspect(ctx, owner, dir, "", o.GitEnv()); err == nil {
		l.brief.WorkspaceID, l.brief.Repository = source.Workspace.ID, source.Top
	}
	if err := m.makeWayForAssistant(ctx, owner); err != nil {
		return nil, nil, err
	}
	l.draft.Name, l.draft.Task = m.FreeName(owner, api.RoleAssistant), cmp.Or(o.Task, "Assist "+owner.Name)
	if err := m.carryOut(ctx, owner, l); err != nil {
		return nil, nil, err
	}
	return l.Run, l.notes, nil
}

// makeWayForAssistant keeps one that can be resumed, since its conversation and home would go with it.
func (m *Manager) makeWayForAssistant(ctx context.Context, owner member.Member) error {
	earlier := m.AssistantOf(owner)
	if earlier == nil {
		return nil
	}
	switch record := earlier.sidecar(); {
	case !wire.Finished(record.Status):
		return fault.Exists.Errorf("your assistant is running already; join it with aether assistant alone, or remove it first: aether rm --force %s", earlier.name)
	case record.Status == wire.StatusInterrupted && !record.Removing:
		return fault.Exists.Errorf("your assistant was interrupted, and still has its conversation and home; "+
			"resume it with aether assistant alone, or remove it first: aether rm %s", earlier.name)
	}
	return earlier.Remove(ctx, true)
}

func (m *Manager) planAssistant(owner member.Member, o api.RunOptions) (*launch, error) {
	switch {
	case len(o.Mounts) > 0: // one could show it the bus, where calls are approved
		return nil, fault.Invalid.Errorf("an assistant takes no mounts; it can launch a run to work on a repository")
	case o.Name != "" || o.Base != "":
		return nil, fault.Invalid.Errorf("an assistant has neither a name of its own nor a base; leave them out")
	case o.Agent == api.AgentExec || o.Mode == api.ModeEnhanced:
		return nil, fault.Invalid.Errorf("an assistant is an agent that speaks MCP, in the mode standard or background; aether agents lists the agents")
	}
	if o.Agent == "" && len(o.Command) == 0 {
		mode := api.ModeStandard // checkRequest refuses one that is unknown
		if o.Mode == api.ModeBackground {
			mode = o.Mode
		}
		var err error
		if o.Agent, err = m.agentHost(owner, o.Variables()).DefaultAssistant(mode); err != nil {
			return nil, err
		}
	}
	draft, err := checkRequest(o)
	if err != nil {
		return nil, err
	}
	draft.Assistant, draft.Image = true, cmp.Or(o.Image, m.defaultImage(owner))
	l := &launch{draft: draft, options: o}
	return l, m.planAgent(owner, l)
}

// provisionAssistant gives it an empty directory where a run has its checkout.
func (l *launch) provisionAssistant() error {
	dir, err := l.rootfs().OwnDir(checkout.WorkspaceDir, l.draft.User)
	if err != nil {
		return err
	}
	return errors.Join(dir.Close(), durable.WriteJSON(l.briefFile(), l.brief))
}

func (r *Run) listenAsAssistant() error {
	dir := r.manager.Paths.Coordination(r.id)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return r.manager.Assistants.Listen(r, dir)
}

func noWork(s staging.Sidecar) error {
	return fault.WrongState.Errorf("%s is an assistant, and so has no checkout and no work to compare or land", s.Name)
}
