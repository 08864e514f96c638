package bus

import (
	"maps"
	"reflect"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"aether/internal/api"
	"aether/internal/fault"
)

// dbus-daemon charges what lies unread to its sender, and at 127 MiB stops reading
// from that sender. So one member's deaf clients could silence the daemon for everybody.
const (
	// For one connection, and for all of a member's.
	maxUnread, maxMemberUnread = 2 << 20, 8 << 20
	// A connection may have this much in any case, so that the member can still stop a run.
	smallUnread = 32 << 10
	// This many calls can be open on a connection. One that goes on calling
	// without reading that many errors gets nothing more.
	maxRefusals = 128

	readerPatience, readerRest = 2 * time.Second, 10 * time.Millisecond
)

const unreadRefusal = "the call was made, but its reply was dropped, as your bus clients have left too many replies unread; resume or end the one that is not reading"

// limitUnread returns a filter for all that the daemon sends, which includes the
// replies that godbus makes itself. It runs on the goroutine that sends.
func (s *Server) limitUnread() dbus.Interceptor {
	var ledgers sync.Map // by user ID
	return func(message *dbus.Message) {
		to := header[string](message, dbus.FieldDestination)
		if message.Type == dbus.TypeMethodCall || to == "" || to == busDaemon {
			return
		}
		p := s.peer(to)
		if id, err := p.identity(); err == nil {
			l, _ := ledgers.LoadOrStore(id.uid, &ledger{conn: s.conn, peers: map[*peer]*debt{}})
			l.(*ledger).admit(p, message)
		}
	}
}

// A ledger has the most that one member's connections can have left unread.
type ledger struct {
	conn    *dbus.Conn
	waiting sync.Mutex // lines up the messages that do not fit

	mu      sync.Mutex
	peers   map[*peer]*debt
	askedAt time.Time
}

type debt struct{ bytes, refusals int }

// admit waits a while for room for a message, and otherwise refuses it.
func (l *ledger) admit(p *peer, message *dbus.Message) {
	const headers = 256
	size, deadline := headers+wireSize(reflect.ValueOf(message.Body)), time.Now().Add(readerPatience)
	if l.charge(p, size) {
		return
	}
	l.waiting.Lock()
	defer l.waiting.Unlock()
	for !l.charge(p, size) {
		if time.Now().After(deadline) {
			l.refuse(p, message)
			return
		}
		time.Sleep(readerRest)
	}
}

func (l *ledger) charge(p *peer, size int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.peers, func(other *peer, _ *debt) bool { return other.ctx.Err() != nil })
	if l.peers[p] == nil {
		l.peers[p] = new(debt)
	}
	d := l.peers[p]
	fits := func() bool { return d.bytes+size <= smallUnread || d.bytes < maxUnread && l.total() < maxMemberUnread }
	if !fits() && time.Since(l.askedAt) >= readerRest {
		l.ask()
	}
	if !fits() {
		return false
	}
	d.bytes, d.refusals = d.bytes+size, 0
	return true
}

// refuse turns a reply into a short error, or else makes the message invalid,
// which keeps godbus from sending it.
func (l *ledger) refuse(p *peer, message *dbus.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	d := l.peers[p]
	if message.Type == dbus.TypeSignal || d == nil || d.refusals == maxRefusals {
		message.Type = 0
		return
	}
	d.refusals++
	message.Type, message.Body = dbus.TypeError, []any{unreadRefusal}
	message.Headers[dbus.FieldErrorName] = dbus.MakeVariant(api.ErrorPrefix + string(fault.Unavailable))
	message.Headers[dbus.FieldSignature] = dbus.MakeVariant(dbus.SignatureOf(unreadRefusal))
}

func (l *ledger) total() (bytes int) {
	for _, d := range l.peers {
		bytes += d.bytes
	}
	return bytes
}

// ask replaces the estimates with the bus's own figures. A ping would not do, since
// a client that only makes blocking calls never answers one. On a bus without such
// figures all counts as read; dbus-broker, for one, disconnects a deaf client itself.
func (l *ledger) ask() {
	for p, d := range l.peers {
		var stats map[string]dbus.Variant
		_ = l.conn.BusObject().Call(busDaemon+".Debug.Stats.GetConnectionStats", 0, p.name).Store(&stats)
		queued, _ := stats["OutgoingBytes"].Value().(uint32)
		d.bytes = int(queued)
	}
	l.askedAt = time.Now()
}

// wireSize is about what a value takes in a message, found without encoding it.
func wireSize(v reflect.Value) int {
	size := 8 // a number, or a length and padding
	switch v.Kind() {
	case reflect.String:
		size += v.Len()
	case reflect.Interface, reflect.Pointer:
		size = wireSize(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			size += wireSize(v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return size + v.Len()
		}
		for i := range v.Len() {
			size += wireSize(v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			size += wireSize(entry.Key()) + wireSize(entry.Value())
		}
	}
	return size
}
