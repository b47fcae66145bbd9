package answer

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
)

// resultOf hands each question to its own file.
func resultOf(question command.Question, facts Facts) Result {
	switch q := question.(type) {
	// Capacity

	// Jobs

	// Nodes and clusters

	// History

	default:
		_ = facts
		return Fail(NotUnderstood, chat.Textf("%T is not a question about a cluster.", q))
	}
}
