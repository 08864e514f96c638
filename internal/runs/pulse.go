package runs

import (
	"context"

	"aether/coordsvc/wire"
)

// Census counts the runs. NeedAttention are among Live.
type Census struct{ Live, NeedAttention, Ended int }

// Census takes the manager's lock, and each run's.
func (m *Manager) Census() (c Census) {
	for _, r := range m.all() {
		switch status := r.sidecar().Status; {
		case wire.Finished(status):
			c.Ended++
		case status == wire.StatusNeedsAttention:
			c.NeedAttention++
			fallthrough
		default:
			c.Live++
		}
	}
	return c
}

// Responds returns once the locks that every call needs have been free, and the
// loop that passes on events has come round. In a stuck daemon, it never does.
func (m *Manager) Responds(ctx context.Context) error {
	m.Census()
	for range 2 { // there is room for the second nudge only when the loop has taken one
		select {
		case m.news <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
