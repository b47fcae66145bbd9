package scontrol

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"slurmbot/slurmstate"
)

// accounted is made up after the lab's sacct, with ¦ for the delimiter.
const accounted = "80¦80¦alice¦alice¦physics¦normal¦gpu¦¦FAILED¦7:0¦1798204862¦1798204862¦1798204863¦1798204864¦00:05:00¦hop01¦" +
	"cpu=1,gres/gpu=2,mem=1000M,node=1¦cpu=1¦srun sh -c date;\nuptime|COMPLETED\n81|81|bob¦\n" +
	"83_[2-4,7]¦83¦bob¦bob¦physics¦normal¦cpu¦¦CANCELLED by 1001¦0:0¦1798204862¦Unknown¦None¦1798204862¦UNLIMITED¦None assigned¦" +
	"¦cpu=4,node=1¦dropped¦\n"

func readAccounted(text string) (jobs []slurmstate.Job, err error) {
	form := Accounting{Secret: "SECRET", Fields: strings.Split("JobID,JobIDRaw,User,Group,Account,QOS,Partition,Reservation,State,ExitCode,"+
		"Submit,Eligible,Start,End,Timelimit,NodeList,AllocTRES,ReqTRES,JobName", ",")}
	read, err := form.Read(strings.NewReader(strings.ReplaceAll(text, "¦", form.Delimiter())), nil, func(job slurmstate.Job) error {
		jobs = append(jobs, job)
		return nil
	})
	return jobs, cmp.Or(err, read.Unread)
}

func TestAJobsNameCannotAddARowToAccounting(t *testing.T) {
	jobs, err := readAccounted(accounted)
	var got []string
	for _, j := range jobs {
		got = append(got, fmt.Sprintf("%s %s %s %v %q %d %v %v %q",
			j.Label(), j.User, j.State, j.Exit.Value, j.NodeList, j.Size.CPUs, j.Size.GPUs, j.Size.GPUsUnknown, j.Name))
	}
	want := `80 alice FAILED {7 0} "hop01" 1 [{ 2}] false "srun sh -c date;\nuptime|COMPLETED\n81|81|bob"` + "\n" +
		`83_[2-4,7] bob CANCELLED {0 0} "" 4 [] true "dropped"`
	if err != nil || strings.Join(got, "\n") != want {
		t.Errorf("got %s, %v", strings.Join(got, "\n"), err)
	}
}

func TestAccountingInAnotherFormIsAnError(t *testing.T) {
	for _, text := range []string{"80|alice|FAILED\n", accounted[:100], strings.ReplaceAll(accounted, "8", "x")} {
		if jobs, err := readAccounted(text); err == nil {
			t.Errorf("%q gave %v", text, jobs)
		}
	}
}

func FuzzReadAccounted(f *testing.F) {
	f.Add(accounted)
	f.Fuzz(func(t *testing.T, text string) {
		jobs, _ := readAccounted(text)
		for _, job := range jobs {
			if job.Label() == "" || job.Size.CPUs < 0 {
				t.Errorf("impossible job: %+v", job)
			}
		}
	})
}
