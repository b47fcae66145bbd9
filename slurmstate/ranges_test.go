package slurmstate

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// checkSeeded tries the same cases at each run, unless -rapid.seed asks for others.
func checkSeeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func TestParseRanges(t *testing.T) {
	for text, want := range map[string][]int{"": {}, "7": {7}, "0-2,12": {0, 1, 2, 12}, "1-8:3": {1, 4, 7}} {
		got, err := ParseRanges(text)
		if err != nil || !slices.Equal(got.Ints(), want) || got.Len() != len(want) || got.String() != text {
			t.Errorf("ParseRanges(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"112,115-", "3-1", "1,", "-1", "1-4:0", "N/A", "+1", "99999999999"} {
		if got, err := ParseRanges(text); err == nil {
			t.Errorf("ParseRanges(%q) = %v, want an error", text, got)
		}
	}
}

func TestRangesHoldTheIntegersThatTheyAreMadeOf(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		ints := rapid.SliceOfDistinct(rapid.IntRange(0, 40), rapid.ID).Draw(t, "ints")
		slices.Sort(ints)
		ranges, err := ParseRanges(RangesOf(ints).String())
		if err != nil || !slices.Equal(ranges.Ints(), ints) {
			t.Fatalf("got %v, %v", ranges, err)
		}
		if n := rapid.IntRange(-1, 41).Draw(t, "n"); ranges.Contains(n) != slices.Contains(ints, n) {
			t.Fatalf("%v is wrong about %d", ranges, n)
		}
	})
}
