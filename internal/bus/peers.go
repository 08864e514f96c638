package bus

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/godbus/dbus/v5"

	"aether/internal/member"
)

const busDaemon = "org.freedesktop.DBus"

// peer is one connection to the bus.
type peer struct {
	name       string
	ctx        context.Context // ends when it disconnects
	disconnect context.CancelFunc
	identity   func() (identity, error)
	account    atomic.Pointer[member.Member]
	subscribed atomic.Bool
	shells     sync.Map // for each run in which it has a shell, a chan containerd.Size

	startSending sync.Once
	backlog      chan func()
	unconfirmed  int // signals sent since it last showed that it reads; the backlog's goroutine has it
}

// identity is what the bus knows of a connection.
type identity struct {
	uid    uint32
	groups []uint32
}

// member looks up the peer's account. A failure is not remembered, since the user database may come back.
func (p *peer) member() (member.Member, error) {
	if known := p.account.Load(); known != nil {
		return *known, nil
	}
	id, err := p.identity()
	if err != nil {
		return member.Member{}, err
	}
	m, err := member.Lookup(id.uid, id.groups)
	if err == nil {
		p.account.Store(&m)
	}
	return m, err
}

// A subscriber that is this far behind misses signals.
const maxBacklog = 16384

// later queues the sending of a signal. Deciding whether a peer may hear it reads
// a member's directory, which can hang, and must then hold up nobody else.
func (p *peer) later(send func()) {
	p.startSending.Do(func() {
		p.backlog = make(chan func(), maxBacklog)
		go func() {
			for {
				select {
				case next := <-p.backlog:
					next()
				case <-p.ctx.Done():
					return
				}
			}
		}()
	})
	select {
	case p.backlog <- send:
	default:
	}
}

// A subscriber is sent this many signals before it must show that it reads them.
const signalWindow = 1000

// pace counts a signal, and after a window of them waits for the peer to catch up.
// The bus charges what lies unread to its sender, and at a limit stops reading from
// that sender: a suspended aether top would in time silence the daemon for everybody.
func (p *peer) pace(conn *dbus.Conn) {
	if p.unconfirmed++; p.unconfirmed < signalWindow {
		return
	}
	for p.unconfirmed = 0; ; {
		err := conn.Object(p.name, "/").CallWithContext(p.ctx, "org.freedesktop.DBus.Peer.Ping", 0).Err
		if named, _ := errors.AsType[dbus.Error](err); named.Name != "org.freedesktop.DBus.Error.NoReply" {
			return
		}
	}
}

// peer returns the caller with a unique name. It is entered before the bus is
// asked about it, so that its departure cannot be missed.
func (s *Server) peer(name string) *peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.peers[name]
	if p == nil {
		p = &peer{name: name}
		p.ctx, p.disconnect = context.WithCancel(s.conn.Context())
		p.identity = sync.OnceValues(func() (identity, error) {
			id, err := s.identify(name)
			if err != nil {
				s.drop(name)
			}
			return id, err
		})
		s.peers[name] = p
	}
	return p
}

func (s *Server) identify(name string) (identity, error) {
	var credentials map[string]dbus.Variant
	if err := s.conn.BusObject().Call(busDaemon+".GetConnectionCredentials", 0, name).Store(&credentials); err != nil {
		return identity{}, err
	}
	uid, known := credentials["UnixUserID"].Value().(uint32)
	if !known {
		return identity{}, errors.New("the bus does not know the caller's user")
	}
	groups, _ := credentials["UnixGroupIDs"].Value().([]uint32)
	return identity{uid, groups}, nil
}

func (s *Server) drop(name string) {
	s.mu.Lock()
	p := s.peers[name]
	delete(s.peers, name)
	s.mu.Unlock()
	if p != nil {
		p.disconnect()
		s.stir()
	}
}

func (s *Server) subscribers() (subscribed []*peer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		if p.subscribed.Load() {
			subscribed = append(subscribed, p)
		}
	}
	return subscribed
}

// departures ends the calls of whoever leaves the bus.
type departures struct{ *Server }

func (d departures) DeliverSignal(_, name string, signal *dbus.Signal) {
	var gone, oldOwner, newOwner string
	if signal.Sender == busDaemon && name == "NameOwnerChanged" &&
		dbus.Store(signal.Body, &gone, &oldOwner, &newOwner) == nil && newOwner == "" {
		d.drop(gone)
	}
}
