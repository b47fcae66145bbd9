package jobs

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// explainBreach explains the wait by the limits of the job's owner. It reports false where those are not known, may not
// be shown, or do not hold the job as they were last read.
func (w *wait) explainBreach() bool {
	st := w.StandingOf(w.job.User)
	if st == nil || st.State != slurmstate.LimitsKnown {
		return false
	}
	v := w.Snapshot.FitJobFor(st, w.job, w.now)
	if v.Limit == nil {
		return false
	}
	b, worst, words := v.Limit, limits.Worst(&v), limits.Words{Standing: st, Reader: w.Login}
	w.breach, w.blockers = b, b.Jobs
	verb := chat.If(b.WaitingHelps, chat.Textf("waits for a limit")).Or(chat.Textf("cannot start"))
	switch {
	case b.Kind.IsBudget():
		w.lead = chat.Textf("waits for %s: %s", words.Name(b), chat.Join([]chat.Text{limits.Spent(b), limits.Asked(b)}, ", and "))
	case b.WaitingHelps:
		w.lead = chat.Textf("%s: %s", verb, words.Rule(b))
		w.add(limits.Sentence(chat.Join([]chat.Text{words.Use(b), limits.Asked(b)}, ", and ")))
	default:
		w.lead, w.blockers = chat.Textf("%s: %s", verb, chat.Join([]chat.Text{words.Rule(b), limits.Asked(b)}, ", and ")), nil
	}
	if worst != b {
		w.add(chat.Textf("Also: %s", words.Explain(worst)))
	}
	w.add(limits.Billing(*b, *worst))
	w.add(phrase.LimitsAge(st, w.now))
	switch {
	case worst.WaitingHelps && worst.Kind.IsBudget():
		w.Outlook = pending.Depends
	case worst.WaitingHelps:
		w.Outlook = pending.Clears
	case worst.Kind.IsBudget():
		w.Outlook = pending.NeedsAction
	default:
		w.Outlook = pending.Never
	}
	w.outlook, w.Advice = limits.Outlook(worst), w.remedies(w.Snapshot.RemediesFor(st, w.job, worst, w.now), worst)
	return true
}

func (w *wait) remedies(r slurmstate.Remedies, b *slurmstate.Breach) chat.Text {
	id := w.job.ID
	switch {
	case r.QOS != "":
		return chat.Textf("With QOS %s it would be within the limits: `scontrol update job=%s QOS=%s`", r.QOS, id, r.QOS)
	case r.Time > 0:
		return chat.Textf("With a time limit of %s it would be within the limits: `scontrol update job=%s TimeLimit=%d`", r.Time, id, int(r.Time.Minutes()))
	case r.Account != "":
		return chat.Textf("In account %s it would be within the limits: `scontrol update job=%s Account=%s`", r.Account, id, r.Account)
	case b.Kind.Scope == slurmstate.Minimum:
		return chat.Textf("Submit it again with at least %s.", limits.Amount(b.LimitKey, b.Value))
	case b.Kind.IsBudget():
		return chat.Textf("An administrator can raise it.")
	case b.TRES == "" || b.Kind.Measure != "" || b.Left().Value == 0:
		return chat.If(!b.WaitingHelps, w.Advice)
	case b.WaitingHelps:
		return chat.Textf("A job with at most %s would be within it now.", limits.Amount(b.LimitKey, b.Left().Value))
	}
	return chat.Textf("Submit it again with at most %s%s.", limits.Amount(b.LimitKey, b.Value), chat.If(b.Kind.Scope == slurmstate.PerNode, chat.Textf(" on each node")))
}
