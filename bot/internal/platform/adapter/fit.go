package adapter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"slurmbot/bot/internal/chat"
)

// The tighter of the two platforms' limits, so that a reply carries the same on both.
const (
	maxButtons   = 25
	maxLabel     = 75
	maxFiles     = 10
	maxFileBytes = 10 << 20
	maxFileName  = 80
)

const (
	// maxLines is more than anyone reads in a message, and bounds the search for what fits.
	maxLines = 200
	// maxPlainBytes is more than either platform takes, and spares rendering what is far too long.
	maxPlainBytes = 10_000
	// clippedLine is short enough for any message, however much escaping lengthens it.
	clippedLine = 200
	// wholeAnswer names the file that holds a reply too long for a message.
	wholeAnswer = "answer.txt"
)

// Fit returns a reply that a platform will take, given its test of whether the text fits. Text that does not is
// attached whole, and the message keeps its beginning. The message says whatever had to be left out.
func Fit(reply chat.Reply, clock chat.Clock, fits func(chat.Reply) bool) chat.Reply {
	reply = tidy(reply, clock)
	if whole := withFiles(reply, reply.Files); modest(whole, clock) && fits(whole) {
		return whole
	}
	text := strings.Join(reply.Plain(clock), "\n") + "\n"
	files := append([]chat.File{{Name: wholeAnswer, Data: []byte(strings.ToValidUTF8(text, "\ufffd"))}}, reply.Files...)
	return shorten(reply, clock, fits, func(short chat.Reply) chat.Reply {
		short.Addf("… too long for a message: all of it is in %s", wholeAnswer)
		return withFiles(short, files)
	})
}

// FitWithoutFiles is Fit for a page that can hold no files.
func FitWithoutFiles(reply chat.Reply, clock chat.Clock, fits func(chat.Reply) bool) chat.Reply {
	reply = tidy(reply, clock)
	if len(reply.Files) == 0 && modest(reply, clock) && fits(reply) {
		return reply
	}
	reply.Files = nil
	return shorten(reply, clock, fits, func(short chat.Reply) chat.Reply {
		short.Addf("… ask in a message for the rest")
		return short
	})
}

// shorten keeps as many lines as still fit once finish has added its own.
func shorten(reply chat.Reply, clock chat.Clock, fits func(chat.Reply) bool, finish func(chat.Reply) chat.Reply) chat.Reply {
	reply.Headline, reply.Footer = clipLine(reply.Headline, clock), clipLine(reply.Footer, clock)
	beginning := func(lines int) chat.Reply {
		short := reply
		short.Blocks = firstLines(reply.Blocks, lines)
		return finish(short)
	}
	return beginning(sort.Search(maxLines, func(lines int) bool {
		longer := beginning(lines + 1)
		return !modest(longer, clock) || !fits(longer)
	}))
}

func modest(reply chat.Reply, clock chat.Clock) bool {
	return countLines(reply.Blocks) <= maxLines && Within(reply.Plain(clock), maxPlainBytes, maxPlainBytes)
}

// tidy makes sure of a headline, and turns the buttons that cannot be shown into words to type.
func tidy(reply chat.Reply, clock chat.Clock) chat.Reply {
	if strings.TrimSpace(chat.Clean(reply.Headline.Plain(clock))) == "" {
		reply.Headline = chat.Textf("(no headline)")
	}
	reply.Blocks = slices.Clip(reply.Blocks) // the caller may be sending the same reply elsewhere
	var kept []chat.Button
	for _, button := range reply.Buttons {
		label := cmp.Or(strings.TrimSpace(chat.Clean(button.Label)), "Ask")
		switch {
		case slices.ContainsFunc(kept, func(b chat.Button) bool { return ButtonID(b) == ButtonID(button) }):
		case len(kept) == maxButtons || len(button.Command) > chat.MaxCommandLength:
			reply.Addf("%s: `%s`", label, button.Command)
		default:
			button.Label = Clip(Defuse(label), maxLabel)
			kept = append(kept, button)
		}
	}
	reply.Buttons = kept
	return reply
}

var unsafeInFileName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

func withFiles(reply chat.Reply, files []chat.File) chat.Reply {
	reply.Files = nil
	room := maxFileBytes
	var left []string
	for i, file := range files {
		// The end of a long name is kept, for its extension.
		name := unsafeInFileName.ReplaceAllString(file.Name, "-")
		file.Name = cmp.Or(strings.Trim(name[max(0, len(name)-maxFileName):], "._-"), "file")
		for slices.ContainsFunc(reply.Files, func(f chat.File) bool { return f.Name == file.Name }) {
			file.Name = fmt.Sprintf("%d-%s", i+1, file.Name)
		}
		if len(file.Data) == 0 || len(file.Data) > room || len(reply.Files) == maxFiles {
			left = append(left, file.Name)
			continue
		}
		room -= len(file.Data)
		reply.Files = append(reply.Files, file)
	}
	if len(left) > 0 {
		reply.Addf("Not attached (empty, or past %d files or %d MiB): %s",
			maxFiles, maxFileBytes>>20, Clip(strings.Join(left, ", "), clippedLine))
	}
	return reply
}

func clipLine(line chat.Text, clock chat.Clock) chat.Text {
	if plain := line.Plain(clock); len(plain) > clippedLine {
		return chat.Quote(Clip(strings.TrimSpace(plain), clippedLine))
	}
	return line
}

func countLines(blocks []chat.Block) (count int) {
	for _, block := range blocks {
		if block.Table == nil {
			count++
		} else {
			count += len(block.Table.Rows)
		}
	}
	return count
}

func firstLines(blocks []chat.Block, count int) (first []chat.Block) {
	for _, block := range blocks {
		if count == 0 {
			break
		}
		if table := block.Table; table != nil && len(table.Rows) > count {
			block.Table = &chat.Table{Columns: table.Columns, Rows: table.Rows[:count]}
		}
		count -= countLines([]chat.Block{block})
		first = append(first, block)
	}
	return first
}

// FilesLeftOut is the line that a message gains when it goes without its files.
func FilesLeftOut() chat.Text { return chat.Textf("I could not attach the files.") }
