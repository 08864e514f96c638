package store

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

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
}

// Postage is a sender's allowance of new letters. Only [Store.Post] may draw on it.
type Postage interface {
	CanPay() bool
	Pay() error
}

// Unlimited is postage that never runs out.
type Unlimited struct{}

func (Unlimited) CanPay() bool { return true }
func (Unlimited) Pay() error   { return nil }

// Post stores a letter. If its sender used the key before, for an equal letter,
// Post only returns that receipt again. It takes postage once nothing else can
// refuse a new letter, and stores nothing without it.
func (s *Store) Post(ctx context.Context, letter Letter, postage Postage) (Receipt, error) {
	s.writers.Lock()
	defer s.writers.Unlock()
	var m message
	var inTraySince time.Time
	err := s.writeInTurn(ctx, func() {
		if postage.CanPay() {
			inTraySince = s.now()
			s.leaveInTray(waitingLetter{letter, inTraySince})
		}
	}, func(t tx) (err error) {
		var replay bool
		if m, replay, err = t.postOnce(letter, postage); !replay {
			// Also after a refusal, or this letter could still be stored from there.
			waiting, trayErr := s.emptyTray(t.now)
			if err = cmp.Or(trayErr, err); err == nil {
				err = t.postForOthers(waiting, letter.From)
			}
		} else if err == nil && !inTraySince.IsZero() && !m.CreatedAt.Before(inTraySince) {
			_ = postage.Pay() // another service has just stored it
		}
		return err
	})
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{MessageID: m.ID, Recipient: m.recipient, RecipientStatus: m.recipientStatus}, nil
}

func (t tx) postOnce(letter Letter, postage Postage) (m message, replay bool, err error) {
	m, replay, err = selectOne[message](t, selectMessages+` WHERE sender = ? AND idempotency_key = ?`, letter.From, letter.Key)
	switch {
	case err == nil && !replay:
		m, err = t.post(letter, postage)
	case err == nil && m.letter(letter.Key) != letter:
		err = wire.Conflictf(wire.ReasonKeyConflict, "idempotency key %q was used for a different message; use a new key", letter.Key)
	}
	return m, replay, err
}

// postForOthers passes over letters that are refused; their senders will learn why.
func (t tx) postForOthers(letters []Letter, self string) error {
	for _, letter := range letters {
		if letter.From == self {
			continue
		}
		_, _, err := t.postOnce(letter, Unlimited{})
		if _, refused := errors.AsType[*wire.Error](err); err != nil && !refused {
			return err
		}
	}
	return nil
}

// letter returns the letter that m was made from.
func (m message) letter(key string) Letter {
	letter := Letter{Kind: m.Kind, From: m.FromRunID, To: m.recipient, Body: m.Body, Key: key}
	if m.Kind == wire.KindReply {
		letter.To = m.CorrelationID
	}
	return letter
}

// post writes nothing before a refusal.
func (t tx) post(letter Letter, postage Postage) (message, error) {
	recipient, usesSlot, err := t.authorize(letter)
	if err != nil {
		return message{}, err
	}
	if err := t.requireRoom(recipient.ID); err != nil {
		return message{}, err
	}
	if err := postage.Pay(); err != nil {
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
