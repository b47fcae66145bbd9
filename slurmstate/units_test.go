package slurmstate

import (
	"encoding/json"
	"testing"
)

func TestMiBRoundsForReading(t *testing.T) {
	for size, want := range map[MiB]string{0: "0M", 999: "999M", 1000: "1G", 1500: "1.5G", 992000: "969G", 3960000: "3.8T"} {
		if got := size.String(); got != want {
			t.Errorf("%d MiB = %s, want %s", int64(size), got, want)
		}
	}
}

func TestUnknownIsNullInJSON(t *testing.T) {
	const text = "[0,null]"
	var figures []Optional[int]
	if err := json.Unmarshal([]byte(text), &figures); err != nil || figures[0] != Some(0) || figures[1].Known {
		t.Fatalf("read %v, %v", figures, err)
	}
	if got, err := json.Marshal(figures); err != nil || string(got) != text {
		t.Errorf("wrote %s, %v", got, err)
	}
}
