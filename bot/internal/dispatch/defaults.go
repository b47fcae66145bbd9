package dispatch

import (
	"slices"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// narrowing is the defaults that a question took.
type narrowing struct {
	question.Defaults
	// privateAccount is one that it would have taken, but for privacy.
	privateAccount string
}

// narrow applies the defaults of the channel that was asked in.
func (d *Dispatcher) narrow(in chat.Incoming, parsed *question.Parsed) (applied narrowing) {
	channel, clusters := d.Gate.Defaults(in), d.Current()
	defaults := question.Defaults{Cluster: channel.Cluster, Partition: channel.Partition, Account: channel.Account}
	if defaults == (question.Defaults{}) {
		return applied
	}
	if len(clusters) == 1 {
		defaults.Cluster = ""
	}
	// Where people's jobs or use are private, the account would turn an answer that names nobody into a refusal.
	viewer, private := d.Gate.Viewer(in.User, in.Private, clusters), access.Accounts
	if parsed.Request.Needs().Usage == nil {
		private &^= access.AccountsUse
	}
	if !slices.ContainsFunc(clusters, func(c slurmstate.Cluster) bool { return viewer.May(c.Name, private, "") }) {
		trial := *parsed
		applied.privateAccount, defaults.Account = trial.Narrow(defaults).Account, ""
	}
	applied.Defaults = parsed.Narrow(defaults)
	return applied
}

// noteDefaults names the cluster, which a headline does not, and says how to look further.
func noteDefaults(reply *chat.Reply, applied narrowing) {
	if applied.privateAccount != "" {
		note := chat.Textf("This is not narrowed to account %s, as an account's figures are private.", applied.privateAccount)
		reply.Blocks = slices.Insert(reply.Blocks, 0, chat.Block{Line: note})
	}
	if applied.Cluster != "" {
		reply.Headline = chat.Textf("%s: %s", applied.Cluster, reply.Headline)
	}
	if applied.Defaults != (question.Defaults{}) {
		reply.Footer = chat.Join([]chat.Text{chat.Textf("For this channel's %s; add `everywhere` for all", applied.Words()), reply.Footer}, " · ")
	}
}
