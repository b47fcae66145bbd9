package ownwords

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// candidate is a job that could be meant. An array or a heterogeneous job is one.
type candidate struct {
	*slurmstate.Job
	// place is the words that name its cluster, where there are several.
	place string
	own   bool
}

func (c candidate) id() string { return fmt.Sprint(c.ID.Number) }

// search is the words that pick out a job.
type search struct {
	owner, name string
	// anyones is set where a name is given with no owner.
	anyones bool
}

// candidates returns the jobs of that owner and name. The asker's own come before others' of the same name.
func (d *draft) candidates(s search) []candidate {
	if found, done := d.searches[s]; done {
		return found
	}
	find := func(jobsOn func(facts.Cluster) []*slurmstate.Job, keep func(facts.Cluster, *slurmstate.Job) bool) (found []candidate) {
		for _, c := range d.clusters {
			if d.names(cluster) && !strings.EqualFold(d.firstNamed(cluster), c.Name) {
				continue
			}
			place, last := onlyIf(len(d.clusters) > 1, grammar.OnCluster(c.Name)), &slurmstate.Job{}
			for _, job := range slices.Backward(jobsOn(c)) {
				if len(found) > mostSearched && job.ID.Number < last.ID.Number { // enough to know that they are many, and the last
					break
				}
				// An array's tasks that run are alike.
				if alike := job.ID.Form == slurmstate.ArrayTask && job.ID.Number == last.ID.Number && job.State == last.State; !alike && keep(c, job) {
					found, last = append(found, candidate{job, place, job.User == c.Login}), job
				}
			}
		}
		return found
	}
	owned := func(c facts.Cluster) []*slurmstate.Job { return jobsOf(c, cmp.Or(s.owner, c.Login)) }
	named := func(c facts.Cluster) []*slurmstate.Job { return jobsNamed(c, s.name) }
	everyones := func(facts.Cluster, *slurmstate.Job) bool { return true }
	var found []candidate
	if s.name == "" {
		found = find(owned, everyones)
	} else if found = find(named, func(c facts.Cluster, job *slurmstate.Job) bool { return job.User == cmp.Or(s.owner, c.Login) }); s.anyones &&
		(len(found) == 0 || d.says(grammar.Who)) {
		found = find(named, everyones)
	}
	if typed := strings.ToLower(s.name); len(found) == 0 && typed != "" {
		found = find(func(c facts.Cluster) []*slurmstate.Job { return newest(owned(c)) }, func(_ facts.Cluster, job *slurmstate.Job) bool {
			return isPartOfName(typed, job.Name) || len(typed) > 4 && grammar.OneTypoApart(typed, strings.ToLower(job.Name))
		})
	}
	if len(found) == 0 && s.anyones {
		found = find(newestOfAll, func(_ facts.Cluster, job *slurmstate.Job) bool { return isPartOfName(s.name, job.Name) })
	}
	d.searches[s] = found
	return found
}

// described keeps the jobs that fit what is said of the job. A word that fits none is about something else, as the node
// is in "is my job on hop01", unless it stands right before "job".
func (d *draft) described(found []candidate) []candidate {
	tried := map[string]bool{}
	for i := range d.terms {
		t := &d.terms[i]
		adjective := d.after(i, "gpu").means(grammar.Job, jobs) || d.at(i+1).among("run one")
		holds := describing(t, adjective)
		if holds == nil && t.role == "" && t.sense == "" && d.at(i-1).among("the my") { // the relaxation
			holds = describing(t, true)
		}
		if counted := d.counted(i); t.role == number && counted != nil && (counted.is(gpuType) || counted.means(grammar.GPU)) {
			holds = func(job *slurmstate.Job) bool { return job.Size.TotalGPUs() == t.Number }
		}
		if holds == nil || tried[t.word] {
			continue
		}
		tried[t.word] = true
		if kept := narrowed(found, func(job *slurmstate.Job) bool { return holds(job) != t.negated }); len(kept) > 0 || adjective && t.is(gpuType, partition, node) {
			found = kept
		}
	}
	return found
}

func describing(t *term, adjective bool) func(*slurmstate.Job) bool {
	switch {
	case t.role == gpuType:
		return slurmstate.ScopeOf("", t.Text, nil).HasJob
	case t.role == partition:
		return slurmstate.ScopeOf(t.Text, "", nil).HasJob
	case t.role == node:
		return func(job *slurmstate.Job) bool {
			return slices.ContainsFunc(job.Shares, func(share slurmstate.Share) bool { return strings.EqualFold(share.Node, t.Text) })
		}
	case t.means(array):
		return func(job *slurmstate.Job) bool { return job.ID.Form == slurmstate.ArrayTask || job.Tasks.String() != "" }
	case t.means(held):
		return isHeld.holds
	case t.word == "notebook":
		return func(job *slurmstate.Job) bool {
			return isPartOfName("jupyter", job.Name) || isPartOfName(t.word, job.Name)
		}
	case !adjective:
	case t.means(grammar.GPU):
		return func(job *slurmstate.Job) bool { return job.Size.TotalGPUs() > 0 }
	case t.means(grammar.CPU):
		return func(job *slurmstate.Job) bool { return job.Size.TotalGPUs() == 0 }
	case t.means(grammar.Pending):
		return isWaiting.holds
	case t.means(grammar.Running):
		return isRunning.holds
	case t.means(failed):
		return hasFailed.holds
	case t.role == "" && !t.among("job the"): // my training job
		return func(job *slurmstate.Job) bool {
			return isPartOfName(t.word, job.Name)
		}
	}
	return nil
}

func narrowed(found []candidate, keep func(*slurmstate.Job) bool) []candidate {
	return slices.DeleteFunc(slices.Clone(found), func(c candidate) bool { return !keep(c.Job) })
}

// grouped keeps one record of each job, in the order of submission.
func grouped(found []candidate) []candidate {
	type key struct {
		place  string
		number uint32
	}
	seen := map[key]bool{}
	found = slices.DeleteFunc(slices.Clone(found), func(c candidate) bool {
		again := seen[key{c.place, c.ID.Number}]
		seen[key{c.place, c.ID.Number}] = true
		return again
	})
	slices.SortFunc(found, bySubmission)
	return found
}

func bySubmission(a, b candidate) int {
	return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID.Number, b.ID.Number))
}
