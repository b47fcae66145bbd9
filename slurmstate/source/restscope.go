package source

import (
	"slices"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/restjson"
)

// These leave out what slurmrestd tells of and the cluster's users do not have.

// dropUnlisted takes a partition that only nodes name for a hidden one, which slurmrestd leaves out of its list. Its
// limits are unknown, so it is never used.
func dropUnlisted(c *slurmstate.Contents) {
	listed := map[string]bool{}
	for _, p := range c.Partitions {
		listed[p.Name] = true
	}
	for _, skip := range c.Skipped {
		listed[skip.Name] = listed[skip.Name] || skip.Kind == slurmstate.SkippedPartition
	}
	unlisted := func(name string) bool { return !listed[name] }
	nodes := make([]slurmstate.Node, 0, len(c.Nodes))
	for _, node := range c.Nodes {
		if slices.ContainsFunc(node.Partitions, unlisted) {
			if node.Partitions = slices.DeleteFunc(slices.Clone(node.Partitions), unlisted); len(node.Partitions) == 0 {
				continue
			}
		}
		nodes = append(nodes, node)
	}
	c.Nodes = nodes
}

// ownJobs drops the records of other clusters, which slurmrestd before 22.05.3 finds in a shared slurmdbd. Where Slurm
// has not told the cluster's name, those are the jobs that ran on none of its nodes.
func ownJobs(doc *restjson.Document, name string, cluster *slurmstate.Snapshot) (jobs []slurmstate.Job) {
	if name == "" && slices.Contains(doc.JobClusters, cluster.Cluster) {
		name = cluster.Cluster
	}
	isHere := func(share slurmstate.Share) bool { return cluster.Node(share.Node) != nil }
	for i, job := range doc.Jobs {
		own := true
		switch of, shares := doc.JobClusters[i], sharesOf(&job); {
		case of == "":
		case name != "":
			own = strings.EqualFold(of, name)
		case len(shares) > 0:
			own = slices.ContainsFunc(shares, isHere)
		default:
			own = cluster.Partition(job.Partition) != nil
		}
		if own {
			jobs = append(jobs, job)
		}
	}
	return jobs
}
