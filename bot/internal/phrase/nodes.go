package phrase

import (
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// NodeStateWords says what state a node is in: "idle", "partly busy", "draining", "down, not responding".
func NodeStateWords(node *slurmstate.Node) chat.Text { return chat.Join(nodeStateParts(node), ", ") }

// nodeStateParts has the weightiest part first, and is never empty. How busy a node is comes last, and is left out
// of one that is out of service.
func nodeStateParts(node *slurmstate.Node) []chat.Text {
	var trouble, notes []chat.Text
	var use chat.Text
	for _, flag := range node.State {
		switch alone := (slurmstate.NodeState{flag}); {
		case alone.Has(slurmstate.NodeIdle, slurmstate.NodeMixed, slurmstate.NodeAllocated):
			use = NodeFlagWords(node, flag)
		case flag == slurmstate.NodeNotResponding && !node.State.Silent(): // as is usual while it boots
		case alone.OutOfService():
			trouble = append(trouble, NodeFlagWords(node, flag))
		case flag != "CLOUD" && !strings.HasPrefix(string(flag), "DYNAMIC"): // these say nothing of availability
			notes = append(notes, NodeFlagWords(node, flag))
		}
	}
	switch {
	case len(trouble) > 0:
		return append(trouble, notes...)
	case use != nil:
		return append(notes, use)
	case len(notes) > 0:
		return notes
	}
	return []chat.Text{NodeFlagWords(node, slurmstate.NodeUnknown)}
}

// NodeFlagWords says what one word of a node's state means.
func NodeFlagWords(node *slurmstate.Node, flag slurmstate.NodeFlag) chat.Text {
	inUse := node.AllocatedCPUs > 0 || node.State.Has(slurmstate.NodeMixed, slurmstate.NodeAllocated, slurmstate.NodeCompleting)
	if flag == slurmstate.NodeDrain && inUse {
		return chat.Textf("draining")
	}
	return flagWords[flag].Or(SpokenCode(string(flag)))
}

var flagWords = map[slurmstate.NodeFlag]chat.Text{
	slurmstate.NodeMixed:           chat.Textf("partly busy"),
	slurmstate.NodeAllocated:       chat.Textf("busy"),
	slurmstate.NodeDrain:           chat.Textf("drained"),
	slurmstate.NodeError:           chat.Textf("in error"),
	slurmstate.NodeFail:            chat.Textf("failing"),
	slurmstate.NodeFuture:          chat.Textf("not installed yet"),
	slurmstate.NodeUnknown:         chat.Textf("in an unknown state"),
	slurmstate.NodeInvalid:         chat.Textf("not as configured"),
	slurmstate.NodeMaintenance:     chat.Textf("in maintenance"),
	slurmstate.NodeCompleting:      chat.Textf("cleaning up"),
	slurmstate.NodePlanned:         chat.Textf("earmarked for a waiting job"),
	slurmstate.NodeBlocked:         chat.Textf("blocked by an exclusive job"),
	slurmstate.NodePoweringUp:      chat.Textf("booting"),
	slurmstate.NodePowerDownAsked:  chat.Textf("due to power down"),
	slurmstate.NodeRebootRequested: chat.Textf("due to reboot"),
	slurmstate.NodeRebootIssued:    chat.Textf("rebooting"),
	slurmstate.NodePerfCounters:    chat.Textf("held for performance counters"),
}

// NodeCondition is a node's state with Slurm's reason for it: "drained: bad fan (root, since 11:38)".
func NodeCondition(node *slurmstate.Node) chat.Text {
	return chat.Join([]chat.Text{NodeStateWords(node), NodeReason(node)}, ": ")
}

// BareCondition leaves out who gave Slurm's reason, which not every audience may know, and when, so that nodes that
// failed alike read alike.
func BareCondition(node *slurmstate.Node) chat.Text {
	return NodeCondition(&slurmstate.Node{State: node.State, AllocatedCPUs: node.AllocatedCPUs, Reason: node.Reason})
}

// NodeReason is why a node was taken out of service, by whom and when.
func NodeReason(node *slurmstate.Node) chat.Text {
	if node.Reason == "" {
		return nil
	}
	source := []chat.Text{chat.Quote(node.ReasonBy)}
	if !node.ReasonAt.IsZero() {
		source = append(source, chat.Textf("since %s", node.ReasonAt))
	}
	return WithAside(chat.Textf("%.200s", node.Reason), source...)
}

// ProblemWords gives a problem's cause, to follow the node's name and a colon.
func ProblemWords(node *slurmstate.Node, p slurmstate.Problem) chat.Text {
	actual, expected := p.Actual.Value, p.Expected.Value
	switch p.Kind {
	case slurmstate.ProblemHighLoad:
		if node.AllocatedCPUs == 0 {
			return chat.Textf("load %.1f though no CPUs are allocated", actual)
		}
		return chat.Textf("overloaded, with load %.1f on %s", actual, chat.Count(node.AllocatedCPUs, "allocated CPU"))
	case slurmstate.ProblemLowLoad:
		return chat.Textf("underused, with load %.1f where its jobs should make %.0f or more", actual, expected)
	case slurmstate.ProblemLowMemory:
		return chat.Textf("only %.0f%% of its RAM is unused (%s), though the rest may be file cache", actual, node.FreeMemory.Value)
	case slurmstate.ProblemOversubscribed:
		return chat.Textf("%.0f jobs share %s", actual, chat.Count(node.AllocatedCPUs, "allocated CPU"))
	case slurmstate.ProblemStrayGPUs:
		return StrayGPUWords(node, p)
	case slurmstate.ProblemPartlyUsed:
		return chat.Textf("it runs part of a multi-node job, with only %.0f of %.0f CPUs allocated", actual, expected)
	}
	return NodeCondition(node)
}
