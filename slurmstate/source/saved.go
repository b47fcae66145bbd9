package source

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

// saved reads files of Slurm's output, anew each time, and tells their kinds by content.
type saved struct{ *savedFiles }

func newSaved(paths []string) saved { return saved{&savedFiles{paths: paths}} }

const howToSave = `save "scontrol -a -d show node" and "scontrol -a -d show job", or run "slurmbot capture DIR"`

func (s saved) cluster(ctx context.Context) (slurmstate.Contents, error) {
	var text scontrol.Cluster
	var fromJSON slurmstate.Contents
	var nodesFile, otherFile savedFile
	var unread []string
	err := s.each(ctx, func(file savedFile, r *bufio.Reader) error {
		hadNodes := text.Contents().HasNodes || fromJSON.HasNodes
		doc, isJSON, err := readJSON(r, nil)
		merge(&fromJSON, doc.Contents)
		found := doc.HasNodes || doc.HasPartitions || doc.HasReservations
		if !isJSON && file.secret == "" { // one with a secret holds jobs, whose text may imitate anything
			found, err = text.Read(r)
		}
		switch {
		case found && !hadNodes:
			nodesFile = file
		case !found:
			otherFile, unread = file, append(unread, file.path)
		}
		return err
	})
	if err != nil {
		return slurmstate.Contents{}, err
	}
	contents := text.Contents()
	merge(&contents, fromJSON)
	if nodesFile.path == "" {
		queue, err := s.jobs(ctx, slurmstate.NewSnapshot(contents))
		if err != nil {
			return contents, err
		}
		if queue.Coverage == slurmstate.NoJobs {
			return contents, nothingIn(cmp.Or(strings.Join(unread, ", "), strings.Join(s.paths, ", ")), otherFile, append(contents.Skipped, queue.Skipped...))
		}
		nodesFile.at = queue.At
	}
	contents.NodesAt = nodesFile.at
	if !nodesFile.captured {
		contents.NodesAt = text.Moment(nodesFile.at)
	}
	markPrivate(&contents, account{privileged: nodesFile.exempt})
	return contents, nil
}

// nothingIn says why files gave no record, and what to save instead.
func nothingIn(names string, last savedFile, skipped []slurmstate.Skip) error {
	switch {
	case len(skipped) > 0:
		return fmt.Errorf("%.200s holds no whole record (%s): %s", names, skipped[0], howToSave)
	case last.lookalike != "":
		return fmt.Errorf("%s looks like the output of %s, which tells too little: %s", last.path, last.lookalike, howToSave)
	}
	return fmt.Errorf("%.200s holds no output of scontrol: %s", names, howToSave)
}

func (s saved) jobs(ctx context.Context, last *slurmstate.Snapshot) (slurmstate.QueueContents, error) {
	var queue slurmstate.QueueContents
	private := false
	err := s.each(ctx, func(file savedFile, r *bufio.Reader) error {
		read, err := readSavedJobs(file, r, last)
		queue.Skipped = append(queue.Skipped, read.Skipped...)
		if !read.Found || len(read.Jobs) == 0 && len(read.Skipped) > 0 {
			return err
		}
		if queue.Jobs == nil {
			queue.Jobs = read.Jobs
		} else {
			queue.Jobs = append(queue.Jobs, read.Jobs...)
		}
		queue.Coverage, queue.At = slurmstate.AllJobs, earlier(queue.At, file.at)
		private = private || file.private || !file.captured && coverage(last, read.Jobs, account{}) == slurmstate.OwnJobs
		return nil
	})
	if private {
		queue.Coverage = slurmstate.OwnJobs
	}
	queue.Jobs = withoutRepeats(queue.Jobs)
	return queue, err
}

func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

// withoutRepeats keeps the first record of each job, as one job's output is often saved beside the whole queue's.
func withoutRepeats(jobs []slurmstate.Job) []slurmstate.Job {
	seen := make(map[uint32]bool, len(jobs))
	return slices.DeleteFunc(jobs, func(j slurmstate.Job) bool {
		repeat := seen[j.Number] || j.Number == 0
		seen[j.Number] = true
		return repeat
	})
}

// job and finishedJob have nobody to ask: the queue holds all that was saved.
func (saved) job(context.Context, *slurmstate.Snapshot, slurmstate.JobID) ([]slurmstate.Job, error) {
	return nil, nil
}

func (saved) finishedJob(context.Context, *slurmstate.Snapshot, slurmstate.JobID) ([]slurmstate.Job, error) {
	return nil, nil
}

func (saved) close() error { return nil }
