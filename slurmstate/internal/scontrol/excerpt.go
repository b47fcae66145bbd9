package scontrol

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"slurmbot/slurmstate"
)

// Excerpt is those lines of a job's record that are certainly Slurm's own, as it printed them.
type Excerpt struct {
	Number uint32
	// id is the first line up to the name, and state the JobState, Requeue and RunTime lines.
	id    string
	state [3]string
	// times runs from SubmitTime to Partition, and placement from NodeList to the end of the body. The required and
	// excluded nodes between them are free text, so placement is certain only where nodeLists is 1.
	times, placement []string
	nodeLists        int
}

// Excerpts reads output that was printed with the secret. It leaves out a record that may have been given another's id.
func Excerpts(r io.Reader, secret string) ([]*Excerpt, error) {
	scan := jobScan{JobOptions: JobOptions{Secret: secret}}
	var excerpts []*Excerpt
	var seen body
	open, next, ids, inBody := &Excerpt{}, &Excerpt{}, 0, false
	_, err := eachLine(r, func(line []byte) error {
		textBytes, keyBytes := leadingKey(line)
		text, key := string(textBytes), string(keyBytes)
		if !inBody && key == "SubmitTime" && scan.startsBody(text) {
			if ids == 1 || open.times == nil { // no job's text comes before the first line
				excerpts = append(excerpts, next)
			}
			open, next, ids, seen, inBody = next, &Excerpt{}, 0, body{}, true
		}
		if key == "NodeList" {
			open.nodeLists++
		}
		if !inBody {
			if key == "JobId" {
				ids++
			}
			next.headLine(text, key)
			return nil
		}
		switch inBody = seen.bodyLine(text, key); {
		case inBody && seen.required == "":
			open.times = append(open.times, string(line))
		case inBody && seen.nodeList != "":
			open.placement = append(open.placement, string(line))
		}
		return nil
	})
	return excerpts, err
}

func (e *Excerpt) headLine(text, key string) {
	switch key {
	case "JobId":
		if e.id == "" {
			e.id, _, _ = strings.Cut(text, " JobName=")
			e.Number = jobNumber(e.id)
		}
	case "JobState":
		e.state[0] = text
	case "Requeue":
		e.state[1] = text
	case "RunTime":
		e.state[2] = text
	}
}

// placementLines are Slurm's own where they are certain, or where the live read found them to be and kept the shares.
func (e *Excerpt) placementLines(job *slurmstate.Job) string {
	if e.nodeLists == 1 || len(job.Shares) > 0 {
		return strings.Join(e.placement, "\n")
	}
	lines := fmt.Sprintf("   NodeList=%s SchedNodeList=%s\n   NumNodes=%d NumCPUs=%d",
		oneLine(job.NodeList), oneLine(job.PlannedNodes), job.Size.Nodes, job.Size.CPUs)
	if job.Size.Memory.Known {
		lines += fmt.Sprintf("\n   TRES=mem=%dM", job.Size.Memory.Value)
	}
	return lines
}

func oneLine(text string) string {
	return cmp.Or(strings.NewReplacer("\n", " ", "\r", " ").Replace(text), "(null)")
}

// Record makes a whole record again, in which no text can pass for another line. What a job's owner controls comes
// from job, which the caller has verified, and only as far as ReadJobs uses it.
func (e *Excerpt) Record(job *slurmstate.Job) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s JobName=%s\n", e.id, oneLine(job.Name))
	fmt.Fprintf(&b, "   UserId=%s GroupId=%s MCS_label=N/A\n", oneLine(job.User), oneLine(job.Group))
	fmt.Fprintf(&b, "   Priority=%d Account=%s QOS=%s\n", job.Priority, oneLine(job.Account), oneLine(job.QOS))
	fmt.Fprintf(&b, "   %s\n%s\n", strings.Join(e.state[:], "\n   "), strings.Join(e.times, "\n"))
	fmt.Fprintf(&b, "   ReqNodeList=%s ExcNodeList=%s\n%s\n", oneLine(job.RequiredNodes), oneLine(job.ExcludedNodes), e.placementLines(job))
	least, request := requestLines(job)
	fmt.Fprintf(&b, "   %s\n   Features=%s\n   Reservation=%s\n", least, oneLine(job.Features), oneLine(job.Reservation))
	sharing := "OK"
	if job.Exclusive {
		sharing = "NO"
	} else if job.Oversubscribes {
		sharing = "YES"
	}
	fmt.Fprintf(&b, "   OverSubscribe=%s Contiguous=N/A Licenses=%s\n   StdIn=N/A\n", sharing, oneLine(job.Licenses))
	return b.String() + request + "\n"
}

// requestLines gives the last line of the body, and the end of the tail.
func requestLines(job *slurmstate.Job) (least, request string) {
	w := job.Asks
	if w == nil {
		request = gpuLine("TresPerJob", job.Size.GPUs...)
		if job.Size.GPUsUnknown {
			request += request // a request that is there twice is not believed
		}
		return "MinCPUsNode=N/A", request
	}
	least = fmt.Sprintf("MinCPUsNode=%d MinMemoryCPU=%dM MinMemoryNode=%dM MinTmpDiskNode=0", w.CPUs, w.Memory.PerCPU, w.Memory.PerNode)
	if w.CPUsPerTask == 1 {
		request = "   TresPerTask=cpu=1\n"
	}
	return least, request + gpuLine("CpusPerTres", slurmstate.GPUCount{Count: w.CPUsPerGPU}) +
		gpuLine("MemPerTres", slurmstate.GPUCount{Count: int(w.Memory.PerGPU)}) +
		gpuLine("TresPerJob", slurmstate.GPUCount{Type: w.GPUType, Count: w.TotalGPUs}) +
		gpuLine("TresPerNode", slurmstate.GPUCount{Type: w.GPUType, Count: w.GPUs})
}

func gpuLine(key string, counts ...slurmstate.GPUCount) string {
	var gpus []string
	for _, g := range counts {
		if g.Count > 0 {
			gpus = append(gpus, fmt.Sprintf("%s:%d", strings.TrimSuffix("gres/gpu:"+g.Type, ":"), g.Count))
		}
	}
	return "   " + key + "=" + oneLine(strings.Join(gpus, ",")) + "\n"
}

// SecretOf is the secret that was given to TimeFormat.
func SecretOf(timeFormat string) string {
	_, secret, _ := strings.Cut(timeFormat, secretMark)
	return secret
}
