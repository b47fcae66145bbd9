package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrFull is what a write fails with when the disk has no room. Nothing of that write is kept, and reads go on.
var ErrFull = errors.New("the disk is full")

// readersTurn is how long a waiting writer stands back, so that one long read does not hold up the short ones behind
// it. It exceeds the 100 ms at which SQLite's readers try again.
const readersTurn = 150 * time.Millisecond

// Tx is one transaction. Each feature's file in this package adds the methods for its own tables.
type Tx struct {
	ctx      context.Context
	sql      *sql.Tx
	enqueued bool
	older    bool
}

// Write runs change once, and keeps either all that it did or, on any error, none. It waits for readers for as long
// as ctx allows. change must not use the Store itself.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	if s.ReadOnly() {
		return fmt.Errorf("%s is open for reading only", s.path)
	}
	defer s.guest.standBack(time.Now())
	for {
		began := false
		err := s.run(ctx, s.writer, maxReaders, nil, func(tx *Tx) error {
			began = true
			return change(tx)
		})
		if began || resultCode(err) != sqlite3.SQLITE_BUSY {
			return s.noteFailure(err)
		}
		select {
		case <-ctx.Done():
			return s.noteFailure(fmt.Errorf("%s: %w while another program was reading it", s.path, ctx.Err()))
		case <-time.After(readersTurn):
		}
	}
}

// guestTurn is how long a guest may go on writing before it lets the daemon in.
const guestTurn = 500 * time.Millisecond

// guest is a writer in another process than the daemon. SQLite keeps no queue, so its run of writes would starve that.
type guest struct{ held atomic.Int64 }

func (g *guest) standBack(writingSince time.Time) {
	if g != nil && g.held.Add(int64(time.Since(writingSince))) >= int64(guestTurn) {
		g.held.Store(0)
		time.Sleep(readersTurn)
	}
}

// Read runs look on one consistent view. Writes wait meanwhile, so look must not use the Store, nor wait for anything
// such as a pipe: read a long list in batches, each in its own Read.
func (s *Store) Read(ctx context.Context, look func(*Tx) error) error {
	return s.explain(s.run(ctx, s.reader, 1, &sql.TxOptions{ReadOnly: true}, look))
}

func (s *Store) run(ctx context.Context, db *sql.DB, turns int64, options *sql.TxOptions, work func(*Tx) error) error {
	if err := s.turns.Acquire(ctx, turns); err != nil {
		return err
	}
	defer s.turns.Release(turns)
	begun, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // it fails only when the transaction is over already
	tx := &Tx{ctx: ctx, sql: begun, older: s.older}
	if err := work(tx); err != nil {
		return err
	}
	if err := begun.Commit(); err != nil {
		return err
	}
	if tx.enqueued {
		select {
		case s.enqueued <- struct{}{}:
		default:
		}
	}
	return nil
}

func (tx *Tx) exec(statement string, args ...any) error {
	_, err := tx.sql.ExecContext(tx.ctx, statement, args...)
	return err
}

// changes runs a statement and reports whether it touched a row.
func (tx *Tx) changes(statement string, args ...any) (bool, error) {
	result, err := tx.sql.ExecContext(tx.ctx, statement, args...)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

func (tx *Tx) row(query string, args ...any) *sql.Row {
	return tx.sql.QueryRowContext(tx.ctx, query, args...)
}

// collect returns what scan makes of each row of a query.
func collect[T any](tx *Tx, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := tx.sql.QueryContext(tx.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close() //nolint:errcheck // Err reports what matters
	var all []T
	for rows.Next() {
		var one T
		if err := scan(rows, &one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// resultCode is SQLite's primary code for an error, or 0 for any other error.
func resultCode(err error) int {
	if failure, found := errors.AsType[*sqlite.Error](err); found {
		return failure.Code() & 0xff
	}
	return 0
}

// explain adds the file and the remedy to the store's own errors, and leaves a caller's as they are.
func (s *Store) explain(err error) error {
	const moveAside = "restore it from a backup, or move it aside to start with no watches, links or history"
	switch code := resultCode(err); {
	case code == sqlite3.SQLITE_FULL:
		return fmt.Errorf("%s: %w: free some space, or shorten history.retention", s.path, ErrFull)
	case code == sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("%s: %w: %s", s.path, ErrCorrupt, moveAside)
	case errors.Is(err, ErrCorrupt):
		return fmt.Errorf("%s: %w: %s", s.path, err, moveAside)
	case code == sqlite3.SQLITE_NOTADB, errors.Is(err, ErrForeign):
		return fmt.Errorf("%s: %w, or its first page is damaged: set another state_dir, or %s", s.path, ErrForeign, moveAside)
	case errors.Is(err, ErrNewer):
		return fmt.Errorf("%s: %w: run that release again, or set another state_dir", s.path, err)
	case errors.Is(err, ErrOlder):
		return fmt.Errorf("%s: %w: restart `slurmbot serve` with this release to upgrade it", s.path, err)
	case errors.Is(err, ErrNoStore):
		return fmt.Errorf("%s: %w: `slurmbot serve` or `slurmbot import` creates the store", s.path, err)
	case code != 0:
		return fmt.Errorf("%s: %w: check the folder's permissions, quota and free space", s.path, err)
	}
	return err
}
