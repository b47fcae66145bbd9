package restjson

import (
	"fmt"
	"math/big"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

// accountedJob is the keys that only accounting has.
type accountedJob struct {
	User, Group string
	State       struct {
		Current words
		Reason  string
	}
	Array struct {
		Number number `json:"job_id"`
		Task   number `json:"task_id"`
		Tasks  string `json:"task"`
	}
	Het struct {
		Number number `json:"job_id"`
		Offset number `json:"job_offset"`
	}
	Time        struct{ Submission, Eligible, Start, End, Limit, Elapsed, Suspended number }
	Reservation struct{ Name words } // the number 0 in v0.0.38
	TRES        struct{ Allocated, Requested []tresRecord }
	accountedReport
}

type tresRecord struct {
	Type, Name string
	Count      number
}

func (r *accountedJob) fill(job *slurmstate.Job, cluster *slurmstate.Snapshot) error {
	job.User, job.Group, job.Reservation = r.User, r.Group, strings.Join(r.Reservation.Name, ",")
	job.State, _ = jobState(r.State.Current)
	job.Submitted, job.Eligible = r.Time.Submission.time(), r.Time.Eligible.time()
	job.Started, job.Ends, job.TimeLimit = r.Time.Start.time(), r.Time.End.time(), r.Time.Limit.minutes()
	job.SetSuspended(time.Duration(r.Time.Elapsed.count())*time.Second, time.Duration(r.Time.Suspended.count())*time.Second)
	if job.State.Waiting() { // otherwise it is why the job once waited
		job.Reason = r.State.Reason
	}
	if job.NodeList == "None assigned" {
		job.NodeList = ""
	}
	tres := r.TRES.Allocated
	if len(tres) == 0 {
		tres = r.TRES.Requested
	}
	job.Size = gres.Size(tresText(tres))
	job.Size.GPUsUnknown = gres.MayBeUntracked(job, cluster)
	// The tasks that never started can come as a bit mask in hexadecimal.
	return identify(job, r.Array.Number, r.Array.Task, maskAsList(r.Array.Tasks), r.Het.Number, r.Het.Offset)
}

func tresText(records []tresRecord) string {
	items := make([]string, len(records))
	for i, r := range records {
		items[i] = fmt.Sprintf("%s=%d", strings.TrimSuffix(r.Type+"/"+r.Name, "/"), r.Count.value)
	}
	return strings.Join(items, ",")
}

// maskAsList turns 0x1C into 2-4, and leaves other text as it is.
func maskAsList(text string) string {
	mask, isMask := new(big.Int), false
	if digits, found := strings.CutPrefix(text, "0x"); found && len(digits) <= maxMaskDigits {
		_, isMask = mask.SetString(digits, 16)
	}
	if !isMask {
		return text
	}
	var tasks []int
	for task := range mask.BitLen() {
		if mask.Bit(task) == 1 {
			tasks = append(tasks, task)
		}
	}
	return slurmstate.RangesOf(tasks).String()
}

// maxMaskDigits has room for the largest MaxArraySize, which is 4,000,001.
const maxMaskDigits = 1 << 20
