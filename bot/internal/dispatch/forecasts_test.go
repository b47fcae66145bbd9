package dispatch_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/forecast"
	"slurmbot/bot/internal/forecast/simulated"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func TestNothingIsLearntForAnAnswerWithoutAForecast(t *testing.T) {
	o, _ := options(fixture.Lab(t, "24.11"), access.Policy{Privacy: config.PrivacyOpen})
	learnt := 0
	o.Patient, o.Forecasters = true, func(context.Context, slurmstate.Cluster) facts.Forecaster {
		learnt++
		return facts.TooLittleHistory
	}
	d := dispatch.New(o)
	for _, asked := range []string{"free gpus", "fit 2 h100 4h", "how long for 2 h100 4h", "fit 99 h100", "job 79", "why 70", "why 61"} {
		if d.Ask(t.Context(), from("U1", asked)); learnt > 0 {
			t.Fatalf("%q made it learn", asked)
		}
	}
	if wantTold(t, d.Ask(t.Context(), from("U1", "fit 4 h100 8h")), "too little history"); learnt != 1 {
		t.Errorf("it learnt %d times for one answer", learnt)
	}
}

// spy notes whose jobs are forecast.
type spy struct {
	facts.ForecastGap
	users *[]string
}

func (s spy) Wait(job *slurmstate.Job, _ time.Time) facts.Forecast {
	*s.users = append(*s.users, job.User)
	return facts.Forecast{Within: time.Hour}
}

func TestUnderPrivacyAForecastDrawsOnlyOnTheProvedAsker(t *testing.T) {
	link := config.Link{User: config.Address{Platform: "slack", ID: "UCAROL"}, Login: "carol"}
	o, _ := options(fixture.Lab(t, "24.11"), access.Policy{Privacy: config.PrivacyOwn, Access: config.Access{Links: []config.Link{link}}})
	var users []string
	o.Forecasters = func(context.Context, slurmstate.Cluster) facts.Forecaster { return spy{users: &users} }
	d := dispatch.New(o)
	for _, c := range []struct {
		asker   string
		private bool
		want    string
	}{{"UCAROL", true, "carol"}, {"UCAROL", false, ""}, {"UCLAIMSALICE", true, ""}} {
		users = nil
		for _, asked := range []string{"how long for 4 h100 8h", "why 79", "why 71", "waits"} {
			in := from(c.asker, asked)
			in.Private = c.private
			d.Ask(t.Context(), in)
		}
		if users = slices.Compact(users); !slices.Equal(users, []string{c.want}) {
			t.Errorf("%+v: the forecasts were for %q", c, users)
		}
	}
}

// BenchmarkForecasts asks with a model and with too little history, where over 50,000 jobs wait. It also times what the daemon
// does in the background for each new queue.
func BenchmarkForecasts(b *testing.B) {
	large := fixture.LargeWithLimits(5000, 100_000)
	var past forecast.History
	site := simulated.SiteOf(large)
	for i := range site.Pools {
		site.Pools[i].Size = 64
	}
	for _, job := range site.History(5000, large.NodesAt) {
		past.Add(&job)
	}
	model, err := forecast.Learn(b.Context(), past.Jobs(), large, large.NodesAt)
	if err != nil {
		b.Fatal(err)
	}
	waiting := large.Queue.Waiting()
	job := waiting[slices.IndexFunc(waiting, func(j *slurmstate.Job) bool { return j.Contends() && len(j.Size.GPUs) > 0 })]
	b.Logf("%d jobs wait", len(waiting))
	b.Run("a new queue", func(b *testing.B) {
		for b.Loop() {
			model.On(large.Queue, large.NodesAt)
		}
	})
	asker := config.Link{User: config.Address{Platform: "slack", ID: "U1"}, Login: job.User}
	for _, asked := range []string{"fit 2 nodes 4 h100 8h", fmt.Sprint("why ", job.ID), "waits"} {
		for i, forecaster := range []facts.Forecaster{facts.TooLittleHistory, model.On(large.Queue, large.NodesAt)} {
			b.Run(asked+[]string{"/without", "/with"}[i], func(b *testing.B) {
				o, _ := options(large, access.Policy{Privacy: config.PrivacyOpen, Access: config.Access{Links: []config.Link{asker}}})
				o.Forecasters = func(context.Context, slurmstate.Cluster) facts.Forecaster { return forecaster }
				d := dispatch.New(o)
				if reply := plain(d.Ask(b.Context(), from("U1", asked))); strings.Contains(reply, "too little history") != (i == 0) || i == 1 && !strings.Contains(reply, "4 in 5") {
					b.Fatal(reply)
				}
				for b.Loop() {
					d.Ask(b.Context(), from("U1", asked))
				}
			})
		}
	}
}
