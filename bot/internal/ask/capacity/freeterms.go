package capacity

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// onlyForWords says whom a restricted partition admits.
func onlyForWords(p *slurmstate.Partition) chat.Text {
	return chat.Textf("only for %s", chat.Join([]chat.Text{
		chat.If(p.RootOnly, chat.Textf("root")),
		chat.If(p.NeedsReservation, chat.Textf("jobs with a reservation")),
		namesOfKind(chat.Plural(len(p.AllowGroups), "group", "groups"), p.AllowGroups),
		namesOfKind(chat.Plural(len(p.AllowAccounts), "account", "accounts"), p.AllowAccounts),
		namesOfKind(chat.Textf("QOS"), p.AllowQOS),
	}, " and "))
}

func namesOfKind(kind chat.Text, names []string) chat.Text {
	return chat.If(len(names) > 0, chat.Textf("%s %s", kind, phrase.Listed(names)))
}

// claimantWords names what will take a node.
func claimantWords(claim *slurmstate.Claim) chat.Text {
	switch {
	case claim.Job != nil && claim.Job.Label() == "":
		return chat.Textf("a waiting job")
	case claim.Job != nil:
		return phrase.JobAndOwner(claim.Job)
	case claim.Reservation.IsMaintenance():
		return chat.Textf("maintenance")
	}
	return chat.Textf("reservation %s", claim.Reservation.Name)
}

// terms is a node's conditions with the figures that they quote. Nodes with equal terms read alike.
type terms struct {
	slurmstate.Conditions
	cpus   int
	memory slurmstate.MiB
}

func termsOf(a *slurmstate.Availability) terms {
	t := terms{Conditions: a.Conditions}
	if t.LowCPUs {
		t.cpus = a.CPUsWithGPUs
	}
	if t.LowMemory {
		t.memory = a.FreeMemory.Value
	}
	return t
}

func (t terms) words(now time.Time) []chat.Text {
	var words []chat.Text
	if t.OnlyFor != nil {
		words = append(words, onlyForWords(t.OnlyFor))
	}
	// Time limits are whole minutes, so "under" the next whole minute is what still fits.
	switch window := t.Until.At.Sub(now); {
	case t.Until.At.IsZero():
	case window <= time.Minute:
		words = append(words, chat.Textf("about to be taken by %s", claimantWords(&t.Until)))
	default:
		limit := (window + time.Minute - 1).Truncate(time.Minute)
		words = append(words, chat.Textf("for jobs under %s (then %s)", limit, claimantWords(&t.Until)))
	}
	if t.LowCPUs {
		words = append(words, chat.Textf("with -c up to %d", t.cpus))
	}
	if t.LowMemory {
		words = append(words, chat.Textf("with --mem up to %s", memoryAtMost(t.memory)))
	}
	if t.Boots {
		words = append(words, chat.Textf("the node boots first"))
	}
	return words
}

// wordedTerms is terms in words: for a line, and for JSON.
type wordedTerms struct {
	line  chat.Text
	plain []string
}

// termsBook words each distinct set of terms once, since one reservation can set the same for thousands of nodes.
type termsBook struct {
	now    time.Time
	worded map[terms]*wordedTerms
}

func newTermsBook(now time.Time) termsBook { return termsBook{now, map[terms]*wordedTerms{}} }

func (b termsBook) of(a *slurmstate.Availability) *wordedTerms {
	t := termsOf(a)
	worded := b.worded[t]
	if worded == nil {
		words := t.words(b.now)
		worded = &wordedTerms{line: chat.Join(words, "; "), plain: []string{}}
		for _, when := range words {
			worded.plain = append(worded.plain, when.Plain(chat.Clock{}))
		}
		b.worded[t] = worded
	}
	return worded
}

// footnotes gathers the terms of the rows that a page shows.
type footnotes []footnote

type footnote struct {
	terms *wordedTerms
	names []string
}

func (f *footnotes) note(terms *wordedTerms, names []string) {
	if len(terms.line) == 0 {
		return
	}
	at := slices.IndexFunc(*f, func(n footnote) bool { return n.terms == terms })
	if at < 0 {
		at, *f = len(*f), append(*f, footnote{terms: terms})
	}
	(*f)[at].names = append((*f)[at].names, names...)
}

func (f footnotes) addTo(reply *chat.Reply) {
	for _, n := range f {
		slices.Sort(n.names)
		reply.Addf("%s: %s", phrase.HostsWithin(n.names, phrase.HostsInLine), n.terms.line)
	}
}
