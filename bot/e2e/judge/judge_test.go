//go:build slurm

package judge

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

var (
	seed     = flag.Uint64("judge.seed", 1, "seed of the random states and requests")
	trials   = flag.Int("judge.trials", 60, "how many trials to run, over all clusters")
	releases = flag.String("judge.releases", "22.05,26.05", "a cluster is started for each Slurm release in this list")
)

const (
	trialsPerState = 10
	// leastShare is how much of the trials each verdict must make up, and mostMisses how many of "does not fit" may start.
	leastShare = 0.30
	mostMisses = 0.02
	// mostUnsure keeps the bot from being right by not answering.
	mostUnsure = 0.15
)

// score counts trials by what `fit` said and what Slurm did.
type score struct {
	fits, fitsWaited, refusals, refusalsStarted, unsure, unsureStarted int
	// asTyped counts those of fits that were submitted a second time, with the options as they were typed.
	asTyped int
}

func (s *score) add(other score) {
	s.fits, s.fitsWaited = s.fits+other.fits, s.fitsWaited+other.fitsWaited
	s.refusals, s.refusalsStarted = s.refusals+other.refusals, s.refusalsStarted+other.refusalsStarted
	s.asTyped += other.asTyped
	s.unsure, s.unsureStarted = s.unsure+other.unsure, s.unsureStarted+other.unsureStarted
}

func (s score) String() string {
	return fmt.Sprintf("%d trials: %d fit (%d also tried as typed), of which %d did not start; "+
		"%d did not fit, of which %d started; %d unsure, of which %d started",
		s.fits+s.refusals+s.unsure, s.fits, s.asTyped, s.fitsWaited, s.refusals, s.refusalsStarted, s.unsure, s.unsureStarted)
}

func TestSlurmJudgesFit(t *testing.T) {
	list := strings.Split(*releases, ",")
	scores := make([]score, len(list))
	// Goroutines, since the clusters mostly wait and t.Parallel would run only as many as there are cores.
	var clusters sync.WaitGroup
	for i, release := range list {
		clusters.Go(func() {
			t.Run(release, func(t *testing.T) {
				runTrials(t, release, rand.New(rand.NewPCG(*seed, uint64(i))), (*trials+i)/len(list), &scores[i])
				t.Log(scores[i])
			})
		})
	}
	clusters.Wait()

	var total score
	for _, s := range scores {
		total.add(s)
	}
	total.check(t, *trials)
}

func (s score) check(t *testing.T, trials int) {
	t.Logf("seed %d: %s", *seed, s)
	if done := s.fits + s.refusals + s.unsure; done != trials {
		t.Errorf("%d of %d trials reached a verdict, and none may be discarded", done, trials)
	}
	share := leastShare
	if trials < 50 { // where one trial is worth several percent
		share /= 2
	}
	if float64(min(s.fits, s.refusals)) < share*float64(trials) {
		t.Errorf("each verdict must make up %.0f%% of the trials", 100*share)
	}
	if float64(s.unsure) > mostUnsure*float64(trials) {
		t.Errorf("at most %.0f%% of the verdicts may be unsure", 100*mostUnsure)
	}
	if s.fitsWaited > 0 {
		t.Error(`every "fits" must start`)
	}
	// A short run has too few refusals for that share to come to one, and one says nothing about the rate.
	if float64(s.refusalsStarted) > max(1, mostMisses*float64(s.refusals)) {
		t.Errorf(`at most %.0f%% of "does not fit" may start`, 100*mostMisses)
	}
}

func runTrials(t *testing.T, release string, random *rand.Rand, count int, s *score) {
	c := startCluster(t, release, dice{random})
	for i := range count {
		if i%trialsPerState == 0 {
			c.buildState()
		}
		snapshot := c.read()
		// Requests lean towards the rarer verdict. Each one that is drawn is tried.
		r := c.drawRequest(snapshot, s.fits < s.refusals)
		v := ask(t, asker, r.words(), snapshot)
		if v.Fits == nil {
			started, _ := c.startsAnywhere(r)
			s.unsure++
			if started {
				s.unsureStarted++
			}
			t.Logf("%s => unsure %v, started %t", r.words(), v.Doubts, started)
			continue
		}
		var started bool
		var account string
		if *v.Fits {
			s.fits++
			if started, account = c.starts(v.SbatchArgs); started && r.pasted {
				s.asTyped++
				started, account = c.starts(append(r.options(), "--partition="+cmp.Or(r.partition, v.Partition)))
			}
			if !started {
				s.fitsWaited++
			}
		} else {
			s.refusals++
			if started, account = c.startsAnywhere(r); started {
				s.refusalsStarted++
			}
		}
		t.Logf("%s => %t, started %t", r.words(), *v.Fits, started)
		if started != *v.Fits {
			t.Logf("WRONG: %s\n%s\nSlurm: %s\n%s", r.words(), v.reply, account, c.describe())
		}
	}
}

// verdict is what `ask --json fit` prints.
type verdict struct {
	Fits       *bool                         `json:"fits"`
	Partition  string                        `json:"partition"`
	SbatchArgs []string                      `json:"sbatch_args"`
	Doubts     []struct{ Cause string }      `json:"doubts"`
	Limit      *struct{ Name, Scope string } `json:"limit"`
	want       slurmstate.Want
	reply      string
}

// ask takes the way that a typed question takes.
func ask(t *testing.T, login, words string, snapshot *slurmstate.Snapshot) verdict {
	cluster, now := slurmstate.Cluster{Name: "lab", Snapshot: snapshot}, time.Now()
	request, err := bot.Questions(bot.Keepers{}).Parse(words, grammar.Vocabulary{cluster})
	if err != nil {
		t.Fatalf("%s: %v", words, err)
	}
	given := facts.Facts{Now: now, Clusters: []facts.Cluster{{Cluster: cluster, Login: login, Standings: snapshot.Standing}}}
	got := question.Ask(request.Request.(question.Query), given, 0)
	v := verdict{want: request.Request.(capacity.Fit).Want, reply: strings.Join(got.Reply.Plain(chat.Clock{Now: now}), "\n")}
	document, err := json.Marshal(got.Result)
	if err == nil {
		err = json.Unmarshal(document, &v)
	}
	if err != nil || v.Fits == nil && len(v.Doubts) == 0 {
		t.Fatalf("%s: no verdict (%v):\n%s", words, err, v.reply)
	}
	return v
}
