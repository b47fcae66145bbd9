package slurmstate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"
)

// GPUSample is a figure at an instant, or the highest in the step that ends then.
type GPUSample struct {
	At    time.Time
	Value float64
}

// ExportedHost is a machine as one exporter names it: by the value of one of its labels.
type ExportedHost struct{ Exporter, Label, Value string }

// GPUSeries is what a series' labels say.
type GPUSeries struct {
	Host ExportedHost
	// Index is the exporter's number for the GPU.
	Index int
	// Device and Cluster, where they are given, tell apart two GPUs that claim one place.
	Device, Cluster string
	// Split is set for a MIG slice.
	Split bool
	// Job is the id of the job that the exporter takes to hold the GPU, or "".
	Job string
}

// GPUWindow is the time in which a GPU must have done nothing, cut into steps. Each step's peak is taken from all its
// samples, so no burst falls between two.
type GPUWindow struct {
	End    time.Time
	Length time.Duration
	Step   time.Duration
	Steps  int
}

// NewGPUWindow has at most 60 steps however long it is, far fewer than Prometheus allows.
func NewGPUWindow(end time.Time, length time.Duration) GPUWindow {
	step := max(min(length/30, 2*time.Minute), length/60)
	step = (step + time.Second - 1).Truncate(time.Second)
	return GPUWindow{end.Truncate(time.Second), length, step, int((length + step - 1) / step)}
}

// Start is when the first step begins.
func (w GPUWindow) Start() time.Time { return w.End.Add(-time.Duration(w.Steps) * w.Step) }

// Recent is how far back the samples go from which present figures are taken.
func (w GPUWindow) Recent() time.Duration { return min(max(w.Length, time.Minute), 5*time.Minute) }

func (w GPUWindow) stepOf(at time.Time) (step int, inside bool) {
	step = w.Steps - 1 - int(w.End.Sub(at)/w.Step)
	return step, step >= 0 && !at.After(w.End)
}

// GPUEvidence gathers one read's samples, for Judge. It is not safe for concurrent use.
type GPUEvidence struct {
	Window   GPUWindow
	snapshot *Snapshot
	names    hostNames
	// hosts has nil for a label that names no node with GPUs.
	hosts     map[ExportedHost]*exportedNode
	nodes     map[*Node][]*exportedNode
	exporters []ExporterMatch
}

// exportedNode is one exporter's view of one node.
type exportedNode struct {
	exporter string
	gpus     map[int]*exportedGPU
	// ambiguous is set once series come from two domains or clusters, or from two devices in one place.
	domain, cluster string
	ambiguous       bool
}

type exportedGPU struct {
	host   ExportedHost
	index  int
	device string
	split  bool
	steps  []stepMarks
	// sifted is set once the window's samples have been seen one by one.
	sifted bool
	// recent has only possible samples.
	recent []GPUSample
	memory GPUSample
	size   MiB
	// jobs has the latest time at which a label named each.
	jobs map[JobID]time.Time
	// earlier has peaks from before the window, in steps of traceStep.
	earlier   []GPUSample
	traceStep time.Duration
}

type stepMarks uint8

const (
	sampled stepMarks = 1 << iota
	worked
	// spoilt marks a peak that is impossible, and so may hide work.
	spoilt
)

// NewGPUEvidence is for the window that ends when the snapshot was read, so that samples and jobs are of one moment.
func NewGPUEvidence(s *Snapshot, idleAfter time.Duration) *GPUEvidence {
	return &GPUEvidence{
		Window: NewGPUWindow(s.OldestAt(), idleAfter), snapshot: s, names: newHostNames(s.Nodes),
		hosts: map[ExportedHost]*exportedNode{}, nodes: map[*Node][]*exportedNode{},
	}
}

// differs notes a value, and reports whether another was noted before.
func differs(noted *string, value string) bool {
	*noted = cmp.Or(*noted, value)
	return value != "" && value != *noted
}

func (e *GPUEvidence) match(exporter string) *ExporterMatch {
	at := slices.IndexFunc(e.exporters, func(m ExporterMatch) bool { return m.Name == exporter })
	if at < 0 {
		at, e.exporters = len(e.exporters), append(e.exporters, ExporterMatch{Name: exporter})
	}
	return &e.exporters[at]
}

func (e *GPUEvidence) host(host ExportedHost) *exportedNode {
	view, seen := e.hosts[host]
	if seen {
		return view
	}
	node, domain := e.names.find(host.Value)
	if match := e.match(host.Exporter); node == nil || len(node.GPUs) == 0 {
		match.Stranger = cmp.Or(match.Stranger, host.Label+`="`+host.Value+`"`)
	} else {
		at := slices.IndexFunc(e.nodes[node], func(n *exportedNode) bool { return n.exporter == host.Exporter })
		if at < 0 {
			at, e.nodes[node] = len(e.nodes[node]), append(e.nodes[node], &exportedNode{exporter: host.Exporter, gpus: map[int]*exportedGPU{}})
		}
		view = e.nodes[node][at]
		view.ambiguous = differs(&view.domain, domain) || view.ambiguous
	}
	e.hosts[host] = view
	return view
}

