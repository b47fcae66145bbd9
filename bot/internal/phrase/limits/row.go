package limits

import (
	"slices"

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
		notes = append(notes, chat.Textf("%s jobs have %s", w.Whose(), Figure(b.LimitKey, w.ownUse(b))))
	case !b.Shared && b.Used.Value > 0:
		notes = append(notes, chat.Textf("%s in use", Figure(b.LimitKey, b.Used.Value)))
	}
	aside := chat.Join(notes, "; ")
	holder := w.setter(b)
	if !b.Shared && b.SetOn.Kind != slurmstate.SetOnQOS {
		holder = chat.Textf("%s own limit in %s", w.Whose(), holder)
	}
	return chat.Textf("%s: %s of %s%s left%s", Capital(holder), Figure(b.LimitKey, left.Value), Amount(b.LimitKey, b.Value), stillToRun(b),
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

// Billing explains that word, if one of the limits has it.
func Billing(told ...slurmstate.Breach) chat.Text {
	return chat.If(slices.ContainsFunc(told, func(b slurmstate.Breach) bool { return b.TRES == slurmstate.TRESBilling }),
		chat.Textf("Billing units are Slurm's price for a job: its CPUs, RAM and GPUs, as its partition weighs them."))
}
