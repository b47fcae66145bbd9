package scontrol

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"slurmbot/slurmstate"
)

// Excerpt is those lines of a job's record that are certainly Slurm's own, as it printed them.
type Excerpt struct {
	Number uint32
	// id is the first line up to the name, and state the JobState, Requeue and RunTime lines.
	id    string
	state [3]string
	body  []string
}

// Excerpts reads output that was printed with the secret. It leaves out a record that may have been given another's id.
func Excerpts(r io.Reader, secret string) ([]*Excerpt, error) {
	scan := jobScan{JobOptions: JobOptions{Secret: secret}}
	var excerpts []*Excerpt
	open, ids, isFirst := &Excerpt{}, 0, true
	err := eachLine(r, func(line []byte) error {
		text, key := leadingKey(line)
		switch {
		case open.body != nil && string(key) == "MinCPUsNode":
			if ids == 1 || isFirst { // no job's text comes before the first line
				excerpts = append(excerpts, open)
			}
			open, ids, isFirst = &Excerpt{}, 0, false
		case open.body != nil, string(key) == "SubmitTime" && scan.startsBody(string(text)):
			open.body = append(open.body, string(bytes.TrimRight(line, "\r\n")))
		case string(key) == "JobId":
			if ids++; ids == 1 {
				open.id, _, _ = strings.Cut(string(text), " JobName=")
				number, _ := strconv.ParseUint(field(open.id, "JobId="), 10, 32)
				open.Number = uint32(number)
			}
		case string(key) == "JobState":
			open.state[0] = string(text)
		case string(key) == "Requeue":
			open.state[1] = string(text)
		case string(key) == "RunTime":
			open.state[2] = string(text)
		}
		return nil
	})
	return excerpts, err
}

// Record makes a whole record again, in which no text can pass for another line. What a job's owner controls comes
// from job, which the caller has verified, and only as far as ReadJobs uses it.
func (e *Excerpt) Record(job *slurmstate.Job) string {
	value := func(text string) string {
		return cmp.Or(strings.NewReplacer("\n", " ", "\r", " ").Replace(text), "(null)")
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s JobName=%s\n", e.id, value(job.Name))
	fmt.Fprintf(&b, "   UserId=%s GroupId=%s MCS_label=N/A\n", value(job.User), value(job.Group))
	fmt.Fprintf(&b, "   Priority=%d Account=%s QOS=%s\n", job.Priority, value(job.Account), value(job.QOS))
	fmt.Fprintf(&b, "   %s\n%s\n", strings.Join(e.state[:], "\n   "), strings.Join(e.body, "\n"))
	fmt.Fprintf(&b, "   MinCPUsNode=N/A\n   Features=%s\n   Reservation=%s\n", value(job.Features), value(job.Reservation))
	sharing := "OK"
	if job.Exclusive {
		sharing = "NO"
	}
	fmt.Fprintf(&b, "   OverSubscribe=%s Contiguous=N/A Licenses=%s\n   StdIn=N/A\n", sharing, value(job.Licenses))
	var gpus []string
	for _, g := range job.Size.GPUs {
		gpus = append(gpus, fmt.Sprintf("%s:%d", strings.TrimSuffix("gres/gpu:"+g.Type, ":"), g.Count))
	}
	request := "   TresPerJob=" + value(strings.Join(gpus, ",")) + "\n"
	if job.Size.GPUsUnknown {
		request += request // a request that is there twice is not believed
	}
	return b.String() + request + "\n"
}

// SecretOf is the secret that was given to TimeFormat.
func SecretOf(timeFormat string) string {
	_, secret, _ := strings.Cut(timeFormat, secretMark)
	return secret
}
