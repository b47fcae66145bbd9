package limits

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Row is a line of `my limits`: what is left, and where the limit is set.
func (w Words) Row(b *slurmstate.Breach) chat.Text {
	left := b.Left()
	if b.Withheld || onOneJob(b) {
		return Capital(w.Rule(b))
	}
	if !left.Known {
		return chat.Textf("%s; I cannot see how much is used", Capital(w.Rule(b)))
	}
	notes := []chat.Text{chat.If(b.Shared, chat.Textf("shared%s", chat.If(b.Kind.Scope == slurmstate.PerAccount, chat.Textf(" within account %s", b.Account))))}
	switch {
	case b.Kind.IsBudget() && b.Refills:
		notes = append(notes, chat.Textf("a budget that refills"))
	case b.Kind.IsBudget():
		notes = append(notes, chat.Textf("a budget that does not refill"))
	case b.Shared && b.Used.Value > 0 && b.Kind.Measure == "" && b.Kind.Resource != slurmstate.LimitSubmitted && b.TRES != slurmstate.TRESNode:
		notes = append(notes, chat.Textf("%s jobs have %s", w.Whose(), figure(b.LimitKey, w.ownUse(b))))
	case !b.Shared && b.Used.Value > 0:
		notes = append(notes, chat.Textf("%s in use", figure(b.LimitKey, b.Used.Value)))
	}
	aside := chat.Join(notes, "; ")
	return chat.Textf("%s: %s of %s%s left%s", Capital(w.setter(b)), figure(b.LimitKey, left.Value), Amount(b.LimitKey, b.Value), stillToRun(b),
		chat.If(len(aside) > 0, chat.Textf(" (%s)", aside)))
}

func (w Words) ownUse(b *slurmstate.Breach) (sum int64) {
	for _, job := range b.Jobs {
		if job.User == w.Login {
			sum += w.Held(job, b.TRES)
		}
	}
	return sum
}
