package doctor

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func checkGPUUse(r *report, cluster config.Cluster, snapshot *slurmstate.Snapshot) {
	use := snapshot.GPUUse
	withGPUs := slices.DeleteFunc(snapshot.NodesNamed(nil), func(n *slurmstate.Node) bool { return len(n.GPUs) == 0 })
	switch {
	case use == nil:
		return
	case use.Failure != nil:
		r.fail("the use of GPUs cannot be read: %v\nAll else works without it.", use.Failure)
		return
	case len(withGPUs) == 0:
		r.warn("Prometheus answers, but Slurm lists no GPUs\nRemove prometheus from this cluster.")
		return
	case len(use.Exporters) == 0:
		remedy := "It must scrape dcgm-exporter, nvidia_gpu_exporter, Jobstats' exporter or AMD's device-metrics-exporter."
		if cluster.Prometheus.Selector != "" {
			remedy += " Check prometheus.selector too."
		}
		r.fail("Prometheus answers, but has no series of a GPU exporter in the %s up to %s\n%s",
			chat.Duration(use.IdleAfter), use.At.Format("2006-01-02 15:04 MST"), remedy)
	}
	for _, exporter := range use.Exporters {
		if exporter.Nodes > 0 {
			r.ok("Prometheus has %s, which matches %d of %s with GPUs", exporter.Name, exporter.Nodes, plain(chat.Count(len(withGPUs), "node")))
		} else {
			say := r.warn
			if use.MatchedNodes() == 0 {
				say = r.fail
			}
			say("Prometheus has %s, which matches 0 of %s with GPUs: it has %.120s where Slurm has %s\nHave that label hold the node's name; a domain and a port may follow.",
				exporter.Name, plain(chat.Count(len(withGPUs), "node")), exporter.Stranger, withGPUs[0].Name)
		}
		if exporter.Ambiguous > 0 {
			r.warn("two machines report as one for %s, whose use is therefore unknown\nIf Prometheus holds several clusters, pick this one with prometheus.selector.",
				plain(chat.Count(exporter.Ambiguous, "node")))
		}
	}
	var silent []string
	for _, node := range withGPUs {
		if !use.Reports(node.Name) {
			silent = append(silent, node.Name)
		}
	}
	if len(silent) > 0 && use.MatchedNodes() > 0 {
		r.warn("no exporter reports for %.200s, so the use of GPUs there is unknown\nHave Prometheus scrape one there.", slurmstate.CompressHostlist(silent))
	}
}
