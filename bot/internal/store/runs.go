package store

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"time"

	"slurmbot/slurmstate"
)

// Run is one time that a job held resources. Its Ends is the last moment at which it is known to have held them, and
// is zero while the run is open. Its SuspendedAt is set only while it is suspended. A job that left the queue without
// starting is a run with no NodeList, whose Started is its Ends.
type Run struct {
	// Row is 0 until the run is stored. Rows are in the order in which runs were first seen.
	Row     int64
	Cluster string
	slurmstate.Job
	// EndedBy is the latest that the run can have ended: Ends where Slurm gave the end, and zero where nothing is known.
	EndedBy time.Time
	// Suspended leaves out a suspension that still lasts.
	Suspended time.Duration
	// SplitSeen is set if Shares was read while the job ran. Otherwise it has no GPUs, and may be empty.
	SplitSeen bool
	// Accounted is set if its times and its state are accounting's. In an active state, it is closed at that read.
	Accounted bool
	// Outlived is set if its job went on, which a state such as NODE_FAIL does not tell.
	Outlived bool
}

// Open reports whether the job was still there at the latest read.
func (r *Run) Open() bool { return r.Ends.IsZero() }

// Same reports whether two runs would be stored alike.
func (r *Run) Same(other *Run) bool {
	return slices.EqualFunc(runValues(r), runValues(other), func(a, b any) bool {
		a, errA := driver.DefaultParameterConverter.ConvertValue(a)
		b, errB := driver.DefaultParameterConverter.ConvertValue(b)
		return a == b && errA == nil && errB == nil
	})
}

const runColumns = `id, cluster, number, parent, task, component, restarts, name, login, unix_group, account, qos,
	partition_name, state, exit_code, exit_signal, time_limit, submitted, started, ran_until, end_within, suspended,
	suspended_at, nodes, cpus, memory_mib, gpus, node_list, split_seen, shares, eligible, tasks, report, accounted, outlived`

// runs is the table to read, which in an older store lacks some columns.
func (tx *Tx) runs() string {
	if tx.older {
		return `(SELECT *, NULL AS eligible, NULL AS tasks, NULL AS report, 0 AS accounted, 0 AS outlived FROM runs)`
	}
	return `runs`
}

const noTimeLimit = -1

// SaveRuns adds the runs that have no Row, and replaces the others.
func (tx *Tx) SaveRuns(runs []Run) error {
	return execEach(tx, `REPLACE INTO runs (`+runColumns+`) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)`,
		runs, runValues)
}

func runValues(r *Run) []any {
	limit := int64(r.TimeLimit.Value / time.Second)
	if r.TimeLimit.Value == slurmstate.Unlimited {
		limit = noTimeLimit
	}
	return []any{nullUnless(r.Row != 0, r.Row), r.Cluster, r.Number, nullUnless(r.ID != slurmstate.JobID{Number: r.Number}, r.ID.Number),
		nullUnless(r.ID.Form == slurmstate.ArrayTask, r.ID.Index), nullUnless(r.ID.Form == slurmstate.HetComponent, r.ID.Index),
		r.Restarts, r.Name, r.User, r.Group, r.Account, r.QOS, r.Partition, string(r.State),
		nullUnless(r.Exit.Known, r.Exit.Value.Code), nullUnless(r.Exit.Known, r.Exit.Value.Signal), nullUnless(r.TimeLimit.Known, limit),
		unixOrNull(r.Submitted), r.Started.Unix(), unixOrNull(r.Ends), nullUnless(!r.EndedBy.IsZero(), r.EndedBy.Unix()-r.Ends.Unix()),
		int64(r.Suspended / time.Second), unixOrNull(r.SuspendedAt), r.Size.Nodes, r.Size.CPUs,
		nullUnless(r.Size.Memory.Known, int64(r.Size.Memory.Value)), (*gpusColumn)(&r.Size), r.NodeList, r.SplitSeen, (*sharesColumn)(&r.Shares),
		unixOrNull(r.Eligible), nullUnless(len(r.Tasks) > 0, r.Tasks.String()), (*reportColumn)(&r.Job), r.Accounted, r.Outlived}
}

