package answer

import "slurmbot/bot/internal/command"

// historyResult returns nil for a question that is not its own.
func historyResult(_ command.Question, _ Facts) Result { return nil }
