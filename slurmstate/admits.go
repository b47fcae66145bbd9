package slurmstate

import (
	"slices"
	"strings"
)

// Admits reports whether a login is sure to be let into the reservation. Slurm wants each list that is set to agree.
func (r *Reservation) Admits(login string, person Person) bool {
	if login == "" || len(r.Users)+len(r.Groups)+len(r.Accounts) == 0 {
		return false
	}
	return slices.Contains(person.Reservations, r.Name) ||
		listAdmits(r.Users, login) && listAdmits(r.Groups, person.Groups...) && listAdmits(r.Accounts, person.Accounts...)
}

// Excludes reports whether the reservation's users are sure to leave a login out.
func (r *Reservation) Excludes(login string) bool { return !listAdmits(r.Users, login) }

// listAdmits reports whether one of the names passes a list, which either allows names or denies them.
func listAdmits(list []string, names ...string) bool {
	if len(list) == 0 {
		return true
	}
	denies := strings.HasPrefix(list[0], "-")
	return slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains(list, name) || denies && !slices.Contains(list, "-"+name)
	})
}
