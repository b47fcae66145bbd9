// Package access decides who may ask, and what each audience may see.
package access

// Viewer is an audience: one person in private, or a channel. The zero Viewer sees nobody's jobs.
type Viewer struct {
	// Open holds the clusters on which the audience may see everyone's jobs.
	Open map[string]bool
	// Logins holds the person's login on each cluster where their link counts. On clusters that are not open,
	// a channel has none.
	Logins map[string]string
}

// Sees reports whether the audience may know which jobs are login's.
func (v Viewer) Sees(cluster, login string) bool {
	return v.Open[cluster] || login != "" && v.Logins[cluster] == login
}
