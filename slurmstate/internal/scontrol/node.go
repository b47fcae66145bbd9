package scontrol

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

func (c *Cluster) addNode(r record) error {
	r.fillFromTRES("CfgTRES", "CPUTot", "RealMemory")
	r.fillFromTRES("AllocTRES", "CPUAlloc", "AllocMem")
	if err := r.require("CPUTot", "CPUAlloc", "RealMemory", "State"); err != nil {
		return err
	}
	cpus, allocated, memory := number(r["CPUTot"]), number(r["CPUAlloc"]), gres.Memory(r["RealMemory"])
	if !cpus.Known || !allocated.Known || !memory.Known || !isState(r["State"]) {
		return fmt.Errorf("CPUTot=%.20s CPUAlloc=%.20s RealMemory=%.20s State=%.20s cannot be read",
			r["CPUTot"], r["CPUAlloc"], r["RealMemory"], r["State"])
	}
	node := slurmstate.Node{
		Name:            c.pool.text(r[nodeKey]),
		Address:         c.pool.word(r["NodeAddr"]),
		Owner:           c.pool.word(withoutID(r["Owner"])),
		Labelled:        !isNothing(r["MCS_label"]),
		Topology:        c.pool.word(r["Topology"]),
		Partitions:      c.pool.list(r["Partitions"]),
		Features:        c.pool.list(r["AvailableFeatures"]),
		Sockets:         number(r["Sockets"]).Value,
		CoresPerSocket:  number(r["CoresPerSocket"]).Value,
		ThreadsPerCore:  number(r["ThreadsPerCore"]).Value,
		CPUs:            cpus.Value,
		AllocatedCPUs:   allocated.Value,
		Load:            load(r["CPULoad"]),
		Memory:          memory.Value,
		SystemMemory:    gres.Memory(r["MemSpecLimit"]).Value,
		AllocatedMemory: gres.Memory(r["AllocMem"]),
		FreeMemory:      gres.Memory(r["FreeMem"]),
		TmpDisk:         gres.Memory(r["TmpDisk"]),
	}
	node.SetActiveFeatures(c.pool.list(r["ActiveFeatures"]))
	if cores, ids, found := strings.Cut(strings.TrimSuffix(r["RestrictedCoresPerGPU"], ")"), "("); found {
		node.CoresPerGPU = number(cores).Value
		node.GPUCores, _ = slurmstate.ParseRanges(ids) // (null) until the node has registered its GPUs
	}
	node.UsableCPUs = usableCPUs(r, &node)
	node.State = nodeState(c.pool.text(r["State"]), &node)
	c.setReason(&node, r["Reason"])
	used, printed := r["GresUsed"]
	_, detailed := r["GresDrain"]
	node.GPUs, node.GRES = gres.Node{
		Gres: c.pool.text(r["Gres"]), Used: used, UsedPrinted: printed || detailed,
		CfgTRES: r["CfgTRES"], AllocTRES: r["AllocTRES"], Idle: node.State[0] == slurmstate.NodeIdle,
	}.Resources()

	c.lastEvent = later(c.lastEvent, later(Time(r["SlurmdStartTime"]), Time(r["LastBusyTime"])))
	c.contents.Nodes, c.contents.HasNodes = append(c.contents.Nodes, node), true
	return nil
}

// fillFromTRES gives a trimmed record the CPUs and memory that one of its TRES tells.
func (r record) fillFromTRES(tresKey, cpusKey, memoryKey string) {
	tres, printed := r[tresKey]
	if !printed || r[cpusKey] != "" && r[memoryKey] != "" {
		return
	}
	size := gres.Size(tres)
	if size.CPUs > 0 || tres == "" {
		r[cpusKey] = cmp.Or(r[cpusKey], strconv.Itoa(size.CPUs))
	}
	if size.Memory.Known {
		r[memoryKey] = cmp.Or(r[memoryKey], strconv.FormatInt(int64(size.Memory.Value), 10))
	}
}

func load(text string) slurmstate.Optional[float64] {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || value < 0 || value >= noLoad {
		return slurmstate.Optional[float64]{}
	}
	return slurmstate.Some(value)
}

// noLoad is how Slurm's "no value" comes out where a release prints it as a load.
const noLoad = 42949672

// usableCPUs leaves out specialised cores, which releases before 22.05 do not do for us.
func usableCPUs(r record, node *slurmstate.Node) int {
	if effective := number(r["CPUEfctv"]); effective.Known {
		return effective.Value
	}
	// Both figures are turned into threads first, and a CPU may be a thread or a core.
	threads := number(r["CoreSpecCount"]).Value * max(1, node.ThreadsPerCore)
	if list, err := slurmstate.ParseRanges(r["CPUSpecList"]); err == nil && len(list) > 0 {
		threads = list.Len()
	}
	return max(0, node.CPUs-threads/threadsPerCPU(node))
}

