package restjson

import (
	"cmp"
	"fmt"
	"slices"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

// resources is job_resources, which has had three forms.
type resources struct {
	// Nodes is a hostlist up to v0.0.40.
	Nodes either[string, struct{ Allocation []nodeAllocation }]
	// Allocated is a map by position in v0.0.37, and a list from v0.0.38 to v0.0.40.
	Allocated either[[]coreAllocation, map[int]struct{ CPUs, Memory number }] `json:"allocated_nodes"`
}

// nodeAllocation is a job's part of a node from v0.0.41. It lists all the node's cores.
type nodeAllocation struct {
	Name    string
	CPUs    struct{ Count number }
	Memory  struct{ Allocated number }
	Sockets []struct {
		Index int
		Cores []struct {
			Index  int
			Status []string
		}
	}
}

// coreAllocation is a job's part of a node from v0.0.38 to v0.0.40. It has cores, but no count of CPUs.
type coreAllocation struct {
	Name    string `json:"nodename"`
	Memory  number `json:"memory_allocated"`
	Sockets map[int]struct{ Cores map[int]string }
}

// shares takes zero CPUs for unknown: no job holds a node without a CPU on it.
func (r *queuedJob) shares(cluster *slurmstate.Snapshot) (shares []slurmstate.Share, err error) {
	switch res := r.Resources; {
	case res.Nodes.object.Allocation != nil:
		for _, a := range res.Nodes.object.Allocation {
			shares = append(shares, a.share(cluster.Node(a.Name)))
		}
	case res.Allocated.plain != nil:
		shares = sharesByCores(res.Allocated.plain, r.CPUs.count(), cluster)
	case res.Allocated.object != nil:
		if shares, err = res.sharesByPosition(); err != nil {
			return nil, err
		}
	}
	if len(r.GRESDetail) == len(shares) {
		for i := range shares {
			shares[i].GPUs, shares[i].GRES = gres.Held(r.GRESDetail[i])
			gres.NameTypes(shares[i].GPUs, cluster.Node(shares[i].Node))
		}
	}
	return shares, nil
}

func (res resources) sharesByPosition() ([]slurmstate.Share, error) {
	names, err := slurmstate.ExpandHostlist(res.Nodes.plain)
	if err != nil {
		return nil, err
	}
	if len(names) != len(res.Allocated.object) {
		return nil, fmt.Errorf("it names %d nodes and describes %d", len(names), len(res.Allocated.object))
	}
	shares := make([]slurmstate.Share, len(names))
	for i, name := range names {
		a := res.Allocated.object[i]
		shares[i] = slurmstate.Share{Node: name, CPUs: slurmstate.UnlessZero(a.CPUs.count()), Memory: a.Memory.memory()}
	}
	return shares, nil
}

func (a nodeAllocation) share(node *slurmstate.Node) slurmstate.Share {
	var cores []int
	for _, socket := range a.Sockets {
		for _, core := range socket.Cores {
			if slices.Contains(core.Status, "ALLOCATED") {
				cores = append(cores, socket.Index*len(socket.Cores)+core.Index)
			}
		}
	}
	share := slurmstate.Share{Node: a.Name, CPUs: slurmstate.UnlessZero(a.CPUs.Count.count()), Memory: a.Memory.Allocated.memory()}
	share.CPUIDs = cpuIDs(cores, node)
	return share
}

// sharesByCores counts each node's CPUs from its cores: by the node's own CPUs to a core where these add up to the
// job's count, or else by the job's.
func sharesByCores(allocations []coreAllocation, jobCPUs int, cluster *slurmstate.Snapshot) []slurmstate.Share {
	shares := make([]slurmstate.Share, len(allocations))
	coreCounts := make([]int, len(allocations))
	allCores, allCPUs := 0, 0
	for i, a := range allocations {
		node := cluster.Node(a.Name)
		cores := a.cores(node)
		cpus := len(cores) * cpusPerCore(node)
		shares[i] = slurmstate.Share{Node: a.Name, CPUs: slurmstate.UnlessZero(cpus), Memory: a.Memory.memory()}
		shares[i].CPUIDs = cpuIDs(cores, node)
		coreCounts[i], allCores, allCPUs = len(cores), allCores+len(cores), allCPUs+cpus
	}
	for i := 0; allCPUs != jobCPUs && i < len(shares); i++ {
		switch {
		case len(shares) == 1:
			shares[i].CPUs = slurmstate.UnlessZero(jobCPUs)
		case allCores > 0 && jobCPUs%allCores == 0:
			shares[i].CPUs = slurmstate.UnlessZero(coreCounts[i] * (jobCPUs / allCores))
		default:
			shares[i].CPUs = slurmstate.Optional[int]{}
		}
	}
	return shares
}

// cores numbers the allocated cores across sockets. Without the node, only their count is right.
func (a coreAllocation) cores(node *slurmstate.Node) []int {
	perSocket := cmp.Or(node, &slurmstate.Node{}).CoresPerSocket
	var cores []int
	for socket, held := range a.Sockets {
		for core, status := range held.Cores {
			if status == "allocated" || status == "allocated_and_in_use" {
				cores = append(cores, socket*perSocket+core)
			}
		}
	}
	return cores
}

func cpusPerCore(node *slurmstate.Node) int {
	if node == nil || node.Sockets*node.CoresPerSocket == 0 {
		return 0
	}
	return node.CPUs / (node.Sockets * node.CoresPerSocket)
}

// cpuIDs lists every thread of the cores, as scontrol does. It takes the node to know how many there are.
func cpuIDs(cores []int, node *slurmstate.Node) slurmstate.Ranges {
	if node == nil || len(cores) == 0 {
		return nil
	}
	slices.Sort(cores)
	threads := max(1, node.ThreadsPerCore)
	if cores[0] < 0 || cores[len(cores)-1] >= maxCPUID/threads {
		return nil
	}
	ids := slurmstate.RangesOf(slices.Compact(cores))
	for i, r := range ids {
		ids[i].First, ids[i].Last = r.First*int32(threads), (r.Last+1)*int32(threads)-1
	}
	return ids
}

// maxCPUID is the most CPUs that Slurm can count on a node.
const maxCPUID = 1 << 16
