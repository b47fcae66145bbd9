package source_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

const (
	promToken   = "made-up-prometheus-token"
	noMetrics   = `{"status":"success","data":[]}`
	someMetrics = `{"status":"success","data":["DCGM_FI_DEV_GPU_UTIL"]}`
)

func readGPUUse(t *testing.T, options source.Prometheus) *slurmstate.GPUUse {
	t.Helper()
	src, err := source.Open(source.Options{From: []string{"../../testdata/lab/24.11"}, Prometheus: &options})
	if err != nil {
		t.Fatal(err)
	}
	defer src.Close() //nolint:errcheck // it was only read
	snapshot, err := src.Read(t.Context())
	if err != nil || len(snapshot.Nodes) != 12 {
		t.Fatalf("Prometheus has spoilt the read of Slurm: %v", err)
	}
	return snapshot.GPUUse
}

func TestPrometheusIsGivenItsCredentials(t *testing.T) {
	var got atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got.Store(r.Header.Get("Authorization"))
		fmt.Fprint(w, noMetrics)
	}))
	defer server.Close()
	ca, token := filepath.Join(t.TempDir(), "ca.pem"), filepath.Join(t.TempDir(), "token")
	for path, text := range map[string][]byte{ca: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), token: []byte("sesame\r\n")} {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for want, options := range map[string]source.Prometheus{"": {}, "Bearer sesame": {Token: "sesame"}, "Basic Ym90OnNlc2FtZQ==": {User: "bot", TokenFile: token}} {
		options.URL, options.CAFile = server.URL, ca
		if use := readGPUUse(t, options); !use.Read() || got.Load() != want {
			t.Errorf("sent %q, want %q: %v", got.Load(), want, use.Failure)
		}
	}
	if use := readGPUUse(t, source.Prometheus{URL: server.URL}); !strings.Contains(fmt.Sprint(use.Failure), "prometheus.ca_file") {
		t.Errorf("an unknown authority gives %v", use.Failure)
	}
}

func TestABadAnswerFromPrometheusIsAFailureThatQuotesNoSecret(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusUnauthorized, promToken, "did not accept the credentials"},
		{http.StatusForbidden, promToken, "did not accept the credentials"},
		{http.StatusFound, "", "redirects"},
		{http.StatusNotFound, "", "no Prometheus API"},
		{http.StatusBadGateway, promToken, "502"},
		{http.StatusUnprocessableEntity, `{"status":"error","errorType":"execution","error":"too many samples"}`, "too many samples"},
		{http.StatusBadRequest, `{"status":"error","errorType":"bad_data","error":"who is ` + promToken[5:] + `"}`, "quotes the token"},
		{http.StatusOK, promToken, "not Prometheus's JSON"},
		{http.StatusOK, "", "not Prometheus's JSON"},
		{http.StatusOK, `{}`, "not Prometheus's JSON"},
		{http.StatusOK, `{"status":"success","data":{"resultType":"matrix","result":[null]}}`, "not Prometheus's JSON"},
		{http.StatusOK, `{"status":"success","data":{"resultType":"scalar","result":[1,"0"]}}`, "not Prometheus's JSON"},
		{http.StatusOK, `{"status":"success","data":{"resultType":"matrix","result":[]},"warnings":["a store is down"]}`, "partial: a store is down"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/values") {
				fmt.Fprint(w, someMetrics)
				return
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		use := readGPUUse(t, source.Prometheus{URL: server.URL, Token: promToken})
		if why := fmt.Sprint(use.Failure); use.Read() || !strings.Contains(why, c.want) || strings.Contains(why, "prometheus-token") {
			t.Errorf("%d %s gives %q, want %q", c.status, c.body, why, c.want)
		}
		server.Close()
	}
}

func TestAnEndlessAnswerFromPrometheusIsCutOff(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for blanks := []byte(strings.Repeat(" ", 1<<20)); ; {
			if _, err := w.Write(blanks); err != nil {
				return
			}
		}
	}))
	defer server.Close()
	if use := readGPUUse(t, source.Prometheus{URL: server.URL}); !strings.Contains(fmt.Sprint(use.Failure), "over 128 MiB") {
		t.Errorf("got %v", use.Failure)
	}
}
