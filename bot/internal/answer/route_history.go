package answer

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
)

// historyResult returns nil for a question that is not its own.
func historyResult(question command.Question, facts Facts) Result {
	switch question := question.(type) {
	case command.Usage:
		if facts.Usage == nil {
			return noHistory()
		}
		return UsageOf(facts.Usage)
	case command.Chart:
		if facts.Trend == nil {
			return noHistory()
		}
		if len(facts.Trend.Lines) == 0 && len(readable(facts.Clusters)) == len(facts.Clusters) {
			if missing := Missing(facts, question.GPUType, "", nil); missing != nil {
				return missing
			}
		}
		return facts.Trend
	}
	return nil
}

func noHistory() Failure {
	return Fail(Unreadable, chat.Textf("No history has been recorded here."),
		chat.Textf("`slurmbot serve` records it while it runs. Ask as the same user, with the same config."))
}
