// Package paste reads what people copy from a shell: Slurm's commands, their output and their errors.
package paste

import (
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Found is what a paste comes to.
type Found struct {
	// Commands are the bot's own that answer it. With none, Instead is what to say.
	Commands []string
	Instead  question.Result
	// Jobs and Nodes are those that pasted output or a message is about, in its order.
	Jobs  []slurmstate.JobID
	Nodes []string
	// Rest is what the person wrote around the paste.
	Rest string
}
