package dispatch_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// site is the lab as an Operator reads it. Ualice, Ubob and Ucarol are linked, and anyone else only claims to be alice.
type site struct {
	*testing.T
	dispatch.Options
	source *still
}

// newSite takes the PrivateData of slurm.conf and of slurmdbd.conf, where "?" is a slurmdbd that has not answered.
func newSite(t *testing.T, privacy config.Privacy, controller, slurmdbd string, edits ...func(*slurmstate.Contents)) *site {
	contents := fixture.Lab(t, "24.11").Contents
	settings := *contents.Settings
	settings.PrivateData, settings.Accounting = strings.Fields(controller), true
	if slurmdbd != "?" {
		settings.Slurmdbd = &slurmstate.AccountingSettings{PrivateData: strings.Fields(slurmdbd)}
	}
	contents.Live, contents.Settings = true, &settings
	for _, edit := range edits {
		edit(&contents)
	}
	policy := access.Policy{Privacy: privacy}
	for _, login := range []string{"alice", "bob", "carol"} {
		policy.Links = append(policy.Links, config.Link{User: config.Address{Platform: "slack", ID: "U" + login}, Login: login})
	}
	s := &site{T: t}
	s.Options, s.source = options(slurmstate.NewSnapshot(contents), policy)
	s.History = past{}
	return s
}

// tells checks that the reply has each part, or lacks it if it starts with "NOT ". A user that starts with # asks in a channel.
func (s *site) tells(user, text string, parts ...string) string {
	s.Helper()
	in := from(strings.TrimPrefix(user, "#"), text)
	in.Private = in.User.ID == user
	reply := plain(dispatch.New(s.Options).Ask(s.Context(), in))
	for _, part := range parts {
		if bare, unwanted := strings.CutPrefix(part, "NOT "); strings.Contains(reply, bare) == unwanted {
			s.Errorf("%s asks %q: want %q in:\n%s", user, text, part, reply)
		}
	}
	return reply
}

// past is a made-up history, in which alice's job 5 has failed.
type past struct{ dispatch.History }

func (past) Runs(_ context.Context, _ string, id slurmstate.JobID) ([]slurmstate.Job, error) {
	if id.Number != 5 {
		return nil, nil
	}
	return []slurmstate.Job{{ID: id, Number: 5, User: "alice", Name: "thesis", State: slurmstate.JobFailed}}, nil
}

// Ended ignores whose jobs are asked for, so that redaction alone must hide them.
func (past) Ended(_ context.Context, _ string, query facts.EndedQuery, now time.Time) (*facts.Ended, error) {
	job := slurmstate.Job{ID: slurmstate.JobID{Number: 5}, Number: 5, User: "alice", Name: "thesis", State: slurmstate.JobFailed, Ends: now.Add(-time.Hour)}
	return &facts.Ended{Jobs: []slurmstate.Job{job}, Since: now.Add(-query.Period.Length)}, nil
}

func (past) Usage(_ context.Context, _ []string, query facts.UsageQuery, now time.Time) (*facts.Usage, error) {
	from, to := query.Period.Bounds(now)
	by := query.By
	usage := &facts.Usage{From: from, To: to, By: by, Gaps: []facts.UsageGaps{{Cluster: "lab", Observed: true}}}
	for _, name := range map[facts.Grouping][]string{facts.ByUser: {"alice", "bob"}, facts.ByAccount: {"physics"}, facts.ByNode: {"hop01"}}[by] {
		usage.Rows = append(usage.Rows, facts.UsageRow{Cluster: "lab", Name: name, CPUHours: 3})
	}
	return usage, nil
}

func TestPrivateUsageIsItsOwnersAlone(t *testing.T) {
	for _, settings := range [][2]string{{"usage", ""}, {"", "usage"}, {"", "?"}} {
		s := newSite(t, config.PrivacyAuto, settings[0], settings[1])
		s.tells("Ubob", "usage by user", "bob", "NOT alice", "6 CPU hours")
		s.tells("Ubob", "usage by account", "NOT physics")
		s.tells("Uclaimant", "usage by user", "NOT alice")
		s.tells("#Ualice", "usage by user", "NOT alice")
		s.tells("Ubob", "usage by node", "hop01")
		s.tells("Ubob", "summary", "NOT most")
		s.tells("Ubob", "jobs alice", "61")
	}
	newSite(t, config.PrivacyAuto, "", "?").tells("Ubob", "usage", "until its slurmdbd has told me")
	newSite(t, config.PrivacyAuto, "accounts events", "accounts events reservations").tells("Ubob", "usage by user", "alice")
	newSite(t, config.PrivacyOpen, "usage", "usage").tells("Ubob", "usage by user", "alice")
}

