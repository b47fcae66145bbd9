package restjson_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/restjson"
)

// The JSON in this file is made up, after the forms that each version is known to have.

func readJob(t *testing.T, fields string) slurmstate.Job {
	t.Helper()
	return readWhole(t, strings.NewReader(`{"jobs":[{"job_id":61,`+fields+`}]}`), nil).Jobs[0]
}

func TestADrainedNodeIsNotIdleInAnyVersion(t *testing.T) {
	for _, state := range []string{`"state":"mixed","state_flags":["DRAIN"]`, `"state":["MIXED","DRAIN","NEW_IN_2030"]`} {
		doc := readWhole(t, strings.NewReader(`{"nodes":[{"name":"n1","cpus":8,"alloc_cpus":1,"real_memory":9000,"gres":"gpu:4","gres_used":"gpu:1","tres_used":null,`+state+`}]}`), nil)
		got := slurmstate.NewSnapshot(doc.Contents).Availability("")[0].GPUs[0].GPUClasses
		if want := (slurmstate.GPUClasses{Total: 4, Used: 1, Unavailable: 3}); got != want {
			t.Errorf("%s: got %+v", state, got)
		}
	}
}

func TestEachFormOfPlacement(t *testing.T) {
	cores := func(name, list string) string {
		return `{"nodename":"` + name + `","cpus_used":0,"memory_allocated":500,"sockets":{"0":{"cores":{` + list + `}}}}`
	}
	one, two := `"3":"allocated"`, `"0":"allocated","1":"allocated_and_in_use"`
	for _, test := range []struct{ cpus, resources, want string }{
		{"2", `"nodes":"n1","allocated_nodes":{"0":{"cpus":2,"memory":500}}`, "n1 {2 true} 500;"},
		{"2", `"allocated_nodes":[` + cores("n1", one) + `]`, "n1 {2 true} 500;"},
		{"6", `"allocated_nodes":[` + cores("n1", one) + "," + cores("n2", two) + `]`, "n1 {2 true} 500;n2 {4 true} 500;"},
		{"5", `"allocated_nodes":[` + cores("n1", one) + "," + cores("n2", two) + `]`, "n1 {0 false} 500;n2 {0 false} 500;"},
		{"1", `"nodes":{"list":"n1","allocation":[{"name":"n1","cpus":{"count":1,"used":0},"sockets":[{"cores":[
			{"index":0,"status":["UNALLOCATED"]},{"index":1,"status":["ALLOCATED"]}]}]}]}`, "n1 {1 true} 0;"},
	} {
		got := ""
		for _, share := range readJob(t, `"job_state":"RUNNING","cpus":`+test.cpus+`,"job_resources":{`+test.resources+`}`).Shares {
			got += fmt.Sprintf("%s %v %d;", share.Node, share.CPUs, share.Memory.Value)
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", test.resources, got, test.want)
		}
	}
}

func TestJobStates(t *testing.T) {
	for state, want := range map[string]string{
		`"RUNNING"`: "RUNNING false", `["RUNNING"]`: "RUNNING false", `["CANCELLED","COMPLETING"]`: "CANCELLED true",
		`"COMPLETING"`: "COMPLETING true", `["RUNNING","CONFIGURING"]`: "CONFIGURING false",
		`["PENDING","LAUNCH_FAILED","REQUEUE_HOLD"]`: "REQUEUE_HOLD false", `["HIBERNATING"]`: "HIBERNATING false",
	} {
		if job := readJob(t, `"job_state":`+state); fmt.Sprint(job.State, " ", job.CleaningUp) != want {
			t.Errorf("%s: got %s %v, want %s", state, job.State, job.CleaningUp, want)
		}
	}
}

