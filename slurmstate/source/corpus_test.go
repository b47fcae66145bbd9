package source

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

// The corpus is other projects' Slurm output. Its expected.json is model-labelled.

type corpusNodes struct {
	Nodes           int
	GPUNodes        int `json:"gpu_nodes"`
	Total, Used     map[string]int
	Free            map[string]int
	Unavailable     map[string]int `json:"unused_on_unusable"`
	Reserved        map[string]int `json:"unused_on_reserved"`
	TotalOnUnusable map[string]int `json:"total_on_unusable"`
	UnusableNodes   []string       `json:"unusable_gpu_nodes"`
}

type corpusJob struct {
	State, Reason string
	CPUs          int
	PerNode       map[string]corpusShare `json:"per_node"`
}

type corpusShare struct {
	CPUs   int
	Memory slurmstate.MiB `json:"mem_mb"`
	GPUs   []corpusGPUs
}

type corpusGPUs struct {
	Type  string
	Count int
	Idx   []int
}

func corpusDir(t *testing.T) string {
	t.Helper()
	shared := os.Getenv("SLURMBOT_SHARED")
	if shared == "" {
		t.Skip("SLURMBOT_SHARED does not name the folder that holds the corpus")
	}
	return filepath.Join(shared, "corpus")
}

func readCorpusFile(t *testing.T, path string) *slurmstate.Snapshot {
	t.Helper()
	snapshot, err := savedSource(path).Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if len(snapshot.Skipped)+len(snapshot.Queue.Skipped) > 0 || snapshot.Queue.Failure != nil {
		t.Errorf("%s: skipped %q %q, %v", path, snapshot.Skipped, snapshot.Queue.Skipped, snapshot.Queue.Failure)
	}
	return snapshot
}

// readSinfo makes nodes from rows of name, Gres, GresUsed and state, which no source reads, to try the GRES grammar.
func readSinfo(t *testing.T, path string) *slurmstate.Snapshot {
	t.Helper()
	states := map[string]slurmstate.NodeState{
		"drained": {slurmstate.NodeIdle, slurmstate.NodeDrain}, "draining": {slurmstate.NodeMixed, slurmstate.NodeDrain},
		"reserved": {slurmstate.NodeIdle, slurmstate.NodeReserved},
	}
	var contents slurmstate.Contents
	err := (&savedFiles{}).open(t.Context(), path, func(_ savedFile, r *bufio.Reader) error {
		return eachRow(func(row []string) error {
			node := slurmstate.Node{Name: row[0], State: states[strings.TrimRight(row[3], "*@-")], CPUs: 1, UsableCPUs: 1}
			node.GPUs, node.GRES = gres.Node{Gres: row[1], Used: row[2], UsedPrinted: true}.Resources()
			merge(&contents, slurmstate.Contents{Nodes: []slurmstate.Node{node}, HasNodes: true})
			return nil
		})(r)
	})
	if err != nil {
		t.Fatal(err)
	}
	return slurmstate.NewSnapshot(contents)
}

func tallyNodes(snapshot *slurmstate.Snapshot) corpusNodes {
	got := corpusNodes{Nodes: len(snapshot.Nodes)}
	for _, node := range snapshot.Availability("") {
		add := func(to *map[string]int, gpuType string, count int) {
			if *to == nil {
				*to = map[string]int{}
			}
			if count > 0 {
				(*to)[gpuType] += count
			}
		}
		got.GPUNodes += min(1, len(node.GPUs))
		for _, g := range node.GPUs {
			add(&got.Total, g.Type, g.Total)
			add(&got.Used, g.Type, g.Used)
			add(&got.Free, g.Type, g.Free+g.Stranded)
			add(&got.Unavailable, g.Type, g.Unavailable)
			add(&got.Reserved, g.Type, g.Reserved)
			if !node.Node.State.TakesJobs() {
				add(&got.TotalOnUnusable, g.Type, g.Total)
				got.UnusableNodes = append(got.UnusableNodes, node.Node.Name)
			}
		}
	}
	slices.Sort(got.UnusableNodes)
	return got
}

func tallyJobs(snapshot *slurmstate.Snapshot) map[string]corpusJob {
	jobs := map[string]corpusJob{}
	for _, job := range snapshot.Queue.Jobs {
		got := corpusJob{State: string(job.State), Reason: job.Reason, CPUs: job.Size.CPUs, PerNode: map[string]corpusShare{}}
		if got.Reason == "" {
			got.Reason = "None"
		}
		for _, share := range job.Shares {
			part := corpusShare{CPUs: share.CPUs.Value, Memory: share.Memory.Value}
			for _, g := range share.GPUs {
				part.GPUs = append(part.GPUs, corpusGPUs{g.Type, g.Count, g.Indices.Ints()})
			}
			got.PerNode[share.Node] = part
		}
		jobs[slurmstate.JobID{Number: job.Number}.String()] = got
	}
	return jobs
}

func TestTheCorpusGivesTheExpectedFigures(t *testing.T) {
	dir := corpusDir(t)
	var expected struct {
		Nodes map[string]corpusNodes
		Jobs  map[string]map[string]corpusJob
	}
	data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err == nil {
		err = json.Unmarshal(data, &expected)
	}
	if err != nil || len(expected.Nodes) == 0 || len(expected.Jobs) == 0 {
		t.Fatalf("expected.json holds nothing to check: %v", err)
	}
	for name, want := range expected.Nodes {
		read := readCorpusFile
		if strings.Contains(name, "sinfo") {
			read = readSinfo
		}
		if diff := cmp.Diff(want, tallyNodes(read(t, filepath.Join(dir, name))), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
	for name, want := range expected.Jobs {
		if diff := cmp.Diff(want, tallyJobs(readCorpusFile(t, filepath.Join(dir, name))), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestNoRecordOfTheCorpusJSONIsSkipped(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(corpusDir(t), "slurm-web/*/*/*.json*"))
	more, _ := filepath.Glob(filepath.Join(corpusDir(t), "telegraf/*.json"))
	if len(files) == 0 || len(more) == 0 {
		t.Fatal("the corpus has no JSON")
	}
	for _, path := range append(files, more...) {
		if !strings.Contains(path, "unfound") {
			readCorpusFile(t, path)
		} else if _, err := newSaved([]string{path}, 0).cluster(t.Context()); err == nil && !strings.Contains(path, "slurmdb") {
			t.Errorf("%s is an error, and passed for a cluster", path)
		}
	}
}
