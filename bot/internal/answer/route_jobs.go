package answer

import "slurmbot/bot/internal/command"

// jobsResult returns nil for a question that is not its own.
func jobsResult(_ command.Question, _ Facts) Result { return nil }