func TestEachFormOfANumber(t *testing.T) {
	unlimited, unknown := slurmstate.Some(slurmstate.Unlimited), slurmstate.Optional[time.Duration]{}
	for text, want := range map[string]slurmstate.Optional[time.Duration]{
		`60`: slurmstate.Some(time.Hour), `{"set":true,"infinite":false,"number":60}`: slurmstate.Some(time.Hour),
		`{"set":false,"infinite":true,"number":0}`: unlimited, `"Infinity"`: unlimited, `-1`: unlimited, `4294967295`: unlimited,
		`{"set":false,"infinite":false,"number":0}`: unknown, `null`: unknown, `4294967294`: unknown, `[1]`: unknown,
	} {
		if got := readJob(t, `"job_state":"RUNNING","time_limit":`+text).TimeLimit; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestVersion39(t *testing.T) {
	doc := readWhole(t, strings.NewReader(`{"meta":{"Slurm":{"version":{"major":23}}},
		"nodes":[{"name":"n1","state":["IDLE"],"cpus":96,"alloc_cpus":0,"real_memory":1,"effective_cpus":92,"cpu_load":{"set":true,"number":150}}],
		"partitions":[{"name":"p","nodes":{"configured":"n1"},"defaults":{"memory_per_cpu":-9223372036854773808}}],
		"jobs":[{"job_id":61,"job_state":"FAILED","user_id":1234,"exit_code":{"set":true,"infinite":false,"number":768}}]}`), nil)
	node, partition, job := doc.Nodes[0], doc.Partitions[0], doc.Jobs[0]
	got := fmt.Sprintf("%d %v %q %d %v %s", node.UsableCPUs, node.Load, partition.State, partition.DefaultMemory.PerCPU, job.Exit, job.User)
	if want := `92 {1.5 true} "" 2000 {{3 0} true} 1234`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTasksThatNeverStarted(t *testing.T) {
	for fields, want := range map[string]string{
		`"state":{"current":["CANCELLED"]},"array":{"job_id":61,"task":"0x9C"}`:      "61_[2-4,7]",
		`"job_state":"PENDING","array_job_id":61,"array_task_string":"1,3,5-9,1..."`: "61_[1,3,5-9]",
	} {
		if job := readJob(t, fields); job.Label() != want {
			t.Errorf("%s: got %s", fields, job.Label())
		}
	}
}

func TestABadRecordCostsOnlyItself(t *testing.T) {
	doc, err := restjson.Read(strings.NewReader(`{"jobs":[
		{"job_id":1,"job_state":"RUNNING","job_resources":{"nodes":"n[1-2]","allocated_nodes":{"0":{}}}},
		{"job_id":2,"job_state":"RUNNING","job_resources":{"allocated_nodes":[7]}}, {"job_id":3}, 4,
		{"job_id":5,"job_state":"RUNNING","name":["x"]}, {"job_id":6,"job_state":"RUNNING","new":{"key":[1]}}]}`), nil)
	if err != nil || len(doc.Jobs) != 1 || doc.Jobs[0].Number != 6 || len(doc.SkippedJobs) != 5 {
		t.Fatalf("got %+v, skipped %q, error %v", doc.Jobs, doc.SkippedJobs, err)
	}
	if want := "job 3: it lacks an id or a state"; doc.SkippedJobs[2].String() != want {
		t.Errorf("got %q, want %q", doc.SkippedJobs[2], want)
	}
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), min(len(p), 1<<16)/len(e))), nil
}

