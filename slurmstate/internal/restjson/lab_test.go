package restjson_test

import (
	"compress/gzip"
	"io"
	"maps"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/restjson"
	"slurmbot/slurmstate/internal/scontrol"
)

func open(t testing.TB, path string) io.Reader {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	if !strings.HasSuffix(path, ".gz") {
		return file
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	return unpacked
}

func readWhole(t *testing.T, r io.Reader, cluster *slurmstate.Snapshot) restjson.Document {
	t.Helper()
	doc, err := restjson.Read(r, cluster)
	if err != nil || len(doc.Skipped)+len(doc.SkippedJobs) > 0 {
		t.Fatalf("error %v, skipped %q %q", err, doc.Skipped, doc.SkippedJobs)
	}
	return doc
}

func eachVersion(t *testing.T, test func(t *testing.T, release, files string, version int)) {
	for _, name := range strings.Fields("22.05-37 22.05-38 24.11-40 24.11-41 24.11-42 26.05-43 26.05-44 26.05-45") {
		release, number, _ := strings.Cut(name, "-")
		version, _ := strconv.Atoi(number)
		t.Run(name, func(t *testing.T) { test(t, "testdata/"+release, "testdata/"+name, version) })
	}
}

// untold lists what a version does not tell. docs/rest.md has the same list for users.
func untold(version int) cmp.Options {
	// The first two are measurements, which moved between the requests. Slurm renews the rest as it schedules.
	node, job := []string{"Load", "FreeMemory"}, []string{"Priority"}
	partition := []string{"PreemptMode", "DefaultCPUsPerGPU", "DefaultMemory.PerGPU"}
	var reservation, share []string
	switch {
	case version < 39:
		partition = append(partition, "Exclusive")
		reservation, job = append(reservation, "Cores"), append(job, "PlannedNodes")
	case version < 45:
		partition = append(partition, "Default", "Hidden", "RootOnly", "NeedsReservation", "AccessUnknown", "ExclusiveUser")
	default:
		job = append(job, "Exclusive")
	}
	if version == 37 {
		partition, job, share = append(partition, "DefaultTime"), append(job, "Group"), append(share, "CPUIDs")
	}
	return cmp.Options{
		cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(slurmstate.Node{}, node...), cmpopts.IgnoreFields(slurmstate.Partition{}, partition...),
		cmpopts.IgnoreFields(slurmstate.Reservation{}, reservation...),
		cmpopts.IgnoreFields(slurmstate.Job{}, job...), cmpopts.IgnoreFields(slurmstate.Share{}, share...),
	}
}

func TestJSONSaysWhatScontrolSaidAtTheSameMoment(t *testing.T) {
	eachVersion(t, func(t *testing.T, release, files string, version int) {
		var text scontrol.Cluster
		output, err := text.Read(open(t, release+"-cluster.txt.gz"))
		if err != nil {
			t.Fatal(err)
		}
		want, got := output.Contents, readWhole(t, open(t, files+"-cluster.json.gz"), nil).Contents
		if len(want.Nodes) != 12 {
			t.Fatalf("the text has %d nodes", len(want.Nodes))
		}
		if version < 45 {
			want.Settings = nil
		}
		got.Cluster = ""
		if diff := cmp.Diff(want, got, untold(version)); diff != "" {
			t.Errorf("-text +JSON:\n%s", diff)
		}

		cluster := slurmstate.NewSnapshot(want)
		wantJobs, err := scontrol.ReadJobs(open(t, release+"-jobs.txt.gz"), scontrol.JobOptions{Cluster: cluster})
		if err != nil || len(wantJobs.Jobs) < 25 {
			t.Fatalf("the text has %d jobs: %v", len(wantJobs.Jobs), err)
		}
		for _, job := range wantJobs.Jobs {
			if job.State.Ended() && job.Size.GPUs != nil {
				job.Size.GPUs[0].Type = "" // only the text still names the type
			}
		}
		gotJobs := readWhole(t, open(t, files+"-jobs.json.gz"), cluster).Jobs
		if diff := cmp.Diff(wantJobs.Jobs, gotJobs, untold(version)); diff != "" {
			t.Errorf("-text +JSON:\n%s", diff)
		}
	})
}

func TestAccounting(t *testing.T) {
	type summary struct {
		Name, User, Account, Nodes string
		State                      slurmstate.JobState
		Exit                       slurmstate.Optional[slurmstate.Exit]
		CPUs, GPUs                 int
		GPUsUnknown                bool
	}
	exit := func(code, signal int16) slurmstate.Optional[slurmstate.Exit] {
		return slurmstate.Some(slurmstate.Exit{Code: code, Signal: signal})
	}
	want := map[string]summary{
		"80":   {"two\nlines|COMPLETED", "alice", "physics", "hop01", "FAILED", exit(7, 0), 1, 2, false},
		"81":   {"killed", "bob", "physics", "m-4-06", "FAILED", exit(0, 9), 2, 0, false},
		"82_1": {"tasks", "bob", "physics", "m-4-06", "COMPLETED", exit(0, 0), 2, 0, false},
		"84+1": {"pair", "carol", "biology", "hop01", "COMPLETED", exit(0, 0), 1, 1, false},
		"79":   {"waits", "carol", "biology", "", "PENDING", slurmstate.Optional[slurmstate.Exit]{}, 24, 0, true},
	}
	eachVersion(t, func(t *testing.T, _, files string, version int) {
		want := maps.Clone(want)
		if failed := want["80"]; version < 39 {
			failed.Exit = slurmstate.Optional[slurmstate.Exit]{} // these versions say 0
			want["80"] = failed
		}
		cluster := slurmstate.NewSnapshot(readWhole(t, open(t, files+"-cluster.json.gz"), nil).Contents)
		got := map[string]summary{}
		for _, j := range readWhole(t, open(t, files+"-accounting.json.gz"), cluster).Jobs {
			if _, wanted := want[j.Label()]; wanted {
				got[j.Label()] = summary{j.Name, j.User, j.Account, j.NodeList, j.State, j.Exit, j.Size.CPUs, j.Size.TotalGPUs(), j.Size.GPUsUnknown}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}
