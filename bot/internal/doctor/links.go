package doctor

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// checkLinks only warns, as a list of people is often ahead of accounting or behind it.
func checkLinks(r *report, links []config.Link, clusters []slurmstate.Cluster) {
	if len(links) == 0 {
		return
	}
	r.heading("Links")
	r.ok("read %s, from the config and any links file", plain(chat.Count(len(links), "link")))
	// logins is nil for a cluster that may have any.
	logins := map[string]map[string]bool{}
	for _, c := range clusters {
		if c.Snapshot != nil && c.Snapshot.Policy.ListsEveryone() {
			logins[c.Name] = map[string]bool{}
			for _, association := range c.Snapshot.Policy.Associations {
				logins[c.Name][association.User] = true
			}
		}
	}
	var unknown []string
	for _, link := range links {
		if !slices.ContainsFunc(clusters, func(c slurmstate.Cluster) bool {
			return (link.Cluster == "" || c.Name == "" || strings.EqualFold(link.Cluster, c.Name)) && (logins[c.Name] == nil || logins[c.Name][link.Login])
		}) {
			unknown = append(unknown, link.Login)
		}
	}
	if slices.Sort(unknown); len(unknown) > 0 {
		r.warn("accounting does not know these logins: %s\nCheck their spelling, or remove their links.", plain(chat.Textf("%s", phrase.Listed(slices.Compact(unknown)))))
	}
}
