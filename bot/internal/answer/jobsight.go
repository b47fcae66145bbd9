package answer

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// jobOwners picks jobs by whom they belong to. The parts that are set must all hold.
type jobOwners struct {
	mine                 bool
	user, group, account string
}

func (o jobOwners) match(c *Cluster, job *slurmstate.Job) bool {
	return (!o.mine || c.Login != "" && job.User == c.Login) && (o.user == "" || job.User == o.user) &&
		(o.group == "" || job.Group == o.group) && (o.account == "" || job.Account == o.account)
}

// jobSight is how much of the jobs that a question is about the audience can see.
type jobSight struct {
	// partial forbids calling an empty answer "none". caveats says what is missing, unless the footer's warnings do.
	partial bool
	caveats []chat.Text
}

// sightOf returns a Failure if no cluster can tell anything about the owners' jobs.
func sightOf(owners jobOwners, facts Facts) (jobSight, Result) {
	var sight jobSight
	var failure Result
	blind := 0
	for _, c := range facts.Clusters {
		caveat, refusal := clusterSight(owners, c)
		if len(caveat) > 0 {
			sight.caveats = append(sight.caveats, caveat)
		}
		sight.partial = sight.partial || len(caveat) > 0 || !c.Snapshot.Queue.Whole()
		if refusal != nil {
			blind, failure = blind+1, refusal
		}
	}
	if blind < len(facts.Clusters) {
		return sight, nil
	}
	return sight, failure
}

func clusterSight(owners jobOwners, c Cluster) (caveat chat.Text, refusal Result) {
	own := c.Login != "" && (owners.mine || owners.user == c.Login)
	switch {
	case owners.mine && c.Login == "":
		caveat = chat.Textf("I do not know your login on %s.", c.Name)
		if c.Redacted {
			return caveat, Fail(Refused, chat.Textf("I cannot show your jobs here."), ownJobsAdvice(c))
		}
		return caveat, Fail(Refused, caveat, chat.Textf("Tell me with `i am LOGIN`, or ask for `jobs LOGIN`."))
	case !c.Snapshot.Queue.Listed():
		return JobsCaveat(c), Fail(Unreadable, chat.Textf("I have no list of jobs."), JobsCaveat(c))
	case c.Redacted && !own:
		caveat = chat.Textf("Other people's jobs are hidden on %s.", c.Name)
		if owners.user != "" || c.Login == "" && owners != (jobOwners{}) {
			return caveat, Fail(Refused, caveat, ownJobsAdvice(c))
		}
		return caveat, nil
	}
	return JobsCaveat(c), nil
}

// clusterCell names the cluster in a table's row, if there are several.
func clusterCell(name string, several bool) chat.Text {
	if several {
		return chat.Quote(name)
	}
	return nil
}

// titled is a column that takes no room unless it is wanted.
func titled(column chat.Column, wanted bool) chat.Column {
	if !wanted {
		column.Title = ""
	}
	return column
}
