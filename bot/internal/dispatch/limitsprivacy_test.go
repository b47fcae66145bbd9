package dispatch_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// limitedSite is a site on the cluster of testdata/limits/README.md, whose policy and jobs the edits may change.
func limitedSite(t *testing.T, hiding [3]string, edits ...func(*slurmstate.Policy, []slurmstate.Job)) *site {
	return newSite(t, config.Privacy(hiding[0]), hiding[1], hiding[2], func(c *slurmstate.Contents) {
		hides := c.Settings
		*c = fixture.Limits(t).Contents
		c.Live, c.Settings, c.Policy = true, new(*c.Settings), new(*c.Policy)
		c.Settings.PrivateData, c.Settings.Slurmdbd = hides.PrivateData, hides.Slurmdbd
		queue := c.Queue.QueueContents
		queue.Jobs, c.Policy.Associations = slices.Clone(queue.Jobs), slices.Clone(c.Policy.Associations)
		for _, edit := range edits {
			edit(c.Policy, queue.Jobs)
		}
		c.Queue = slurmstate.NewQueue(queue)
	})
}

// hidings lists each way to hide limits: `privacy`, and the PrivateData of slurm.conf and of slurmdbd.conf.
func hidings() [][3]string {
	all := [][3]string{{string(config.PrivacyOwn), "", ""}, {string(config.PrivacyAuto), "", "?"}}
	for _, kind := range []string{"usage", "users", "jobs", "accounts"} {
		all = append(all, [3]string{string(config.PrivacyAuto), kind, ""}, [3]string{string(config.PrivacyAuto), "", kind})
	}
	return all
}

var open = [3]string{string(config.PrivacyOpen), "usage users jobs", "usage"}

var aboutLimits = []string{
	"my limits in full", "my limits account physics", "my limits account astro", "my limits qos high", "limits user bob", "limits user dave",
	"limits user carol", "my priority", "free gpus", "free h100", "free cpus", "partitions",
	"fit 1 v100 2h", "fit 2 v100 2h", "fit 24 cpus 1h", "fit 1 cpu 3d", "fit 1 cpu account astro", "why 66", "why 67",
}

// differences lists the questions to which two sites give a user different words or JSON.
func differences(a, b *site, user string, questions ...string) (differing []string) {
	for _, text := range questions {
		in := from(strings.TrimPrefix(user, "#"), text)
		in.Private = in.User.ID == user
		var told [2]string
		for i, s := range []*site{a, b} {
			answer := dispatch.New(s.Options).Answer(s.Context(), in)
			result, err := json.Marshal(answer.Result)
			if err != nil {
				s.Fatal(err)
			}
			told[i] = plain(answer.Reply) + string(result)
		}
		if told[0] != told[1] {
			differing = append(differing, text)
		}
	}
	return differing
}

// otherPeople takes dave's account away, and gives everyone but alice other limits and another fair share.
func otherPeople(p *slurmstate.Policy, _ []slurmstate.Job) {
	p.Associations = slices.DeleteFunc(p.Associations, func(a slurmstate.Association) bool { return a.User == "dave" })
	for i := range p.Associations {
		if a := &p.Associations[i]; a.User != "" && a.User != "alice" {
			a.Limits, a.Share.Factor = slurmstate.Figures{{Name: slurmstate.MaxJobs}: 7}, slurmstate.Some(0.123)
		}
	}
}

// otherHolders gives bob's running jobs, which count towards the limits of physics, other numbers.
func otherHolders(_ *slurmstate.Policy, jobs []slurmstate.Job) {
	for i := range jobs {
		if job := &jobs[i]; job.User == "bob" {
			job.Number += 100
			job.ID.Number += 100
		}
	}
}

// otherGroupFigures leaves physics 4 fewer CPUs, which turns no verdict, and another share.
func otherGroupFigures(p *slurmstate.Policy, _ []slurmstate.Job) {
	a := &p.Associations[slices.IndexFunc(p.Associations, func(a slurmstate.Association) bool { return a.Account == "physics" && a.User == "" })]
	a.Limits, a.Share.EffectiveUsage = maps.Clone(a.Limits), slurmstate.Some(0.01)
	a.Limits[slurmstate.LimitKey{Name: slurmstate.GrpTRES, TRES: slurmstate.TRESCPU}] -= 4
}

func TestHiddenLimitsHaveNoBearingOnAReply(t *testing.T) {
	noPolicyOfAlice := func(p *slurmstate.Policy, _ []slurmstate.Job) {
		p.Associations = slices.DeleteFunc(p.Associations, func(a slurmstate.Association) bool { return a.User == "alice" })
	}
	questions := append([]string{"why 69", "why 71", "why 72", "priority 69"}, aboutLimits...)
	for _, hiding := range hidings() {
		s := limitedSite(t, hiding)
		if leaks := differences(s, limitedSite(t, hiding, otherPeople, otherHolders), "Ualice", questions...); len(leaks) > 0 {
			t.Errorf("with %q, alice learns of others from %q", hiding, leaks)
		}
		other := limitedSite(t, hiding, otherPeople, otherHolders, otherGroupFigures, noPolicyOfAlice)
		for _, user := range []string{"Uclaimant", "#Ualice"} {
			if leaks := differences(s, other, user, questions...); len(leaks) > 0 {
				t.Errorf("with %q, %s learns of limits from %q", hiding, user, leaks)
			}
			s.tells(user, "fit 2 v100 2h", "The hardware for", "ask me in private")
		}
		s.tells("Ualice", "fit 2 v100 2h", "your job 61 holds 3")
		groupIsPrivate := slices.Contains([]string{"usage", "accounts"}, hiding[1]+hiding[2])
		if told := differences(s, limitedSite(t, hiding, otherGroupFigures), "Ualice", questions...); groupIsPrivate != (len(told) == 0) {
			t.Errorf("with %q, alice learns of her group from %q", hiding, told)
		}
	}
}

// Each change must show where nothing is hidden, or the test above would prove nothing.
func TestOpenLimitsAreShown(t *testing.T) {
	s := limitedSite(t, open)
	for question, edit := range map[string]func(*slurmstate.Policy, []slurmstate.Job){
		"limits user dave": otherPeople, "fit 24 cpus 1h": otherHolders, "my limits": otherGroupFigures,
	} {
		if len(differences(s, limitedSite(t, open, edit), "#Ualice", question)) == 0 {
			t.Errorf("%q does not show the change", question)
		}
	}
	s.tells("Uclaimant", "free gpus", "you can take only 1")
	s.tells("#Ualice", "free gpus", "NOT you")
}

func TestNoPolicyOutlivesRedactionWhereLimitsAreHidden(t *testing.T) {
	for _, hiding := range hidings() {
		s := limitedSite(t, hiding)
		d := dispatch.New(s.Options)
		for _, viewer := range []access.Viewer{s.Gate.Viewer(from("Ualice", "").User, true, d.Current()), s.Gate.Viewer(chat.User{}, false, d.Current())} {
			c := viewer.Redact(d.Facts()).Clusters[0]
			if !c.Hidden.Any(facts.HiddenLimits) || c.Snapshot.Policy != nil || c.Snapshot.Counting("nvlink").Policy != nil || c.StandingOf("bob") != nil ||
				viewer.Names(d.Current())[0].Snapshot.Policy != nil {
				t.Errorf("with %q, the policy reaches %+v", hiding, viewer)
			}
		}
	}
}
