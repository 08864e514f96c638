package store

import (
	"slices"
	"testing"
	"time"

	"aether/coordsvc/wire"
	"aether/internal/must"
)

func (f *fixture) prune(bounds Bounds) Pruned { return must.Get(f.Prune(f.t.Context(), bounds)) }

func (f *fixture) count(table string) int64 {
	return must.Get(read(f.t.Context(), f.Store, func(t tx) (int64, error) { return t.number(`SELECT count(*) FROM ` + table) }))
}

func TestNoAgentCanTellThatMailWasPruned(t *testing.T) {
	f, ctx := newFixture(t, "stays", "leaves", "reader"), t.Context()
	letter := Letter{Kind: wire.KindQuestion, From: "stays", To: "reader", Body: "why", Key: "key"}
	receipt := must.Get(f.Post(ctx, letter, free()))
	equal(t, f.send("leaves", "stays"), accepted) // left unread
	for range 3 {
		equal(t, f.send("leaves", "reader"), accepted)
	}
	f.inbox("reader", f.inbox("reader", "").AckToken)
	must.Succeed(f.RemoveRun(ctx, "leaves"))
	equal(t, f.prune(Bounds{Age: time.Hour}), Pruned{})

	f.clock = f.clock.Add(2 * time.Hour)
	last := must.Get(f.LastEvent(ctx))
	equal(t, f.prune(Bounds{Age: time.Hour}), Pruned{Messages: 2, Events: int(last) - 1})
	equal(t, must.Get(f.Post(ctx, letter, free())), receipt)
	equal(t, len(f.inbox("stays", "").Messages), 1)
	must.Get(f.post(wire.KindReply, "reader", receipt.MessageID))
	var seqs []int64
	for _, m := range must.Get(f.Mail(ctx, MailFilter{MemberID: "m"})) {
		seqs = append(seqs, m.Seq)
	}
	equal(t, seqs, []int64{1, 2, 5, 6})
	equal(t, must.Get(f.LastEvent(ctx)), last+2)
	equal(t, must.Get(f.RunEvents(ctx, "stays", 100)).Cut, true)
}

func TestEventsAreBoundedInNumber(t *testing.T) {
	f, ctx := newFixture(t, "a"), t.Context()
	must.Succeed(f.write(ctx, func(t tx) error { return t.record(make([]Event, 2*pruneBatch+10)...) }))
	equal(t, f.prune(Bounds{Age: time.Hour, Events: 10}), Pruned{Events: 2*pruneBatch + 1})
	equal(t, must.Get(read(ctx, f.Store, tx.firstEvent)), must.Get(f.LastEvent(ctx))-9)
}

func TestAFloodOfEventsPushesOutOnlyItsOwn(t *testing.T) {
	f, ctx := newFixture(t, "quiet", "loud"), t.Context()
	equal(t, f.send("loud", "quiet"), accepted)
	flood := slices.Repeat([]Event{{Kind: EventRunStatus, RunID: "loud"}}, 2*minEventsShare)
	must.Succeed(f.write(ctx, func(t tx) error { return t.record(flood...) }))
	history := func(id string) RunHistory { return must.Get(f.RunEvents(ctx, id, 1000)) }
	quiet, loud, pages := history("quiet"), history("loud"), f.count("event_pages")

	const bound = minEventsShare + 100
	equal(t, f.prune(Bounds{Age: time.Hour, Events: bound}), Pruned{Events: len(flood) + 3 - bound})
	equal(t, history("quiet"), quiet)
	equal(t, history("loud"), loud)
	equal(t, f.count("event_pages"), pages-2*6) // six pages are empty, and each named loud and no peer
	equal(t, f.prune(Bounds{Age: time.Hour, Events: bound}), Pruned{})
}

func TestATombstoneGoesOnceNothingNamesIt(t *testing.T) {
	f, ctx := newFixture(t, "a", "b", "archived"), t.Context()
	equal(t, f.send("a", "b"), accepted)
	for _, id := range []string{"a", "b", "archived"} {
		must.Succeed(f.RemoveRun(ctx, id))
	}
	f.clock = f.clock.Add(2 * time.Hour)
	f.put("c", nil)
	f.put("d", nil)
	f.prune(Bounds{Age: time.Hour, Runs: []string{"archived"}})
	equal(t, f.count("runs"), 5)
	equal(t, f.send("c", "d"), accepted)
	f.prune(Bounds{Age: time.Hour})
	equal(t, [3]int64{f.count("runs"), f.count("messages"), f.count("conversations")}, [3]int64{2, 1, 1})
}
