package paste

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/bot/internal/question"
)

// failure is the errors in a message, by the most telling of them.
type failure struct {
	slurmError
	// at is the first word of the first error.
	at int
	// limit is the one that Slurm named, if it did.
	limit chat.Text
}

func (f *failure) atSubmission() bool { return f.kind == aboutRoom || f.kind == aboutRules }

// yieldsToCommand holds where the bot can answer what the command could not.
func (f *failure) yieldsToCommand() bool { return f.kind == aboutLookup || f.kind == unknownError }

func isSpeaker(key string) bool {
	return key != "" && key[0] == 's' &&
		(cueWords[key]&(toolCue|launcherCue) != 0 || strings.HasPrefix(key, "slurmstepd") || strings.HasPrefix(key, "slurm_load_"))
}

// complaintStart returns where "sbatch: error:" or the like begins, given the place of its last word, or -1.
func (r reader) complaintStart(i int) int {
	speaker, colon := r.key(i-1), strings.HasSuffix(r.raw(i-1), ":")
	switch key := r.key(i); {
	case key == "failed" && speaker == "submission" && r.key(i-2) == "job" && r.key(i-3) == "batch":
		return i - 3
	case key == "failure" && speaker == "allocation" && strings.HasSuffix(r.raw(i), ":"):
		return i - 1
	case key == "failed" || key == "failure" || key == "command" && r.key(i+1) != "not" || !isSpeaker(speaker):
	case colon || key == "error" && strings.HasSuffix(r.raw(i), ":"):
		return i - 1
	}
	return -1
}

// mostErrorWords is more than Slurm's longest error has.
const mostErrorWords = 30

// takeFailure returns nil if the message has no error of Slurm's.
func (r reader) takeFailure(c cues) *failure {
	var starts []int
	for _, i := range c.complaints {
		if start := r.complaintStart(i); start >= 0 {
			starts = append(starts, start)
		}
	}
	f, best := &failure{at: len(r.words)}, len(slurmErrors)
	spokenAt := func(i int) int {
		if n, _ := slices.BinarySearch(starts, i+1); n > 0 && i-starts[n-1] < mostErrorWords {
			return starts[n-1]
		}
		return -1
	}
	for _, i := range c.phrases {
		for _, p := range errorsByFirstWord[r.key(i)] {
			if !r.reads(i, p.words) || p.needsSpeaker && spokenAt(i) < 0 {
				continue
			}
			best, f.at = min(best, p.at), min(f.at, i)
			r.take(i, i+len(p.words))
			break
		}
	}
	for _, start := range starts {
		f.at = min(f.at, start)
		r.takeError(start)
		if code := r.bare(start + 2); mayBeLimit(r.key(start+2)) && isReason(code) {
			f.limit = chat.Textf("%s means that %s.", code, pending.Explain(code, "").Meaning)
		}
	}
	switch {
	case best < len(slurmErrors):
		f.slurmError = slurmErrors[best]
	case len(starts) == 0:
		return nil
	case strings.HasPrefix(r.key(starts[0]), "slurmstepd"):
		f.slurmError = slurmError{kind: aboutRun, meaning: chat.Textf("That comes from a job that had started. Which one was it?"), offers: "my failed jobs,my jobs"}
	default:
		f.meaning, f.offers = chat.Textf("I do not know that error. It may come from a rule of this site's own."), "partitions,status"
	}
	return f
}

// ownWords begin what a person writes after an error, where a chat has joined the lines.
var ownWords = setOf("what what's whats why how i i'm im my help any anyone pls please when but here here's")

// takeError takes an error's line, up to where a person's words or another paste begin.
func (r reader) takeError(start int) {
	r.take(start, start+2)
	r.takeWhile(start+2, func(i int) bool {
		raw := r.raw(i)
		return i < start+mostErrorWords && !ownWords[r.key(i)] && raw[0] != '#' && !strings.HasSuffix(raw, "$") &&
			(cueWords[r.key(i)]&launcherCue == 0 || !isOption(r.raw(i+1)))
	})
}

