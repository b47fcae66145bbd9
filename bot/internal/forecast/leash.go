package forecast

import (
	"math"
	"slices"
)

// rings are distances from the anchor, on the scale of ln1p. The network is always free within the first.
var rings = [...]float64{0.05, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, longest}

// leash holds the network to the anchor, except as far as straying has paid. The network makes things up for a request
// or a queue that is unlike its examples, and nothing in its answer shows when.
type leash struct {
	// below and above have the way from each ring to the next.
	below, above [len(rings) - 1]payoff
}

// payoff sums the loss that was saved, and the squares of the distances that were staked on it.
type payoff struct{ saved, staked float64 }

// proven reports whether more was saved than luck would, by 2.5 standard deviations.
func (p payoff) proven() bool { return p.saved > 2.5*math.Sqrt(share*(1-share)*p.staked) }

func reach(side *[len(rings) - 1]payoff) float64 {
	for i, p := range slices.Backward(side[:]) {
		if p.proven() {
			return rings[i+1]
		}
	}
	return rings[0]
}

// hold gives the bound nearest to the network's that is allowed. A nil leash has seen nothing pay.
func (l *leash) hold(anchor, network float64) float64 {
	if l == nil {
		l = &leash{}
	}
	return min(anchor+reach(&l.above), max(anchor-reach(&l.below), network))
}

// learn notes what the network's bound would have saved, once the wait is known.
func (l *leash) learn(anchor, network, wait float64) {
	const fade = 1 - 1.0/2000
	side, sign, strayed := &l.above, 1.0, math.Abs(network-anchor)
	if network < anchor {
		side, sign = &l.below, -1
	}
	for i := 0; i < len(side) && rings[i] < strayed; i++ {
		from, to := rings[i], min(strayed, rings[i+1])
		side[i].saved = fade*side[i].saved + loss(wait-anchor-sign*from) - loss(wait-anchor-sign*to)
		side[i].staked = fade*fade*side[i].staked + (to-from)*(to-from)
	}
}

// loss is the pinball loss of a wait that was so much longer than its bound.
func loss(miss float64) float64 { return max(share*miss, (share-1)*miss) }
