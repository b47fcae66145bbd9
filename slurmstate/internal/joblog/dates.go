package joblog

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// dates reads a file's times, which are all spelt alike.
type dates struct {
	zone *time.Location
	// numeric is "2/1/" or "1/2/", once a date has shown whether the day or the month comes first. Until then,
	// doubtful is the first that could be either.
	numeric, doubtful string
	// layout is the one that last worked.
	layout string
}

var (
	yearLast   = regexp.MustCompile(`^(\d\d?)([/.-])(\d\d?)[/.-](\d\d(?:\d\d)?\b.*)`)
	yearFirst  = regexp.MustCompile(`^(\d{4})[/.-](\d\d?)[/.-](\d\d?)T?`)
	punctuated = strings.NewReplacer(",", " ", "\u202f", " ", "\u00a0", " ")
)

func (d *dates) settle(texts ...string) {
	for _, text := range texts {
		if d.numeric != "" || len(text) > 4 && text[4] == '-' && text[2] != '-' && text[1] != '-' {
			return
		}
		parts := yearLast.FindStringSubmatch(text)
		if parts == nil {
			continue
		}
		first, _ := strconv.Atoi(parts[1]) // the pattern matched digits
		second, _ := strconv.Atoi(parts[3])
		switch {
		case first > 12 || parts[2] == ".":
			d.numeric, d.doubtful = "2/1/", ""
		case second > 12:
			d.numeric, d.doubtful = "1/2/", ""
		case d.doubtful == "":
			d.doubtful = text
		}
	}
}

// read gives the zero time for what has not happened.
func (d *dates) read(text string) (_ time.Time, ok bool) {
	if t, err := time.ParseInLocation("2006-01-02T15:04:05", text, d.zone); err == nil {
		return t, true
	}
	if slices.Contains([]string{"", "unknown", "none", "n/a"}, strings.ToLower(text)) {
		return time.Time{}, true
	}
	if number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil {
		return d.counted(number)
	}
	text = yearLast.ReplaceAllString(yearFirst.ReplaceAllString(strings.ToUpper(text), "$1/$2/$3 "), "$1/$3/$4")
	text = strings.Join(strings.Fields(punctuated.Replace(text)), " ")
	if t, err := time.ParseInLocation(d.layout, text, d.zone); err == nil {
		return t, true
	}
	for _, day := range []string{"2006/1/2", d.numeric + "2006", d.numeric + "06", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "Jan 2 2006", "2 January 2006", "January 2 2006"} {
		for _, clock := range []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05 Z07:00", "15:04:05 Z0700"} {
			if t, err := time.ParseInLocation(day+" "+clock, text, d.zone); err == nil && len(day) > len("2006") {
				d.layout = day + " " + clock
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// counted reads Unix seconds, or a spreadsheet's days since 1900. No year in which Slurm can have run makes them alike.
func (d *dates) counted(number float64) (_ time.Time, ok bool) {
	const day = 24 * 60 * 60
	switch {
	case number >= 1e8 && number < 1e10:
		return time.Unix(int64(number), 0), true
	case number >= 30_000 && number < 100_000:
		return time.Date(1899, time.December, 30+int(number), 0, 0, int(math.Round(math.Mod(number, 1)*day)), 0, d.zone), true
	}
	return time.Time{}, false
}
