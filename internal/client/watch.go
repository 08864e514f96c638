package client

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/godbus/dbus/v5"

	"aether/internal/api"
	"aether/internal/await"
	"aether/internal/fault"
)

const busDaemon = "org.freedesktop.DBus"

// Changes is what a watcher should read again. It holds nothing that a signal
// said, for any user of the bus can send one.
type Changes struct {
	// Away means that the daemon has left the bus, and Everything that it is there anew.
	Away, Everything    bool
	Runs, Mail          map[string]bool // by ID
	Overlaps, Approvals bool
}

// Watch gathers the daemon's signals, also through its restarts.
type Watch struct {
	client *Client
	news   await.Nudge

	mu      sync.Mutex
	pending Changes
}

// Watch starts the connection's one watch. A daemon that was stopped should stay
// so, and no call on the connection now starts one; with mayStart, the first does.
func (c *Client) Watch(ctx context.Context, mayStart bool) (*Watch, error) {
	c.passive.Store(!mayStart)
	w := &Watch{client: c, news: await.NewNudge()}
	w.note(func(changes *Changes) { changes.Everything = true })
	c.watch.Store(w)
	return w, c.conn.AddMatchSignalContext(ctx, dbus.WithMatchSender(busDaemon), dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, api.BusName))
}

// Next waits for changes, and returns all since the last call; at first, Everything.
// After an error, dial again.
func (w *Watch) Next(ctx context.Context) (Changes, error) {
	select {
	case <-ctx.Done():
		return Changes{}, ctx.Err()
	case <-w.client.conn.Context().Done():
		return Changes{}, ErrRestarted
	case <-w.news:
	}
	w.mu.Lock()
	changes := w.pending
	w.pending = Changes{Away: changes.Away}
	w.mu.Unlock()
	if !changes.Everything {
		return changes, nil
	}
	err := w.client.manager(ctx, "Subscribe").into()
	if w.client.passive.Swap(true) && errors.Is(err, fault.Unavailable) {
		return Changes{Away: true}, nil
	}
	return changes, err
}

func (w *Watch) note(change func(*Changes)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pending.Runs == nil {
		w.pending.Runs, w.pending.Mail = map[string]bool{}, map[string]bool{}
	}
	change(&w.pending)
	w.news.Send()
}

func (w *Watch) hear(name string, signal *dbus.Signal) {
	run := func(path dbus.ObjectPath) {
		if id, ok := strings.CutPrefix(string(path), api.RunPathPrefix); ok && path.IsValid() {
			w.note(func(c *Changes) { c.Runs[id] = true })
		}
	}
	switch name {
	case "NameOwnerChanged":
		if signal.Sender == busDaemon && argument[string](signal, 0) == api.BusName {
			away := argument[string](signal, 2) == ""
			w.note(func(c *Changes) { c.Away, c.Everything = away, !away })
		}
	case "PropertiesChanged":
		run(signal.Path)
	case "InterfacesAdded", "InterfacesRemoved":
		run(argument[dbus.ObjectPath](signal, 0))
	case "Event": // a report or a landing adds evidence, and may change no property
		var event api.Event
		if dbus.Store(signal.Body, &event) == nil && strings.HasPrefix(event.Kind, "run.") {
			run(dbus.ObjectPath(api.RunPathPrefix + event.RunID))
		}
	case "MailChanged":
		w.note(func(c *Changes) { c.Mail[argument[string](signal, 0)] = true })
	case "OverlapChanged":
		w.note(func(c *Changes) { c.Overlaps = true })
	case "ApprovalsChanged":
		w.note(func(c *Changes) { c.Approvals = true })
	}
}

func argument[T any](signal *dbus.Signal, i int) (value T) {
	if i < len(signal.Body) {
		value, _ = signal.Body[i].(T)
	}
	return value
}

// Run is the object of the run with exactly this ID. Unlike Find, it can never mean another.
func (c *Client) Run(id string) Run { return Run{c, dbus.ObjectPath(api.RunPathPrefix + id)} }
