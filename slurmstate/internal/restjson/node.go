package restjson

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

type nodeRecord struct {
	Name       string
	Address    string
	State      words
	StateFlags words `json:"state_flags"`
	Reason     string
	ReasonBy   string `json:"reason_set_by_user"`
	ReasonAt   number `json:"reason_changed_at"`
	Owner      string
	Partitions words
	Features   words
	Active     words  `json:"active_features"`
	Label      string `json:"mcs_label"`
	Topology   string

	Sockets, Cores, Threads, CPUs number
	EffectiveCPUs                 number `json:"effective_cpus"`
	AllocatedCPUs                 number `json:"alloc_cpus"`
	Load                          number `json:"cpu_load"`

	Memory          number `json:"real_memory"`
	SystemMemory    number `json:"specialized_memory"`
	AllocatedMemory number `json:"alloc_memory"`
	FreeMemory      number `json:"free_mem"`
	OldFreeMemory   number `json:"free_memory"`
	TmpDisk         number `json:"temporary_disk"`

	GRES        string
	GRESUsed    *string `json:"gres_used"`
	TRES        string
	GPUCores    string `json:"gpu_spec"`
	CoresPerGPU number `json:"res_cores_per_gpu"`
	TRESUsed    string `json:"tres_used"`
}

func (r nodeRecord) label() (slurmstate.SkipKind, string) { return slurmstate.SkippedNode, r.Name }

func (r *nodeRecord) node() (slurmstate.Node, error) {
	if r.Name == "" || len(r.State) == 0 || !r.CPUs.set || !r.AllocatedCPUs.set || !r.Memory.set {
		return slurmstate.Node{}, errors.New("it lacks one of name, state, cpus, alloc_cpus and real_memory")
	}
	node := slurmstate.Node{
		Name: r.Name, Address: r.Address, State: r.state(), Owner: r.Owner, Partitions: r.Partitions, Features: r.Features,
		Labelled: r.Label != "", Topology: r.Topology, CoresPerGPU: r.CoresPerGPU.count(),
		Sockets: r.Sockets.count(), CoresPerSocket: r.Cores.count(), ThreadsPerCore: r.Threads.count(),
		CPUs: r.CPUs.count(), AllocatedCPUs: r.AllocatedCPUs.count(),
		// Before v0.0.39 only TRES leaves out specialised cores.
		UsableCPUs: cmp.Or(r.EffectiveCPUs.count(), gres.Size(r.TRES).CPUs, r.CPUs.count()),
		Load:       slurmstate.KnownIf(float64(r.Load.count())/100, r.Load.set),
		Memory:     r.Memory.memory().Value, SystemMemory: r.SystemMemory.memory().Value,
		AllocatedMemory: r.AllocatedMemory.memory(), TmpDisk: r.TmpDisk.memory(),
		FreeMemory: cmp.Or(r.FreeMemory.memory(), r.OldFreeMemory.memory()),
	}
	node.SetActiveFeatures(r.Active)
	node.GPUCores, _ = slurmstate.ParseRanges(r.GPUCores) // empty on most nodes
	if r.Reason != "" {
		node.Reason, node.ReasonBy, node.ReasonAt = r.Reason, r.ReasonBy, r.ReasonAt.time()
	}
	stock := gres.Node{Gres: r.GRES, CfgTRES: r.TRES, AllocTRES: r.TRESUsed, Idle: node.State.Has(slurmstate.NodeIdle)}
	if r.GRESUsed != nil {
		stock.Used, stock.UsedPrinted = *r.GRESUsed, true
	}
	node.GPUs, node.GRES = stock.Resources()
	return node, nil
}

func (r *nodeRecord) state() slurmstate.NodeState {
	var state slurmstate.NodeState
	for _, word := range slices.Concat(r.State, r.StateFlags) {
		state = append(state, slurmstate.NodeFlag(strings.ToUpper(word)))
	}
	return state
}
