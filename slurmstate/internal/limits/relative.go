package limits

import (
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// totalOf is what a Relative QOS takes its percentages of: its partition if it has one, or else the cluster.
func totalOf(tres slurmstate.TRES, qos string, cluster *slurmstate.Contents) (total int64, known bool) {
	if name, isLicense := strings.CutPrefix(string(tres), "license/"); isLicense {
		if at := slices.IndexFunc(cluster.Licenses, func(l slurmstate.License) bool { return l.Name == name }); at >= 0 {
			return int64(cluster.Licenses[at].Total), true
		}
		return 0, false
	}
	own := slices.IndexFunc(cluster.Partitions, func(p slurmstate.Partition) bool { return p.QOS == qos })
	for i := range cluster.Nodes {
		if node := &cluster.Nodes[i]; own < 0 || slices.Contains(node.Partitions, cluster.Partitions[own].Name) {
			total += onNode(tres, node)
		}
	}
	return total, total > 0 && cluster.HasPartitions
}

// onNode is 0 for what a node's record does not tell.
func onNode(tres slurmstate.TRES, node *slurmstate.Node) (count int64) {
	switch tres {
	case slurmstate.TRESNode:
		return 1
	case slurmstate.TRESCPU:
		return int64(node.CPUs)
	case slurmstate.TRESMemory:
		return int64(node.Memory)
	}
	for _, gpus := range node.GPUs {
		if tres == slurmstate.TRESGPU || tres == slurmstate.TRESGPU+slurmstate.TRES(":"+gpus.Type) {
			count += int64(gpus.Total)
		}
	}
	return count
}
