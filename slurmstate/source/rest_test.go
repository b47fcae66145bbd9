package source

import (
	"bufio"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"slurmbot/slurmstate"
)

const restToken = "eyJhbGciOiJIUzI1NiJ9.bWFkZS11cC1mb3ItdGVzdHM.c2lnbmF0dXJlLW1hZGUtdXA"

// slurmrestd serves what the lab's did, to one user with one token, and nothing else.
type slurmrestd struct {
	mu      sync.Mutex
	token   string
	replies map[string]string
	asked   []string
}

// labReply is a file that was captured from the lab with accounting.
func labReply(t *testing.T, name string) string {
	t.Helper()
	var text strings.Builder
	if err := (&savedFiles{}).open(t.Context(), "../internal/restjson/testdata/"+name, func(_ savedFile, r *bufio.Reader) error {
		_, err := io.Copy(&text, r)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func newSlurmrestd(t *testing.T, release string, version int) *slurmrestd {
	t.Helper()
	captured := func(kind string) string { return labReply(t, fmt.Sprintf("%s-%d-%s.json.gz", release, version, kind)) }
	s := &slurmrestd{token: restToken, replies: map[string]string{}}
	prefix := fmt.Sprintf("/slurm/v0.0.%d/", version)
	for i, reply := range strings.SplitAfter(captured("cluster"), "\n}") {
		if names := []string{"nodes", "partitions", "reservations", "diag", "conf"}; strings.TrimSpace(reply) != "" {
			s.replies[prefix+names[i]] = strings.TrimSpace(reply)
		}
	}
	s.replies[prefix+"jobs"], s.replies[prefix+"job/76"] = captured("jobs"), captured("jobs")
	s.replies[prefix+"job/80"] = `{"jobs":[],"errors":[{"error_number":2017}]}`
	s.replies[fmt.Sprintf("/slurmdb/v0.0.%d/job/80", version)] = captured("accounting")
	return s
}

func (s *slurmrestd) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, r.URL.Path)
	switch reply, found := s.replies[r.URL.Path]; {
	case r.Method != http.MethodGet || r.Header.Get("X-SLURM-USER-NAME") != "bot" || r.Header.Get("X-SLURM-USER-TOKEN") != s.token:
		http.Error(w, "Authentication failure", http.StatusUnauthorized)
	case !found:
		http.Error(w, "Unable find requested URL.", http.StatusNotFound)
	default:
		fmt.Fprint(w, reply)
	}
}

func (s *slurmrestd) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func openREST(t *testing.T, options REST) *Source {
	t.Helper()
	if options.User = "bot"; options.TokenFile == "" {
		options.Token = restToken
	}
	src, err := Open(Options{REST: &options})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	return src
}

func serveHTTP(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func saveFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRESTOverEachTransport(t *testing.T) {
	dir := t.TempDir()
	secure := httptest.NewTLSServer(newSlurmrestd(t, "26.05", 45))
	defer secure.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	socket := &httptest.Server{Listener: listener, Config: &http.Server{Handler: newSlurmrestd(t, "24.11", 42)}}
	socket.Start()
	defer socket.Close()

	for name, options := range map[string]REST{
		"http":  {URL: serveHTTP(t, newSlurmrestd(t, "22.05", 37)) + "/"},
		"https": {URL: secure.URL, CAFile: saveFile(t, filepath.Join(dir, "ca"), string(authority))},
		"unix":  {URL: "unix://" + listener.Addr().String()},
	} {
		s := mustRead(t, openREST(t, options))
		got := fmt.Sprint(len(s.Nodes), s.Partition("gpu") != nil, len(s.Reservations), s.Live, s.Queue.Coverage == slurmstate.AllJobs, s.Queue.Failure)
		if got != "12 true 2 true true <nil>" || (s.Settings != nil) != (name == "https") {
			t.Errorf("%s: got %s, settings %+v", name, got, s.Settings)
		}
	}
	if _, err := openREST(t, REST{URL: secure.URL}).Read(t.Context()); err == nil || !strings.Contains(err.Error(), "rest.ca_file") {
		t.Errorf("an unknown authority gave %v", err)
	}
}

func TestRESTFindsTheNewestVersionOnceAndAgainAfterAnUpgrade(t *testing.T) {
	server, older, upgraded := newSlurmrestd(t, "24.11", 41), newSlurmrestd(t, "24.11", 40), newSlurmrestd(t, "26.05", 44)
	for path, reply := range older.replies {
		server.replies[path] = reply
	}
	src := openREST(t, REST{URL: serveHTTP(t, server)})
	onlyAsks := func(version string) {
		mustRead(t, src)
		server.locked(func() { server.asked = nil })
		mustRead(t, src)
		server.locked(func() {
			if slices.ContainsFunc(server.asked, func(path string) bool { return !strings.Contains(path, version) }) {
				t.Errorf("asked %q, want only %s", server.asked, version)
			}
		})
	}
	onlyAsks("v0.0.41")
	server.locked(func() { server.replies = upgraded.replies })
	onlyAsks("v0.0.44")
}

func TestRESTRereadsARotatedToken(t *testing.T) {
	server, file := newSlurmrestd(t, "22.05", 38), filepath.Join(t.TempDir(), "jwt")
	src := openREST(t, REST{URL: serveHTTP(t, server), TokenFile: saveFile(t, file, restToken+"\n")})
	mustRead(t, src)
	server.locked(func() { server.token = "rotated" })
	if _, err := src.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "scontrol token") {
		t.Errorf("a stale token gave %v", err)
	}
	saveFile(t, file, "SLURM_JWT=rotated\n")
	mustRead(t, src)
}

func TestRESTFailuresAreClearAndKeepTheToken(t *testing.T) {
	elsewhere := serveHTTP(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	reply := func(status int, body string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) })
	}
	for want, handler := range map[string]http.Handler{
		"redirects":            http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect),
		"quotes the token":     reply(http.StatusOK, `{"errors":[{"description":"`+strings.Repeat("x", 170)+restToken+`"}]}`),
		"HTTP 502":             reply(http.StatusBadGateway, "<html>"+restToken),
		"none of the versions": reply(http.StatusNotFound, `{"detail":"not found"}`),
		"Unable to contact":    reply(http.StatusOK, `{"nodes":[],"errors":[{"error":"Unable to contact slurm controller"}]}`),
		"no node that can be":  reply(http.StatusOK, `{"nodes":[{}]}`),
	} {
		_, err := openREST(t, REST{URL: serveHTTP(t, handler)}).Read(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), restToken[:12]) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, url := range []string{"localhost:6820", "ftp://localhost", "https://bot:hunter2@localhost", "unix://relative"} {
		if _, err := Open(Options{REST: &REST{URL: url}}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}

func TestRESTNeverAsksForTooManyJobs(t *testing.T) {
	const prefix = "/slurm/v0.0.42/"
	counters := func(running int) string {
		return fmt.Sprintf(`{"statistics":{"jobs_pending":0,"jobs_running":%d}}`, running)
	}
	for name, test := range map[string]struct {
		diag, states string
		want         slurmstate.Coverage
	}{
		"by the counters":     {counters(3), "", slurmstate.TooManyJobs},
		"with the ended ones": {counters(0), `{"jobs":[{"job_id":"1"},{"job_id":"2"},{"job_id":"3"}]}`, slurmstate.TooManyJobs},
		"no counters":         {`{"statistics":{}}`, "", slurmstate.NoJobs},
		"no states":           {counters(0), `{"jobs":[],"errors":[{"error":"busy"}]}`, slurmstate.NoJobs},
	} {
		server := newSlurmrestd(t, "24.11", 42)
		server.replies[prefix+"diag"], server.replies[prefix+"jobs/state"] = test.diag, test.states
		src := openREST(t, REST{URL: serveHTTP(t, server), MaxJobs: 2})
		s, err := src.Read(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if s.Queue.Coverage != test.want || (s.Queue.Failure != nil) != (test.want == slurmstate.NoJobs) {
			t.Errorf("%s: coverage %v, failure %v", name, s.Queue.Coverage, s.Queue.Failure)
		}
		jobs, err := src.reader.job(t.Context(), s, slurmstate.JobID{Number: 76, Index: 3, Form: slurmstate.ArrayTask})
		if err != nil || len(jobs) != 1 || jobs[0].Label() != "76_[2-9]" {
			t.Errorf("%s: a single job gave %v, %v", name, jobs, err)
		}
		server.locked(func() {
			if slices.Contains(server.asked, prefix+"jobs") {
				t.Errorf("%s: all jobs were asked for", name)
			}
		})
	}
}

func TestRESTDoesNotTakeHiddenJobsForNone(t *testing.T) {
	server := newSlurmrestd(t, "24.11", 42)
	server.replies["/slurm/v0.0.42/jobs"] = `{"jobs":[]}`
	if got := mustRead(t, openREST(t, REST{URL: serveHTTP(t, server)})).Queue.Coverage; got != slurmstate.OwnJobs {
		t.Errorf("got coverage %v", got)
	}
}

func TestRESTFindsAForgottenJobInAccounting(t *testing.T) {
	server, id := newSlurmrestd(t, "24.11", 42), slurmstate.JobID{Number: 80}
	src := openREST(t, REST{URL: serveHTTP(t, server)})
	s := mustRead(t, src)
	if jobs, err := src.reader.job(t.Context(), s, id); len(jobs) > 0 || err != nil {
		t.Errorf("the controller gave %v, %v", jobs, err)
	}
	if jobs, err := src.reader.finishedJob(t.Context(), s, id); err != nil || len(jobs) != 1 || jobs[0].Exit.Value.Code != 7 {
		t.Errorf("accounting gave %v, %v", jobs, err)
	}
	server.locked(func() { delete(server.replies, "/slurmdb/v0.0.42/job/80") })
	if jobs, err := src.reader.finishedJob(t.Context(), s, id); len(jobs) > 0 || err != nil {
		t.Errorf("without the plugin, got %v, %v", jobs, err)
	}
}
