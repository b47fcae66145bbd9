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
