package phrase

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// Wait is a forecast, with what would start sooner. Its zero value is no forecast, and says nothing.
type Wait struct {
	*facts.Outlook
	Sooner []*facts.Outlook
	Now    time.Time
}

// Known reports whether there is a time to give for a job that must wait.
func (w Wait) Known() bool { return w.Outlook != nil && w.Gap == "" && !w.HasRoom }

// Bound reads "4 in 5 such jobs start within 3h".
func (w Wait) Bound() chat.Text { return chat.Textf("4 in 5 such jobs start within %s", w.Within) }

// Obstacle names the reservation that the forecast waits for. An answer tells of other obstacles by itself.
func (w Wait) Obstacle() chat.Text {
	if !w.Known() || w.Reservation == nil {
		return nil
	}
	what := chat.If(w.Reservation.IsMaintenance(), chat.Textf("maintenance")).Or(chat.Textf("reservation %s", w.Reservation.Name))
	if !w.NotBefore.Equal(w.Reservation.End) {
		return chat.Textf("Unless it starts in time to end before %s, it must wait for that to end at %s.", what, w.Reservation.End)
	}
	return chat.Textf("That counts from the end of %s, at %s.", what, w.Reservation.End)
}

// leastJudged is how many forecasts make a record worth telling.
const leastJudged = 20

// Record says how often such forecasts held.
func (w Wait) Record() chat.Text {
	switch {
	case !w.Known():
		return nil
	case w.Judged < leastJudged:
		return chat.Textf("Too few such forecasts have been tried here to say how often they hold.")
	}
	return chat.Textf("Of the last %d such forecasts here, %d%% held.", w.Judged, (200*w.Held+w.Judged)/(2*w.Judged))
}

// SoonerLines gives each request that would start sooner, with its options.
func (w Wait) SoonerLines() (lines []chat.Text) {
	for _, o := range w.Sooner {
		if w.Outlook == nil {
			lines = append(lines, chat.Textf("As %s, %s: `sbatch %s`", grammar.FitPhrase(o.Want), Wait{Outlook: o}.Bound(), ShellWords(o.SbatchArgs)))
			continue
		}
		when := chat.Textf("within %s", o.Within)
		if o.HasRoom {
			when = chat.If(o.Sure, chat.Textf("now")).Or(chat.Textf("perhaps now"))
		}
		lines = append(lines, chat.Textf("Sooner, %s: %s, `sbatch %s`", when, grammar.FitPhrase(w.brief(o)), ShellWords(o.SbatchArgs)))
	}
	return lines
}

// brief keeps of another request its size, its time and what sets it apart, as its options tell the rest.
func (w Wait) brief(other *facts.Outlook) slurmstate.Want {
	want := other.Want
	dropSame(&want.Partition, w.Job.Partition)
	dropSame(&want.Account, w.Want.Account)
	dropSame(&want.QOS, w.Want.QOS)
	dropSame(&want.Memory, w.Want.Memory)
	if want.GPUs > 0 {
		dropSame(&want.Nodes, 1)
		dropSame(&want.CPUs, w.Want.CPUs)
	}
	return want
}

func dropSame[T comparable](part *T, same T) {
	if *part == same {
		var unset T
		*part = unset
	}
}

// NoForecast says why history gives none.
func NoForecast(gap facts.ForecastGap) chat.Text {
	switch gap {
	case facts.NoHistory:
		return chat.Textf("I have no history of this cluster to forecast waits from; `slurmbot import` reads it from accounting.")
	case facts.TooLittleHistory:
		return chat.Textf("I have too little history of such jobs to forecast the wait; `slurmbot import` reads more from accounting.")
	case facts.HistoryUnreadable:
		return chat.Textf("I cannot read the recorded history, so I cannot forecast the wait.")
	case facts.StillLearning:
		return chat.Textf("I am still learning this cluster's waits; ask again in a minute for a forecast.")
	case facts.QueueUnseen:
		return chat.Textf("I cannot see everyone's jobs, so I cannot forecast the wait.")
	}
	return nil
}

// Missing is NoForecast for an answer that was not asked for one, and so is silent where no history can be kept.
func (w Wait) Missing() chat.Text {
	if w.Outlook == nil || w.Gap == facts.NoHistory {
		return nil
	}
	return NoForecast(w.Gap)
}

// ShellWords quotes the options that a shell would take apart, since people paste them.
func ShellWords(args ...[]string) string {
	words := slices.Concat(args...)
	for i, arg := range words {
		if strings.Trim(strings.ToLower(arg), "abcdefghijklmnopqrstuvwxyz0123456789-_=:.,") != "" {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// WaitJSON is what an answer's JSON says of a wait.
type WaitJSON struct {
	Forecast *forecastJSON `json:"forecast"`
	// NoForecast is set where only history is lacking.
	NoForecast slurmstate.Optional[facts.ForecastGap] `json:"no_forecast"`
	Sooner     []soonerJSON                           `json:"sooner"`
}

type forecastJSON struct {
	Partition string                         `json:"partition"`
	Seconds   int64                          `json:"bound_seconds"`
	By        time.Time                      `json:"by"`
	NotBefore slurmstate.Optional[time.Time] `json:"not_before"`
	Held      slurmstate.Optional[float64]   `json:"held"`
	Judged    int                            `json:"judged"`
}

type soonerJSON struct {
	Request    string   `json:"request"`
	Partition  string   `json:"partition"`
	Seconds    int64    `json:"bound_seconds"`
	SbatchArgs []string `json:"sbatch_args"`
}

// JSON has a bound of 0 for what starts now.
func (w Wait) JSON() WaitJSON {
	found := WaitJSON{Sooner: []soonerJSON{}}
	for _, o := range w.Sooner {
		found.Sooner = append(found.Sooner, soonerJSON{grammar.FitWords(o.Want), o.Job.Partition, int64(o.Within.Seconds()), o.SbatchArgs})
	}
	switch {
	case w.Outlook == nil:
	case w.Gap != "":
		found.NoForecast = slurmstate.Some(w.Gap)
	default:
		found.Forecast = &forecastJSON{
			Partition: w.Job.Partition, Seconds: int64(w.Within.Seconds()), By: w.Now.Add(w.Within).Truncate(time.Second),
			NotBefore: slurmstate.UnlessZero(w.NotBefore), Judged: w.Judged,
		}
		if w.Judged >= leastJudged {
			found.Forecast.Held = slurmstate.Some(float64(w.Held) / float64(w.Judged))
		}
	}
	return found
}
