package store

import (
	"database/sql"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// RunFilter picks closed runs. What is left empty does not narrow them.
type RunFilter struct {
	Cluster string
	// The run ended at EndedSince or later, and before EndedBefore.
	EndedSince, EndedBefore time.Time
	// Overlapping also takes those that started before EndedBefore and ended later.
	Overlapping        bool
	Login, LoginOrName string
	Accounts           []string
	// States does not narrow the runs that have that name.
	States []slurmstate.JobState
}

// LastRuns returns at most so many of the runs with which their jobs ended, the latest first and without their shares.
func (tx *Tx) LastRuns(f RunFilter, most int) ([]Run, error) {
	const ofAccounts = `account IN (SELECT value FROM json_each(?4))`
	whose := `?3 = ''` // each in a form that its index can serve
	switch {
	case f.Login != "" && len(f.Accounts) > 0:
		whose = `login = ?3 AND +` + ofAccounts
	case f.Login != "":
		whose = `login = ?3`
	case len(f.Accounts) > 0:
		whose = ofAccounts
	}
	bounded := `ran_until`
	if f.Overlapping {
		bounded = `started`
	}
	// A number that is used again more than a day after a run's end is another job's.
	return collect(tx, scanRun, `SELECT `+strings.Replace(runColumns, "shares", `'[]'`, 1)+` FROM `+tx.runs()+` AS r
		WHERE ran_until >= ?1 AND `+bounded+` < ?9 AND cluster = ?2 AND `+whose+` AND (?5 IN ('', login) OR name = ?5 COLLATE NOCASE)
		AND (?6 OR name = ?5 COLLATE NOCASE OR state IN (SELECT value FROM json_each(?7)))
		AND state NOT IN ('REQUEUED', 'RESIZING', 'RUNNING', 'SUSPENDED') AND NOT outlived
		AND NOT EXISTS (SELECT 1 FROM runs INDEXED BY runs_by_number WHERE number = r.number AND cluster = r.cluster AND login = r.login
			AND (restarts > r.restarts AND submitted BETWEEN r.submitted AND r.ran_until + 86400 OR submitted = r.submitted AND started > r.started))
		ORDER BY ran_until DESC LIMIT ?8`,
		f.EndedSince.Unix(), f.Cluster, f.Login, asJSON(&f.Accounts), f.LoginOrName, len(f.States) == 0, asJSON(&f.States), most, f.EndedBefore.Unix())
}

// RowsByEligible lists the runs that are open or ended at since or later, by when they became eligible.
func (tx *Tx) RowsByEligible(cluster string, since time.Time) ([]int64, error) {
	return collect(tx, func(rows *sql.Rows, row *int64) error { return rows.Scan(row) },
		`SELECT id FROM `+tx.runs()+` WHERE (ran_until >= ? OR ran_until IS NULL) AND cluster = ? ORDER BY eligible, id`, since.Unix(), cluster)
}

// BareRuns returns the runs in those rows and in that order, without their shares and reports.
func (tx *Tx) BareRuns(rows []int64) ([]Run, error) {
	columns := strings.NewReplacer("shares", `'[]'`, "report", "NULL").Replace(runColumns)
	return collect(tx, scanRun, `SELECT `+columns+` FROM (SELECT key, value FROM json_each(?)) CROSS JOIN `+tx.runs()+`
		ON id = value ORDER BY key`, asJSON(&rows))
}
