package alert

import "slurmbot/bot/internal/question"

// Within narrows a condition to the channel's cluster and partition. Its account would take an operator to watch.
func (q Watch) Within(d question.Defaults) (_ question.Request, applied question.Defaults) {
	if q.Condition == nil || len(q.Condition.Nodes)+len(q.Condition.Want.RequiredNodes) > 0 {
		return q, applied
	}
	if q.Condition.Cluster == "" {
		applied.Cluster = d.Cluster
	} else if d.Cluster != "" && !covers(q.Condition.Cluster, d.Cluster) {
		return q, applied
	}
	if narrowed := q.Condition.Within("", d.Partition, ""); narrowed.String() != q.Condition.String() {
		q.Condition, applied.Partition = &narrowed, d.Partition
	}
	return q, applied
}
