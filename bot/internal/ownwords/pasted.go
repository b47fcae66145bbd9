package ownwords

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/paste"
)

// readPaste returns nil if the message holds none. Where the words around pasted output ask something of its jobs or
// nodes, that is answered, and otherwise what the paste suggests.
func (r *reader) readPaste(text string) []Part {
	found, is := paste.Read(text, r.given)
	if asksOwn := slices.ContainsFunc(grammar.Plain(strings.ToLower(found.Rest)), func(word string) bool { return hasWord("me my mine", word) }); !is ||
		asksOwn && slices.Equal(found.Commands, []string{"jobs"}) && !strings.Contains(strings.ToLower(found.Rest), "for me") { // squeue me
		return nil
	}
	subject := ""
	switch {
	case len(found.Jobs) == 1:
		subject = "job " + found.Jobs[0].String()
	case len(found.Nodes) == 1 && len(found.Jobs) == 0:
		subject = "node " + found.Nodes[0]
	}
	if words := len(strings.Fields(found.Rest)); subject != "" && words > 0 && words < mostWords {
		v := r.weigh(r.message(found.Rest+" "+subject, ""))
		if best := v.ranked[0]; v.isSure() && best.instead == nil && best.family == subject || best.isConfirmation() && v.isSure() {
			return r.decide(v, notACommand)
		}
	}
	if len(found.Commands) == 0 {
		return []Part{{Instead: found.Instead}}
	}
	return r.commands(found.Commands, nil)
}

func (p proposal) isConfirmation() bool {
	return p.instead != nil && len(p.asks) == 0 && p.family == ""
}
