package forecast

import (
	"container/heap"
	"context"
	"math/rand/v2"
)

const (
	// leastStarts is how many jobs must have started before there is any forecast.
	leastStarts = 100
	// remembered is how many examples the network is trained on.
	remembered = 16384
	batch      = 32
	// showsPerEvent is how many are trained on for each start, and for each second in which jobs arrive.
	showsPerEvent = 8
	// burst is from how many like jobs of one user only some become examples.
	burst = 64
	// reviewEvery is after how many events one waiting job is forecast anew.
	reviewEvery = 6
)

// example is a job as it looked at one moment. What came of it is read when it is trained on, as far as that is known then.
type example struct {
	job *waiter
	at  int64
	in  inputs
}

// replay goes through history in order of time. It learns of a start or an end only once that is in the past, which is
// all that keeps the future from a forecast.
type replay struct {
	now      int64
	queue    queue
	records  records
	waiting  []*waiter
	agenda   agenda
	starts   int
	random   *rand.Rand
	trainer  *trainer
	examples []example
	noted    int
	seen     extent
	// owed is how many examples are due to be trained on.
	owed, changes int
	gauges        [kinds]gauge
	// onStart and onForecast are for a backtest, and may be nil.
	onStart    func(*Job)
	onForecast func(k kind, j *Job, at, bound int64)
}

func newReplay() *replay {
	random := rand.New(rand.NewPCG(1, 2))
	return &replay{queue: queue{}, records: records{}, random: random, trainer: newTrainer(random)}
}

// run replays jobs that are in order of arrival, and calls arrived after each.
func (r *replay) run(ctx context.Context, jobs []Job, arrived func(i int)) error {
	for i := 0; i < len(jobs) && jobs[i].eligible != never; i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		r.advance(jobs[i].eligible)
		r.arrive(&jobs[i])
		arrived(i)
	}
	return nil
}

// advance takes in all that happened before a time.
func (r *replay) advance(to int64) {
	for len(r.agenda.events) > 0 && r.agenda.events[0].at < to {
		next := heap.Pop(&r.agenda).(event)
		r.now = next.at
		next.happen()
	}
	if r.now != to {
		r.owed += showsPerEvent
	}
	r.now = to
	r.train()
}

func (r *replay) arrive(j *Job) {
	w := r.queue.join(j)
	e := example{job: w, at: r.now}
	w.describe(r.now, &e.in)
	r.forecast(&e, arriving, blocked)
	if r.random.Float64()*w.groups[sameUserAndRequest].waiting.count < burst {
		r.note(&e)
	}
	w.enter()
	w.place, r.waiting = len(r.waiting), append(r.waiting, w)
	r.at(j.left(), func() { r.leave(w) })
	r.changed()
}

func (r *replay) leave(w *waiter) {
	w.leave()
	last := r.waiting[len(r.waiting)-1]
	r.waiting[w.place], last.place = last, w.place
	r.waiting = r.waiting[:len(r.waiting)-1]
	if w.started == never {
		return
	}
	r.starts, r.owed = r.starts+1, r.owed+showsPerEvent
	for _, g := range w.groups {
		g.noteStart(w.Job)
		g.hold(w.Job, 1)
	}
	r.records.noteStart(w.Job)
	if r.onStart != nil {
		r.onStart(w.Job)
	}
	r.at(w.ended, func() {
		for _, g := range w.groups {
			g.noteEnd(w.Job)
			g.hold(w.Job, -1)
		}
	})
	r.changed()
}

// changed now and then asks about a waiting job, as its owner might.
func (r *replay) changed() {
	if r.changes++; r.changes%reviewEvery != 0 || len(r.waiting) == 0 {
		return
	}
	w := r.waiting[r.random.IntN(len(r.waiting))]
	r.at(r.now+r.random.Int64N(10*atOnce), func() {
		if !w.gone && r.now-w.eligible > atOnce {
			e := example{job: w, at: r.now}
			w.describe(r.now, &e.in)
			r.forecast(&e, waiting)
			r.note(&e)
		}
	})
}

// forecast bounds a wait, and has each bound judged as soon as the job starts or the bound runs out.
func (r *replay) forecast(e *example, asked ...kind) {
	if r.starts < leastStarts {
		return
	}
	v, j := viewOf(e, &r.trainer.mean, &r.seen), e.job.Job
	for _, k := range asked {
		g, from := &r.gauges[k], r.now
		made := g.bound(k, v, r.records)
		if r.onForecast != nil {
			r.onForecast(k, j, from, made.seconds)
		}
		if k == blocked && j.left() <= from+atOnce {
			continue
		}
		// A wait beyond both the anchor and the network's bound has told all that it will.
		if told := min(j.started, from+made.longer()); made.telling && told <= j.left() {
			r.at(told, func() { g.learn(j.pool, made, told-from) })
		}
		switch due := from + made.seconds; {
		case j.left() > due:
			r.at(due, func() { g.judge(false) })
		case j.started != never:
			r.at(j.started, func() { g.judge(true) })
		}
	}
}

func (r *replay) note(e *example) {
	if len(r.examples) < remembered {
		r.examples = append(r.examples, *e)
	} else {
		r.examples[r.noted%remembered] = *e
	}
	r.noted++
	r.seen.add(&e.in)
}

// train pays what is owed, and more while the network is young.
func (r *replay) train() {
	for ; r.owed >= batch && r.starts >= leastStarts/2; r.owed -= batch {
		for range 1 + 300/(50+r.trainer.steps/4) {
			for range batch {
				r.show()
			}
			r.trainer.step()
		}
	}
}

// show draws an example, the recent more often.
func (r *replay) show() {
	back := r.random.Float64()
	if r.random.Float64() < 0.3 {
		back *= back * back
	}
	e := &r.examples[(r.noted-1-int(back*float64(len(r.examples))))%remembered]
	in := e.in
	if r.random.IntN(8) == 0 {
		in.withoutUser()
	}
	switch w := e.job; {
	case w.gone && w.started != never:
		r.trainer.show(&in, startedAfter(w.started-e.at))
	case min(r.now, w.left()) > e.at:
		r.trainer.show(&in, waitedAtLeast(min(r.now, w.left())-e.at))
	}
}

// at puts something on the agenda, and no earlier than now.
func (r *replay) at(when int64, happen func()) {
	if when != never {
		r.agenda.added++
		heap.Push(&r.agenda, event{max(when, r.now), r.agenda.added, happen})
	}
}

type event struct {
	at     int64
	serial int
	happen func()
}

// agenda is a heap of what is yet to happen. Events of one second keep the order in which they were added.
type agenda struct {
	events []event
	added  int
}

func (a *agenda) Len() int      { return len(a.events) }
func (a *agenda) Swap(i, j int) { a.events[i], a.events[j] = a.events[j], a.events[i] }
func (a *agenda) Push(e any)    { a.events = append(a.events, e.(event)) }

func (a *agenda) Less(i, j int) bool {
	x, y := &a.events[i], &a.events[j]
	return x.at < y.at || x.at == y.at && x.serial < y.serial
}

func (a *agenda) Pop() any {
	last := a.events[len(a.events)-1]
	a.events = a.events[:len(a.events)-1]
	return last
}
