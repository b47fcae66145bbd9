package source

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slurmbot/slurmstate"
)

// The changes to the lab's replies in this file are made up, after what Slurm 24.11 sent.

func TestAPartitionThatOnlyNodesNameIsHidden(t *testing.T) {
	server := newSlurmrestd(t, "24.11", 42)
	const path = "/slurm/v0.0.42/nodes"
	server.replies[path] = strings.ReplaceAll(server.replies[path], `"short"`, `"short", "acme"`)
	src := openREST(t, REST{URL: serveHTTP(t, server)})
	captured, _ := captureAndRead(t, src, false)
	for _, s := range []*slurmstate.Snapshot{mustRead(t, src), captured} {
		if got := s.Node("mixed01").Partitions; slices.Contains(got, "acme") || !slices.Contains(got, "short") {
			t.Errorf("mixed01 is in %q", got)
		}
	}
}

func TestAccessIsUnknownWhereTheVersionHasNoFlags(t *testing.T) {
	for version, release := range map[int]string{37: "22.05", 38: "22.05", 40: "24.11", 42: "24.11", 44: "26.05", 45: "26.05"} {
		for _, p := range mustRead(t, openREST(t, REST{URL: serveHTTP(t, newSlurmrestd(t, release, version))})).Partitions {
			if want := version >= 39 && version <= 44; p.AccessUnknown != want {
				t.Errorf("v0.0.%d: %s has AccessUnknown %v", version, p.Name, p.AccessUnknown)
			}
		}
	}
}

func TestRESTIsReadWhileSlurmdbdIsDown(t *testing.T) {
	server := newSlurmrestd(t, "24.11", 42)
	const down = `"errors": [{"description": "Slurmdb query failed", "error_number": 111, "source": "slurmdb_tres_get"}], "errors": [`
	const path = "/slurm/v0.0.42/partitions"
	server.replies[path] = strings.Replace(server.replies[path], `"errors": [`, down, 1)
	server.replies["/slurmdb/v0.0.42/job/80"] = `{"jobs": [], "meta": {"plugin": {"type": "openapi/slurmdbd"}}, ` + down + `]}`
	src := openREST(t, REST{URL: serveHTTP(t, server)})
	s := mustRead(t, src)
	if _, err := src.reader.finishedJob(t.Context(), s, slurmstate.JobID{Number: 80}); err == nil || len(s.Partitions) < 3 || !strings.Contains(server.replies[path], "111") {
		t.Errorf("%d partitions, and accounting gave %v", len(s.Partitions), err)
	}
}

func TestAnotherClustersFinishedJobIsDropped(t *testing.T) {
	server := newSlurmrestd(t, "22.05", 37)
	const record = `{"job_id": 80, "cluster": %q, "user": %q, "nodes": %q, "state": {"current": "COMPLETED"}, "time": {"submission": %d}}`
	server.replies["/slurmdb/v0.0.37/job/80"] = fmt.Sprintf(`{"jobs": [`+record+`, `+record+`]}`,
		"lab", "alice", "hop01", 1700000000, "other", "eve", "far1", 1700000100)
	src := openREST(t, REST{URL: serveHTTP(t, server)})
	s, err := src.readNodes(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, when := range []string{"before", "after"} {
		if jobs, err := src.reader.finishedJob(t.Context(), s, slurmstate.JobID{Number: 80}); len(jobs) != 1 || jobs[0].User != "alice" {
			t.Errorf("%s the queue is read: %+v, %v", when, jobs, err)
		}
		mustRead(t, src)
	}
}

func TestAFederationIsAskedAboutThisClusterOnly(t *testing.T) {
	server := newSlurmrestd(t, "24.11", 42)
	src := openREST(t, REST{URL: serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/job/80") && r.URL.RawQuery != "flags=LOCAL" {
			fmt.Fprint(w, `{"jobs": [], "errors": [{"error_number": -1, "error": "Unspecified error"}]}`)
		} else {
			server.ServeHTTP(w, r)
		}
	}))})
	if _, err := src.reader.job(t.Context(), mustRead(t, src), slurmstate.JobID{Number: 80}); err != nil {
		t.Error(err)
	}
	slurm := &playedSlurm{t: t, jobs: []playedJob{{number: 1, user: "alice", name: "a"}}}
	if slurm.read(); slurm.count("scontrol --local -a -d show job") != 1 {
		t.Errorf("ran %q", slurm.calls)
	}
}

func TestATokenTellsItsEndAndItsRank(t *testing.T) {
	server := newSlurmrestd(t, "24.11", 42)
	server.token = "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":1798676572,"iat":1798590172,"sun":"bot"}`)) + ".c2ln"
	src := openREST(t, REST{URL: serveHTTP(t, server), TokenFile: saveFile(t, filepath.Join(t.TempDir(), "jwt"), "SLURM_JWT="+server.token+"\n")})
	for level, want := range map[string]bool{"None": false, "Operator": true} {
		server.locked(func() {
			server.replies["/slurmdb/v0.0.42/user/bot"] = `{"users": [{"administrator_level": ["` + level + `"]}]}`
		})
		if token := src.Token(t.Context()); token.Expires.Unix() != 1798676572 || token.Privileged != want {
			t.Errorf("%s: got %+v", level, token)
		}
	}
}
