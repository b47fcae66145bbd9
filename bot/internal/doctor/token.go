package doctor

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Token is what is known of a cluster's REST token. Expires is zero where the token does not say.
type Token struct {
	Expires    time.Time
	Privileged bool
}

const (
	// A token is near its end with a day left, or a week if nothing can renew it while the bot runs.
	tokenNotice      = 24 * time.Hour
	fixedTokenNotice = 7 * tokenNotice

	renewal = "Have cron write `scontrol token lifespan=604800` to rest.token_file each day. If slurm.conf's max_token_lifespan is shorter, renew well within that."
)

// checkToken takes a snapshot that is nil where the read failed.
func checkToken(r *report, token Token, inFile bool, snapshot *slurmstate.Snapshot, now time.Time) {
	switch left := token.Expires.Sub(now); {
	case token.Expires.IsZero():
	case left <= 0:
		r.fail("the token expired %s ago\n%s", chat.Duration(-left), renewal)
	case left < tokenNotice, !inFile && left < fixedTokenNotice:
		r.warn("the token expires in %s, and every read then fails\n%s", chat.Duration(left), renewal)
	default:
		r.ok("the token is good for another %s", chat.Duration(left))
	}
	if token.Privileged && snapshot != nil && !snapshot.Site.ShowHidden &&
		slices.ContainsFunc(snapshot.Partitions, func(p slurmstate.Partition) bool { return p.AccessUnknown }) {
		r.warn("the token is root's or an Operator's, to whom this slurmrestd lists hidden partitions like any other\n" +
			"If the site has hidden partitions, use an ordinary user's token, or read the cluster over ssh.")
	}
}
