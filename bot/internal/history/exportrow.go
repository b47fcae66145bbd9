package history

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

type (
	maybeText  = slurmstate.Optional[string]
	maybeCount = slurmstate.Optional[int]
)

// exportRow is one run on one node. Its keys are also the CSV's columns, and scripts depend on both.
type exportRow struct {
	Cluster          string      `json:"cluster"`
	JobID            string      `json:"job_id"`
	JobNumber        uint32      `json:"job_number"`
	Restarts         int32       `json:"restarts"`
	Name             string      `json:"name"`
	User             string      `json:"user"`
	Group            string      `json:"group"`
	Account          string      `json:"account"`
	QOS              string      `json:"qos"`
	Partition        string      `json:"partition"`
	State            maybeText   `json:"state"`
	ExitCode         maybeCount  `json:"exit_code"`
	ExitSignal       maybeCount  `json:"exit_signal"`
	Submitted        maybeText   `json:"submitted"`
	Started          maybeText   `json:"started"`
	Ended            maybeText   `json:"ended"`
	LastSeen         maybeText   `json:"last_seen"`
	EndedBy          maybeText   `json:"ended_by"`
	RunSeconds       int         `json:"run_seconds"`
	SuspendedSeconds int         `json:"suspended_seconds"`
	JobNodes         int         `json:"job_nodes"`
	JobCPUs          int         `json:"job_cpus"`
	JobGPUs          maybeCount  `json:"job_gpus"`
	SplitSeen        bool        `json:"split_seen"`
	Node             maybeText   `json:"node"`
	CPUs             maybeCount  `json:"cpus"`
	MemoryMiB        maybeCount  `json:"memory_mib"`
	GPUCount         maybeCount  `json:"gpu_count"`
	GPUs             []gpusOfRow `json:"gpus"`
	GRES             []gresOfRow `json:"other_gres"`
}

const csvHeader = "cluster,job_id,job_number,restarts,name,user,group,account,qos,partition,state,exit_code,exit_signal," +
	"submitted,started,ended,last_seen,ended_by,run_seconds,suspended_seconds,job_nodes,job_cpus,job_gpus,split_seen," +
	"node,cpus,memory_mib,gpu_count,gpus,other_gres"

type gpusOfRow struct {
	Type    string `json:"type"`
	Count   int    `json:"count"`
	Indices []int  `json:"indices"`
}

type gresOfRow struct {
	Name  string                     `json:"name"`
	Type  string                     `json:"type"`
	Count slurmstate.Optional[int64] `json:"count"`
}

func runRow(run *store.Run, zone *time.Location) exportRow {
	moment := func(t time.Time) maybeText { return slurmstate.KnownIf(t.In(zone).Format(time.RFC3339), !t.IsZero()) }
	row := exportRow{
		Cluster: run.Cluster, JobID: run.ID.String(), JobNumber: run.Number, Restarts: run.Restarts,
		Name: run.Name, User: run.User, Group: run.Group, Account: run.Account, QOS: run.QOS, Partition: run.Partition,
		State:      slurmstate.KnownIf(string(run.State), run.State != stateUnseen),
		ExitCode:   slurmstate.KnownIf(int(run.Exit.Value.Code), run.Exit.Known),
		ExitSignal: slurmstate.KnownIf(int(run.Exit.Value.Signal), run.Exit.Known),
		Submitted:  moment(run.Submitted), Started: moment(run.Started),
		RunSeconds: int(secondsRun(run, run.Started, run.Ends)), SuspendedSeconds: int(run.Suspended / time.Second),
		JobNodes: run.Size.Nodes, JobCPUs: run.Size.CPUs, JobGPUs: slurmstate.KnownIf(run.Size.TotalGPUs(), !run.Size.GPUsUnknown),
		SplitSeen: run.SplitSeen,
	}
	if run.EndedBy.Equal(run.Ends) {
		row.Ended = moment(run.Ends)
	} else {
		row.LastSeen, row.EndedBy = moment(run.Ends), moment(run.EndedBy)
	}
	return row
}