func (r reader) explain(f *failure, c cues) Found {
	request, offers := r.takeRequest(c, f), strings.Split(f.offers, ",")
	var advice chat.Text
	switch {
	case f.kind == aboutRoom && request != "":
		return Found{Commands: just(request)}
	case f.kind != aboutRoom && f.kind != unknownError && f.kind != aboutRules:
	case request != "" && !strings.Contains(request, "\n"):
		offers = append(offers, request)
	case request == "" && f.kind != aboutRules:
		advice = chat.Textf("Send me the sbatch options or the script, and I will check what it asks for.")
	}
	return Found{Instead: question.Fail(question.NotUnderstood, f.meaning, f.limit, advice).Offering(choices(offers...)...)}
}

// takeRequest returns the `fit` of the options and the script that were submitted, or "".
func (r reader) takeRequest(c cues, f *failure) string {
	script := r.takeScript(c)
	var options, program string
	for _, at := range c.launchers {
		if !r.isFree(at) || options != "" && f != nil && at > f.at { // the one that failed is the last before the error
			continue
		}
		text, end := r.launcherOptions(at + 1)
		isFile := r.continues(end) && r.isFree(end) && strings.Contains(r.bare(end), ".")
		if text == "" && !isFile {
			continue
		}
		options, program = r.key(at)+" "+text, ""
		if isFile {
			program, end = r.bare(end), end+1
		}
		if text == "" {
			options = ""
		}
		r.takePrompt(at)
		r.take(at, end)
	}
	if options == "" && script == "" {
		options = r.takeLooseOptions(c)
	}
	switch {
	case script != "":
		return strings.TrimSpace("fit "+options) + "\n" + script
	case options != "":
		return strings.TrimSpace("fit " + options + " " + program)
	}
	return ""
}

// takeScript returns a script up to its last directive. The commands below that have no bearing, and can hold secrets.
func (r reader) takeScript(c cues) string {
	if len(c.directives) == 0 {
		return ""
	}
	end, last := c.script, -1
	for ; r.isFree(end); end++ {
		if _, is := slices.BinarySearch(c.directives, end); is {
			last = end
		}
	}
	if last < 0 {
		return ""
	}
	_, to := r.launcherOptions(last + 1)
	from := int(r.words[c.script].from)
	if indented := strings.TrimRight(r.text[:from], " \t"); indented == "" || strings.HasSuffix(indented, "\n") {
		from = len(indented)
	}
	// What follows is the script's too, unless it is outside the code block or is the command that submitted it.
	body := to
	for body < end && !strings.Contains(r.text[r.words[body-1].to:r.words[body].from], "```") && r.key(body) != "sbatch" {
		body++
	}
	r.take(c.script, body)
	return strings.ReplaceAll(r.text[from:r.words[to-1].to], "`", "")
}

// launcherOptions returns the run of options that begins at a word, as typed, and the place after it.
func (r reader) launcherOptions(from int) (text string, end int) {
	var options []string
	for end = from; end < from+2*mostArguments && (end == from || r.continues(end)) && r.isFree(end) && isOption(r.raw(end)); {
		option, next := r.argument(end)
		if grammar.AwaitsValue(option) && r.continues(next) && r.isFree(next) && !isOption(r.raw(next)) {
			_, next = r.argument(next)
		}
		options, end = append(options, strings.TrimRight(r.text[r.words[end].from:r.words[next-1].to], ".,:?!")), next
	}
	return strings.Join(options, " "), end
}

// takeLooseOptions gathers those of "I asked for --gres=gpu:8 with -p short".
func (r reader) takeLooseOptions(c cues) string {
	var runs []string
	for _, at := range c.options {
		name, _, _ := strings.Cut(r.raw(at), "=")
		if len(runs) < mostCommandLines && r.isFree(at) && resourceOptions[name] && cueWords[r.key(at-1)]&toolCue == 0 {
			text, end := r.launcherOptions(at)
			runs = append(runs, text)
			r.take(at, end)
		}
	}
	return strings.Join(runs, " ")
}

var resourceOptions = setOf(`--gres --gpus --gpus-per-node --mem --mem-per-cpu --mem-per-gpu --time --partition --nodes --ntasks --ntasks-per-node
	--cpus-per-task --constraint --nodelist -G -t -p -N -n -c -C -w`)
