package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"aether/coordsvc/wire"
)

// Letter is mail that a run wants to send.
type Letter struct {
	Kind string // wire.KindMessage and so on
	From string
	To   string // a run's ID; for a reply, the question's
	Body string
	Key  string // idempotency key
}

// Receipt proves that a letter is on disk.
type Receipt struct {
	MessageID       string
	Recipient       string
	RecipientStatus string // when the letter was first accepted
	Shared          bool   // another service has just stored it along with its own, and rings the recipient
}

// Sender is the service that posts a letter.
type Sender interface {
	// Pay draws on its allowance of new letters, which only [Store.Post] does.
	Pay() error
	CanPay() bool
	// Rung is closed when its bell next rings, and Ring rings that of another run.
	Rung() <-chan struct{}
	Ring(runID string)
}

// Post stores a letter. If its sender used the key before, for an equal letter,
// Post only returns that receipt again. The sender pays once nothing else can
// refuse a new letter, and nothing is stored if it cannot.
func (s *Store) Post(ctx context.Context, letter Letter, sender Sender) (_ Receipt, err error) {
	s.writers.Lock()
	defer s.writers.Unlock()
	began, waits := s.now(), s.flock(unix.LOCK_EX|unix.LOCK_NB) != nil && sender.CanPay()
	var m message
	var replay bool
	if waits {
		m, replay = s.awaitInTray(ctx, waitingLetter{letter, began}, sender)
	}
	if !replay {
		if m, replay, err = s.postWithTray(ctx, letter, sender); err != nil {
			return Receipt{}, err
		}
	}
	shared := waits && replay && !m.CreatedAt.Before(began)
	if shared {
		_ = sender.Pay() // it could a moment ago
	}
	return Receipt{MessageID: m.ID, Recipient: m.recipient, RecipientStatus: m.recipientStatus, Shared: shared}, nil
}

// postWithTray stores a letter, and in the same commit those that wait. Any of
// those that is refused is left to its sender, who will learn why.
func (s *Store) postWithTray(ctx context.Context, letter Letter, sender Sender) (m message, replay bool, refusal error) {
	var toRing []string
	err := s.writeInTurn(ctx, func(t tx) error {
		waiting, err := s.emptyTray(letter.From)
		if err != nil {
			return err
		}
		t.now = s.now().UTC() // a sender knows its new letter by a time after it began to wait
		for _, other := range waiting {
			toRing = append(toRing, other.From)
			if stored, _, err := t.postOnce(other, func() error { return nil }); isFault(err) {
				return err
			} else if err == nil {
				toRing = append(toRing, stored.recipient)
			}
		}
		if m, replay, refusal = t.postOnce(letter, sender.Pay); isFault(refusal) {
			return refusal
		}
		return nil
	})
	slices.Sort(toRing)
	for _, runID := range slices.Compact(toRing) {
		sender.Ring(runID)
	}
	return m, replay, cmp.Or(err, refusal)
}

func isFault(err error) bool {
	_, refused := errors.AsType[*wire.Error](err)
	return err != nil && !refused
}

// postOnce writes nothing before a refusal.
func (t tx) postOnce(letter Letter, pay func() error) (m message, replay bool, err error) {
	if m, err = t.sent(letter); err != nil || m.ID != "" {
		return m, true, err
	}
	m, err = t.post(letter, pay)
	return m, false, err
}

// sent returns the message that has a letter's key, or else the zero one.
func (t tx) sent(letter Letter) (message, error) {
	m, found, err := selectOne[message](t, selectMessages+` WHERE sender = ? AND idempotency_key = ?`, letter.From, letter.Key)
	if found && m.letter(letter.Key) != letter {
		err = wire.Conflictf(wire.ReasonKeyConflict, "idempotency key %q was used for a different message; use a new key", letter.Key)
	}
	return m, err
}

// letter returns the letter that m was made from.
func (m message) letter(key string) Letter {
	letter := Letter{Kind: m.Kind, From: m.FromRunID, To: m.recipient, Body: m.Body, Key: key}
	if m.Kind == wire.KindReply {
		letter.To = m.CorrelationID
	}
	return letter
}

func (t tx) post(letter Letter, pay func() error) (message, error) {
	recipient, usesSlot, err := t.authorize(letter)
	if err != nil {
		return message{}, err
	}
	if err := t.requireRoom(recipient.ID); err != nil {
		return message{}, err
	}
	if err := pay(); err != nil {
		return message{}, err
	}
	return t.insert(letter, recipient, usesSlot, "")
}

func (t tx) requireRoom(runID string) error {
	unread, err := t.countUnread(runID)
	if err == nil && unread >= wire.MaxUnread {
		return wire.Conflictf(wire.ReasonInboxFull, "run %s has %d unacknowledged messages; retry after it has read them", runID, unread)
	}
	return err
}

// insert takes about, if it is given, as the correlation ID.
func (t tx) insert(letter Letter, recipient runRow, usesSlot bool, about string) (message, error) {
	seq, err := t.number(`SELECT ifnull(max(seq), 0) + 1 FROM messages`)
	if err != nil {
		return message{}, err
	}
	m := message{
		Message:   wire.Message{ID: messageID(seq), Kind: letter.Kind, FromRunID: letter.From, Body: letter.Body},
		recipient: recipient.ID, recipientStatus: recipient.Status,
	}
	switch letter.Kind {
	case wire.KindQuestion:
		m.CorrelationID = m.ID
	case wire.KindReply:
		m.CorrelationID = letter.To
	}
	m.CorrelationID = cmp.Or(about, m.CorrelationID)
	err = t.exec(`INSERT INTO messages (seq, id, kind, correlation_id, sender, recipient, recipient_status, idempotency_key, created_at, body)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		seq, m.ID, m.Kind, m.CorrelationID, m.FromRunID, m.recipient, m.recipientStatus, letter.Key, t.now.UnixNano(), m.Body)
	if err != nil {
		return message{}, err
	}
	err = t.exec(`INSERT INTO conversations (sender, recipient, uses_slot, first_seq, last_seq) VALUES (?1, ?2, ?3, ?4, ?4)
		ON CONFLICT DO NOTHING`, m.FromRunID, m.recipient, usesSlot, seq)
	if err != nil {
		return message{}, err
	}
	return m, t.recordMail(EventMailSent, m)
}

// messageID ends in the message's row number, which saves an index by ID.
func messageID(seq int64) string { return wire.NewID("msg") + "-" + strconv.FormatInt(seq, 36) }

func (t tx) message(id string) (message, bool, error) {
	seq, _ := strconv.ParseInt(id[strings.LastIndexByte(id, '-')+1:], 36, 64) // a malformed ID matches no row
	return selectOne[message](t, selectMessages+` WHERE seq = ? AND id = ?`, seq, id)
}
