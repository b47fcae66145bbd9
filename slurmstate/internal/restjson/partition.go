package restjson

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

type partitionRecord struct {
	Name  string
	Flags words
	Nodes either[string, struct {
		Configured  string
		SubmitHosts string `json:"allowed_allocation"`
	}]
	Topology   string
	SelectType words `json:"select_type"`
	QOS        either[string, struct {
		Allowed, Deny words
		Assigned      string
	}]
	TRES either[string, struct {
		BillingWeights string `json:"billing_weights"`
	}]
	flatPartition

	Partition struct{ State, Exclusive, Oversubscribe words }
	Accounts  struct{ Allowed, Deny words }
	Groups    struct{ Allowed words }
	Defaults  struct {
		partitionMemory
		Time number
		Job  string
	}
	Maximums struct {
		partitionMemory
		Time, Nodes, Shares number
		CPUsPerNode         number `json:"cpus_per_node"`
		CPUsPerSocket       number `json:"cpus_per_socket"`
	}
	Minimums    struct{ Nodes number }
	Priority    struct{ Tier number }
	PreemptMode words `json:"preempt_mode"`
}

// flatPartition is the keys of v0.0.37 and v0.0.38, which later versions nest.
type flatPartition struct {
	State             words
	BillingWeights    string `json:"billing_weights"`
	SubmitHosts       string `json:"allowed_allocation_nodes"`
	AllowedAccounts   words  `json:"allowed_accounts"`
	AllowedGroups     words  `json:"allowed_groups"`
	AllowedQOS        words  `json:"allowed_qos"`
	DeniedAccounts    words  `json:"denied_accounts"`
	DeniedQOS         words  `json:"denied_qos"`
	DefaultMemPerCPU  number `json:"default_memory_per_cpu"`
	DefaultMemPerNode number `json:"default_memory_per_node"`
	MaxMemPerCPU      number `json:"maximum_memory_per_cpu"`
	MaxMemPerNode     number `json:"maximum_memory_per_node"`
	DefaultTime       number `json:"default_time_limit"`
	MaxTime           number `json:"max_time_limit"`
	MaxCPUsPerNode    number `json:"maximum_cpus_per_node"`
	MaxNodes          number `json:"maximum_nodes_per_job"`
	MinNodes          number `json:"min nodes per job"`
	PriorityTier      number `json:"priority_tier"`
	PreemptionMode    words  `json:"preemption_mode"`
}

type partitionMemory struct {
	Packed  number `json:"memory_per_cpu"`
	PerCPU  number `json:"partition_memory_per_cpu"`
	PerNode number `json:"partition_memory_per_node"`
}

// memory reads a limit from its two keys or, where a version has only one, from Slurm's packed form, in which the top
// bit says "per CPU" whatever the key is called.
func (m partitionMemory) memory() slurmstate.Memory {
	switch {
	case m.PerCPU.present && m.PerNode.present:
		return slurmstate.Memory{PerCPU: m.PerCPU.memory().Value, PerNode: m.PerNode.memory().Value}
	case m.Packed.value < 0:
		return slurmstate.Memory{PerCPU: slurmstate.MiB(m.Packed.value & math.MaxInt64)}
	}
	return slurmstate.Memory{PerNode: m.Packed.memory().Value}
}

func flatMemory(perCPU, perNode number) slurmstate.Memory {
	return partitionMemory{Packed: cmp.Or(perCPU, perNode), PerCPU: perCPU, PerNode: perNode}.memory()
}

func (r partitionRecord) label() (slurmstate.SkipKind, string) {
	return slurmstate.SkippedPartition, r.Name
}

