package limits

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// Join makes a policy of the controller's part and slurmdbd's, either of which may be nil. Where they differ the
// controller is believed, as it alone holds jobs back. The cluster gives Relative limits their size.
func Join(controller, stored *Part, cluster *slurmstate.Contents) *slurmstate.Policy {
	controller, stored = cmp.Or(controller, &Part{}), cmp.Or(stored, &Part{})
	name, err := clusterName(controller, stored, cluster)
	if err != nil {
		stored = &Part{QOS: stored.QOS}
	}
	rows := joinAssociations(controller, stored, name)
	policy := &slurmstate.Policy{
		Partial: !controller.Whole() && !stored.Whole(), QOS: joinQOS(controller.QOS, stored.QOS, cluster),
		Associations: make([]slurmstate.Association, len(rows)), Failure: err,
	}
	tree := newTree(rows, !policy.Partial)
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

// clusterName says whose associations count, as slurmdbd may keep those of several clusters.
func clusterName(controller, stored *Part, cluster *slurmstate.Contents) (string, error) {
	switch {
	case len(controller.Associations) > 0:
		return controller.Associations[0].Cluster, nil
	case cluster.Settings != nil && cluster.Settings.ClusterName != "":
		return cluster.Settings.ClusterName, nil
	case slices.ContainsFunc(stored.Associations, func(a Association) bool { return a.Cluster != stored.Associations[0].Cluster }):
		return "", errors.New("the associations are of several clusters, and nothing says which this one is")
	}
	return "", nil
}

type place struct{ account, user, partition string }

func (a *Association) place() place { return place{a.Account, a.User, a.Partition} }

func joinAssociations(controller, stored *Part, cluster string) (rows []Association) {
	at, whole := make(map[place]int, len(controller.Associations)), controller.Whole()
	rows = make([]Association, 0, max(len(controller.Associations), len(stored.Associations)))
	for _, row := range controller.Associations {
		if !row.Bare {
			at[row.place()], rows = len(rows), append(rows, row)
		}
	}
	names := stored.qosByID()
	for _, row := range stored.Associations {
		if cluster != "" && row.Cluster != "" && !strings.EqualFold(row.Cluster, cluster) {
			continue
		}
		if slices.ContainsFunc(row.QOS, func(id string) bool { return names[id] != "" }) {
			row.QOS = slices.Clone(row.QOS)
			for i, id := range row.QOS {
				row.QOS[i] = cmp.Or(names[id], id)
			}
		}
		if i, found := at[row.place()]; found {
			rows[i].QOS, rows[i].DefaultQOS = row.QOS, row.DefaultQOS
		} else if !whole && !row.Bare {
			at[row.place()], rows = len(rows), append(rows, row)
		}
	}
	for _, row := range controller.Associations {
		if i, found := at[row.place()]; found && row.Bare {
			rows[i].Used, rows[i].Usage, rows[i].Share = row.Used, row.Usage, row.Share
		}
	}
	return rows
}

// qosByID leaves out an id that is also a name.
func (p *Part) qosByID() map[string]string {
	names := map[string]string{}
	for _, q := range p.QOS {
		names[q.ID] = q.Name
	}
	for _, q := range p.QOS {
		delete(names, q.Name)
	}
	return names
}

func joinQOS(controller, stored []QOS, cluster *slurmstate.Contents) []slurmstate.QOS {
	byName := map[string]slurmstate.QOS{}
	held := map[string]*QOS{}
	for i, q := range controller {
		q.Lacking = !q.ShowsPerUser || !q.ShowsPerAccount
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
		if slices.Contains(q.Flags, "Relative") && key.TRES != "" {
			total, known := totalOf(key.TRES, q.Name, cluster)
			if value = total * value / 100; !known {
				q.Lacking = true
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
