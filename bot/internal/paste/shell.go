package paste

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// These bound the work on a page of shell.
const (
	mostCommandLines = 8
	mostArguments    = 40
)

// command is one command line, while it is turned into the bot's own.
type command struct {
	reader
	tool string
	// at is the next word that may belong to it.
	at int
	// options holds the last value of each, by its long name.
	options map[string]string
	// patterns are what grep is to find in its output.
	patterns []string
	*rewriting
}

// rewriting is what the command lines of a message come to.
type rewriting struct {
	commands []string
	// unmet is what would change the answer and is not in the commands.
	unmet []string
	// hasArguments tells a command from a tool's name in a sentence.
	hasArguments bool
}

func (w *rewriting) found() Found {
	switch {
	case len(w.unmet) > 0:
		return Found{Instead: question.AskBack(chat.Textf("I cannot apply `%.60s`. This comes nearest:", w.unmet[0]), choices(w.commands...)...)}
	case len(w.commands) > mostCommands:
		return Found{Instead: question.AskBack(chat.Textf("That is more than the %d lists or jobs that I show at once. Which one first?", mostCommands),
			choices(w.commands...)...)}
	}
	return Found{Commands: w.commands}
}

// takeCommands returns nil if there are none.
func (r reader) takeCommands(c cues) *rewriting {
	var all, bare rewriting
	for _, at := range c.tools[:min(len(c.tools), mostCommandLines)] {
		if !r.isFree(at) || r.isWrapped(at) {
			continue
		}
		key := r.key(at)
		line := command{reader: r, tool: key[strings.LastIndexAny(key, "$(/")+1:], at: at + 1, options: map[string]string{}, rewriting: &rewriting{}}
		switch line.tool {
		case "sinfo":
			line.readSinfo()
		case "scontrol":
			line.readScontrol()
		case "sshare":
			line.readSshare()
		case "sacctmgr":
			line.readSacctmgr()
		default:
			line.readJobTool()
		}
		if len(line.commands) == 0 {
			continue
		}
		r.take(at, line.at)
		into := &bare
		if r.takePrompt(at) && !r.continues(line.at) || line.at > at+1 {
			into, all.hasArguments = &all, true
		}
		into.unmet = append(into.unmet, line.unmet...)
		into.add(line.commands...)
	}
	switch {
	case all.hasArguments:
		return &all
	case len(bare.commands) > 0:
		return &bare
	}
	return nil
}

func (w *rewriting) add(commands ...string) {
	for _, command := range commands {
		if len(w.commands) <= mostCommands && !slices.Contains(w.commands, command) {
			w.commands = append(w.commands, command)
		}
	}
}

// isWrapped reports whether a tool is what a job is to run, as in srun -N1 sinfo.
func (r reader) isWrapped(at int) bool {
	for i := at; i > at-mostArguments && r.continues(i) && r.raw(i-1) != ";" && r.raw(i-1) != "&&"; i-- {
		if cueWords[r.key(i-1)]&launcherCue != 0 && isOption(r.raw(i)) {
			_, end := r.launcherOptions(i)
			return end >= at
		}
	}
	return false
}

// takePrompt takes the shell's prompt and `watch -n 5` before a command, and reports whether there was either.
func (r reader) takePrompt(at int) bool {
	from := at
	for i := at - 1; i >= at-5 && r.continues(i+1); i-- {
		if r.key(i) == "watch" {
			from = i
		} else if !isOption(r.raw(i)) && !hasDigit(r.raw(i)) {
			break
		}
	}
	if last := r.raw(from - 1); r.continues(from) && last != "" && (strings.ContainsAny(last[len(last)-1:], "$#%>") || last == "❯") {
		from--
		if !strings.Contains(last, "@") && r.continues(from) && strings.Contains(r.raw(from-1), "@") { // [alice@login01 proj]$
			from--
		}
		if before := r.raw(from - 1); r.continues(from) && strings.HasPrefix(before, "(") && strings.HasSuffix(before, ")") { // (base)
			from--
		}
	}
	r.take(from, at)
	return from < at
}

var asksToRun = setOf(`please pls plz can could would will you u run do execute type try check show give get me us for the a of output result results
	what whats what's does is say says now right thanks thank thx hi hey hello ok quick quickly just and then bash sh shell console ; &&`)

func (r reader) restOnlyAsksToRun() bool {
	for i := range r.words {
		if r.isFree(i) && r.key(i) != "" && !asksToRun[r.key(i)] {
			return false
		}
	}
	return true
}

func isOption(text string) bool {
	name := strings.TrimLeft(text, "-")
	dashes := len(text) - len(name)
	return (dashes == 1 || dashes == 2) && name != "" && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z'
}

// argument returns the one that begins at a word, without its quotes, and the place after it.
func (m *message) argument(i int) (text string, next int) {
	raw := m.raw(i)
	if open := strings.IndexAny(raw, `"'`); open == 0 || open > 0 && raw[0] == '-' {
		if last := m.closing(i, raw[open:open+1]); last >= 0 {
			quoted := m.text[int(m.words[i].from)+open+1 : m.words[last].to]
			return raw[:open] + quoted[:strings.LastIndexByte(quoted, raw[open])], last + 1
		}
	}
	return strings.TrimRight(raw, `"').,:?!`), i + 1
}

func (c *command) goesOn(i int) bool {
	return c.continues(i) && c.isFree(i) && !slices.Contains([]string{"|", ";", "&&"}, c.raw(i))
}

