package history

import (
	"context"
	"maps"
	"math"
	"time"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// partitionInterval is how often the levels of partitions are sampled. They are many, and only summaries draw them.
const partitionInterval = 10 * time.Minute

// levelRecorder samples use and demand at each heartbeat, and writes the series that have changed.
type levelRecorder struct {
	observationLog
	// written is nil until the store has been read.
	written      map[store.Series]store.Level
	partitionsAt time.Time
}

func (r *levelRecorder) observe(ctx context.Context, snapshot *slurmstate.Snapshot) error {
	if snapshot == nil || !snapshot.HasNodes {
		return r.interrupt(ctx)
	}
	at := snapshot.NodesAt
	// Nodes are read before jobs, and a first sample that lacks the demand must not stand for long.
	demandArrived := snapshot.Queue.Whole() && !r.written[store.Series{Resource: store.CPU}].Waiting.Known
	if !demandArrived && !r.due(store.SubjectNodes, at) {
		r.pass(at)
		return nil
	}
	if err := r.resume(ctx); err != nil {
		return err
	}
	changed := r.changes(levelsOf(snapshot))
	partitions := demandArrived || !r.continues(store.SubjectNodes, at) || at.Sub(r.partitionsAt) >= partitionInterval
	maps.DeleteFunc(changed, func(s store.Series, _ store.Level) bool { return s.Partition != "" && !partitions })
	err := r.save(ctx, store.SubjectNodes, at, func(tx *store.Tx) error {
		for series, level := range changed {
			if err := tx.SaveLevel(r.cluster, series, at, level); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if maps.Copy(r.written, changed); partitions {
		r.partitionsAt = at
	}
	return nil
}

func (r *levelRecorder) resume(ctx context.Context) error {
	if r.written != nil {
		return nil
	}
	return r.store.Read(ctx, func(tx *store.Tx) error {
		all, err := tx.AllSeries(r.cluster)
		if err != nil {
			return err
		}
		written := map[store.Series]store.Level{}
		for _, series := range all {
			last, err := tx.LevelsAt(r.cluster, series, []int64{math.MaxInt64})
			if err != nil {
				return err
			}
			written[series] = last[0]
		}
		r.written = written
		return nil
	})
}

// changes cuts levels down to those that differ from what was written, and adds those that have gone.
func (r *levelRecorder) changes(levels map[store.Series]store.Level) map[store.Series]store.Level {
	for series, was := range r.written {
		if _, present := levels[series]; !present {
			levels[series] = store.NoLevel()
		}
		if levels[series] == was {
			delete(levels, series)
		}
	}
	return levels
}

// levelsOf takes use from the nodes, which PrivateData does not hide.
func levelsOf(snapshot *slurmstate.Snapshot) map[store.Series]store.Level {
	levels := map[store.Series]store.Level{}
	waiting := slurmstate.KnownIf(0, snapshot.Queue.Whole())
	add := func(partitions []string, resource store.Resource, gpuType string, more store.Level) {
		for i := range len(partitions) + 1 {
			series := store.Series{Resource: resource, Type: gpuType}
			if i > 0 {
				if series.Partition = partitions[i-1]; series.Partition == "" {
					continue
				}
			}
			level, found := levels[series]
			if !found {
				level = store.NoLevel()
			}
			levels[series] = sum(level, more)
		}
	}
	add(nil, store.CPU, "", store.Level{Used: slurmstate.Some(0), Waiting: waiting}) // even with no nodes
	for i := range snapshot.Nodes {
		node := &snapshot.Nodes[i]
		level := func(total int, used slurmstate.Optional[int]) store.Level {
			if !node.InService() {
				total = used.Value
			}
			return store.Level{InService: total, Used: used, Waiting: waiting}
		}
		add(node.Partitions, store.CPU, "", level(node.UsableCPUs, slurmstate.Some(node.AllocatedCPUs)))
		for _, gpus := range node.GPUs {
			add(node.Partitions, store.GPU, gpus.Type, level(gpus.Total, gpus.Used))
		}
	}
	wanted := func(count int) store.Level {
		return store.Level{Used: slurmstate.Some(0), Waiting: slurmstate.Some(count)}
	}
	for _, demand := range snapshot.Demand() {
		if !waiting.Known || !demand.Ready {
			continue
		}
		add(demand.Partitions, store.CPU, "", wanted(demand.CPUs))
		for _, gpus := range demand.GPUs {
			add(demand.Partitions, store.GPU, gpus.Type, wanted(gpus.Count))
		}
	}
	return levels
}

// sum is unknown where either part is.
func sum(a, b store.Level) store.Level {
	add := func(a, b slurmstate.Optional[int]) slurmstate.Optional[int] {
		if !a.Known || !b.Known {
			return slurmstate.Optional[int]{}
		}
		return slurmstate.Some(a.Value + b.Value)
	}
	return store.Level{InService: a.InService + b.InService, Used: add(a.Used, b.Used), Waiting: add(a.Waiting, b.Waiting)}
}
