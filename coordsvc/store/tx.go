package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tx is a transaction. It is not a sql.Tx and passes on no context, because
// either would start a goroutine for every statement.
type tx struct {
	conn *sql.Conn
	now  time.Time
}

// read runs do on one snapshot.
func read[T any](ctx context.Context, s *Store, do func(tx) (T, error)) (result T, err error) {
	err = s.transact(ctx, "BEGIN", func(t tx) error {
		result, err = do(t)
		return err
	})
	return result, err
}

// write runs do as the host's only writer, and commits unless it fails. The
// kernel hands over the lock at once, whereas SQLite would sleep and retry.
func (s *Store) write(ctx context.Context, do func(tx) error) error {
	s.writers.Lock()
	defer s.writers.Unlock()
	return s.writeInTurn(ctx, do)
}

// writeInTurn is write for a caller that has s.writers, and perhaps the lock too.
func (s *Store) writeInTurn(ctx context.Context, do func(tx) error) error {
	if err := s.flock(unix.LOCK_EX); err != nil {
		return fmt.Errorf("cannot lock %s: %w", s.lock.Name(), err)
	}
	defer func() { _ = s.flock(unix.LOCK_UN) }() // cannot fail on a descriptor that took the lock
	return s.transact(ctx, "BEGIN IMMEDIATE", do)
}

func (s *Store) flock(how int) error {
	for {
		if err := unix.Flock(int(s.lock.Fd()), how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (s *Store) transact(ctx context.Context, begin string, do func(tx) error) (err error) {
	defer func() { err = explain(err) }()
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	t := tx{conn: conn, now: s.now().UTC()}
	if err := t.exec(begin); err != nil {
		return err
	}
	if err = do(t); err == nil {
		err = t.exec("COMMIT")
	}
	if err != nil {
		_ = t.exec("ROLLBACK") // after some errors SQLite has rolled back already
	}
	return err
}

// planOnce hides a query's parameters from the planner, behind a plus that changes no
// value. If SQLite can see one, it may compile the cached statement anew for every call.
func planOnce(query string) string { return strings.ReplaceAll(query, "?", "+?") }

func (t tx) exec(query string, args ...any) error {
	_, err := t.conn.ExecContext(context.Background(), planOnce(query), args...)
	return err
}

func (t tx) row(query string, args ...any) *sql.Row {
	return t.conn.QueryRowContext(context.Background(), planOnce(query), args...)
}

func (t tx) number(query string, args ...any) (n int64, err error) {
	err = t.row(query, args...).Scan(&n)
	return n, err
}

// record is a type that a row fills. Its columns are listed beside it.
type record[T any] interface {
	*T
	fields() []any
}

// selectEach passes on the rows of a query, for as long as take returns true.
func selectEach[T any, R record[T]](t tx, take func(T) bool, query string, args ...any) error {
	rows, err := t.conn.QueryContext(context.Background(), planOnce(query), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var one T
		if err := rows.Scan(R(&one).fields()...); err != nil || !take(one) {
			return err
		}
	}
	return rows.Err()
}

// selectAll returns every row of a query.
func selectAll[T any, R record[T]](t tx, query string, args ...any) (all []T, err error) {
	err = selectEach[T, R](t, func(one T) bool {
		all = append(all, one)
		return true
	}, query, args...)
	return all, err
}

// selectOne returns the first row of a query, or the zero T and false.
func selectOne[T any, R record[T]](t tx, query string, args ...any) (one T, found bool, err error) {
	err = t.row(query, args...).Scan(R(&one).fields()...)
	if errors.Is(err, sql.ErrNoRows) {
		return one, false, nil
	}
	return one, err == nil, err
}

// instant scans Unix nanoseconds into a UTC time. NULL is the zero time.
type instant struct{ into *time.Time }

func (i instant) Scan(value any) error {
	switch nanos := value.(type) {
	case nil:
		*i.into = time.Time{}
	case int64:
		*i.into = time.Unix(0, nanos).UTC()
	default:
		return fmt.Errorf("a time is stored as %T", value)
	}
	return nil
}
