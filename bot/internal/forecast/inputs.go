package forecast

// The inputs are the user's groups, the other groups, and the request against its pool and its partition.
const (
	groupInputs   = 13
	userInputs    = int(userLevels)*groupInputs + 1
	loadInputs    = 6
	requestInputs = 8
	inputCount    = int(levels)*groupInputs + 1 + 2*loadInputs + requestInputs
)

// inputs is what the network is told of a job. Each is scaled by a constant to about 1, as a scale taken from the
// history would let later jobs change earlier bounds.
type inputs [inputCount]float32

// withoutUser is how a stranger's job looks.
func (in *inputs) withoutUser() { clear(in[:userInputs]) }

// extent is the range of each input over the examples.
type extent struct {
	low, high inputs
	filled    bool
}

func (e *extent) add(in *inputs) {
	if !e.filled {
		e.low, e.high, e.filled = *in, *in, true
	}
	for i, value := range in {
		e.low[i], e.high[i] = min(e.low[i], value), max(e.high[i], value)
	}
}

// strange reports whether the request or the queue is beyond all examples in some way.
func (e *extent) strange(in *inputs) bool {
	for i := userInputs; i < inputCount; i++ {
		if in[i] < e.low[i] || in[i] > e.high[i] {
			return true
		}
	}
	return false
}

// near keeps inputs close to the extent. The network knows nothing of one that has never varied, and would make something up.
func (e *extent) near(in inputs) *inputs {
	known := in[0] != 0
	for i, value := range in {
		beyond := (e.high[i] - e.low[i]) / 2
		in[i] = min(e.high[i]+beyond, max(e.low[i]-beyond, value))
	}
	if !known {
		in.withoutUser()
	}
	return &in
}

// describe gives the inputs of a job that has waited since it was eligible, and that the queue may or may not hold.
func (w *waiter) describe(now int64, in *inputs) {
	values := in[:0]
	add := func(scale float64, more ...float64) {
		for _, value := range more {
			values = append(values, float32(value/scale))
		}
	}
	add(1, 1) // the user is known
	age := max(0, now-w.eligible)
	for _, g := range w.groups {
		var oldest, newest, sinceStart int64
		if jobs := g.waiting.jobs; len(jobs) > 0 {
			oldest, newest = now-jobs[0].eligible, now-jobs[len(jobs)-1].eligible
		}
		if g.starts > 0 {
			sinceStart = now - g.lastStart
		}
		add(6, ln1p(oldest), ln1p(newest), ln1p(sinceStart), g.last, g.quick, g.slow, g.ran)
		add(3, ln1p(g.waiting.ahead(w.Job)), ln1p(g.running.jobs), ln1p(g.paceAt(now)), ln1p(min(g.starts, 40)))
		add(1, min(1, g.waiting.count), g.running.jobs/max(1, g.peak.jobs))
	}
	for _, g := range []*group{w.groups[samePool], w.groups[samePartition]} {
		asked, running, peak, queued, work := float64(w.cpus), g.running.cpus, g.peak.cpus, g.waiting.cpus, g.waiting.cpuWork
		if w.gpus > 0 {
			asked, running, peak, queued, work = float64(w.gpus), g.running.gpus, g.peak.gpus, g.waiting.gpus, g.waiting.gpuWork
		}
		peak = max(peak, asked)
		add(1, running/peak, min(2, (peak-running)/asked)-1, min(2, max(0, peak-running-queued)/asked)-1)
		add(3, ln1p(100*asked/peak), ln1p(10*queued/peak), ln1p(work*g.waiting.shareAhead(w.Job)/peak))
	}
	add(3, ln1p(w.cpus)-3, ln1p(w.gpus), ln1p(w.nodes), ln1p(w.gibibytes), ln1p(w.minutes)-5, w.groups[samePool].used)
	add(6, ln1p(age))
	add(1, float64(min(1, age)))
	if w.user == "" {
		in.withoutUser()
	}
}