func scanRun(rows *sql.Rows, r *Run) error {
	var parent, task, component sql.Null[uint32]
	var code, signal sql.Null[int16]
	var limit, endWithin sql.Null[int64]
	var tasks sql.Null[string]
	var memory sql.Null[slurmstate.MiB]
	err := rows.Scan(&r.Row, &r.Cluster, &r.Number, &parent, &task, &component, &r.Restarts, &r.Name, &r.User, &r.Group,
		&r.Account, &r.QOS, &r.Partition, &r.State, &code, &signal, &limit, (*unixColumn)(&r.Submitted), (*unixColumn)(&r.Started),
		(*unixColumn)(&r.Ends), &endWithin, (*secondsColumn)(&r.Suspended), (*unixColumn)(&r.SuspendedAt), &r.Size.Nodes,
		&r.Size.CPUs, &memory, (*gpusColumn)(&r.Size), &r.NodeList, &r.SplitSeen, (*sharesColumn)(&r.Shares),
		(*unixColumn)(&r.Eligible), &tasks, (*reportColumn)(&r.Job), &r.Accounted, &r.Outlived)
	if err == nil && tasks.Valid {
		r.Tasks, err = slurmstate.ParseRanges(tasks.V)
	}
	if err != nil {
		return fmt.Errorf("reading recorded run %d: %w", r.Row, err)
	}
	switch {
	case task.Valid:
		r.ID = slurmstate.JobID{Number: parent.V, Index: task.V, Form: slurmstate.ArrayTask}
	case component.Valid:
		r.ID = slurmstate.JobID{Number: parent.V, Index: component.V, Form: slurmstate.HetComponent}
	case parent.Valid:
		r.ID = slurmstate.JobID{Number: parent.V}
	default:
		r.ID = slurmstate.JobID{Number: r.Number}
	}
	if code.Valid {
		r.Exit = slurmstate.Some(slurmstate.Exit{Code: code.V, Signal: signal.V})
	}
	if limit.V == noTimeLimit {
		r.TimeLimit = slurmstate.Some(slurmstate.Unlimited)
	} else if limit.Valid {
		r.TimeLimit = slurmstate.Some(time.Duration(limit.V) * time.Second)
	}
	if endWithin.Valid {
		r.EndedBy = r.Ends.Add(time.Duration(endWithin.V) * time.Second)
	}
	r.Size.Memory = optional(memory)
	return nil
}

// RunsNumbered returns every run that has had one of Slurm's own job numbers, oldest first.
func (tx *Tx) RunsNumbered(cluster string, numbers []uint32) ([]Run, error) {
	return collect(tx, scanRun, `SELECT `+runColumns+` FROM runs
		WHERE number IN (SELECT value FROM json_each(?)) AND cluster = ? ORDER BY started, id`, asJSON(&numbers), cluster)
}

// RunsOf returns every run that someone who types id may mean, by the time of submission.
func (tx *Tx) RunsOf(cluster string, id slurmstate.JobID) ([]Run, error) {
	match := map[slurmstate.IDForm]string{
		slurmstate.PlainID:      `(number = ?2 OR parent = ?2) AND ?3 = 0`,
		slurmstate.ArrayTask:    `(parent = ?2 AND task = ?3 OR (number = ?2 OR parent = ?2) AND tasks IS NOT NULL)`,
		slurmstate.HetComponent: `parent = ?2 AND component = ?3`,
	}[id.Form]
	runs, err := collect(tx, scanRun, `SELECT `+runColumns+` FROM `+tx.runs()+` WHERE cluster = ?1 AND `+match+` ORDER BY submitted, started, id`,
		cluster, id.Number, id.Index)
	return slices.DeleteFunc(runs, func(r Run) bool { return !r.Matches(id) }), err
}

// OpenRunNumbers lists the jobs that were there at the latest read.
func (tx *Tx) OpenRunNumbers(cluster string) ([]uint32, error) {
	return collect(tx, func(rows *sql.Rows, number *uint32) error { return rows.Scan(number) },
		`SELECT number FROM runs WHERE ran_until IS NULL AND cluster = ?`, cluster)
}

