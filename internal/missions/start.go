package missions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"aether/coordsvc/mission"
	"aether/coordsvc/store"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/checkout"
	"aether/internal/fault"
	"aether/internal/member"
	"aether/internal/runs"
)

const (
	maxWorkers   = 31 // with the integrator, as many peers as a status lists
	maxObjective = 32 << 10
)

// Begin starts a mission in the repository around dir, and returns its integrator
// with notes for the member. If it fails, nothing of the mission remains.
func (b *Board) Begin(ctx context.Context, owner member.Member, dir string, o api.MissionOptions, progress func(string)) (*runs.Run, []string, error) {
	if err := b.checkOptions(ctx, o); err != nil {
		return nil, nil, err
	}
	choices, err := b.choices(owner, o)
	if err != nil {
		return nil, nil, err
	}
	if err := b.CheckWritable(ctx); err != nil {
		return nil, nil, err
	}
	source, err := checkout.Inspect(ctx, owner, dir, o.Base, o.GitEnv())
	if err != nil {
		return nil, nil, err
	}
	account, err := member.Lookup(owner.UID, nil)
	if err != nil {
		return nil, nil, err
	}
	name := cmp.Or(o.Name, b.FreeName(owner, runs.NameFor(o.Task)))
	m := b.newMission(&record{Version: recordVersion, CreatedAt: time.Now().UTC(), Member: owner, AccountGroups: account.Groups,
		Repository: source.Top, Base: source.Commit(), Grant: o.RunOptions,
		Mission: mission.New(name, o.Task, runs.NewID(), choices, int(cmp.Or(o.MaxWorkers, api.DefaultMaxWorkers)))})
	now := m.now()
	end := m.beginLaunch(now.Integrator)
	b.mu.Lock()
	b.missions[now.ID] = m
	b.mu.Unlock()
	defer b.stewards.Go(m.steward)

	var run *runs.Run
	var notes []string
	if err = m.change(func(*mission.Mission) error { return nil }); err == nil {
		options := now.options(cmp.Or(o.Agent, commandHarness), o.Mode, name, now.IntegratorBrief())
		options.Base = o.Base // by the name of its branch, which aether sync follows
		run, notes, err = m.launch(ctx, now.record, now.Integrator, wire.RoleIntegrator, options, progress)
	}
	if unsaved := end(); err != nil && m.now().Over() {
		m.forget()
	} else if unsaved != nil {
		m.log.Error("cannot record a launch", "error", unsaved)
	}
	return run, notes, err
}

func (b *Board) checkOptions(ctx context.Context, o api.MissionOptions) error {
	host, err := b.Store.Standing(ctx, "")
	switch invalid := fault.Invalid.Errorf; {
	case err != nil:
		return err
	case host.Coordination != store.CoordinationOn:
		return fault.Unavailable.Errorf(`a mission needs mail and reports, and coordination is %q on this host; ask an administrator to set it to "on"`, host.Coordination)
	case strings.TrimSpace(o.Task) == "" || len(o.Task) > maxObjective:
		return invalid(`a mission needs an objective of up to %d KiB: aether mission start --agent NAME "objective"`, maxObjective>>10)
	case o.MaxWorkers > maxWorkers:
		return invalid("a mission can have up to %d workers at once", maxWorkers)
	}
	return checkAgent(o.Agent)
}

func checkAgent(name string) error {
	if name == api.AgentExec {
		return fault.Invalid.Errorf("the agent exec cannot run aether-internal, so it can have no part in a mission; aether agents lists others")
	}
	return nil
}

// choices are the workers that the member allows. One that could never start is refused now.
func (b *Board) choices(owner member.Member, o api.MissionOptions) ([]wire.ExecutionChoice, error) {
	own, ownMode := cmp.Or(o.Agent, commandHarness), cmp.Or(o.Mode, api.ModeStandard)
	if len(o.Workers) == 0 {
		o.Workers = []string{own}
	}
	var choices []wire.ExecutionChoice
	for _, text := range o.Workers {
		harness, mode, _ := strings.Cut(text, ":")
		mode = cmp.Or(mode, ownMode)
		if err := runs.CheckMode(mode); err != nil {
			return nil, err
		}
		if harness != own || o.Agent != "" && mode != ownMode {
			if err := errors.Join(checkAgent(harness), b.requireInstalled(owner, o.Caller, harness, mode)); err != nil {
				return nil, err
			}
		}
		choices = append(choices, wire.ExecutionChoice{AccountMemberID: owner.Name, Harness: harness, Mode: runs.WireModes[mode]})
	}
	return choices, nil
}

func (b *Board) requireInstalled(owner member.Member, caller api.Caller, name, mode string) error {
	if !slices.ContainsFunc(b.Agents(owner, caller), func(a api.Agent) bool { return a.Name == name && slices.Contains(a.Modes, mode) }) {
		return fault.Invalid.Errorf("no agent %q is installed for the mode %s; aether agents lists those that are", name, mode)
	}
	return nil
}
