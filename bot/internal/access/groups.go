package access

import (
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/config"
)

// IsOperator reports whether the user may mute: an operator or an admin.
func (g *Gate) IsOperator(user chat.User) bool {
	return g.IsAdmin(user) || g.policy.Load().isOperator(user)
}

func (p *Policy) isOperator(user chat.User) bool { return lists(p.Operators, user.Platform, user.ID) }

// Defaults returns those of the channel in which something was asked. A DM has none.
func (g *Gate) Defaults(in chat.Incoming) config.Channel {
	if in.Direct {
		return config.Channel{}
	}
	return g.policy.Load().Groups.Find(string(in.User.Platform), in.Channel, in.Parent)
}

// Accounts is all that keeps an audience from an account's totals, as many accounts have one member.
const Accounts = facts.HiddenJobs | facts.HiddenUsage

// MayTotal is the one rule for who may learn an account's totals: anyone who may see everyone's jobs and use, and
// otherwise only the channel that the config gives to that account.
func (v Viewer) MayTotal(cluster, account string) bool {
	return v.May(cluster, Accounts, "") || v.Group != "" && strings.EqualFold(v.Group, account)
}

// NotTheirChannel says why MayTotal is false, for an admin.
const NotTheirChannel = "an account's totals are private, and go only to a channel whose entry in `channels` has that account"
