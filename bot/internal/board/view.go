package board

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
)

// Scope is the part of the clusters that a board shows. What is left empty does not narrow it.
type Scope struct{ Cluster, Partition string }

// view is what a board should show. It is the zero view until Slurm has first been tried.
type view struct {
	reply chat.Reply
	// figures differs whenever more than the time of the facts does.
	figures string
}

// views remembers each scope's until Slurm is read again.
type views struct {
	reads   []read
	byScope map[Scope]view
}

type read struct {
	at     time.Time
	failed bool
	hidden facts.Hidden
}

func (v *views) of(scope Scope, given facts.Facts) view {
	reads := make([]read, len(given.Clusters))
	for i, c := range given.Clusters {
		if reads[i] = (read{failed: c.Failure != nil, hidden: c.Hidden}); c.Snapshot != nil {
			reads[i].at = c.Snapshot.NodesAt
		}
	}
	if !slices.Equal(reads, v.reads) || v.byScope == nil {
		*v = views{reads, map[Scope]view{}}
	}
	if _, seen := v.byScope[scope]; !seen {
		v.byScope[scope] = viewOf(scope, given)
	}
	return v.byScope[scope]
}

// viewOf takes facts that are redacted for a channel.
func viewOf(scope Scope, given facts.Facts) view {
	given.Clusters = slices.DeleteFunc(slices.Clone(given.Clusters), func(c facts.Cluster) bool {
		return scope.Cluster != "" && !strings.EqualFold(c.Name, scope.Cluster)
	})
	var outages, times []chat.Text
	for _, c := range given.Clusters {
		switch {
		case c.Snapshot == nil && c.Failure == nil:
			return view{}
		case c.Snapshot == nil:
			outages = append(outages, chat.Textf("%s cannot be read", c.Name))
			continue
		case c.Failure != nil:
			outages = append(outages, chat.Textf("%s cannot be read, so its figures are those of %s", c.Name, c.Snapshot.NodesAt))
		}
		times = append(times, chat.Textf("%s · %s", c.Name, c.Snapshot.NodesAt))
	}
	reply := figuresOf(scope, given)
	if len(outages) > 0 {
		lead := chat.Reply{Headline: chat.Textf("⚠ %s", chat.Join(outages, "; "))}
		question.ReplaceNow(&reply, chat.Textf("as last seen"))
		lead.Add(reply.Headline)
		reply = chat.Reply{Headline: lead.Headline, Blocks: append(lead.Blocks, reply.Blocks...)}
	}
	sum := sha256.Sum256([]byte(strings.Join(reply.Plain(chat.Clock{}), "\n")))
	reply.Footer = chat.Join([]chat.Text{chat.Join(times, "; "), chat.Textf("I edit this when a figure changes")}, " · ")
	return view{reply, hex.EncodeToString(sum[:16])}
}

// figuresOf leaves out what question.Ask would add, whose ages and causes change by themselves and may name a job.
func figuresOf(scope Scope, given facts.Facts) chat.Reply {
	if len(given.Clusters) == 0 {
		return chat.Reply{Headline: chat.Textf("There is no cluster %s", scope.Cluster)}
	}
	if len(given.Readable()) == 0 {
		return chat.Reply{}
	}
	return question.Ask(capacity.Board{FreeGPUs: capacity.FreeGPUs{Partition: scope.Partition}}, given, 0).Result.Reply(0)
}

func stopped() chat.Reply {
	return chat.Reply{Headline: chat.Textf("This board has stopped"), Footer: chat.Textf("Ask me `free gpus` for the present figures")}
}
