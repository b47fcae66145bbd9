package metrics

import (
	"time"

	"slurmbot/bot/internal/health"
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
	parts := map[string]source.ReadStats{"nodes": stats.Nodes, "jobs": stats.Jobs}
	if stats.Policy.Reads > 0 {
		parts["limits"] = stats.Policy
	}
	if stats.GPUUse.Reads > 0 {
		parts["gpu_use"] = stats.GPUUse
	}
	for part, reads := range parts {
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
	if use := cluster.Snapshot.GPUUse; use.Read() {
		age(now.Sub(use.At).Seconds(), "gpu_use")
	}
	if policy := cluster.Snapshot.Policy; policy != nil {
		in.gauge("limits_up", "1 if the latest read of associations and QOS succeeded. Absent without accounting.")(oneIf(policy.Failure == nil))
		if !policy.At.IsZero() {
			age(now.Sub(policy.At).Seconds(), "limits")
		}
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

func collectFaults(in scope, state *health.State) {
	failing := func(kind health.Kind) map[string]int {
		counts := map[string]int{}
		for _, f := range state.Known(kind) {
			counts[f.Name] += int(oneIf(f.Counts()))
		}
		return counts
	}
	platformUp := in.gauge("platform_up", "1 unless the platform refuses the token, or has failed for a minute.", "platform")
	for platform, faults := range failing(health.Platform) {
		platformUp(oneIf(faults == 0), platform)
	}
	for _, faults := range failing(health.Store) {
		in.gauge("store_writable", "0 from a failed write until one works.")(oneIf(faults == 0))
	}
	blind := in.gauge("blind_rules", "Rules that could not be judged for 5 minutes. Watches of jobs count as one.", "cluster")
	for cluster, faults := range failing(health.Rule) {
		blind(float64(faults), cluster)
	}
}
