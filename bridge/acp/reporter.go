package acp

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"aether/bridge/wake"
	"aether/coordsvc/wire"
	"aether/internal/await"
)

const (
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 2 * time.Second
	// So many of the largest requests fit in one call. Later ones wait their turn.
	reportedRequests = 5
	keptAnswers      = 16
)

// reporter keeps aetherd's picture of the run true. It sends the whole state,
// not events, and repeats that for as long as aetherd is away.
type reporter struct {
	client  wire.Client
	warn    func(error)
	changed await.Nudge

	mu      sync.Mutex
	state   wire.RunReportParams
	pending []wire.InputRequest
	answers []wire.InputUpdate // the latest, since a repeated close does no harm
	turns   []chan struct{}    // one for each turn whose start is still to be told
}

func newReporter(client wire.Client, warn func(error)) *reporter {
	return &reporter{client: client, warn: warn, changed: await.NewNudge()}
}

func (r *reporter) change(apply func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply()
	r.changed.Send()
}

func (r *reporter) set(state wire.RunReportParams, pending []wire.InputRequest) {
	r.change(func() { r.state, r.pending = state.Normalized(), pending[:min(len(pending), reportedRequests)] })
}

func (r *reporter) answered(request wire.InputRequest, option string) {
	r.change(func() {
		r.answers = append(r.answers[max(0, len(r.answers)-keptAnswers):], wire.InputUpdate{Operation: wire.OperationClose, InputRequest: request.Key(), Answer: option})
	})
}

// turnStarts returns a channel that is closed once aetherd knows.
func (r *reporter) turnStarts() <-chan struct{} {
	told := make(chan struct{})
	r.change(func() { r.turns = append(r.turns, told) })
	return told
}

func (r *reporter) run(ctx context.Context) {
	var sent wire.RunReportParams
	var retry <-chan time.Time
	for pause := firstRetry; ; {
		select {
		case <-ctx.Done():
			return
		case <-r.changed:
		case <-retry:
		}
		switch err := r.send(ctx, &sent); {
		case err != nil && wake.Transient(err):
			retry, pause = time.After(pause), min(2*pause, slowestRetry)
			continue
		case err != nil:
			r.warn(err)
		}
		retry, pause = nil, firstRetry
	}
}

func (r *reporter) send(ctx context.Context, sent *wire.RunReportParams) error {
	r.mu.Lock()
	report, turns := r.state, r.turns
	report.InputUpdates = append(slices.Clone(r.answers), wire.InputUpdate{Operation: wire.OperationReplace, Requests: r.pending})
	r.mu.Unlock()
	if len(turns) == 0 && reflect.DeepEqual(report, *sent) {
		return nil
	}
	*sent = wire.RunReportParams{} // a call that fails may have taken effect
	if len(turns) > 0 {
		// Even of a turn that is over: its start clears the outcome of the one before.
		if err := r.client.RunReport(ctx, wire.RunReportParams{State: wire.StateWorking, TurnStart: true}); err != nil {
			return err
		}
		r.mu.Lock()
		r.turns = r.turns[len(turns):]
		r.mu.Unlock()
		for _, told := range turns {
			close(told)
		}
	}
	err := r.client.RunReport(ctx, report)
	if err == nil {
		*sent = report
	}
	return err
}
