package limits

import (
	"strconv"
	"strings"

	"slurmbot/slurmstate"
)

// Figure is one limit's value, or its use.
type Figure struct {
	Key   slurmstate.LimitKey
	Value int64
}

// Pool lets equal figures share one map, as thousands of users inherit the same limits and use none of them.
type Pool map[string]slurmstate.Figures

// Figures is never nil, and holds on to none of the list's text.
func (p Pool) Figures(list []Figure) slurmstate.Figures {
	text := make([]byte, 0, 256)
	for _, f := range list {
		text = append(append(append(text, f.Key.Name...), f.Key.TRES...), '=')
		text = append(strconv.AppendInt(text, f.Value, 10), ' ')
	}
	figures, known := p[string(text)]
	if !known {
		figures = make(slurmstate.Figures, len(list))
		for _, f := range list {
			f.Key.TRES = slurmstate.TRES(strings.Clone(string(f.Key.TRES)))
			figures[f.Key] = f.Value
		}
		p[string(text)] = figures
	}
	return figures
}