func TestRefusals(t *testing.T) {
	then := func(start string, rest endless) io.Reader { return io.MultiReader(strings.NewReader(start), rest) }
	for want, input := range map[string]io.Reader{
		"nested deeper than the limit of 64": then(`{"x":`, "["),
		"longer than the limit of 128 MiB":   then(`{"jobs":[{"name":"`, "a"),
		"records cannot be read":             then(`{"jobs":[`, "1,"),
		"cut short":                          strings.NewReader(`{"jobs":[{"job_id":1,"job_state":"RUNNING"},`),
		"damaged":                            strings.NewReader(`{"jobs":[{"job_id":1,,}]}`),
		"not Slurm's JSON":                   strings.NewReader(`{"nodes":3}`),
		"sinfo --json":                       strings.NewReader(`{"sinfo":[]}`),
	} {
		if _, err := restjson.Read(input, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if job := readJob(t, `"job_state":"RUNNING","name":"\"`+strings.Repeat("[", 99)+`"`); len(job.Name) != 100 {
		t.Errorf("brackets in a name were read as %q", job.Name)
	}
}

func TestFind(t *testing.T) {
	for head, want := range map[string]int{
		`{"jobs":[]}`: 0, "$ squeue --json\r\n{\r\n  \"meta\": {": 17, "{banner}\nNodeName=n1 Arch=x86_64\n": -1,
		"JobId=61 JobName=x\n{\"jobs\":[]}": -1, "    {\n      \"jobs\": [": 0, "  JobId=61 JobName=x\n  {\"jobs\":[]}": -1,
	} {
		if offset, found := restjson.Find([]byte(head)); found != (want >= 0) || found && offset != want {
			t.Errorf("%q: got %d %v, want %d", head, offset, found, want)
		}
	}
}

func TestCountJobsCountsRecords(t *testing.T) {
	count, err := restjson.CountJobs(strings.NewReader(
		`{"jobs":[{"job_id":"61"},{"job_id":"75+1"},{"job_id":"77_0"},{"job_id":"76_2"},{"job_id":"76_3"},{"job_id":9}]}`))
	if count != 5 || err != nil {
		t.Errorf("got %d, %v", count, err)
	}
	for _, reply := range []string{`{"meta":{}}`, `{"jobs":[],"errors":[{"error":"Protocol authentication error"}]}`} {
		if _, err := restjson.CountJobs(strings.NewReader(reply)); err == nil {
			t.Errorf("%s passed for a count", reply)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"nodes":[{"name":"n1","state":"mixed","state_flags":["DRAIN"],"cpus":8,"gres":"gpu:4","gres_used":"gpu:1"}],"errors":[{}]}`)
	f.Add(`{"partitions":[{"name":"p","nodes":{"configured":"n[1-2]"},"qos":"q","maximums":{"time":{"set":true,"number":5}}}],
		"reservations":[{"name":"r","start_time":1,"node_list":"n1","core_specializations":[{"node":"n1","core":"0-1"}]}]}`)
	f.Add(`{"jobs":[{"job_id":1,"job_state":["RUNNING"],"cpus":2,"gres_detail":["gpu:1(IDX:0)"],"job_resources":
		{"allocated_nodes":[{"nodename":"n1","sockets":{"0":{"cores":{"3":"allocated"}}}}]}}]}`)
	f.Add(`{"jobs":[{"job_id":1,"job_state":"RUNNING","job_resources":{"nodes":{"allocation":[{"name":"n1","sockets":
		[{"index":1,"cores":[{"index":0,"status":["ALLOCATED"]}]}]}]}}}],"slurm_conf":{"ClusterName":"c"}}`)
	f.Add(`{"jobs":[{"job_id":2,"state":{"current":"FAILED"},"array":{"job_id":2,"task":"0x6"},"tres":{"allocated":[{"type":"cpu","count":1}]}}]}`)
	cluster := slurmstate.NewSnapshot(slurmstate.Contents{Nodes: []slurmstate.Node{
		{Name: "n1", Sockets: 2, CoresPerSocket: 4, ThreadsPerCore: 2, CPUs: 16},
	}})
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = restjson.CountJobs(strings.NewReader(text))
		doc, _ := restjson.Read(strings.NewReader(text), cluster)
		for _, node := range slurmstate.NewSnapshot(doc.Contents).Availability("") {
			for _, g := range node.GPUs {
				if g.Free < 0 || g.Used+g.Free+g.Stranded+g.Reserved+g.Unavailable+g.Unknown != g.Total {
					t.Errorf("impossible GPUs: %+v", g)
				}
			}
		}
		for _, job := range doc.Jobs {
			if job.Label() == "" || job.Size.CPUs < 0 || job.Size.TotalGPUs() < 0 {
				t.Errorf("impossible job: %+v", job)
			}
		}
	})
}
