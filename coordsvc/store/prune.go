package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// pruneBatch is the most rows that one transaction deletes, as senders wait for it.
const pruneBatch = 1000

// Of the events that name no other run, a run's share is this part of the bound.
// It is never so few that [Store.RunEvents] could reach the gap behind them: a
// packet asks for a thousand, finds more, and so knows that its list is cut.
const eventsShare, minEventsShare = 20, 2000

// Bounds say how much history to keep.
type Bounds struct {
	Age    time.Duration // of events, and of mail since it was settled
	Events int           // zero for any number
	Runs   []string      // those that can still cause an event, though they may be removed
}

// Pruned counts what [Store.Prune] deleted.
type Pruned struct{ Messages, Events int }

// What may go. Nothing that one of these matches can come into use again, so the
// slow search needs no write lock.
const (
	// While its sender can call, a message must replay, and a question take replies.
	// The newest stays, since the next one's number follows from it.
	// A conversation is settled in order, so the search stops at its first message that stays.
	oldMessages = `SELECT seq FROM conversations c CROSS JOIN messages USING (sender, recipient)
		WHERE c.sender NOT IN (SELECT id FROM runs WHERE NOT removed) AND seq < ifnull(
			(SELECT seq FROM messages WHERE sender = c.sender AND recipient = c.recipient AND ifnull(settled_at >= ?, 1) ORDER BY seq LIMIT 1),
			(SELECT max(seq) FROM messages))`
	// Only from the start, so that no gap is left; and never the newest.
	oldEvents = `SELECT seq FROM events WHERE seq < ifnull(
		(SELECT seq FROM events WHERE at >= ? ORDER BY seq LIMIT 1), (SELECT max(seq) FROM events))`
	// The oldest of those that runs have beyond their share. One with a peer is in two runs' histories.
	surplusEvents = `SELECT seq FROM (SELECT seq, row_number() OVER (PARTITION BY run_id ORDER BY seq DESC) AS place FROM events WHERE peer_id = '')
		WHERE place > ?2` + downToBound
	excessEvents = `SELECT seq FROM events` + downToBound
	downToBound  = ` ORDER BY seq LIMIT max(0, (SELECT count(*) FROM events) - ?1)`
	// A search would read each such page for nothing.
	stalePages = `SELECT run_id, page FROM event_pages p WHERE NOT EXISTS (
		SELECT 1 FROM events e WHERE e.seq BETWEEN page * ?1 AND page * ?1 + ?1 - 1 AND p.run_id IN (e.run_id, e.peer_id))`
	// A tombstone gives its name and its member to mail and events.
	unnamedRuns = `SELECT rowid FROM runs WHERE removed AND id NOT IN (SELECT value FROM json_each(?))
		AND NOT EXISTS (SELECT 1 FROM messages WHERE sender = runs.id)
		AND NOT EXISTS (SELECT 1 FROM conversations c CROSS JOIN messages USING (sender, recipient) WHERE c.recipient = runs.id)
		AND NOT ` + inEvents
)

// Prune deletes the history that is past its bounds. No agent can tell: unread
// mail stays, keys replay, and no ID or sequence number is used again.
func (s *Store) Prune(ctx context.Context, bounds Bounds) (pruned Pruned, err error) {
	before := s.now().Add(-bounds.Age).UnixNano()
	if pruned.Messages, err = s.deleteRows(ctx, "messages", oldMessages, before); err != nil {
		return pruned, err
	}
	if pruned.Events, err = s.pruneEvents(ctx, before, bounds.Events); err != nil {
		return pruned, err
	}
	if runs, err := s.deleteRows(ctx, "runs", unnamedRuns, jsonList(bounds.Runs)); err != nil || runs == 0 {
		return pruned, err
	}
	return pruned, s.write(ctx, func(t tx) error {
		return t.exec(`DELETE FROM conversations WHERE sender NOT IN (SELECT id FROM runs)
			AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.sender = conversations.sender)`)
	})
}

// pruneEvents takes first from runs that have more than their share, so that
// one which keeps changing its status pushes out only its own history.
func (s *Store) pruneEvents(ctx context.Context, before int64, bound int) (deleted int, err error) {
	take := func(query string, args ...any) (n int) {
		if err == nil {
			n, err = s.deleteRows(ctx, "events", query, args...)
		}
		deleted += n
		return n
	}
	take(oldEvents, before)
	if bound > 0 && s.mayHaveMoreEvents(ctx, bound) {
		if take(surplusEvents, bound, max(bound/eventsShare, minEventsShare)) > 0 && err == nil {
			err = s.dropStalePages(ctx)
		}
		take(excessEvents, bound)
	}
	if err != nil || deleted == 0 {
		return deleted, err
	}
	return deleted, s.write(ctx, func(t tx) error {
		return t.exec(`DELETE FROM event_pages WHERE page < (SELECT min(seq) FROM events) / ?`, eventsPerPage)
	})
}

// mayHaveMoreEvents goes by their numbers, since a count reads them all.
func (s *Store) mayHaveMoreEvents(ctx context.Context, than int) bool {
	span, err := read(ctx, s, func(t tx) (int64, error) {
		return t.number(`SELECT ifnull((SELECT max(seq) FROM events) - (SELECT min(seq) FROM events) + 1, 0)`)
	})
	return err != nil || span > int64(than)
}

type eventPage struct {
	runID string
	page  int64
}

func (p *eventPage) fields() []any { return []any{&p.runID, &p.page} }

func (s *Store) dropStalePages(ctx context.Context) error {
	stale, err := read(ctx, s, func(t tx) ([]eventPage, error) { return selectAll[eventPage](t, stalePages, eventsPerPage) })
	if err != nil {
		return err
	}
	return s.write(ctx, func(t tx) error {
		for _, p := range stale {
			if err := t.exec(`DELETE FROM event_pages WHERE run_id = ? AND page = ?`, p.runID, p.page); err != nil {
				return err
			}
		}
		return nil
	})
}

type rowID int64

func (id *rowID) fields() []any { return []any{id} }

func (s *Store) deleteRows(ctx context.Context, table, query string, args ...any) (deleted int, err error) {
	s.pruning.Lock()
	defer s.pruning.Unlock()
	ids, err := read(ctx, s, func(t tx) ([]rowID, error) { return selectAll[rowID](t, query, args...) })
	if err != nil {
		return 0, err
	}
	for batch := range slices.Chunk(ids, pruneBatch) {
		err := s.write(ctx, func(t tx) error {
			return t.exec(`DELETE FROM `+table+` WHERE rowid IN (SELECT value FROM json_each(?))`, jsonList(batch))
		})
		if err != nil {
			return deleted, err
		}
		deleted += len(batch)
	}
	return deleted, nil
}

func jsonList[T string | rowID](list []T) string {
	text, _ := json.Marshal(append([]T{}, list...)) // never fails; null would be a list of one
	return string(text)
}
