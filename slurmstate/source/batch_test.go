package source

import (
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/slurmstate"
)

// madeUpSacct prints a completed job for each id that it is asked for, except 999.
func madeUpSacct(c call) string {
	option := func(name string) string {
		at := slices.IndexFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, name) })
		return strings.TrimPrefix(c.args[at], name)
	}
	var output strings.Builder
	for id := range strings.SplitSeq(option("--jobs="), ",") {
		if id == "999" {
			continue
		}
		values := map[string]string{"JobID": id, "JobIDRaw": id, "User": "alice", "State": "COMPLETED", "ExitCode": "0:0"}
		for field := range strings.SplitSeq(option("--format="), ",") {
			output.WriteString(values[field] + option("--delimiter="))
		}
		output.WriteString("\n")
	}
	return output.String()
}

func TestManyFinishedJobsTakeOneCallToAccounting(t *testing.T) {
	calls := 0
	slurm := runFunc(func(c call) (string, error) {
		switch what := c.args[len(c.args)-1]; {
		case c.args[0] == "--helpformat":
			return "JobID JobIDRaw\n", nil
		case c.program == "sacct":
			if calls++; !slices.Contains(c.args, "--local") {
				t.Errorf("a federation's other clusters are asked too: %q", c.args)
			}
			return madeUpSacct(c), nil
		case what == "config": // the lab's has no accounting
			return "", nil
		default:
			return labText(t, what+"s"), nil
		}
	})
	poller := NewPoller(newSource(Options{}, &commands{runner: slurm}), time.Second, nil)
	poller.Refresh(t.Context(), false)

	unknown := slurmstate.JobID{Number: 999}
	var ids []slurmstate.JobID
	for number := range uint32(43) {
		ids = append(ids, slurmstate.JobID{Number: 500 + number})
	}
	found, err := poller.FinishedJobs(t.Context(), append(ids, unknown))
	if err != nil || calls != 1 {
		t.Fatalf("%d calls, %v", calls, err)
	}
	for _, id := range ids {
		if jobs := found[id]; len(jobs) != 1 || jobs[0].ID != id || jobs[0].State != slurmstate.JobCompleted {
			t.Errorf("job %s: got %+v", id, jobs)
		}
	}
	if jobs, asked := found[unknown]; !asked || len(jobs) > 0 {
		t.Errorf("the unknown job: asked is %t, got %+v", asked, jobs)
	}
}
