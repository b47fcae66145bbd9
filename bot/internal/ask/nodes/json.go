package nodes

import (
	"encoding/json"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// nodeJSON is a node as --json prints it, for every question about nodes.
type nodeJSON struct {
	Cluster    string                         `json:"cluster"`
	Name       string                         `json:"name"`
	State      slurmstate.NodeState           `json:"state"`
	Reason     slurmstate.Optional[string]    `json:"reason"`
	ReasonBy   slurmstate.Optional[string]    `json:"reason_by"`
	ReasonAt   slurmstate.Optional[time.Time] `json:"reason_at"`
	Partitions []string                       `json:"partitions"`
	Features   []string                       `json:"features"`

	Sockets        slurmstate.Optional[int]     `json:"sockets"`
	CoresPerSocket slurmstate.Optional[int]     `json:"cores_per_socket"`
	ThreadsPerCore slurmstate.Optional[int]     `json:"threads_per_core"`
	CPUs           int                          `json:"cpus"`
	AllocatedCPUs  int                          `json:"allocated_cpus"`
	IdleCPUs       int                          `json:"idle_cpus"`
	OtherCPUs      int                          `json:"other_cpus"`
	Load           slurmstate.Optional[float64] `json:"load"`

	Memory            slurmstate.MiB                      `json:"memory_mib"`
	AllocatedMemory   slurmstate.Optional[slurmstate.MiB] `json:"allocated_memory_mib"`
	UnallocatedMemory slurmstate.Optional[slurmstate.MiB] `json:"unallocated_memory_mib"`
	FreeMemory        slurmstate.Optional[slurmstate.MiB] `json:"free_memory_mib"`
	TmpDisk           slurmstate.Optional[slurmstate.MiB] `json:"tmp_disk_mib"`

	GPUs     []slurmstate.TypedGPUs `json:"gpus"`
	GRES     []slurmstate.NodeGRES  `json:"gres"`
	Problems []problemJSON          `json:"problems"`
	// Jobs is null where the jobs were not read.
	Jobs []tenantJSON `json:"jobs"`
}

type problemJSON struct {
	slurmstate.Problem
	Cause string `json:"cause"`
}

type tenantJSON struct {
	ID      slurmstate.Optional[string]    `json:"id"`
	Name    slurmstate.Optional[string]    `json:"name"`
	User    slurmstate.Optional[string]    `json:"user"`
	Account slurmstate.Optional[string]    `json:"account"`
	State   slurmstate.JobState            `json:"state"`
	Started slurmstate.Optional[time.Time] `json:"started"`
	EndsBy  slurmstate.Optional[time.Time] `json:"ends_by"`
	phrase.ShareJSON
	GPUUse []phrase.GPUUseJSON `json:"gpu_use,omitzero"`
}

func (p pickedNodes) MarshalJSON() ([]byte, error) {
	nodes := make([]nodeJSON, len(p.nodes))
	for i, n := range p.nodes {
		nodes[i] = n.json()
	}
	return json.Marshal(struct {
		Nodes []nodeJSON `json:"nodes"`
	}{nodes})
}

func (n pickedNode) json() nodeJSON {
	j := nodeJSON{
		Cluster: n.cluster.Name, Name: n.Name, State: append(slurmstate.NodeState{}, n.State...),
		Reason: slurmstate.UnlessZero(n.Reason), ReasonBy: slurmstate.UnlessZero(n.ReasonBy), ReasonAt: slurmstate.UnlessZero(n.ReasonAt),
		Partitions: append([]string{}, n.Partitions...), Features: append([]string{}, n.Features...),
		Sockets: slurmstate.UnlessZero(n.Sockets), CoresPerSocket: slurmstate.UnlessZero(n.CoresPerSocket),
		ThreadsPerCore: slurmstate.UnlessZero(n.ThreadsPerCore),
		CPUs:           n.CPUs, AllocatedCPUs: n.AllocatedCPUs, Load: n.Load,
		Memory: n.Memory, AllocatedMemory: n.AllocatedMemory, UnallocatedMemory: n.UnallocatedMemory(),
		FreeMemory: n.FreeMemory, TmpDisk: n.TmpDisk,
		GPUs: append([]slurmstate.TypedGPUs{}, n.cluster.Snapshot.AvailabilityOf(n.Node).GPUs...),
		GRES: append([]slurmstate.NodeGRES{}, n.GRES...), Problems: []problemJSON{},
	}
	j.IdleCPUs, j.OtherCPUs = n.SpareCPUs()
	for _, p := range n.problems {
		j.Problems = append(j.Problems, problemJSON{p, phrase.ProblemWords(n.Node, p).Plain(chat.Clock{Now: n.now})})
	}
	if n.cluster.Snapshot.Queue.Listed() {
		j.Jobs = []tenantJSON{}
	}
	tenants := slices.Clone(n.tenants())
	for _, job := range n.cluster.Snapshot.Queue.CleaningUpOn(n.Name) {
		tenants = append(tenants, slurmstate.Tenant{Job: job})
	}
	for _, t := range tenants {
		job := t.Job
		j.Jobs = append(j.Jobs, tenantJSON{
			slurmstate.UnlessZero(job.Label()), slurmstate.UnlessZero(job.Name), slurmstate.UnlessZero(job.User),
			slurmstate.UnlessZero(job.Account), job.State,
			slurmstate.UnlessZero(job.Started), slurmstate.UnlessZero(job.Deadline()), phrase.NewShareJSON(t.Held(), t.Share != nil, t.Share != nil),
			phrase.NewGPUUseJSON(n.cluster.Snapshot.GPUUse, job, n.Name),
		})
	}
	return j
}

// tenantNames writes a job's id and user as two cells.
func tenantNames(job *slurmstate.Job) []chat.Text {
	if job.Label() == "" {
		return []chat.Text{chat.Textf("-"), chat.Textf("(hidden)")}
	}
	return []chat.Text{chat.Quote(job.Label()), chat.Quote(job.User)}
}

func loadText(load slurmstate.Optional[float64]) chat.Text {
	if !load.Known {
		return chat.Textf("?")
	}
	return chat.Textf("%.1f", load.Value)
}