// accounted also finds carol's job 6, as accounting would.
type accounted struct {
	*still
	down *bool
}

func (a accounted) Job(ctx context.Context, id slurmstate.JobID) ([]slurmstate.Job, time.Time, error) {
	jobs, at, _ := a.still.Job(ctx, id)
	switch {
	case len(jobs) == 0 && *a.down:
		return nil, at, errors.New("sacct failed for job " + id.String())
	case id.Number == 6:
		jobs = []slurmstate.Job{{ID: id, Number: 6, User: "carol", Name: "genome", State: slurmstate.JobFailed}}
	}
	return jobs, at, nil
}

func TestForgottenJobsAreTheirOwnersWhereSlurmdbdSaysSo(t *testing.T) {
	for _, slurmdbd := range []string{"jobs", "?"} {
		s := newSite(t, config.PrivacyAuto, "", slurmdbd)
		s.Clusters[0].Source = accounted{s.source, new(false)}
		for _, asked := range []string{"job ", "where is job ", "why "} {
			none := s.tells("Ubob", asked+"7")
			for _, id := range []string{"5", "6"} {
				s.tells("Ubob", asked+id, strings.ReplaceAll(none, "job 7", "job "+id))
			}
		}
		s.tells("Ucarol", "job 6", "genome")
		s.tells("Ualice", "job 5", "thesis")
		s.tells("Uclaimant", "job 5", "NOT thesis")
		s.tells("#Ualice", "job 5", "NOT thesis")
		s.tells("Ubob", "job 73", "carol", "exit code 3") // which the controller still lists
	}
	newSite(t, config.PrivacyAuto, "", "").tells("Ubob", "job 5", "thesis")
}

func TestAFailedLookupSaysSoForEveryJobThatIsNotShown(t *testing.T) {
	s := newSite(t, config.PrivacyOwn, "", "")
	s.Clusters[0].Source = accounted{s.source, new(true)}
	own := s.tells("Ucarol", "job 6", "failed", "NOT someone else")
	for _, id := range []string{"61", "5", "99"} { // another's in the queue, another's in history, and none
		s.tells("Ucarol", "job "+id, strings.ReplaceAll(own, "job 6", "job "+id))
	}
	s.tells("Ucarol", "job 64", "carol", "NOT failed")
}

func TestPrivateReservationsAreNamedOnlyToThoseTheyAdmit(t *testing.T) {
	for _, test := range []struct{ users, accounts, admitted string }{
		{users: "carol", admitted: "Ucarol"},
		{users: "-bob -alice", admitted: "Ucarol"},
		{accounts: "physics", admitted: "Ualice"},
		{users: "alice bob", accounts: "physics", admitted: "Ualice"},
	} {
		for _, privacy := range []config.Privacy{config.PrivacyAuto, config.PrivacyOwn} {
			s := newSite(t, privacy, "reservations", "", func(c *slurmstate.Contents) {
				queue := c.Queue.QueueContents
				queue.Jobs = slices.Clone(queue.Jobs)
				queue.Jobs[0].Account = "physics" // alice's job 61
				start := c.NodesAt.Add(7 * time.Hour)
				c.Queue, c.Reservations = slurmstate.NewQueue(queue), []slurmstate.Reservation{{
					Name: "acme-trial", Nodes: []string{"hop01"}, Start: start, End: start.Add(time.Hour),
					Users: strings.Fields(test.users), Accounts: strings.Fields(test.accounts),
				}}
			})
			for _, asked := range []string{"reservations", "fit 2 h100 24h", "free h100", "node hop01"} {
				s.tells(test.admitted, asked, "acme-trial")
				for _, other := range []string{"Ubob", "Uclaimant", "#" + test.admitted} {
					s.tells(other, asked, "private-1", "NOT acme", "NOT for carol", "NOT physics", "NOT Yes")
				}
			}
			s.tells("Ubob", "nodes reservation nothing", "NOT acme")
		}
	}
}

func TestPrivateNodesAndPartitionsNeedAnAdminsWord(t *testing.T) {
	s := newSite(t, config.PrivacyAuto, "nodes", "")
	for _, asked := range []string{"free gpus", "nodes", "status", "problems"} {
		s.tells("Ubob", asked, "PrivateData=nodes", "NOT hop0")
	}
	s.tells("Ubob", "node hop02", "NOT drained")
	s.tells("Ubob", "usage by node", "NOT hop01")
	s.tells("Ubob", "my jobs", "62")
	if offered := dispatch.New(s.Options).Complete(t.Context(), from("Ubob", ""), chat.CompleteNode); len(offered) > 0 {
		t.Errorf("the nodes %q are offered", offered)
	}
	newSite(t, config.PrivacyOwn, "nodes", "").tells("Ubob", "free gpus", "9 of 38")
	newSite(t, config.PrivacyAuto, "", "").tells("Ubob", "partitions", "7d")
	newSite(t, config.PrivacyAuto, "partitions", "").tells("Ubob", "partitions", "NOT 7d")
}

