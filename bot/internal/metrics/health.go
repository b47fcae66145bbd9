package metrics

import (
	"time"

	"slurmbot/bot/internal/outbox"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

func collectHealth(in scope, cluster slurmstate.Cluster, stats source.Stats, now time.Time) {
	var (
		up       = in.gauge("cluster_up", "1 if the latest read of the nodes succeeded.")
		age      = in.gauge("snapshot_age_seconds", "Age of what answers are made from.", "part")
		skipped  = in.gauge("skipped_records", "Records in the snapshot that could not be read.", "part")
		polls    = in.counter("polls_total", "Reads of Slurm.", "part")
		failures = in.counter("poll_failures_total", "Reads of Slurm that failed.", "part")
		took     = in.gauge("poll_duration_seconds", "How long the latest read took.", "part")
		lookups  = in.counter("job_lookups_total", "Single jobs that Slurm was asked for.")
	)
	up(oneIf(cluster.Snapshot != nil && cluster.Failure == nil))
	lookups(float64(stats.SingleJobs))
	for part, reads := range map[string]source.ReadStats{"nodes": stats.Nodes, "jobs": stats.Jobs} {
		polls(float64(reads.Reads), part)
		failures(float64(reads.Failures), part)
		if reads.Reads > 0 {
			took(reads.LastTook.Seconds(), part)
		}
	}
	if cluster.Snapshot == nil {
		return
	}
	age(now.Sub(cluster.Snapshot.NodesAt).Seconds(), "nodes")
	skipped(float64(len(cluster.Snapshot.Skipped)), "nodes")
	if queue := cluster.Snapshot.Queue; queue.Listed() {
		age(now.Sub(queue.At).Seconds(), "jobs")
		skipped(float64(len(queue.Skipped)), "jobs")
	}
}

func collectOutbox(in scope, stats outbox.Stats) {
	in.gauge("outbox_messages", "Messages that wait to be delivered.")(float64(stats.Depth))
	deliveries := in.counter("deliveries_total", "What became of attempts to deliver: delivered, retried, failed or dropped.", "outcome")
	deliveries(float64(stats.Delivered), "delivered")
	deliveries(float64(stats.Retried), "retried")
	deliveries(float64(stats.Failed), "failed")
	deliveries(float64(stats.Dropped), "dropped")
}
