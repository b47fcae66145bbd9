package source

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"slurmbot/slurmstate"
)

const (
	defaultIdleAfter = time.Hour
	// defaultUseTimeout bounds all the queries of one read, and allows for 40,000 GPUs on a busy server.
	defaultUseTimeout   = 2 * time.Minute
	defaultFirstTimeout = 10 * time.Second
	// mostHostsAgain bounds the machines whose samples one read looks at more closely.
	mostHostsAgain = 250
	// An idle GPU is followed back for up to longestTrace, in traceSteps steps.
	longestTrace = 7 * 24 * time.Hour
	traceSteps   = 100
)

func (p Prometheus) idleAfter() time.Duration { return cmp.Or(p.IdleAfter, defaultIdleAfter) }

// patience bounds a read's first query, which is trivial, and all of them together.
type patience struct{ first, whole time.Duration }

func (p Prometheus) patience() patience {
	return patience{cmp.Or(p.Timeout, defaultFirstTimeout), cmp.Or(p.Timeout, defaultUseTimeout)}
}

func waitingAtMost(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("Prometheus gave no answer within %s", timeout))
}

// readUse judges the snapshot's jobs by the samples up to when they were read. If that fails, it returns the last use, marked.
// It makes one query to find the exporters and at most seven for each, and no name from Slurm goes into any.
func (c *promClient) readUse(ctx context.Context, snapshot *slurmstate.Snapshot, last *slurmstate.GPUUse, wait patience) *slurmstate.GPUUse {
	ctx, cancel := waitingAtMost(ctx, wait.whole)
	defer cancel()
	evidence := slurmstate.NewGPUEvidence(snapshot, c.options.idleAfter())
	reads, err := c.findExporters(ctx, evidence, wait.first)
	for i := 0; i < len(reads) && err == nil; i++ {
		err = reads[i].window(ctx)
	}
	if err != nil {
		return last.Failed(err)
	}
	use := evidence.Judge(last)
	hosts, since := use.Untraced()
	if len(hosts) == 0 {
		return use
	}
	for _, read := range reads {
		if read.earlier(ctx, hosts, since) != nil {
			return use // the verdicts stand, and only their hours are too few
		}
	}
	return evidence.Judge(last)
}

func (c *promClient) findExporters(ctx context.Context, evidence *slurmstate.GPUEvidence, timeout time.Duration) (reads []*exporterRead, _ error) {
	ctx, cancel := waitingAtMost(ctx, timeout)
	defer cancel()
	var metrics []string
	for _, x := range exporters {
		metrics = append(metrics, x.use)
	}
	found, err := c.metricNames(ctx, c.selector(oneOf(model.MetricNameLabel, metrics)), evidence.Window.Start().Add(-evidence.Window.Recent()), evidence.Window.End)
	for _, x := range exporters {
		if slices.Contains(found, model.LabelValue(x.use)) {
			reads = append(reads, &exporterRead{exporter: x, client: c, evidence: evidence})
		}
	}
	return reads, err
}

// selector adds the site's matchers to a query's own, if it has any.
func (c *promClient) selector(own ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(append(own, c.options.Selector), func(m string) bool { return m == "" }), ",") + "}"
}

// oneOf matches the values as text, whatever they hold.
func oneOf(label string, values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = regexp.QuoteMeta(value)
	}
	return label + "=~" + strconv.Quote(strings.Join(quoted, "|"))
}

func span(d time.Duration) string { return fmt.Sprintf("%dms", d.Milliseconds()) }

// exporterRead puts one exporter's samples into the evidence.
type exporterRead struct {
	exporter
	client   *promClient
	evidence *slurmstate.GPUEvidence
	indices  map[device]model.LabelValue
}

type addSamples func(slurmstate.GPUSeries, []slurmstate.GPUSample)

