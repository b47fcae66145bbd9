package limits

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Times is how long jobs may run: Usual in each partition under one account and QOS, and Others under the rest.
type Times struct{ Usual, Others []slurmstate.TimeAllowed }

// TimesOf takes for usual the account and QOS that come first. It keeps to the partitions that the snapshot shows.
func TimesOf(s *slurmstate.Snapshot, st *slurmstate.Standing, want slurmstate.Want) (times Times) {
	shown := s.PartitionNames()
	for _, row := range st.TimesAllowed(want) {
		switch {
		case !row.Time.Known || !slices.Contains(shown, row.Partition):
		case len(times.Usual) == 0 || row.Account == times.Usual[0].Account && row.QOS == times.Usual[0].QOS:
			times.Usual = append(times.Usual, row)
		default:
			times.Others = append(times.Others, row)
		}
	}
	return times
}

// Longest is the first row that allows most, or nil.
func Longest(rows []slurmstate.TimeAllowed) *slurmstate.TimeAllowed {
	if len(rows) == 0 {
		return nil
	}
	return new(slices.MaxFunc(rows, func(a, b slurmstate.TimeAllowed) int { return cmp.Compare(a.Time.Value, b.Time.Value) }))
}

// UpTo reads "up to 4h".
func UpTo(d time.Duration) chat.Text {
	return chat.If(d == slurmstate.Unlimited, chat.Textf("any length of time")).Or(chat.Textf("up to %s", d))
}

// Longer is a sentence that names the QOS or account which allows most, if that is more than the usual one does.
func (t Times) Longer() chat.Text {
	usual, other := Longest(t.Usual), Longest(t.Others)
	if other == nil || other.Time.Value <= usual.Time.Value {
		return nil
	}
	var options []string
	if other.Account != usual.Account {
		options = append(options, "-A "+other.Account)
	}
	if other.QOS != usual.QOS {
		options = append(options, "--qos="+other.QOS)
	}
	everywhere := !slices.ContainsFunc(t.Others, func(row slurmstate.TimeAllowed) bool {
		return row.Account == other.Account && row.QOS == other.QOS && row.Time != other.Time
	})
	if !everywhere {
		options = append(options, "-p "+other.Partition)
	}
	return chat.Textf("With `%s` a job can run for %s.", strings.Join(options, " "), UpTo(other.Time.Value))
}

// Tighter is a line for a list of the partitions' time limits. It is empty unless the login's own allow less.
func (w Words) Tighter(t Times) chat.Text {
	limited := Longest(slices.DeleteFunc(slices.Clone(t.Usual), func(row slurmstate.TimeAllowed) bool { return row.By == nil }))
	if limited == nil {
		return nil
	}
	return chat.Join([]chat.Text{chat.Textf("For %s, %s.", w.Who(), w.Rule(limited.By)), t.Longer()}, " ")
}
