package grammar

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// pasted walks a question that may hold a command line or a batch script, and parts options from words as sbatch would.
type pasted struct {
	lexicon *Lexicon
	known   Vocabulary
	words   []word
	options *sbatchOptions
	// launcher is sbatch, srun or salloc, once one has been seen, or directive.
	launcher string
	// mayRun is set where the name of a program can follow the options.
	mayRun bool
}

// readOptions parts a question into its words, and the options of sbatch that it holds. Those are nil if it has none.
func (l *Lexicon) readOptions(text string, known Vocabulary) (rest []word, options *sbatchOptions, err error) {
	p := pasted{lexicon: l, known: known}
	if s, found := l.readScript(text, known); found {
		if s.foreign != "" {
			err = &Error{Problem: chat.Textf("sbatch also obeys that script's `%s` lines, which I cannot read.", s.foreign),
				Advice: chat.Textf("Write them as `#SBATCH`, or leave them out.")}
		}
		text, p.options = s.question, &sbatchOptions{fromScript: true, ignored: s.ignored}
		for i, line := range s.directives {
			// Where a chat has joined the lines, the script's commands follow its last directive.
			p.launcher, p.mayRun = directive, i == len(s.directives)-1 && s.command == ""
			err = cmp.Or(err, p.read(fields(line)))
		}
	}
	words := fields(text)
	ending := words[len(words)-endingLength(words, known):]
	p.launcher, p.mayRun = "", true
	err = cmp.Or(err, p.read(words[:len(words)-len(ending)]))
	return append(p.words, ending...), p.options, err
}

func (p *pasted) read(words []word) (err error) {
	for len(words) > 0 && err == nil {
		words, err = p.next(words)
	}
	return err
}

// endingLength counts the words at the end that are the bot's own even after a command, since buttons add them there.
func endingLength(words []word, known Vocabulary) int {
	length := 0
	for ; len(words) > 2; words, length = words[:len(words)-2], length+2 {
		first, last := strings.ToLower(words[len(words)-2].Text), strings.TrimRight(words[len(words)-1].Text, "?")
		ours := first == "on" && known.IsCluster(last) || first == "page" && decimal.MatchString(last) || first == "in" && last == "full"
		if !ours {
			break
		}
	}
	return length
}

// next reads one word or option, and returns what follows it.
func (p *pasted) next(words []word) (rest []word, err error) {
	w, lower := words[0], strings.ToLower(words[0].Text)
	name, _, _ := splitOption(w)
	switch {
	case w.quoted:
	case w.Text == `\`:
		return words[1:], nil
	case p.options != nil && (w.Text == ":" || lower == "hetjob"):
		return nil, &Error{Problem: chat.Textf("I cannot judge a heterogeneous job."), Advice: chat.Textf("Ask about each part by itself.")}
	case name == "help":
		w.Text = name
	case name != "":
		return p.option(words)
	case p.options != nil && p.beginsProgram(w):
		if !p.options.fromScript && (p.launcher == "sbatch" || p.launcher == "") { // the file's own directives could ask for anything
			p.options.Unjudged = append(p.options.Unjudged, strings.TrimRight(w.Text, "?"))
		}
		return nil, nil // what follows is the program's, however much it looks like options
	case lower == "sbatch" || lower == "srun" || lower == "salloc":
		p.launcher = lower
	}
	p.words = append(p.words, w)
	return words[1:], nil
}

// beginsProgram reports whether a word after the options is what the job runs, and no part of the question.
func (p *pasted) beginsProgram(w word) bool {
	switch {
	case p.launcher == directive && w.Text == "srun":
		return p.mayRun
	case p.launcher == "":
		return slices.ContainsFunc([]string{".sh", ".sbatch", ".slurm", ".job"}, func(end string) bool { return strings.HasSuffix(w.Text, end) })
	case !p.mayRun:
		return false
	case len(p.words) > 0 && slices.Contains([]string{"in", "on"}, strings.ToLower(p.words[len(p.words)-1].Text)):
		return false
	}
	tokens := p.lexicon.tokenize(pieces([]word{w}, p.known), p.known, certainTypo)
	return len(tokens) == 1 && tokens[0].Kind == NameToken && !isKnown(p.known, tokens[0].Text) && !p.known.IsFeature(tokens[0].Text)
}

// AwaitsValue reports whether a word is an option of sbatch that takes the next word as its value.
func AwaitsValue(text string) bool {
	name, _, valued := splitOption(word{Text: text})
	return name != "" && !valued && !slices.Contains(switches, name)
}

// option reads the option that words begin with, and its value.
func (p *pasted) option(words []word) (rest []word, err error) {
	name, value, _ := splitOption(words[0])
	if at := slices.IndexFunc(p.words, isOtherTool); at >= 0 {
		return nil, &Error{Problem: chat.Textf("I take words, and not the options of %s.", p.words[at].Text),
			Advice: chat.Textf("Try `my jobs`, `jobs bob`, `queue gpu`, `job 61` or `nodes in gpu`; `help` lists the rest.")}
	}
	rest = words[1:]
	if AwaitsValue(words[0].Text) && len(rest) > 0 {
		if next, _, _ := splitOption(rest[0]); next == "" {
			value, rest = rest[0].Text, rest[1:]
		}
	}
	if len(rest) > 0 && decimal.MatchString(value) { // --mem 16 GB is not 16 MB
		unit := strings.ToLower(strings.TrimRight(rest[0].Text, ",?"))
		if name == "time" && slurmstate.TimeUnit(unit) > 0 || strings.HasPrefix(name, "mem") && memoryUnits[unit] > 0 {
			value, rest = value+unit, rest[1:]
		}
	}
	if p.options == nil {
		p.options = &sbatchOptions{}
	}
	value = strings.TrimRight(value, ",?")
	if example := sbatchRefuses(name, value); example != "" && p.launcher == directive {
		return nil, &Error{Problem: chat.Textf("sbatch would refuse that script's `--%s=%.40s`.", name, value),
			Advice: chat.Textf("Write it like %s.", example)}
	}
	if !p.options.set(name, value) {
		return nil, &Error{Problem: chat.Textf("I cannot read `--%s=%.40s`.", name, value), Advice: chat.Textf("Write it as sbatch takes it.")}
	}
	return rest, nil
}

var (
	sbatchMemory = regexp.MustCompile(`(?i)^\d+([kmgt]b?)?$`)
	sbatchTime   = regexp.MustCompile(`(?i)^([\d:-]+|unlimited|infinite)$`)
)

// sbatchRefuses gives an example of a good value in place of one that a question may have and a script may not.
func sbatchRefuses(name, value string) (example string) {
	switch {
	case name == "time" && !sbatchTime.MatchString(value):
		return "2:00:00 or 1-12"
	case (name == "mem" || strings.HasPrefix(name, "mem-per-")) && !sbatchMemory.MatchString(value):
		return "1536M or 16G"
	}
	return ""
}

// isOtherTool finds the commands whose options look like sbatch's and mean other things.
func isOtherTool(w word) bool {
	return !w.quoted && slices.Contains([]string{"squeue", "sinfo", "sacct", "scontrol", "pestat"}, strings.ToLower(w.Text))
}
