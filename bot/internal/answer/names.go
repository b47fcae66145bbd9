package answer

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// maxListed is how many names a line lists before it counts the rest.
const maxListed = 8

// Missing returns a Failure if no cluster has the GPU type, the partition or one of the nodes, and otherwise nil.
// Empty names are not looked for.
func Missing(facts Facts, gpuType, partition string, nodes []string) Result {
	var types, partitions []string
	clusters := readable(facts.Clusters)
	for _, c := range clusters {
		types = append(types, c.Snapshot.GPUTypes()...)
		if partition != "" {
			partitions = append(partitions, c.Snapshot.PartitionNames()...)
		}
	}
	if gpuType != "" && !slices.ContainsFunc(types, func(t string) bool { return slurmstate.MatchGPUType(gpuType, t) }) {
		return noSuchGPUType(gpuType, types)
	}
	if partition != "" && !slices.ContainsFunc(partitions, func(p string) bool { return strings.EqualFold(p, partition) }) {
		return Fail(NotFound, chat.Textf("There is no partition %s.", partition), choices(chat.Textf("Partitions"), partitions))
	}
	for _, name := range nodes {
		if !slices.ContainsFunc(clusters, func(c Cluster) bool { return c.Snapshot.Node(name) != nil }) {
			return noSuchNode(name, clusters)
		}
	}
	return nil
}

func noSuchGPUType(word string, types []string) Failure {
	if len(types) == 0 {
		return Fail(NotFound, chat.Textf("There are no %s GPUs: Slurm lists no GPUs at all.", word))
	}
	for i := range types {
		types[i] = gpuName(types[i])
	}
	return Fail(NotFound, chat.Textf("There are no %s GPUs.", word), choices(chat.Textf("Types here"), types))
}

func noSuchNode(name string, clusters []Cluster) Failure {
	var names []string
	for _, c := range clusters {
		for i := range c.Snapshot.Nodes {
			names = append(names, c.Snapshot.Nodes[i].Name)
		}
	}
	var advice chat.Text
	if nearest := slurmstate.NearestName(name, names); nearest != "" {
		advice = chat.Textf("The nearest name is `%s`.", nearest)
	}
	return Fail(NotFound, chat.Textf("There is no node %s.", name), advice)
}

func choices(label chat.Text, names []string) chat.Text {
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return chat.Textf("%s: %s", label, listed(slices.Compact(names)))
}

// listed joins names with commas, and counts those past maxListed.
func listed(names []string) chat.Text {
	if len(names) > maxListed {
		return chat.Textf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return chat.Quote(strings.Join(names, ", "))
}

// gpuName is what replies call a GPU type.
func gpuName(gpuType string) string {
	if gpuType == "" {
		return "gpu"
	}
	return gpuType
}

// gpuCounts writes "1 a100, 1 t4".
func gpuCounts(counts []slurmstate.GPUCount) chat.Text {
	parts := make([]chat.Text, len(counts))
	for i, c := range counts {
		parts[i] = chat.Textf("%d %s", c.Count, gpuName(c.Type))
	}
	return chat.Join(parts, ", ")
}
