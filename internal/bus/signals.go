package bus

import (
	"reflect"
	"strings"

	"github.com/godbus/dbus/v5"

	"aether/coordsvc/store"
	"aether/internal/api"
	"aether/internal/runs"
)

func pathOf(run *runs.Run) objectPath { return objectPath(api.RunPathPrefix + run.ID()) }

func properties(run *runs.Run) api.Dictionary {
	info, _ := run.Info()
	return api.Encode(info)
}

// RunChanged announces a run that is new or gone, or the properties that changed.
func (s *Server) RunChanged(run *runs.Run) {
	defer s.stir()
	s.announcing.Lock()
	defer s.announcing.Unlock()
	info, exists := run.Info()
	before, known := s.announced[run]
	now := api.Encode(info)
	audience := func(v runs.View) bool { return v.Sees(run) }
	switch {
	case !exists && known:
		delete(s.announced, run)
		s.announce(audience, api.ManagerPath, objectManagerInterface, "InterfacesRemoved", pathOf(run), []string{api.RunInterface})
	case exists && !known:
		s.announced[run] = now
		s.announce(audience, api.ManagerPath, objectManagerInterface, "InterfacesAdded", pathOf(run), map[string]api.Dictionary{api.RunInterface: now})
	case exists:
		s.announced[run] = now
		changed := api.Dictionary{}
		for name, value := range now {
			if !reflect.DeepEqual(value.Value(), before[name].Value()) {
				changed[name] = value
			}
		}
		if len(changed) > 0 {
			s.announce(audience, pathOf(run), propertiesInterface, "PropertiesChanged", api.RunInterface, changed, []string{})
		}
	}
}

// Event announces an event, and for mail and overlaps also their own signal.
func (s *Server) Event(event store.Event) {
	audience := func(v runs.View) bool { return v.SeesEvent(event) }
	e := runs.DescribeEvent(event)
	s.announce(audience, api.ManagerPath, api.ManagerInterface, "Event", e)
	switch topic, change, _ := strings.Cut(e.Kind, "."); {
	case topic == "mail":
		s.announce(audience, api.ManagerPath, api.ManagerInterface, "MailChanged", e.Subject, e.Detail, e.RunID, e.PeerID, change)
	case e.Kind == store.EventOverlapEnded:
		s.announce(audience, api.ManagerPath, api.ManagerInterface, "OverlapChanged", e.RunID, e.PeerID, change)
	case topic == "overlap":
		s.announce(audience, api.ManagerPath, api.ManagerInterface, "OverlapChanged", e.RunID, e.PeerID, e.Subject)
	}
	s.wakeWaiters()
}

// announce addresses a signal to each subscriber in its audience; a broadcast
// would reach every user of the bus. A copy goes to the bus itself, which drops it, so that
// root's busctl monitor shows each signal with nobody subscribed.
func (s *Server) announce(audience func(runs.View) bool, path objectPath, interfaceName, name string, body ...any) {
	s.emit(busDaemon, path, interfaceName, name, body...)
	for _, p := range s.subscribers() {
		p.later(func() {
			if m, err := p.member(); err == nil && audience(s.manager.View(m)) {
				s.emit(p.name, path, interfaceName, name, body...)
				p.pace(s.conn)
			}
		})
	}
}

func (s *Server) emit(destination string, path objectPath, interfaceName, name string, body ...any) {
	s.conn.Send(&dbus.Message{Type: dbus.TypeSignal, Flags: dbus.FlagNoReplyExpected, Body: body, Headers: map[dbus.HeaderField]dbus.Variant{
		dbus.FieldDestination: dbus.MakeVariant(destination),
		dbus.FieldPath:        dbus.MakeVariant(path),
		dbus.FieldInterface:   dbus.MakeVariant(interfaceName),
		dbus.FieldMember:      dbus.MakeVariant(name),
		dbus.FieldSignature:   dbus.MakeVariant(dbus.SignatureOf(body...)),
	}}, nil)
}

// nextEvent returns a channel that is closed when an event has been announced.
func (s *Server) nextEvent() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiters == nil {
		s.waiters = make(chan struct{})
	}
	return s.waiters
}

func (s *Server) wakeWaiters() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}

// progress tells the caller, alone, how far a slow call has come.
func (c *call) progress(step string, done, total int64) {
	c.server.emit(c.peer.name, api.ManagerPath, api.ManagerInterface, "Progress", step, uint64(done), uint64(total))
}
