package jobs

import (
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// nameWidth is how much of a job's name a row shows.
const nameWidth = 18

func (l *jobList) addRows(reply *chat.Reply, rows []listedJob, page chat.Page) {
	q, several := l.asked, len(l.given.Clusters) > 1
	if page != chat.AllPages {
		rows = foldTasks(rows)
	}
	named, why := q.Name == "" && (q.oneUser() || q.Ended != ""), l.onlyWaiting()
	var names []string
	for i := 0; named && i < len(rows); i++ {
		names = append(names, rows[i].Name)
	}
	short := phrase.NewShortener(names, nameWidth)
	columns := []chat.Column{
		phrase.Titled(chat.Column{Title: "cluster"}, several), {Title: "job"},
		phrase.Titled(chat.Column{Title: "user", MaxWidth: 12}, !q.oneUser()), phrase.Titled(chat.Column{Title: "name"}, named),
		phrase.Titled(chat.Column{Title: "size"}, q.Ended == ""), {Title: "state"}, phrase.Titled(chat.Column{Title: "for", Right: true}, why),
	}
	if why {
		columns[5].Title = "why"
	}
	phrase.AddRows(reply, columns, len(rows), page, func(i int) []chat.Text {
		row := rows[i]
		now := l.now(row.cluster)
		cells := []chat.Text{
			chat.If(several, chat.Quote(row.cluster.Name)), listedID(row.Job), chat.If(!q.oneUser(), chat.Quote(row.User)), nil,
			chat.If(!row.over(), sizeCell(row.Job)), row.stateCell(now, why), chat.If(why, roughly(now, row.Submitted)),
		}
		if named {
			cells[3] = short.Name(row.Name)
		}
		return cells
	})
}

// foldTasks gives an array's tasks that ended alike the one row of the first, so that they cannot fill the page.
func foldTasks(rows []listedJob) (folded []listedJob) {
	type ending struct {
		cluster, user, how string
		array              uint32
	}
	places, tasks := map[ending]int{}, map[int][]int{}
	for _, row := range rows {
		if row.over() && row.ID.Form == slurmstate.ArrayTask {
			key := ending{row.cluster.Name, row.User, phrase.BriefOutcome(row.Job).Plain(chat.Clock{}), row.ID.Number}
			at, seen := places[key]
			if !seen {
				at, places[key] = len(folded), len(folded)
			}
			if tasks[at] = append(tasks[at], int(row.ID.Index)); seen {
				continue
			}
		}
		folded = append(folded, row)
	}
	for at, indices := range tasks {
		if row := &folded[at]; len(indices) > 1 {
			row.Job = new(*row.Job)
			row.ID, row.Tasks = slurmstate.JobID{Number: row.ID.Number}, slurmstate.TaskRanges(indices)
		}
	}
	return folded
}

func (row listedJob) over() bool { return row.State.Ended() || row.State == "" }

// listedID never cuts the number, which the reader may want to type.
func listedID(job *slurmstate.Job) chat.Text {
	const mostTaskText = 7
	if len(job.Tasks.String()) > mostTaskText {
		return chat.Textf("%s_[…]", job.ID)
	}
	return chat.Quote(job.Label())
}

// sizeCell gives a job's GPUs, or its CPUs if it has none.
func sizeCell(job *slurmstate.Job) chat.Text {
	switch {
	case job.Size.GPUsUnknown:
		return chat.Textf("? GPUs")
	case job.Size.TotalGPUs() > 0:
		return phrase.JobGPUs(job.Size.GPUs)
	case sharesGPU(job):
		return chat.Textf("GPU part")
	}
	return chat.Count(job.Size.CPUs, "CPU")
}

func (row listedJob) stateCell(now time.Time, cause bool) chat.Text {
	switch end := row.Deadline(); {
	case row.over() && row.Count() > 1:
		return chat.Textf("each of %d %s, %s ago", row.Count(), phrase.BriefOutcome(row.Job), roughly(now, row.Ends))
	case row.over():
		return chat.Textf("%s, %s ago", phrase.BriefOutcome(row.Job), roughly(now, row.Ends))
	case row.behind != nil:
		return chat.Textf("stuck behind %s", row.behind.ID)
	case row.State.Waiting() && row.need != noNeed:
		return needs[row.need].cell
	case row.State.Waiting() && cause:
		return waitLabel(slurmstate.ReadReason(row.Reason))
	case row.State.Waiting():
		return chat.Textf("waited %s", roughly(now, row.Submitted))
	case row.CleaningUp:
		return chat.Textf("cleaning up for %s", roughly(now, row.Ends))
	case row.State != slurmstate.JobRunning:
		return phrase.JobStateWord(row.State)
	case end.IsZero():
		return chat.Textf("ran %s", roughly(now, row.Started))
	case row.need == endsSoon:
		return chat.Textf("only %s left", end.Sub(now))
	default:
		return chat.Textf("%s left", end.Sub(now))
	}
}

// roughly is the time between two moments in its largest unit alone, for a narrow column.
func roughly(later, earlier time.Time) chat.Text {
	if later.IsZero() || earlier.IsZero() {
		return chat.Textf("?")
	}
	largest, _, _ := strings.Cut(chat.Duration(later.Sub(earlier)), " ")
	return chat.Quote(largest)
}

// waitLabel is the cause of an ordinary wait, in a word or two.
func waitLabel(reason slurmstate.Reason) chat.Text {
	if reason.Class == slurmstate.WaitsAtLimit {
		return chat.If(strings.Contains(reason.Code, "QOS"), chat.Textf("QOS limit")).Or(chat.Textf("account limit"))
	}
	switch reason.Code {
	case "Resources", "Priority", "Dependency", "Licenses", "Reservation":
		return phrase.SpokenCode(reason.Code)
	case "BeginTime":
		return chat.Textf("start time")
	case "JobArrayTaskLimit":
		return chat.Textf("array cap")
	case "ReqNodeNotAvail", "NodeDown":
		return chat.Textf("nodes")
	case "":
		return chat.Textf("new")
	}
	return chat.Textf("other")
}
