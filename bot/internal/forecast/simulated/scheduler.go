package simulated

import (
	"cmp"
	"math"
	"slices"
)

// scheduler starts the jobs of the user who has used least, and others where they do not delay that user's next.
type scheduler struct {
	free    int
	now     int64
	running []*run
	waiting [users][]*run
	usage   [users]float64
}

func schedule(size int, arrivals []*run) {
	s := scheduler{free: size}
	for len(arrivals)+len(s.running) > 0 {
		next := int64(math.MaxInt64)
		if len(arrivals) > 0 {
			next = arrivals[0].arrives
		}
		for _, r := range s.running {
			next = min(next, r.end())
		}
		s.advance(next)
		for ; len(arrivals) > 0 && arrivals[0].arrives == next; arrivals = arrivals[1:] {
			s.waiting[arrivals[0].user] = append(s.waiting[arrivals[0].user], arrivals[0])
		}
		s.pass()
	}
}

func (s *scheduler) advance(to int64) {
	fade := math.Exp(-float64(to-s.now) / (3 * day))
	for user := range s.usage {
		s.usage[user] *= fade
	}
	s.now = to
	s.running = slices.DeleteFunc(s.running, func(r *run) bool {
		if r.end() <= to {
			s.free += r.size
		}
		return r.end() <= to
	})
}

func (s *scheduler) pass() {
	var order []int
	for user := range s.waiting {
		if len(s.waiting[user]) > 0 {
			order = append(order, user)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.usage[a], s.usage[b]) })
	reservedAt, spare := int64(math.MaxInt64), 0
	for _, user := range order {
		var passed []*run
		line := s.waiting[user]
		for ; len(line) > 0 && len(passed) < backfillTry; line = line[1:] {
			switch r := line[0]; {
			case r.end() < s.now: // cancelled
			case r.size <= s.free && (s.now+r.limit <= reservedAt || r.size <= spare):
				if s.now+r.limit > reservedAt {
					spare -= r.size
				}
				r.start, r.started = s.now, true
				s.free, s.running = s.free-r.size, append(s.running, r)
				s.usage[user] += float64(r.size) * float64(r.length)
			default:
				if passed = append(passed, r); reservedAt == math.MaxInt64 {
					reservedAt, spare = s.roomFor(r.size)
				}
			}
		}
		s.waiting[user] = s.waiting[user][len(s.waiting[user])-len(line)-len(passed):]
		copy(s.waiting[user], passed)
	}
}

// roomFor is when so much is free if jobs run to their limits, and how much more is free then.
func (s *scheduler) roomFor(size int) (at int64, spare int) {
	slices.SortStableFunc(s.running, func(a, b *run) int { return cmp.Compare(a.start+a.limit, b.start+b.limit) })
	spare = s.free - size
	for i := 0; spare < 0; i++ {
		at, spare = s.running[i].start+s.running[i].limit, spare+s.running[i].size
	}
	return at, spare
}
