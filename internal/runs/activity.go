package runs

import (
	"reflect"
	"time"

	"aether/coordsvc/wire"
	"aether/internal/activity"
	"aether/staging"
)

// How long a background run that has reported gets to end by itself.
const concludePatience = 10 * time.Second

// Lifecycle takes an event from an agent's harness. Its errors are for the agent.
func (m *Manager) Lifecycle(runID string, event wire.RunReportParams) error {
	r, err := m.reporting(runID)
	if err != nil {
		return err
	}
	if wire.Finished(r.sidecar().Status) {
		return wire.Errorf(wire.CodeInternal, "this run has ended")
	}
	r.changeActivity(func(state activity.State) activity.State {
		var next activity.State
		if next, err = state.Apply(event); err != nil {
			return state
		}
		return next
	})
	r.stir()
	return err
}

// changeActivity writes only what is new: most events are heartbeats.
func (r *Run) changeActivity(change func(activity.State) activity.State) {
	r.saving.Lock()
	defer r.saving.Unlock()
	before := r.sidecar().Activity
	if after := change(before); !reflect.DeepEqual(after, before) {
		r.insistLocked(func(s *staging.Sidecar) { s.SetActivity(after) })
	}
}

// stir notes a sign of life, and has the run's clocks looked at again.
func (r *Run) stir() {
	r.stirredAt.Store(time.Now().UnixNano())
	r.mayHaveWritten()
	r.stirred.Send()
}

// addressed notes that a person has typed to the agent.
func (r *Run) addressed() {
	r.changeActivity(activity.State.Addressed)
	r.stir()
}

// keepTime applies what happens by the clock: an outcome falls due, a silent run
// is parked, and a background run that has reported is ended. It sleeps until
// the next of them.
func (s *session) keepTime() {
	r, policy := s.run, s.run.manager.Policy
	began := time.Now()
	for parkedAt := began; ; {
		record := r.sidecar()
		state := record.Activity
		// A worker's verdict does not wait for an open request, as its place is needed.
		if outcome := state.Shown(); outcome != nil && outcome.Final || record.IsWorker() && record.Verdict != nil {
			s.conclude()
			return
		}
		printedAt, printed := s.terminal.LastOutput()
		activeAt := time.Unix(0, max(printedAt.UnixNano(), r.stirredAt.Load()))
		var due, stall <-chan time.Time
		if state.AwaitsClock() {
			due = time.After(time.Until(state.Outcome.At.Add(policy.OutcomeDelay)))
		}
		switch {
		case state.Stalled > 0 && activeAt.After(parkedAt):
			r.changeActivity(activity.State.Stirred)
			continue
		case state.Stalled > 0: // only now is each piece of output worth waking for
		case !state.CanStall() || record.Paused:
			printed = nil
		case time.Since(activeAt) >= policy.StallAfter:
			parkedAt = activeAt
			r.changeActivity(func(state activity.State) activity.State { return state.Parked(policy.StallAfter) })
			continue
		default:
			printed, stall = nil, time.After(time.Until(activeAt.Add(policy.StallAfter)))
		}
		select {
		case <-s.ctx.Done():
			return
		case <-due:
			r.changeActivity(activity.State.FellDue)
		case <-stall:
		case <-printed:
		case <-r.stirred:
		}
	}
}

// conclude ends a background run whose verdict has come into effect.
func (s *session) conclude() {
	// The receipt is still on its way to the agent.
	time.Sleep(200 * time.Millisecond)
	err := s.run.transition(func() error {
		if s.ctx.Err() != nil || s.run.sidecar().Ending != nil {
			return nil
		}
		return s.halt(verdictState(*s.run.sidecar().Verdict), concludePatience)
	})
	if err != nil && s.ctx.Err() == nil {
		s.run.log.Warn("cannot end the run", "error", err)
	}
}

func verdictState(verdict wire.ReportParams) staging.State {
	state := staging.State{Status: wire.StatusFailed, Reason: activity.Outcome{Kind: verdict.Outcome}.Reason()}
	if verdict.Outcome == wire.OutcomeSuccess {
		state.Status = wire.StatusCompleted
	}
	return state
}
