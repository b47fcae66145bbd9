package question

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// Owners picks jobs by whom they belong to. The parts that are set must all hold.
type Owners struct {
	Mine                 bool
	User, Group, Account string
}

// Match reports whether a job of the cluster is theirs.
func (o Owners) Match(c *facts.Cluster, job *slurmstate.Job) bool {
	return (!o.Mine || c.Login != "" && job.User == c.Login) && (o.User == "" || job.User == o.User) &&
		(o.Group == "" || job.Group == o.Group) && (o.Account == "" || c.Snapshot.IsUnder(job.Account, o.Account))
}

// Sight is how much of the jobs that a question is about the audience can see.
type Sight struct {
	// Partial forbids calling an empty answer "none". caveats says what is missing, unless the footer's warnings do.
	Partial bool
	Caveats []chat.Text
}

// SightOf returns a Failure if no cluster can tell anything about the owners' jobs.
func SightOf(owners Owners, given facts.Facts) (Sight, Result) {
	var sight Sight
	var failure Result
	blind := 0
	for _, c := range given.Clusters {
		caveat, refusal := clusterSight(owners, c)
		if len(caveat) > 0 {
			sight.Caveats = append(sight.Caveats, caveat)
		}
		sight.Partial = sight.Partial || len(caveat) > 0 || !c.Snapshot.Queue.Whole()
		if refusal != nil {
			blind, failure = blind+1, refusal
		}
	}
	if blind < len(given.Clusters) {
		return sight, nil
	}
	return sight, failure
}

func clusterSight(owners Owners, c facts.Cluster) (caveat chat.Text, refusal Result) {
	own := c.Login != "" && (owners.Mine || owners.User == c.Login)
	switch {
	case owners.Mine && c.Login == "":
		caveat = chat.Textf("I do not know your login on %s.", c.Name)
		if c.Redacted {
			return caveat, Fail(Refused, chat.Textf("I cannot show your jobs here."), ownJobsAdvice(c))
		}
		return caveat, Fail(Refused, caveat, chat.Textf("Tell me with `i am LOGIN`, or ask for `jobs LOGIN`."))
	case !c.Snapshot.Queue.Listed():
		return phrase.JobsCaveat(c), Fail(Unreadable, chat.Textf("I have no list of jobs."), phrase.JobsCaveat(c))
	case c.Redacted && !own:
		caveat = chat.Textf("Other people's jobs are hidden on %s.", c.Name)
		if owners.User != "" || c.Login == "" && owners != (Owners{}) {
			return caveat, Fail(Refused, caveat, ownJobsAdvice(c))
		}
		return caveat, nil
	}
	return phrase.JobsCaveat(c), nil
}

// NoSuchJob says that there is none only where that is sure.
func NoSuchJob(id slurmstate.JobID, clusters []facts.Cluster) Failure {
	for _, c := range clusters {
		switch coverage := c.Snapshot.Queue.Coverage; {
		case c.Redacted:
			return Fail(NotFound, chat.Textf("I cannot show you a job %s.", id),
				chat.Textf("It may be someone else's: %s shows people only their own jobs.", c.Name), ownJobsAdvice(c))
		case c.Hidden.Any(facts.HiddenPastJobs):
			return Fail(NotFound, chat.Textf("I cannot show you a job %s.", id),
				chat.Textf("If it has ended, it may be someone else's: on %s I show such jobs only to their owner.", c.Name), ownJobsAdvice(c))
		case coverage == slurmstate.OwnJobs:
			return Fail(NotFound, chat.Textf("I cannot see a job %s. It may be someone else's.", id), phrase.JobsCaveat(c))
		case !c.Snapshot.Live && c.Snapshot.Queue.Listed() && !c.Snapshot.Queue.Whole():
			return Fail(NotFound, chat.Textf("I cannot see a job %s in what could be read.", id))
		case coverage == slurmstate.NoJobs && !c.Snapshot.Live:
			return Fail(NotFound, chat.Textf("I cannot see a job %s.", id), phrase.JobsCaveat(c))
		}
	}
	var advice chat.Text
	switch s := clusters[0].Snapshot; {
	case !s.Live:
		return Fail(NotFound, chat.Textf("There is no job %s in the saved output.", id))
	case s.Settings == nil || !s.Settings.Accounting:
		advice = chat.Textf("If it has ended, Slurm may have forgotten it: without accounting, that takes a few minutes.")
	}
	return Fail(NotFound, chat.Textf("There is no job %s.", id), advice)
}

// NodesArePrivate refuses a question about nodes that Slurm would not answer for an ordinary user.
func NodesArePrivate() Failure {
	return Fail(Refused, chat.Textf("Slurm keeps the state of nodes private (PrivateData=nodes), and so do I."),
		chat.Textf("An admin can let me show it by setting `privacy` in my config."))
}

// ownJobsAdvice says how to see one's own jobs on a cluster that hides them.
func ownJobsAdvice(c facts.Cluster) chat.Text {
	if c.Login != "" {
		return chat.Textf("I know you there as %s.", c.Login)
	}
	return chat.Textf("To see your own, ask me in private. If you have not yet linked and proved your login, say `i am LOGIN` first.")
}
