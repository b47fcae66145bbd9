package limits

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// Join makes a policy of the controller's part and slurmdbd's, either of which may be nil. Where they differ the
// controller is believed, as it alone holds jobs back. The cluster gives Relative limits their size.
func Join(controller, stored *Part, cluster *slurmstate.Contents) *slurmstate.Policy {
	controller, stored = cmp.Or(controller, &Part{}), cmp.Or(stored, &Part{})
	rows := joinAssociations(controller, stored, clusterName(controller, cluster))
	policy := &slurmstate.Policy{
		Partial: !controller.Whole() && !stored.Whole(), QOS: joinQOS(controller.QOS, stored.QOS, cluster),
		Associations: make([]slurmstate.Association, len(rows)),
	}
	tree := newTree(rows)
	for i := range rows {
		a := rows[i].Association
		a.Default = a.User != "" && a.Account == cmp.Or(controller.DefaultAccounts[a.User], stored.DefaultAccounts[a.User])
		a.Share.NormalShares, a.Share.EffectiveUsage = tree.shares(&rows[i]), tree.usage(&rows[i])
		policy.Associations[i] = a
	}
	slices.SortFunc(policy.Associations, func(a, b slurmstate.Association) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.User, b.User), cmp.Compare(a.Partition, b.Partition))
	})
	return policy
}

func clusterName(controller *Part, cluster *slurmstate.Contents) string {
	switch {
	case len(controller.Associations) > 0:
		return controller.Associations[0].Cluster
	case cluster.Settings != nil:
		return cluster.Settings.ClusterName
	}
	return ""
}

type place struct{ account, user, partition string }

func (a *Association) place() place { return place{a.Account, a.User, a.Partition} }

func joinAssociations(controller, stored *Part, cluster string) []Association {
	rows, whole := slices.Clone(controller.Associations), controller.Whole()
	at := make(map[place]int, len(rows))
	for i := range rows {
		at[rows[i].place()] = i
	}
	for _, row := range stored.Associations {
		if cluster = cmp.Or(cluster, row.Cluster); row.Cluster != "" && !strings.EqualFold(row.Cluster, cluster) {
			continue
		}
		if i, found := at[row.place()]; found {
			rows[i].QOS, rows[i].DefaultQOS = row.QOS, row.DefaultQOS
		} else if !whole && !row.Bare {
			at[row.place()], rows = len(rows), append(rows, row)
		}
	}
	return rows
}

func joinQOS(controller, stored []QOS, cluster *slurmstate.Contents) []slurmstate.QOS {
	byName := map[string]slurmstate.QOS{}
	held := map[string]*QOS{}
	for i, q := range controller {
		byName[q.Name], held[q.Name] = q.QOS, &controller[i]
	}
	for _, row := range stored {
		byName[row.Name] = describe(held[row.Name], row.QOS, cluster)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b slurmstate.QOS) int { return cmp.Compare(a.Name, b.Name) })
}

// describe adds to the controller's record, which may be nil, what only slurmdbd tells.
func describe(held *QOS, stored slurmstate.QOS, cluster *slurmstate.Contents) slurmstate.QOS {
	q := stored
	q.Limits = slurmstate.Figures{}
	if held != nil {
		q.Priority, q.Used, q.UsedByUser, q.UsedByAccount = held.Priority, held.Used, held.UsedByUser, held.UsedByAccount
		maps.Copy(q.Limits, held.Limits)
	}
	for key, value := range stored.Limits {
		if held.shows(key.Name) {
			continue
		}
		if slices.Contains(q.Flags, "Relative") && slices.Contains(relativeLimits, key.Name) {
			total, known := totalOf(key.TRES, q.Name, cluster)
			if value = total * value / 100; !known {
				q.Described = false
				continue
			}
		}
		q.Limits[key] = value
	}
	return q
}

// shows reports whether the controller's record would have a limit if it were set.
func (q *QOS) shows(name slurmstate.LimitName) bool {
	switch {
	case q == nil:
		return false
	case strings.HasSuffix(string(name), "PerUser"):
		return q.ShowsPerUser
	case strings.HasSuffix(string(name), "PerAccount"):
		return q.ShowsPerAccount
	}
	return true
}
