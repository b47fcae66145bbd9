package forecast

import (
	"math"

	"slurmbot/bot/internal/facts"
)

// share is how many forecasts are meant to hold.
const share = 0.8

// kind is what is known of a job when it is forecast.
type kind uint8

const (
	// arriving is any job as it becomes eligible.
	arriving kind = iota
	// blocked is such a job, given that it does not start within atOnce.
	blocked
	// waiting is one that has waited longer than that.
	waiting
	kinds
)

// atOnce is the seconds that a scheduler can take over a job for which there is room.
const atOnce = 60

// lately is how many forecasts of a kind make up its record.
const lately = 1000

const (
	// aim is a little above share, so that a record which wanders still says 4 in 5.
	aim = 0.81
	// correctionStep is small enough that chance moves the correction little.
	correctionStep = 0.003
	// Only so much of the correction is applied, as no bound can hold just 4 times in 5 where nearly all jobs start at once.
	leastApplied, mostApplied = -2, 2.5
	// More is remembered, so that the misses of one burst are made up for.
	leastCorrection, mostCorrection = -4, 6
	// chanceCorrection is as far as luck moves the correction.
	chanceCorrection = 0.5
	// hugeBurst is from how many jobs a burst's misses could not be made up for, so that no bound of its is lowered.
	hugeBurst = 1024
)

// gauge keeps one kind of forecast true to its word, and keeps its record.
type gauge struct {
	// correction is added to the log-odds of the share that is asked of the network. It rises at a miss and falls at a
	// hit (adaptive conformal inference).
	correction   float64
	latest       [lately]bool
	judged, held int
	leashes      map[facts.Pool]*leash
}

// estimate is a bound and what it was made from, which are on the scale of ln1p.
type estimate struct {
	seconds         int64
	anchor, network float64
	// telling is whether its outcome shows if straying from a good anchor pays.
	telling bool
}

func (e *estimate) longer() int64 { return 1 + int64(math.Expm1(max(e.anchor, e.network))) }

// view is a job at one moment, and what the network makes of it.
type view struct {
	job     *waiter
	at      int64
	spread  spread
	strange bool
}

func viewOf(e *example, n *network, seen *extent) *view {
	return &view{e.job, e.at, n.spread(seen.near(e.in)), seen.strange(&e.in)}
}

// bound is every forecast, in a replay and in a reply.
func (g *gauge) bound(k kind, v *view, like records) estimate {
	w := v.job
	anchor, exact := like.anchor(k, w, v.at)
	ownAhead := w.groups[sameUserAndRequest].waiting.ahead(w.Job)
	e := estimate{anchor: ln1p(anchor), network: g.corrected(k, &v.spread, ownAhead), telling: exact}
	wait := g.leashes[w.pool].hold(e.anchor, e.network)
	if flatters(anchor, w, v.at) {
		wait = max(wait, e.network)
	}
	if v.strange && k != arriving { // what has paid says nothing of such a case
		wait = max(wait, e.anchor-rings[0])
	}
	// A burst's jobs hold or miss together, so the network has seen few true cases, and is too sure of them.
	wait += 0.33 * ln1p(ownAhead/burst)
	if e.seconds = int64(math.Round(math.Expm1(min(longest, wait)))); k == blocked {
		e.seconds = max(atOnce, e.seconds)
	}
	return e
}

// corrected is the network's bound, for a job behind so many like ones of its user's.
func (g *gauge) corrected(k kind, s *spread, ownAhead float64) float64 {
	least, correction := -10.0, g.correction
	if k == blocked {
		least = ln1p(atOnce)
	}
	if ownAhead >= hugeBurst {
		correction = max(0, correction)
	}
	wait := s.quantile(logistic(math.Log(share/(1-share))+min(mostApplied, max(leastApplied, correction))), least)
	// Where the network is sure, another share hardly moves the bound. The other kinds are spared this, as one user's
	// burst must not shorten what the next is told of a job that is stuck.
	if k == arriving {
		wait += max(0, correction-chanceCorrection)/2 + min(0, correction+chanceCorrection)
	}
	return max(0, wait)
}

// learn takes in the wait that followed an estimate.
func (g *gauge) learn(pool facts.Pool, e estimate, wait int64) {
	if g.leashes == nil {
		g.leashes = map[facts.Pool]*leash{}
	}
	if g.leashes[pool] == nil {
		g.leashes[pool] = &leash{}
	}
	g.leashes[pool].learn(e.anchor, e.network, ln1p(wait))
}

func (g *gauge) judge(held bool) {
	slot := &g.latest[g.judged%lately]
	if *slot {
		g.held--
	}
	*slot, g.judged = held, g.judged+1
	if g.correction += correctionStep * aim; held {
		g.held, g.correction = g.held+1, g.correction-correctionStep
	}
	g.correction = min(mostCorrection, max(leastCorrection, g.correction))
}
