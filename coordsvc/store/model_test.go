package store

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"aether/coordsvc/wire"
	"aether/internal/must"
)

// The defaults are quick and repeatable. -rapid.seed=0 -rapid.checks=N explores.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		must.Succeed(flag.Set(name, value))
	}
	os.Exit(m.Run())
}

// mailbox is what a run's inbox should hold.
type mailbox struct {
	frozen, waiting []string // message IDs
	token           string
}

// mailModel checks a store against mailboxes kept in memory.
type mailModel struct {
	dir       string
	store     *Store
	boxes     map[string]*mailbox
	letters   map[[2]string]Letter // by sender and key
	receipts  map[Letter]Receipt
	addressee map[string]string // by question ID
	asker     map[string]string
	questions []string
	tokens    []string // all that were ever issued
}

var modelRuns = []string{"a", "b", "c"}

func TestMailboxModel(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		f := newFixture(t, modelRuns...)
		f.Close()
		m := &mailModel{
			dir: f.dir, store: must.Get(Open(f.dir)), boxes: map[string]*mailbox{"a": {}, "b": {}, "c": {}},
			letters: map[[2]string]Letter{}, receipts: map[Letter]Receipt{}, addressee: map[string]string{}, asker: map[string]string{},
			questions: []string{"unknown"}, tokens: []string{""},
		}
		defer func() { m.store.Close() }()
		rt.Repeat(map[string]func(*rapid.T){"post": m.post, "post more": m.post, "read": m.read, "restart": m.restart, "": m.checkCounts})
	})
}

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

func (m *mailModel) post(t *rapid.T) {
	letter := Letter{
		Kind: pick(t, "kind", wire.KindMessage, wire.KindQuestion, wire.KindReply), From: pick(t, "from", modelRuns...),
		To: pick(t, "to", modelRuns...), Body: pick(t, "body", "one", "two"), Key: pick(t, "key", numbered("k%d", 20)...),
	}
	recipient := letter.To
	if letter.Kind == wire.KindReply {
		letter.To = pick(t, "question", m.questions...)
		recipient = m.asker[letter.To]
	}
	earlier, keyUsed := m.letters[[2]string{letter.From, letter.Key}]
	if keyUsed && rapid.Bool().Draw(t, "retry") {
		letter = earlier
	}
	receipt, err := m.store.Post(t.Context(), letter, free())
	switch got := verdictOf(err); {
	case keyUsed && letter == earlier:
		equal(t, receipt, m.receipts[letter])
	case keyUsed:
		equal(t, got, keyConflict)
	case recipient == "":
		equal(t, got, notFound)
	case letter.Kind == wire.KindReply && m.addressee[letter.To] != letter.From:
		equal(t, got, denied)
	case recipient == letter.From:
		equal(t, got.code, wire.CodeInvalidParams)
	default:
		equal(t, []any{got, receipt.Recipient}, []any{accepted, recipient})
		m.letters[[2]string{letter.From, letter.Key}], m.receipts[letter] = letter, receipt
		m.boxes[recipient].waiting = append(m.boxes[recipient].waiting, receipt.MessageID)
		if letter.Kind == wire.KindQuestion {
			m.questions = append(m.questions, receipt.MessageID)
			m.asker[receipt.MessageID], m.addressee[receipt.MessageID] = letter.From, recipient
		}
	}
}

func (m *mailModel) read(t *rapid.T) {
	run := pick(t, "run", modelRuns...)
	box := m.boxes[run]
	token, listening := pick(t, "token", box.token, pick(t, "old token", m.tokens...)), pick(t, "listening", true, true, false)
	batch := must.Get(m.store.ReadInbox(t.Context(), run, token, func() bool { return listening }))

	acks := token != "" && token == box.token
	if acks {
		box.frozen, box.token = nil, ""
	}
	freezes := box.frozen == nil && box.waiting != nil && listening
	if freezes {
		equal(t, slices.Contains(m.tokens, batch.AckToken), false)
		*box = mailbox{frozen: box.waiting, token: batch.AckToken}
		m.tokens = append(m.tokens, box.token)
	}
	var ids []string
	for _, message := range batch.Messages {
		ids = append(ids, message.ID)
	}
	equal(t, []any{ids, batch.AckToken, batch.Acked, batch.Changed}, []any{box.frozen, box.token, acks, acks || freezes})
}

func (m *mailModel) restart(*rapid.T) {
	must.Succeed(m.store.Close())
	m.store = must.Get(Open(m.dir))
}

func (m *mailModel) checkCounts(t *rapid.T) {
	for run, box := range m.boxes {
		equal(t, must.Get(m.store.Status(t.Context(), run)).Unread, len(box.frozen)+len(box.waiting))
	}
}
