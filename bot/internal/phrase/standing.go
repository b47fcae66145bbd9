package phrase

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// LimitsUnknown says why the asker's limits are not known and how to get the full answer, or nothing if they are.
func LimitsUnknown(c facts.Cluster, st *slurmstate.Standing) chat.Text {
	switch {
	case st.State == slurmstate.LimitsNeedLogin && c.Hidden.Any(facts.HiddenLimits):
		return chat.Textf("Limits are private here. For the full answer, ask me in private, once you have linked and proved your login with `i am LOGIN`.")
	case st.State == slurmstate.LimitsNeedLogin:
		return chat.Textf("Limits here depend on who asks. For the full answer, say `i am LOGIN` first.")
	case st.State == slurmstate.LimitsHidden:
		return chat.Textf("Slurm may hide the limits of %s from my account (PrivateData). For the full answer, an admin can make mine an Operator.", st.Login)
	case st.State != slurmstate.LimitsNotRead:
		return nil
	case !c.Snapshot.Live:
		return chat.Textf("Limits are enforced, and the saved output lacks them. `slurmbot capture` saves them too.")
	case st.Failure == nil:
		return chat.Textf("Limits are enforced, and I have not read them yet. Ask again in a minute.")
	}
	return chat.Textf("Limits are enforced, and I cannot read them now. Ask again later; `slurmbot doctor` tells an admin why.")
}

// LimitsAge says how old the limits are, where they could not be read anew.
func LimitsAge(st *slurmstate.Standing, now time.Time) chat.Text {
	if st.State != slurmstate.LimitsKnown || st.Failure == nil {
		return nil
	}
	return chat.Textf("The limits are as they were %s ago: I cannot read them all anew.", max(0, now.Sub(st.At)))
}

// NotYou is for whoever has been taken for another.
func NotYou(login string) chat.Text {
	return chat.Textf("If you are not %s, say `i am LOGIN`, or at the terminal add `--as LOGIN`.", login)
}

// BarClause says what stops a job other than the nodes or a limit, to follow "but".
func BarClause(bar *slurmstate.Bar, login, partition string) chat.Text {
	switch bar.Cause {
	case slurmstate.BarNoAccount:
		return chat.Textf("%s has no Slurm account here", login)
	case slurmstate.BarAccount:
		return chat.Textf("%.40s is not an account of %s", bar.Name, login)
	case slurmstate.BarQOS:
		return chat.Textf("%.40s is not a QOS that %s may use", bar.Name, login)
	case slurmstate.BarPartitionAccount:
		return chat.Textf("partition %s takes no jobs of %s in account %s", partition, login, bar.Name)
	case slurmstate.BarPartitionQOS:
		return chat.Textf("partition %s takes no jobs with QOS %s", partition, bar.Name)
	case slurmstate.BarNoReservation:
		return chat.Textf("I know no reservation %.40s", bar.Name)
	case slurmstate.BarReservationAccess:
		return chat.Textf("reservation %s does not admit this job", bar.Name)
	case slurmstate.BarReservationAhead:
		return chat.Textf("reservation %s has not begun", bar.Name)
	case slurmstate.BarNoLicense:
		if bar.Have == 0 {
			return chat.Textf("Slurm has no license %.40s", bar.Name)
		}
		return chat.Textf("it needs %d %s licenses, and Slurm has only %d", bar.Need, bar.Name, bar.Have)
	case slurmstate.BarLicensesInUse:
		return chat.Textf("it needs %d %s %s, and %d %s free", bar.Need, bar.Name, chat.Plural(bar.Need, "license", "licenses"), bar.Have, chat.Plural(bar.Have, "is", "are"))
	}
	return chat.Textf("Slurm would not take it")
}

// BarAdvice says what there is instead, or whether waiting helps.
func BarAdvice(bar *slurmstate.Bar, login string) chat.Text {
	switch {
	case bar.Cause == slurmstate.BarNoAccount:
		return chat.Textf("An admin can add one. %s", NotYou(login))
	case bar.Cause == slurmstate.BarAccount && len(bar.Choices) > 0:
		return chat.Textf("The accounts of %s: %s", login, Listed(bar.Choices))
	case bar.Cause == slurmstate.BarQOS && len(bar.Choices) > 0:
		return chat.Textf("The QOS open to %s in that account: %s", login, Listed(bar.Choices))
	case bar.Cause == slurmstate.BarNoLicense && len(bar.Choices) > 0:
		return chat.Textf("The licenses here: %s", Listed(bar.Choices))
	case !bar.WaitingHelps():
		return chat.Textf("Waiting will not help.")
	case bar.Until.IsZero():
		return chat.Textf("Waiting helps.")
	}
	return chat.Textf("Waiting helps: that passes by %s at the latest.", bar.Until)
}
