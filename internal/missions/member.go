package missions

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"aether/coordsvc/mission"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/fault"
	"aether/internal/runs"
)

// Answer answers a question of the integrator's; with no ID, the oldest that is open.
func (m *Mission) Answer(questionID, text string) error {
	return m.change(func(next *mission.Mission) error { return next.Answer(questionID, text) })
}

// Cancel ends the mission, and returns once its runs have stopped. Their work is kept.
func (m *Mission) Cancel(ctx context.Context) error {
	if err := m.change((*mission.Mission).Cancel); err != nil {
		return err
	}
	ids := m.now().Runs()
	failures := make(chan error, len(ids))
	for _, id := range ids {
		go func() {
			var err error
			// The steward stops a run that is still starting.
			if run := m.board.Lookup(id); run != nil && run.Fate().Status != wire.StatusProvisioning {
				err = run.Dismiss(ctx, "the mission is cancelled")
			}
			failures <- err
		}()
	}
	var err error
	for range ids {
		err = errors.Join(err, <-failures)
	}
	return err
}

// ReplaceIntegrator starts another integrator. The one before turns stale, and is
// left as it is; if the new one cannot start, it is the integrator again.
func (m *Mission) ReplaceIntegrator(ctx context.Context, with api.IntegratorOptions, progress func(string)) (*runs.Run, []string, error) {
	if err := checkAgent(with.Agent); err != nil {
		return nil, nil, err
	}
	id := runs.NewID()
	m.mu.Lock()
	end := m.beginLaunch(id)
	err := m.changeLocked(func(next *mission.Mission) error { return next.Replace(id) })
	now := m.now()
	m.mu.Unlock()
	var run *runs.Run
	var notes []string
	if err == nil {
		name := m.board.FreeName(now.Member, fmt.Sprintf("%.28s-i%d", now.Name, now.Generation))
		options := now.options(cmp.Or(with.Agent, commandHarness), cmp.Or(with.Mode, now.Grant.Mode), name, now.IntegratorBrief())
		if len(with.Command) > 0 {
			options.Command = with.Command
		}
		run, notes, err = m.launch(ctx, now.record, id, wire.RoleIntegrator, options, progress)
	}
	if unsaved := end(); unsaved != nil {
		m.log.Error("cannot record a launch", "error", unsaved)
	}
	return run, notes, err
}

// SetTakenOver sets or releases the hold on a worker. Once it has returned for a
// hold, no further wake is admitted.
func (b *Board) SetTakenOver(r *runs.Run, held bool) error {
	m := b.Of(r)
	if m == nil {
		return fault.Invalid.Errorf("that run is in no mission; to keep mail from waking it, use aether protect")
	}
	return m.change(func(next *mission.Mission) error { return next.SetTakenOver(r.ID(), held) })
}

// Typed implements [runs.Missions]. It is asked for every key, and mostly has nothing to do.
func (b *Board) Typed(r *runs.Run) error {
	if m := b.Of(r); m != nil {
		if attempt := m.now().AttemptOf(r.ID()); attempt != nil && attempt.Live() && !attempt.TakenOver {
			return b.SetTakenOver(r, true)
		}
	}
	return nil
}
