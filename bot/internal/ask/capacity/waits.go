package capacity

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Waits asks how long jobs wait at present, by partition and GPU type.
type Waits struct {
	GPUType, Partition string
	OnlyGPUs           bool
	// Period is that of the starts whose waits are given beside the forecast.
	Period slurmstate.Period
	Chart  bool
}

func (Waits) Kind() question.Kind {
	return question.Kind{
		Name: "waits", Usage: "[chart] waits [TYPE] [PARTITION] [PERIOD]", Summary: "Present waits by partition and GPU type",
		Examples: []string{"waits", "chart waits"},
		Match: func(s *grammar.Sentence) bool {
			return s.SaysWord("waits") && !s.HasJobID() && !s.HasWant() && !s.Has(grammar.Why, grammar.Who, grammar.Job, grammar.Mine, grammar.Top)
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Wait, grammar.When, grammar.Type, grammar.All)
			q := Waits{Chart: s.Take("chart"), OnlyGPUs: s.Take(grammar.GPU), Period: s.Period(slurmstate.Last(7 * 24 * time.Hour))}
			q.GPUType, q.Partition = s.TypeAndPartition()
			s.Take(grammar.Partition)
			return q
		},
	}
}

func (q Waits) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, Limits: true, GPUType: q.GPUType, Partition: q.Partition}
}

// sampleTime is the limit of the small job that each row forecasts, where the partition allows so long.
const sampleTime = 4 * time.Hour

func (q Waits) Answer(given facts.Facts) question.Result {
	if fault := phrase.PeriodFault(q.Period, given.Now); fault != nil {
		return question.Fail(question.NotUnderstood, fault)
	}
	r := &waitsResult{Waits: []waitRow{}, now: given.Now}
	r.From, r.To = q.Period.Bounds(given.Now)
	for _, c := range given.Clusters {
		for _, pool := range q.pools(c.Snapshot) {
			r.add(c, pool, c.Forecaster().Pool(pool, r.From, r.To), given)
		}
	}
	if q.Chart && slices.ContainsFunc(r.Waits, func(row waitRow) bool { return row.Bound.Known || row.Lately.Known }) {
		var err error
		if r.PNG, err = r.bars().PNG(); err != nil {
			return question.Fail(question.Unreadable, chat.Textf("I cannot draw that: %s", err))
		}
	}
	return r
}

func (q Waits) pools(s *slurmstate.Snapshot) (pools []facts.Pool) {
	for _, partition := range s.PartitionNames() {
		if q.Partition != "" && !strings.EqualFold(q.Partition, partition) {
			continue
		}
		types := s.GPUTypesIn(partition)
		for _, gpuType := range types {
			if q.GPUType == "" || s.Finds(q.GPUType, gpuType) {
				pools = append(pools, facts.Pool{Partition: partition, GPUs: true, GPUType: gpuType})
			}
		}
		if q.GPUType == "" && !q.OnlyGPUs {
			pools = append(pools, facts.Pool{Partition: partition})
		}
	}
	return pools
}

type waitsResult struct {
	Waits []waitRow `json:"waits"`
	// From and To are the period of Lately.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	PNG  []byte    `json:"png_base64,omitempty"`

	now time.Time
	// since is how far into the period the learnt history reaches.
	since time.Time
	// gap is why some row has no forecast.
	gap facts.ForecastGap
}

type waitRow struct {
	Cluster   string `json:"cluster"`
	Partition string `json:"partition"`
	// GPUType is null for jobs without GPUs.
	GPUType slurmstate.Optional[string] `json:"gpu_type"`
	Waiting slurmstate.Optional[int]    `json:"waiting"`
	// Bound is for Request, a small job of the asker's. Lately is what 4 in 5 of all jobs that started had waited at most.
	Request string                     `json:"request"`
	Bound   slurmstate.Optional[int64] `json:"bound_seconds"`
	Lately  slurmstate.Optional[int64] `json:"lately_seconds"`

	label string
}

func (r *waitsResult) add(c facts.Cluster, pool facts.Pool, found facts.PoolWaits, given facts.Facts) {
	want := slurmstate.Want{Partition: pool.Partition, CPUs: 1, Time: sampleTime}
	if pool.GPUs {
		want.GPUs, want.GPUType, want.CPUs = 1, pool.GPUType, 0
	}
	if p := c.Snapshot.Partition(pool.Partition); p != nil {
		want.Time = min(want.Time, p.MaxTime.Or(want.Time))
	}
	waiting := queuedFor(c.Snapshot, pool)
	types := c.Snapshot.GPUTypesIn(pool.Partition)
	if !pool.GPUs && len(types) > 0 && waiting.Value == 0 && !found.Lately.Known {
		return // a partition for GPUs
	}
	if pool.GPUs && pool.GPUType == "" && len(types) > 1 && !found.Lately.Known {
		return // a job that names no type counts in the row of each
	}
	row := waitRow{
		Cluster: c.Name, Partition: pool.Partition, GPUType: slurmstate.KnownIf(pool.GPUType, pool.GPUs), Waiting: waiting,
		Request: grammar.FitWords(want), label: phrase.ClusterLabel(c, given),
	}
	if found.Lately.Known {
		row.Lately = slurmstate.Some(int64(facts.RoundedUp(found.Lately.Value).Seconds()))
		if r.since.IsZero() || found.Since.Before(r.since) {
			r.since = found.Since
		}
	}
	if o := c.Soonest(c.Snapshot.Prospects(c.Standing(), want, given.Now), given.Now); o != nil {
		row.Bound, r.gap = slurmstate.KnownIf(int64(o.Within.Seconds()), o.Gap == ""), cmp.Or(r.gap, o.Gap)
	}
	if gap, is := c.Forecaster().(facts.ForecastGap); is {
		r.gap = gap
	}
	r.Waits = append(r.Waits, row)
}

// queuedFor counts the jobs that lack only room or their turn. One that takes any type of GPU counts for each.
func queuedFor(s *slurmstate.Snapshot, pool facts.Pool) slurmstate.Optional[int] {
	jobs := 0
	for _, d := range s.Demand() {
		takes := slices.ContainsFunc(d.GPUs, func(g slurmstate.GPUCount) bool { return g.Type == "" || g.Type == pool.GPUType })
		if d.Ready && slices.Contains(d.Partitions, pool.Partition) && (pool.GPUs && takes || !pool.GPUs && len(d.GPUs) == 0) {
			jobs += d.Jobs
		}
	}
	return slurmstate.KnownIf(jobs, s.Queue.Coverage == slurmstate.AllJobs)
}
