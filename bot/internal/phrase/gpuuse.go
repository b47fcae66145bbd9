package phrase

import (
	"math"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// Wasted is the word that the question and the condition share, and WastedWords its spellings.
const (
	Wasted      grammar.Concept = "wasted"
	WastedWords string          = "wasted,waste,wasting,wastes,parked"
)

// GPUUseJSON is one held GPU as --json prints it.
type GPUUseJSON struct {
	Node        string                              `json:"node"`
	Index       slurmstate.Optional[int]            `json:"index"`
	Utilization slurmstate.Optional[float64]        `json:"utilization"`
	MemoryUsed  slurmstate.Optional[slurmstate.MiB] `json:"memory_used_mib"`
	Memory      slurmstate.Optional[slurmstate.MiB] `json:"memory_total_mib"`
	State       slurmstate.GPUState                 `json:"state"`
	At          slurmstate.Optional[time.Time]      `json:"at"`
}

// NewGPUUseJSON lists a job's GPUs on one node or, with no node, on all. It is nil where GPUUse.Of is, and where
// Prometheus has not been asked.
func NewGPUUseJSON(use *slurmstate.GPUUse, job *slurmstate.Job, node string) []GPUUseJSON {
	held := use.Of(job)
	if held == nil || !use.Read() && use.Failure == nil {
		return nil
	}
	rows := []GPUUseJSON{}
	for _, g := range held {
		if node == "" || g.Node == node {
			rows = append(rows, GPUUseJSON{g.Node, g.Index, g.Utilization, g.MemoryUsed, g.Memory, g.State, slurmstate.UnlessZero(use.At)})
		}
	}
	return rows
}

// GPURow is GPUs of one job on one node that do much the same.
type GPURow struct {
	Job  *slurmstate.Job
	GPUs []slurmstate.HeldGPU
}

// GPURows gathers a job's GPUs on one node or, with no node, on all.
func GPURows(use *slurmstate.GPUUse, job *slurmstate.Job, node string) (rows []GPURow) {
	first := 0 // of the present node's rows
	for _, gpu := range use.Of(job) {
		if node != "" && gpu.Node != node {
			continue
		}
		if len(rows) > 0 && rows[first].GPUs[0].Node != gpu.Node {
			first = len(rows)
		}
		if at := slices.IndexFunc(rows[first:], func(r GPURow) bool { return alike(r.GPUs[0], gpu) }); at >= 0 {
			rows[first+at].GPUs = append(rows[first+at].GPUs, gpu)
		} else {
			rows = append(rows, GPURow{job, []slurmstate.HeldGPU{gpu}})
		}
	}
	return rows
}

func alike(a, b slurmstate.HeldGPU) bool {
	const percent, mib = 5, 1024
	return a.Type == b.Type && a.State == b.State && a.Memory == b.Memory &&
		a.Utilization.Known == b.Utilization.Known && math.Abs(a.Utilization.Value-b.Utilization.Value) <= percent &&
		a.MemoryUsed.Known == b.MemoryUsed.Known && max(a.MemoryUsed.Value-b.MemoryUsed.Value, b.MemoryUsed.Value-a.MemoryUsed.Value) <= mib
}

// GPUIndices lists those that are known.
func GPUIndices(gpus []slurmstate.HeldGPU) []int {
	indices := []int{}
	for _, gpu := range gpus {
		if gpu.Index.Known {
			indices = append(indices, gpu.Index.Value)
		}
	}
	return indices
}

// Which writes "v100 0-3", or "GPU 0-3" where the type is none or long.
func (r GPURow) Which() chat.Text {
	const longestType = 6
	name := chat.If(len(r.GPUs[0].Type) <= longestType, chat.Quote(r.GPUs[0].Type)).Or(chat.Textf("GPU"))
	if indices := GPUIndices(r.GPUs); len(indices) == len(r.GPUs) {
		return chat.Textf("%s %s", name, slurmstate.RangesOf(indices))
	}
	return chat.Textf("%d × %s", len(r.GPUs), name)
}

// figures gives the means as two cells: "94%" and "28G of 32G".
func (r GPURow) figures() (use, memory chat.Text) {
	var percent float64
	var used slurmstate.MiB
	for _, gpu := range r.GPUs {
		percent, used = percent+gpu.Utilization.Value/float64(len(r.GPUs)), used+gpu.MemoryUsed.Value
	}
	first := r.GPUs[0]
	switch {
	case !first.Utilization.Known:
		use = chat.Textf("?")
	case percent > 0 && percent < 1:
		use = chat.Textf("<1%%")
	default:
		use = chat.Textf("%.0f%%", percent)
	}
	if used /= slurmstate.MiB(len(r.GPUs)); first.MemoryUsed.Known {
		memory = chat.If(used > 0, chat.Textf("%s", used)).Or(chat.Textf("0G"))
		memory = chat.Join([]chat.Text{memory, chat.If(first.Memory.Known, chat.Textf("%s", first.Memory.Value))}, " of ")
	}
	return use, memory
}

// AddGPURows adds a table of use and memory, after the cells that lead gives each row. If there are too many for a
// first page, it keeps those that are wasted. It adds nothing if nothing is known.
func AddGPURows(reply *chat.Reply, rows []GPURow, page chat.Page, lead func(GPURow) []chat.Text) {
	if !slices.ContainsFunc(rows, func(r GPURow) bool { return r.GPUs[0].Utilization.Known || r.GPUs[0].MemoryUsed.Known }) {
		return
	}
	shown := rows
	if len(rows) > MaxListed && page != chat.AllPages {
		working := func(r GPURow) bool { return !r.GPUs[0].State.Wasted() }
		shown = slices.Concat(slices.DeleteFunc(slices.Clone(rows), working), slices.DeleteFunc(slices.Clone(rows), func(r GPURow) bool { return !working(r) }))[:MaxListed]
	}
	columns := append(make([]chat.Column, len(lead(rows[0]))), chat.Column{Right: true}, chat.Column{Right: true})
	AddRows(reply, columns, len(shown), chat.AllPages, func(i int) []chat.Text {
		use, memory := shown[i].figures()
		return append(lead(shown[i]), use, memory)
	})
	left := 0
	for _, row := range rows {
		left += len(row.GPUs)
	}
	for _, row := range shown {
		left -= len(row.GPUs)
	}
	reply.Add(chat.If(left > 0, chat.Textf("… and %d more %s", left, chat.Plural(left, "GPU", "GPUs"))))
}

// GPUUseNote goes under the rows. It says how old they are, and what of them is not known.
func GPUUseNote(use *slurmstate.GPUUse, rows []GPURow, now time.Time) chat.Text {
	unknown := 0
	for _, row := range rows {
		if !row.GPUs[0].Utilization.Known {
			unknown += len(row.GPUs)
		}
	}
	if len(rows) == 0 || !use.Read() {
		return chat.If(len(rows) > 0, GPUUseAge(use, now))
	}
	return chat.Join([]chat.Text{
		chat.If(unknown > 0, chat.Textf("The use of %s is unknown: Prometheus has no fresh samples that I can tie to %s.", chat.Count(unknown, "GPU"), chat.Plural(unknown, "it", "them"))),
		GPUUseAge(use, now),
	}, " ")
}

// GPUUseAge says how old the use is, and why if it cannot be read.
func GPUUseAge(use *slurmstate.GPUUse, now time.Time) chat.Text {
	switch {
	case !use.Read():
		return chat.Textf("The use of GPUs is unknown, as %s.", GPUUseUnread(use))
	case use.Failure != nil:
		return chat.Textf("GPU use is as it was %s ago. Reading it fails: %s", max(0, now.Sub(use.At)), use.Failure)
	}
	return chat.Textf("GPU use is from %s ago.", max(0, now.Sub(use.At)))
}

// GPUUseUnread says why there is no use that is up to date, to follow "as", or nothing if there is.
func GPUUseUnread(use *slurmstate.GPUUse) chat.Text {
	switch {
	case use == nil:
		return chat.Textf("no `prometheus` is in the config")
	case use.Failure != nil:
		return chat.Textf("%s", use.Failure)
	}
	return chat.If(!use.Read(), chat.Textf("Prometheus has not been read yet"))
}

// JobWaste follows a job's name: "has left 4 of its 8 GPUs idle for 2h". It is nothing if the job wastes none.
func JobWaste(use *slurmstate.GPUUse, w slurmstate.WastefulJob) chat.Text {
	if len(w.GPUs) == 0 {
		return nil
	}
	which := chat.Textf("%d of its %d GPUs", len(w.GPUs), w.Held)
	if len(w.GPUs) == w.Held {
		which = chat.If(w.Held == 1, chat.Textf("its GPU")).Or(chat.Textf("all %d of its GPUs", w.Held))
	}
	parked := 0
	for _, gpu := range w.GPUs {
		if gpu.State == slurmstate.GPUParked {
			parked++
		}
	}
	if parked == len(w.GPUs) {
		return chat.Textf("has left %s parked for %s (memory held, no work)", which, use.IdleFor(w.GPUs))
	}
	return WithAside(chat.Textf("has left %s idle for %s", which, use.IdleFor(w.GPUs)), chat.If(parked > 0, chat.Textf("%d parked: memory held, no work", parked)))
}

// GPUHours writes "0.5 GPU hours" or "96 GPU hours".
func GPUHours(hours float64) chat.Text {
	if hours < 9.95 {
		return chat.Textf("%.1f GPU hours", hours)
	}
	return chat.Textf("%.0f GPU hours", hours)
}

// StrayGPUWords gives that problem's cause.
func StrayGPUWords(node *slurmstate.Node, p slurmstate.Problem) chat.Text {
	count := int(p.Actual.Value)
	shared := slices.ContainsFunc(node.GPUs, func(g slurmstate.NodeGPUs) bool { return g.Used.Or(1) > 0 })
	return WithAside(chat.Textf("%s %s %s though Slurm has given %s to nobody", chat.Plural(count, "GPU", "GPUs"), p.GPUs,
		chat.Plural(count, "works", "work"), chat.Plural(count, "it", "them")), chat.If(shared, chat.Textf("or Slurm numbers the GPUs differently")))
}
