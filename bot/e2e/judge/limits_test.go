//go:build slurm

package judge

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/slurmstate"
)

var (
	limitTrials   = flag.Int("limits.trials", 24, "how many trials to run under limits, over all clusters")
	limitReleases = flag.String("limits.releases", "24.11,24.11", "a cluster with accounting is started for each release in this list")
)

const trialsPerPolicy = 6

// limitScore adds what only limits have to a score.
type limitScore struct {
	score
	// held and rejected count the jobs that Slurm stopped for a limit. misnamed counts those for which the bot named
	// another or none, before or after they were submitted, and misjudged those of which it mistook which of the two it is.
	held, rejected, misnamed, misjudged int
	// offers counts the other accounts, QOS and smaller requests that were said to start.
	offers, offersWaited int
}

func TestSlurmJudgesLimits(t *testing.T) {
	list := strings.Split(*limitReleases, ",")
	scores := make([]limitScore, len(list))
	var clusters sync.WaitGroup
	for i, release := range list {
		clusters.Go(func() {
			t.Run(release, func(t *testing.T) {
				d := dice{rand.New(rand.NewPCG(*seed, uint64(i)))}
				env := d.limitSettings(i%2 == 1)
				s := &site{cluster: &cluster{Cluster: lab.Start(t, release, env...), dice: d, t: t, partitions: []string{"cpu", "gpu", "short", "billed"}}}
				for trial := range (*limitTrials + i) / len(list) {
					if trial%trialsPerPolicy == 0 {
						s.buildPolicy(trial / trialsPerPolicy)
						s.script = append(s.script, env...)
					}
					s.trial(&scores[i])
				}
				t.Log(scores[i].score)
			})
		})
	}
	clusters.Wait()

	var total limitScore
	for _, s := range scores {
		total.add(s.score)
		total.held, total.rejected, total.misnamed = total.held+s.held, total.rejected+s.rejected, total.misnamed+s.misnamed
		total.misjudged, total.offers, total.offersWaited = total.misjudged+s.misjudged, total.offers+s.offers, total.offersWaited+s.offersWaited
	}
	total.check(t, *limitTrials)
	t.Logf("for a limit, Slurm held %d and rejected %d; %d were misnamed, and %d taken for the other; %d offers, of which %d did not start",
		total.held, total.rejected, total.misnamed, total.misjudged, total.offers, total.offersWaited)
	if total.misnamed > 0 {
		t.Error("the limit that Slurm names must be the one that is named")
	}
	if total.offersWaited > 0 {
		t.Error("what is offered instead must start")
	}
}

func (s *site) trial(sum *limitScore) {
	snapshot, user, r := s.read(), pick(s.dice, people...), s.drawLimited(sum.fits <= sum.refusals)
	if sum.fits < sum.refusals && s.chance(60) { // under the tightest policies, only the least has a chance
		r.minutes, r.cpus, r.gpus, r.licenses, r.exclusive = 5, min(r.cpus, 2), min(r.gpus, 1), 0, false
		if s.chance(50) {
			r.partition, r.account, r.qos, r.reservation = "", "", "", ""
		}
	}
	printed, standing := ask(s.t, user, r.words(), snapshot), snapshot.Standing(user)
	v := snapshot.FitFor(standing, printed.want, time.Now()) // which tells more than is printed
	if (printed.Fits != nil) != v.Fits.Known || v.Fits.Known && *printed.Fits != v.Fits.Value || (printed.Limit == nil) != (v.Limit == nil) ||
		v.Limit != nil && (printed.Limit.Name != string(v.Limit.Name) || printed.Limit.Scope != v.Limit.SetOn.String()) {
		s.t.Errorf("%s: the reply is not the verdict %v %s:\n%s", r.words(), v.Fits, describeLimits(&v), printed.reply)
	}
	wrong := func(what string, got fate) {
		s.t.Logf("WRONG, %s: %s: %s\nbot: fits %v in %s, %+v, bar %+v, limits %s\nSlurm: %s\n%s\n%s", what, user, r.words(), v.Fits, v.Partition,
			v.Shortage, v.Bar, describeLimits(&v), got.account, strings.Join(s.script, "\n"),
			s.root("squeue", "-h", "-O", "JobID:6,UserName:7,Account:8,QOS:8,Partition:8,StateCompact:3,TimeLimit:9,NodeList:20,tres-alloc:110"))
	}
	var got fate
	if v.Fits.Value {
		got = s.fateOf(user, printed.SbatchArgs, true)
	} else {
		got = s.fateAnywhere(user, r, v.Partition)
	}
	s.t.Logf("%s: %s => %v, doubts %b; started %t %s", user, r.words(), v.Fits, v.Doubts, got.started, got.reason)
	switch {
	case !v.Fits.Known:
		sum.unsure++
		sum.unsureStarted += tally(got.started)
		return
	case v.Fits.Value:
		sum.fits++
		sum.fitsWaited += tally(!got.started)
	default:
		sum.refusals++
		sum.refusalsStarted += tally(got.started)
	}
	if got.started != v.Fits.Value {
		wrong("the verdict", got)
	} else if !got.started && limitReason.MatchString(got.reason) {
		sum.rejected, sum.held = sum.rejected+tally(got.rejected), sum.held+tally(!got.rejected)
		if !isCalled(v.Limit, got.reason) || !got.rejected && !isCalled(got.whileWaiting, got.reason) {
			sum.misnamed++
			wrong(fmt.Sprintf("the name (while it waits, %+v)", got.whileWaiting), got)
		} else if v.Limit.Rejected != got.rejected {
			sum.misjudged++
			wrong("whether it is rejected", got)
		}
	}
	for _, other := range []*slurmstate.Want{v.Switch, v.Nearest} {
		if other == nil || !v.Stopped() {
			continue
		}
		if offer := snapshot.FitFor(standing, *other, time.Now()); offer.Fits.Value {
			sum.offers++
			if got := s.fateOf(user, offer.SbatchArgs, true); !got.started {
				sum.offersWaited++
				wrong("the offer", got)
			}
		}
	}
}

