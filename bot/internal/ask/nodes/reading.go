package nodes

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// counted says how the filter was read: "2 idle nodes with a100 in partition gpu". The count is a number or a word.
func (f Filter) counted(count chat.Text, n int) chat.Text {
	before := []chat.Text{count, chat.If(f.Red, chat.Textf("red-flagged")), chat.If(f.Flagged && !f.Red, chat.Textf("flagged")), f.stateWords()}
	nodes := chat.Join(append(before, chat.Textf("%s", chat.Plural(n, "node", "nodes")), f.qualities()), " ")
	var exceptions []chat.Text
	for _, e := range f.Except {
		if len(e.Names) > 0 {
			exceptions = append(exceptions, phrase.HostsWithin(e.Names, phrase.HostsInLine))
		} else {
			exceptions = append(exceptions, chat.Join([]chat.Text{chat.Textf("those"), e.stateWords(), e.qualities()}, " "))
		}
	}
	return chat.Join([]chat.Text{nodes, chat.Join(exceptions, " and ")}, ", leaving out ")
}

func (f Filter) number(n int) chat.Text { return f.counted(chat.Textf("%d", n), n) }

var stateWords = map[slurmstate.NodeFlag]chat.Text{
	slurmstate.NodeMixed: chat.Textf("partly busy"), slurmstate.NodeAllocated: chat.Textf("busy"),
	slurmstate.NodeDown: chat.Textf("down or drained"), slurmstate.NodeDrain: chat.Textf("drained"),
	slurmstate.NodeCompleting: chat.Textf("cleaning-up"), slurmstate.NodePlanned: chat.Textf("earmarked"),
	slurmstate.NodeMaintenance: chat.Textf("under-maintenance"),
}

func (f Filter) stateWords() chat.Text {
	var words []chat.Text
	for i, flag := range f.States {
		if !slices.Contains(f.States[:i], flag) && (flag != slurmstate.NodeDrain || !slices.Contains(f.States, slurmstate.NodeDown)) {
			words = append(words, stateWords[flag].Or(phrase.SpokenCode(string(flag))))
		}
	}
	return chat.Join(words, " or ")
}

// qualities is what follows the word "nodes".
func (f Filter) qualities() chat.Text {
	has := []chat.Text{
		chat.Quote(strings.Join(f.GPUTypes, " or ")).Or(chat.If(f.GPUs, chat.Textf("GPUs"))), chat.Quote(f.GRES),
		chat.If(f.GPUMemory > 0, chat.Textf("GPUs known to have at least %s each", f.GPUMemory)),
		chat.If(f.Feature != "", chat.Textf("feature %s", f.Feature)),
		chat.If(f.MemoryBelow > 0, chat.Textf("under %s of RAM unused", f.MemoryBelow)),
		chat.If(f.MemoryAbove > 0, chat.Textf("over %s of RAM unused", f.MemoryAbove)),
	}
	for _, b := range f.CPUs {
		has = append(has, chat.Textf("%s %s", boundWords[b.Is], chat.Count(b.Amount, "CPU")))
	}
	for _, b := range f.RAM {
		has = append(has, chat.Textf("%s %s of RAM", boundWords[b.Is], b.Amount))
	}
	with := chat.Join(append(has, f.jobWords()), " and ")
	var names chat.Text
	if len(f.Names) > 0 {
		names = chat.Textf("named %s", phrase.HostsWithin(f.Names, phrase.HostsInLine))
	}
	return chat.Join([]chat.Text{
		chat.If(f.InService && !slices.Equal(f.States, []slurmstate.NodeFlag{slurmstate.NodeIdle}), chat.Textf("in service")),
		chat.If(len(with) > 0, chat.Textf("with %s", with)),
		chat.If(f.Partition != "", chat.Textf("in partition %s", f.Partition)),
		chat.If(f.Reservation != "", chat.Textf("in reservation %s", f.Reservation)), names,
	}, " ")
}

var boundWords = map[grammar.Concept]chat.Text{
	grammar.Above: chat.Textf("over"), grammar.AtLeast: chat.Textf("at least"),
	grammar.Below: chat.Textf("under"), grammar.AtMost: chat.Textf("at most"),
}

func (f Filter) jobWords() chat.Text {
	if !filtersByJob(f) {
		return nil
	}
	var ids []string
	for _, id := range f.Jobs {
		ids = append(ids, id.String())
	}
	jobs := chat.Textf("jobs")
	if len(ids) > 0 {
		jobs = chat.Textf("%s %s", chat.Plural(len(ids), "job", "jobs"), phrase.Listed(ids))
	}
	return chat.Join([]chat.Text{
		chat.If(f.Mine, chat.Textf("your")), jobs, chat.If(f.User != "", chat.Textf("of %s", f.User)),
		chat.If(f.Group != "", chat.Textf("of group %s", f.Group)), chat.If(f.Account != "", chat.Textf("of account %s", f.Account)),
		chat.If(f.QOS != "", chat.Textf("under QOS %s", f.QOS)),
	}, " ")
}