// gpu joins the series of one GPU, which a restart, a new label or a second scrape splits. One on no node gets a record
// that is thrown away.
func (e *GPUEvidence) gpu(series GPUSeries) *exportedGPU {
	view := e.host(series.Host)
	if view == nil {
		view = &exportedNode{gpus: map[int]*exportedGPU{}}
	}
	gpu := view.gpus[series.Index]
	if gpu == nil {
		gpu = &exportedGPU{host: series.Host, index: series.Index, steps: make([]stepMarks, e.Window.Steps)}
		view.gpus[series.Index] = gpu
	}
	gpu.split = gpu.split || series.Split
	if differs(&view.cluster, series.Cluster) || !series.Split && differs(&gpu.device, series.Device) {
		view.ambiguous = true
	}
	return gpu
}

func (g *exportedGPU) name(job string, at time.Time) {
	if job == "" {
		return
	}
	id, err := ParseJobID(job)
	if err != nil || !at.After(g.jobs[id]) {
		return
	}
	if g.jobs == nil {
		g.jobs = map[JobID]time.Time{}
	}
	g.jobs[id] = at
}

func possibleUse(percent float64) bool { return percent >= 0 && percent <= 100 }

func (g *exportedGPU) mark(w GPUWindow, sample GPUSample) {
	switch step, inside := w.stepOf(sample.At); {
	case !inside:
	case sample.Value > 100:
		g.steps[step] |= spoilt
	case sample.Value > 0:
		g.steps[step] |= sampled | worked
	case sample.Value == 0:
		g.steps[step] |= sampled
	}
}

// AddPeaks takes the highest use in each of the window's steps, in percent and in order.
func (e *GPUEvidence) AddPeaks(series GPUSeries, peaks []GPUSample) {
	gpu := e.gpu(series)
	for _, peak := range peaks {
		gpu.mark(e.Window, peak)
	}
	if len(peaks) > 0 {
		gpu.name(series.Job, peaks[len(peaks)-1].At.Add(-e.Window.Step))
	}
}

// AddRecent takes every sample of use from the window's recent part, in percent and in order.
func (e *GPUEvidence) AddRecent(series GPUSeries, samples []GPUSample) {
	gpu := e.gpu(series)
	for _, sample := range samples {
		if possibleUse(sample.Value) {
			gpu.mark(e.Window, sample)
			gpu.recent = append(gpu.recent, sample)
		}
	}
	if len(samples) > 0 {
		gpu.name(series.Job, samples[len(samples)-1].At)
	}
}

// AddWhole takes every sample of use in the window, for the hosts that Spoilt names.
func (e *GPUEvidence) AddWhole(series GPUSeries, samples []GPUSample) {
	gpu := e.gpu(series)
	gpu.sifted = true
	for _, sample := range samples {
		gpu.mark(e.Window, sample)
	}
}

// AddEarlier takes the highest possible use in steps before the window, for the hosts that Untraced names.
func (e *GPUEvidence) AddEarlier(series GPUSeries, step time.Duration, peaks []GPUSample) {
	gpu := e.gpu(series)
	gpu.traceStep, gpu.earlier = step, append(gpu.earlier, peaks...)
}

// AddJobs takes recent samples whose values are the numbers of jobs.
func (e *GPUEvidence) AddJobs(series GPUSeries, samples []GPUSample) {
	gpu := e.gpu(series)
	for _, sample := range samples {
		gpu.name(strconv.FormatFloat(sample.Value, 'f', -1, 64), sample.At)
	}
}

func possibleMemory(mib float64) bool { return mib >= 0 && mib <= 1<<20 }

// AddMemory takes recent samples of the memory in use, in MiB.
func (e *GPUEvidence) AddMemory(series GPUSeries, samples []GPUSample) {
	gpu := e.gpu(series)
	for _, sample := range samples {
		if possibleMemory(sample.Value) && cmp.Or(sample.At.Compare(gpu.memory.At), cmp.Compare(sample.Value, gpu.memory.Value)) > 0 {
			gpu.memory = sample
		}
	}
}

// AddSize takes samples of all a GPU's memory, in MiB.
func (e *GPUEvidence) AddSize(series GPUSeries, samples []GPUSample) {
	gpu := e.gpu(series)
	for _, sample := range samples {
		if possibleMemory(sample.Value) && sample.Value >= 1<<10 {
			gpu.size = max(gpu.size, sizeAsSold(MiB(sample.Value)))
		}
	}
}

// Spoilt lists the hosts on which only an impossible peak keeps a GPU from being judged.
func (e *GPUEvidence) Spoilt() (hosts []ExportedHost) {
	for host, view := range e.hosts {
		if view != nil && slices.ContainsFunc(slices.Collect(maps.Values(view.gpus)), func(g *exportedGPU) bool {
			return g.has(spoilt) && !g.has(worked)
		}) {
			hosts = append(hosts, host)
		}
	}
	slices.SortFunc(hosts, func(a, b ExportedHost) int { return cmp.Compare(a.Value, b.Value) })
	return hosts
}

func (g *exportedGPU) has(mark stepMarks) bool {
	return slices.ContainsFunc(g.steps, func(marks stepMarks) bool { return marks&mark != 0 })
}
