// Package store is the host's one SQLite database: runs, overlaps, mail, events
// and the settings of the coordination services.
//
// aetherd calls [Migrate], and writes runs, overlaps and settings. Each run's
// service calls [Open], and writes mail. A write is on disk when it returns.
// A call takes the same time however much mail is stored, except for [Check].
//
// A refusal that an agent should see is a [*wire.Error]; any other error is a
// fault of the host. A context is checked before a transaction starts and does
// not interrupt it.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mattn/go-sqlite3"
)

const (
	databaseName = "aether.db"
	lockName     = "aether.db-lock"

	// Writers queue on the lock file, so the busy timeout covers only recovery
	// and the checkpoint of the last connection to close.
	dsnOptions = "mode=rw&_journal_mode=WAL&_synchronous=FULL&_busy_timeout=10000&_stmt_cache_size=48&_cache_size=-256"

	// A service may have no temporary directory. The size limit also makes the
	// last connection empty the WAL, which spares the next one a recovery.
	connectionPragmas = "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216"

	maxConnections = 3
)

// Store is an open database, safe for concurrent use.
type Store struct {
	db  *sql.DB
	now func() time.Time

	writers sync.Mutex // queues this process's writers; lock queues processes
	lock    *os.File
	pruning sync.Mutex // held from finding rows to deleting them, as a run's row number can be used again
}

// Files lists the files of the database in dir. They exist after [Migrate] and
// are never deleted, so a service needs no right to write to dir.
//
// Refer to them by path only while a Store is open: closing any descriptor of
// such a file drops the whole process's SQLite locks on it.
func Files(dir string) []string {
	database := filepath.Join(dir, databaseName)
	return []string{database, database + "-wal", database + "-shm", filepath.Join(dir, lockName)}
}

// Migrate opens the database in dir, after creating it or bringing its schema
// up to date. It refuses a schema from a newer release.
func Migrate(dir string) (*Store, error) {
	if err := createFiles(dir); err != nil {
		return nil, fmt.Errorf("cannot create the database: %w", err)
	}
	return open(dir, (*Store).migrate)
}

// Open opens the database that [Migrate] prepared in dir. A newer schema is
// fine, since migrations only add.
func Open(dir string) (*Store, error) {
	return open(dir, (*Store).requireSchema)
}

// Close closes the database.
func (s *Store) Close() error {
	s.writers.Lock()
	defer s.writers.Unlock()
	return errors.Join(s.db.Close(), s.lock.Close())
}

// createFiles leaves the WAL and its index to SQLite, which gives them the
// database's mode and owner.
func createFiles(dir string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for _, name := range []string{databaseName, lockName} {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			err = file.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func open(dir string, prepare func(*Store) error) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(dir, databaseName))
	if err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot open the database, which aetherd creates when it starts: %w", err)
	}
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: dsnOptions}
	s := &Store{db: sql.OpenDB(connector(dsn.String())), now: time.Now, lock: lock}
	s.db.SetMaxOpenConns(maxConnections)
	s.db.SetMaxIdleConns(maxConnections)
	if err = s.requireWAL(); err == nil {
		err = prepare(s)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return s, nil
}

// requireWAL reads the mode back, since SQLite falls back without an error.
func (s *Store) requireWAL() error {
	var mode string
	if err := s.db.QueryRow("PRAGMA journal_mode").Scan(&mode); err != nil {
		return explain(err)
	}
	if mode != "wal" {
		return fmt.Errorf("its journal mode is %s, not WAL; keep it on a local file system", mode)
	}
	return nil
}

// connector opens connections to the DSN that it holds.
type connector string

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.Driver().Open(string(c)) }

func (connector) Driver() driver.Driver {
	return &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		if err := conn.SetFileControlInt("main", sqlite3.SQLITE_FCNTL_PERSIST_WAL, 1); err != nil {
			return err
		}
		_, err := conn.Exec(connectionPragmas, nil)
		return err
	}}
}
