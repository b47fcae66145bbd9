//go:build slurm

// Package gpuuse tests the built binary against a real Prometheus, whose series are made up.
package gpuuse

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const jobsAge = 3 * time.Hour

// saved is the standard workload as captured, with its jobs started three hours before.
type saved struct {
	dir string
	// at is the moment of the capture.
	at time.Time
}

var startTime = regexp.MustCompile(`StartTime=\d+`)

// save keeps the capture's own moment, which is long past, unless it is to be fresh.
func save(t testing.TB, fresh bool) saved {
	s := saved{dir: t.TempDir()}
	if fresh {
		fixture.SaveLabAnew(t, "24.11", s.dir)
	} else if err := os.CopyFS(s.dir, os.DirFS(fixture.LabDir("24.11"))); err != nil {
		t.Fatal(err)
	}
	s.at = fixture.Saved(t, s.dir).OldestAt()
	s.edit(t, "jobs.txt", func(text string) string {
		return startTime.ReplaceAllStringFunc(text, func(field string) string {
			if at, _ := strconv.ParseInt(field[len("StartTime="):], 10, 64); at > s.at.Unix() {
				return field
			}
			return "StartTime=" + s.ago(jobsAge)
		})
	})
	return s
}

func (s saved) ago(d time.Duration) string { return strconv.FormatInt(s.at.Add(-d).Unix(), 10) }

func (s saved) edit(t testing.TB, name string, edit func(string) string) {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if err == nil {
		err = os.WriteFile(filepath.Join(s.dir, name), []byte(edit(string(text))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// setInJob replaces the first value of each field in the record that begins so.
func (s saved) setInJob(t testing.TB, begins string, fields ...string) {
	s.edit(t, "jobs.txt", func(text string) string {
		before, record, _ := strings.Cut(text, begins)
		for _, field := range fields {
			key, _, _ := strings.Cut(field, "=")
			at := regexp.MustCompile(` ` + key + `=\S*`).FindStringIndex(record)
			record = record[:at[0]] + " " + field + record[at[1]:]
		}
		return before + begins + record
	})
}

// cluster is the part of a config that reads it, with one scene of a Prometheus.
func (s saved) cluster(url, scene string, more ...string) string {
	return fmt.Sprintf(`clusters: [{name: lab, poll: 1s, from: [%q], prometheus: {url: %q, selector: 'scene=%q', %s}}]`, s.dir, url, scene, strings.Join(more, ", "))
}

func homeWith(t testing.TB, config ...string) *harness.Home {
	home := harness.NewHome(t)
	home.WriteConfig(config...)
	return home
}

func askJSON(t testing.TB, home *harness.Home, words string, into any) {
	t.Helper()
	out := home.Run("ask", "--json", words)
	if err := json.Unmarshal([]byte(out.Out), into); err != nil || out.Code != 0 {
		t.Fatalf("%s: %v\n%+v", words, err, out)
	}
}

// wasted writes the rows as "61 junogpu002 [0 1] idle 180m".
func wasted(t testing.TB, home *harness.Home) string {
	t.Helper()
	var answer struct {
		Wasted []struct {
			Job, Node, State string
			Indices          []int
			Seconds          int `json:"idle_seconds"`
		}
	}
	askJSON(t, home, "wasted gpus", &answer)
	var rows []string
	for _, w := range answer.Wasted {
		rows = append(rows, fmt.Sprintf("%s %s %v %s %dm", w.Job, w.Node, w.Indices, w.State, w.Seconds/60))
	}
	return strings.Join(rows, "; ")
}

// utilization writes each GPU's figure as JSON has it.
func utilization(t testing.TB, home *harness.Home, job string) string {
	t.Helper()
	var answer struct {
		Jobs []struct {
			GPUs []struct{ Utilization json.RawMessage } `json:"gpu_use"`
		}
	}
	askJSON(t, home, "job "+job, &answer)
	var figures []string
	for _, gpu := range answer.Jobs[0].GPUs {
		figures = append(figures, string(gpu.Utilization))
	}
	return strings.Join(figures, " ")
}

// has checks that the text has each phrase, or lacks it if it starts with "NOT ".
func has(t testing.TB, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if bare, unwanted := strings.CutPrefix(phrase, "NOT "); strings.Contains(flat, bare) == unwanted {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}
