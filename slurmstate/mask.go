package slurmstate

import (
	"cmp"
	"iter"
	"slices"
	"sync"
)

// masking is what is worked out once from a queue, however many people ask.
type masking struct {
	once   sync.Once
	masked *Queue
	// behind leads from each masked record to the real one.
	behind map[*Job]*Job
	// users follows Jobs, and spares a pass over the real records.
	users []string

	peopleOnce sync.Once
	people     map[string]*Person

	byUser, byAccount, byName nameIndex

	ledgers ledgers
}

// Masked returns the queue as mask leaves a copy of it, in which the jobs must keep their order. Only the first call
// makes that copy, so all must pass the same mask.
func (q *Queue) Masked(mask func(*QueueContents)) *Queue {
	m := q.masking
	m.once.Do(func() {
		contents := q.QueueContents
		contents.Jobs = slices.Clone(contents.Jobs)
		mask(&contents)
		m.masked, m.behind = NewQueue(contents), make(map[*Job]*Job, len(q.Jobs))
		m.masked.real, m.users = q, make([]string, len(q.Jobs))
		for i := range q.Jobs {
			m.behind[&m.masked.Jobs[i]], m.users[i] = &q.Jobs[i], q.Jobs[i].User
		}
	})
	return m.masked.Failed(q.Failure)
}

// Unmasking returns the snapshot with one login's jobs showing through a masked queue. It copies no job or node, and
// shares what has been worked out about capacity. Queue.Jobs stays masked; the queue's methods show the login's jobs.
func (s *Snapshot) Unmasking(login string) *Snapshot {
	if login == "" || s.Queue.real == nil {
		return s
	}
	s.surveyed() // so that what is shared comes from the masked jobs
	view, queue := *s, *s.Queue
	view.Queue, queue.unmasked = &queue, login
	return &view
}

// All yields every job as the queue's reader may see it.
func (q *Queue) All() iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		for i := range q.Jobs {
			job := &q.Jobs[i]
			if q.unmasked != "" && q.real.masking.users[i] == q.unmasked {
				job = &q.real.Jobs[i]
			}
			if !yield(job) {
				return
			}
		}
	}
}

// Seen returns one of Jobs as the queue's reader may see it.
func (q *Queue) Seen(job *Job) *Job {
	if q.unmasked != "" {
		if behind := q.real.masking.behind[job]; behind != nil && behind.User == q.unmasked {
			return behind
		}
	}
	return job
}

// Variant returns what derive makes of the snapshot as it was read, even if s is a variant itself. Calls with one key
// share the result.
func (s *Snapshot) Variant(key string, derive func(read *Snapshot) *Snapshot) *Snapshot {
	read := s.AsRead()
	variant, found := read.variants.Load(key)
	if !found {
		variant, _ = read.variants.LoadOrStore(key, sync.OnceValue(func() *Snapshot {
			derived := derive(read)
			derived.read = read
			return derived
		}))
	}
	return variant.(func() *Snapshot)()
}

// AsRead returns the snapshot that a variant came from, and any other as it is. It is for redaction, never for an answer.
func (s *Snapshot) AsRead() *Snapshot { return cmp.Or(s.read, s) }

// Person is what a login's jobs show that it belongs to.
type Person struct {
	Accounts, Groups, Reservations []string
	// Partitions has those in which a job has started.
	Partitions []string
}

// Person is empty for a login that has no jobs.
func (q *Queue) Person(login string) Person {
	m := q.masking
	m.peopleOnce.Do(func() {
		m.people = map[string]*Person{}
		for i := range q.Jobs {
			job := &q.Jobs[i]
			p := m.people[job.User]
			if p == nil {
				p = &Person{}
				m.people[job.User] = p
			}
			p.Accounts, p.Groups = withName(p.Accounts, job.Account), withName(p.Groups, job.Group)
			if job.NodeList != "" {
				p.Partitions = withName(p.Partitions, job.Partition)
			}
			if job.State.Active() || job.State.Waiting() {
				p.Reservations = withName(p.Reservations, job.Reservation)
			}
		}
	})
	return *cmp.Or(m.people[login], &Person{})
}

func withName(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