// LastRunEnd returns the latest Ends of any run, or zero.
func (tx *Tx) LastRunEnd() (end time.Time, err error) {
	err = tx.row(`SELECT max(ran_until) FROM runs`).Scan((*unixColumn)(&end))
	return end, err
}

// RunRows returns the least and the greatest Row, which are 0 if there are no runs.
func (tx *Tx) RunRows() (first, last int64, err error) {
	err = tx.row(`SELECT coalesce((SELECT min(id) FROM runs), 0), coalesce((SELECT max(id) FROM runs), 0)`).Scan(&first, &last)
	return first, last, err
}

// RunsInRows returns those runs from one Row to another that are open or ended at since or later, and started before
// until. A zero time is no bound. Jobs that never started are left out.
func (tx *Tx) RunsInRows(first, last int64, since, until time.Time) ([]Run, error) {
	return collect(tx, scanRun, `SELECT `+runColumns+` FROM `+tx.runs()+` WHERE id BETWEEN ? AND ? AND node_list <> ''
		AND coalesce(ran_until >= ?, 1) AND coalesce(started < ?, 1) ORDER BY id`, first, last, unixOrNull(since), unixOrNull(until))
}

// UsageScan visits runs without keeping them, reading only what usage depends on.
type UsageScan struct {
	// Shares, which are dear to decode, are left out unless this is set.
	Shares bool
	Whose  Whose
	Visit  func(*Run)
}

// ScanOpenRuns visits the runs that are open.
func (tx *Tx) ScanOpenRuns(scan UsageScan) error {
	return tx.scanRuns(scan, `ran_until IS NULL`)
}

// ScanClosedRuns visits the closed runs that overlap a period.
func (tx *Tx) ScanClosedRuns(from, to time.Time, scan UsageScan) error {
	return tx.scanRuns(scan, `ran_until > ?3 AND started < ?4`, from.Unix(), to.Unix())
}

func (tx *Tx) scanRuns(scan UsageScan, where string, args ...any) error {
	var r Run
	var endSeen bool
	columns := `cluster, login, account, qos, partition_name, started, ran_until, end_within IS 0, suspended, suspended_at, cpus, gpus`
	into := []any{&r.Cluster, &r.User, &r.Account, &r.QOS, &r.Partition, (*unixColumn)(&r.Started), (*unixColumn)(&r.Ends), &endSeen,
		(*secondsColumn)(&r.Suspended), (*unixColumn)(&r.SuspendedAt), &r.Size.CPUs, (*gpusColumn)(&r.Size)}
	if scan.Shares {
		columns, into = columns+`, shares`, append(into, (*sharesColumn)(&r.Shares))
	}
	whose, whoseArgs := scan.Whose.condition()
	_, err := collect(tx, func(rows *sql.Rows, _ *struct{}) error {
		r = Run{}
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if endSeen {
			r.EndedBy = r.Ends
		}
		scan.Visit(&r)
		return nil
	}, `SELECT `+columns+` FROM runs WHERE `+whose+` AND `+where, append(whoseArgs, args...)...)
	return err
}

// execEach prepares a statement once, and runs it for each item.
func execEach[T any](tx *Tx, statement string, items []T, args func(*T) []any) error {
	prepared, err := tx.sql.PrepareContext(tx.ctx, statement)
	if err != nil {
		return err
	}
	defer prepared.Close() //nolint:errcheck // the commit reports what matters
	for i := range items {
		if _, err := prepared.ExecContext(tx.ctx, args(&items[i])...); err != nil {
			return err
		}
	}
	return nil
}

func nullUnless[T any](known bool, value T) sql.Null[T] { return sql.Null[T]{V: value, Valid: known} }

func unixOrNull(t time.Time) sql.Null[int64] { return nullUnless(!t.IsZero(), t.Unix()) }

func optional[T comparable](stored sql.Null[T]) slurmstate.Optional[T] {
	return slurmstate.KnownIf(stored.V, stored.Valid)
}

type secondsColumn time.Duration

func (c *secondsColumn) Scan(stored any) error {
	seconds, _ := stored.(int64)
	*c = secondsColumn(time.Duration(seconds) * time.Second)
	return nil
}
