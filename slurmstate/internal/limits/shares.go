package limits

import "slurmbot/slurmstate"

// tree works out fair share as parts of the whole. Slurm's own figures will not do: scontrol rounds them to two
// places, and under Fair Tree they are parts of one level.
type tree map[string]*Association

// maxDepth ends a walk up a tree that has a loop.
const maxDepth = 100

// newTree adds up the levels that the rows do not tell, if it has all the rows.
func newTree(rows []Association, whole bool) tree {
	accounts := tree{}
	for i := range rows {
		if rows[i].User == "" {
			accounts[rows[i].Account] = &rows[i]
		}
	}
	levels := map[*Association]float64{}
	for i := range rows {
		if a := &rows[i]; a.Shares.Value != ParentsShares {
			levels[accounts.holder(accounts.parent(a))] += a.Shares.Value
		}
	}
	for i := range rows {
		if a := &rows[i]; whole && !a.LevelShares.Known {
			a.LevelShares = slurmstate.Some(levels[accounts.holder(accounts.parent(a))])
		}
	}
	return accounts
}

// holder is the association itself or, with Fairshare=parent, the nearest above it that has shares of its own.
func (t tree) holder(a *Association) *Association {
	for depth := 0; a != nil && a.Shares.Value == ParentsShares && depth < maxDepth; depth++ {
		a = t.parent(a)
	}
	return a
}

func (t tree) parent(a *Association) *Association {
	if a.User != "" {
		return t[a.Account]
	}
	return t[a.ParentAccount]
}

func (t tree) shares(a *Association) slurmstate.Optional[float64] {
	part := 1.0
	for depth := 0; a != nil && a.Shares.Known && depth < maxDepth; a, depth = t.parent(a), depth+1 {
		switch {
		case a == t[Root]:
			return slurmstate.Some(part)
		case a.Shares.Value == ParentsShares:
		case a.Shares.Value == 0:
			part = 0
		case a.LevelShares.Value == 0:
			return slurmstate.Optional[float64]{}
		default:
			part *= a.Shares.Value / a.LevelShares.Value
		}
	}
	return slurmstate.Optional[float64]{}
}

func (t tree) usage(a *Association) slurmstate.Optional[float64] {
	a, root := t.holder(a), t[Root]
	if a == nil || root == nil || !a.Usage.Known || !root.Usage.Known {
		return slurmstate.Optional[float64]{}
	}
	if root.Usage.Value == 0 {
		return slurmstate.Some(0.0)
	}
	return slurmstate.Some(min(1, a.Usage.Value/root.Usage.Value))
}
