package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mattn/go-sqlite3"

	"aether/coordsvc/wire"
	"aether/internal/must"
)

func TestFilesOutlastEveryConnection(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?name#%41")
	for _, open := range []func(string) (*Store, error){Migrate, Open, Migrate} {
		s := must.Get(open(dir))
		for range 2 {
			for _, path := range Files(dir) {
				if _, err := os.Stat(path); err != nil {
					t.Fatal(err)
				}
			}
			s.Close()
		}
	}
	equal(t, len(must.Get(os.ReadDir(dir))), len(Files(dir)))
}

func TestCommitsAreDurable(t *testing.T) {
	const full = 2
	f := newFixture(t)
	equal(t, must.Get(read(t.Context(), f.Store, func(t tx) (int64, error) { return t.number("PRAGMA synchronous") })), full)
}

func TestSchemaVersions(t *testing.T) {
	f := newFixture(t)
	complains := func(open func(string) (*Store, error), dir, about string) {
		t.Helper()
		if _, err := open(dir); err == nil || !strings.Contains(err.Error(), about) {
			t.Errorf("got %v, want a complaint about %q", err, about)
		}
	}
	complains(Open, t.TempDir(), "aetherd creates")

	current := migrations
	defer func() { migrations = current }()
	migrations = append(migrations[:len(current):len(current)], `ALTER TABLE runs ADD COLUMN later TEXT NOT NULL DEFAULT ''`)
	complains(Open, f.dir, "restart aetherd")
	must.Get(Migrate(f.dir)).Close()

	migrations = current
	complains(Migrate, f.dir, "install the newer Aether")
	must.Get(Open(f.dir)).Close()
	f.put("a", nil) // an old service that stayed open through the migration
	equal(t, f.status("a").RunID, "a")
}

func TestSettings(t *testing.T) {
	f := newFixture(t, "a")
	equal(t, must.Get(f.Standing(t.Context(), "a")), Standing{Settings: DefaultSettings(), Known: true, Live: true})
	changed := Settings{Coordination: CoordinationOff, Requests: Bucket{1, 2}, Sends: Bucket{3, 4}, IdleExit: 5}
	must.Succeed(f.SetSettings(t.Context(), changed))
	must.Get(Migrate(f.dir)).Close()
	for _, spoil := range []func(*Settings){
		func(s *Settings) { s.Coordination = "yes" },
		func(s *Settings) { s.Sends.Burst = 0 },
		func(s *Settings) { s.Requests.Refill = -1 },
		func(s *Settings) { s.IdleExit = -1 },
	} {
		bad := DefaultSettings()
		spoil(&bad)
		if f.SetSettings(t.Context(), bad) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	equal(t, must.Get(f.Standing(t.Context(), "nobody")), Standing{Settings: changed})
}

func TestWritersOfSeveralStoresQueue(t *testing.T) {
	f := newFixture(t, "sink")
	var writers sync.WaitGroup
	for i := range 5 {
		id, s := fmt.Sprint("run", i), must.Get(Open(f.dir))
		defer s.Close()
		f.put(id, nil)
		for j := range 30 {
			writers.Go(func() {
				_, err := s.Post(t.Context(), Letter{wire.KindMessage, id, "sink", "text", fmt.Sprint(j)}, free())
				if v := verdictOf(err); v != accepted && v != inboxFull {
					t.Error(err)
				}
			})
		}
	}
	writers.Wait()
	equal(t, len(must.Get(f.Mail(t.Context(), MailFilter{}))), wire.MaxUnread)
}

// Compiling a query takes longer than running it.
func TestServiceQueriesAreCompiledOnce(t *testing.T) {
	f, ctx := newFixture(t, "a", "b"), t.Context()
	f.db.SetMaxOpenConns(1)
	var compiled []string
	conn := must.Get(f.db.Conn(ctx))
	must.Succeed(conn.Raw(func(raw any) error {
		raw.(*sqlite3.SQLiteConn).RegisterAuthorizer(func(action int, table, column, _ string) int {
			if action == sqlite3.SQLITE_READ {
				compiled = append(compiled, table+"."+column)
			}
			return sqlite3.SQLITE_OK
		})
		return nil
	}))
	conn.Close()
	for range 2 {
		compiled = nil
		must.Get(f.Standing(ctx, "a"))
		must.Get(f.post(wire.KindReply, "b", must.Get(f.post(wire.KindQuestion, "a", "b")).MessageID))
		must.Get(f.Observe(ctx, "b"))
		must.Get(f.Notices(ctx, "b", wire.NoticeParams{}))
		f.inbox("b", f.inbox("b", "").AckToken)
		f.send("b", "a")
	}
	equal(t, compiled, nil)
}

// A scan of a table that grows for ever would slow every call down in time.
func TestServiceQueriesScanNothing(t *testing.T) {
	f := newFixture(t)
	for _, query := range []string{
		selectPeers, selectMessages + unreadOf + ` ORDER BY seq`, `SELECT ` + lastEventSeq,
		selectMessages + ` WHERE sender = ? AND idempotency_key = ?`,
	} {
		rows := must.Get(f.db.Query("EXPLAIN QUERY PLAN "+planOnce(query), 1, 2, 3, 4, 5))
		for rows.Next() {
			var ignored int
			var step string
			must.Succeed(rows.Scan(&ignored, &ignored, &ignored, &step))
			if strings.HasPrefix(step, "SCAN") && step != "SCAN listed" && step != "SCAN host" && step != "SCAN CONSTANT ROW" {
				t.Errorf("%s in %s", step, query)
			}
		}
		must.Succeed(rows.Err())
	}
}
