package ownwords

import (
	"strings"

	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// asksForAmounts reports whether there is more to a wish for GPUs than any one that is free.
func (d *draft) asksForAmounts() bool {
	for i, t := range d.terms {
		switch {
		case t.is(options, qos, reservation), t.role == duration && !d.isMoment(&t) && d.after(i, "").word != "ago",
			t.role == number && d.counted(i) != nil && (t.Number > 1 || d.counted(i).means(grammar.CPU)),
			t.role == size && d.memoryOf(i) == ram:
			return true
		}
	}
	return false
}

// isMoment tells the "in 2 hours" of a start from a job's length.
func (d *draft) isMoment(t *term) bool {
	at := d.index(func(other *term) bool { return other.Token == t.Token })
	return d.before(at, "the about like around").among("in within at by until before after")
}

// memoryOf says whose memory a size is: ram, vram, or "" where it could be either.
func (d *draft) memoryOf(i int) grammar.Concept {
	const linking = "with having has have of atleast min minimum least over above around about like that which is are a an the say " +
		"need needs want and memory mem free available x"
	isGPU := func(t *term) bool { return t.is(gpuType) || t.means(grammar.GPU) }
	t, next, label := &d.terms[i], d.after(i, "of atleast free"), d.before(i, "of atleast is be over above around about min minimum")
	if t.ends != 0 {
		next = &term{}
	}
	unit := d.after(i, "of memory mem per each on a the every")
	switch usual := slurmstate.IsUsualGPUSize(t.Memory); {
	case next.means(ram, vram):
		return next.sense
	case label.means(ram, vram) && label.ends == 0 && !d.before(i, "of ram vram").is(size):
		return label.sense
	case usual && t.Memory >= 40<<10 && !d.any(isGPU) && !d.says(grammar.CPU, grammar.Memory, grammar.Tasks, grammar.Node, nodes):
		return "" // something with 80gb
	case !usual && isSpeltAsSlurms(t.Token) && !isGPU(next):
		return ram
	case t.Memory > slurmstate.CommonLargestGPU || !d.any(func(t *term) bool { return isGPU(t) }) || d.perUnit(i) == "per cpu":
		return ram
	case isGPU(next) || unit.among("card") || isGPU(d.at(i-1)) && d.at(i-1).ends == 0 && !next.means(grammar.Memory) && usual:
		return vram
	case !isGPU(d.before(i, linking)) && !isGPU(unit) && (d.says(grammar.CPU) || !usual && d.says(grammar.Node, nodes)):
		return ram
	case d.says(grammar.CPU) && (next.means(grammar.Memory) || !usual):
		return ram
	case usual && (!d.names(gpuType) && isGPU(d.before(i, linking)) || d.says(grammar.AtLeast) || d.perUnit(i) != "") || !d.has(number, duration):
		return vram
	}
	return ""
}

// isSpeltAsSlurms holds for 64G, which is how people write RAM. Of a GPU they write GB.
func isSpeltAsSlurms(size grammar.Token) bool {
	return strings.ContainsAny(size.Text[len(size.Text)-1:], "GgTtMm") && strings.ContainsAny(size.Text[len(size.Text)-2:], "0123456789")
}

// perUnit reads the "per gpu" or "each" that follows an amount.
func (d *draft) perUnit(i int) string {
	at := i + 1
	for d.at(at).among("of memory mem ram vram cpu cpus core cores threads gpu gpus tasks ranks mpi on for") || d.at(at).is(gpuType) {
		at++
	}
	if !d.at(at).means(each) || d.at(at-1).ends != 0 {
		return ""
	}
	unit := d.after(at, "mpi")
	for before := i - 1; before >= 0 && (d.terms[at].ends != 0 || unitWords[unit.sense] == "" && !unit.is(gpuType)); before-- {
		if counted := d.counted(before); d.terms[before].role == number && counted != nil { // 4 tasks with 8 cores each
			unit = counted
			break
		}
	}
	if unit.is(gpuType) {
		return "per gpu"
	}
	return led("per", unitWords[unit.sense])
}

var unitWords = map[grammar.Concept]string{grammar.GPU: "gpu", grammar.CPU: "cpu", grammar.Tasks: "task", grammar.Node: "node", nodes: "node"}
