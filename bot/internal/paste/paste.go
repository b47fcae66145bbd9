// Package paste reads what people copy from a shell: Slurm's commands, their output and their errors.
package paste

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

const (
	// longest is the most bytes that are read, as in the grammar.
	longest = 100_000
	// mostCommands is how many answers one message gets.
	mostCommands = 3
)

// Found is what a paste comes to.
type Found struct {
	// Commands are the bot's own that answer it. With none, Instead is what to say.
	Commands []string
	Instead  question.Result
	// Jobs and Nodes are those that pasted output or a message is about, in its order.
	Jobs  []slurmstate.JobID
	Nodes []string
	// Rest is what the person wrote around the paste.
	Rest string
}

// reader holds one message while its parts are picked out.
type reader struct {
	*message
	given facts.Facts
	known grammar.Vocabulary
}

// Read reports false if the text holds no paste. It also leaves to the grammar what would change the cluster, and
// sbatch's options and scripts that come without an error. The facts must be redacted for the asker.
func Read(text string, given facts.Facts) (Found, bool) {
	if len(text) > longest {
		return Found{}, false
	}
	r := reader{message: split(text), given: given}
	for _, c := range given.Clusters {
		r.known = append(r.known, c.Cluster)
	}
	found, ok := r.read()
	if ok {
		found.Rest = r.rest()
	}
	return found, ok
}

// read goes by what is most telling: a refusal, then output, and only then the command that made it.
func (r reader) read() (Found, bool) {
	cues := r.cues()
	failure := r.takeFailure(cues)
	switch {
	case failure != nil && failure.atSubmission():
		return r.explain(failure, cues), true
	case cues.changes && cues.script < 0:
		return Found{}, false
	}
	output := r.takeOutput(cues)
	asked := r.takeCommands(cues)
	switch {
	case len(output.jobs) > 0:
		r.takeRequest(cues, failure)
		return r.aboutJobs(output, asked), true
	case output.hasNodes():
		return output.aboutNodes(), true
	case failure != nil && (asked == nil || !failure.yieldsToCommand()):
		return r.explain(failure, cues), true
	case cues.script >= 0:
		return Found{}, false
	case asked != nil && (asked.hasArguments || output.header || r.restOnlyAsksToRun()):
		return asked.found(), true
	case output.header:
		return Found{Commands: []string{"my jobs"}}, true
	}
	return r.aboutReason(cues)
}

// isAsker reports whether a login is the asker's on any cluster.
func (r reader) isAsker(login string) bool {
	return login != "" && slices.ContainsFunc(r.given.Clusters, func(c facts.Cluster) bool { return strings.EqualFold(c.Login, login) })
}

// ownWaiting returns the first few of the asker's waiting jobs that match: one more than can be answered.
func (r reader) ownWaiting(match func(*slurmstate.Job) bool) (ids []slurmstate.JobID) {
	for _, c := range r.given.Readable() {
		for _, job := range c.Snapshot.Queue.Waiting() {
			if c.Login != "" && job.User == c.Login && match(job) && !slices.Contains(ids, job.ID) {
				if ids = append(ids, job.ID); len(ids) > mostCommands {
					return ids
				}
			}
		}
	}
	return ids
}

// inQueue returns whether the audience can see such a job, and whether it is the asker's.
func (r reader) inQueue(id slurmstate.JobID) (listed, own bool) {
	for _, c := range r.given.Clusters {
		if c.Snapshot == nil {
			continue
		}
		if jobs := c.Snapshot.Queue.Find(id); len(jobs) > 0 {
			listed, own = true, own || c.Login != "" && jobs[0].User == c.Login
		}
	}
	return listed, own
}

func choices(commands ...string) (offered []question.Choice) {
	for _, command := range commands[:min(len(commands), mostCommands)] {
		label := []rune(strings.ToUpper(command[:1]) + strings.ReplaceAll(command[1:], `"`, ""))
		offered = append(offered, question.Choice{Label: string(label[:min(len(label), 60)]), Command: command})
	}
	return offered
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
