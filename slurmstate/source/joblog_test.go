package source_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// madeUpLog is in sacct's form. Only its last row shows that the day could not be a month.
const madeUpLog = `JobIDRaw|User|Account|Partition|QOS|Submit|Eligible|Start|End|Timelimit|ReqTRES|State
70|alice|physics|gpu|normal|2026-12-01T21:56:42|2026-12-01T21:56:42|2026-12-01T21:56:43|2026-12-02T09:05:00|1-00:05:00|cpu=4,gres/gpu:a100=2,gres/gpu=2,mem=2G,node=1|COMPLETED
71|bob|physics|cpu|high|2026-12-02T08:00:00|2026-12-02T08:00:00|None|2026-12-02T08:30:00|UNLIMITED|cpu=1,node=1|CANCELLED by 1001
72|bob|physics|cpu,gpu|normal|2026-12-29T08:00:00|2026-12-29T08:00:00|Unknown|Unknown|Partition_Limit|cpu=2,node=2|PENDING
`

const readLog = `70 alice gpu normal COMPLETED 1796162202 1796162203 1796202300 24h5m0s {1 4 {2G true} [{a100 2}] false}
71 bob cpu high CANCELLED 1796198400 0 1796200200 unlimited {1 1 {0M false} [] false}
72 bob cpu,gpu normal PENDING 1798531200 0 0 0s {2 2 {0M false} [] false}
`

func readJobLog(text string) (string, error) {
	var read strings.Builder
	err := source.ReadJobLog(strings.NewReader(text), time.UTC, func(j *slurmstate.Job) {
		limit := strings.Replace(j.TimeLimit.Value.String(), slurmstate.Unlimited.String(), "unlimited", 1)
		fmt.Fprintln(&read, j.ID, j.User, j.Partition, j.QOS, j.State, max(0, j.Eligible.Unix()), max(0, j.Started.Unix()), max(0, j.Ends.Unix()), limit, j.Size)
	})
	return read.String(), err
}

func withCells(separator string, edit func(cells []string) []string) (text string) {
	for line := range strings.Lines(madeUpLog) {
		text += strings.Join(edit(strings.Split(strings.TrimSpace(line), "|")), separator) + "\n"
	}
	return text
}

func withTimes(spell func(time.Time) string) string {
	return regexp.MustCompile(`2026-[\dT:-]+`).ReplaceAllStringFunc(madeUpLog, func(text string) string {
		t, _ := time.Parse("2006-01-02T15:04:05", text)
		return spell(t)
	})
}

func withLayout(layout string) string {
	return withTimes(func(t time.Time) string { return t.Format(layout) })
}

func TestAJobLogIsReadAsPeopleSaveIt(t *testing.T) {
	header, rows, _ := strings.Cut(madeUpLog, "\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(madeUpLog)
	for name, text := range map[string]string{
		"as it is":   madeUpLog,
		"BOM, CRLF":  "\uFEFF" + strings.ReplaceAll(madeUpLog, "\n", "\r\n"),
		"UTF-16":     utf16,
		"--parsable": strings.ReplaceAll(madeUpLog, "\n", "|\n"),
		"tabs":       strings.ReplaceAll(madeUpLog, "|", "\t"),
		"semicolons": strings.ReplaceAll(madeUpLog, "|", ";") + ";;;;;;;;;;;\n",
		"commas":     regexp.MustCompile(`(?m)[^|\n]*,[^|\n]*|\|`).ReplaceAllStringFunc(madeUpLog, func(s string) string { return map[bool]string{true: ",", false: `"` + s + `"`}[s == "|"] }),
		"lower case": strings.ToLower(header) + "\n" + rows,
		"JobID":      strings.Replace(madeUpLog, "JobIDRaw", "JobID", 1),
		"reordered":  withCells(" | ", func(c []string) []string { return append(append(c[5:], `a "b`), c[:5]...) }),
		"a terminal": "$ " + source.JobLogCommand + "\nWaits, December\n\n" + strings.ReplaceAll(madeUpLog, "\n", "\n\n") + header + "\n[alice@login ~]$ \n",
		"steps":      strings.Replace(madeUpLog, "\n71|", "\n70.batch||physics|||||||||COMPLETED\n70.0||physics|||||||||COMPLETED\n71|", 1),
		"data frame": regexp.MustCompile(`(?m)^7\d`).ReplaceAllString(madeUpLog, "$0.0"),
		"spaces":     withLayout(time.DateTime),
		"zoned":      withTimes(func(t time.Time) string { return t.In(time.FixedZone("", 3600)).Format(time.RFC3339) }),
		"American":   withLayout("1/2/06 3:04:05 PM"),
		"British":    withLayout("02/01/2006 15:04:05"),
		"German":     withLayout("02.01.2006 15:04:05"),
		"named":      withLayout("Jan 2, 2006 15:04:05"),
		"Unix":       withTimes(func(t time.Time) string { return fmt.Sprint(t.Unix()) }),
		"serial":     withTimes(func(t time.Time) string { return fmt.Sprintf("%.8f", 25569+float64(t.Unix())/86400) }),
	} {
		if got, err := readJobLog(text); got != readLog || err != nil {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}

func TestAJobLogThatCannotBeReadSaysWhy(t *testing.T) {
	header, rows, _ := strings.Cut(madeUpLog, "\n")
	for _, c := range [][2]string{
		{"", "empty"},
		{header, "no jobs"},
		{rows, "without -n"},
		{"Dear all,\nthe cluster is down.\n", "not sacct's output"},
		{strings.Repeat("x", 2<<20), "limit of 1 MiB"},
		{strings.ReplaceAll(madeUpLog, "|", "   "), "--parsable2"},
		{strings.Replace(madeUpLog, "Eligible", "Comment", 1), "lacks the column Eligible"},
		{withCells("|", func(c []string) []string { return c[:9] }), "lacks the columns Timelimit, ReqTRES, State"},
		{madeUpLog[:len(madeUpLog)-50], "line 4 has 8 columns"},
		{strings.ReplaceAll(withLayout("02/01/2006 15:04:05"), "29/", "03/"), `line 2: "01/12/2026 21:56:42" could have the day or the month first`},
		{withLayout(time.DateOnly), `line 2: Eligible is "2026-12-01"`},
		{strings.Replace(madeUpLog, "UNLIMITED", "0.5", 1), `line 3: Timelimit is "0.5"`},
		{strings.Replace(madeUpLog, "cpu=1,", "cpu=many,", 1), "line 3: ReqTRES"},
		{strings.Replace(madeUpLog, "71|", "#REF!|", 1), "line 3: \"#REF!\" is not a job id"},
	} {
		if _, err := readJobLog(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("the error is %v, want %q", err, c[1])
		}
	}
}
