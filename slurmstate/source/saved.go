package source

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/restjson"
	"slurmbot/slurmstate/internal/scontrol"
)

// saved reads files of Slurm's output, anew each time, and tells their kinds by content. Jobs are read with the nodes,
// as each vouches for the other's age and end.
type saved struct {
	*savedFiles
	maxAge time.Duration

	mu sync.Mutex
	// queue is from the latest read, and whole from the latest whose jobs were whole.
	queue slurmstate.QueueContents
	whole *wholeQueue
}

func newSaved(paths []string, maxAge time.Duration) *saved {
	return &saved{savedFiles: &savedFiles{paths: paths}, maxAge: maxAge}
}

const howToSave = `save "scontrol -a -d show node" and "scontrol -a -d show job", or run "slurmbot capture DIR"`

// savedOutput is what one file holds.
type savedOutput struct {
	savedFile
	cluster scontrol.Output
	jobs    scontrol.Jobs
	limits  *savedLimits
}

// savedRead is one read of all the files.
type savedRead struct {
	// outputs is oldest first.
	outputs  []savedOutput
	text     scontrol.Cluster
	contents slurmstate.Contents
	// indexed is the contents, hidden partitions and all, as the jobs' parser wants them.
	indexed *slurmstate.Snapshot
	// nodesFile and jobsFile are the newest of their kind, or nil.
	nodesFile, jobsFile *savedOutput
}

func (s *saved) cluster(ctx context.Context) (slurmstate.Contents, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, err := s.list(ctx)
	if err != nil {
		return slurmstate.Contents{}, err
	}
	read, err := s.readAll(ctx, files, true)
	if err != nil {
		return slurmstate.Contents{}, err
	}
	queue := read.queue()
	if c := &read.contents; !c.HasNodes && !c.HasPartitions && !c.HasReservations && queue.Coverage == slurmstate.NoJobs {
		return slurmstate.Contents{}, read.nothingFound(s.paths, queue.Skipped)
	}
	contents := read.contents
	contents.NodesAt = read.nodesMoment(queue.At)
	contents.Skipped = append(contents.Skipped, read.unreadExtras()...)
	contents.Fault = cmp.Or(read.clusterFault(queue.Jobs), s.ageFault(&read, contents.NodesAt, queue.At))
	s.whole = read.judgeQueue(&queue, s.whole)
	s.queue = queue
	return contents, nil
}

// readAll reads the jobs last, as their parser wants the nodes. With hopeful, a file that starts with a job is read only
// once, unless it turns out to hold more.
func (s *saved) readAll(ctx context.Context, files []savedFile, hopeful bool) (read savedRead, err error) {
	read.outputs = make([]savedOutput, len(files))
	putOff := func(file savedFile) bool {
		return hopeful && file.secret == "" && !file.isPast() && file.startsWithJob()
	}
	for i, file := range files {
		output := &read.outputs[i]
		output.cluster.Found = file.isPast() // it is read when a job is asked for
		if output.savedFile = file; putOff(file) || file.isPast() {
			continue
		}
		if err := s.read(ctx, file.path, func(file savedFile, r *bufio.Reader) (err error) {
			output.savedFile = file // it may have been written since it was listed
			if output.limits = readSavedLimits(file, r); output.limits != nil {
				output.cluster.Found = true
				return nil
			}
			output.cluster, err = readSavedCluster(file, r, &read.text)
			return err
		}); err != nil {
			return read, err
		}
	}
	read.gatherCluster()
	for i, file := range files {
		output := &read.outputs[i]
		if !putOff(file) && !output.cluster.HasJobs {
			continue
		}
		if err := s.read(ctx, file.path, func(file savedFile, r *bufio.Reader) (err error) {
			output.savedFile = file
			output.jobs, err = readSavedJobs(file, r, read.indexed.WithQueue(&slurmstate.Queue{QueueContents: s.queue}), false)
			return err
		}); err != nil {
			return read, err
		}
		if putOff(file) && output.jobs.HasOthers {
			return s.readAll(ctx, files, false)
		}
	}
	return read, nil
}

