package jobs

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// jobList answers "my jobs", "failed jobs user bob", "queue gpu" and "pending".
type jobList struct {
	asked Jobs
	question.Sight
	given facts.Facts
	// rows has the running jobs, longest first, and then the waiting ones in the scheduler's order; or else ended ones,
	// the latest first. So has failed, which a first look has besides.
	rows, failed []listedJob
	// The counts take in each of an array's tasks, and the withheld jobs, which have no row.
	running, suspended, cleaning, waiting, ended, withheld int
	// held is what the running jobs hold, and wanted what the waiting ones ask for.
	held, wanted amounts
	line         waitingLine
	// anyType counts the jobs that are left out as they name no type of GPU, and unseen those whose outcome nobody saw.
	anyType, unseen int
	// unstarted counts the waiting jobs that a list of those that ran leaves out.
	unstarted   int
	unknownUser bool
}

type listedJob struct {
	cluster *facts.Cluster
	*slurmstate.Job
	need need
	// behind is the job that cannot start, if this one only waits for it.
	behind *slurmstate.Job
}

type amounts struct {
	cpus, gpus  int
	gpusUnknown bool
	// sharing counts the jobs that hold shards or MPS.
	sharing int
}

func (a *amounts) add(job *slurmstate.Job) {
	a.cpus, a.gpus = a.cpus+job.Count()*job.Size.CPUs, a.gpus+job.Count()*job.Size.TotalGPUs()
	a.gpusUnknown = a.gpusUnknown || job.Size.GPUsUnknown
	if sharesGPU(job) {
		a.sharing++
	}
}

func sharesGPU(job *slurmstate.Job) bool {
	return slices.ContainsFunc(job.Shares, func(s slurmstate.Share) bool { return s.SharesGPU() })
}

// waitingLine counts the waiting jobs by what keeps them, and has the longest wait of those that lack only room.
type waitingLine struct {
	byClass map[slurmstate.WaitClass]int
	longest time.Duration
}

func (w *waitingLine) add(job *slurmstate.Job, now time.Time) {
	class := job.WaitClass()
	w.byClass[class] += job.Count()
	if class == slurmstate.WaitsForRoom && job.FreeToStart(now) {
		w.longest = max(w.longest, now.Sub(job.Eligible))
	}
}

// queuedAndRecorded yields each job once. Of one that has ended, the record keeps the GPU types that Slurm drops.
func queuedAndRecorded(c *facts.Cluster) iter.Seq[*slurmstate.Job] {
	return func(yield func(*slurmstate.Job) bool) {
		recorded := map[*slurmstate.Job]bool{}
		for i := 0; c.Ended != nil && i < len(c.Ended.Jobs); i++ {
			run := &c.Ended.Jobs[i]
			listed := c.Snapshot.Queue.Find(slurmstate.JobID{Number: run.Number})
			at := slices.IndexFunc(listed, func(job *slurmstate.Job) bool {
				return job.Number == run.Number && job.User == run.User && (job.Restarts > run.Restarts || job.Submitted.Equal(run.Submitted))
			})
			if at >= 0 {
				if job := listed[at]; job.State != run.State || !job.Ends.Equal(run.Ends) || job.CleaningUp {
					continue
				}
				recorded[listed[at]] = true
			}
			if !yield(run) {
				return
			}
		}
		for job := range c.Snapshot.Queue.All() {
			if (len(recorded) == 0 || !recorded[job]) && !yield(job) {
				return
			}
		}
	}
}

func newJobList(q Jobs, sight question.Sight, given facts.Facts) *jobList {
	l := &jobList{asked: q, Sight: sight, given: given, line: waitingLine{byClass: map[slurmstate.WaitClass]int{}}}
	owners, place, gpus := q.owners(), slurmstate.ScopeOf(q.Partition, "", nil), slurmstate.Scope{GPUType: q.GPUType}
	for at := range given.Clusters {
		c := &given.Clusters[at]
		deadEnds := slurmstate.NewDeadEnds(c.Snapshot.Queue.Find)
		for job := range queuedAndRecorded(c) {
			switch {
			case !owners.Match(c, job) || !place.HasJob(job) || q.Except.has(c, job) || q.Name != "" && !strings.EqualFold(job.Name, q.Name):
			case q.WithGPUs && job.Size.TotalGPUs() == 0 && !job.Size.GPUsUnknown && !sharesGPU(job):
			case gpus.HasJob(job):
				l.add(listedJob{cluster: c, Job: job}, deadEnds)
			case (q.lists(job) || l.stillRuns(c, job) || l.endedAs(q.Ended, c, job)) && slices.ContainsFunc(job.Size.GPUs, func(g slurmstate.GPUCount) bool { return g.Type == "" }):
				l.anyType += job.Count()
			}
		}
	}
	slices.SortFunc(l.failed, compareEnded)
	switch {
	case q.Ended != "":
		slices.SortFunc(l.rows, compareEnded)
	case q.ByEnd:
		slices.SortStableFunc(l.rows, func(a, b listedJob) int { return slurmstate.CompareDeadlines(a.Job, b.Job) })
	default:
		slices.SortFunc(l.rows, func(a, b listedJob) int { return compareListed(a.Job, b.Job) })
	}
	return l
}

func (l *jobList) now(c *facts.Cluster) time.Time {
	return c.Snapshot.AsOf(l.given.Now).In(l.given.Now.Location())
}

