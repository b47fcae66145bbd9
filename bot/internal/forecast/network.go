package forecast

import (
	"math"
	"math/rand/v2"
)

const (
	hiddenCount = 32
	// features is what the outputs are weighed from: the inputs themselves, so that the network starts as a linear
	// regression and extrapolates as one, the hidden units, and a constant.
	features    = inputCount + 1 + hiddenCount
	hiddenSize  = hiddenCount * (inputCount + 1)
	weightCount = hiddenSize + outputCount*features
)

// network maps a job's inputs to the spread of its wait, through one hidden layer.
type network [weightCount]float32

type activations [features]float32

func (n *network) hidden(unit int) []float32 { return n[unit*(inputCount+1):][:inputCount+1] }

func (n *network) output(unit int) []float32 { return n[hiddenSize+unit*features:][:features] }

func (n *network) forward(in *inputs, a *activations) (out outputs) {
	copy(a[:], in[:])
	a[inputCount] = 1
	for unit := range hiddenCount {
		a[inputCount+1+unit] = max(0, dot(n.hidden(unit), a[:]))
	}
	for unit := range out {
		out[unit] = float64(dot(n.output(unit), a[:]))
	}
	return out
}

func (n *network) spread(in *inputs) spread {
	var a activations
	return spreadOf(n.forward(in, &a))
}

// trainer fits a network by Adam's gradient descent.
type trainer struct {
	// mean follows weights at a distance, which evens out their noise. It gives the forecasts.
	weights, mean              network
	gradient, momentum, square network
	steps                      int
}

func newTrainer(random *rand.Rand) *trainer {
	t := &trainer{}
	for i := range hiddenSize {
		t.weights[i] = float32(random.NormFloat64() / math.Sqrt(float64(inputCount)))
	}
	t.mean = t.weights
	return t
}

// show adds one outcome to the gradient.
func (t *trainer) show(in *inputs, o outcome) {
	var a activations
	var back [hiddenCount]float32
	s := spreadOf(t.weights.forward(in, &a))
	for unit, slope := range s.slopes(o) {
		addScaled(t.gradient.output(unit), float32(slope), a[:])
		addScaled(back[:], float32(slope), t.weights.output(unit)[inputCount+1:])
	}
	for unit, slope := range back {
		if a[inputCount+1+unit] > 0 {
			addScaled(t.gradient.hidden(unit), slope, a[:])
		}
	}
}

// step moves the weights against the gradient.
func (t *trainer) step() {
	t.steps++
	const settledRate, decay = 0.0013, 0.3
	rate := settledRate * (1 + 3/(1+float32(t.steps)/200))
	forget, follow := 1/float32(min(t.steps, 200)), 1/float32(min(1+t.steps/10, 30))
	for i, g := range &t.gradient {
		// The constants keep the idle from fading into denormal numbers, which are slow.
		g += 1e-12
		t.momentum[i] += 0.2 * (g - t.momentum[i])
		t.square[i] += forget * (g*g + 1e-3 - t.square[i])
		t.weights[i] -= rate * (t.momentum[i]/float32(math.Sqrt(float64(t.square[i]))) + decay*t.weights[i])
		t.mean[i] += follow * (t.weights[i] - t.mean[i])
	}
	clear(t.gradient[:])
}

// dot keeps four sums, so that no addition waits for the last.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	b = b[:len(a)]
	i := 0
	for ; i < len(a)-3; i += 4 {
		s0, s1, s2, s3 = s0+a[i]*b[i], s1+a[i+1]*b[i+1], s2+a[i+2]*b[i+2], s3+a[i+3]*b[i+3]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

func addScaled(sum []float32, scale float32, values []float32) {
	values = values[:len(sum)]
	i := 0
	for ; i < len(sum)-3; i += 4 {
		sum[i] += scale * values[i]
		sum[i+1] += scale * values[i+1]
		sum[i+2] += scale * values[i+2]
		sum[i+3] += scale * values[i+3]
	}
	for ; i < len(sum); i++ {
		sum[i] += scale * values[i]
	}
}
