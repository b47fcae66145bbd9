package crash_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/chatfake"
)

// admin is a member whose number is no round's.
const admin = 0

// made is something that was asked for in chat, alone in its channel.
type made struct {
	platform chatfake.Platform
	to       chat.Destination
	kind     store.MadeKind
	// name is "" if a kill came before it was stored.
	name           string
	removed, muted bool
	// unsure is set while a command about it has got no answer, and so may or may not have been carried out.
	unsure bool
	// exposures counts the kills that found a board without a message on record, and so perhaps just posted.
	exposures int
}

// chatLog is what the admin has been told.
type chatLog struct {
	made       []*made
	mutedNodes []string
	changes    int
}

var (
	madeName = regexp.MustCompile(`chat-\d+`)
	commands = map[store.MadeKind]string{
		store.MadeAlert: "alert here when nodes down", store.MadeSummary: "summary here at 9:00 on mondays", store.MadeBoard: "board here",
	}
)

func (r *trial) order(p chatfake.Platform, in chat.Destination, words, acknowledgement string) string {
	reply := p.Slash(p.Member(admin).In(in), words).Text
	if r.changes++; !strings.Contains(reply, acknowledgement) {
		r.t.Fatalf("%s: %s", words, reply)
	}
	return reply
}

func (r *trial) draft(p chatfake.Platform) *made {
	kind := []store.MadeKind{store.MadeAlert, store.MadeAlert, store.MadeSummary, store.MadeBoard, store.MadeBoard}[r.dice.IntN(5)]
	r.made = append(r.made, &made{platform: p, to: p.Channel(10 + len(r.made)), kind: kind})
	return r.made[len(r.made)-1]
}

// pick returns one that is still there, or nil.
func (r *trial) pick(p chatfake.Platform) *made {
	living := slices.DeleteFunc(slices.Clone(r.made), func(m *made) bool { return m.platform != p || m.name == "" || m.removed })
	if len(living) == 0 {
		return nil
	}
	return living[r.dice.IntN(len(living))]
}

// changeInChat makes something, and then removes or mutes something.
func (r *trial) changeInChat(p chatfake.Platform, round int) {
	m := r.draft(p)
	m.name = madeName.FindString(r.order(p, m.to, commands[m.kind], "I will"))
	switch m, choice := r.pick(p), r.dice.IntN(4); {
	case choice == 0:
		r.order(p, m.to, "remove "+m.name, "Removed")
		m.removed, m.muted = true, false
	case choice == 1 && len(r.mutedNodes) > 0:
		r.order(p, m.to, "unmute node "+r.mutedNodes[0], "no longer muted")
		r.mutedNodes = r.mutedNodes[1:]
	case m.kind == store.MadeAlert && m.muted:
		r.order(p, m.to, "unmute "+m.name, "no longer muted")
		m.muted = false
	case m.kind == store.MadeAlert:
		r.order(p, m.to, "mute "+m.name+" 2d", "muted until")
		m.muted = true
	default:
		r.mutedNodes = append(r.mutedNodes, fmt.Sprint("g", round))
		r.order(p, m.to, fmt.Sprintf("mute node g%d 2d", round), "muted until")
	}
}

// interruptChange returns while the daemon is likely to be carrying out a command.
func (r *trial) interruptChange(p chatfake.Platform) {
	m, words := r.pick(p), "remove all here"
	if m == nil || r.dice.IntN(3) > 0 {
		m = r.draft(p)
		words = commands[m.kind]
	}
	m.unsure = true
	p.SlashUnanswered(p.Member(admin).In(m.to), words)
	time.Sleep(time.Duration(r.dice.Int64N(int64(15 * time.Millisecond))))
}

// checkChat compares the store, as a kill left it, with what was acknowledged.
func (r *trial) checkChat() {
	r.readStore(func(tx *store.Tx) error {
		stored, err := tx.AllMade()
		if err != nil || len(r.made) == 0 { // a kill may have come before the store had its tables
			return err
		}
		mutes, err := tx.Mutes(time.Now())
		must(r.t, err)
		boards, err := tx.BoardMessages()
		var got, wanted []string
		for _, s := range stored {
			got = append(got, fmt.Sprint(s.Name(), " ", s.Kind, " in ", s.To))
		}
		for _, mute := range mutes {
			got = append(got, "muted "+mute.Rule+mute.Node)
		}
		for _, m := range r.made {
			if at := slices.IndexFunc(stored, func(s store.Made) bool { return s.To == m.to }); m.unsure && at < 0 {
				m.removed, m.muted = true, false
			} else if m.unsure && m.name == "" {
				m.name = stored[at].Name()
			}
			if m.unsure = false; m.removed {
				continue
			}
			if wanted = append(wanted, fmt.Sprint(m.name, " ", m.kind, " in ", m.to)); m.muted {
				wanted = append(wanted, "muted "+m.name)
			}
			if !slices.ContainsFunc(boards, func(b store.BoardMessage) bool { return b.To == m.to }) && len(m.platform.Posts(m.to)) > m.exposures {
				m.exposures++
			}
		}
		for _, node := range r.mutedNodes {
			wanted = append(wanted, "muted "+node)
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(wanted))) {
			r.t.Fatalf("the store has %q, and acknowledged were %q", got, wanted)
		}
		return err
	})
}

// chatSettled holds once each rule has told of the node that went down last, and each board is posted or has stopped.
func (r *trial) chatSettled() bool {
	return !slices.ContainsFunc(r.made, func(m *made) bool {
		posts := m.platform.Posts(m.to)
		if m.removed {
			return m.kind == store.MadeBoard && m.exposures == 0 && len(posts) > 0 && !strings.Contains(posts[0].Text, "has stopped")
		}
		return len(posts) == 0 && m.kind != store.MadeSummary && !m.muted
	})
}

func (r *trial) judgeChat() {
	names, doubled := map[string]bool{}, 0
	for _, m := range r.made {
		if m.name != "" && names[m.name] {
			r.t.Errorf("the name %s was used again", m.name)
		}
		names[m.name] = true
		allowed, posts := 1, m.platform.Posts(m.to)
		switch {
		case m.kind == store.MadeAlert && (m.removed || m.muted):
			allowed = 0
		case m.kind == store.MadeBoard && m.platform == r.slack: // which has no way to tell a repeated post
			allowed, doubled = allowed+m.exposures, doubled+m.exposures
		}
		if len(posts) > allowed {
			r.t.Errorf("%+v has posted %+v", *m, posts)
		}
	}
	r.t.Logf("%d acknowledged changes in chat to %d things; %d kills came between a board's post on Slack and its record", r.changes, len(r.made), doubled)
}
