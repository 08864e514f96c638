package store

import (
	"testing"

	"aether/coordsvc/wire"
	"aether/internal/must"
)

func TestReplayNeedsNeitherAuthorityNorTokens(t *testing.T) {
	f := newFixture(t, "a", "b", "c")
	letter := Letter{wire.KindMessage, "a", "b", "nul\x00and more", "key"}
	first := must.Get(f.Post(t.Context(), letter, free()))
	equal(t, first.RecipientStatus, wire.StatusRunning)
	f.put("b", func(r *Run) { r.Status = wire.StatusCompleted })
	equal(t, must.Get(f.Post(t.Context(), letter, new(sender))), first)

	for _, other := range []Letter{
		{wire.KindMessage, "a", "b", "nul", "key"},
		{wire.KindMessage, "a", "c", letter.Body, "key"},
		{wire.KindQuestion, "a", "b", letter.Body, "key"},
		{wire.KindReply, "a", "b", letter.Body, "key"},
	} {
		_, err := f.Post(t.Context(), other, free())
		equal(t, verdictOf(err), keyConflict)
	}
	must.Get(f.Post(t.Context(), Letter{wire.KindMessage, "c", "a", "keys are per run", "key"}, free()))
}

func TestChargeComesLast(t *testing.T) {
	f := newFixture(t, "a", "b")
	post := func(to string) error {
		_, err := f.Post(t.Context(), Letter{wire.KindMessage, "a", to, "text", "key"}, new(sender))
		return err
	}
	equal(t, verdictOf(post("nobody")), notFound)
	equal(t, post("b"), errEmpty)
	equal(t, f.newEvents(), nil)
	for range wire.MaxUnread {
		equal(t, f.send("a", "b"), accepted)
	}
	equal(t, verdictOf(post("b")), inboxFull)

	batch := f.inbox("b", "")
	equal(t, len(batch.Messages), wire.MaxUnread)
	equal(t, f.send("a", "b"), inboxFull) // delivered mail still counts
	f.inbox("b", batch.AckToken)
	equal(t, f.send("a", "b"), accepted)
}

func TestConversationSlots(t *testing.T) {
	peers := numbered("p%d", wire.MaxConversations)
	f := newFixture(t, append(peers, "me", "early", "late")...)
	equal(t, f.send("early", "me"), accepted)
	equal(t, f.send("me", "early"), accepted)
	for _, peer := range peers {
		equal(t, f.send("me", peer), accepted)
	}
	equal(t, f.send("me", "late"), peerCap)
	equal(t, f.send("me", peers[0]), accepted)
	equal(t, f.send("late", "me"), accepted)
	equal(t, f.send("me", "late"), accepted)
}

func TestReply(t *testing.T) {
	f := newFixture(t, "asker", "third")
	f.put("addressee", ofOtherMember)
	f.overlap("addressee", "asker", []string{"x"}, nil)
	question := must.Get(f.post(wire.KindQuestion, "asker", "addressee")).MessageID
	note := must.Get(f.post(wire.KindMessage, "asker", "addressee")).MessageID
	f.overlap("addressee", "asker", nil, nil)
	f.clock = f.clock.Add(wire.OverlapGrace)
	reply := func(from, to string) verdict {
		_, err := f.post(wire.KindReply, from, to)
		return verdictOf(err)
	}

	equal(t, reply("third", question), denied)
	equal(t, reply("asker", question), denied)
	for _, unknown := range []string{note, "nonsense", "msg-0-1", "-"} {
		equal(t, reply("addressee", unknown), notFound)
	}
	equal(t, reply("addressee", question), accepted)
	equal(t, f.send("addressee", "asker"), denied) // the question opened no route
	got := f.inbox("asker", "").Messages[0]
	equal(t, got, wire.Message{ID: got.ID, Kind: wire.KindReply, CorrelationID: question, FromRunID: "addressee", Body: "text", CreatedAt: f.clock})

	f.put("asker", func(r *Run) { r.Status = wire.StatusFailed })
	equal(t, reply("addressee", question), unavailable)
}
