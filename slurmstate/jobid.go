package slurmstate

import (
	"fmt"
	"strconv"
	"strings"
)

// IDForm says what follows the number in a job id.
type IDForm uint8

// The forms of a job id.
const (
	PlainID      IDForm = iota // 61
	ArrayTask                  // 76_3
	HetComponent               // 74+0
)

// JobID is a job's id as users type it. It holds only numbers, so it is safe to hand to a command.
// The zero JobID names no job.
type JobID struct {
	Number uint32
	Index  uint32
	Form   IDForm
}

// ParseJobID reads 61, 76_3 or 74+0.
func ParseJobID(text string) (JobID, error) {
	number, index, form := text, "0", PlainID
	if at := strings.IndexAny(text, "_+"); at >= 0 {
		number, index, form = text[:at], text[at+1:], ArrayTask
		if text[at] == '+' {
			form = HetComponent
		}
	}
	n, numberErr := strconv.ParseUint(number, 10, 32)
	i, indexErr := strconv.ParseUint(index, 10, 32)
	if numberErr != nil || indexErr != nil || n == 0 {
		return JobID{}, fmt.Errorf("%.40q is not a job id such as 61, 76_3 or 74+0", text)
	}
	return JobID{Number: uint32(n), Index: uint32(i), Form: form}, nil
}

// String writes what ParseJobID reads.
func (id JobID) String() string {
	number := strconv.FormatUint(uint64(id.Number), 10)
	switch id.Form {
	case ArrayTask:
		return number + "_" + strconv.FormatUint(uint64(id.Index), 10)
	case HetComponent:
		return number + "+" + strconv.FormatUint(uint64(id.Index), 10)
	default:
		return number
	}
}
