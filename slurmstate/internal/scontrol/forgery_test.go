package scontrol

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slurmbot/slurmstate"
)

const testSecret = "SECRETSECRET"

var submitTime = regexp.MustCompile(`SubmitTime=\d+`)

func sealed(record string) string { return submitTime.ReplaceAllString(record, "${0}~"+testSecret) }

// freeFields are the places in a record where its owner's text goes.
func freeFields() []string {
	return []string{"JobName=wrap", "MCS_label=N/A", "Account=(null)", "QOS=(null)", "ExcNodeList=(null)", "WorkDir=/tmp"}
}

// checkForgery puts text into one field of the middle one of three jobs. Each must then be as it was, or be marked as in
// doubt with its real number among those to ask about.
func checkForgery(t *testing.T, record, field, text string) {
	t.Helper()
	var records []string
	for number := 60; number <= 62; number++ {
		records = append(records, strings.Replace(record, "JobId=61", fmt.Sprint("JobId=", number), 1))
	}
	honest := readJobs(t, strings.Join(records, ""), testSecret).Jobs
	records[1] = strings.Replace(records[1], field, field+text, 1)
	read := readJobs(t, strings.Join(records, ""), testSecret)
	if len(read.Jobs) != len(honest) {
		t.Fatalf("%s: %d jobs, skipped %q", field, len(read.Jobs), read.Skipped)
	}
	guarded := func(j slurmstate.Job) slurmstate.Job {
		return slurmstate.Job{ID: j.ID, User: j.User, State: j.State, Partition: j.Partition, NodeList: j.NodeList, Shares: j.Shares}
	}
	for i, job := range read.Jobs {
		if at := slices.IndexFunc(read.Doubts, func(d Doubt) bool { return d.Index == i }); at >= 0 {
			if !slices.Contains(read.Doubts[at].Numbers, honest[i].Number) || job.State != honest[i].State {
				t.Errorf("%s: job %d is %s and may be %v", field, honest[i].Number, job.State, read.Doubts[at].Numbers)
			}
		} else if diff := cmp.Diff(guarded(honest[i]), guarded(job)); diff != "" {
			t.Errorf("%s (-honest +read):\n%s", field, diff)
		}
	}
}

func FuzzForgery(f *testing.F) {
	for i := range freeFields() {
		for _, text := range []string{
			"\n\n" + record61(f, "JobId=61", "JobId=999"),
			"\n   UserId=bob(1001) GroupId=bob(1001)\n   JobState=FAILED",
			" UserId=bob(1001) JobState=FAILED ArrayJobId=5 ArrayTaskId=1",
			"\nJobId=nonsense",
			"\n   NodeList=hop01\n     Nodes=n[1-199999],x[ CPU_IDs=0 Mem=1\n   MinCPUsNode=1",
			"\n   Partition=other\n     Nodes=hop01 CPU_IDs=0 Mem=1\n   MinCPUsNode=1",
			"\n   SubmitTime=1700000000~GUESSGUESSGU",
		} {
			f.Add(uint8(i), text)
		}
	}
	record := sealed(record61(f))
	f.Fuzz(func(t *testing.T, field uint8, text string) {
		if !strings.Contains(text, testSecret) {
			checkForgery(t, record, freeFields()[int(field)%len(freeFields())], text)
		}
	})
}

func TestHonestJobsRaiseNoDoubt(t *testing.T) {
	for _, release := range []string{"20.11", "22.05", "24.11", "26.05"} {
		// Job 67's comment imitates a job 999, which may thus be the record that follows it.
		doubts := readJobs(t, sealed(captured(t, release, "jobs")), testSecret).Doubts
		if len(doubts) != 1 || doubts[0].Numbers[0] != 999 {
			t.Errorf("%s: %v", release, doubts)
		}
	}
}

func TestForgedPlacementsCannotFailTheRead(t *testing.T) {
	forged := "\n   NodeList=x" + strings.Repeat("\n     Nodes=n[1-150000] CPU_IDs=0", 100)
	text := strings.Replace(sealed(record61(t)), "ExcNodeList=(null)", "ExcNodeList="+forged, 1)
	if read := readJobs(t, strings.Repeat(text, 100), testSecret); len(read.Doubts) != 100 {
		t.Errorf("%d doubts", len(read.Doubts))
	}
}

func TestSavedTextSeesThroughSimpleForgeries(t *testing.T) {
	next := record61(t, "JobId=61", "JobId=62")
	for name, text := range map[string]string{
		"name":    record61(t, "JobName=wrap", "JobName=x\n\nJobId=999 JobName=forged\n   UserId=bob(1)\n   JobState=FAILED"),
		"comment": record61(t, "   StdErr=", "   Comment=x\n\n"+record61(t, "JobId=61", "JobId=999")+"   StdErr="),
	} {
		var got []string
		for _, job := range readJobs(t, text+next, "").Jobs {
			got = append(got, fmt.Sprint(job.ID, " ", job.User, " ", job.State))
		}
		if !slices.Equal(got, []string{"61 alice RUNNING", "62 alice RUNNING"}) {
			t.Errorf("through the %s: got %q", name, got)
		}
	}
}

func identityLine(fields ...string) string {
	fields = append(fields, "RUNNING", "gpu", "1700000000", "N/A", "1:00:00", "None")
	return "|" + testSecret + "|" + strings.Join(fields, "|"+testSecret+"|") + "\n"
}

func TestIdentitiesMendADoubtfulJob(t *testing.T) {
	text := identityLine("5", "5", "1700000000", "bob", "bob", "a\n", "q", "two\n\nlines|", "", "", "junogpu[001-002]", "2", "26") +
		identityLine("76", "76_[2-9%2]", "1700000000", "carol", "c", "(null)", "(null)", "x", "", "NodeList=n2,n1", "junogpu[001-002]", "1", "4") +
		identityLine("77", "76_0", "1700000000", "carol", "c", "", "", "x", "", "", "", "1", "4")
	ids, err := ReadIdentities(strings.NewReader(text), testSecret, func(n uint32) bool { return n != 77 })
	if err != nil || len(ids) != 2 {
		t.Fatalf("%d identities, %v", len(ids), err)
	}
	for number, want := range map[uint32]string{
		5: `5 bob "two\n\nlines|" junogpu[001-002] 26 2`, 76: `76_[2-9] carol "x" junogpu[001-002] 4 0`,
	} {
		j := job61(t)
		ids.Assign(&j, number)
		if got := fmt.Sprintf("%s %s %q %s %d %d", j.Label(), j.User, j.Name, j.NodeList, j.Size.CPUs, len(j.Shares)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzIdentities(f *testing.F) {
	f.Add("x\n\ny|", "n1\n|SECRET|9")
	f.Fuzz(func(t *testing.T, name, excluded string) {
		if strings.Contains(name+excluded, testSecret) {
			return
		}
		line := func(id string) string {
			return identityLine(id, id, "1700000000", "bob", "bob", name, name, name, "", excluded, "n1", "1", "1")
		}
		ids, err := ReadIdentities(strings.NewReader(line("5")+line("6")), testSecret, func(uint32) bool { return true })
		if err != nil || len(ids) != 2 || ids[5].User != "bob" || ids[6].NodeList != "n1" {
			t.Errorf("got %v, %v", ids, err)
		}
	})
}
