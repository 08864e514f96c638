package runs

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"aether/coordsvc/store"
	"aether/internal/api"
)

const (
	eventBatch = 1000
	// A pause before reading keeps the daemon off the CPU while a message is
	// being handed over, and turns a burst of notices into one read.
	noticeDelay = 5 * time.Millisecond
	// Under a flood of mail the pause grows with the work, up to this. Much of that
	// work is for each batch, and would otherwise take the CPU from the senders.
	longestRest = 100 * time.Millisecond
)

// Notify says that the store may have new events.
func (m *Manager) Notify() { m.news.Send() }

// passOnEvents acts on each event after the given one, and tells the listener.
func (m *Manager) passOnEvents(after int64) {
	ctx := m.lifetime
	err := m.refreshPeers(ctx, true)
	for rested := time.Now(); ; {
		var again <-chan time.Time
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot read events", "error", err)
			again = time.After(time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-again:
		case <-m.news:
			time.Sleep(max(noticeDelay, time.Until(rested)))
		}
		began, before := time.Now(), after
		after, err = m.passOnBatch(ctx, after)
		if after-before < eventBatch { // or else it is behind, and must not rest
			rested = time.Now().Add(min(3*time.Since(began), longestRest))
		}
	}
}

func (m *Manager) passOnBatch(ctx context.Context, after int64) (int64, error) {
	events, err := m.Store.Events(ctx, after, eventBatch)
	if err != nil || len(events) == 0 {
		return after, err
	}
	overlapsChanged := false
	recipients := map[*Run]bool{}
	for _, event := range events {
		overlapsChanged = overlapsChanged || strings.HasPrefix(event.Kind, "overlap.") || event.Kind == store.EventRunRemoved
		if recipient := m.byID(event.PeerID); recipient != nil && event.Kind == store.EventMailSent {
			recipients[recipient] = true
		}
	}
	for recipient := range recipients {
		if err := recipient.creditSenders(ctx); err != nil {
			recipient.log.Error("cannot record a co-author", "error", err)
		}
	}
	if err := m.refreshPeers(ctx, overlapsChanged); err != nil {
		return after, err
	}
	for _, event := range events {
		m.listener.Event(event)
	}
	m.tidyIfDue()
	if len(events) == eventBatch {
		m.Notify()
	}
	return events[len(events)-1].Seq, nil
}

// refreshPeers copies each run's unread count, and if asked its overlaps, from the store.
func (m *Manager) refreshPeers(ctx context.Context, withOverlaps bool) error {
	unread, err := m.Store.Unread(ctx)
	if err != nil {
		return err
	}
	overlaps, conflicts := map[string][]string{}, map[string][]string{}
	if withOverlaps {
		all, err := m.Store.Pairs(ctx)
		if err != nil {
			return err
		}
		for _, o := range all {
			o.A, o.B = api.Text(o.A), api.Text(o.B) // the services can write the store
			overlaps[o.A], overlaps[o.B] = append(overlaps[o.A], o.B), append(overlaps[o.B], o.A)
			if o.Conflict {
				conflicts[o.A], conflicts[o.B] = append(conflicts[o.A], o.B), append(conflicts[o.B], o.A)
			}
		}
	}
	for _, r := range m.all() {
		r.mu.Lock()
		before := r.peers
		r.mu.Unlock()
		now := peers{unread[r.id], before.overlaps, before.conflicts}
		if withOverlaps {
			now.overlaps, now.conflicts = overlaps[r.id], conflicts[r.id]
		}
		if now.unread != before.unread || !slices.Equal(now.overlaps, before.overlaps) || !slices.Equal(now.conflicts, before.conflicts) {
			r.note(func() { r.peers = now })
		}
	}
	return nil
}

// announcingStore tells the manager of the events that the radar causes.
type announcingStore struct {
	*store.Store
	manager *Manager
}

func (s announcingStore) SetOverlaps(ctx context.Context, overlaps []store.Overlap) error {
	defer s.manager.Notify()
	return s.Store.SetOverlaps(ctx, overlaps)
}

func (s announcingStore) EndOverlaps(ctx context.Context, runID string) error {
	defer s.manager.Notify()
	return s.Store.EndOverlaps(ctx, runID)
}
