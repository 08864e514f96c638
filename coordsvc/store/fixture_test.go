package store

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"aether/coordsvc/wire"
	"aether/internal/must"
)

// fixture is a real database with a clock that the test moves.
type fixture struct {
	*Store
	t     *testing.T
	dir   string
	clock time.Time
	seen  int64 // the last event that newEvents returned
}

// newFixture adds running runs of member m in workspace w.
func newFixture(t *testing.T, runIDs ...string) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), clock: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)}
	f.Store = must.Get(Migrate(f.dir))
	f.now = func() time.Time { return f.clock }
	t.Cleanup(func() { f.Close() })
	for _, id := range runIDs {
		f.put(id, nil)
	}
	f.newEvents()
	return f
}

func equal[T any](t interface {
	Helper()
	Fatalf(string, ...any)
}, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %+v\nwant %+v", got, want)
	}
}

func (f *fixture) put(id string, change func(*Run)) {
	run := Run{ID: id, Name: "name-" + id, WorkspaceID: "w", MemberID: "m", Status: wire.StatusRunning}
	if change != nil {
		change(&run)
	}
	must.Succeed(f.PutRun(f.t.Context(), run))
}

func ofOtherMember(r *Run) { r.MemberID = "other" }

func (f *fixture) overlap(a, b string, files, conflicts []string) {
	must.Succeed(f.SetOverlaps(f.t.Context(), []Overlap{{A: a, B: b, Files: files, Conflicts: conflicts}}))
}

var errEmpty = errors.New("no stamps")

// sender pays for so many letters, or with a negative number for any. It notes
// whom it rang, and its own bell rings all the time.
type sender struct {
	stamps int
	rang   []string
}

func free() *sender { return &sender{stamps: -1} }

func (s *sender) CanPay() bool      { return s.stamps != 0 }
func (s *sender) Ring(runID string) { s.rang = append(s.rang, runID) }

func (*sender) Rung() <-chan struct{} {
	rung := make(chan struct{})
	time.AfterFunc(time.Millisecond, func() { close(rung) })
	return rung
}

func (s *sender) Pay() error {
	if !s.CanPay() {
		return errEmpty
	}
	s.stamps--
	return nil
}

func yes() bool { return true }

func (f *fixture) post(kind, from, to string) (Receipt, error) {
	return f.Post(f.t.Context(), Letter{Kind: kind, From: from, To: to, Body: "text", Key: wire.NewID("key")}, free())
}

// send returns the verdict on a new message.
func (f *fixture) send(from, to string) verdict {
	_, err := f.post(wire.KindMessage, from, to)
	return verdictOf(err)
}

func (f *fixture) inbox(runID, token string) Batch {
	return must.Get(f.ReadInbox(f.t.Context(), runID, token, yes))
}

func (f *fixture) status(runID string) wire.Status { return must.Get(f.Status(f.t.Context(), runID)) }

// newEvents describes the events since its last call.
func (f *fixture) newEvents() (lines []string) {
	for _, e := range must.Get(f.Events(f.t.Context(), f.seen, 0)) {
		lines, f.seen = append(lines, e.Kind+"|"+e.RunID+"|"+e.PeerID+"|"+e.Subject+"|"+e.Detail), e.Seq
	}
	return lines
}

type verdict struct {
	code   wire.Code
	reason string
}

var (
	accepted    = verdict{}
	notFound    = verdict{code: wire.CodeNotFound}
	denied      = verdict{code: wire.CodeDenied}
	unavailable = verdict{code: wire.CodeUnavailable}
	keyConflict = verdict{wire.CodeConflict, wire.ReasonKeyConflict}
	inboxFull   = verdict{wire.CodeConflict, wire.ReasonInboxFull}
	peerCap     = verdict{wire.CodeConflict, wire.ReasonPeerCap}
)

func verdictOf(err error) verdict {
	if err == nil {
		return accepted
	}
	known := wire.AsError(err)
	if known.Data == nil {
		return verdict{code: known.Code}
	}
	return verdict{known.Code, known.Data.Reason}
}
