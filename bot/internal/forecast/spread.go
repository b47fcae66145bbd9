package forecast

import "math"

const (
	// modes lets a job start at once, soon or late, with a chance of each.
	modes       = 3
	outputCount = 3 * modes
	// longest is over a year, on the scale of ln1p.
	longest   = 17.5
	narrowest = 0.15
	// centreScale lets the network's outputs stay near 1.
	centreScale = 4
)

type outputs [outputCount]float64

// spread is the distribution of a wait on the scale of ln1p: a mixture of logistic ones. Unlike a single quantile, it
// can learn from a job that still waits, and can be asked about one that is known not to start at once.
type spread [modes]struct{ chance, centre, width float64 }

func spreadOf(out outputs) (s spread) {
	sum := 0.0
	for i := range s {
		s[i].chance = math.Exp(min(30, max(-30, out[3*i])))
		s[i].centre = centreScale * (float64(i) + 0.25 + out[3*i+1])
		s[i].width = narrowest + math.Exp(min(2, out[3*i+2]))
		sum += s[i].chance
	}
	for i := range s {
		s[i].chance /= sum
	}
	return s
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// beyond is the chance of a longer wait.
func (s *spread) beyond(wait float64) (chance float64) {
	for _, mode := range s {
		chance += mode.chance * logistic((mode.centre-wait)/mode.width)
	}
	return chance
}

// quantile is the wait that a share of such jobs meet, of those that wait longer than least. Both can be below zero.
func (s *spread) quantile(share, least float64) float64 {
	low, high, rest := least, longest, (1-share)*s.beyond(least)
	for range 16 {
		if middle := (low + high) / 2; s.beyond(middle) > rest {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// outcome is the range in which a wait is known to lie.
type outcome struct{ low, high float64 }

// far stands for no end to a range.
const far = 100

func startedAfter(seconds int64) outcome {
	if seconds <= 0 {
		return outcome{-far, ln1p(0.5)}
	}
	return outcome{ln1p(float64(seconds) - 0.5), ln1p(float64(seconds) + 0.5)}
}

func waitedAtLeast(seconds int64) outcome { return outcome{ln1p(float64(seconds) - 0.5), far} }

// slopes is the gradient of the outcome's negative log-likelihood by each output, clipped so that no one job upsets the fit.
func (s *spread) slopes(o outcome) (slopes outputs) {
	var likely [modes]float64
	sum := 1e-300
	for i, mode := range s {
		low, high := (o.low-mode.centre)/mode.width, (o.high-mode.centre)/mode.width
		under, over, between := logistic(low), logistic(-high), -math.Expm1(low-high)
		// This form of the difference of two logistics keeps its digits in both tails.
		likely[i] = mode.chance * logistic(-low) * logistic(high) * between
		sum += likely[i]
		slopes[3*i+1] = centreScale * (over - under) / mode.width
		slopes[3*i+2] = (high*over - low*under + (high-low)*(1-between)/between) * (mode.width - narrowest) / mode.width
	}
	for i, mode := range s {
		share := likely[i] / sum
		slopes[3*i] = mode.chance - share
		slopes[3*i+1] = min(4, max(-4, share*slopes[3*i+1]))
		slopes[3*i+2] = min(4, max(-4, share*slopes[3*i+2]))
	}
	return slopes
}
