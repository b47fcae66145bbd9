package slurmstate

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExpandHostlist(t *testing.T) {
	for list, want := range map[string]string{
		"":                "",
		"r2-[08-11]":      "r2-08 r2-09 r2-10 r2-11",
		"head,w[9-10],x3": "head w9 w10 x3",
		"foo0[09-10,7]":   "foo009 foo010 foo07",
		"n[1-2]-ib":       "n1-ib n2-ib",
		"r[1-2]n[01-02]":  "r1n01 r1n02 r2n01 r2n02",
		",a,,b,":          "a b",
	} {
		if got, err := ExpandHostlist(list); err != nil || strings.Join(got, " ") != want {
			t.Errorf("ExpandHostlist(%q) = %q, %v; want %s", list, got, err, want)
		}
	}
}

func TestExpandHostlistRefuses(t *testing.T) {
	for list, want := range map[string]string{
		"n[1-":                      "a [ has no ]",
		"n1]":                       "a ] has no [",
		"n[]":                       "not a number",
		"n[5-1]":                    "rising range",
		"n[1-9:2]":                  "rising range",
		"n[[1]]":                    "not a number",
		"n[0-2147483647]":           "limit of 200000",
		"a[1-999]b[1-999]c[1-999]":  "limit of 200000",
		"a[1-150000],b[1-150000]":   "limit of 200000",
		strings.Repeat("n", 256):    "limit of 255 bytes",
		strings.Repeat("[1]", 1000): "limit of 255 bytes",
	} {
		if got, err := ExpandHostlist(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ExpandHostlist(%.30q) = %d names, %v; want %q", list, len(got), err, want)
		}
	}
}

func TestCompressHostlist(t *testing.T) {
	for names, want := range map[string]string{
		"":                     "",
		"n1":                   "n1",
		"c-0-02 c-0-03 c-0-04": "c-0-[02-04]",
		"w9 w10 w12 head":      "w[9-10,12],head",
		"n09 n9 n010":          "n[09,9,010]",
	} {
		if got := CompressHostlist(strings.Fields(names)); got != want {
			t.Errorf("CompressHostlist(%s) = %q, want %q", names, got, want)
		}
	}
}

func TestHostlistsSurviveARoundTrip(t *testing.T) {
	name := rapid.StringMatching(`(n|gpu-|r2n)(0{0,2}(8|9|10|11|99|100)|[0-9]{0,12})(-ib)?`)
	checkSeeded(t, func(t *rapid.T) {
		names := rapid.SliceOf(name).Draw(t, "names")
		list := CompressHostlist(names)
		if got, err := ExpandHostlist(list); err != nil || !slices.Equal(got, names) {
			t.Fatalf("%q expands to %q, %v", list, got, err)
		}
	})
}

func FuzzHostlist(f *testing.F) {
	f.Add("head,r2-[08-11,3],n[1-4]x[1-2]-ib")
	f.Fuzz(func(t *testing.T, list string) {
		names, err := ExpandHostlist(list)
		if err != nil || len(names) > 1000 {
			return
		}
		if again, err := ExpandHostlist(CompressHostlist(names)); err != nil || !slices.Equal(again, names) {
			t.Errorf("%q gives %q, and then %q, %v", list, names, again, err)
		}
	})
}
