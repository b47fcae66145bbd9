package link

import (
	"cmp"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// identity is who the bot takes the asker for.
type identity struct {
	rows              []chat.Text
	caveats           []chat.Text
	forgotten, public bool
	// unproved is set where a link must be proved before it counts; proof is the name of the job that would do so.
	unproved bool
	proof    string
	// kept is set where a proved link was not given up for a new claim.
	kept bool
	// guarded is set where jobs are open, and a proof shows people more of what is theirs.
	guarded bool
	// claimed was not linked on the clusters that lack it, nor on those that are in doubt.
	claimed          string
	lacking, inDoubt []string
}

func (s *identity) decline(cluster string, why standing) {
	if why == absent {
		s.lacking = append(s.lacking, cluster)
	} else {
		s.inDoubt = append(s.inDoubt, cluster)
	}
}

// declined says why a claim was not taken, if it was not.
func (s identity) declined() (lines []chat.Text) {
	if len(s.inDoubt) > 0 {
		lines = append(lines, chat.Textf("Is %s your login on %s? I cannot tell, so I have not linked it yet.", s.claimed,
			strings.Join(s.inDoubt, " and ")))
	}
	if len(s.lacking) > 0 {
		lines = append(lines, chat.Textf("I find no login %s on %s, in accounting or in the queue, so I have not linked it.",
			s.claimed, strings.Join(s.lacking, " or ")))
	}
	return lines
}

func (s *identity) add(c facts.Cluster, l store.Link, configured string, hidden facts.Hidden) {
	open := !hidden.Any(facts.HiddenJobs)
	s.guarded = s.guarded || open && hidden.Any(facts.HiddenPastJobs|facts.HiddenUsage|facts.HiddenReservations)
	login := chat.Quote(cmp.Or(configured, l.Login))
	if login == nil {
		return
	}
	if s.public && !open {
		login = chat.Textf("linked")
	}
	switch {
	case configured != "":
		s.rows = append(s.rows, chat.Textf("On %s you are %s, as an admin has set.", c.Name, login))
	case l.Proved:
		s.rows = append(s.rows, chat.Textf("On %s you are %s, as you have proved.", c.Name, login))
	case open:
		s.rows = append(s.rows, chat.Textf("On %s you are %s. Try `my jobs`.", c.Name, login))
	default:
		s.rows, s.unproved = append(s.rows, chat.Textf("On %s you are %s once you prove it, as jobs are private there.", c.Name, login)), true
		if c.Snapshot != nil && c.Snapshot.Queue.Coverage != slurmstate.AllJobs {
			s.caveats = append(s.caveats, chat.Textf("I cannot see a proof now. %s An admin can link you in the config.", phrase.JobsCaveat(c)))
		}
	}
}

func (s identity) Reply(chat.Page) chat.Reply {
	var reply chat.Reply
	if s.rows = append(s.declined(), s.rows...); len(s.inDoubt) > 0 {
		reply.Offer("Yes, that is my login", "i am "+s.claimed+" "+confirmWord)
	}
	switch {
	case s.forgotten:
		reply.Headline = chat.Textf("I have forgotten the logins that you gave me.")
		reply.Add(s.rows...)
		return reply
	case len(s.rows) == 0:
		return chat.Reply{Headline: chat.Textf("I don't know your login. Tell me with `i am LOGIN`.")}
	}
	reply.Headline = s.rows[0]
	reply.Add(s.rows[1:]...)
	if s.kept {
		reply.Addf("To change a login that you have proved, first say `forget me`.")
	}
	switch {
	case s.proof != "" && s.unproved:
		reply.Addf("To prove it, run this on the cluster within %s. The job is held, and never runs.", codeLifetime)
	case s.proof != "" && s.guarded:
		reply.Addf("To see your own past jobs, usage or reservations, prove it: run this on the cluster within %s.", codeLifetime)
	case s.proof != "":
		reply.Addf("Only `processes` needs proof. For that, run this on the cluster within %s:", codeLifetime)
	case s.unproved && len(s.inDoubt) == 0:
		reply.Addf("Say `i am LOGIN` to me in private, and I give you a code for that.")
	}
	if s.proof != "" {
		reply.Addf("`sbatch --hold --job-name=%s --wrap=true`", s.proof)
	}
	reply.Add(s.caveats...)
	return reply
}

func provedReply(l store.Link, job *slurmstate.Job) chat.Reply {
	reply := chat.Reply{Headline: chat.Textf("You have proved that you are %s on %s.", l.Login, l.Cluster)}
	reply.Addf("The held job has done its work: `scancel %s`", job.ID)
	return reply
}
