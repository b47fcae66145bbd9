package slurmstate

import (
	"slices"
	"strings"
	"sync"
)

// nameIndex finds jobs by one of their names, in any case of letters. It is built for the first who asks.
type nameIndex struct {
	once sync.Once
	jobs map[string][]*Job
}

func (x *nameIndex) find(jobs []Job, nameOf func(*Job) string, name string) []*Job {
	x.once.Do(func() {
		x.jobs = map[string][]*Job{}
		for i := range jobs {
			if key := strings.ToLower(nameOf(&jobs[i])); key != "" {
				x.jobs[key] = append(x.jobs[key], &jobs[i])
			}
		}
	})
	return slices.Clip(x.jobs[strings.ToLower(name)])
}

// OfUser returns a login's jobs. Like OfAccount and Named, it ignores case, and its result must not be changed.
func (q *Queue) OfUser(login string) []*Job {
	if q.unmasked != "" && !strings.EqualFold(login, q.unmasked) {
		return nil
	}
	return q.findBy(func(m *masking) *nameIndex { return &m.byUser }, func(job *Job) string { return job.User }, login)
}

// OfAccount returns the jobs that are charged to an account.
func (q *Queue) OfAccount(account string) []*Job {
	return q.findBy(func(m *masking) *nameIndex { return &m.byAccount }, func(job *Job) string { return job.Account }, account)
}

// Named returns the jobs of that name.
func (q *Queue) Named(name string) []*Job {
	return q.findBy(func(m *masking) *nameIndex { return &m.byName }, func(job *Job) string { return job.Name }, name)
}

func (q *Queue) findBy(index func(*masking) *nameIndex, nameOf func(*Job) string, name string) []*Job {
	if q.unmasked == "" {
		return index(q.masking).find(q.Jobs, nameOf, name)
	}
	var own []*Job
	for _, job := range q.real.OfUser(q.unmasked) {
		if job.User == q.unmasked && name != "" && strings.EqualFold(nameOf(job), name) {
			own = append(own, job)
		}
	}
	return own
}
