package adapter

import (
	"strings"

	"slurmbot/bot/internal/chat"
)

const fence = "```"

// Markup writes text in one platform's dialect.
type Markup interface {
	Line(chat.Text) string
	// Row makes a laid-out row of a table safe between fences.
	Row(string) string
}

// Pack writes blocks as few texts of at most limit bytes, with tables between fences. It never cuts a line, so one
// that is too long by itself yields a text past the limit.
func Pack(blocks []chat.Block, markup Markup, clock chat.Clock, limit int) []string {
	var pieces []string
	for _, block := range blocks {
		if block.Table == nil {
			pieces = append(pieces, markup.Line(block.Line))
			continue
		}
		rows := block.Table.Lines(clock)
		for i, row := range rows {
			rows[i] = markup.Row(chat.Clean(row))
		}
		for _, part := range JoinWithin(rows, limit-2*len(fence+"\n")) {
			pieces = append(pieces, fence+"\n"+part+"\n"+fence)
		}
	}
	return JoinWithin(pieces, limit)
}

// JoinWithin joins the lines that are not blank into as few texts as it can, each of at most limit bytes.
func JoinWithin(lines []string, limit int) []string {
	var texts []string
	for _, line := range lines {
		switch last := len(texts) - 1; {
		case strings.TrimSpace(line) == "":
		case last >= 0 && len(texts[last])+len("\n")+len(line) <= limit:
			texts[last] += "\n" + line
		default:
			texts = append(texts, line)
		}
	}
	return texts
}

// Within reports whether no text is longer than each, and together they are no longer than total.
func Within(texts []string, each, total int) bool {
	for _, text := range texts {
		total -= len(text)
		if len(text) > each {
			return false
		}
	}
	return total >= 0
}
