package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	notify "github.com/coreos/go-systemd/v22/daemon"

	"aether/coordsvc/store"
	"aether/internal/await"
	"aether/internal/runs"
)

// tellSystemd does nothing in a daemon that systemd did not start.
func tellSystemd(state string) { _, _ = notify.SdNotify(false, state) }

// observer hears all that the bus does, and keeps the journal and the unit's
// status text up to date on a goroutine of its own.
type observer struct{ events, changes await.Nudge }

func (o observer) RunChanged(*runs.Run) { o.changes.Send() }
func (o observer) Event(store.Event)    { o.events.Send() }

// observe returns an observer, which works until stop is called.
func observe(manager *runs.Manager, story *chronicle) (_ runs.Listener, stop func()) {
	o := observer{await.NewNudge(), await.NewNudge()}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	o.events.Send()
	o.changes.Send()
	go func() {
		defer close(stopped)
		for shown := ""; ; {
			select {
			case <-stopping:
				story.catchUp()
				return
			case <-o.events:
				story.catchUp()
			case <-o.changes:
				if status := statusText(manager.Census()); status != shown {
					shown = status
					tellSystemd("STATUS=" + status)
				}
			}
		}
	}()
	return o, func() { close(stopping); <-stopped }
}

func statusText(c runs.Census) string {
	return fmt.Sprintf("Runs: %d live, %d of them in need of attention; %d ended", c.Live, c.NeedAttention, c.Ended)
}

// feedWatchdog tells systemd that the daemon is well, each time that it has
// shown so. If a proof hangs, systemd aborts the daemon, which puts every
// goroutine's stack in the journal, and starts another.
//
// containerd is no part of the proof: restarting aetherd would not mend it.
func (d daemon) feedWatchdog(ctx context.Context) {
	limit, _ := notify.SdWatchdogEnabled(true)
	if limit == 0 {
		return
	}
	for beat := time.Tick(limit / 4); ; {
		select {
		case <-ctx.Done():
			return
		case <-beat:
		}
		err := d.manager.Responds(ctx)
		if err == nil {
			err = d.server.Responds(ctx)
		}
		if err == nil {
			tellSystemd(notify.SdNotifyWatchdog)
		} else if ctx.Err() == nil {
			slog.Error("the daemon is not responding", "error", err)
		}
	}
}
