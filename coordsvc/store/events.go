package store

import (
	"context"
	"time"
)

// Kinds of [Event].
const (
	// Subject is the status. Detail is the reason, after "paused" if so.
	EventRunStatus  = "run.status"
	EventRunRemoved = "run.removed"
	// Subject is the outcome, Detail the start of the summary.
	EventRunReport = "run.report"
	// Subject is the member's branch, Detail the commit.
	EventRunLanded = "run.landed"
	// Subject is on or off.
	EventRunProtection = "run.protection"
	// The run is the integrator. Subject is the mission's ID and Detail its phase.
	EventMissionChanged = "mission.changed"
	// An outcome follows this. The run is an assistant, and the peer what it was allowed
	// to act on. Subject is the approval's ID and Detail its title, or why the action failed.
	EventApproval = "approval."
	// Detail is the fault, or empty when the radar sees the run again.
	EventRadarFault = "radar.fault"

	// The run is the sender, the peer the recipient. Subject is the message's
	// ID and Detail its kind.
	EventMailSent      = "mail.sent"
	EventMailDelivered = "mail.delivered"
	EventMailAcked     = "mail.acked"
	EventMailRetired   = "mail.retired"

	// Subject is SubjectOverlap or SubjectConflict. Detail names a few files.
	EventOverlapStarted = "overlap.started"
	EventOverlapChanged = "overlap.changed"
	EventOverlapEnded   = "overlap.ended"
)

// Subjects of an overlap event.
const (
	SubjectOverlap  = "overlap"
	SubjectConflict = "conflict"
)

// Event is one entry in the host's history. It commits with the change that it
// describes. Seq only rises, and is never used twice.
type Event struct {
	Seq                    int64
	At                     time.Time
	Kind, WorkspaceID      string
	RunID, RunName         string
	PeerID, PeerName       string
	MemberID, PeerMemberID string
	Subject, Detail        string
}

const selectEvents = `SELECT e.seq, e.at, e.kind, ifnull(run.workspace_id, ''), e.run_id, ifnull(run.name, ''),
		e.peer_id, ifnull(peer.name, ''), ifnull(run.member_id, ''), ifnull(peer.member_id, ''), e.subject, e.detail
	FROM events e LEFT JOIN runs run ON run.id = e.run_id LEFT JOIN runs peer ON peer.id = e.peer_id`

func (e *Event) fields() []any {
	return []any{&e.Seq, instant{&e.At}, &e.Kind, &e.WorkspaceID, &e.RunID, &e.RunName,
		&e.PeerID, &e.PeerName, &e.MemberID, &e.PeerMemberID, &e.Subject, &e.Detail}
}

// lastEventSeq does the job of AUTOINCREMENT, which would write one more page
// in every commit.
const lastEventSeq = `(SELECT max(event_floor, ifnull((SELECT max(seq) FROM events), 0)) FROM host)`

// Events returns the first limit events after a sequence number, oldest first.
// A limit of zero means all.
func (s *Store) Events(ctx context.Context, after int64, limit int) ([]Event, error) {
	return read(ctx, s, func(t tx) ([]Event, error) {
		return selectAll[Event](t, selectEvents+` WHERE e.seq > ? ORDER BY e.seq LIMIT ?`, after, sqlLimit(limit))
	})
}

// RunHistory is the latest events of one run.
type RunHistory struct {
	List     []Event // oldest first
	Cut      bool    // there may be earlier ones
	Boundary int64   // the last event of the host
}

// RunEvents returns up to limit of the events that name a run.
func (s *Store) RunEvents(ctx context.Context, runID string, limit int) (RunHistory, error) {
	return read(ctx, s, func(t tx) (h RunHistory, err error) {
		run, _, err := t.run(runID)
		if err != nil {
			return h, err
		}
		if h.Boundary, err = t.lastEvent(); err != nil {
			return h, err
		}
		first, err := t.firstEvent()
		if err != nil {
			return h, err
		}
		after := max(run.eventsAfter, first-1)
		h.List, err = t.findEvents(EventSearch{RunIDs: []string{runID}, After: after, Limit: limit + 1, Newest: true}, h.Boundary)
		h.List, h.Cut = h.List[max(0, len(h.List)-limit):], len(h.List) > limit || after > run.eventsAfter
		return h, err
	})
}

// Record adds an event that goes with no other change.
func (s *Store) Record(ctx context.Context, event Event) error {
	return s.write(ctx, func(t tx) error { return t.record(event) })
}

// LastEvent returns the highest sequence number given out so far.
func (s *Store) LastEvent(ctx context.Context) (int64, error) {
	return read(ctx, s, tx.lastEvent)
}

func (t tx) lastEvent() (int64, error) { return t.number(`SELECT ` + lastEventSeq) }

// firstEvent returns the lowest sequence number that has not been pruned.
func (t tx) firstEvent() (int64, error) { return t.number(`SELECT ifnull(min(seq), 1) FROM events`) }

// record appends events. Names and members are looked up when they are read.
func (t tx) record(events ...Event) error {
	for _, e := range events {
		err := t.exec(`INSERT INTO events (seq, at, kind, run_id, peer_id, subject, detail)
			VALUES (`+lastEventSeq+` + 1, ?, ?, ?, ?, ?, ?)`,
			t.now.UnixNano(), e.Kind, e.RunID, e.PeerID, e.Subject, e.Detail)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t tx) eraseEvents(runID string, after int64) error {
	if err := t.exec(`UPDATE host SET event_floor = ` + lastEventSeq); err != nil {
		return err
	}
	return t.exec(`DELETE FROM events WHERE seq > ? AND ? IN (run_id, peer_id)`, after, runID)
}

// sqlLimit turns "zero means all" into SQLite's way of saying so.
func sqlLimit(limit int) int {
	if limit <= 0 {
		return -1
	}
	return limit
}
