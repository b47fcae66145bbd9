package history

import (
	"encoding/csv"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"slurmbot/slurmstate"
)

func TestExportHasARowForEachJobAndNode(t *testing.T) {
	r, job := newRig(t), job61(noon)
	r.Reader = NewReader(r.store, time.FixedZone("", 3600))
	bare := running(62, "bob", minute(40), share("c-0-02", 12, 0), share("c-0-03", 12, 0))
	bare.Shares = nil
	r.poll(minute(1), job)
	r.poll(minute(50), ended(job, minute(30)), bare)
	const first = "lab,61,61,0,wrap,alice,users,physics,normal,gpu,COMPLETED,0,0,2026-03-10T12:59:59+01:00,2026-03-10T13:00:00+01:00," +
		"2026-03-10T13:30:00+01:00,,,1800,0,2,26,8,true,"
	const second = "lab,62,62,0,wrap,bob,users,physics,normal,gpu,RUNNING,,,2026-03-10T13:39:59+01:00,2026-03-10T13:40:00+01:00," +
		",2026-03-10T13:50:00+01:00,,600,0,2,24,0,false,"
	r.equal([]string{csvHeader, first + "junogpu001,24,24000,4,gpu:v100:4(IDX:0-3),", first + "junogpu002,2,2000,4,gpu:v100:4(IDX:0-3),",
		second + "c-0-02,,,,,", second + "c-0-03,,,,,", ""}, strings.Split(r.export(ExportOptions{}), "\n"))

	r.equal([]gpusOfRow{{"v100", 4, []int{0, 1, 2, 3}}}, r.rows(ExportOptions{Until: minute(40)})[1].GPUs)
	r.equal(2, len(r.rows(ExportOptions{Until: minute(40)})))
	r.equal("62", r.rows(ExportOptions{Since: minute(31)})[0].JobID)
	r.equal(0, len(r.rows(ExportOptions{Since: minute(51)})))
	if err := r.Export(t.Context(), io.Discard, ExportOptions{Cluster: "lap"}); err == nil || !strings.Contains(err.Error(), "lab") {
		t.Errorf("an unknown cluster gave %v", err)
	}
}

func TestCSVAndJSONHaveTheSameColumns(t *testing.T) {
	var keys []string
	for field := range reflect.TypeFor[exportRow]().Fields() {
		keys = append(keys, field.Tag.Get("json"))
	}
	if got := strings.Join(keys, ","); got != csvHeader {
		t.Errorf("JSON has %s", got)
	}
}

func TestCellsStayText(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "＝1": "'＝1", "1-3": "'1-3", "007": "'007",
		"a;=1+1": "a;'=1+1", "a,\"b\"\n=1": "a,\"b\" =1", "træning": "træning", "a\x1b[2J": "a\uFFFD[2J",
	} {
		r, job := newRig(t), job61(noon)
		job.Name, job.Account = name, name
		r.poll(minute(1), job)
		records, err := csv.NewReader(strings.NewReader(r.export(ExportOptions{}))).ReadAll()
		r.must(err)
		r.equal([]string{want, want}, []string{records[1][4], records[1][7]})
		r.equal(name, r.rows(ExportOptions{})[0].Name)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestExportLetsTheDaemonWriteAndReportsAFailedOutput(t *testing.T) {
	r := newRig(t)
	var jobs []slurmstate.Job
	for number := range uint32(2*batchSize + 1) {
		jobs = append(jobs, task(1, number, number+1, noon))
	}
	r.poll(minute(1), jobs...)
	r.equal(len(jobs), len(r.rows(ExportOptions{})))

	closed := errors.New("the pipe is closed")
	err := r.Export(t.Context(), writerFunc(func([]byte) (int, error) {
		r.poll(minute(2), jobs[1:]...) // would wait for ever if the export held the store
		return 0, closed
	}), ExportOptions{})
	if !errors.Is(err, closed) {
		t.Errorf("got %v", err)
	}
}

func TestParsePeriod(t *testing.T) {
	now := noon.In(time.FixedZone("", 3600))
	for text, want := range map[string]time.Time{
		"": {}, "2d": minute(-2880), "90m": minute(-90), "2026-03-10": minute(-13 * 60), "2026-03-10T12:30": minute(-30), "2026-03-10T12:30:00Z": minute(30),
	} {
		if got, _, err := ParsePeriod(text, "", now); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v, %v; want %v", text, got, err, want)
		}
	}
	for _, bad := range [][2]string{{"yesterday", ""}, {"30", ""}, {"", "-1h"}, {"2026-02-30", ""}, {"1d", "2d"}} {
		if _, _, err := ParsePeriod(bad[0], bad[1], now); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
