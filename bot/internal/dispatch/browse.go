package dispatch

import (
	"context"
	"slices"
	"strings"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
)

// mostCompletions is Discord's limit on choices.
const mostCompletions = 25

// Home implements chat.Handler. The page counts as one question.
func (d *Dispatcher) Home(ctx context.Context, in chat.Incoming) []chat.Reply {
	if refusal := d.Gate.Admit(in, d.Now()); refusal != access.Admitted {
		return []chat.Reply{{Headline: refusalWords(refusal)}}
	}
	var sections []chat.Reply
	for _, in.Text = range d.HomePage {
		sections = append(sections, d.answerAdmitted(ctx, in).Reply)
	}
	return sections
}

// Complete implements chat.Handler.
func (d *Dispatcher) Complete(_ context.Context, in chat.Incoming, what chat.Completion) []string {
	if d.Gate.AdmitCompletion(in, d.Now()) != access.Admitted {
		return nil
	}
	var values []string
	offer := func(value string) {
		if len(values) < mostCompletions && value != "" && !slices.Contains(values, value) &&
			len(value) >= len(in.Text) && strings.EqualFold(value[:len(in.Text)], in.Text) {
			values = append(values, value)
		}
	}
	d.work(func() {
		// Only the one who types sees suggestions.
		for _, c := range d.Gate.Viewer(in.User, true, d.Current()).Redact(d.Facts()).Clusters {
			if c.Snapshot != nil {
				offerNames(c, what, offer)
			}
		}
	})
	return values
}

func offerNames(c facts.Cluster, what chat.Completion, offer func(string)) {
	var names []string
	switch what {
	case chat.CompleteGPUType:
		names = c.Snapshot.GPUTypes()
	case chat.CompletePartition:
		names = c.Snapshot.PartitionNames()
	case chat.CompleteNode:
		for i := range c.Snapshot.Nodes {
			offer(c.Snapshot.Nodes[i].Name)
		}
	case chat.CompleteJob:
		for _, own := range []bool{true, false} {
			for job := range c.Snapshot.Queue.All() {
				if job.ID.Number != 0 && (job.User == c.Login) == own {
					offer(job.ID.String())
				}
			}
		}
	}
	for _, name := range names {
		offer(name)
	}
}
