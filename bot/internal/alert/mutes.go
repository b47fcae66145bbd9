package alert

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/store"
)

// mutes is all that are in force.
type mutes []store.Mute

// ruleMutes is by the rule's name, with "" for the mute of all.
type ruleMutes map[string]store.Mute

func (all mutes) rules() ruleMutes {
	byName := ruleMutes{}
	for _, m := range all {
		if m.Node == "" {
			byName[m.Rule] = m
		}
	}
	return byName
}

// of returns the mute that silences a rule for longest, or the zero one.
func (m ruleMutes) of(rule string) store.Mute {
	if m[""].Until.After(m[rule].Until) {
		return m[""]
	}
	return m[rule]
}

func (all mutes) nodesOn(cluster string) map[string]bool {
	nodes := map[string]bool{}
	for _, m := range all {
		if m.Node != "" && covers(m.Cluster, cluster) {
			nodes[m.Node] = true
		}
	}
	return nodes
}

// muteRow is one command's mute: of a rule, of nodes, or with neither of all rules.
type muteRow struct {
	Rule    string    `json:"rule,omitempty"`
	Nodes   []string  `json:"nodes,omitempty"`
	Cluster string    `json:"cluster,omitempty"`
	Until   time.Time `json:"until"`
	By      string    `json:"by,omitempty"`
}

// rows puts together the nodes that were muted together.
func (all mutes) rows() (rows []muteRow) {
	together := map[store.Mute]int{}
	for _, m := range all {
		row, node := muteRow{Rule: m.Rule, Cluster: m.Cluster, Until: m.Until.UTC(), By: m.By}, m.Node
		if m.Node = ""; node == "" {
			rows = append(rows, row)
			continue
		}
		at, seen := together[m]
		if !seen {
			at, together[m], rows = len(rows), len(rows), append(rows, row)
		}
		rows[at].Nodes = append(rows[at].Nodes, node)
	}
	return rows
}

// subject says what is muted, with its verb.
func (m muteRow) subject() chat.Text {
	switch {
	case len(m.Nodes) > 0:
		return chat.Textf("%s %s%s %s", chat.Plural(len(m.Nodes), "Node", "Nodes"), phrase.Hosts(m.Nodes),
			chat.If(m.Cluster != "", chat.Textf(" on %s", m.Cluster)), chat.Plural(len(m.Nodes), "is", "are"))
	case m.Rule != "":
		return chat.Textf("%s is", m.Rule)
	}
	return chat.Textf("All alerts are")
}

func (m muteRow) line() chat.Text {
	return chat.Textf("%s muted until %s%s", m.subject(), m.Until, setBy(m.By))
}

// setBy gives an id as plain text, which pings nobody.
func setBy(id string) chat.Text { return chat.If(id != "", chat.Textf(" by %s", id)) }
