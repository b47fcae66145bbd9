package store

import (
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
)

// keyLength fits Discord's nonce.
const keyLength = 25

// How a message's Origin begins. They are stored, so they must not change.
const (
	FromHealth  = "health"
	FromAlert   = "alert "
	FromSummary = "summary "
)

// Urgency orders the messages for a platform, the least first.
type Urgency int

// OfWatch also covers whatever else is for one person.
const (
	OfHealth Urgency = iota
	OfAlert
	OfWatch
	OfSummary
)

// UrgencyOf goes by the origin, so that one sender's messages never pass each other.
func UrgencyOf(origin string) Urgency {
	switch {
	case origin == FromHealth:
		return OfHealth
	case strings.HasPrefix(origin, FromAlert):
		return OfAlert
	case strings.HasPrefix(origin, FromSummary):
		return OfSummary
	}
	return OfWatch
}

// Outgoing is a message to be delivered.
type Outgoing struct {
	To    chat.Destination
	Reply chat.Reply
	// Origin names the sender in logs: "alert v100s-free", "watch 12", "summary morning".
	Origin string
	// At is when the message fell due.
	At time.Time
	// Discloses lists whose jobs the message names. It is dropped if, at delivery, its audience may not see them.
	Discloses []Disclosure
	// Premise is set on a message that is worth sending only while it is true.
	Premise *Premise
	// Opens is set on the first message of a rule's firing, of which nothing has been posted until this is.
	Opens bool
}

// Disclosure is one login's jobs on a cluster or, with no login, everyone's.
type Disclosure struct {
	Cluster string `json:"cluster"`
	Login   string `json:"login,omitempty"`
	// Of is set where the message tells of something other than jobs in the queue.
	Of facts.Hidden `json:"of,omitempty"`
	// Account is set, in place of those two, where the message gives that account's totals.
	Account string `json:"account,omitempty"`
}

// Premise is a condition, in the words of `watch`, that held on a cluster.
type Premise struct {
	Cluster   string `json:"cluster"`
	Condition string `json:"condition"`
	// Rule is the rule whose firing this message is the first news of, if any.
	Rule string `json:"rule,omitempty"`
	// Login is whose limits it held under, if anyone's.
	Login string `json:"login,omitempty"`
}

// Queued is a message in the outbox.
type Queued struct {
	Outgoing
	ID  int64
	Key string
	// Unconfirmed is set by the outbox when an attempt may have arrived, though it seemed to fail.
	Unconfirmed bool
}

// Waiting is as much of a message as it takes to put it in line.
type Waiting struct {
	ID     int64
	To     chat.Destination
	Origin string
}

// Backlog is what waits for one destination.
type Backlog struct {
	To    chat.Destination
	Count int
}

// ErrUnreadableMessage comes with a Queued that has only its ID, Key and Origin.
var ErrUnreadableMessage = errors.New("the stored message cannot be decoded")

// ErrUndecided means that a message must wait, as it can be neither sent nor dropped yet.
var ErrUndecided = errors.New("waiting for Slurm to settle whether it is true")

// Enqueue adds a message to the outbox, so that it is sent if and only if the rest of the transaction is kept.
func (tx *Tx) Enqueue(m Outgoing) error {
	if m.Opens {
		if err := tx.exec(`DELETE FROM posts WHERE origin = ? AND destination = ?`, m.Origin, m.To.String()); err != nil {
			return err
		}
	}
	tx.enqueued = true
	return tx.exec(`INSERT INTO outbox (key, destination, origin, created_at, reply, discloses, premise) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		rand.Text()[:keyLength], m.To.String(), m.Origin, m.At.Unix(), asJSON(&m.Reply), asJSON(&m.Discloses), asJSON(&m.Premise))
}

// Supersede enqueues a message in place of those that its origin has waiting for the same destination.
func (tx *Tx) Supersede(m Outgoing) error {
	if err := tx.exec(`DELETE FROM outbox WHERE destination = ? AND origin = ?`, m.To.String(), m.Origin); err != nil {
		return err
	}
	return tx.Enqueue(m)
}

// WaitingAfter lists the messages with an ID above after, the oldest first, and counts all that there are.
func (tx *Tx) WaitingAfter(after int64) (added []Waiting, depth int64, err error) {
	if err := tx.row(`SELECT count(*) FROM outbox`).Scan(&depth); err != nil {
		return nil, 0, err
	}
	added, err = collect(tx, func(rows *sql.Rows, w *Waiting) error {
		return rows.Scan(&w.ID, (*destinationColumn)(&w.To), &w.Origin)
	}, `SELECT id, destination, origin FROM outbox WHERE id > ? ORDER BY id`, after)
	return added, depth, err
}

// Enqueued receives after a commit that enqueued something. It serves one listener.
func (s *Store) Enqueued() <-chan struct{} { return s.enqueued }

// Backlogs lists the destinations that have messages waiting, the longest wait first.
func (tx *Tx) Backlogs() ([]Backlog, error) {
	return collect(tx, func(rows *sql.Rows, b *Backlog) error {
		return rows.Scan((*destinationColumn)(&b.To), &b.Count)
	}, `SELECT destination, count(*) FROM outbox GROUP BY destination ORDER BY min(id)`)
}

// NextMessage returns a destination's oldest message with an ID above after, or nil.
func (tx *Tx) NextMessage(to chat.Destination, after int64) (*Queued, error) {
	m := &Queued{Outgoing: Outgoing{To: to}}
	err := tx.row(`SELECT id, key, origin, created_at, reply, discloses, premise FROM outbox
		WHERE destination = ? AND id > ? ORDER BY id LIMIT 1`, to.String(), after).
		Scan(&m.ID, &m.Key, &m.Origin, (*unixColumn)(&m.At), asJSON(&m.Reply), asJSON(&m.Discloses), asJSON(&m.Premise))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil && m.ID != 0:
		return m, fmt.Errorf("%w: %w", ErrUnreadableMessage, err)
	case err != nil:
		return nil, err
	}
	return m, nil
}

// Dequeue removes one of a destination's messages.
func (tx *Tx) Dequeue(to chat.Destination, id int64) error {
	return tx.exec(`DELETE FROM outbox WHERE destination = ? AND id = ?`, to.String(), id)
}

// jsonColumn reads and writes a value as JSON text.
type jsonColumn[T any] struct{ value *T }

func asJSON[T any](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

func (c jsonColumn[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}

func (c jsonColumn[T]) Scan(stored any) error {
	text, _ := stored.(string)
	return json.Unmarshal([]byte(text), c.value)
}

// unixColumn reads Unix seconds, and NULL as the zero time.
type unixColumn time.Time

func (c *unixColumn) Scan(stored any) error {
	if seconds, known := stored.(int64); known {
		*c = unixColumn(time.Unix(seconds, 0))
	}
	return nil
}

type destinationColumn chat.Destination

func (c *destinationColumn) Scan(stored any) error {
	text, _ := stored.(string)
	to, err := chat.ParseDestination(text)
	*c = destinationColumn(to)
	return err
}
