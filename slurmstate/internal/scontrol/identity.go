package scontrol

import (
	"fmt"
	"io"
	"strings"

	"slurmbot/slurmstate"
)

// identityFields are squeue's codes for number, id, submit time, user, group, account, QOS, name, required nodes,
// excluded nodes, nodes, the counts of nodes and CPUs, state, partition, start, end, time limit and reason.
const identityFields = "%A %i %V %u %g %a %q %j %n %x %N %D %C %T %P %S %e %l %r"

// IdentityFormat is the SQUEUE_FORMAT that ReadIdentities reads. No job can imitate it without knowing the secret.
func IdentityFormat(secret string) string {
	return strings.ReplaceAll(" "+identityFields, " ", "|"+secret+"|")
}

// Identities holds, by JobId, jobs as squeue tells them: beyond forgery, but without their GPUs and shares.
type Identities map[uint32]*slurmstate.Job

// ReadIdentities reads squeue's output, printed with no header and with TimeFormat(""), and keeps the jobs wanted.
func ReadIdentities(r io.Reader, secret string, wanted func(number uint32) bool) (Identities, error) {
	identities, separator := Identities{}, "|"+secret+"|"
	separators := strings.Count(identityFields, "%")
	var record strings.Builder
	finish := func() {
		if fields := strings.Split(record.String(), separator)[1:]; len(fields) == separators {
			if job, ok := identity(fields); ok && wanted(job.Number) {
				identities[job.Number] = job
			}
		}
		record.Reset()
	}
	seen := 0
	_, err := eachLine(r, func(line []byte) error {
		text := string(line)
		if seen >= separators && strings.HasPrefix(text, separator) {
			finish()
			seen = 0
		} else if record.Len() > 0 {
			record.WriteByte('\n')
		}
		if record.WriteString(text); record.Len() > maxLine {
			return errLongLine
		}
		seen += strings.Count(text, separator)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("squeue: %w", err)
	}
	finish()
	return identities, nil
}

func identity(fields []string) (*slurmstate.Job, bool) {
	p := newPool()
	id, err := slurmstate.ParseJobID(fields[0])
	job := &slurmstate.Job{
		Number: id.Number, Submitted: Time(fields[2]), User: p.text(fields[3]), Group: p.text(fields[4]),
		Account: p.word(fields[5]), QOS: p.word(fields[6]), Name: p.text(fields[7]),
		RequiredNodes: p.word(fields[8]), ExcludedNodes: p.word(fields[9]), NodeList: p.word(fields[10]),
		Size:  slurmstate.JobSize{Nodes: least(fields[11]), CPUs: least(fields[12]), GPUsUnknown: true},
		State: slurmstate.JobState(p.text(fields[13])), Partition: p.word(fields[14]),
		Started: Time(fields[15]), Ends: Time(fields[16]), TimeLimit: Duration(fields[17]), Reason: p.word(fields[18]),
	}
	return job, err == nil && setLabel(job, fields[1]) == nil
}

// Assign gives a job the identity of the one with that number, which must be among them.
func (ids Identities) Assign(job *slurmstate.Job, number uint32) {
	id := ids[number]
	if job.Number != number || id.Throttle > 0 {
		job.Throttle = id.Throttle
	}
	job.ID, job.Number, job.Tasks = id.ID, id.Number, id.Tasks
	job.User, job.Group, job.Account, job.QOS, job.Name = id.User, id.Group, id.Account, id.QOS, id.Name
	// Lines inside the lists of required and excluded nodes come before the real placement, and were taken for it.
	// squeue prints those lines as if they were names, and may cut a long list.
	lists := id.RequiredNodes + id.ExcludedNodes
	if strings.Contains(lists, "=") || len(lists) > 1000 || job.State.Active() && job.NodeList != id.NodeList {
		job.NodeList, job.Size, job.Shares, job.PlannedNodes = id.NodeList, id.Size, nil, ""
	}
}
