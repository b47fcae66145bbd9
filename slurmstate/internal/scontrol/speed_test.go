package scontrol

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkReadJobs(b *testing.B) {
	var dump strings.Builder
	record := sealed(record61(b))
	for i := range 50_000 {
		dump.WriteString(strings.NewReplacer("JobId=61", fmt.Sprint("JobId=", i+1), "junogpu", fmt.Sprint("n", i%2500, "-")).Replace(record))
	}
	b.SetBytes(int64(dump.Len()))
	b.ReportAllocs()
	for b.Loop() {
		readJobs(b, dump.String(), testSecret)
	}
}

func BenchmarkReadNodes(b *testing.B) {
	var dump strings.Builder
	twelve := captured(b, "24.11", "nodes")
	for i := range 5000 / 12 {
		dump.WriteString(strings.ReplaceAll(twelve, "NodeName=", fmt.Sprint("NodeName=r", i, "-")))
	}
	b.SetBytes(int64(dump.Len()))
	b.ReportAllocs()
	for b.Loop() {
		readCluster(b, dump.String())
	}
}
