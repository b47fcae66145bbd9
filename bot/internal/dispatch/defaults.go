package dispatch

import (
	"slices"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// narrow applies the defaults of the channel that was asked in, and returns those that the question took.
func (d *Dispatcher) narrow(in chat.Incoming, parsed *question.Parsed) question.Defaults {
	channel, clusters := d.Gate.Defaults(in), d.Current()
	defaults := question.Defaults{Cluster: channel.Cluster, Partition: channel.Partition, Account: channel.Account}
	if defaults == (question.Defaults{}) {
		return defaults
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
		defaults.Account = ""
	}
	return parsed.Narrow(defaults)
}

// noteDefaults names the cluster, which a headline does not, and says how to look further.
func noteDefaults(reply *chat.Reply, applied question.Defaults) {
	if applied.Cluster != "" {
		reply.Headline = chat.Textf("%s: %s", applied.Cluster, reply.Headline)
	}
	if applied != (question.Defaults{}) {
		reply.Footer = chat.Join([]chat.Text{chat.Textf("For this channel's %s; add `everywhere` for all", applied.Words()), reply.Footer}, " · ")
	}
}
