package store

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"slurmbot/bot/internal/chat"
)

// chatVersion brought what is made in chat.
const chatVersion = 4

// MadeKind is what an admin can make in chat. The values are stored, so they must not change.
type MadeKind string

// The kinds.
const (
	MadeAlert   MadeKind = "alert"
	MadeSummary MadeKind = "summary"
	MadeBoard   MadeKind = "board"
)

// Made is a rule, a summary or a board that an admin made for a channel.
type Made struct {
	Number int64
	Kind   MadeKind
	To     chat.Destination
	// Parent is the channel of a thread on Discord.
	Parent string
	// Maker is an id on the platform of To.
	Maker string
	At    time.Time
	Words string
}

// MadePrefix begins the name of all that is made in chat.
const MadePrefix = "chat-"

// Name is what people call it by.
func (m Made) Name() string { return fmt.Sprint(MadePrefix, m.Number) }

// AllMade lists them, the oldest first.
func (tx *Tx) AllMade() ([]Made, error) {
	if version, err := tx.version(); err != nil || version < chatVersion { // a store that is only read is not migrated
		return nil, err
	}
	return collect(tx, func(rows *sql.Rows, m *Made) error {
		return rows.Scan(&m.Number, &m.Kind, (*destinationColumn)(&m.To), &m.Parent, &m.Maker, (*unixColumn)(&m.At), &m.Words)
	}, `SELECT number, kind, destination, parent, maker, made_at, words FROM made ORDER BY number`)
}

// AddMade gives it its number.
func (tx *Tx) AddMade(m *Made) error {
	return tx.row(`INSERT INTO made (kind, destination, parent, maker, made_at, words) VALUES (?, ?, ?, ?, ?, ?) RETURNING number`,
		string(m.Kind), m.To.String(), m.Parent, m.Maker, m.At.Unix(), m.Words).Scan(&m.Number)
}

// DeleteMade also drops all that is kept of it, and its messages that still wait.
func (tx *Tx) DeleteMade(m Made) error {
	posted := FromAlert + m.Name() + " on "
	if err := errors.Join(
		tx.exec(`DELETE FROM made WHERE number = ?`, m.Number),
		tx.Unmute(Mute{Rule: m.Name()}),
		tx.exec(`DELETE FROM rule_states WHERE rule = ? AND destination = ?`, m.Name(), m.To.String()),
		tx.exec(`DELETE FROM posts WHERE destination = ? AND instr(origin, ?) = 1`, m.To.String(), posted),
	); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM outbox WHERE destination = ? AND (origin = ? OR instr(origin, ?) = 1)`,
		m.To.String(), FromSummary+m.Name(), posted)
}

// BoardMessage is the message that a board is kept in.
type BoardMessage struct {
	Number   int64
	To       chat.Destination
	Placed   chat.Placed
	Figures  string
	EditedAt time.Time
}

// BoardMessages lists them all.
func (tx *Tx) BoardMessages() ([]BoardMessage, error) {
	return collect(tx, func(rows *sql.Rows, b *BoardMessage) error {
		return rows.Scan(&b.Number, (*destinationColumn)(&b.To), &b.Placed.Channel, &b.Placed.ID, &b.Figures, (*unixColumn)(&b.EditedAt))
	}, `SELECT number, destination, channel, message, figures, edited_at FROM boards`)
}

// SaveBoardMessage adds or replaces one. Its time is rounded up, so that a restart brings no edit forward.
func (tx *Tx) SaveBoardMessage(b BoardMessage) error {
	return tx.exec(`REPLACE INTO boards VALUES (?, ?, ?, ?, ?, ?)`,
		b.Number, b.To.String(), b.Placed.Channel, b.Placed.ID, b.Figures, b.EditedAt.Add(time.Second-1).Unix())
}

// DeleteBoardMessage forgets one.
func (tx *Tx) DeleteBoardMessage(number int64) error {
	return tx.exec(`DELETE FROM boards WHERE number = ?`, number)
}
