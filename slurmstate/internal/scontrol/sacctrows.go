package scontrol

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Every release from 20.11 knows the first fields. GPUs come from TRES, as AllocGRES is a fatal error.
const (
	commonFields = "JobID,JobIDRaw,User,UID,Group,Account,QOS,Partition,Reservation,State,ExitCode,DerivedExitCode," +
		"Submit,Eligible,Start,End,ElapsedRaw,Suspended,Timelimit,NodeList,AllocTRES,ReqTRES,TotalCPU,TRESUsageInTot,WorkDir,JobName"
	newerFields = "FailedNode,StdOut,StdErr,Restarts"
)

// AccountingFields lists the fields to ask for, given what `sacct --helpformat` prints. An unknown one fails the whole call.
func AccountingFields(helpformat string) []string {
	known := strings.Fields(helpformat)
	newer := slices.DeleteFunc(strings.Split(newerFields, ","), func(name string) bool { return !slices.Contains(known, name) })
	return append(strings.Split(commonFields, ","), newer...)
}

// Accounting is the form of sacct's output. sacct escapes neither newlines nor its delimiter, so each field ends with
// a secret that no job's text can hold.
type Accounting struct {
	Fields []string
	Secret string
}

// Delimiter is what ends each field.
func (a Accounting) Delimiter() string { return "|" + a.Secret + "|" }

// Args are the options that make sacct print each run and its steps in this form.
func (a Accounting) Args() []string {
	return []string{
		"--local", "--allusers", "--duplicates", "--noheader", "--parsable", "--noconvert", "--delimiter=" + a.Delimiter(),
		"--format=" + strings.Join(a.Fields, ","),
	}
}

// maxRow is far above a job's name, its paths and the list of a few thousand nodes.
const maxRow = 4 << 20

var errOtherFields = errors.New("the output does not have the fields that were asked for")

// Rows visits the values of each row, which share their memory with the whole row. The slice is used again.
func (a Accounting) Rows(r io.Reader, visit func(values []string) error) error {
	delimiter := a.Delimiter()
	mark := []byte(delimiter)
	rows := bufio.NewScanner(r)
	rows.Buffer(make([]byte, 64<<10), maxRow)
	rows.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := 0
		for range a.Fields {
			at := bytes.Index(data[end:], mark)
			if at < 0 {
				if atEOF && len(bytes.TrimSpace(data)) > 0 {
					return 0, nil, errOtherFields
				}
				return 0, nil, nil
			}
			end += at + len(mark)
		}
		return end, data[:end], nil
	})
	values := make([]string, len(a.Fields))
	for rows.Scan() {
		row := strings.TrimLeft(rows.Text(), "\r\n")
		for i := range values {
			values[i], row, _ = strings.Cut(row, delimiter)
		}
		if err := visit(values); err != nil {
			return err
		}
	}
	if errors.Is(rows.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w, or a row is larger than the limit of %d MiB", errOtherFields, maxRow>>20)
	}
	return rows.Err()
}
