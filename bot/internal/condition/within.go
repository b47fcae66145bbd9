package condition

import (
	"cmp"
	"strings"
)

// Within applies a channel's defaults where the condition's words leave room, and its subject can be narrowed so.
func (c Condition) Within(cluster, partition, account string) Condition {
	narrow := func(change func(*Condition)) {
		narrowed := c
		change(&narrowed)
		if again, err := Parse(narrowed.String()); err == nil && again.String() == narrowed.String() {
			c = narrowed
		}
	}
	narrow(func(n *Condition) { n.Cluster = cmp.Or(n.Cluster, cluster) })
	narrow(func(n *Condition) {
		switch {
		case len(n.Nodes)+len(n.Want.RequiredNodes) > 0:
		case n.Subject.name == fitName:
			n.Want.Partition = cmp.Or(n.Want.Partition, partition)
		default:
			n.Partition = cmp.Or(n.Partition, partition)
		}
	})
	if c.Subject.ofJobs {
		narrow(func(n *Condition) { n.Account = cmp.Or(n.Account, strings.ToLower(account)) })
	}
	return c
}
