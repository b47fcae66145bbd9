package answer

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
)

// resultOf hands each question to its own file.
func resultOf(question command.Question, facts Facts) Result {
	for _, route := range []func(command.Question, Facts) Result{capacityResult, jobsResult, historyResult} {
		if result := route(question, facts); result != nil {
			return result
		}
	}
	return Fail(NotUnderstood, chat.Textf("%T is not a question about a cluster.", question))
}
