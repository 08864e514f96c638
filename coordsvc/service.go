// Package coordsvc is the coordination service of one run. It answers the run's
// socket from the shared database; whoever connects is that run.
//
// All that must last is in the database, so the service starts on the first
// connection and exits when idle. Its supervisor keeps the listening socket, and
// must let one process exit before it starts the next. Start with [Serve].
package coordsvc

import (
	"cmp"
	"context"
	"log"
	"net"
	"path/filepath"
	"time"

	"aether/coordsvc/bell"
	"aether/coordsvc/store"
	"aether/coordsvc/wire"
)

// Config says which run to serve and where its neighbours are. All other
// settings come from the database.
type Config struct {
	RunID   string
	DBDir   string
	Bells   string      // directory with a bell for each awake service, named by run ID
	Notice  string      // aetherd's bell, rung after new events
	Control string      // aetherd's private socket, which takes the reports
	Log     *log.Logger // the standard logger if nil

	// Tests shorten these.
	readTimeout, writeTimeout time.Duration
}

type service struct {
	Config
	store    *store.Store
	bell     *bell.Bell
	notice   *notifier
	reminder *notifier
	limits   limits
	readers  readers
	aetherd  wire.Forwarder
	relay    *relay
	stopping <-chan struct{}
}

// Serve answers connections to listener until the service is idle or ctx ends,
// and then returns nil. Every connection that it accepted has been served by
// then; later ones wait in the socket's backlog for the next service.
//
// Serve leaves listener open, and can be called on it again.
func Serve(ctx context.Context, listener *net.UnixListener, config Config) error {
	config.Log = cmp.Or(config.Log, log.Default())
	config.readTimeout = cmp.Or(config.readTimeout, wire.ConnectionIdleTimeout)
	config.writeTimeout = cmp.Or(config.writeTimeout, writeTimeout)
	s := &service{Config: config, stopping: ctx.Done(),
		notice: &notifier{delay: noticeDelay}, reminder: &notifier{delay: reminderDelay}}
	s.aetherd = wire.Forwarder{Socket: config.Control, RunID: config.RunID}
	s.relay = newRelay(s.aetherd, &s.limits.lifecycle, config.Log)
	defer s.close()
	if err := s.open(ctx); err != nil {
		refuseBacklog(listener, wire.Errorf(wire.CodeUnavailable, "the coordination service cannot start: %v", err))
		return err
	}
	serve := func(c *connection) { c.serve(s.readTimeout, s.writeTimeout, &s.limits.requests, s.answer) }
	return newAcceptor(listener, serve, s.limits.earliestExit).run(ctx)
}

func (s *service) open(ctx context.Context) (err error) {
	if s.bell, err = bell.Listen(s.bellOf(s.RunID)); err != nil {
		return err
	}
	if s.store, err = store.Open(s.DBDir); err != nil {
		return err
	}
	_, err = s.readStanding(ctx)
	return err
}

func (s *service) close() {
	s.relay.close()
	s.notice.flush()
	s.reminder.flush()
	if s.bell != nil {
		s.bell.Close()
	}
	if s.store != nil {
		s.store.Close()
	}
}

func (s *service) bellOf(runID string) string { return filepath.Join(s.Bells, runID) }

// readStanding reads the run's standing, and puts changed settings into effect.
func (s *service) readStanding(ctx context.Context) (store.Standing, error) {
	standing, err := s.store.Standing(ctx, s.RunID)
	if err == nil {
		s.limits.apply(standing.Settings)
	}
	return standing, err
}
