package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// oldestRelease is the oldest that the tests run against. Releases are YY.MM, so they sort as text.
const oldestRelease = "20.11"

func (o Options) checkCluster(ctx context.Context, r *report, cluster config.Cluster) slurmstate.Cluster {
	began := time.Now()
	snapshot, err := o.Read(ctx, cluster)
	took := time.Since(began).Round(time.Millisecond)
	way, remedy := wayTo(cluster)
	if err != nil {
		r.heading("%s, %s", strings.TrimSpace("Cluster "+cluster.Name), way)
		r.fail("%v\n%s", err, remedy)
		o.checkREST(ctx, r, cluster, nil)
		return slurmstate.Cluster{Name: cluster.Name, Failure: err}
	}
	r.heading("Cluster %s, %s", snapshot.Cluster, way)
	r.ok("read %s and %s in %v", plain(chat.Count(len(snapshot.Nodes), "node")),
		plain(chat.Count(len(snapshot.PartitionNames()), "partition")), took)
	if took > cluster.Poll {
		r.warn("reading everything takes longer than poll, %v\nThe bot rests between reads, so its answers will be older than that. Raise poll to match.", cluster.Poll)
	}
	if skipped := slices.Concat(snapshot.Skipped, snapshot.Queue.Skipped); len(skipped) > 0 {
		r.warn("%s could not be read, and are left out; the first: %s\n`slurmbot capture DIR` saves them for a bug report.",
			plain(chat.Count(len(skipped), "record")), skipped[0])
	}
	if len(cluster.From) > 0 {
		checkSaved(r, snapshot, time.Now())
	}
	o.checkREST(ctx, r, cluster, snapshot)
	checkRelease(r, snapshot.Settings)
	o.checkAccounting(ctx, r, cluster, snapshot)
	o.Past.check(ctx, r, cluster, snapshot, o.Config.Timezone)
	checkLimits(r, snapshot)
	checkGPUs(r, snapshot)
	checkGPUUse(r, cluster, snapshot)
	checkQueue(r, snapshot.Queue)
	checkPrivacy(r, o.Config.Privacy, snapshot)
	for _, name := range cluster.OpenPartitions {
		if snapshot.Partition(name) == nil {
			r.fail("open_partitions: there is no partition %s\nCorrect it, or set show_hidden if it is hidden. Partitions: %s",
				name, strings.Join(snapshot.PartitionNames(), ", "))
		}
	}
	return slurmstate.Cluster{Name: snapshot.Cluster, Snapshot: snapshot}
}

func wayTo(cluster config.Cluster) (way, remedy string) {
	switch {
	case cluster.SSH != "":
		return "over ssh to " + cluster.SSH, fmt.Sprintf("`ssh -o BatchMode=yes %s scontrol ping` must work for this user.", cluster.SSH)
	case cluster.REST != nil:
		return "over REST at " + cluster.REST.URL, "Check rest.url and rest.user, and that the token has not expired: `scontrol token lifespan=604800` makes one for a week."
	case len(cluster.From) > 0:
		return "from saved output", "`slurmbot capture DIR` saves output that can be read."
	}
	return "through the local scontrol", "`scontrol ping` must work for this user. For a cluster elsewhere, set ssh or rest under clusters."
}

func (o Options) checkREST(ctx context.Context, r *report, cluster config.Cluster, snapshot *slurmstate.Snapshot) {
	if cluster.REST != nil && o.Token != nil {
		checkToken(r, o.Token(ctx, cluster), cluster.REST.TokenFile != "", snapshot, time.Now())
	}
}

func checkSaved(r *report, snapshot *slurmstate.Snapshot, now time.Time) {
	if snapshot.Fault != nil {
		r.fail("%v\nWrite each file under a name that starts with a dot, and rename it once the command has succeeded.", snapshot.Fault)
	}
	if age := now.Sub(snapshot.OldestAt()); age > slurmstate.MaxSavedAge {
		r.warn("the saved output is %s old, so `serve` counts it as a failed read and judges no rule or watch\nSave it anew at least every hour.", chat.Duration(age))
	}
}

func checkRelease(r *report, settings *slurmstate.Settings) {
	switch {
	case settings == nil:
		r.ok("this source does not give slurm.conf, so the release and PrivateData are not checked")
	case settings.Version == "":
		r.warn("Slurm does not give its release\nCheck that it is %s or later.", oldestRelease)
	case settings.Version < oldestRelease:
		r.warn("Slurm %s is older than %s, the oldest that is tested\nCompare a few answers with sinfo before relying on them.",
			settings.Version, oldestRelease)
	default:
		r.ok("Slurm %s", settings.Version)
	}
}

// checkAccounting looks up a job that the controller does not have, as the bot does for one that has vanished.
func (o Options) checkAccounting(ctx context.Context, r *report, cluster config.Cluster, snapshot *slurmstate.Snapshot) {
	if !snapshot.Live || snapshot.Settings != nil && !snapshot.Settings.Accounting {
		r.ok("no accounting to ask, so old jobs are known only from what the bot has recorded")
		return
	}
	forgotten := slurmstate.JobID{Number: 1}
	for len(snapshot.Queue.Find(forgotten)) > 0 {
		forgotten.Number++
	}
	if err := o.LookUp(ctx, cluster, forgotten); err != nil {
		r.warn("old jobs cannot be looked up: %v\nCheck that slurmdbd is up, and that `sacct -j %s` works for this user.", err, forgotten)
	} else if snapshot.Settings != nil {
		r.ok("accounting answers, so jobs that the controller has forgotten are looked up there")
	}
}

func checkGPUs(r *report, snapshot *slurmstate.Snapshot) {
	totals, unknown := map[string]int{}, 0
	for _, node := range snapshot.Availability("") {
		for _, gpus := range node.GPUs {
			totals[cmp.Or(gpus.Type, "untyped")] += gpus.Total
			unknown += gpus.Unknown
		}
	}
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		counts = append(counts, fmt.Sprintf("%d %s", totals[name], name))
	}
	r.ok("GPUs: %s", cmp.Or(strings.Join(counts, ", "), "none; only a GRES named gpu counts as one"))
	if unknown > 0 {
		r.warn("Slurm does not say whether %d of them are in use, so they never show as free\nSaved output needs `scontrol -d show node`, with the -d.", unknown)
	}
}

func checkQueue(r *report, queue *slurmstate.Queue) {
	switch {
	case errors.Is(queue.Failure, slurmstate.ErrIncomplete):
		r.fail("the jobs cannot be read: %v\nSave them anew.", queue.Failure)
	case queue.Failure != nil:
		r.fail("the jobs cannot be read: %v\nIf the queue is long, raise the cluster's timeout.", queue.Failure)
	case queue.Coverage == slurmstate.AllJobs:
		r.ok("read %s", plain(chat.Count(len(queue.Jobs), "job record")))
	case queue.Coverage == slurmstate.OwnJobs:
		r.warn("PrivateData hides other people's jobs from this account\n%s", makeOperator)
	case queue.Coverage == slurmstate.TooManyJobs:
		r.warn("the queue is too long to ask for over REST, so jobs are only looked up singly\nRead this cluster over ssh, or raise rest.max_jobs if slurmrestd has the memory.")
	default:
		r.warn("there are no jobs in what was read\n`slurmbot capture DIR` saves them too.")
	}
	if queue.Unverified {
		r.warn("scontrol ignores SLURM_TIME_FORMAT, so one job's comment could pass for another job\nLet the wrapper around scontrol pass on its environment.")
	}
}