// lists reports whether a job of the queue is in a state that was asked for.
func (q Jobs) lists(job *slurmstate.Job) bool {
	switch {
	case q.Ended != "":
		return false
	case q.Held:
		return job.State.Waiting() && job.WaitClass() == slurmstate.WaitsOnHold
	case job.State.Waiting():
		return q.anyState() || q.Waiting
	case job.CleaningUp || job.State == slurmstate.JobSuspended:
		return q.anyState()
	}
	return job.State.Active() && (q.anyState() || q.Running)
}

func (l *jobList) endedAs(ending Ending, c *facts.Cluster, job *slurmstate.Job) bool {
	from, to := l.asked.period().Bounds(l.now(c))
	toNow := !to.Before(l.now(c)) // the cluster's clock may be ahead of ours
	switch {
	case ending == "" || !job.State.Ended() && job.State != "" || job.Ends.Before(from):
		return false
	case job.Ends.Before(to) || toNow:
		return ending.takes(job)
	}
	return ending == Ran && job.RunTime(job.Ends).Known && job.Started.Before(to)
}

// stillRuns reports whether a job that has not ended is among those that ran in the period.
func (l *jobList) stillRuns(c *facts.Cluster, job *slurmstate.Job) bool {
	if l.asked.Ended != Ran || !job.State.Active() && job.State != slurmstate.JobCompleting {
		return false
	}
	_, to := l.asked.period().Bounds(l.now(c))
	return job.Started.Before(to) || !to.Before(l.now(c))
}

func (l *jobList) add(row listedJob, deadEnds slurmstate.DeadEnds) {
	q, job, withheld := l.asked, row.Job, row.ID == slurmstate.JobID{}
	if withheld && q.Ended != "" { // history gives none of these, so the few that Slurm still lists would pass for all
		return
	}
	if q.firstLook() && l.endedAs(Failed, row.cluster, job) {
		l.failed = append(l.failed, row)
	}
	switch {
	case l.endedAs(q.Ended, row.cluster, job):
		l.ended += job.Count()
	case job.State == "":
		l.unseen++
		return
	case !q.lists(job) && !l.stillRuns(row.cluster, job):
		if q.Ended == Ran && job.State.Waiting() {
			l.unstarted += job.Count()
		}
		return
	case job.State.Waiting():
		l.waiting += job.Count()
		l.wanted.add(job)
		l.line.add(job, l.now(row.cluster))
	case job.CleaningUp:
		l.cleaning++
	case job.State == slurmstate.JobSuspended:
		l.suspended++
	default:
		l.running++
		l.held.add(job)
	}
	if withheld {
		l.withheld += job.Count()
		return
	}
	row.judge(deadEnds, l.now(row.cluster))
	l.rows = append(l.rows, row)
}

func (l *jobList) total() int { return l.running + l.suspended + l.cleaning + l.waiting + l.ended }

func compareListed(a, b *slurmstate.Job) int {
	switch aWaits, bWaits := a.State.Waiting(), b.State.Waiting(); {
	case aWaits && bWaits:
		return slurmstate.CompareWaiting(a, b)
	case aWaits:
		return 1
	case bWaits:
		return -1
	}
	return cmp.Or(a.Started.Compare(b.Started), compareIDs(a, b))
}

func compareEnded(a, b listedJob) int {
	return cmp.Or(b.Ends.Compare(a.Ends), compareIDs(a.Job, b.Job))
}

func compareIDs(a, b *slurmstate.Job) int {
	return cmp.Or(cmp.Compare(a.ID.Number, b.ID.Number), cmp.Compare(a.ID.Index, b.ID.Index))
}

type listedJSON struct {
	jobJSON
	Attention slurmstate.Optional[string] `json:"attention"`
}

func (l *jobList) rowsJSON(rows []listedJob) []listedJSON {
	jobs := make([]listedJSON, len(rows))
	for i, row := range rows {
		jobs[i] = listedJSON{newJobJSON(row.cluster.Name, row.Job, l.now(row.cluster)).withGPUUse(row.cluster.Snapshot, row.Job), slurmstate.UnlessZero(needs[row.need].key)}
	}
	return jobs
}

func (l *jobList) MarshalJSON() ([]byte, error) {
	var failed []listedJSON
	if l.asked.firstLook() {
		failed = l.rowsJSON(l.failed)
	}
	var from, to time.Time
	if l.asked.firstLook() || l.asked.Ended != "" {
		from, to = l.bounds()
	}
	return json.Marshal(struct {
		Jobs       []listedJSON                   `json:"jobs"`
		Running    int                            `json:"running"`
		Suspended  int                            `json:"suspended"`
		Cleaning   int                            `json:"cleaning_up"`
		Waiting    int                            `json:"waiting"`
		Ended      int                            `json:"ended"`
		Withheld   int                            `json:"withheld"`
		Complete   bool                           `json:"complete"`
		HeldCPUs   int                            `json:"held_cpus"`
		HeldGPUs   slurmstate.Optional[int]       `json:"held_gpus"`
		Failed     []listedJSON                   `json:"failed"`
		EndedSince slurmstate.Optional[time.Time] `json:"recorded_since"`
		From       slurmstate.Optional[time.Time] `json:"from"`
		To         slurmstate.Optional[time.Time] `json:"to"`
	}{
		l.rowsJSON(l.rows), l.running, l.suspended, l.cleaning, l.waiting, l.ended, l.withheld, !l.Partial,
		l.held.cpus, slurmstate.KnownIf(l.held.gpus, !l.held.gpusUnknown), failed, slurmstate.UnlessZero(l.recordedSince()),
		slurmstate.UnlessZero(from), slurmstate.UnlessZero(to),
	})
}
