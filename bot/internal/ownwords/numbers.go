package ownwords

import (
	"slices"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// settleNumber tells a job's id from a count.
func (f *finder) settleNumber(ts terms, i int) {
	t := &ts[i]
	if t.role != number {
		return
	}
	counted := ts.counted(i) != nil
	switch previous := ts.before(i, "number no id"); {
	case t.word == "one" && !counted:
		t.role = ""
	case t.Job.Number == 0 || ts.at(i-1).among("top page"):
	case ts.before(i, "of").among("instead than") && ts[:i].has(number): // 4 gpus instead of 8
	case previous.among("job jobid jid") && previous.ends == 0 && (!counted || f.isJob(t.Job)) || previous.word == "jobs" && !counted:
		t.role = jobID
	case counted && ts.at(i+1).means(grammar.Job):
		t.role = jobID
	case counted || f.learning:
	case ts.before(i, "and or job").is(jobID) || f.isJob(t.Job) && ts.after(i, "and or").is(number, jobID) && f.isJob(ts.after(i, "and or").Job) || t.Number >= 1000:
		t.role = jobID
	default:
		odds := 0.02
		if t.Number > 16 {
			odds = 1
		}
		if f.isJob(t.Job) {
			odds *= 20
		}
		t.role = f.likeliest(ts, i, []reading{{role: number, odds: 1}, {role: jobID, odds: odds}}).role
	}
}

func (f *finder) isJob(id slurmstate.JobID) bool {
	return slices.ContainsFunc(f.clusters, func(c facts.Cluster) bool { return len(c.Snapshot.Queue.Find(id)) > 0 })
}

// counted returns the thing that a number counts, or nil.
func (ts terms) counted(i int) *term {
	const passed = "x free idle unused spare open available more extra whole full entire empty exclusive mpi openmp physical compute of the those these nvidia big"
	for at := i + 1; at < len(ts) && ts[at-1].ends == 0; at++ {
		switch t := &ts[at]; {
		case t.is(gpuType, license) || t.role == "" && t.means(grammar.GPU, grammar.CPU, grammar.Node, nodes, grammar.Tasks, jobs):
			return t
		case !t.among(passed) && !t.is(size, feature) && !t.negated && !t.means(except):
			return nil
		}
	}
	return nil
}

// unitOf is what a number counts, which is GPUs unless it says. It is "" for any other term.
func (ts terms) unitOf(i int) string {
	switch thing := ts.counted(i); {
	case ts[i].role != number:
		return ""
	case thing == nil || thing.is(gpuType):
		return "gpu"
	default:
		return unitWords[thing.sense]
	}
}
