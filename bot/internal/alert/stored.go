package alert

import (
	"encoding/json"
	"maps"
	"time"
)

// checkpoints is how many times a wait for `for` or `rearm` is written on its way. A restart loses at most one.
const checkpoints = 10

// stored is the state as it is written, which is "" at rest. Waits are rounded down, so that most polls change nothing.
func (s state) stored(p policy) string {
	coarse := func(l latch) latch {
		whole := p.For
		if l.On {
			whole = p.Rearm
		}
		l.Held = l.Held.Truncate(whole / checkpoints)
		return l
	}
	if s.latch == (latch{}) && len(s.Members)+len(s.Flaps) == 0 {
		return ""
	}
	s.latch, s.Members, s.ToldAt = coarse(s.latch), maps.Clone(s.Members), s.ToldAt.UTC().Truncate(time.Second)
	for name, member := range s.Members {
		s.Members[name] = coarse(member)
	}
	return encode(s)
}

func encode[T state | jobsState](value T) string {
	text, _ := json.Marshal(value) // these types always encode
	return string(text)
}

// decode starts afresh from what is empty or cannot be read.
func decode[T state | jobsState](text string) T {
	var value, fresh T
	if text == "" || json.Unmarshal([]byte(text), &value) != nil {
		return fresh
	}
	return value
}
