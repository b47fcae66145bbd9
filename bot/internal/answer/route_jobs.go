package answer

import "slurmbot/bot/internal/command"

// jobsResult returns nil for a question that is not its own.
func jobsResult(question command.Question, facts Facts) Result {
	switch q := question.(type) {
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
	return nil
}
