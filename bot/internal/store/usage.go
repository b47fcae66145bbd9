package store

import (
	"database/sql"
	"maps"
	"slices"
	"time"
)

// Use is an amount of CPU and GPU time.
type Use struct {
	CPUSeconds, GPUSeconds int64
}

// UsageKey says whose use, on which UTC day.
type UsageKey struct {
	Grouping, Name, Partition string
	// Day is its first second.
	Day int64
}

// NamedUse is the use under one name.
type NamedUse struct {
	Name string
	Use
}

// AddDailyUsage adds amounts, which are negative where a run has been corrected.
func (tx *Tx) AddDailyUsage(cluster string, amounts map[UsageKey]Use) error {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(amounts)), func(key UsageKey) bool { return amounts[key] == Use{} })
	return execEach(tx, `INSERT INTO daily_usage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET cpu_seconds = cpu_seconds + excluded.cpu_seconds, gpu_seconds = gpu_seconds + excluded.gpu_seconds`,
		keys, func(k *UsageKey) []any {
			return []any{cluster, k.Grouping, k.Day, k.Name, k.Partition, amounts[*k].CPUSeconds, amounts[*k].GPUSeconds}
		})
}

// DailyUsage adds up the days that begin at from or later and before to, in the partitions or, with none, in all.
func (tx *Tx) DailyUsage(cluster, grouping string, partitions []string, from, to time.Time) ([]NamedUse, error) {
	return collect(tx, func(rows *sql.Rows, u *NamedUse) error { return rows.Scan(&u.Name, &u.CPUSeconds, &u.GPUSeconds) },
		`SELECT name, sum(cpu_seconds), sum(gpu_seconds) FROM daily_usage WHERE cluster = ? AND grouping = ? AND day >= ? AND day < ?
		AND (? OR partition_name COLLATE NOCASE IN (SELECT value FROM json_each(?))) GROUP BY name`,
		cluster, grouping, from.Unix(), to.Unix(), len(partitions) == 0, asJSON(&partitions))
}

// Subject is what was observed.
type Subject string

// The subjects. Under PrivateData, an ordinary account sees only its own jobs.
const (
	SubjectNodes   Subject = "nodes"
	SubjectJobs    Subject = "jobs"
	SubjectOwnJobs Subject = "own_jobs"
)

// Observation is a stretch of time in which reading and recording never failed.
type Observation struct {
	Subject      Subject
	Since, Until time.Time
}

// SaveObservation begins or lengthens an observation.
func (tx *Tx) SaveObservation(cluster string, o Observation) error {
	return tx.exec(`INSERT INTO observations VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET until = max(until, excluded.until)`,
		cluster, string(o.Subject), o.Since.Unix(), o.Until.Unix())
}

// Observations returns a cluster's observations of the subjects, by when they began.
func (tx *Tx) Observations(cluster string, subjects ...Subject) ([]Observation, error) {
	return collect(tx, scanObservation, `SELECT subject, since, until FROM observations WHERE cluster = ? AND subject IN (SELECT value FROM json_each(?))
		ORDER BY since`, cluster, asJSON(&subjects))
}

// ObservedClusters lists the clusters that have any history.
func (tx *Tx) ObservedClusters() ([]string, error) {
	return collect(tx, func(rows *sql.Rows, name *string) error { return rows.Scan(name) },
		`SELECT DISTINCT cluster FROM observations ORDER BY cluster`)
}

// ForgetRuns deletes up to limit runs that ended before a time, and reports whether there were any.
func (tx *Tx) ForgetRuns(before time.Time, limit int) (bool, error) {
	return tx.changes(`DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE ran_until < ? LIMIT ?)`, before.Unix(), limit)
}

// ForgetFigures deletes all other history from before a time, with the open runs of clusters not observed since.
func (tx *Tx) ForgetFigures(before time.Time) error {
	for _, statement := range []string{
		`DELETE FROM runs WHERE ran_until IS NULL AND cluster NOT IN (SELECT cluster FROM observations WHERE until >= ?1)`,
		`DELETE FROM observations WHERE until < ?1`,
		`UPDATE OR REPLACE observations SET since = ?1 WHERE since < ?1`,
		`DELETE FROM daily_usage WHERE day < ?1`,
		`DELETE FROM daily_charges WHERE day < ?1`,
		// Each series keeps the level that held at that time.
		`DELETE FROM levels WHERE (series, at) IN (SELECT old.series, old.at FROM series CROSS JOIN levels AS old
			WHERE old.series = series.id AND old.at < (SELECT max(at) FROM levels WHERE series = series.id AND at <= ?1))`,
	} {
		if err := tx.exec(statement, before.Unix()); err != nil {
			return err
		}
	}
	return nil
}