// add scales each series' values. The samples that it hands on last only until the next series.
func (r *exporterRead) add(matrix model.Matrix, scale float64, to addSamples) {
	var samples []slurmstate.GPUSample
	for _, stream := range matrix {
		series, ok := r.series(stream.Metric, r.indices)
		if !ok {
			continue
		}
		samples = samples[:0]
		for _, pair := range stream.Values {
			samples = append(samples, slurmstate.GPUSample{At: pair.Timestamp.Time(), Value: scale * float64(pair.Value)})
		}
		to(series, samples)
	}
}

func (r *exporterRead) instant(ctx context.Context, query string, scale float64, to addSamples) error {
	matrix, err := r.client.at(ctx, query, r.evidence.Window.End)
	r.add(matrix, scale, to)
	return err
}

// window reads all that a verdict rests on.
func (r *exporterRead) window(ctx context.Context) error {
	e, w, all := r.evidence, r.evidence.Window, r.client.selector()
	whole, recent := "["+span(w.End.Sub(w.Start()))+"]", "["+span(w.Recent())+"]"
	if err := r.readIndices(ctx, all+"["+span(w.End.Sub(w.Start())+w.Recent())+"]"); err != nil {
		return err
	}
	peaks, err := r.client.over(ctx, r.highest("max_over_time("+r.use+all+"["+span(w.Step)+"])"), v1.Range{Start: w.Start().Add(w.Step), End: w.End, Step: w.Step})
	r.add(peaks, r.percent, e.AddPeaks)
	// Each is made only if those before it succeeded.
	then := func(query string, scale float64, to addSamples) {
		if err == nil {
			err = r.instant(ctx, query, scale, to)
		}
	}
	then(r.use+all+recent, r.percent, e.AddRecent)
	then(r.used+all+recent, r.mib, e.AddMemory)
	then(r.highest(r.size(all)), r.mib, e.AddSize)
	if r.jobIDs != "" {
		then(r.jobIDs+all+recent, 1, e.AddJobs)
	}
	if some := r.only(e.Spoilt()); some != "" {
		then(r.use+some+whole, r.percent, e.AddWhole)
	}
	return err
}

func (r *exporterRead) readIndices(ctx context.Context, selected string) error {
	if r.info == "" {
		return nil
	}
	infos, err := r.client.at(ctx, r.highest("max_over_time("+r.info+selected+")"), r.evidence.Window.End)
	r.indices = make(map[device]model.LabelValue, len(infos))
	for _, info := range infos {
		key := device{r.hostOf(info.Metric), string(info.Metric[r.device])}
		r.indices[key] = cmp.Or(info.Metric[r.index], r.indices[key])
	}
	return err
}

// only selects the first few of those hosts that are this exporter's and are named by one label, or is "" for none.
func (r *exporterRead) only(hosts []slurmstate.ExportedHost) string {
	var label string
	var values []string
	for _, host := range hosts {
		if host.Exporter == r.name && len(values) < mostHostsAgain && cmp.Or(label, host.Label) == host.Label {
			label, values = host.Label, append(values, host.Value)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return r.client.selector(oneOf(label, values))
}

// earlier reads what came before the window. A step with an impossible peak goes by a few of its samples.
func (r *exporterRead) earlier(ctx context.Context, hosts []slurmstate.ExportedHost, since time.Time) error {
	some, end := r.only(hosts), r.evidence.Window.Start()
	if some == "" {
		return nil
	}
	length := min(end.Sub(since), longestTrace)
	step := max(length/traceSteps, time.Minute).Truncate(time.Second)
	possible := fmt.Sprintf(" <= %g", 100/r.percent)
	query := "max_over_time(" + r.use + some + "[" + span(step) + "])" + possible +
		" or max_over_time((" + r.use + some + possible + ")[" + span(step) + ":" + span(step/5) + "])"
	peaks, err := r.client.over(ctx, r.highest(query), v1.Range{Start: end.Add(-length.Truncate(step)), End: end, Step: step})
	r.add(peaks, r.percent, func(series slurmstate.GPUSeries, peaks []slurmstate.GPUSample) {
		r.evidence.AddEarlier(series, step, peaks)
	})
	return err
}
