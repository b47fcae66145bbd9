package paste

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// reasonCodes gives Slurm's spelling of each, by its lower case.
var reasonCodes = func() map[string]string {
	codes := map[string]string{}
	for code := range pending.Codes() {
		codes[strings.ToLower(code)] = code
	}
	return codes
}()

func mayBeLimit(key string) bool {
	return len(key) > 9 && (strings.HasPrefix(key, "qos") || strings.HasPrefix(key, "assoc") ||
		strings.HasPrefix(key, "max") && strings.HasSuffix(key, "peraccount"))
}

// isEveryday holds for the codes that people also write when they mean no reason.
func isEveryday(code string) bool {
	return strings.ToLower(code[1:]) == code[1:] || code == "TimeLimit" || code == "DeadLine" || code == "OutOfMemory"
}

// mostTried bounds the work on a page of brackets or numbers.
const mostTried = 64

// nodesRequired opens the one sentence in place of a code that people often quote without its brackets.
var nodesRequired = strings.Fields("nodes required for job are down")

// takeReason returns the first of Slurm's reasons that is meant as one, or "".
func (r reader) takeReason(c cues) string {
	for _, i := range c.fields {
		if key, value, _ := strings.Cut(r.bare(i), "="); key == "Reason" && value != "" && isReason(value) {
			r.take(i, i+1)
			return value
		}
	}
	for _, i := range c.reasons[:min(len(c.reasons), mostTried)] {
		if r.reads(i-1, nodesRequired) {
			r.take(i-1, i)
			r.takeWhile(i, func(at int) bool { return !ownWords[r.key(at)] })
			return "Nodes required for job are DOWN"
		}
		text, last := cmp.Or(reasonCodes[r.key(i)], r.bare(i)), i
		bracketed := r.raw(i)[0] == '(' && r.closing(i, ")") >= 0
		if bracketed && r.closing(i, ")") > i { // a sentence in place of a code
			last = r.closing(i, ")")
			text = r.text[r.words[i].bareFrom:max(r.words[i].bareFrom, r.words[last].bareTo)]
		}
		if !isReason(text) && mayBeLimit(r.key(i)) {
			r.ownWaiting(func(job *slurmstate.Job) bool { // for Slurm's capitals
				if strings.EqualFold(job.Reason, text) {
					text = job.Reason
				}
				return false
			})
		}
		asTerm := r.key(i+1) == "mean" || r.key(i+1) == "means" || r.key(i-1) == "of" && r.key(i-2) == "meaning" ||
			r.bare(i) == text && (r.key(i-1) == "reason" || r.key(i-1) == "says" || r.key(i-1) == "is" && r.key(i-2) == "reason")
		if text != "" && isReason(text) && (bracketed || asTerm || !isEveryday(text)) && (text != "None" || r.bare(i) == text) {
			r.take(i, last+1)
			return text
		}
	}
	return ""
}

func isReason(text string) bool { return pending.Explain(text, "").Code != "" }

func (r reader) aboutReason(c cues) (Found, bool) {
	if slices.ContainsFunc(c.launchers, func(i int) bool { return isOption(r.raw(i + 1)) }) {
		return Found{}, false
	}
	text := r.takeReason(c)
	if text == "" {
		return Found{}, false
	}
	reason := pending.Explain(text, "JOBID")
	ids := r.namedJobs()
	named := len(ids) > 0
	if !named {
		ids = r.ownWaiting(func(job *slurmstate.Job) bool {
			return cmp.Or(slurmstate.ReadReason(job.Reason).Code, "None") == reason.Code
		})
	}
	var commands []string
	for _, id := range ids {
		commands = append(commands, "why "+id.String())
	}
	if named || len(ids) == 1 {
		return Found{Commands: commands, Jobs: ids}, true
	}
	return Found{Jobs: ids, Instead: reasonMeaning{reason.Code, reason.Meaning.Plain(chat.Clock{}), reason, commands}}, true
}

// namedJobs returns the first few ids that follow "job" or are in the queue.
func (r reader) namedJobs() (ids []slurmstate.JobID) {
	for i, tried := 0, 0; i < len(r.words) && len(ids) < mostCommands && tried < mostTried; i++ {
		id, isID := jobID(strings.TrimPrefix(r.bare(i), "#"))
		if !isID || slices.Contains(ids, id) {
			continue
		}
		tried++
		if listed, _ := r.inQueue(id); r.key(i-1) == "job" || listed && !r.isCounted(r.key(i+1)) {
			ids = append(ids, id)
		}
	}
	return ids
}

// isCounted holds for a word that makes a count of the number before it, as in "8 gpus" and "2 hours".
func (r reader) isCounted(key string) bool {
	return key != "" && (slurmstate.TimeUnit(key) > 0 || countedThings[strings.TrimSuffix(key, "s")] || r.known.IsGPUType(key))
}

var countedThings = setOf("gpu cpu core node job task gb g of")

// reasonMeaning answers "what does ReqNodeNotAvail mean".
type reasonMeaning struct {
	Code    string `json:"reason"`
	Meaning string `json:"meaning"`
	reason  pending.Reason
	// own asks about each of the asker's jobs that wait for it.
	own []string
}

func (m reasonMeaning) Reply(chat.Page) chat.Reply {
	reply := chat.Reply{Headline: chat.Textf("%s means that a job waits because %s", m.Code, m.reason.Meaning)}
	reply.Add(m.reason.Advice, chat.If(m.reason.Class == slurmstate.WaitsForMaintenance,
		chat.Textf("It could not end before the maintenance begins. With a shorter time limit it may start sooner.")))
	if len(m.own) > 0 {
		reply.Addf("Several of your jobs wait for that.")
	}
	for _, choice := range choices(slices.Concat(m.own[:min(len(m.own), mostCommands-1)], just("my pending jobs"))...) {
		reply.Buttons = append(reply.Buttons, chat.Button{Label: choice.Label, Command: choice.Command, Effect: chat.Replace})
	}
	return reply
}