func (r *partitionRecord) partition() (slurmstate.Partition, error) {
	if r.Name == "" {
		return slurmstate.Partition{}, errors.New("it has no name")
	}
	nodes, err := slurmstate.ExpandHostlist(cmp.Or(r.Nodes.plain, r.Nodes.object.Configured))
	p := slurmstate.Partition{
		Name: r.Name, Nodes: nodes, QOS: cmp.Or(r.QOS.plain, r.QOS.object.Assigned),
		State:   slurmstate.PartitionState(strings.Join(append(r.State, r.Partition.State...), ",")),
		Default: r.Flags.has("default"), Hidden: r.Flags.has("hidden"), RootOnly: r.Flags.has("root_only"),
		NeedsReservation: r.Flags.has("reservation_required") || r.Flags.has("req_resv"),
		Exclusive:        r.exclusive(), ExclusiveUser: r.Flags.has("exclusive_user") || r.Partition.Exclusive.has("user"),

		ExclusiveTopology: r.Flags.has("exclusive_topo") || r.Partition.Exclusive.has("topo"), Topology: r.Topology,
		SubmitHosts: cmp.Or(r.SubmitHosts, r.Nodes.object.SubmitHosts), MaxCPUsPerSocket: r.Maximums.CPUsPerSocket.count(),

		AllowGroups:   allowed(r.AllowedGroups, r.Groups.Allowed),
		AllowAccounts: allowed(r.AllowedAccounts, r.Accounts.Allowed),
		AllowQOS:      allowed(r.AllowedQOS, r.QOS.object.Allowed),
		DenyAccounts:  append(r.DeniedAccounts, r.Accounts.Deny...),
		DenyQOS:       append(r.DeniedQOS, r.QOS.object.Deny...),

		BillingWeights: gres.BillingWeights(cmp.Or(r.BillingWeights, r.TRES.object.BillingWeights)),
		MaxTime:        cmp.Or(r.MaxTime, r.Maximums.Time).minutes(),
		DefaultTime:    cmp.Or(r.DefaultTime, r.Defaults.Time).minutes(),
		MinNodes:       cmp.Or(r.MinNodes, r.Minimums.Nodes).count(),
		MaxNodes:       cmp.Or(r.MaxNodes, r.Maximums.Nodes).count(),
		MaxCPUsPerNode: cmp.Or(r.MaxCPUsPerNode, r.Maximums.CPUsPerNode).count(),
		DefaultMemory:  cmp.Or(flatMemory(r.DefaultMemPerCPU, r.DefaultMemPerNode), r.Defaults.memory()),
		MaxMemory:      cmp.Or(flatMemory(r.MaxMemPerCPU, r.MaxMemPerNode), r.Maximums.memory()),
		PriorityTier:   cmp.Or(r.PriorityTier, r.Priority.Tier).count(),
		PreemptMode:    preemptMode(append(r.PreemptionMode, r.PreemptMode...)),
	}
	if r.DefaultMemPerCPU.present && !r.DefaultMemPerNode.present {
		// v0.0.37 puts the default memory in the default time, and names modes that are not set.
		p.DefaultTime, p.PreemptMode = slurmstate.Optional[time.Duration]{}, ""
	} else if r.PreemptionMode.has("disabled") {
		p.PreemptMode = "" // v0.0.38 also says so where the cluster's mode applies
	}
	// v0.0.39 to v0.0.44 have no flags. Earlier versions are flat, and later ones say whether a partition is exclusive.
	p.AccessUnknown = len(r.Flags)+len(r.State)+len(r.Partition.Exclusive) == 0
	p.SetOverSubscribe(r.overSubscribe())
	if !r.SelectType.has("none") {
		p.SelectParameters = r.SelectType.mapped(strings.ToUpper)
	}
	p.DefaultCPUsPerGPU, p.DefaultMemory.PerGPU = gpuDefaults(strings.Split(r.Defaults.Job, ","))
	return p, err
}

// exclusive knows v0.0.45's word for it, and the zero shares of earlier versions, which v0.0.45 gives to every partition.
func (r *partitionRecord) exclusive() bool {
	if len(r.Partition.Exclusive) > 0 {
		return r.Partition.Exclusive.has("node") || r.Partition.Exclusive.has("topo") || r.Partition.Oversubscribe.has("exclusive")
	}
	return r.Maximums.Shares.set && r.Maximums.Shares.value == 0
}

// overSubscribe spells the setting as scontrol does. Slurm packs FORCE into the top bit of the count.
func (r *partitionRecord) overSubscribe() string {
	const force = 1 << 15
	switch shares := r.Maximums.Shares.count(); {
	case shares&force != 0:
		return "FORCE:" + strconv.Itoa(shares&^force)
	case shares > 1:
		return "YES:" + strconv.Itoa(shares)
	}
	return strings.Join(r.Partition.Oversubscribe, ":")
}

func allowed(flat, nested words) []string {
	if list := slices.Concat(flat, nested); !list.has("ALL") {
		return list
	}
	return nil
}

// preemptMode spells a mode as scontrol does. It is empty where the cluster's mode applies.
func preemptMode(mode words) string {
	if mode.has("CLUSTER_GLOBAL") {
		return ""
	}
	return strings.NewReplacer("DISABLED", "OFF", "GANG_SCHEDULE", "GANG").Replace(strings.ToUpper(strings.Join(mode, ",")))
}

// gpuDefaults reads JobDefaults: DefCpuPerGPU=4, DefMemPerGPU=8000.
func gpuDefaults(defaults []string) (cpus int, memory slurmstate.MiB) {
	for _, item := range defaults {
		key, text, _ := strings.Cut(item, "=")
		value, err := strconv.ParseUint(text, 10, 31)
		switch {
		case err != nil:
		case key == "DefCpuPerGPU":
			cpus = int(value)
		case key == "DefMemPerGPU":
			memory = slurmstate.MiB(value)
		}
	}
	return cpus, memory
}
