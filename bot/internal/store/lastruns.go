package store

import (
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// RunFilter picks closed runs. What is left empty does not narrow them.
type RunFilter struct {
	Cluster                     string
	EndedSince                  time.Time
	Login, Account, LoginOrName string
	// States does not narrow the runs that have that name.
	States []slurmstate.JobState
}

// LastRuns returns at most so many of the runs with which their jobs ended, the latest first and without their shares.
func (tx *Tx) LastRuns(f RunFilter, most int) ([]Run, error) {
	columns := strings.TrimSuffix(runColumns, "shares") + `'[]'`
	return collect(tx, scanRun, `SELECT `+columns+` FROM runs AS r WHERE ran_until >= ?1 AND cluster = ?2
		AND ?3 IN ('', login) AND ?4 IN ('', account) AND (?5 IN ('', login) OR name = ?5 COLLATE NOCASE)
		AND state NOT IN ('REQUEUED', 'RESIZING') AND (?6 OR name = ?5 COLLATE NOCASE OR state IN (SELECT value FROM json_each(?7)))
		AND NOT EXISTS (SELECT 1 FROM runs WHERE number = r.number AND cluster = r.cluster AND login = r.login AND id > r.id
			AND (restarts > r.restarts OR submitted = r.submitted))
		ORDER BY ran_until DESC LIMIT ?8`,
		f.EndedSince.Unix(), f.Cluster, f.Login, f.Account, f.LoginOrName, len(f.States) == 0, asJSON(&f.States), most)
}
