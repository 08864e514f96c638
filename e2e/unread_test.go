package e2e

import (
	"errors"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"aether/internal/api"
	"aether/internal/must"
)

// unreadReplies has a member ask for 200 MiB and read none of it. At 127 MiB the
// system bus would stop reading from the daemon.
func (h installedHost) unreadReplies(t *testing.T) {
	one, two := h.as(t, "one", "/home/one/work"), h.as(t, "two", "")
	one.script(`word=$(printf %0100000d 0); aether run -d --network none --name large -- sh -c cat $word $word $word $word $word`)
	listen := make(chan struct{})
	replies := make(chan *dbus.Call, 400)
	var manager dbus.BusObject
	for range 5 { // the bus lets each have 128 calls open
		deaf := h.Bus(t, "one", dbus.WithIncomingInterceptor(func(m *dbus.Message) {
			if m.Headers[dbus.FieldSender].Value() != "org.freedesktop.DBus" {
				select {
				case <-listen:
				case <-t.Context().Done():
				}
			}
		}))
		manager = deaf.Object(api.BusName, api.ManagerPath)
		for range cap(replies) / 5 {
			manager.Go(api.ManagerInterface+".ListRunsAsJSON", 0, replies, []string{})
		}
		two.run("timeout", "30", "aether", "ps")
	}
	one.awaits("unread", "sh", "-c", "timeout 30 "+managerCall+"ListRuns 2>&1 | cut -c-300")
	two.run("timeout", "30", "aether", "ps")
	one.run("timeout", "30", "aether", "pause", "large") // its own small calls still work

	// Each call has its reply or an error that says why not, and reading ends the trouble.
	close(listen)
	for range cap(replies) {
		err := (<-replies).Err
		if refusal, _ := errors.AsType[dbus.Error](err); err != nil && !strings.Contains(refusal.Error(), "unread") {
			t.Fatal(err)
		}
	}
	one.awaits("large", "aether", "ps", "--json")
	must.Pass(t, manager.Call(api.ManagerInterface+".ListRuns", 0).Err)
	one.run("aether", "rm", "-f", "--discard", "large")
}
