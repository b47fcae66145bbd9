// Package phrase words what several questions speak of: jobs, nodes, resources and lists of names.
package phrase

import (
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// MaxListed is how many names a line lists before it counts the rest.
const MaxListed = 8

// Listed joins names with commas, and counts those past MaxListed.
func Listed(names []string) chat.Text {
	if len(names) > MaxListed {
		return chat.Textf("%s and %d more", strings.Join(names[:MaxListed], ", "), len(names)-MaxListed)
	}
	return chat.Quote(strings.Join(names, ", "))
}

// WithAside puts the parts that are not empty in brackets after text.
func WithAside(text chat.Text, parts ...chat.Text) chat.Text {
	if aside := chat.Join(parts, ", "); len(aside) > 0 {
		return chat.Textf("%s (%s)", text, aside)
	}
	return text
}

// Shortened cuts foreign text to so many characters.
func Shortened(text string, most int) chat.Text {
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most-1]) + "…"
	}
	return chat.Quote(text)
}

// SpokenCode turns a code that explains itself, such as NOT_RESPONDING, into words.
func SpokenCode(code string) chat.Text {
	return chat.Quote(strings.ReplaceAll(strings.ToLower(code), "_", " "))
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
	HostsInCell = 18
	HostsInLine = 40
)

// StackReplies joins replies under the first one's headline.
func StackReplies(replies []chat.Reply) chat.Reply {
	all := replies[0]
	for _, next := range replies[1:] {
		all.Add(next.Headline)
		all.Blocks = append(all.Blocks, next.Blocks...)
		all.Buttons = append(all.Buttons, next.Buttons...)
		all.Files = append(all.Files, next.Files...)
		all.More = all.More || next.More
	}
	return all
}

// MaxLines is how many nodes, causes or jobs a message lists before it counts the rest.
const MaxLines = 6

// AddCapped adds the first few lines, and says how many it left out.
func AddCapped(reply *chat.Reply, lines []chat.Text) {
	shown := min(len(lines), MaxLines)
	reply.Add(lines[:shown]...)
	if shown < len(lines) {
		reply.Addf("… and %d more", len(lines)-shown)
	}
}

// Hosts keeps to about a line, however scattered the names are.
func Hosts(names []string) chat.Text { return HostsWithin(names, 80) }

// NodeGroup is nodes that share a row or a line.
type NodeGroup[Row any] struct {
	First *Row
	Names []string
}

// GroupNodes gathers the rows whose keys are equal, in the order of each group's first row. like returns a row's
// node and key.
func GroupNodes[Row any, Key comparable](rows []Row, like func(*Row) (string, Key)) []NodeGroup[Row] {
	var groups []NodeGroup[Row]
	known := map[Key]int{}
	for i := range rows {
		name, key := like(&rows[i])
		at, found := known[key]
		if !found {
			at = len(groups)
			known[key], groups = at, append(groups, NodeGroup[Row]{First: &rows[i]})
		}
		groups[at].Names = append(groups[at].Names, name)
	}
	return groups
}

// CountedParts writes "14 used, 7 stranded", leaving out the counts that are 0.
func CountedParts(counts []int, words ...chat.Text) chat.Text {
	parts := make([]chat.Text, len(counts))
	for i, count := range counts {
		parts[i] = chat.If(count > 0, chat.Textf("%d %s", count, words[i]))
	}
	return chat.Join(parts, ", ")
}