// threadsPerCPU is above 1 where a node has hyperthreads and Slurm is told to count its cores as CPUs.
func threadsPerCPU(node *slurmstate.Node) int {
	if node != nil && node.ThreadsPerCore > 1 && node.CPUs == node.Sockets*node.CoresPerSocket {
		return node.ThreadsPerCore
	}
	return 1
}

// reasonStamp is the [user@time] that ends the first line of a reason.
var reasonStamp = regexp.MustCompile(` \[([^\s\[\]]*)@([^\[\]@]*)\]`)

func (c *Cluster) setReason(node *slurmstate.Node, text string) {
	first, rest, _ := strings.Cut(text, "\n")
	// With -o, the reason's later lines and then other fields follow on the same line.
	for _, next := range []string{" Comment=", " Extra=", " InstanceId=", " ReservationName=", " TLSCert"} {
		if at := strings.LastIndex(first, next); at >= 0 && reasonStamp.MatchString(first[:at]) {
			first = first[:at]
		}
	}
	if stamps := reasonStamp.FindAllStringSubmatchIndex(first, -1); stamps != nil {
		at := stamps[len(stamps)-1]
		node.ReasonBy, node.ReasonAt = c.pool.text(first[at[2]:at[3]]), Time(first[at[4]:at[5]])
		first, rest = first[:at[0]], strings.TrimSpace(first[at[1]:])+rest
	}
	node.Reason = c.pool.word(strings.TrimSpace(first + "\n" + rest))
}

// nodeState reads both BASE+FLAG+FLAG and the older form, a word with symbols such as DOWN*+DRAIN or MAINT.
func nodeState(text string, node *slurmstate.Node) slurmstate.NodeState {
	var state slurmstate.NodeState
	add := func(flag slurmstate.NodeFlag) {
		if !state.Has(flag) && len(state) < maxFlags {
			state = append(state, flag)
		}
	}
	for word := range strings.SplitSeq(strings.ToUpper(text), "+") {
		bare := strings.TrimRight(word, stateSymbols)
		add(cmp.Or(flagOfWord[bare], slurmstate.NodeFlag(bare)))
		for _, symbol := range word[len(bare):] {
			add(flagOfSymbol(symbol))
		}
	}
	if len(state) > 0 && !slices.Contains(flagsOnly, state[0]) {
		return state
	}
	return slices.Insert(state, 0, baseState(node))
}

const (
	stateSymbols = "*~#%!$@^-"
	maxFlags     = 64
)

// isState reports whether text has the form of a node's or a job's state. Its words may be ones that Slurm adds later.
func isState(text string) bool {
	for word := range strings.SplitSeq(text, "+") {
		if strings.ContainsFunc(strings.TrimRight(word, stateSymbols), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) }) {
			return false
		}
	}
	return text != ""
}

func flagOfSymbol(symbol rune) slurmstate.NodeFlag {
	return [...]slurmstate.NodeFlag{
		slurmstate.NodeNotResponding, slurmstate.NodePoweredDown, slurmstate.NodePoweringUp, slurmstate.NodePoweringDown,
		slurmstate.NodePowerDownAsked, slurmstate.NodeMaintenance, slurmstate.NodeRebootRequested,
		slurmstate.NodeRebootIssued, slurmstate.NodePlanned,
	}[strings.IndexRune(stateSymbols, symbol)]
}

// flagOfWord holds the words that are not their flag's own name.
var flagOfWord = map[string]slurmstate.NodeFlag{
	"":           slurmstate.NodeCompleting, // the + that ends ALLOCATED+
	"MAINT":      slurmstate.NodeMaintenance,
	"REBOOT":     slurmstate.NodeRebootRequested,
	"DRAINED":    slurmstate.NodeDrain,
	"DRAINING":   slurmstate.NodeDrain,
	"FAILING":    slurmstate.NodeFail,
	"POWER":      slurmstate.NodePoweredDown,
	"INVAL":      slurmstate.NodeInvalid,
	"INVALID":    slurmstate.NodeInvalid,
	"NO_RESPOND": slurmstate.NodeNotResponding,
}

// flagsOnly are the words that old releases print in place of the base state.
var flagsOnly = []slurmstate.NodeFlag{
	slurmstate.NodeMaintenance, slurmstate.NodeRebootRequested, slurmstate.NodeRebootIssued, slurmstate.NodeDrain,
	slurmstate.NodeFail, slurmstate.NodeReserved, slurmstate.NodeCompleting, slurmstate.NodePerfCounters,
	slurmstate.NodePlanned, slurmstate.NodeInvalid, slurmstate.NodePowerDownAsked, slurmstate.NodePoweredDown,
	slurmstate.NodePoweringUp, slurmstate.NodePoweringDown,
}

func baseState(node *slurmstate.Node) slurmstate.NodeFlag {
	switch {
	case node.AllocatedCPUs == 0:
		return slurmstate.NodeIdle
	case node.AllocatedCPUs < node.UsableCPUs:
		return slurmstate.NodeMixed
	}
	return slurmstate.NodeAllocated
}
