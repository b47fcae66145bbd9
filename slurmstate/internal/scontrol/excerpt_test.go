package scontrol

import (
	"strings"
	"testing"
)

// FuzzExcerpts holds that whatever a job's comment and verified name are, its capture reads back as that one job.
func FuzzExcerpts(f *testing.F) {
	f.Add("x\n\nJobId=999 JobName=forged\n   UserId=bob(1)\n   JobState=FAILED")
	f.Add("x\n   NodeList=n1\n   SubmitTime=1~guess\n   MinCPUsNode=1")
	whole := record61(f, "SubmitTime=1798203842", "SubmitTime=1798203842"+secretMark+testSecret)
	job := readJobs(f, whole, testSecret).Jobs[0]
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Excerpts(strings.NewReader(text), testSecret); err != nil || strings.Contains(text, testSecret) {
			t.Skip()
		}
		excerpts, err := Excerpts(strings.NewReader(strings.Replace(whole, "   StdErr=", "   Comment="+text+"\n   StdErr=", 1)), testSecret)
		if err != nil || len(excerpts) != 1 {
			t.Fatalf("%d excerpts, %v", len(excerpts), err)
		}
		named := job
		named.Name = text
		read := readJobs(t, excerpts[0].Record(&named), testSecret)
		if len(read.Jobs) != 1 || len(read.Doubts) > 0 {
			t.Fatalf("got %+v", read)
		}
		if j := read.Jobs[0]; j.Number != 61 || j.User != "alice" || j.State != "RUNNING" || len(j.Shares) != 2 || j.Size.TotalGPUs() != 8 {
			t.Errorf("got %+v", j)
		}
	})
}
