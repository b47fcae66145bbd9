package slurmstate

import "testing"

func TestParseJobID(t *testing.T) {
	for text, want := range map[string]JobID{
		"61": {Number: 61}, "76_0": {76, 0, ArrayTask}, "74+1": {74, 1, HetComponent}, "4294967295": {Number: 1<<32 - 1},
	} {
		if got, err := ParseJobID(text); err != nil || got != want || got.String() != text {
			t.Errorf("ParseJobID(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "0", "-1", "+1", "61_", "61_2_3", "61.0", "76_[1-2]", "4294967296", "61;id", " 61", "٦١"} {
		if got, err := ParseJobID(text); err == nil {
			t.Errorf("ParseJobID(%q) = %v, want an error", text, got)
		}
	}
}