func tally(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func describeLimits(v *slurmstate.Verdict) (text string) {
	for i := -1; v.Limit != nil && i < len(v.OtherLimits); i++ {
		b := v.Limit
		if i >= 0 {
			b = &v.OtherLimits[i]
		}
		text += fmt.Sprintf("[%v of %s: %d, used %v, asked %d, rejected %t]", b.LimitKey, b.SetOn, b.Value, b.Used, b.Asked, b.Rejected)
	}
	return text
}

// fate is what Slurm did with a job.
type fate struct {
	started, rejected bool
	reason, account   string
	// whileWaiting is the limit that the bot named for the job once it was held.
	whileWaiting *slurmstate.Breach
}

// fateAnywhere tries a request that names no partition in each. Unless it starts, the fate is that in the bot's.
func (s *site) fateAnywhere(user string, r request, chosen string) (got fate) {
	for _, partition := range s.partitions {
		if r.partition != "" && partition != r.partition {
			continue
		}
		there := s.fateOf(user, append(r.options(), "--partition="+partition), false)
		if there.started {
			return there
		}
		if partition == chosen || partition == r.partition {
			got = there
		}
	}
	return got
}

var refusalCode = regexp.MustCompile(`error: (\w+)\n`)

// fateOf submits a job, sees what becomes of it, and takes it away again.
func (s *site) fateOf(user string, options []string, expected bool) fate {
	id, err := s.submit(user, options...)
	if err != nil {
		if !strings.Contains(err.Error(), "Batch job submission failed") {
			s.t.Fatal(err)
		}
		got := fate{rejected: true, account: err.Error()}
		if code := refusalCode.FindStringSubmatch(err.Error()); code != nil {
			got.reason = code[1]
		}
		return got
	}
	var got fate
	runs := func() bool {
		got.account = s.root("squeue", "-h", "-j", id, "-O", "State:12,Reason:60,TimeLimit:12,Account:9,QOS:9,NodeList:20,tres-alloc:110")
		got.started, got.reason = strings.Contains(got.account, "RUNNING"), strings.Fields(got.account)[1]
		return got.started
	}
	if s.awaitScheduler(runs); !got.started && (expected || got.reason == "None") {
		s.awaitBackfill(runs)
	}
	if !got.started && limitReason.MatchString(got.reason) {
		snapshot := s.read()
		number, _ := strconv.ParseUint(id, 10, 32) // sbatch printed it
		job := snapshot.Queue.Find(slurmstate.JobID{Number: uint32(number)})[0]
		got.reason, got.whileWaiting = job.Reason, snapshot.FitJobFor(snapshot.Standing(user), job, time.Now()).Limit
	}
	got.account = strings.Join(options, " ") + " => " + got.account
	s.root("scancel", id)
	s.await("the job to go", func() bool { return s.root("squeue", "-h", "-j", id, "-t", "PD,R,CF,CG") == "" })
	return got
}

var limitReason = regexp.MustCompile(`^(Assoc|QOS|)(Grp|Max|Min)`)

// isCalled reports whether Slurm's reason is that of the limit. It shares no code with the bot's reading of reasons.
func isCalled(b *slurmstate.Breach, reason string) bool {
	if b == nil || strings.HasPrefix(reason, "Assoc") == (b.SetOn.Kind == slurmstate.SetOnQOS) {
		return false
	}
	family, _, _ := strings.Cut(string(b.TRES), "/")
	pattern := map[slurmstate.LimitName]string{
		"GrpJobs": "GrpJobs", "GrpSubmitJobs": "GrpSubmitJobs", "GrpWall": "GrpWall", "MaxWall": "MaxWallDurationPerJob",
		"MaxJobs": "MaxJobs", "MaxJobsPerUser": "MaxJobsPerUser", "MaxJobsPerAccount": "MaxJobsPerAccount",
		"MaxSubmitJobs": "MaxSubmitJob", "MaxSubmitJobsPerUser": "MaxSubmitJobPerUser", "MaxSubmitJobsPerAccount": "MaxSubmitJobsPerAccount",
		"GrpTRES": "Grp%", "GrpTRESMins": "Grp%Minutes", "GrpTRESRunMins": "Grp%RunMinutes", "MaxTRESMinsPerJob": "Max%MinutesPerJob",
		"MaxTRESPerJob": "Max%PerJob", "MaxTRESPerNode": "Max%PerNode", "MaxTRESPerUser": "Max%PerUser", "MaxTRESPerAccount": "Max%PerAccount",
		"MinTRESPerJob": "Min%",
	}[b.Name]
	said := strings.NewReplacer("Assoc", "", "QOS", "", "Limit", "", "NotSatisfied", "", "Memory", "Mem").Replace(reason)
	return strings.EqualFold(said, strings.Replace(pattern, "%", family, 1))
}
