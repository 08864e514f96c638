package daemon

import (
	"context"
	"errors"
	"time"

	notify "github.com/coreos/go-systemd/v22/daemon"
)

// lateCalls is how long a call that the bus has already routed may take to arrive,
// and a reply to leave.
const lateCalls = 100 * time.Millisecond

// drain answers the calls in progress before a restart, as in an upgrade, while
// new ones wait in the bus for the next daemon. Some calls, such as Attach, last
// as long as their run, so it does not wait for ever.
func (d daemon) drain() {
	const patience = 2 * time.Second
	if d.server.Withdraw() != nil {
		return
	}
	for deadline := time.After(patience); ; {
		select {
		case <-d.server.Activity():
		case <-time.After(lateCalls):
			if !d.server.Calling() {
				return
			}
		case <-deadline:
			return
		}
	}
}

// waitUntilIdle returns once the daemon has left the bus: because ctx has ended, or
// because it has had nothing to do for patience.
func (d daemon) waitUntilIdle(ctx context.Context, patience time.Duration) error {
	for {
		var idle <-chan time.Time
		if !d.manager.Busy() && !d.server.Busy() {
			idle = time.After(patience)
		}
		select {
		case <-ctx.Done():
			d.drain()
			return nil
		case <-d.server.Context().Done():
			return errors.New("the bus is gone")
		case <-d.server.Activity():
		case <-idle:
			return d.retire()
		}
	}
}

// retire leaves the bus without losing a call. Once systemd knows that the
// service is stopping, a new call queues a new start; those that arrived before
// the name was released are answered here.
func (d daemon) retire() error {
	tellSystemd(notify.SdNotifyStopping)
	if err := d.server.Withdraw(); err != nil {
		return err
	}
	for quiet := false; !quiet; {
		select {
		case <-d.server.Activity():
		case <-time.After(lateCalls):
			quiet = !d.server.Calling()
		}
		if d.manager.Busy() && !d.server.Calling() {
			time.Sleep(lateCalls) // for the reply to leave
			return errors.New("a run started while the daemon was leaving; restarting")
		}
	}
	return nil
}
