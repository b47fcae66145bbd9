package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"slurmbot/bot/internal/chat"
)

const (
	// probeBytes is more than a poll's news takes, so that room for the probe is room for an alert.
	probeBytes   = 128 << 10
	probeTimeout = time.Minute
)

// Failed receives after a write that the store could not make. It serves one listener.
func (s *Store) Failed() <-chan error { return s.failed }

// noteFailure passes over a caller's own errors, and a write that was called off.
func (s *Store) noteFailure(err error) error {
	explained := s.explain(err)
	if code := resultCode(err); code != 0 && code != sqlite3.SQLITE_INTERRUPT || errors.Is(err, context.DeadlineExceeded) {
		select {
		case s.failed <- explained:
		default:
		}
	}
	return explained
}

// Probe makes a write that needs room, and takes it back.
func (s *Store) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := s.Write(ctx, func(tx *Tx) error { return tx.exec(`UPDATE daemon SET padding = zeroblob(?)`, probeBytes) })
	if err != nil {
		return err
	}
	return s.Write(ctx, func(tx *Tx) error { return tx.exec(`UPDATE daemon SET padding = NULL`) })
}

// SeenAt is the latest time that a daemon believed, or zero.
func (tx *Tx) SeenAt() (at time.Time, err error) {
	err = tx.row(`SELECT seen_at FROM daemon`).Scan((*unixColumn)(&at))
	return at, err
}

// SaveSeenAt replaces it.
func (tx *Tx) SaveSeenAt(at time.Time) error {
	return tx.exec(`UPDATE daemon SET seen_at = ?`, at.Unix())
}

// Notice says that a destination has been told of a fault. The rest is the health package's to read.
type Notice struct {
	Kind, Of, What string
	To             chat.Destination
}

// Notices lists them all.
func (tx *Tx) Notices() ([]Notice, error) {
	return collect(tx, func(rows *sql.Rows, n *Notice) error {
		return rows.Scan(&n.Kind, &n.Of, &n.What, (*destinationColumn)(&n.To))
	}, `SELECT kind, subject, what, destination FROM notices`)
}

// ReplaceNotices keeps these and no others.
func (tx *Tx) ReplaceNotices(notices []Notice) error {
	if err := tx.exec(`DELETE FROM notices`); err != nil {
		return err
	}
	for _, n := range notices {
		if err := tx.exec(`INSERT INTO notices VALUES (?, ?, ?, ?)`, n.Kind, n.Of, n.What, n.To.String()); err != nil {
			return err
		}
	}
	return nil
}
