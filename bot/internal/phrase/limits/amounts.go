package limits

import (
	"strconv"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// countsMinutes holds for the limits on a resource multiplied by time. People think of those in hours.
func countsMinutes(key slurmstate.LimitKey) bool {
	return strings.Contains(string(key.Name), "Mins") || key.Name == slurmstate.GrpWall
}

// Figure writes a limit's value or use without its unit: "4", "200G", "8h" or, of hours, "9,940".
func Figure(key slurmstate.LimitKey, n int64) chat.Text {
	const minutesInHour, gib, fine = 60, 1024, 100
	switch {
	case key.Name == slurmstate.MaxWall:
		return chat.Textf("%s", time.Duration(n)*time.Minute)
	case !countsMinutes(key) && key.TRES == slurmstate.TRESMemory && n > 0:
		return chat.Quote(slurmstate.MiB(n).String())
	case !countsMinutes(key):
		return Grouped(n)
	case key.TRES == slurmstate.TRESMemory:
		n /= gib
	}
	if n < fine*minutesInHour {
		return chat.Textf("%g", float64(n*fine/minutesInHour)/fine)
	}
	return Grouped(n / minutesInHour)
}

// Grouped writes 9,940.
func Grouped(n int64) chat.Text {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return chat.Quote(digits)
}

// Amount is Figure with its unit: "4 GPUs", "1 running job", "9,940 GPU hours".
func Amount(key slurmstate.LimitKey, n int64) chat.Text {
	written := Figure(key, n)
	if key.Name == slurmstate.MaxWall {
		return written
	}
	return chat.Textf("%s %s", written, Unit(key, written.Plain(chat.Clock{}) == "1"))
}

// Unit reads "GPUs", or "GPU" for one.
func Unit(key slurmstate.LimitKey, one bool) chat.Text {
	s := chat.If(!one, chat.Textf("s"))
	switch {
	case key.Name == slurmstate.GrpWall:
		return chat.Textf("hour%s of run time", s)
	case countsMinutes(key) && key.TRES == slurmstate.TRESMemory:
		return chat.Textf("GiB hour%s of RAM", s)
	case countsMinutes(key):
		return chat.Textf("%s hour%s", tresNoun(key.TRES, nil), s)
	case key.TRES != "":
		return tresNoun(key.TRES, s)
	case strings.Contains(string(key.Name), "Submit"):
		return chat.Textf("running or waiting job%s", s)
	}
	return chat.Textf("running job%s", s)
}

// tresNoun adds the plural's ending to the nouns that take one.
func tresNoun(tres slurmstate.TRES, s chat.Text) chat.Text {
	kind, name, _ := strings.Cut(string(tres), "/")
	switch gpuType, typed := strings.CutPrefix(name, "gpu:"); {
	case tres == slurmstate.TRESCPU:
		return chat.Textf("CPU%s", s)
	case tres == slurmstate.TRESMemory:
		return chat.Textf("RAM")
	case tres == slurmstate.TRESNode:
		return chat.Textf("node%s", s)
	case tres == slurmstate.TRESBilling:
		return chat.Textf("billing unit%s", s)
	case tres == slurmstate.TRESGPU:
		return chat.Textf("GPU%s", s)
	case kind == "gres" && typed:
		return chat.Quote(gpuType)
	case kind == "gres":
		return chat.Quote(name)
	case kind == "license":
		return chat.Textf("%s license%s", name, s)
	}
	return chat.Quote(string(tres))
}
