package slurmstate

import (
	"cmp"
	"slices"
	"time"
)

// Coverage says how much of the queue a source could see.
type Coverage uint8

// The coverages. Queue.Whole says whether a job's absence proves anything.
const (
	NoJobs      Coverage = iota // not read (yet), or not in the saved output
	AllJobs                     // everyone's
	OwnJobs                     // PrivateData hides other people's jobs from the account that read them
	TooManyJobs                 // more than may be asked for as JSON, so none were read
)

// QueueContents is one read of the jobs.
type QueueContents struct {
	// At is when the read began. Jobs are read less often than nodes, so it can be well before NodesAt.
	At       time.Time
	Coverage Coverage
	Jobs     []Job
	// Skipped lists the job records that could not be read.
	Skipped []Skip
	// Unverified is set where a live source could not guard against a job whose text imitates another's record.
	Unverified bool
	// Failure is why the latest read failed, if it did. Jobs is then from an earlier one or, with none, the part that
	// could be read.
	Failure error
}

// Queue is the jobs of a cluster, indexed. It is immutable, and successive snapshots share one until jobs are read anew.
type Queue struct {
	QueueContents
	// byNumber is in order. A map of lists would take several times the memory.
	byNumber []numbered
	byNode   map[string][]Tenant
	waiting  []*Job
	cleaning map[string][]*Job

	masking *masking
	// real is the queue behind a masked one, and unmasked the login whose jobs show through.
	real     *Queue
	unmasked string
}

// numbered says that someone who types the number may mean the job at that place in Jobs.
type numbered struct {
	number, at uint32
}

// Tenant is a job on a node. Share is nil where Slurm names the node without saying what the job holds there.
type Tenant struct {
	Job   *Job
	Share *Share
}

// Held is the job's share, with unknown figures where Slurm gave none.
func (t Tenant) Held() *Share { return cmp.Or(t.Share, &Share{}) }

// NewQueue indexes jobs.
func NewQueue(contents QueueContents) *Queue {
	q := &Queue{
		QueueContents: contents,
		byNumber:      make([]numbered, 0, len(contents.Jobs)),
		byNode:        map[string][]Tenant{},
		cleaning:      map[string][]*Job{},
		masking:       &masking{},
	}
	for i := range q.Jobs {
		job := &q.Jobs[i]
		if job.ID != (JobID{}) {
			q.byNumber = append(q.byNumber, numbered{job.ID.Number, uint32(i)})
			if job.Number != job.ID.Number {
				q.byNumber = append(q.byNumber, numbered{job.Number, uint32(i)})
			}
		}
		if job.CleaningUp {
			names, _ := ExpandHostlist(job.NodeList) // a list that does not expand names no node
			for _, name := range names {
				q.cleaning[name] = append(q.cleaning[name], job)
			}
		}
		switch {
		case job.State.Waiting():
			q.waiting = append(q.waiting, job)
		case job.State.Active():
			q.addTenant(job)
		}
	}
	slices.SortFunc(q.byNumber, func(a, b numbered) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.at, b.at)) })
	return q
}

func (q *Queue) addTenant(job *Job) {
	for i := range job.Shares {
		share := &job.Shares[i]
		q.byNode[share.Node] = append(q.byNode[share.Node], Tenant{job, share})
	}
	if len(job.Shares) == 0 {
		names, _ := ExpandHostlist(job.NodeList) // a list that does not expand names no node
		for _, name := range names {
			q.byNode[name] = append(q.byNode[name], Tenant{Job: job})
		}
	}
}

// Failed returns the same jobs, marked with why they could not be read anew.
func (q *Queue) Failed(why error) *Queue {
	failed := *q
	failed.Failure = why
	return &failed
}

// Gap is why a queue is not everyone's jobs as they are now.
type Gap uint8

// The gaps, of which a queue reports the first that it has.
const (
	NoGap       Gap = iota
	JobsStale       // the latest read failed
	JobsNotRead     // see Coverage for these three
	JobsTooMany
	JobsHidden
	JobsSkipped // a record could not be read
)

// Gap says why the queue is not whole, if it is not.
func (q *Queue) Gap() Gap {
	switch {
	case q.Failure != nil:
		return JobsStale
	case q.Coverage == NoJobs:
		return JobsNotRead
	case q.Coverage == TooManyJobs:
		return JobsTooMany
	case q.Coverage == OwnJobs:
		return JobsHidden
	case len(q.Skipped) > 0:
		return JobsSkipped
	}
	return NoGap
}

// Whole reports whether a count of the jobs is the true count, and a job's absence proves that it has gone.
func (q *Queue) Whole() bool { return q.Gap() == NoGap }

// Listed reports whether there is a list of jobs at all, whole or not.
func (q *Queue) Listed() bool { return q.Coverage == AllJobs || q.Coverage == OwnJobs }

// Find returns the records that someone who types id means.
func (q *Queue) Find(id JobID) []*Job {
	if q.unmasked != "" {
		return slices.DeleteFunc(q.real.Find(id), func(job *Job) bool { return job.User != q.unmasked })
	}
	var jobs []*Job
	i, _ := slices.BinarySearchFunc(q.byNumber, id.Number, func(n numbered, number uint32) int { return cmp.Compare(n.number, number) })
	for ; i < len(q.byNumber) && q.byNumber[i].number == id.Number; i++ {
		if job := &q.Jobs[q.byNumber[i].at]; job.Matches(id) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// Copies returns the records themselves, for those who keep them apart from the queue.
func Copies(records []*Job) []Job {
	var jobs []Job
	for _, job := range records {
		jobs = append(jobs, *job)
	}
	return jobs
}

// On returns the active jobs on a node.
func (q *Queue) On(node string) []Tenant {
	tenants, copied := q.byNode[node], false
	for i := 0; q.unmasked != "" && i < len(tenants); i++ {
		if job := q.Seen(tenants[i].Job); job != tenants[i].Job {
			if !copied {
				tenants, copied = slices.Clone(tenants), true
			}
			tenants[i].Job = job
		}
	}
	return tenants
}

// CleaningUpOn returns the ended jobs that a node still finishes. No job starts there meanwhile.
func (q *Queue) CleaningUpOn(node string) []*Job { return q.allSeen(q.cleaning[node]) }

// Waiting returns the jobs that have not started.
func (q *Queue) Waiting() []*Job { return q.allSeen(q.waiting) }

func (q *Queue) allSeen(jobs []*Job) []*Job {
	if q.unmasked == "" {
		return jobs
	}
	seen := make([]*Job, len(jobs))
	for i, job := range jobs {
		seen[i] = q.Seen(job)
	}
	return seen
}
