package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// A file that is being written, or that met a full disk, has lost its end. It may stop inside a record. If it stops
// between two, only the other files can tell.

func incomplete(file *savedOutput, sign string) error {
	return fmt.Errorf("%w: %s %s", slurmstate.ErrIncomplete, file.path, sign)
}

const stopsInRecord = "stops inside a record"

// clusterFault says why the nodes, partitions or reservations are only a part of the cluster's, if they are.
func (r *savedRead) clusterFault(jobs []slurmstate.Job) error {
	for i := range r.outputs {
		if output := &r.outputs[i]; output.cluster.Cut && !r.replaced(output) {
			return incomplete(output, stopsInRecord)
		}
	}
	if r.nodesFile == nil {
		if file, cause := r.blame(slurmstate.SkippedNode); file != nil {
			return incomplete(file, cause)
		}
		return nil
	}
	if name := r.lostNode(jobs); name != "" {
		return incomplete(r.nodesFile, "ends before node "+name)
	}
	return nil
}

// replaced reports whether a newer file has nodes in place of this one's.
func (r *savedRead) replaced(output *savedOutput) bool {
	return output.cluster.HasNodes && output != r.nodesFile && r.nodesFile.at.After(output.at) &&
		len(r.nodesFile.cluster.Nodes) >= len(output.cluster.Nodes)
}

// lostNode finds a node that partitions or jobs name, and that would have come after the last one read.
func (r *savedRead) lostNode(jobs []slurmstate.Job) string {
	file, nodes := r.nodesFile, r.contents.Nodes
	lacks := func(name string) bool {
		return r.indexed.Node(name) == nil && !slices.ContainsFunc(r.contents.Skipped, func(s slurmstate.Skip) bool { return s.Name == name })
	}
	switch {
	case file.lastNode != "" && lacks(file.lastNode):
		return file.lastNode
	case file.lastNode != "", !file.cluster.Untrimmed: // JSON has its own end, and whoever trims also leaves nodes out
		return ""
	}
	// scontrol leaves out some nodes, such as those in state FUTURE. Among nodes in order, those leave a gap, not an end.
	inOrder := slices.IsSortedFunc(nodes, func(a, b slurmstate.Node) int { return compareNames(a.Name, b.Name) })
	lost := func(name string) bool {
		return lacks(name) && (!inOrder || compareNames(name, nodes[len(nodes)-1].Name) > 0)
	}
	for _, partition := range r.contents.Partitions {
		if at := slices.IndexFunc(partition.Nodes, lost); at >= 0 {
			return partition.Nodes[at]
		}
	}
	for i := range jobs {
		for _, share := range sharesOf(&jobs[i]) {
			if jobs[i].State.Active() && lost(share.Node) {
				return share.Node
			}
		}
	}
	return ""
}

// compareNames puts n9 before n10, as Slurm does.
func compareNames(a, b string) int {
	const digits = "0123456789"
	stemA, stemB := strings.TrimRight(a, digits), strings.TrimRight(b, digits)
	if stemA != stemB {
		return strings.Compare(a, b)
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// sharesOf has a share with unknown figures for each node where Slurm gave only their names.
func sharesOf(job *slurmstate.Job) []slurmstate.Share {
	if len(job.Shares) > 0 || job.NodeList == "" {
		return job.Shares
	}
	names, _ := slurmstate.ExpandHostlist(job.NodeList) // a list that does not expand names no node
	shares := make([]slurmstate.Share, len(names))
	for i, name := range names {
		shares[i].Node = name
	}
	return shares
}

// wholeQueue is a list of jobs that was taken for whole.
type wholeQueue struct {
	jobs []slurmstate.Job
	// unexplained holds the nodes that had more CPUs allocated than those jobs held.
	unexplained map[string]bool
}

// judgeQueue marks a queue that has lost its end, or may have, and returns the latest that is whole.
func (r *savedRead) judgeQueue(queue *slurmstate.QueueContents, before *wholeQueue) *wholeQueue {
	file := r.jobsFile
	if file == nil {
		if file, cause := r.blame(slurmstate.SkippedJob); file != nil {
			queue.Failure = incomplete(file, cause)
		}
		return before
	}
	now := &wholeQueue{queue.Jobs, r.unexplainedNodes(queue.Jobs)}
	const jobsGone = "ends before the jobs that its nodes are running"
	switch {
	case slices.ContainsFunc(r.outputs, func(o savedOutput) bool { return o.jobs.Cut && !o.jobsMoment().Before(file.jobsMoment()) }):
		queue.Failure = incomplete(file, stopsInRecord)
	case len(queue.Jobs) == 0 || queue.Coverage != slurmstate.AllJobs:
		return now
	case before != nil && before.lostItsEnd(now):
		queue.Failure = incomplete(file, jobsGone)
	case before == nil && r.seemsToLackJobs(now):
		// With nothing to compare, it is only a doubt: the jobs that are there stand, and no other has ended.
		queue.Skipped = append(queue.Skipped, slurmstate.Skip{Why: incomplete(file, jobsGone).Error()})
	default:
		return now
	}
	return before
}

func (r *savedRead) unexplainedNodes(jobs []slurmstate.Job) map[string]bool {
	held := make(map[string]int, len(r.contents.Nodes))
	for i := range jobs {
		if job := &jobs[i]; job.State.Active() || job.CleaningUp {
			for _, share := range sharesOf(job) {
				held[share.Node] += share.CPUs.Or(1 << 20)
			}
		}
	}
	unexplained := map[string]bool{}
	for i := range r.contents.Nodes {
		// Slurm allocates whole cores, and a job may count only some of their threads.
		node := &r.contents.Nodes[i]
		if node.AllocatedCPUs > held[node.Name]*max(1, node.ThreadsPerCore) && !node.State.Has(slurmstate.NodeCompleting) {
			unexplained[node.Name] = true
		}
	}
	return unexplained
}

// lostItsEnd reports whether the jobs after the last that is left are gone, while their nodes are still allocated.
func (w *wholeQueue) lostItsEnd(now *wholeQueue) bool {
	last := now.jobs[len(now.jobs)-1].Number
	at := slices.IndexFunc(w.jobs, func(j slurmstate.Job) bool { return j.Number == last })
	for i := at + 1; at >= 0 && i < len(w.jobs); i++ {
		if w.jobs[i].State.Active() && slices.ContainsFunc(sharesOf(&w.jobs[i]), func(s slurmstate.Share) bool {
			return now.unexplained[s.Node] && !w.unexplained[s.Node]
		}) {
			return true
		}
	}
	return false
}

// seemsToLackJobs judges a first read. Busy nodes without their jobs could also mean that a job from the middle has
// ended since. So the newest job must be missing, where slurm.conf gives its number, or else the jobs of most nodes.
func (r *savedRead) seemsToLackJobs(now *wholeQueue) bool {
	if len(now.unexplained) == 0 || !r.jobsFile.jobs.Untrimmed || !r.nodesFile.cluster.Untrimmed {
		return false
	}
	var next, highest uint32
	for i := range r.outputs {
		next = cmp.Or(r.outputs[i].cluster.NextJob, next)
	}
	for i := range now.jobs {
		highest = max(highest, now.jobs[i].Number)
	}
	if next > 0 {
		return highest+1 < next
	}
	busy := 0
	for i := range r.contents.Nodes {
		busy += min(1, r.contents.Nodes[i].AllocatedCPUs)
	}
	return 2*len(now.unexplained) > busy
}
