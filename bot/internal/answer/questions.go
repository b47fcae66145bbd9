package answer

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
)

// resultOf hands each question about clusters to its own file.
func resultOf(question command.Question, facts Facts) Result {
	switch q := question.(type) {
	case command.FreeGPUs:
		return fromNodes(q, facts, findFreeGPUs)
	case command.StrandedGPUs:
		return fromNodes(q, facts, findStrandedGPUs)
	case command.FreeCPUs:
		return fromNodes(q, facts, findFreeCPUs)
	case command.Fit:
		return fromNodes(q, facts, judgeFit)
	case command.Partitions:
		return fromNodes(q, facts, describePartitions)
	case command.Status:
		return fromNodes(q, facts, glanceAtClusters)
	case command.Reservations:
		return listReservations(q, facts)
	case command.Where:
		return whereIs(q.Job, facts)
	case command.Job:
		return jobStatus(q.Job, facts)
	case command.Why:
		return whyWaiting(q.Job, facts)
	case command.Processes:
		return jobProcesses(q.Job, facts)
	case command.Jobs:
		return listJobs(q, facts)
	case command.Top:
		return topHolders(q, facts)
	case command.Node:
		return fromNodes(q, facts, describeNodes)
	case command.Nodes:
		return fromNodes(q, facts, listNodes)
	case command.Problems:
		return fromNodes(q, facts, listProblems)
	}
	return Fail(NotUnderstood, chat.Textf("%T is not a question about a cluster.", question))
}

// fromNodes asks only the clusters whose nodes were read, so that their absence never reads as "none free".
func fromNodes[Q command.Question](q Q, facts Facts, find func(Q, Facts) Result) Result {
	facts.Clusters = slices.DeleteFunc(slices.Clone(facts.Clusters), func(c Cluster) bool {
		return !c.Snapshot.HasNodes && len(c.Snapshot.Nodes) == 0
	})
	if len(facts.Clusters) == 0 {
		return Fail(Unreadable, chat.Textf("The saved output has no nodes."), chat.Textf("Add that of `scontrol -a -d show node`."))
	}
	return find(q, facts)
}
