package runs

import (
	"context"
	"time"
)

// retry repeats a step until it succeeds or the daemon stops.
func (r *Run) retry(problem string, step func(context.Context) error) error {
	ctx := r.manager.lifetime
	for delay := 50 * time.Millisecond; ; delay = min(2*delay, 5*time.Second) {
		err := step(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		r.log.Warn(problem, "error", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
	}
}

// pursue returns the result of a step's first attempt, and after a failure
// retries it in the background.
func (r *Run) pursue(ctx context.Context, problem string, step func(context.Context) error) error {
	err := step(ctx)
	if err != nil {
		r.manager.workers.Go(func() { _ = r.retry(problem, step) })
	}
	return err
}
