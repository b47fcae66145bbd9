package question

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// Missing returns a Failure if no cluster has the GPU type, the partition or one of the nodes, and otherwise nil.
// Empty names are not looked for. Its words are as true of a hidden partition or node as of one that does not exist.
func Missing(given facts.Facts, gpuType, partition string, nodes []string) Result {
	var types, partitions []string
	found := gpuType == ""
	clusters := given.Readable()
	for _, c := range clusters {
		types = append(types, c.Snapshot.GPUTypes()...)
		found = found || len(c.Snapshot.GPUTypesMeant(gpuType)) > 0
		if partition != "" {
			partitions = append(partitions, c.Snapshot.PartitionNames()...)
		}
	}
	if !found {
		return noSuchGPUType(gpuType, types)
	}
	if partition != "" && !slices.ContainsFunc(partitions, func(p string) bool { return strings.EqualFold(p, partition) }) {
		return Fail(NotFound, chat.Textf("I know no partition %s.", partition), Choices(chat.Textf("Partitions"), partitions))
	}
	for _, name := range nodes {
		if !slices.ContainsFunc(clusters, func(c facts.Cluster) bool { return c.Snapshot.Node(name) != nil }) {
			return noSuchNode(name, clusters)
		}
	}
	return nil
}

// Counting gives each cluster as Snapshot.Counting does, for a question whose GPU type may be a feature or another
// generic resource.
func Counting(given facts.Facts, word string) facts.Facts {
	given.Clusters = slices.Clone(given.Clusters)
	for i := range given.Clusters {
		if c := &given.Clusters[i]; c.Snapshot != nil {
			c.Snapshot = c.Snapshot.Counting(word)
		}
	}
	return given
}

func noSuchGPUType(word string, types []string) Failure {
	if len(types) == 0 {
		return Fail(NotFound, chat.Textf("There are no %s GPUs: Slurm lists no GPUs at all.", word))
	}
	for i := range types {
		types[i] = phrase.GPUName(types[i])
	}
	return Fail(NotFound, chat.Textf("There are no %s GPUs.", word), Choices(chat.Textf("Types here"), types))
}

func noSuchNode(name string, clusters []facts.Cluster) Failure {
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
	return Fail(NotFound, chat.Textf("I know no node %s.", name), advice)
}

// Choices lists what could have been meant.
func Choices(label chat.Text, names []string) chat.Text {
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return chat.Textf("%s: %s", label, phrase.Listed(slices.Compact(names)))
}
