package capacity

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/slurmstate"
)

// fitStop is what stops a request whatever room there is: a limit, or an account, QOS, reservation or license.
type fitStop struct {
	// obstacle follows "but" in the headline.
	obstacle chat.Text
	details  []chat.Text
	// outlook says whether waiting helps.
	outlook chat.Text
}

// mostLimitsTold is how many of the limits that stop a request are explained.
const mostLimitsTold = 3

func stopOf(w limits.Words, want *slurmstate.Want, v *slurmstate.Verdict) (stop fitStop) {
	if v.Bar != nil {
		stop.obstacle, stop.outlook = phrase.BarClause(v.Bar, w.Login, v.Partition), phrase.BarAdvice(v.Bar, w.Login)
	}
	if v.Limit == nil {
		return stop
	}
	worst := limits.Worst(v)
	if v.Bar == nil || v.Bar.WaitingHelps() && !worst.WaitingHelps {
		stop.obstacle, stop.outlook = w.Obstacle(worst), limits.Outlook(worst)
	}
	told := []slurmstate.Breach{*worst}
	stop.details = append(stop.details, w.Explain(worst))
	for _, b := range append([]slurmstate.Breach{*v.Limit}, v.OtherLimits...) {
		if (b.LimitKey != worst.LimitKey || b.SetOn != worst.SetOn) && len(stop.details) < mostLimitsTold {
			told, stop.details = append(told, b), append(stop.details, chat.Textf("Also: %s", w.Explain(&b)))
		}
	}
	stop.details = append(stop.details, limits.Billing(told...))
	if want.Time == 0 && !worst.Endless && (worst.Name == slurmstate.MaxWall || worst.Kind.Measure != "") {
		stop.details = append(stop.details, chat.Textf("It names no time, so it gets the default time limit."))
	}
	if want.Exclusive && worst.TRES != "" && worst.TRES != slurmstate.TRESNode {
		stop.details = append(stop.details, chat.Textf("`--exclusive` counts all of a node's CPUs and GPUs."))
	}
	return stop
}

// Obstacle is a clause that says which limit, account, reservation or license stops a request, or nothing.
func Obstacle(st *slurmstate.Standing, want slurmstate.Want, v *slurmstate.Verdict) chat.Text {
	return stopOf(limits.Words{Standing: st, Reader: st.Login}, &want, v).obstacle
}

// addLimits fills in what the asker's limits make of the verdict.
func (f *clusterFit) addLimits(c facts.Cluster, st *slurmstate.Standing, want slurmstate.Want, now time.Time) {
	v := &f.verdict
	f.stop = stopOf(limits.Words{Standing: st, Reader: c.Login}, &want, v)
	f.Limit, f.StoppedBy = limits.NewJSON(v.Limit), limits.Sentence(f.stop.obstacle).Plain(chat.Clock{Now: now})
	f.Account, f.QOS = slurmstate.UnlessZero(v.Account), slurmstate.UnlessZero(v.QOS)
	f.caveats = append(f.caveats, phrase.LimitsAge(st, c.Snapshot.AsOf(now)))
	if v.Limit != nil && (v.Limit.Withheld || slices.ContainsFunc(v.OtherLimits, func(b slurmstate.Breach) bool { return b.Withheld })) {
		v.Nearest = nil // its size would give the figures away
	}
	if v.Switch == nil {
		return
	}
	switched := c.Snapshot.FitFor(st, *v.Switch, now)
	f.SwitchArgs = switched.SbatchArgs
	f.switchLine = chat.Textf("With %s %s: `sbatch %s`", chat.Join([]chat.Text{
		chat.If(!strings.EqualFold(switched.Account, v.Account), chat.Textf("account %s", switched.Account)),
		chat.If(!strings.EqualFold(switched.QOS, v.QOS), chat.Textf("QOS %s%s", switched.QOS, longestUnder(st, &switched))),
	}, " and "), startWords(switched.Fits.Value && len(want.Unjudged) == 0),
		phrase.ShellWords(f.SwitchArgs, want.Unjudged, f.scripts))
}

// longestUnder reads " (up to 4h)", which is the usual price of a QOS that allows more.
func longestUnder(st *slurmstate.Standing, v *slurmstate.Verdict) chat.Text {
	bounds, _ := st.BoundsOn(slurmstate.Want{Account: v.Account, QOS: v.QOS, Partition: v.Partition})
	at := slices.IndexFunc(bounds, func(b slurmstate.Breach) bool { return b.Name == slurmstate.MaxWall })
	if at < 0 {
		return nil
	}
	return chat.Textf(" (up to %s)", limits.Amount(bounds[at].LimitKey, bounds[at].Value))
}

func startWords(sure bool) chat.Text {
	return chat.If(sure, chat.Textf("it could start now")).Or(chat.Textf("the hardware is free"))
}

func (r *fitResult) stoppedHeadline(request, where chat.Text) chat.Text {
	answer := chat.If(r.verdict.Hopeless(), chat.Textf("No")).Or(chat.Textf("Not now"))
	if r.verdict.HardwareFree.Value {
		return chat.Textf("%s: the hardware for %s is free%s, but %s", answer, request, where, r.stop.obstacle)
	}
	return chat.Textf("%s: %s cannot start, as %s", answer, request, r.stop.obstacle)
}

// addStop explains a request that is stopped, and that the idle cluster could serve.
func (r *fitResult) addStop(reply *chat.Reply) {
	reply.Add(r.stop.details...)
	if !r.hasRoom() && len(r.shortage) > 0 {
		reply.Addf("The hardware is not free either. %s%s", r.shortage, chat.If(r.FreedBy != nil && !r.verdict.Hopeless(), chat.Textf(" That is freed by %s at the latest.", r.verdict.FreedBy)))
	}
	reply.Add(chat.If(!r.hasSooner(), r.switchLine))
	if len(r.NearestArgs) > 0 && !r.hasSooner() {
		could := chat.If(r.nearestIsSure && len(r.asked.Want.Unjudged) == 0, chat.Textf("could")).Or(chat.Textf("might"))
		reply.Addf("As %s, it %s start now: `sbatch %s`", grammar.FitPhrase(*r.verdict.Nearest), could,
			phrase.ShellWords(r.NearestArgs, r.Unjudged))
	}
	reply.Add(r.stop.outlook)
	r.addWait(reply)
	if !r.verdict.Hopeless() && len(r.Unjudged) == 0 {
		reply.Offer("Tell me when I can", "watch "+grammar.FitWords(r.asked.Want))
	}
	if bar := r.verdict.Bar; r.Limit != nil || bar.Cause == slurmstate.BarAccount || bar.Cause == slurmstate.BarQOS {
		reply.Offer("My limits", "my limits")
	}
}
