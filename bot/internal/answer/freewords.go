package answer

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// clusterLabel is the cluster's name where the question covers several, and otherwise "".
func clusterLabel(c Cluster, facts Facts) string {
	if len(facts.Clusters) > 1 {
		return c.Name
	}
	return ""
}

// labelled puts a cluster's label, if it has one, before a line that is not empty.
func labelled(label string, line chat.Text) chat.Text {
	if label == "" || len(line) == 0 {
		return line
	}
	return chat.Textf("%s: %s", label, line)
}

// inPartition is " in gpu", or nothing.
func inPartition(name string) chat.Text {
	if name == "" {
		return nil
	}
	return chat.Textf(" in %s", name)
}

// HostsWithin writes names as a hostlist of about that width, counting those that it has no room for.
func HostsWithin(names []string, width int) chat.Text {
	if whole := slurmstate.CompressHostlist(names); len(whole) <= width || len(names) == 1 {
		return chat.Quote(whole)
	}
	const countWidth = len(" +99")
	shown := 1
	for step := len(names) / 2; step > 0; step /= 2 {
		if shown+step < len(names) && len(slurmstate.CompressHostlist(names[:shown+step])) <= width-countWidth {
			shown += step
		}
	}
	return chat.Textf("%s +%d", slurmstate.CompressHostlist(names[:shown]), len(names)-shown)
}

// How much of a table's row, and of a line, a hostlist may take.
const (
	hostsInCell = 18
	hostsInLine = 40
)

// memoryAtMost rounds down, for a figure that someone may go on to ask for.
func memoryAtMost(m slurmstate.MiB) chat.Text {
	const gib = 1024
	switch {
	case m >= 10*gib:
		return chat.Textf("%dG", m/gib)
	case m >= gib:
		return chat.Textf("%gG", float64(m*10/gib)/10)
	}
	return chat.Textf("%dM", int64(m))
}

// memoryCell is empty where memory is unknown or not scheduled.
func memoryCell(m slurmstate.Optional[slurmstate.MiB]) chat.Text {
	if !m.Known {
		return nil
	}
	return chat.Quote(m.Value.String())
}

// nodeGroup is nodes that share a row of a table.
type nodeGroup[Row any] struct {
	first *Row
	names []string
}

// groupNodeRows gathers the rows whose keys are equal, in the order of each group's first row. like returns a row's
// node and key.
func groupNodeRows[Row any, Key comparable](rows []Row, like func(*Row) (string, Key)) []nodeGroup[Row] {
	var groups []nodeGroup[Row]
	known := map[Key]int{}
	for i := range rows {
		name, key := like(&rows[i])
		at, found := known[key]
		if !found {
			at = len(groups)
			known[key], groups = at, append(groups, nodeGroup[Row]{first: &rows[i]})
		}
		groups[at].names = append(groups[at].names, name)
	}
	return groups
}

// tellMeWhen is the button that watches for a request to fit.
func tellMeWhen(want slurmstate.Want) chat.Button {
	return chat.Button{Label: "Tell me when", Command: "watch " + command.FitWords(want), Effect: chat.Answer}
}
