package slurmstate

// ListsEveryone reports whether an account or a login that the policy lacks does not exist. The policy may be nil.
func (p *Policy) ListsEveryone() bool {
	return p != nil && !p.At.IsZero() && p.Failure == nil && !p.Partial && p.Only == nil && len(p.Associations) > 0
}
