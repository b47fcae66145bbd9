package answer

import "slurmbot/bot/internal/command"

// capacityResult returns nil for a question that is not its own.
func capacityResult(_ command.Question, _ Facts) Result { return nil }
