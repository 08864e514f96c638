package missions

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"aether/coordsvc/mission"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/member"
	"aether/internal/runs"
	"aether/staging"
)

// commandHarness stands for the member's own command, where they named no agent.
const commandHarness = "command"

// options are the grant, for one run. The flags that the member gave an agent go
// only to that agent.
func (r *record) options(harness, mode, name, task string) api.RunOptions {
	options := r.Grant
	if harness != commandHarness && harness != options.Agent {
		options.Agent, options.Command = harness, nil
	}
	options.Mode, options.Name, options.Task, options.Base = mode, name, task, r.Base
	return options
}

// stillEntitled returns the mission's member, if they may still start runs, without
// the groups that they have been taken out of. A mission can outlast their login.
func (b *Board) stillEntitled(ctx context.Context, r *record) (member.Member, error) {
	owner, err := r.Member.Renew(r.AccountGroups)
	if err != nil {
		return owner, err
	}
	return owner, b.MayStart(ctx, owner)
}

// beginLaunch keeps the steward from judging a run that is not there yet. The caller
// holds mu, and calls the result without it.
func (m *Mission) beginLaunch(runID string) (end func() error) {
	m.launching[runID] = true
	return func() error {
		m.mu.Lock()
		delete(m.launching, runID)
		m.mu.Unlock()
		defer m.stir()
		return m.observe()
	}
}

func (m *Mission) launch(ctx context.Context, now *record, runID, role string, options api.RunOptions, progress func(string)) (*runs.Run, []string, error) {
	owner, err := m.board.stillEntitled(ctx, now)
	if err != nil {
		return nil, nil, err
	}
	assigned := runs.Assigned{Assignment: staging.Assignment{MissionID: now.ID, Role: role}, RunID: runID, Offered: map[string]string{}}
	for _, attempt := range now.Accepted() {
		assigned.Offered[attempt.Submission.Ref] = attempt.Submission.Commit
	}
	return m.board.LaunchAssigned(ctx, owner, now.Repository, options, assigned, progress)
}

// launchWorker starts the run of a reserved attempt, unless that is done or under way.
// What a crash left of that run must be erased first, which stirs the steward.
func (m *Mission) launchWorker(runID string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now()
	attempt := now.AttemptOf(runID)
	if m.launching[runID] || attempt.State != mission.AttemptReserved || !m.published || m.board.Lookup(runID) != nil || m.board.lifetime.Err() != nil {
		return
	}
	if m.workersUp() >= now.MaxWorkers {
		return // the steward is back when one has ended
	}
	end := m.beginLaunch(runID)
	m.board.stewards.Go(func() {
		name := m.board.FreeName(now.Member, fmt.Sprintf("%.28s-w%s", now.Name, strings.TrimPrefix(attempt.ID, "attempt-")))
		options := now.options(attempt.Harness, runs.ModeOf(attempt.Mode), name, now.Brief(attempt))
		_, _, failure := m.launch(m.board.lifetime, now.record, runID, wire.RoleWorker, options, func(string) {})
		var err error
		if failure != nil && m.board.lifetime.Err() == nil {
			err = m.change(func(next *mission.Mission) error {
				next.LaunchFailed(runID, failure)
				return nil
			})
		}
		if err := errors.Join(err, end()); err != nil && m.board.lifetime.Err() == nil {
			m.log.Error("cannot record a launch", "error", err)
		}
	})
}

// workersUp also counts the workers that have been told to stop, and are slow to.
// The caller holds mu.
func (m *Mission) workersUp() (count int) {
	for _, attempt := range m.now().Attempts {
		run := m.board.Lookup(attempt.RunID)
		if m.launching[attempt.RunID] || !attempt.Ended && run != nil && !wire.Finished(run.Fate().Status) {
			count++
		}
	}
	return count
}