func (row *exportRow) setShare(run *store.Run, share slurmstate.Share) {
	row.Node, row.CPUs = slurmstate.UnlessZero(share.Node), share.CPUs
	row.MemoryMiB = slurmstate.KnownIf(int(share.Memory.Value), share.Memory.Known)
	row.GPUCount, row.GPUs, row.GRES = maybeCount{}, nil, nil
	if !run.SplitSeen {
		return
	}
	row.GPUCount, row.GPUs, row.GRES = slurmstate.Some(heldGPUs([]slurmstate.Share{share})), []gpusOfRow{}, []gresOfRow{}
	for _, held := range share.GPUs {
		gpus := gpusOfRow{Type: held.Type, Count: held.Count}
		if len(held.Indices) > 0 {
			gpus.Indices = held.Indices.Ints()
		}
		row.GPUs = append(row.GPUs, gpus)
	}
	for _, held := range share.GRES {
		row.GRES = append(row.GRES, gresOfRow{held.Name, held.Type, held.Count})
	}
}

func (row *exportRow) cells() []string {
	return []string{textCell(row.Cluster), row.JobID, fmt.Sprint(row.JobNumber), fmt.Sprint(row.Restarts), textCell(row.Name),
		textCell(row.User), textCell(row.Group), textCell(row.Account), textCell(row.QOS), textCell(row.Partition),
		textCell(cell(row.State)), cell(row.ExitCode), cell(row.ExitSignal), cell(row.Submitted), cell(row.Started), cell(row.Ended),
		cell(row.LastSeen), cell(row.EndedBy), strconv.Itoa(row.RunSeconds), strconv.Itoa(row.SuspendedSeconds),
		strconv.Itoa(row.JobNodes), strconv.Itoa(row.JobCPUs), cell(row.JobGPUs), strconv.FormatBool(row.SplitSeen),
		textCell(cell(row.Node)), cell(row.CPUs), cell(row.MemoryMiB), cell(row.GPUCount), textCell(gpusCell(row.GPUs)), textCell(gresCell(row.GRES))}
}

func cell[T comparable](figure slurmstate.Optional[T]) string {
	if !figure.Known {
		return ""
	}
	return fmt.Sprint(figure.Value)
}

// gpusCell uses Slurm's notation, gpu:v100:4(IDX:0-3). A bare 1-3 would become a date in a spreadsheet.
func gpusCell(all []gpusOfRow) string {
	parts := make([]string, len(all))
	for i, gpus := range all {
		if parts[i] = gresNotation("gpu", gpus.Type, strconv.Itoa(gpus.Count)); len(gpus.Indices) > 0 {
			parts[i] += "(IDX:" + slurmstate.RangesOf(gpus.Indices).String() + ")"
		}
	}
	return strings.Join(parts, ",")
}

func gresCell(all []gresOfRow) string {
	parts := make([]string, len(all))
	for i, gres := range all {
		parts[i] = gresNotation(gres.Name, gres.Type, cell(gres.Count))
	}
	return strings.Join(parts, ",")
}

func gresNotation(name string, parts ...string) string {
	for _, part := range parts {
		if part != "" {
			name += ":" + part
		}
	}
	return name
}

// Where the decimal sign is a comma, spreadsheets begin a new cell at each semicolon.
var formulaAfterSemicolon = regexp.MustCompile(`;([\s"]*[-=+@＝＋－＠])`)

// textCell puts an apostrophe before whatever a spreadsheet could take for a formula, a number or a date.
func textCell(text string) string {
	if text = chat.Clean(text); strings.Contains(text, ";") {
		text = formulaAfterSemicolon.ReplaceAllString(text, ";'$1")
	}
	if first, _ := utf8.DecodeRuneInString(text); text != "" && !unicode.IsLetter(first) {
		return "'" + text
	}
	return text
}

// rowSource hands each row to write, and stops at the first error.
type rowSource func(write func(*exportRow) error) error

func writeCSV(w io.Writer, rows rowSource) error {
	out := csv.NewWriter(w)
	_ = out.Write(strings.Split(csvHeader, ",")) // the writer keeps its error for the end
	if err := rows(func(row *exportRow) error { return out.Write(row.cells()) }); err != nil {
		return err
	}
	out.Flush()
	return out.Error()
}

// writeJSON writes one array, with a row on each line.
func writeJSON(w io.Writer, rows rowSource) error {
	out := bufio.NewWriter(w)
	before, end := "[", "[]\n"
	err := rows(func(row *exportRow) error {
		text, err := json.Marshal(row)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(out, "%s\n%s", before, text)
		before, end = ",", "\n]\n"
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprint(out, end)
	return out.Flush()
}
