package slurmstate

// NodeClass is what a node is doing. Every count and list of nodes goes by it.
type NodeClass uint8

// A node is in the first class that holds.
const (
	ClassOutOfService NodeClass = iota
	ClassReserved               // wholly or in part
	ClassBusy                   // with jobs, or cleaning up after one
	ClassClosed                 // it takes no jobs for now, as while it powers down or reboots
	ClassIdle
)

// ClassOf classes one of the snapshot's nodes.
func (s *Snapshot) ClassOf(node *Node) NodeClass {
	switch v := s.surveyed(); {
	case node.State.OutOfService():
		return ClassOutOfService
	case node.State.Has(NodeReserved) || v.rooms[v.position[node.Name]].barrier == InReservation:
		return ClassReserved
	case node.AllocatedCPUs > 0 || node.State.Has(NodeMixed, NodeAllocated, NodeCompleting):
		return ClassBusy
	case !node.State.TakesJobs():
		return ClassClosed
	}
	return ClassIdle
}
