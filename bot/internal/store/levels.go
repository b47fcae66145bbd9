package store

import (
	"database/sql"
	"time"

	"slurmbot/slurmstate"
)

// Resource is what a series counts.
type Resource string

// The resources.
const (
	CPU Resource = "cpu"
	GPU Resource = "gpu"
)

// Series is the CPUs, or the GPUs of one type, in a partition or, if that is empty, in a whole cluster.
type Series struct {
	Partition string
	Resource  Resource
	Type      string
}

// Level is how much of a resource there is, how much jobs hold, and how much waiting jobs want.
type Level struct {
	InService     int
	Used, Waiting slurmstate.Optional[int]
}

// NoLevel is that of a resource that is not there.
func NoLevel() Level { return Level{Used: slurmstate.Some(0), Waiting: slurmstate.Some(0)} }

const seriesID = `(SELECT id FROM series WHERE cluster = ?1 AND partition_name = ?2 AND resource = ?3 AND type = ?4)`

// SaveLevel records that a series has changed.
func (tx *Tx) SaveLevel(cluster string, s Series, at time.Time, level Level) error {
	err := tx.exec(`INSERT OR IGNORE INTO series (cluster, partition_name, resource, type) VALUES (?, ?, ?, ?)`,
		cluster, s.Partition, string(s.Resource), s.Type)
	if err != nil {
		return err
	}
	return tx.exec(`REPLACE INTO levels VALUES (`+seriesID+`, ?5, ?6, ?7, ?8)`, cluster, s.Partition, string(s.Resource), s.Type,
		at.Unix(), level.InService, nullUnless(level.Used.Known, level.Used.Value), nullUnless(level.Waiting.Known, level.Waiting.Value))
}

// AllSeries lists those that a cluster has ever had.
func (tx *Tx) AllSeries(cluster string) ([]Series, error) {
	return collect(tx, func(rows *sql.Rows, s *Series) error { return rows.Scan(&s.Partition, &s.Resource, &s.Type) },
		`SELECT partition_name, resource, type FROM series WHERE cluster = ?`, cluster)
}

// LevelsAt returns a series' level at each of the moments, which are Unix seconds. Its cost does not grow with the
// time between them.
func (tx *Tx) LevelsAt(cluster string, s Series, moments []int64) ([]Level, error) {
	return collect(tx, func(rows *sql.Rows, level *Level) error {
		var inService, used, waiting sql.Null[int]
		err := rows.Scan(&inService, &used, &waiting)
		*level = NoLevel()
		if inService.Valid {
			*level = Level{inService.V, optional(used), optional(waiting)}
		}
		return err
	}, `SELECT in_service, used, waiting FROM json_each(?5) AS moment LEFT JOIN levels ON series = `+seriesID+`
		AND at = (SELECT max(at) FROM levels WHERE series = `+seriesID+` AND at <= moment.value) ORDER BY moment.key`,
		cluster, s.Partition, string(s.Resource), s.Type, asJSON(&moments))
}

// LastObserved returns the cluster that was read most recently, or "".
func (tx *Tx) LastObserved() (cluster string, err error) {
	err = tx.row(`SELECT coalesce((SELECT cluster FROM observations ORDER BY until DESC LIMIT 1), '')`).Scan(&cluster)
	return cluster, err
}
