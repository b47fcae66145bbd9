package capacity

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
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
	if !m.Known {
		return nil
	}
	return chat.Quote(m.Value.String())
}

// nodeGroup is nodes that share a row of a table.
type nodeGroup[Row any] struct {
	first *Row
	names []string
}

// groupNodeRows gathers the rows whose keys are equal, in the order of each group's first row. like returns a row's
// node and key.
func groupNodeRows[Row any, Key comparable](rows []Row, like func(*Row) (string, Key)) []nodeGroup[Row] {
	var groups []nodeGroup[Row]
	known := map[Key]int{}
	for i := range rows {
		name, key := like(&rows[i])
		at, found := known[key]
		if !found {
			at = len(groups)
			known[key], groups = at, append(groups, nodeGroup[Row]{first: &rows[i]})
		}
		groups[at].names = append(groups[at].names, name)
	}
	return groups
}

// tellMeWhen is the button that watches for a request to fit.
func tellMeWhen(want slurmstate.Want) chat.Button {
	return chat.Button{Label: "Tell me when", Command: "watch " + grammar.FitWords(want), Effect: chat.Answer}
}
