package jobs

import (
	"cmp"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// need is why a job in the queue wants its owner's attention, the most pressing first.
type need uint8

const (
	noNeed need = iota
	neverStarts
	blocked
	onHold
	endsSoon
)

// needs has each need's name in JSON, its word in a row, and what follows a count of one and of several.
var needs = [...]struct {
	key                string
	cell, one, several chat.Text
}{
	neverStarts: {"never_starts", chat.Textf("can never start"), chat.Textf("can never start"), chat.Textf("can never start")},
	blocked:     {"blocked", chat.Textf("blocked"), chat.Textf("is blocked"), chat.Textf("are blocked")},
	onHold:      {"held", chat.Textf("held"), chat.Textf("is held"), chat.Textf("are held")},
	endsSoon:    {"ends_soon", nil, chat.Textf("is near its time limit"), chat.Textf("are near their time limit")},
}

// A job ends soon in the last tenth of its limit, within these bounds. They are wider than a watch's, as the next look
// may be hours away.
const (
	soonest = 15 * time.Minute
	soon    = 4 * time.Hour
)

func (row *listedJob) judge(deadEnds slurmstate.DeadEnds, now time.Time) {
	if !row.State.Waiting() {
		if end := row.Deadline(); !end.IsZero() && end.Sub(now) <= min(max(row.TimeLimit.Value/10, soonest), soon) {
			row.need = endsSoon
		}
		return
	}
	switch head, class := deadEnds.Of(row.Job).Head, row.WaitClass(); {
	case head == row.Job:
		row.need = neverStarts
	case head != nil:
		row.need, row.behind = neverStarts, head
	case class == slurmstate.WaitsOnHold:
		row.need = onHold
	case class == slurmstate.WaitsForRoom || class == slurmstate.WaitsByChoice || awaitsFirstLook(row.Job, row.cluster.Snapshot):
	case phrase.ReasonOf(row.Job).Outlook == pending.NeedsAction:
		row.need = blocked
	}
}

// awaitsFirstLook holds where Slurm says InvalidAccount of a new job, on a cluster that has no accounts.
func awaitsFirstLook(job *slurmstate.Job, s *slurmstate.Snapshot) bool {
	return job.Reason == "InvalidAccount" && s.Settings != nil && !s.Settings.Accounting
}

// mostFailuresShown leaves a first look's page room for what still runs.
const mostFailuresShown = 3

// byNeed returns the rows with those that need attention first. Each need has a row before any has a second, so that
// many jobs with one cannot push another off the first page.
func (l *jobList) byNeed() []listedJob {
	var groups [len(needs)][]listedJob
	for _, row := range l.rows {
		groups[row.need] = append(groups[row.need], row)
	}
	follows := func(row listedJob) int {
		if row.behind != nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(groups[neverStarts], func(a, b listedJob) int { return cmp.Compare(follows(a), follows(b)) })
	slices.SortStableFunc(groups[endsSoon], func(a, b listedJob) int { return a.Ends.Compare(b.Ends) })
	var firsts, rest []listedJob
	for _, group := range groups[neverStarts:] {
		first := min(1, len(group))
		firsts, rest = append(firsts, group[:first]...), append(rest, group[first:]...)
	}
	failed := foldTasks(l.failed)
	return slices.Concat(failed[:min(len(failed), mostFailuresShown)], firsts, rest, groups[noNeed])
}

// attention writes "1 job failed, 2 can never start", or nothing.
func (l *jobList) attention() chat.Text {
	var parts []chat.Text
	add := func(count int, one, several chat.Text) {
		counted := chat.Textf("%d", count)
		if len(parts) == 0 {
			counted = chat.Count(count, "job")
		}
		if count > 0 {
			parts = append(parts, chat.Textf("%s %s", counted, chat.If(count == 1, one).Or(several)))
		}
	}
	add(len(l.failed), chat.Textf("failed"), chat.Textf("failed"))
	var counts [len(needs)]int
	for _, row := range l.rows {
		counts[row.need] += row.Count()
	}
	for n := neverStarts; n <= endsSoon; n++ {
		add(counts[n], needs[n].one, needs[n].several)
	}
	return chat.Join(parts, ", ")
}

// worthAsking returns the job about which to suggest `why`: one that needs action, or else one that waits against its will.
func (l *jobList) worthAsking() (best listedJob, found bool) {
	const none = 9
	rank := func(row listedJob) int {
		switch {
		case row.need == neverStarts && row.behind == nil:
			return 0
		case row.need == neverStarts || row.need == blocked:
			return 1
		case row.State.Failed():
			return 2
		case row.need == onHold:
			return 3
		case !row.State.Waiting():
			return none
		case row.WaitClass() != slurmstate.WaitsByChoice:
			return 4
		}
		return 5
	}
	least := none
	for _, rows := range [][]listedJob{l.failed, l.rows} {
		for _, row := range rows {
			if r := rank(row); r < least {
				best, least = row, r
			}
		}
	}
	return best, least < none
}
