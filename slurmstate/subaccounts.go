package slurmstate

import (
	"slices"
	"strings"
)

// AccountTree returns an account as Slurm spells it, and then all those under it. It is empty if the policy, which may be
// nil, has no such account.
func (p *Policy) AccountTree(name string) (tree []string) {
	if p == nil {
		return nil
	}
	children := map[string][]string{}
	for i := range p.Associations {
		a := &p.Associations[i]
		if tree == nil && strings.EqualFold(a.Account, name) {
			tree = []string{a.Account}
		}
		if a.User == "" {
			children[a.ParentAccount] = append(children[a.ParentAccount], a.Account)
		}
	}
	for i := 0; i < len(tree); i++ {
		parent := tree[i]
		tree = append(tree, slices.DeleteFunc(children[parent], func(child string) bool { return child == tree[0] })...)
		delete(children, parent)
	}
	return tree
}

// AccountsUnder lists the accounts and, as far as accounting has told, all under them. The snapshot may be nil.
func (s *Snapshot) AccountsUnder(named ...string) []string {
	all := slices.Clone(named)
	for i := 0; s != nil && i < len(named); i++ {
		all = append(all, s.AsRead().Policy.AccountTree(named[i])...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// IsUnder reports whether an account is the named one or, as far as accounting has told, lies under it.
func (s *Snapshot) IsUnder(account, named string) bool {
	read := s.AsRead()
	if read.Policy == nil || account == "" {
		return account != "" && strings.EqualFold(account, named)
	}
	tree, known := read.survey.accountTrees.Load(named)
	if !known {
		members := map[string]bool{}
		for _, member := range read.AccountsUnder(named) {
			members[member] = true
		}
		tree, _ = read.survey.accountTrees.LoadOrStore(named, members)
	}
	return tree.(map[string]bool)[account]
}
