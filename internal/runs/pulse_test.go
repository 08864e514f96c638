package runs

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"aether/internal/await"
	"aether/internal/must"
)

func TestRespondsOnlyWhileEventsArePassedOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &Manager{news: await.NewNudge()}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		go func() { <-m.news }() // a loop that comes round once, and then sticks
		must.Pass(t, m.Responds(ctx))
		if m.Responds(ctx) == nil {
			t.Error("a manager whose event loop is stuck responds")
		}
	})
}
