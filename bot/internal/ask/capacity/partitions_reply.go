package capacity

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

func (r *partitionList) Reply(page chat.Page) chat.Reply {
	var reply chat.Reply
	switch {
	case r.asked.Name != "" && len(r.Partitions) == 1:
		reply = r.Partitions[0].inDetail(r.asked.Limits)
	case r.asked.Limits && len(r.Partitions) > 0:
		reply = r.asLimits(page)
	default:
		reply = r.asTable(page)
	}
	if r.asked.GPUType != "" {
		reply.Headline = chat.Textf("With %s GPUs: %s", r.asked.GPUType, reply.Headline)
		reply.Add(chat.If(!r.asked.Limits, chat.Textf("The figures count every type of GPU; `free gpus %s` has that one's.", r.asked.GPUType)))
	}
	reply.Add(r.own...)
	reply.Add(r.caveats...)
	return reply
}

func (r *partitionList) asTable(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: chat.Count(len(r.Partitions), "partition")}
	if at := slices.IndexFunc(r.Partitions, func(p partitionRow) bool { return p.Default }); at >= 0 && r.Partitions[at].label == "" {
		reply.Headline = chat.Textf("%s; the default is %s", reply.Headline, r.Partitions[at].Name)
	}
	columns := []chat.Column{
		{}, {MaxWidth: 16}, {Title: "free CPUs", Right: true}, {Title: "GPUs", Right: true}, {Title: "max time", Right: true},
	}
	var notes, waiting []chat.Text
	phrase.AddRows(&reply, columns, len(r.Partitions), page, func(i int) []chat.Text {
		p := &r.Partitions[i]
		if bars := p.bars(); len(bars) > 0 {
			notes = append(notes, phrase.Labelled(p.label, chat.Textf("%s is %s", p.Name, bars)))
		}
		if p.Waiting != nil && p.Waiting.Jobs > 0 {
			waiting = append(waiting, chat.Textf("%s %d", p.fullName(), p.Waiting.Jobs))
		}
		gpus := chat.If(p.GPUs.Total > 0, freeOfTotal(p.GPUs.Free, p.GPUs.Unknown, p.GPUs.Total))
		return []chat.Text{chat.Quote(p.label), chat.Quote(p.Name), chat.Textf("%d/%d", p.CPUs.Free, p.CPUs.Total), gpus, p.timeLimit()}
	})
	reply.Add(chat.If(len(waiting) > 0, chat.Textf("Jobs waiting: %s", chat.Join(waiting, ", "))))
	reply.Add(notes...)
	return reply
}

func (p *partitionRow) fullName() chat.Text {
	return phrase.WithAside(chat.Quote(p.Name), chat.Quote(p.label))
}

func (p *partitionRow) timeLimit() chat.Text {
	switch {
	case p.MaxMinutes.Known:
		return chat.Textf("%s", p.partition.MaxTime.Value)
	case p.partition.MaxTime.Known:
		return chat.Textf("no limit")
	}
	return chat.Textf("unknown")
}

// asLimits has the time limits in its first line, and under it the partitions that have more to say.
func (r *partitionList) asLimits(page chat.Page) chat.Reply {
	var times, lines []chat.Text
	for i := range r.Partitions {
		p := &r.Partitions[i]
		if i < phrase.MaxListed {
			times = append(times, chat.Textf("%s %s", p.fullName(), p.timeLimit()))
		}
		limits := chat.Join([]chat.Text{chat.Join(p.limits, ", "), p.bars()}, "; ")
		if onlyTime := p.MaxMinutes.Known && len(p.limits) == 1 || len(p.limits) == 0; !onlyTime || len(p.bars()) > 0 || i >= phrase.MaxListed {
			lines = append(lines, chat.Textf("%s: %s", p.fullName(), limits.Or(p.timeLimit())))
		}
	}
	reply := chat.Reply{Headline: chat.Textf("Time limits by partition: %s", chat.Join(times, ", "))}
	if left := len(r.Partitions) - len(times); left > 0 {
		reply.Headline = chat.Textf("%s and %d more", reply.Headline, left)
	}
	reply.AddLines(len(lines), page, func(i int) chat.Text { return lines[i] })
	if at := slices.IndexFunc(r.Partitions, func(p partitionRow) bool { return p.Default }); at >= 0 && r.Partitions[at].label == "" {
		reply.Addf("The default partition is %s.", r.Partitions[at].Name)
	}
	return reply
}

// bars says what keeps jobs out of the partition, if anything does.
func (p *partitionRow) bars() chat.Text {
	state := chat.If(p.State != slurmstate.PartitionUp, partitionStateWords(p.State))
	access := chat.If(p.Restricted, onlyForWords(p.partition))
	switch {
	case p.MayUse == slurmstate.Some(false):
		access = chat.Join([]chat.Text{chat.Textf("not for you"), access}, ": ")
	case p.MayUse.Value && p.Restricted:
		access = chat.Textf("%s, so you may use it", access)
	}
	return chat.Join([]chat.Text{state, access}, "; ")
}

// freeShareWords reads "9 of 38 GPUs and 167 of 320 CPUs are free".
func freeShareWords(cpus cpuCounts, gpus slurmstate.GPUClasses) chat.Text {
	words := chat.Textf("%d of %s are free", cpus.Free, chat.Count(cpus.Total, "CPU"))
	if known := gpus.Total - gpus.Unknown; known > 0 {
		words = chat.Textf("%d of %s and %s", gpus.Free, chat.Count(known, "GPU"), words)
	}
	if gpus.Unknown > 0 {
		words = chat.Textf("%s; the use of %s is unknown", words, chat.Count(gpus.Unknown, "GPU"))
	}
	return words
}

func (p *partitionRow) inDetail(limitFirst bool) chat.Reply {
	reply := chat.Reply{Headline: phrase.Labelled(p.label, chat.Textf("In partition %s, %s", p.Name, freeShareWords(p.CPUs, p.GPUs)))}
	if limitFirst {
		reply.Headline = phrase.Labelled(p.label, chat.Textf("Time limit of partition %s: %s", p.Name, p.timeLimit()))
		reply.Add(freeShareWords(p.CPUs, p.GPUs))
	}
	if bars := p.bars(); len(bars) > 0 {
		reply.Addf("It is %s.", bars)
	}
	reply.Add(chat.Join([]chat.Text{chat.Count(p.Nodes, "node"), phrase.HostsWithin(p.partition.Nodes, phrase.HostsInLine)}, ": "))
	if len(p.limits) > 0 {
		reply.Addf("Limits: %s", chat.Join(p.limits, ", "))
	}
	if len(p.defaults) > 0 {
		reply.Addf("Defaults: %s", p.defaults)
	}
	if p.Waiting != nil {
		reply.Addf("Jobs: %s", p.Waiting.words())
	}
	return reply
}
