package store

import (
	"os"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"aether/coordsvc/wire"
	"aether/internal/must"
)

func (f *fixture) bodies(runID string) (bodies []string) {
	for _, m := range f.inbox(runID, "").Messages {
		bodies = append(bodies, m.Body)
	}
	return bodies
}

func (f *fixture) traySize() int64 { return must.Get(os.Stat(f.lock.Name())).Size() }

func TestNewLetterTakesAlongThoseThatWait(t *testing.T) {
	f := newFixture(t, "a", "b", "c", "sink")
	leave := func(from, to, body string, age time.Duration) {
		f.leaveInTray(waitingLetter{Letter{wire.KindMessage, from, to, body, body}, f.clock.Add(-age)})
	}
	leave("b", "sink", "waiting", 0)
	leave("b", "sink", "waiting", 0)
	leave("b", "nobody", "refused", 0)
	leave("c", "sink", "given up", trayExpiry)
	leave("a", "sink", "of a service that died", 0)
	leave("c", "sink", "also waiting", 0)
	must.Get(f.lock.WriteString(`{"Kind":"mess`))
	first := &sender{stamps: 2}
	must.Get(f.Post(t.Context(), Letter{wire.KindMessage, "a", "sink", "own", "key"}, first))
	equal(t, *first, sender{1, []string{"b", "c", "sink"}})
	equal(t, f.bodies("sink"), []string{"waiting", "also waiting", "own"})
	equal(t, f.traySize(), 0)
}

// Each sender is a Store of its own, as it is in a service. All wait until every one that can pay has left its letter.
func TestSendersThatWaitShareACommit(t *testing.T) {
	senders := numbered("s%d", 6)
	f := newFixture(t, append(senders, "sink")...)
	services := []sender{{stamps: 2}, {stamps: 2}, {stamps: 2}, {stamps: 2}, {stamps: 2}, {stamps: 0}}
	errs := make([]error, len(senders))
	must.Pass(t, f.flock(unix.LOCK_EX))
	var sending sync.WaitGroup
	for i, from := range senders {
		service, before := must.Get(Open(f.dir)), f.traySize()
		defer service.Close()
		// Frozen, so that a slow machine makes no letter too old.
		service.now = func() time.Time { return f.clock }
		sending.Go(func() {
			_, errs[i] = service.Post(t.Context(), Letter{wire.KindMessage, from, "sink", from, "key"}, &services[i])
		})
		for i < 5 && f.traySize() == before {
			time.Sleep(time.Millisecond)
		}
	}
	// This one keeps the lock, so the others get their turn only after its commit.
	equal(t, f.send("sink", "s0"), accepted)
	equal(t, len(f.newEvents()), 6)
	sending.Wait()
	equal(t, errs, []error{nil, nil, nil, nil, nil, errEmpty})
	for i, want := range []int{1, 1, 1, 1, 1, 0} {
		equal(t, services[i].stamps, want)
	}
	equal(t, f.bodies("sink"), senders[:5])
}

func TestEachSharedLetterIsPaidFor(t *testing.T) {
	const each = 50
	senders := numbered("s%d", 8)
	f := newFixture(t, senders...)
	var sending sync.WaitGroup
	for i, from := range senders {
		service := must.Get(Open(f.dir))
		defer service.Close()
		sending.Go(func() {
			payer := &sender{stamps: each + 1}
			for _, key := range numbered("k%d", each) {
				_, err := service.Post(t.Context(), Letter{wire.KindMessage, from, senders[(i+1)%len(senders)], "text", key}, payer)
				equal(t, err, nil)
			}
			equal(t, payer.stamps, 1)
		})
	}
	sending.Wait()
}

func TestLetterBehindThatOfADeadSenderIsStillStored(t *testing.T) {
	f := newFixture(t, "dead", "a", "b")
	f.leaveInTray(waitingLetter{Letter{wire.KindMessage, "dead", "b", "given up", "key"}, f.clock.Add(-time.Hour)})
	holder, before := must.Get(Open(f.dir)), f.traySize()
	must.Pass(t, holder.flock(unix.LOCK_EX))
	go func() {
		for f.traySize() == before {
			time.Sleep(time.Millisecond)
		}
		holder.Close()
	}()
	equal(t, f.send("a", "b"), accepted)
	equal(t, f.bodies("b"), []string{"text"})
}

func TestRefusedLetterDoesNotStayInTheTray(t *testing.T) {
	f := newFixture(t, "a", "b")
	letter := Letter{wire.KindMessage, "a", "late", "refused", "key"}
	f.leaveInTray(waitingLetter{letter, f.clock})
	f.leaveInTray(waitingLetter{Letter{wire.KindMessage, "b", "a", "taken along", "key"}, f.clock})
	_, err := f.Post(t.Context(), letter, free())
	equal(t, verdictOf(err), notFound)
	equal(t, f.bodies("a"), []string{"taken along"})
	f.put("late", nil)
	equal(t, f.send("b", "late"), accepted)
	equal(t, f.bodies("late"), []string{"text"})
}
