// Package bus serves org.aether.Manager1. It knows each caller by the bus's
// credentials, decides what they may do (see methods.go), and leaves the work
// to package runs.
package bus

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"sync"

	"github.com/godbus/dbus/v5"

	"aether/internal/api"
	"aether/internal/approval"
	"aether/internal/await"
	"aether/internal/missions"
	"aether/internal/runs"
)

// Server is the daemon's face on one bus.
type Server struct {
	// Approvals are the calls that wait for the callers of this bus.
	Approvals *approval.Desk

	conn         *dbus.Conn
	manager      *runs.Manager
	missions     *missions.Board
	authority    Authority
	coordination string
	activity     await.Nudge

	mu      sync.Mutex
	peers   map[string]*peer // by unique name
	calls   int              // in progress
	waiters chan struct{}    // closed at the next event

	announcing sync.Mutex // keeps signals in the order of the changes
	announced  map[*runs.Run]api.Dictionary
}

// Connect joins the bus at the other end of socket. No call arrives until Serve.
// Coordination is the setting of that name, for callers to read.
func Connect(socket *net.UnixConn, board *missions.Board, authority func(*dbus.Conn) Authority, coordination string) (*Server, error) {
	s := &Server{manager: board.Manager, missions: board, coordination: coordination, activity: await.NewNudge(),
		peers: map[string]*peer{}, announced: map[*runs.Run]api.Dictionary{}}
	s.Approvals = &approval.Desk{Dir: filepath.Join(board.Paths.State, "approvals"), Changed: s.approvalsChanged}
	var err error
	if s.conn, err = dbus.ConnectUnix(socket, dbus.WithHandler(router{s}), dbus.WithSignalHandler(departures{s}), dbus.WithOutgoingInterceptor(s.limitUnread())); err != nil {
		return nil, fmt.Errorf("cannot join the bus: %w", err)
	}
	s.authority, board.MayStart = authority(s.conn), s.mayStartUnattended
	return s, s.conn.AddMatchSignal(dbus.WithMatchSender(busDaemon), dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(2, ""))
}

// Serve takes the well-known name.
func (s *Server) Serve() error {
	reply, err := s.conn.RequestName(api.BusName, dbus.NameFlagDoNotQueue)
	if err != nil {
		return fmt.Errorf("cannot own %s (%w); install the bus policy: sudo make install", api.BusName, err)
	}
	if reply != dbus.RequestNameReplyPrimaryOwner {
		return fmt.Errorf("another daemon owns %s", api.BusName)
	}
	return nil
}

// Withdraw gives up the name, so that new callers start another daemon.
func (s *Server) Withdraw() error {
	_, err := s.conn.ReleaseName(api.BusName)
	return err
}

// Close leaves the bus, which ends the calls in progress.
func (s *Server) Close() error { return s.conn.Close() }

// Context ends when the bus is lost.
func (s *Server) Context() context.Context { return s.conn.Context() }

// Busy reports whether a call is in progress, or somebody is waiting for signals.
func (s *Server) Busy() bool { return s.Calling() || len(s.subscribers()) > 0 }

// Calling reports whether a call is in progress.
func (s *Server) Calling() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls > 0
}

// Activity receives after anything that may have changed Busy, here or in the manager.
func (s *Server) Activity() <-chan struct{} { return s.activity }

func (s *Server) stir() { s.activity.Send() }

func (s *Server) countCall(change int) {
	s.mu.Lock()
	s.calls += change
	s.mu.Unlock()
	s.stir()
}