// readOptions reads as getopt does. Each word of the spec is a long name, with =X after it if it takes a value and its
// letter before it if it has one: "u:user=X".
func (c *command) readOptions(spec string) {
	var args []string
	var ends []int
	for i := c.at; len(args) < mostArguments && c.goesOn(i); {
		var text string
		text, i = c.argument(i)
		switch {
		case text == "-me":
			text = "--me"
		case len(text) == 3 && strings.HasPrefix(text, "--"): // a phone's long dash
			text = text[1:]
		}
		args, ends = append(args, text), append(ends, i)
	}
	if len(args) == 0 || !isOption(args[0]) {
		return
	}
	flags := pflag.NewFlagSet(c.tool, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	var names []string
	for entry := range strings.FieldsSeq(spec + " help usage") {
		letter, long, hasLetter := strings.Cut(entry, ":")
		if !hasLetter {
			letter, long = "", entry
		}
		name, valued := strings.CutSuffix(long, "=X")
		names = append(names, name)
		flags.FuncP(name, letter, "", func(value string) error { c.options[name] = value; return nil })
		if !valued {
			flags.Lookup(name).NoOptDefVal = "yes"
		}
	}
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(unabridged(name, names))
	})
	used := len(args)
	if err := flags.Parse(args); err == nil {
		used -= flags.NArg()
	} else if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		name := unknown.GetSpecifiedName()
		c.cannot(strings.Repeat("-", min(len(name), 2)) + name)
	} else {
		c.cannot(args[len(args)-1])
	}
	c.at = ends[max(used, 1)-1]
	c.refuse("help", "usage")
}

// unabridged gives the option that a name is the start or the plural of, if there is just one.
func unabridged(name string, names []string) string {
	meant := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return !strings.HasPrefix(n, name) && n+"s" != name })
	if len(meant) != 1 {
		return name
	}
	return meant[0]
}

func (c *command) cannot(what string) { c.unmet = append(c.unmet, what) }

func (c *command) has(option string) bool {
	_, given := c.options[option]
	return given
}

// refuse notes each of the options that was given.
func (c *command) refuse(options ...string) {
	for _, name := range options {
		if c.has(name) {
			c.cannot(strings.TrimSuffix("--"+name+"="+c.options[name], "=yes"))
		}
	}
}

// list returns an option's values once each. One more than can be answered is enough to say so.
func (c *command) list(option string) (values []string) {
	for value := range strings.SplitSeq(c.options[option], ",") {
		switch {
		case value == "" || slices.Contains(values, value):
		case len(value) > 200 || strings.ContainsAny(value, `"'<>`) || value[0] == '$' && (value != "$USER" || option != "user"):
			c.refuse(option)
		case len(values) < mostArguments:
			values = append(values, value)
		}
	}
	return values
}

// reshapers change how output looks, and not what it is about.
var reshapers = setOf("wc head tail less more sort uniq column cat nl cut tr tee awk")

// readPipes reads what the output is sent through.
func (c *command) readPipes() {
	for c.continues(c.at) && c.raw(c.at) == "|" && c.goesOn(c.at+1) {
		from, program := c.at+1, c.key(c.at+1)
		isGrep, understood := strings.HasSuffix(program, "grep"), reshapers[program]
		needsWord := isGrep || program == "awk" || program == "tee" || program == "tr"
		for c.at += 2; c.goesOn(c.at); {
			text, next := c.argument(c.at)
			if !isOption(text) && !needsWord && !hasDigit(text) && text == c.bare(c.at) && c.raw(c.at)[0] != '\'' {
				break // the sentence goes on
			}
			switch c.at = next; {
			case isGrep && isOption(text):
				needsWord = needsWord && (strings.Trim(text, "-iwcEFe") == "" || strings.HasPrefix(text, "--color"))
			case isGrep && needsWord:
				c.patterns, understood, needsWord = append(c.patterns, strings.TrimSpace(text)), true, false
			case !isOption(text):
				needsWord, understood = false, understood && (program != "awk" || strings.HasPrefix(text, "{") && !strings.Contains(text, "if"))
			}
		}
		if !understood {
			c.at = c.takeWhile(c.at, func(i int) bool { return i == c.at && c.goesOn(i) })
			c.cannot(c.text[c.words[from].from:c.words[c.at-1].to])
		}
	}
}

// clusters returns the endings that narrow a command to each cluster that is named, or else one that is empty.
func (c *command) clusters() (endings []string) {
	names := c.list("clusters")
	if c.goesOn(c.at) && c.key(c.at) == "on" && c.known.IsCluster(c.bare(c.at+1)) {
		names, c.at = []string{c.bare(c.at + 1)}, c.at+2
	}
	if len(names) == 0 || slices.Contains(names, "all") {
		return []string{""}
	}
	for _, name := range names {
		for _, cluster := range c.given.Readable() {
			if cluster.Snapshot.Cluster == name && !c.known.IsCluster(name) { // the config can call it something else
				name = cluster.Name
			}
		}
		endings = append(endings, grammar.OnCluster(name))
	}
	return endings
}

// emit adds a command for each way to pick one from every list. An empty list adds nothing to them.
func (c *command) emit(lists ...[]string) {
	commands := []string{""}
	for _, list := range append(lists, c.clusters()) {
		if len(list) == 0 {
			continue
		}
		var longer []string
		for _, start := range commands[:min(len(commands), mostCommands+1)] {
			for _, part := range list {
				longer = append(longer, strings.TrimSpace(start+" "+strings.TrimSpace(part)))
			}
		}
		commands = longer
	}
	c.add(commands...)
}

func labelled(label string, names []string, write func(string) string) []string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = label + " " + write(name)
	}
	return words
}

func just(words string) []string { return []string{words} }
