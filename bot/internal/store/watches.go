package store

import (
	"database/sql"
	"time"

	"slurmbot/bot/internal/chat"
)

// WatchKind says what a watch's Target is.
type WatchKind string

// The kinds of watch. They are stored, so their values must not change.
const (
	WatchCondition WatchKind = "condition" // the condition's canonical words
	WatchJob       WatchKind = "job"       // a job id
	WatchMyJobs    WatchKind = "my_jobs"   // nothing
	WatchNodes     WatchKind = "nodes"     // a hostlist
)

// Watch is one person's wish to be told of something.
type Watch struct {
	ID     int64
	Owner  chat.Destination
	Kind   WatchKind
	Target string
	// Cluster is "" for any.
	Cluster string
	// Expires is zero for a watch that does not.
	Expires time.Time
	// State is what the watch remembers of one cluster, if anything. It is the alert package's to read.
	State string
}

const selectWatches = `SELECT id, owner, kind, target, watches.cluster, expires_at, coalesce(state, '') FROM watches
	LEFT JOIN watch_states ON watch = id AND watch_states.cluster = ? WHERE message IS NULL`

func scanWatch(rows *sql.Rows, w *Watch) error {
	return rows.Scan(&w.ID, (*destinationColumn)(&w.Owner), &w.Kind, &w.Target, &w.Cluster, (*unixColumn)(&w.Expires), &w.State)
}

// Watches lists everyone's watches that have not fired, each with its state on one cluster.
func (tx *Tx) Watches(cluster string) ([]Watch, error) {
	return collect(tx, scanWatch, selectWatches+` ORDER BY id`, cluster)
}

// WatchesOf lists one person's watches that have not fired, without their states.
func (tx *Tx) WatchesOf(owner chat.Destination) ([]Watch, error) {
	return collect(tx, scanWatch, selectWatches+` AND owner = ? ORDER BY id`, "", owner.String())
}

// AddWatch stores a watch without its State, and returns its ID.
func (tx *Tx) AddWatch(w Watch) (id int64, err error) {
	err = tx.row(`INSERT INTO watches (owner, kind, target, cluster, expires_at) VALUES (?, ?, ?, ?, ?) RETURNING id`,
		w.Owner.String(), string(w.Kind), w.Target, w.Cluster, unixOrNull(w.Expires)).Scan(&id)
	return id, err
}

// ExtendWatch sets when a watch expires.
func (tx *Tx) ExtendWatch(id int64, expires time.Time) error {
	return tx.exec(`UPDATE watches SET expires_at = ? WHERE id = ?`, expires.Unix(), id)
}

// Watching reports whether a watch exists and has not fired.
func (tx *Tx) Watching(id int64) (watching bool, err error) {
	err = tx.row(`SELECT EXISTS (SELECT 1 FROM watches WHERE id = ? AND message IS NULL)`, id).Scan(&watching)
	return watching, err
}

// SaveWatchState replaces what a watch remembers of a cluster.
func (tx *Tx) SaveWatchState(id int64, cluster, state string) error {
	return tx.exec(`REPLACE INTO watch_states (watch, cluster, state) VALUES (?, ?, ?)`, id, cluster, state)
}

// RemoveWatch removes a watch and its states.
func (tx *Tx) RemoveWatch(id int64) error {
	return tx.exec(`DELETE FROM watches WHERE id = ?`, id)
}

// FireWatch enqueues a watch's last message. The watch lies dormant until that has left the outbox, so that Withdraw
// can bring it back.
func (tx *Tx) FireWatch(id int64, message Outgoing) error {
	if err := tx.Enqueue(message); err != nil {
		return err
	}
	return tx.exec(`UPDATE watches SET message = last_insert_rowid() WHERE id = ?`, id)
}

// Withdraw removes a message unsent, and revives the watch that it ended. The first news of a rule's firing takes the
// rule's later messages with it, as they would make no sense alone.
func (tx *Tx) Withdraw(message Queued) error {
	if err := tx.exec(`UPDATE watches SET message = NULL WHERE message = ?`, message.ID); err != nil {
		return err
	}
	if message.Premise != nil && message.Premise.Rule != "" {
		return tx.exec(`DELETE FROM outbox WHERE destination = ? AND origin = ? AND id >= ?`, message.To.String(), message.Origin, message.ID)
	}
	return tx.exec(`DELETE FROM outbox WHERE id = ?`, message.ID)
}
