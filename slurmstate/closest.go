package slurmstate

import "slices"

// Closest is the node that came closest to having room for a job of one node.
type Closest struct {
	Node *Node
	// IdleGPUs counts those that the job could use, but for the Shortage.
	IdleGPUs int
}

// explain adds to the verdict on an ask that must wait what only a request's asker needs.
func (v *Verdict) explain(a *ask) {
	t := a.try(a.pool.present())
	v.Closest = t.closest(v.Shortage)
	if v.FreedBy.IsZero() {
		return
	}
	switch unclaimed := t.freedBy(true); {
	case v.Shortage.Lack == LacksTime && v.Shortage.Claim.Job != nil:
		v.FreedBy = unclaimed // what running jobs free there is what the waiting one takes
	case !unclaimed.Equal(v.FreedBy):
		v.Earmarked = true
	}
}

func (t *trial) closest(short Shortage) *Closest {
	if t.minNodes > 1 || short.InAll || !slices.Contains([]Lack{LacksGPUs, LacksCPUs, LacksMemory}, short.Lack) {
		return nil
	}
	rooms := t.pool.rooms()
	for member, at := range t.of {
		if t.outcomes[at].shortage == short && !t.excludes(member) && (len(t.required) == 0 || t.requires(member)) {
			r := &rooms[member]
			_, idle, _ := t.gpusOn(r, &r.stock)
			return &Closest{r.node, idle}
		}
	}
	return nil
}
