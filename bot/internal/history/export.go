package history

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// ExportOptions picks runs and their format. The zero value is all of them, as CSV.
type ExportOptions struct {
	JSON    bool
	Cluster string
	// Since and Until keep the runs that overlap that period, whole.
	Since, Until time.Time
}

// Export writes a row for each run and node, in the order in which the runs were first seen. It holds the store only
// while it reads a batch, so a slow pipe never stalls the daemon.
func (r *Reader) Export(ctx context.Context, w io.Writer, options ExportOptions) error {
	rows := func(write func(*exportRow) error) error { return r.exportRows(ctx, write, options) }
	if options.JSON {
		return writeJSON(w, rows)
	}
	return writeCSV(w, rows)
}

func (r *Reader) exportRows(ctx context.Context, write func(*exportRow) error, options ExportOptions) error {
	var first, last int64
	err := r.store.Read(ctx, func(tx *store.Tx) (err error) {
		if err := requireCluster(tx, options.Cluster); err != nil {
			return err
		}
		first, last, err = tx.RunRows()
		return err
	})
	if err != nil {
		return err
	}
	for ; first <= last; first += batchSize {
		runs, lastRead, err := r.exportBatch(ctx, first, options)
		if err != nil {
			return err
		}
		for _, run := range runs {
			if err := r.exportRun(write, run, lastRead[run.Cluster], options); err != nil {
				return err
			}
		}
	}
	return nil
}

func requireCluster(tx *store.Tx, name string) error {
	known, err := tx.ObservedClusters()
	if err != nil || name == "" || slices.Contains(known, name) {
		return err
	}
	return fmt.Errorf("no history of a cluster %q has been recorded; there is some of [%s]", name, strings.Join(known, ", "))
}

// exportBatch also returns when the jobs were last read, for each cluster that has an open run.
func (r *Reader) exportBatch(ctx context.Context, first int64, options ExportOptions) (runs []store.Run, lastRead map[string]time.Time, err error) {
	lastRead = map[string]time.Time{}
	err = r.store.Read(ctx, func(tx *store.Tx) (err error) {
		if runs, err = tx.RunsInRows(first, first+batchSize-1, options.Since, options.Until); err != nil {
			return err
		}
		for i := range runs {
			if _, found := lastRead[runs[i].Cluster]; !found && runs[i].Open() {
				observed, err := jobObservations(tx, runs[i].Cluster)
				if err != nil {
					return err
				}
				lastRead[runs[i].Cluster] = observed.end()
			}
		}
		return nil
	})
	return runs, lastRead, err
}

func (r *Reader) exportRun(write func(*exportRow) error, run store.Run, lastRead time.Time, options ExportOptions) error {
	if run.Open() {
		countUntil(&run, lastRead)
	}
	if options.Cluster != "" && run.Cluster != options.Cluster || run.Ends.Before(options.Since) {
		return nil
	}
	row := runRow(&run, r.zone)
	for _, share := range sharesOrNodes(&run) {
		row.setShare(&run, share)
		if err := write(&row); err != nil {
			return err
		}
	}
	return nil
}

// sharesOrNodes falls back on the bare names, so that every run has a row.
func sharesOrNodes(run *store.Run) []slurmstate.Share {
	if len(run.Shares) > 0 {
		return run.Shares
	}
	names, _ := slurmstate.ExpandHostlist(run.NodeList) // a list that does not expand names no node
	shares := make([]slurmstate.Share, max(1, len(names)))
	for i, name := range names {
		shares[i].Node = name
	}
	return shares
}
