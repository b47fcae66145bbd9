package restjson

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// Slurm's markers for "not set" and "no limit", which some versions let through as plain numbers.
const (
	noValue32  = 0xfffffffe
	infinite32 = 0xffffffff
	noValue64  = -2
	infinite64 = -1
)

// number is a figure in any of its forms: 5, null, "Infinity" or {"set": true, "infinite": false, "number": 5}.
// Any other form reads as not set.
type number struct {
	value         int64
	set, infinite bool
	// present says that the key was there, if only as null.
	present bool
}

func (n *number) UnmarshalJSON(data []byte) error {
	*n = number{present: true}
	if data[0] != '{' {
		n.read(string(data))
		return nil
	}
	var object struct {
		Set, Infinite bool
		Number        json.RawMessage
	}
	if json.Unmarshal(data, &object) == nil {
		if n.infinite = object.Infinite; object.Set && !n.infinite {
			n.read(string(object.Number))
		}
	}
	return nil
}

func (n *number) read(text string) {
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		// A memory limit with its top bit set, to say "per CPU", can come unsigned.
		var unsigned uint64
		unsigned, err = strconv.ParseUint(text, 10, 64)
		value = int64(unsigned)
	}
	n.infinite = text == `"Infinity"` || err == nil && (value == infinite32 || value == infinite64)
	if n.set = err == nil && !n.infinite && value != noValue32 && value != noValue64; n.set {
		n.value = value
	}
}

// count is the figure, or 0 where there is none or no limit.
func (n number) count() int { return int(max(0, min(n.value, math.MaxInt32))) }

func (n number) uint32() uint32 { return uint32(max(0, min(n.value, math.MaxUint32))) }

func (n number) memory() slurmstate.Optional[slurmstate.MiB] {
	if !n.set || n.value < 0 {
		return slurmstate.Optional[slurmstate.MiB]{}
	}
	return slurmstate.Some(slurmstate.MiB(n.value))
}

// lastSecond is the end of the year 9999, the last time that can be written down again.
const lastSecond = 253402300799

func (n number) time() time.Time {
	if n.value <= 0 || n.value > lastSecond {
		return time.Time{}
	}
	return time.Unix(n.value, 0).UTC()
}

func (n number) minutes() slurmstate.Optional[time.Duration] {
	switch {
	case n.infinite, n.value > int64(slurmstate.Unlimited/time.Minute):
		return slurmstate.Some(slurmstate.Unlimited)
	case n.set && n.value >= 0:
		return slurmstate.Some(time.Duration(n.value) * time.Minute)
	}
	return slurmstate.Optional[time.Duration]{}
}

// words is a list that older versions write as one string with commas. Any other form reads as empty.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	var list []string
	var text string
	if data[0] == '[' && json.Unmarshal(data, &list) == nil {
		*w = append((*w)[:0], list...)
	} else if json.Unmarshal(data, &text) == nil && text != "" {
		*w = strings.Split(text, ",")
	}
	return nil
}

func (w words) has(word string) bool {
	return slices.ContainsFunc(w, func(own string) bool { return strings.EqualFold(own, word) })
}

func (w words) mapped(change func(string) string) []string {
	var changed []string
	for _, word := range w {
		changed = append(changed, change(word))
	}
	return changed
}

// either is a value that is a plain one in some versions and an object in others.
type either[Plain, Object any] struct {
	plain  Plain
	object Object
}

func (e *either[Plain, Object]) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, &e.object)
	}
	return json.Unmarshal(data, &e.plain)
}
