package dispatch

import (
	"context"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

func (d *Dispatcher) parse(ctx context.Context, in chat.Incoming) (question.Parsed, error) {
	parse := func() (parsed question.Parsed, err error) {
		d.work(func() {
			clusters := d.Current()
			parsed, err = d.Questions.Parse(in.Text, d.Gate.Viewer(in.User, in.Private, clusters).Names(clusters))
		})
		return parsed, err
	}
	if d.ReadSlurm == nil {
		return parse()
	}
	d.ReadSlurm(ctx, false)
	parsed, err := parse()
	if err == nil && !d.needsQueue(parsed.Request) || err != nil && !d.mayNameSomeone(in.Text) {
		return parsed, err
	}
	d.ReadSlurm(ctx, true)
	return parse()
}

// needsQueue also holds for one job under PrivateData, where only the whole queue shows whether it may be hidden.
func (d *Dispatcher) needsQueue(request question.Request) bool {
	needs := request.Needs()
	return needs.Queue || needs.Job.Number != 0 &&
		slices.ContainsFunc(d.Current(), func(c slurmstate.Cluster) bool { return c.Snapshot != nil && c.Snapshot.JobsPrivate })
}

// mostWordsTried bounds the work on a pasted page.
const mostWordsTried = 24

// mayNameSomeone reports whether words that were not understood would be if one of them named a user or an account.
// Only the queue knows those names, and it is dear to read.
func (d *Dispatcher) mayNameSomeone(text string) bool {
	words := grammar.Plain(strings.NewReplacer("'s", " ", "’s", " ", "=", " ", "@", " ").Replace(text))
	for _, word := range words[:min(len(words), mostWordsTried)] {
		word = strings.Trim(word, `"'`)
		for _, job := range []slurmstate.Job{{User: word}, {Account: word}} {
			clusters, madeUp := d.Current(), slurmstate.NewQueue(slurmstate.QueueContents{Jobs: []slurmstate.Job{job}})
			for i, c := range clusters {
				if c.Snapshot != nil {
					clusters[i].Snapshot = c.Snapshot.WithQueue(madeUp)
				}
			}
			if _, err := d.Questions.Parse(text, clusters); err == nil {
				return true
			}
		}
	}
	return false
}
