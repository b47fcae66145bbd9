package ownwords

import (
	"slices"
	"strings"
	"unicode"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// mostSearched is the most jobs among which one is picked by its description, or by a part of its name.
const mostSearched = 200

func newest(jobs []*slurmstate.Job) []*slurmstate.Job { return jobs[max(0, len(jobs)-mostSearched):] }

// ownName is the name of one of the asker's jobs.
type ownName struct {
	name  string
	parts []string
}

// jobsOf returns a login's jobs in the queue, and those that have lately left it.
func jobsOf(c facts.Cluster, login string) []*slurmstate.Job {
	return withEnded(c, c.Snapshot.Queue.OfUser(login), func(job *slurmstate.Job) bool { return job.User == login })
}

// jobsNamed is jobsOf for a name.
func jobsNamed(c facts.Cluster, name string) []*slurmstate.Job {
	return withEnded(c, c.Snapshot.Queue.Named(name), func(job *slurmstate.Job) bool { return strings.EqualFold(job.Name, name) })
}

func withEnded(c facts.Cluster, jobs []*slurmstate.Job, keep func(*slurmstate.Job) bool) []*slurmstate.Job {
	for i := 0; c.Ended != nil && i < len(c.Ended.Jobs); i++ {
		if job := &c.Ended.Jobs[i]; keep(job) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (f *finder) isJobName(name string) bool {
	return slices.ContainsFunc(f.clusters, func(c facts.Cluster) bool { return len(jobsNamed(c, name)) > 0 })
}

func (f *finder) isOwnJobName(name string) bool {
	return slices.ContainsFunc(f.clusters, func(c facts.Cluster) bool {
		return slices.ContainsFunc(jobsNamed(c, name), func(job *slurmstate.Job) bool { return job.User == c.Login })
	})
}

func (f *finder) ownNames() []ownName {
	if f.own != nil {
		return f.own
	}
	f.own = []ownName{}
	seen := map[string]bool{}
	for _, c := range f.clusters {
		for _, job := range slices.Backward(newest(jobsOf(c, c.Login))) {
			if !seen[job.Name] {
				seen[job.Name], f.own = true, append(f.own, ownName{job.Name, partsOfName(job.Name)})
			}
		}
	}
	return f.own
}

// isNameAfterOwner holds for the name, or a part of it, in "my jupyter" and "priya's diffusion thing".
func (f *finder) isNameAfterOwner(ts terms, i int) bool {
	owner, t := ts.at(i-1), &ts[i]
	if owner.role != user && owner.word != "my" || owner.ends != 0 || t.sense != "" && (t.sense != grammar.Job || t.word == "job") {
		return false
	}
	return slices.ContainsFunc(f.clusters, func(c facts.Cluster) bool {
		login, _ := f.known.Login(owner.Text)
		if owner.role != user {
			login = c.Login
		}
		return slices.ContainsFunc(newest(jobsOf(c, login)), func(job *slurmstate.Job) bool {
			return strings.EqualFold(job.Name, t.word) || (!f.isEveryday(t.word) || f.isRare(t.word)) && isPartOfName(t.word, job.Name)
		})
	})
}

// isOthersJobPart holds for the orca of "the orca job", where someone has an orca_freq.
func (f *finder) isOthersJobPart(ts terms, i int) bool {
	return ts.at(i-1).among("the that") && (ts.at(i+1).means(grammar.Job, jobs) || ts.at(i+1).word == "run") &&
		slices.ContainsFunc(f.clusters, func(c facts.Cluster) bool {
			return slices.ContainsFunc(newestOfAll(c), func(job *slurmstate.Job) bool { return isPartOfName(ts[i].word, job.Name) })
		})
}

// newestOfAll is newest for everyone's jobs, as the audience may see them.
func newestOfAll(c facts.Cluster) (found []*slurmstate.Job) {
	all := c.Snapshot.Queue.Jobs
	for i := max(0, len(all)-mostSearched); i < len(all); i++ {
		found = append(found, c.Snapshot.Queue.Seen(&all[i]))
	}
	return found
}

// isOwnJobPart holds for the llama of llama-ft-seed1.
func (f *finder) isOwnJobPart(word string) bool {
	return slices.ContainsFunc(f.ownNames(), func(own ownName) bool { return isAmongParts(word, own.parts) })
}

func partsOfName(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

// isAmongParts also holds for a longer form of a part, as people say "the evaluation" of a job called eval.
func isAmongParts(word string, parts []string) bool {
	const shortestStem = 4
	return len(word) > 1 && slices.ContainsFunc(parts, func(part string) bool {
		return part == word || len(part) >= shortestStem && strings.HasPrefix(word, part)
	})
}

// isPartOfName holds for resnet, v2 and resnet50 in resnet50_v2, and not for seed1 in seed12.
func isPartOfName(word, name string) bool {
	word, name = strings.ToLower(word), strings.ToLower(name)
	if !strings.Contains(name, word[:min(len(word), 2)]) {
		return false
	}
	if !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return isAmongParts(word, partsOfName(name))
	}
	_, after, found := strings.Cut(name, word)
	return found && (after == "" || !unicode.IsDigit(rune(after[0])))
}

// joinJobNames makes one term of the name of one of the asker's jobs that has spaces.
func (f *finder) joinJobNames(ts terms) terms {
	for _, own := range f.ownNames() {
		name := strings.Fields(strings.ToLower(own.name))
		for i := 0; len(name) > 1 && i+len(name) <= len(ts); i++ {
			if slices.EqualFunc(ts[i:i+len(name)], name, func(t term, word string) bool { return t.word == word }) {
				ts[i].Text, ts[i].role, ts[i].ends = own.name, jobName, ts[i+len(name)-1].ends
				ts = slices.Delete(ts, i+1, i+len(name))
			}
		}
	}
	return ts
}