func (r *savedRead) gatherCluster() {
	var nodes []listing[slurmstate.Node]
	var partitions []listing[slurmstate.Partition]
	var reservations []listing[slurmstate.Reservation]
	c, fromJSON := &r.contents, false
	for i := range r.outputs {
		output := &r.outputs[i]
		more := output.cluster
		if more.HasNodes {
			nodes, r.nodesFile = append(nodes, listing[slurmstate.Node]{more.Nodes, output.at}), output
		}
		if more.HasPartitions {
			_, fromJSON = restjson.Find([]byte(output.head))
			partitions = append(partitions, listing[slurmstate.Partition]{more.Partitions, output.at})
		}
		if more.HasReservations {
			reservations = append(reservations, listing[slurmstate.Reservation]{more.Reservations, output.at})
		}
		if more.HasLicenses {
			c.Licenses, c.HasLicenses = more.Licenses, len(more.Skipped) == 0 && !more.Cut
		}
		c.HasLicenses, c.HasAccounting = c.HasLicenses || more.NoLicenses, c.HasAccounting || more.HasAccounting
		c.Cluster, c.Settings = cmp.Or(more.Cluster, c.Cluster), cmp.Or(more.Settings, c.Settings)
		c.Skipped = append(c.Skipped, more.Skipped...)
	}
	c.HasNodes, c.HasPartitions, c.HasReservations = nodes != nil, partitions != nil, reservations != nil
	c.Nodes, c.NodesAt = newest(nodes, func(n *slurmstate.Node) string { return n.Name }, nil)
	c.Partitions, _ = newest(partitions, func(p *slurmstate.Partition) string { return p.Name }, nil)
	c.Reservations, _ = newest(reservations, func(r *slurmstate.Reservation) string { return r.Name }, nil)
	if fromJSON {
		dropUnlisted(c)
	}
	c.Settings = cmp.Or(r.text.Settings(), c.Settings)
	markPrivate(c, account{privileged: r.nodesFile != nil && r.nodesFile.exempt})
	c.Policy = r.policy()
	all := *c
	all.Site.ShowHidden = true
	r.indexed = slurmstate.NewSnapshot(all)
}

// queue gathers the jobs of all the files.
func (r *savedRead) queue() (queue slurmstate.QueueContents) {
	var outputs []*savedOutput
	for i := range r.outputs {
		read := &r.outputs[i].jobs
		queue.Skipped = append(queue.Skipped, read.Skipped...)
		if read.Found && (len(read.Jobs) > 0 || len(read.Skipped) == 0) {
			outputs = append(outputs, &r.outputs[i])
		}
	}
	slices.SortStableFunc(outputs, func(a, b *savedOutput) int { return a.jobsMoment().Compare(b.jobsMoment()) })
	var listings []listing[slurmstate.Job]
	for _, output := range outputs {
		jobs := slices.DeleteFunc(output.jobs.Jobs, func(j slurmstate.Job) bool { return j.Number == 0 })
		listings, r.jobsFile = append(listings, listing[slurmstate.Job]{withEarlierRuns(jobs), output.jobsMoment()}), output
		if output.private || !output.captured && coverage(r.indexed, jobs, account{}) == slurmstate.OwnJobs {
			queue.Coverage = slurmstate.OwnJobs
		}
		queue.Coverage = cmp.Or(queue.Coverage, slurmstate.AllJobs)
	}
	// How a job ended stays true, however old the record.
	queue.Jobs, queue.At = newest(listings, func(j *slurmstate.Job) uint32 { return j.Number },
		func(j *slurmstate.Job) bool { return j.State.Ended() })
	return queue
}

// copySlack is how long after Slurm printed it a file may have been written, and still be no copy.
const copySlack = time.Minute

// jobsMoment is when the file's jobs were printed. A copy has the time of the copying, but its running jobs tell.
func (o *savedOutput) jobsMoment() time.Time {
	if printed := o.jobs.PrintedAt; !o.captured && !printed.IsZero() && o.at.Sub(printed) > copySlack {
		return printed
	}
	return o.at
}

// nodesMoment takes nodes that were copied together with the jobs to be as old as those, unless they tell of later events.
func (r *savedRead) nodesMoment(jobsAt time.Time) time.Time {
	switch nodes, jobs := r.nodesFile, r.jobsFile; {
	case nodes == nil:
		return cmp.Or(jobsAt, r.outputs[len(r.outputs)-1].at)
	case nodes.captured:
		return r.contents.NodesAt
	case jobs != nil && !jobs.jobsMoment().Equal(jobs.at) && nodes.at.Sub(jobs.at).Abs() <= copySlack &&
		r.text.LastEvent().Sub(jobs.jobsMoment()) <= copySlack:
		return jobs.jobsMoment()
	}
	return r.text.Moment(r.contents.NodesAt)
}

func (s *saved) ageFault(read *savedRead, nodesAt, jobsAt time.Time) error {
	// In output that was put together by hand, the jobs' times are no guide.
	if nodes, jobs := read.nodesFile, read.jobsFile; nodes != nil && jobs != nil && !nodes.cluster.Untrimmed {
		nodesAt, jobsAt = nodes.at, jobs.at
	}
	file, at := read.nodesFile, nodesAt
	if file == nil || !jobsAt.IsZero() && jobsAt.Before(at) {
		file, at = read.jobsFile, jobsAt
	}
	if s.maxAge == 0 || file == nil || time.Since(at) <= s.maxAge {
		return nil
	}
	return fmt.Errorf("the output in %s is too old to tell of the present: check whatever saves or copies it", file.path)
}

func (s *saved) jobs(context.Context, *slurmstate.Snapshot) (slurmstate.QueueContents, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue, nil
}

// job has nobody to ask: the queue holds all that was saved.
func (*saved) job(context.Context, *slurmstate.Snapshot, slurmstate.JobID) ([]slurmstate.Job, error) {
	return nil, nil
}

func (*saved) close() error { return nil }
