package nodes

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

type nodeColumn struct {
	chat.Column
	cell func(pickedNode) chat.Text
}

func nodeFigure(title string, cell func(pickedNode) chat.Text) nodeColumn {
	return nodeColumn{chat.Column{Title: title, Right: true}, cell}
}

// phoneWidth is how wide a table may be before it gives up its RAM column.
const phoneWidth = 40

func (l nodeList) addNodeTable(reply *chat.Reply, page chat.Page) {
	if len(l.nodes) == 0 {
		return
	}
	draw := func(narrow bool) (drawn chat.Reply) {
		columns, legend := l.columns(page == chat.AllPages, narrow)
		heads := make([]chat.Column, len(columns))
		for i, c := range columns {
			heads[i] = c.Column
		}
		drawn.AddTable(heads, len(l.nodes), page, func(i int) []chat.Text {
			cells := make([]chat.Text, len(columns))
			for at, c := range columns {
				cells[at] = c.cell(l.nodes[i])
			}
			return cells
		})
		drawn.Add(legend)
		return drawn
	}
	drawn := draw(false)
	if table := drawn.Blocks[0].Table; page != chat.AllPages && table != nil && len(table.Lines(chat.Clock{})[0]) > phoneWidth {
		drawn = draw(true)
	}
	reply.Blocks, reply.More = append(reply.Blocks, drawn.Blocks...), drawn.More
}

// columns picks the figures that the question is about, and says how to read them.
func (l nodeList) columns(inFull, narrow bool) (columns []nodeColumn, legend chat.Text) {
	columns = []nodeColumn{
		{phrase.Titled(chat.Column{Title: "cluster"}, l.several),
			func(n pickedNode) chat.Text { return chat.If(l.several, chat.Quote(n.cluster.Name)) }},
		{chat.Column{Title: "node"}, flaggedName},
		{chat.Column{Title: "state"}, nodeStateCell},
	}
	total := nodeFigure("RAM", func(n pickedNode) chat.Text { return chat.Textf("%s", n.Memory) })
	unused := nodeFigure("unused", func(n pickedNode) chat.Text { return phrase.MemoryText(n.FreeMemory) })
	unusedMeans := chat.Textf("Unused RAM is what neither programs nor the file cache fill.")
	cpus := nodeFigure("CPU", func(n pickedNode) chat.Text { return chat.Textf("%d/%d", n.free.FreeCPUs, n.CPUs) })
	gpus := nodeFigure("GPU", freeGPUsCell)
	if !slices.ContainsFunc(l.nodes, func(n pickedNode) bool { return len(n.GPUs) > 0 }) {
		gpus.Title = ""
	}
	switch filter := l.asked.Filter; {
	case l.asked.About == AboutFeatures:
		features := func(n pickedNode) chat.Text { return phrase.Listed(n.Features).Or(chat.Textf("-")) }
		return append(columns[:2], nodeColumn{chat.Column{Title: "features"}, features}), nil
	case l.asked.Details || inFull:
		return append(columns,
				nodeFigure("cores", func(n pickedNode) chat.Text { return chat.Textf("%d", n.Sockets*n.CoresPerSocket) }),
				nodeFigure("CPU", func(n pickedNode) chat.Text {
					idle, other := n.SpareCPUs()
					return chat.Textf("%d/%d/%d/%d", n.AllocatedCPUs, idle, other, n.CPUs)
				}),
				nodeFigure("load", func(n pickedNode) chat.Text { return loadText(n.Load) }), total,
				nodeFigure("unalloc", func(n pickedNode) chat.Text { return phrase.MemoryText(n.UnallocatedMemory()) }), unused, gpus),
			chat.Textf("CPUs are allocated/idle/other/total, GPUs free/total. %s", unusedMeans)
	case filter.MemoryBelow > 0 || filter.MemoryAbove > 0:
		return append(columns, total, unused), unusedMeans
	case l.asked.About == AboutRAM || len(filter.RAM) > 0 && l.asked.About != AboutCPUs:
		ram := nodeFigure("RAM", func(n pickedNode) chat.Text {
			return chat.Textf("%s/%s", phrase.MemoryText(n.free.FreeMemory), n.Memory)
		})
		return append(columns, ram), chat.Textf("RAM is free/total. For more: `nodes in detail`")
	case narrow:
		return append(columns, cpus, gpus), chat.Textf("Pairs are free/total. For RAM and load: `nodes in detail`")
	}
	free := nodeFigure("RAM", func(n pickedNode) chat.Text { return phrase.MemoryText(n.free.FreeMemory) })
	return append(columns, cpus, free, gpus), chat.Textf("Pairs are free/total, and RAM is what is free. For load: `nodes in detail`")
}

func flaggedName(n pickedNode) chat.Text {
	switch {
	case n.red():
		return chat.Textf("%s!", n.Name)
	case len(n.problems) > 0:
		return chat.Textf("%s?", n.Name)
	}
	return chat.Quote(n.Name)
}

// nodeStateCell is a state in one short word: the node's class, or the flag that says more.
func nodeStateCell(n pickedNode) chat.Text {
	switch state, class := n.State, n.cluster.Snapshot.ClassOf(n.Node); {
	case state.Has(slurmstate.NodeDown):
		return chat.Textf("down")
	case state.Has(slurmstate.NodeNotResponding):
		return chat.Textf("silent")
	case state.Has(slurmstate.NodeDrain):
		return phrase.NodeFlagWords(n.Node, slurmstate.NodeDrain)
	case state.Has(slurmstate.NodeMaintenance):
		return chat.Textf("maint.")
	case class == slurmstate.ClassOutOfService:
		return chat.Textf("faulty")
	case class == slurmstate.ClassReserved:
		return chat.Textf("reserved")
	case state.Has(slurmstate.NodePoweringUp, slurmstate.NodeRebootIssued):
		return chat.Textf("booting")
	case state.Has(slurmstate.NodePoweredDown, slurmstate.NodePoweringDown):
		return chat.Textf("off")
	case state.Has(slurmstate.NodeCompleting):
		return chat.Textf("cleanup")
	case class == slurmstate.ClassClosed:
		return chat.Textf("closed")
	case state.Has(slurmstate.NodeAllocated):
		return chat.Textf("busy")
	case class == slurmstate.ClassBusy:
		return chat.Textf("mixed")
	}
	return chat.Textf("idle")
}

func freeGPUsCell(n pickedNode) chat.Text {
	var sum slurmstate.GPUClasses
	for _, g := range n.free.GPUs {
		sum.Add(g.GPUClasses)
	}
	switch {
	case sum.Total == 0:
		return nil
	case sum.Unknown > 0:
		return chat.Textf("?/%d", sum.Total)
	}
	return chat.Textf("%d/%d", sum.Free, sum.Total)
}
