package link

import (
	"context"
	"iter"
	"slices"
	"strings"

	"slurmbot/bot/internal/facts"
)

// standing is what may be said of a claimed login on one cluster.
type standing uint8

const (
	// doubtful takes the asker's confirmation, as nothing shows whether there is such a login.
	doubtful standing = iota
	known
	absent
	// secret is taken as it is and counts once proved, since any other reply would tell whether the login exists.
	secret
)

// verdict has the login as the cluster spells it, where that is known.
type verdict struct {
	standing
	login string
}

// judge looks for a login in the queue, and then in accounting.
func (q Link) judge(ctx context.Context, c facts.Cluster) verdict {
	hidden := q.Policy.Hidden(c.Cluster)
	switch {
	case hidden.Any(facts.HiddenJobs) && q.Casual:
		return verdict{doubtful, q.Login}
	case hidden.Any(facts.HiddenJobs):
		return verdict{secret, q.Login}
	case c.Snapshot == nil:
		return verdict{doubtful, q.Login}
	}
	owners := func(yield func(string) bool) {
		for job := range c.Snapshot.Queue.All() {
			if !yield(job.User) {
				return
			}
		}
	}
	inQueue := spelling(q.Login, owners)
	var listed []string
	if s := c.Snapshot.Settings; inQueue != q.Login && s != nil && s.Accounting && !hidden.Any(facts.HiddenLogins) && q.Logins != nil {
		listed = q.Logins(ctx, c.Name)
	}
	switch login := spelling(q.Login, slices.Values(append([]string{inQueue}, listed...))); {
	case login != "":
		return verdict{known, login}
	case len(listed) > 0:
		return verdict{absent, q.Login}
	}
	return verdict{doubtful, q.Login}
}

// spelling finds a login whatever its case, since phones capitalise names. An exact match wins.
func spelling(typed string, logins iter.Seq[string]) (found string) {
	for login := range logins {
		if login == typed {
			return login
		}
		if strings.EqualFold(login, typed) {
			found = login
		}
	}
	return found
}

// judgeAll gives a verdict for each cluster. A login that one cluster knows needs no confirming on the others.
func (q Link) judgeAll(ctx context.Context, clusters []facts.Cluster) []verdict {
	verdicts := make([]verdict, len(clusters))
	for i, c := range clusters {
		verdicts[i] = q.judge(ctx, c)
	}
	sure := slices.IndexFunc(verdicts, func(v verdict) bool { return v.standing == known })
	for i, v := range verdicts {
		if v.standing == doubtful && sure >= 0 {
			verdicts[i] = verdicts[sure]
		} else if v.standing == doubtful && q.Confirmed {
			verdicts[i].standing = known
		}
	}
	return verdicts
}
