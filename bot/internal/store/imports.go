package store

import (
	"database/sql"
	"strings"
	"time"
)

const subjectImported = "imported"

// SubjectImported is what accounting showed: everyone's jobs or, with a login, only theirs.
func SubjectImported(onlyOf string) Subject {
	return Subject(strings.TrimSuffix(subjectImported+":"+onlyOf, ":"))
}

// Imports returns the stretches that have been read from accounting, by when they begin.
func (tx *Tx) Imports(cluster string) ([]Observation, error) {
	return collect(tx, scanObservation, `SELECT subject, since, until FROM observations WHERE cluster = ? AND subject GLOB ?
		ORDER BY since`, cluster, subjectImported+"*")
}

// SaveImport adds a stretch, and joins it with those of its subject that it touches.
func (tx *Tx) SaveImport(cluster string, o Observation) error {
	touched, err := collect(tx, scanObservation, `DELETE FROM observations WHERE cluster = ? AND subject = ? AND since <= ? AND until >= ?
		RETURNING subject, since, until`, cluster, string(o.Subject), o.Until.Unix(), o.Since.Unix())
	if err != nil {
		return err
	}
	for _, other := range touched {
		o.Since, o.Until = time.Unix(min(o.Since.Unix(), other.Since.Unix()), 0), time.Unix(max(o.Until.Unix(), other.Until.Unix()), 0)
	}
	return tx.SaveObservation(cluster, o)
}

func scanObservation(rows *sql.Rows, o *Observation) error {
	return rows.Scan(&o.Subject, (*unixColumn)(&o.Since), (*unixColumn)(&o.Until))
}
