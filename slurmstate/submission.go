package slurmstate

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

// What sbatch tests differs from what the scheduler does: it goes by the request as typed, and in an order of its own.
var (
	qosAtSubmission = []LimitName{
		MaxTRESPerAccount, MaxTRESPerUser, GrpTRES, GrpSubmitJobs, MaxTRESMinsPerJob, GrpTRESMins, GrpTRESRunMins, MaxTRESRunMinsPerAccount,
		MaxTRESRunMinsPerUser, MaxWall, GrpWall, MaxTRESPerJob, MaxTRESPerNode, MaxSubmitJobsPerAccount, MaxSubmitJobsPerUser, MinTRESPerJob,
	}
	associationAtSubmission = []LimitName{
		GrpTRES, GrpSubmitJobs, GrpTRESMins, GrpTRESRunMins, GrpWall, MaxTRESPerJob, MaxTRESPerNode, MaxSubmitJobs, MaxTRESMinsPerJob, MaxWall,
	}
)

// atSubmission picks the rules that sbatch looks at, in its order. Without DenyOnLimit those are the limits on
// submitted jobs and, only to give the job a time, those on time.
func (t *terms) atSubmission() (rules []*rule) {
	place := func(r *rule) int {
		if r.kind.QOS {
			return slices.Index(qosAtSubmission, r.Name)
		}
		return slices.Index(associationAtSubmission, r.Name)
	}
	for i := range t.rules {
		r := &t.rules[i]
		// Of a limit on time that is set at several levels, it sees only the lowest.
		hidden := r.isOnTime() && slices.ContainsFunc(rules, func(lower *rule) bool { return lower.LimitKey == r.LimitKey })
		if place(r) >= 0 && !hidden && (t.denies || r.kind.Resource == LimitSubmitted || r.kind.Resource == LimitWallTime) {
			rules = append(rules, r)
		}
	}
	slices.SortStableFunc(rules, func(a, b *rule) int { return cmp.Or(a.level-b.level, place(a)-place(b)) })
	return rules
}

func (r *rule) isOnTime() bool { return r.kind.Measure != "" || r.kind.Resource == LimitWallTime }

// timeGiven is the job's time limit in minutes, and whether it is only the partition's. With none named and no DefaultTime,
// sbatch gives it the most that the limits allow, even where that is over the partition's MaxTime.
func (a *ask) timeGiven() (minutes int, untimed bool) {
	named := cmp.Or(a.want.minutes(), int(a.pool.DefaultTime.Value/time.Minute))
	var allowed int64
	for _, r := range a.terms.submission {
		if named > 0 || !r.isOnTime() || allowed > 0 && !r.kind.QOS && !a.terms.denies {
			continue
		}
		if amount := a.typed(r.TRES); amount > 0 && r.value >= amount {
			allowed = min(cmp.Or(allowed, forever), r.value/amount)
		}
	}
	return min(forever, cmp.Or(named, int(allowed), int(a.pool.MaxTime.Value/time.Minute), forever)), named == 0 && allowed == 0
}

// endless is the minutes of a job without a time limit, as Slurm multiplies them.
const endless = math.MaxUint32

// minutesCounted is the time by which the scheduler multiplies the job's TRES. It takes a job that only the partition
// limits for endless. Such a job's record shows MaxTime, as if it had asked for that.
func (a *ask) minutesCounted() span {
	switch {
	case a.minutes == forever || a.untimed:
		return exactly(endless)
	case a.heldFor != nil && a.heldFor.Measure != "" && a.want.Time == a.pool.MaxTime.Value:
		return span{int64(a.minutes), endless}
	}
	return exactly(int64(a.minutes))
}

// typed is what the request counts as before it has nodes: no whole cores or nodes, and no CPUs for its GPUs by default.
func (a *ask) typed(tres TRES) int64 {
	nodes := int64(a.minNodes)
	gpus := max(int64(a.total.gpus), nodes*int64(a.gpus))
	cpus := max(int64(a.total.tasks)*int64(a.cpusPerTask), nodes*int64(max(a.leastTasks*a.cpusPerTask, a.leastCPUs)), gpus*int64(a.want.CPUsPerGPU))
	name, kind, _ := strings.Cut(a.gres, ":")
	switch license, isLicense := strings.CutPrefix(string(tres), "license/"); {
	case tres == "":
		return 1
	case tres == TRESCPU:
		return cpus
	case tres == TRESNode:
		return nodes
	case tres == TRESMemory:
		return cmp.Or(nodes*int64(a.memory.PerNode), cpus*int64(a.memory.PerCPU), gpus*int64(a.memory.PerGPU))
	case tres == TRESBilling:
		return a.standing.cluster.billing(&a.pool.Partition, a.typed)
	case isLicense:
		return licenseCount(a.want.Licenses, license)
	case tres.counts(name, kind):
		return gpus
	}
	return 0
}

// submit says for which limits sbatch would reject the job.
func (a *ask) submit(t *terms) (out ruling) {
	for _, r := range t.submission {
		asked, used := a.typed(r.TRES), span{}
		switch {
		case r.kind.Resource == LimitSubmitted:
			asked, used = int64(max(1, ArrayTasks(a.want.Array))), r.used
		case !t.denies:
			continue
		case r.isOnTime():
			asked = exactly(asked).times(float64(a.minutes)).least
		case r.kind.Scope == PerNode:
			asked /= int64(a.minNodes)
		}
		out.test(r, nil, exactly(asked), exactly(asked), used)
	}
	for i := range out.failures {
		out.failures[i].rejected = true
	}
	return out
}
