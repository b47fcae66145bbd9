package capacity

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// memoryAtMost rounds down, for a figure that someone may go on to ask for.
func memoryAtMost(m slurmstate.MiB) chat.Text {
	const gib = 1024
	switch {
	case m >= 10*gib:
		return chat.Textf("%dG", m/gib)
	case m >= gib:
		return chat.Textf("%gG", float64(m*10/gib)/10)
	}
	return chat.Textf("%dM", int64(m))
}

// memoryCell is empty where memory is unknown or not scheduled.
func memoryCell(m slurmstate.Optional[slurmstate.MiB]) chat.Text {
	return chat.If(m.Known, phrase.MemoryText(m))
}

// tellMeWhen offers to watch for a request to fit.
func tellMeWhen(reply *chat.Reply, want slurmstate.Want) {
	reply.Offer("Tell me when", "watch "+grammar.FitWords(want))
}
