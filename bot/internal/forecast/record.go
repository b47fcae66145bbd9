package forecast

import (
	"slices"

	"slurmbot/bot/internal/facts"
)

const (
	recordMemory = 100
	// leastToRank is the fewest waits of which one is within 4 in 5.
	leastToRank = 4
)

// recent is the latest waits, both in order of start and sorted.
type recent struct{ latest, sorted []int64 }

func (r *recent) add(wait int64) {
	if len(r.latest) == recordMemory {
		at, _ := slices.BinarySearch(r.sorted, r.latest[0])
		r.latest, r.sorted = r.latest[1:], slices.Delete(r.sorted, at, at+1)
	}
	at, _ := slices.BinarySearch(r.sorted, wait)
	r.latest, r.sorted = append(r.latest, wait), slices.Insert(r.sorted, at, wait)
}

// record is how like jobs have fared. Those that started at once say nothing of one that cannot, so the rest are also kept apart.
type record struct{ all, delayed recent }

// waits gives, sorted, those that bear on a job that has waited so long.
func (r *record) waits(k kind, age int64) []int64 {
	switch {
	case r == nil:
		return nil
	case k == arriving:
		return r.all.sorted
	}
	longer, _ := slices.BinarySearch(r.delayed.sorted, age+1)
	return r.delayed.sorted[longer:]
}

// recordKey is a pool's jobs of one size and length, each on a scale of doublings or coarser.
type recordKey struct {
	pool         facts.Pool
	size, length int32
}

const every = -1

func recordKeys(j *Job) (alike, sized, pool recordKey) {
	size := j.size()
	return recordKey{j.pool, size, log4(j.minutes)}, recordKey{j.pool, size, every}, recordKey{j.pool, every, every}
}

type records map[recordKey]*record

func (rs records) noteStart(j *Job) {
	alike, sized, pool := recordKeys(j)
	for _, key := range []recordKey{alike, sized, pool} {
		if rs[key] == nil {
			rs[key] = &record{}
		}
		if rs[key].all.add(j.wait()); j.wait() > atOnce {
			rs[key].delayed.add(j.wait())
		}
	}
}

// anchor is the seconds from now within which 4 in 5 like jobs started. It is exact if enough were of its size and length.
func (rs records) anchor(k kind, w *waiter, now int64) (seconds int64, exact bool) {
	age := max(0, now-w.eligible)
	alike, sized, pool := recordKeys(w.Job)
	if waits := rs[alike].waits(k, age); len(waits) >= leastAlike {
		return fourInFiveOf(waits) - age, true
	}
	if waits := rs[sized].waits(k, age); len(waits) >= leastAlike {
		return fourInFiveOf(waits) - age, false
	}
	waits := rs[pool].waits(k, age)
	if len(waits) < leastToRank {
		if len(rs[pool].waits(k, 0)) >= leastToRank {
			return age, false // it has outwaited nearly all, and may wait as long again
		}
		return max(age, w.groups[samePool].running.meanLeft(now)), false
	}
	// A job of a rare size waits no less than the pool's, nor than the next smaller.
	for seconds = fourInFiveOf(waits); sized.size >= 0; sized.size-- {
		if smaller := rs[sized].waits(k, age); len(smaller) >= leastToRank {
			return max(seconds, fourInFiveOf(smaller)) - age, false
		}
	}
	return seconds - age, false
}

// flatters reports whether the queue shows an anchor to be out of date, as a record has only the jobs that started: more
// are ahead than it remembers, or many are and the oldest has outwaited it.
func flatters(anchor int64, w *waiter, now int64) bool {
	const many = 20
	pool := &w.groups[samePool].waiting
	ahead := pool.ahead(w.Job)
	return ahead >= recordMemory || ahead >= many && now-pool.jobs[0].eligible > anchor
}
