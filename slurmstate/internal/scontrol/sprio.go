package scontrol

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"slurmbot/slurmstate"
)

// PriorityFormat is what ReadPriority wants of sprio: the priority, and then what each factor adds.
const PriorityFormat = "--format=%Y|%A|%B|%F|%J|%P|%Q|%N|%S|%T"

// priorityFactors are in the format's order.
var priorityFactors = []string{
	slurmstate.FactorAge, slurmstate.FactorAssociation, slurmstate.FactorFairShare, slurmstate.FactorJobSize,
	slurmstate.FactorPartition, slurmstate.FactorQOS, slurmstate.FactorNice, slurmstate.FactorSite, slurmstate.FactorTRES,
}

// ReadPriority reads sprio's rows for one job, and returns the factors that add anything to the highest: a job has
// one row for each of its partitions. It is nil where there is no row.
func ReadPriority(r io.Reader) (parts []slurmstate.PriorityPart, err error) {
	highest := -1.0
	_, err = eachLine(r, func(line []byte) error {
		cells := strings.Split(strings.ReplaceAll(string(line), " ", ""), "|")
		total := decimal(cells[0])
		if len(cells) != 1+len(priorityFactors) || !total.Known || total.Value <= highest {
			return nil
		}
		highest, parts = total.Value, []slurmstate.PriorityPart{}
		for i, factor := range priorityFactors {
			points, err := sumOf(cells[1+i])
			if err != nil {
				return errors.New("a job's " + factor + " cannot be read")
			}
			if factor == slurmstate.FactorNice {
				points = -points
			}
			if points != 0 {
				parts = append(parts, slurmstate.PriorityPart{Factor: factor, Points: points})
			}
		}
		return nil
	})
	return parts, err
}

// sumOf reads a number, or adds up a list such as cpu=12,gres/gpu=30.
func sumOf(cell string) (sum float64, err error) {
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == ',' }) {
		n, err := strconv.ParseFloat(item[strings.IndexByte(item, '=')+1:], 64)
		if err != nil {
			return 0, err
		}
		sum += n
	}
	return sum, nil
}
