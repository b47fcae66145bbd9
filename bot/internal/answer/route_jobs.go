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
		return describeNodes(q, facts)
	case command.Nodes:
		return listNodes(q, facts)
	case command.Problems:
		return listProblems(q, facts)
	}
	return nil
}
