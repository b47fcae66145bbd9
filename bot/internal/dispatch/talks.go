package dispatch

import (
	"maps"
	"slices"
	"sync"
	"time"

	"slurmbot/bot/internal/chat"
)

const (
	// talkLifetime is how long "it" can stand for what was asked about.
	talkLifetime = 10 * time.Minute
	// mostRecalled is how many commands are kept of each talk, and mostTalks how many talks.
	mostRecalled = 4
	mostTalks    = 10_000
)

// talks holds what each person has lately asked in each place. It is not stored.
type talks struct {
	mu sync.Mutex
	// asked has the last command first.
	asked map[talk][]askedCommand
}

type talk struct {
	user    chat.User
	channel string
}

type askedCommand struct {
	words   string
	at      time.Time
	private bool
}

// recent leaves out, if discreet, what only the asker saw, so that a channel is not told of it.
func (t *talks) recent(in chat.Incoming, discreet bool, now time.Time) (commands []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, asked := range t.asked[talk{in.User, in.Channel}] {
		if now.Sub(asked.at) < talkLifetime && (!discreet || !asked.private) {
			commands = append(commands, asked.words)
		}
	}
	return commands
}

func (t *talks) note(in chat.Incoming, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.asked) >= mostTalks {
		maps.DeleteFunc(t.asked, func(_ talk, asked []askedCommand) bool { return now.Sub(asked[0].at) >= talkLifetime })
	}
	key := talk{in.User, in.Channel}
	if earlier := t.asked[key]; earlier != nil || len(t.asked) < mostTalks {
		t.asked[key] = slices.Concat([]askedCommand{{in.Text, now, in.Private}}, earlier[:min(len(earlier), mostRecalled-1)])
	}
}
