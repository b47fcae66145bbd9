package store

import (
	"database/sql"
	"time"
)

// SummaryState is where a scheduled summary stands.
type SummaryState struct {
	Name string
	// Schedule is what Due was worked out from.
	Schedule string
	// The next summary covers the time from Since, and is to be made at Due.
	Since, Due time.Time
}

// SummaryStates lists them all.
func (tx *Tx) SummaryStates() ([]SummaryState, error) {
	return collect(tx, func(rows *sql.Rows, s *SummaryState) error {
		return rows.Scan(&s.Name, &s.Schedule, (*unixColumn)(&s.Since), (*unixColumn)(&s.Due))
	}, `SELECT name, schedule, since, due FROM summaries`)
}

// SaveSummaryState adds or replaces one.
func (tx *Tx) SaveSummaryState(s SummaryState) error {
	return tx.exec(`REPLACE INTO summaries VALUES (?, ?, ?, ?)`, s.Name, s.Schedule, s.Since.Unix(), s.Due.Unix())
}

// DeleteSummaryState forgets one.
func (tx *Tx) DeleteSummaryState(name string) error {
	return tx.exec(`DELETE FROM summaries WHERE name = ?`, name)
}
