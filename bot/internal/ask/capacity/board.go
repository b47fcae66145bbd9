package capacity

import (
	"cmp"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
)

// boardRows is as many as a board can show, since it has no button for more.
const boardRows = 20

// Board is `free gpus` with only the counts, so that it names no person or job and changes only with them.
type Board struct{ FreeGPUs }

// Answer implements question.Query.
func (q Board) Answer(given facts.Facts) question.Result {
	result := q.FreeGPUs.Answer(given)
	if free, is := result.(*freeGPUs); is {
		return board{free}
	}
	return result
}

type board struct{ *freeGPUs }

func (b board) Reply(chat.Page) chat.Reply {
	reply := chat.Reply{Headline: b.headline(b.sum())}
	groups := phrase.GroupNodes(b.Nodes, func(n *freeGPUNode) (string, string) { return n.Name, n.likeness })
	groups = slices.DeleteFunc(groups, func(g phrase.NodeGroup[freeGPUNode]) bool { return g.First.count == 0 })
	slices.SortStableFunc(groups, func(a, b phrase.NodeGroup[freeGPUNode]) int { return cmp.Compare(b.First.count, a.First.count) })
	shown := groups[:min(len(groups), boardRows)]
	phrase.AddRows(&reply, []chat.Column{{}, {Title: "node"}, {Title: "free"}}, len(shown), chat.AllPages, func(i int) []chat.Text {
		n, names := shown[i].First, shown[i].Names
		return []chat.Text{chat.Quote(n.label), phrase.HostsWithin(names, phrase.HostsInCell), chat.Join([]chat.Text{b.freeOn(n), chat.If(len(names) > 1, chat.Textf("each"))}, " ")}
	})
	more := 0
	for _, g := range groups[len(shown):] {
		more += len(g.Names)
	}
	reply.Add(chat.If(more > 0, chat.Textf("… and %s more", chat.Count(more, "node"))), b.typesLine())
	return reply
}
