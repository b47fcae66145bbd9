package grammar

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
)

const (
	directive = "#SBATCH"
	// mostIgnored bounds the notes on a script that writes other scripts.
	mostIgnored = 4
)

// script is a pasted batch script, read as sbatch reads it: only lines that begin with #SBATCH, up to the first command.
type script struct {
	// question is the words before and after it.
	question string
	// directives holds what follows each #SBATCH that counts, and ignored says why each of the others does not.
	directives []string
	ignored    []chat.Text
	// command is the first command's program. essence holds the lines that all this was read from.
	command string
	essence []string
	// foreign is the mark of another scheduler's directives, if there are any. sbatch obeys those too.
	foreign string
}

var (
	// opening finds a script's first line, which can follow the words of a question.
	opening = regexp.MustCompile(`#! ?/|(?i:#+sbatch)`)
	comment = regexp.MustCompile(`(?:^|\s)#(?:\D.*)?$`)
	// prompt is such as "[alice@login01 proj]$ cat train.sh", which people copy along with the script.
	prompt = regexp.MustCompile(`(?:\(\S+\) )?(?:(?:\[[^\]]*@[^\]]*\]|\S+@\S+(?: \S+)??) ?[$#%>]|(?:^|\s)[$%❯]\s|\S*[~/:]\S*\$\s).*`)
	// ending is what buttons add after any question, and so after a script.
	ending = regexp.MustCompile(`(?i)\s+(?:on "?([^\s"?]+)"?|page \d+|in full)\??\s*$`)
	// joinedDirective parts the lines of a script that a chat has joined.
	joinedDirective  = regexp.MustCompile(`[ \t]+(#+SBATCH)`)
	foreignDirective = regexp.MustCompile(`^#(PBS|BSUB)\s+-`)
	invisible        = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u200b", "", "\u00a0", " ")
)

// readScript reports false if the text holds no script.
func (l *Lexicon) readScript(text string, known Vocabulary) (s script, found bool) {
	if !strings.Contains(text, "#") || !opening.MatchString(text) {
		return s, false
	}
	body, after := invisible.Replace(text), ""
	parts := strings.Split(fence.ReplaceAllString(body, "```\n"), "```")
	if at := slices.IndexFunc(parts, opening.MatchString); at%2 == 1 {
		s.question, body, after = strings.Join(parts[:at], " "), parts[at], strings.Join(parts[at+1:], " ")
	}
	for end := endingOf(body); end != nil && (end[1] == "" || known.IsCluster(end[1])); end = endingOf(body) {
		body, after = strings.TrimSuffix(body, end[0]), end[0]+" "+after
	}
	for _, line := range dedent(s.takeLead(l, strings.Split(strings.ReplaceAll(body, "`", ""), "\n"))) {
		s.add(line)
	}
	s.question = strings.TrimSpace(s.question + " " + after)
	return s, true
}

// endingOf searches only the script's tail, as the pattern is slow.
func endingOf(body string) []string {
	const longest = 200
	return ending.FindStringSubmatch(body[max(0, len(strings.TrimSpace(body))-longest):])
}

// takeLead adds the words above the script to the question, and returns the script's lines.
func (s *script) takeLead(l *Lexicon, lines []string) []string {
	first := max(0, slices.IndexFunc(lines, opening.MatchString))
	hasShebang := strings.HasPrefix(opening.FindString(lines[first]), "#!")
	for i, line := range lines[:first] {
		line = comment.ReplaceAllString(prompt.ReplaceAllString(line, ""), "")
		if !hasShebang && !l.isProse(line) {
			return lines[i:]
		}
		s.question += " " + line
	}
	lines = lines[first:]
	if words, rest, cut := strings.Cut(lines[0], "#"); cut && strings.TrimSpace(words) != "" {
		s.question, lines[0] = s.question+" "+prompt.ReplaceAllString(words, ""), "#"+rest
	}
	if strings.TrimSpace(strings.Join(lines[1:], "")) == "" {
		return strings.Split(joinedDirective.ReplaceAllString(strings.TrimSpace(lines[0]), "\n$1"), "\n")
	}
	return lines
}

// isProse tells a line of the question from a command, where no shebang parts them.
func (l *Lexicon) isProse(line string) bool {
	words := pieces(fields(line), nil)
	return len(words) == 0 || l.meanings[strings.ToLower(words[0].Text)] != "" || strings.HasSuffix(strings.TrimSpace(line), "?")
}

// dedent undoes the indentation of a whole script, as one copied from a web page has. A chat trims the first line's, so
// that line counts only if it is a shebang.
func dedent(lines []string) []string {
	common := math.MaxInt
	for i, line := range lines {
		text := strings.TrimLeft(line, " \t")
		if text != "" && (i > 0 || strings.HasPrefix(text, "#!")) {
			common = min(common, len(line)-len(text))
		}
	}
	for i, line := range lines {
		lines[i] = line[min(common, len(line)-len(strings.TrimLeft(line, " \t"))):]
	}
	return lines
}

func (s *script) add(line string) {
	text := strings.TrimSpace(line)
	ignore := func(why chat.Text) {
		if len(s.ignored) < mostIgnored {
			line = fmt.Sprintf("%.80s", withoutComment(line))
			s.ignored = append(s.ignored, chat.Textf("sbatch ignores `%s`, as %s.", strings.TrimSpace(line), why))
			s.essence = append(s.essence, line)
		}
	}
	switch {
	case text != "" && text[0] != '#' && s.command == "":
		s.command = fmt.Sprintf("%.30s", strings.Fields(text)[0])
		if name, _, assigns := strings.Cut(s.command, "="); assigns { // the value could be a secret
			s.command = name + "="
		}
		s.essence = append(s.essence, s.command)
	case s.foreign == "" && foreignDirective.MatchString(line):
		s.foreign = strings.Fields(line)[0]
		s.essence = append(s.essence, s.foreign+" -")
	case !strings.EqualFold(text[:min(len(text), len(directive))], directive):
	case s.command != "":
		ignore(chat.Textf("it comes after the first command, `%s`", s.command))
	case !strings.HasPrefix(text, directive):
		ignore(chat.Textf("SBATCH must be in capitals"))
	case !strings.HasPrefix(line, directive):
		ignore(chat.Textf("it is indented"))
	default:
		line = withoutComment(line)
		s.directives, s.essence = append(s.directives, line[len(directive):]), append(s.essence, line)
	}
}

// withoutComment cuts a directive at the next # that is neither quoted nor escaped.
func withoutComment(line string) string {
	var quote byte
	for i := strings.Index(line, "#") + 1; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '#':
			return strings.TrimRight(line[:i], " \t")
		}
	}
	return line
}

// Abridge leaves out a script's comments and commands, which can be long and hold secrets. What remains reads the same.
func (l *Lexicon) Abridge(text string, known Vocabulary) string {
	s, found := l.readScript(text, known)
	if !found {
		return text
	}
	return strings.Join(strings.Fields(s.question), " ") + "\n#!/bin/sh\n" + strings.Join(s.essence, "\n")
}
