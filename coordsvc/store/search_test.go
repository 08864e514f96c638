package store

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"aether/coordsvc/wire"
	"aether/internal/must"
)

func lastOf[T any](all []T, n int) []T { return all[max(0, len(all)-n):] }

func TestEventSearchAgreesWithAScan(t *testing.T) {
	f, ctx := newFixture(t, "a", "b", "rare"), t.Context()
	f.put("x", ofOtherMember)
	// Half is from before the table of pages, as after an upgrade.
	fill := func() {
		must.Succeed(f.write(ctx, func(t tx) error {
			for _, lone := range []Event{{RunID: "rare"}, {RunID: "a", PeerID: "x"}, {RunID: "x", PeerID: "rare"}} {
				must.Succeed(t.record(append(slices.Repeat([]Event{{RunID: "a", PeerID: "b"}}, 2*eventsPerPage-2), lone)...))
			}
			return nil
		}))
	}
	must.Get(f.db.Exec(`DROP TRIGGER note_event_page; DROP TABLE event_pages; DROP INDEX messages_by_conversation`))
	fill()
	must.Get(f.db.Exec(migrations[3]))
	fill()
	f.prune(Bounds{Age: 1, Events: 10 * eventsPerPage})
	all := must.Get(f.Events(ctx, 0, 0))

	rapid.Check(t, func(t *rapid.T) {
		search := EventSearch{
			MemberID: rapid.SampledFrom([]string{"", "other", "nobody"}).Draw(t, "member"),
			RunIDs:   rapid.SampledFrom([][]string{nil, {}, {"rare"}, {"b", "x"}}).Draw(t, "runs"),
			After:    rapid.Int64Range(-1, 14*eventsPerPage).Draw(t, "after"),
			Limit:    rapid.IntRange(1, 300).Draw(t, "limit"),
			Newest:   rapid.Bool().Draw(t, "newest"),
			Keep:     func(e Event) bool { return e.Seq%5 != 0 },
		}
		var want []Event
		for _, e := range all {
			named := search.MemberID == "" && search.RunIDs == nil || slices.Contains(search.RunIDs, e.RunID) || slices.Contains(search.RunIDs, e.PeerID) ||
				search.MemberID != "" && (search.MemberID == e.MemberID || search.MemberID == e.PeerMemberID)
			if named && e.Seq > search.After && search.Keep(e) {
				want = append(want, e)
			}
		}
		if search.Newest {
			want = lastOf(want, search.Limit)
		}
		got, _, err := f.FindEvents(ctx, search)
		must.Pass(t, err)
		equal(t, got, head(want, search.Limit))
	})
}

func TestNeighbourCannotCrowdOutARunsHistory(t *testing.T) {
	f, ctx := newFixture(t, "quiet", "loud"), t.Context()
	must.Get(f.db.Exec(`WITH RECURSIVE n (seq) AS (SELECT 3 UNION ALL SELECT seq + 1 FROM n WHERE seq < 60000)
		INSERT INTO events SELECT seq, 0, 'run.status', 'loud', '', '', '' FROM n`))
	history := must.Get(f.RunEvents(ctx, "quiet", 10))
	equal(t, []any{len(history.List), history.Cut}, []any{1, false})
}

func TestMailSearchAgreesWithAScan(t *testing.T) {
	f, ctx := newFixture(t, "a", "b", "c"), t.Context()
	f.put("x", ofOtherMember)
	f.overlap("c", "x", []string{"f"}, nil)
	pairs := []string{"ab", "ab", "cb", "xc", "ba", "cx", "ac"}
	for i := range 40 {
		pair := pairs[i*i%11%len(pairs)]
		must.Get(f.Post(ctx, Letter{wire.KindMessage, pair[:1], pair[1:], "text", fmt.Sprint(i)}, free()))
	}
	all := must.Get(f.Mail(ctx, MailFilter{}))
	rapid.Check(t, func(t *rapid.T) {
		filter := MailFilter{
			MemberID: rapid.SampledFrom([]string{"", "m", "other"}).Draw(t, "member"),
			RunID:    rapid.SampledFrom([]string{"", "a", "c", "x"}).Draw(t, "run"),
			Before:   rapid.Int64Range(1, 45).Draw(t, "before"),
			Limit:    rapid.IntRange(1, 45).Draw(t, "limit"),
		}
		var want []Mail
		for _, m := range all {
			if m.Seq < filter.Before && slices.Contains([]string{"", m.From, m.To}, filter.RunID) &&
				slices.Contains([]string{"", m.FromMember, m.ToMember}, filter.MemberID) {
				want = append(want, m)
			}
		}
		equal(t, must.Get(f.Mail(ctx, filter)), lastOf(want, filter.Limit))
	})
}
