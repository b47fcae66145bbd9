package adapter

import (
	"strings"

	"slurmbot/bot/internal/chat"
)

// ButtonID is all that a click needs, so that buttons outlive the process that made them.
func ButtonID(button chat.Button) string { return string(button.Effect) + ":" + button.Command }

// Click fills in the words of a click and who will see its answer, and returns what to do with that answer. The
// clicked message is private if it is ephemeral or in a DM.
func Click(id string, in *chat.Incoming, ephemeral bool) chat.Effect {
	name, command, _ := strings.Cut(id, ":")
	effect := chat.Answer
	switch asked := chat.Effect(name); {
	case asked == chat.Share && !in.Direct, asked == chat.Replace && (ephemeral || in.Direct):
		effect = asked
	}
	in.Text, in.Private = command, effect != chat.Share
	return effect
}