func TestTopAccountsLabelsTheAskersShare(t *testing.T) {
	s := newSite(t, config.PrivacyOwn, "", "", func(c *slurmstate.Contents) {
		queue := c.Queue.QueueContents
		queue.Jobs = slices.Clone(queue.Jobs)
		for i := range queue.Jobs {
			queue.Jobs[i].Account = "physics"
		}
		c.Queue = slurmstate.NewQueue(queue)
	})
	s.tells("Ualice", "top accounts", "yours: physics")
}

func TestOwnJobsShowThroughTheSharedQueue(t *testing.T) {
	s := newSite(t, config.PrivacyOwn, "", "")
	s.tells("Ubob", "node c-0-03", "62", "63")
	s.tells("Ualice", "node c-0-03", "NOT 62", "NOT bob")
	s.tells("Ubob", "my jobs", "62", "69", "NOT wrap")
	// Of the jobs in its way, only the names may differ from what an open cluster says.
	open := newSite(t, config.PrivacyOpen, "", "").tells("Ucarol", "why 79")
	headline, _, _ := strings.Cut(open, "\n")
	s.tells("Ucarol", "why 79", headline)
}

func TestAQuestionCopiesNoQueue(t *testing.T) {
	allocated := map[config.Privacy]uint64{}
	for _, privacy := range []config.Privacy{config.PrivacyOpen, config.PrivacyOwn} {
		d, source := peopled(500, privacy)
		source.Cluster = reread(d, source.Cluster)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for _, user := range []string{"U1", "U2", "U3"} {
			for _, asked := range []string{"free gpus", "my jobs", "node gh0002", "fit 4 h100 8h"} {
				d.Ask(t.Context(), from(user, asked))
			}
		}
		runtime.ReadMemStats(&after)
		allocated[privacy] = after.TotalAlloc - before.TotalAlloc
	}
	if 2*allocated[config.PrivacyOwn] > 3*allocated[config.PrivacyOpen] {
		t.Errorf("bytes allocated: %v", allocated)
	}
}

func TestTheQueueIsReadOnlyForWordsThatNeedIt(t *testing.T) {
	for text, want := range map[string]bool{
		"help": false, "help fit": false, "reservations": false, "make me a sandwich": false, "thanks": false,
		"bob": true, "Bob's jobs": true, "what is bob running": true, "my jobs": true,
	} {
		lab := fixture.Lab(t, "24.11")
		o, source := options(lab.WithQueue(slurmstate.NewQueue(slurmstate.QueueContents{})), access.Policy{})
		read := false
		o.ReadSlurm = func(_ context.Context, what dispatch.Reading) {
			withQueue := what.Queue
			if withQueue {
				read, source.Snapshot = true, lab
			}
		}
		reply := dispatch.New(o).Ask(t.Context(), from("U1", text))
		if read != want || want && text != "my jobs" && !strings.Contains(plain(reply), "62") {
			t.Errorf("%q read the queue: %t\n%s", text, read, plain(reply))
		}
	}
}

func TestMaskedJobsStillShowThatAPartitionIsOpen(t *testing.T) {
	overREST := func(c *slurmstate.Contents) {
		c.Partitions = slices.Clone(c.Partitions)
		for i := range c.Partitions {
			c.Partitions[i].AccessUnknown = true
		}
	}
	newSite(t, config.PrivacyOwn, "", "", overREST).tells("Uclaimant", "fit 1 h100 8h", "Yes")
}

func TestRecordedFailuresAreTheirOwnersWhereJobsOrTheirPastArePrivate(t *testing.T) {
	newSite(t, config.PrivacyOpen, "", "").tells("Ubob", "failed jobs user alice", "thesis", "in the last 24h")
	for _, private := range [][2]string{{"jobs", ""}, {"", "jobs"}, {"", "?"}} {
		s := newSite(t, config.PrivacyAuto, private[0], private[1])
		s.tells("Ualice", "my jobs", "1 job failed", "thesis")
		for _, user := range []string{"Ubob", "Uclaimant", "#Ualice"} {
			for _, words := range []string{"failed jobs", "finished jobs user alice", "jobs alice", "my failed jobs"} {
				s.tells(user, words, "NOT thesis")
			}
			s.tells(user, "jobs thesis", strings.ReplaceAll(s.tells(user, "jobs qwerty"), "qwerty", "thesis"))
		}
	}
}
