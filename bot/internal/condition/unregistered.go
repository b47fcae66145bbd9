package condition

import (
	"slices"

	"slurmbot/slurmstate"
)

// unregistered reports a node that has not been heard from since slurmctld started, as all are for some seconds. It may
// turn out well or not, so it adds doubt and nothing else.
func unregistered(node *slurmstate.Node) bool {
	return node.State.Has(slurmstate.NodeUnknown) && !without(node.State, slurmstate.NodeUnknown).OutOfService()
}

func without(state slurmstate.NodeState, unwanted slurmstate.NodeFlag) slurmstate.NodeState {
	return slices.DeleteFunc(slices.Clone(state), func(flag slurmstate.NodeFlag) bool { return flag == unwanted })
}

// onceRegistered returns the snapshot as it would be if all unregistered nodes turned out well.
func onceRegistered(snapshot *slurmstate.Snapshot) *slurmstate.Snapshot {
	if !slices.ContainsFunc(snapshot.Nodes, func(node slurmstate.Node) bool { return unregistered(&node) }) {
		return snapshot
	}
	contents := snapshot.Contents
	contents.Nodes = slices.Clone(contents.Nodes)
	for i := range contents.Nodes {
		if node := &contents.Nodes[i]; unregistered(node) {
			base := slurmstate.NodeIdle
			if node.AllocatedCPUs > 0 {
				base = slurmstate.NodeMixed
			}
			node.State = slices.Insert(without(node.State, slurmstate.NodeUnknown), 0, base)
		}
	}
	return slurmstate.NewSnapshot(contents)
}
