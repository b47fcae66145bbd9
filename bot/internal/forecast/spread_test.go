package forecast

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSlopesAreThoseOfTheLikelihood(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, o := range []outcome{startedAfter(0), startedAfter(7), startedAfter(5000), waitedAtLeast(1), waitedAtLeast(9000)} {
		var out outputs
		for i := range out {
			out[i] = random.NormFloat64() / 3
		}
		surprise := func(out outputs) float64 {
			s := spreadOf(out)
			return -math.Log(s.beyond(o.low) - s.beyond(o.high))
		}
		s := spreadOf(out)
		for i, got := range s.slopes(o) {
			up, down := out, out
			up[i], down[i] = up[i]+1e-4, down[i]-1e-4
			if want := min(4, max(-4, (surprise(up)-surprise(down))/2e-4)); math.Abs(got-want) > 1e-4 {
				t.Errorf("for %v, slope %d is %f, want %f", o, i, got, want)
			}
		}
	}
}
