package dispatch_test

import (
	"context"
	"encoding/json"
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

// ledger is a made-up history, in which each job used as many CPU hours as it had CPUs.
type ledger struct {
	dispatch.History
	jobs []slurmstate.Job
}

func (l ledger) Runs(_ context.Context, _ string, id slurmstate.JobID) ([]slurmstate.Job, error) {
	return slices.DeleteFunc(slices.Clone(l.jobs), func(job slurmstate.Job) bool { return !job.Matches(id) }), nil
}

func (l ledger) Ended(_ context.Context, _ string, q facts.EndedQuery, now time.Time) (*facts.Ended, error) {
	from, _ := q.Period.Bounds(now)
	return &facts.Ended{Since: from, Jobs: slices.DeleteFunc(slices.Clone(l.jobs), func(job slurmstate.Job) bool {
		return q.Login != "" && job.User != q.Login || q.Word != "" && job.User != q.Word || q.Account != "" && job.Account != q.Account
	})}, nil
}

func (l ledger) Usage(_ context.Context, clusters []string, q facts.UsageQuery, now time.Time) (*facts.Usage, error) {
	usage := &facts.Usage{By: q.By, Gaps: []facts.UsageGaps{{Cluster: clusters[0], Observed: true}}}
	usage.From, usage.To = q.Period.Bounds(now)
	for _, job := range l.jobs {
		if (q.Login == "" || job.User == q.Login) && (q.Accounts == nil || slices.Contains(q.Accounts, job.Account)) {
			name := map[facts.Grouping]string{facts.ByUser: job.User, facts.ByAccount: job.Account, facts.ByQOS: job.QOS, facts.ByPartition: job.Partition}[q.By]
			usage.Rows = append(usage.Rows, facts.UsageRow{Cluster: clusters[0], Name: name, CPUHours: float64(job.Size.CPUs)})
		}
	}
	return usage, nil
}

// withPast has alice (101 hours, in physics), dora (2,020, in optics, which is under physics) and carol (404, in biology).
func withPast(t *testing.T, privacy config.Privacy, private ...string) *dispatch.Dispatcher {
	contents := fixture.Lab(t, "24.11").Contents
	contents.Live, contents.HasAccounting, contents.Settings = true, true, new(*contents.Settings)
	contents.Settings.Accounting, contents.Settings.Slurmdbd = true, &slurmstate.AccountingSettings{PrivateData: private}
	contents.Policy = &slurmstate.Policy{At: contents.NodesAt, Associations: []slurmstate.Association{
		{Account: "root"}, {Account: "physics", ParentAccount: "root"}, {Account: "optics", ParentAccount: "physics"},
		{Account: "biology", ParentAccount: "root"}, {Account: "idle", ParentAccount: "root"}, {Account: "physics", User: "newcomer"},
	}}
	var links []config.Link
	for _, login := range []string{"alice", "bob"} {
		links = append(links, config.Link{User: config.Address{Platform: "slack", ID: login}, Login: login})
	}
	o, _ := options(slurmstate.NewSnapshot(contents), access.Policy{Privacy: privacy, Access: config.Access{Links: links}})
	job := func(number uint32, user, account string, hours int) slurmstate.Job {
		return slurmstate.Job{
			ID: slurmstate.JobID{Number: number}, Number: number, User: user, Account: account, QOS: account + "-qos", Partition: "cpu", NodeList: "c-0-02",
			State: slurmstate.JobFailed, Started: contents.NodesAt.Add(-time.Hour), Ends: contents.NodesAt, Size: slurmstate.JobSize{CPUs: hours},
			Report: &slurmstate.Report{Logs: slurmstate.Logs{Out: "/secret/" + user + ".out", Err: "/secret/" + user + ".err"}},
		}
	}
	o.History = ledger{jobs: []slurmstate.Job{job(901, "alice", "physics", 101), job(902, "dora", "optics", 2020), job(903, "carol", "biology", 404)}}
	return dispatch.New(o)
}

// wantAnswer checks the reply and the JSON together. A part that starts with "NOT " must be in neither.
func wantAnswer(t *testing.T, d *dispatch.Dispatcher, in chat.Incoming, parts ...string) {
	t.Helper()
	answer := d.Answer(t.Context(), in)
	printed, err := json.Marshal(answer.Result)
	told := plain(answer.Reply) + "\n" + string(printed)
	for _, part := range parts {
		if bare, unwanted := strings.CutPrefix(part, "NOT "); err != nil || strings.Contains(told, bare) == unwanted {
			t.Errorf("%s, asked by %s: want %q in (%v):\n%s", in.Text, in.User.ID, part, err, told)
		}
	}
}

func TestUsageOfAPersonOrAnAccount(t *testing.T) {
	d := withPast(t, config.PrivacyAuto)
	for words, want := range map[string]string{
		"my usage":                         "Your use in the last 7d: 101 CPU hours|NOT dora",
		"my usage by account this year":    "Your use since |physics|NOT optics",
		"usage user Dora":                  "Use by dora in the last 7d: 2020 CPU hours",
		"usage carol last month":           "Use by carol from 1 to |404 CPU",
		"usage user newcomer":              "Use by newcomer in the last 7d: 0 CPU hours",
		"usage account physics":            "Use by account physics in the last 7d: 2121 CPU hours|the account under it: optics|NOT carol",
		"usage account Optics by qos":      "2020 CPU hours|optics-qos|NOT physics",
		"usage by account 30d":             "Use in the last 30d|biology",
		"usage by partition":               "partition|2525 CPU hours",
		"jobs newcomer yesterday":          "newcomer had no jobs on|NOT no user",
		"jobs zed yesterday":               "I know no user zed",
		"usage user nobody":                "I know no user nobody|not_found|NOT 0 CPU",
		"usage account fysics":             "I know no account fysics|not_found|NOT 0 CPU",
		"failed jobs account fysics today": "I know no account fysics",
		"usage from 2020-02 to 2020-01":    "ends before it begins|not_understood",
	} {
		wantAnswer(t, d, from("alice", words), strings.Split(want, "|")...)
	}
}

func TestFiltersAndGroupingsTellNothingPrivate(t *testing.T) {
	for _, d := range []*dispatch.Dispatcher{withPast(t, config.PrivacyOwn), withPast(t, config.PrivacyAuto, "usage", "jobs")} {
		for _, words := range []string{
			"usage user dora", "usage user carol by qos", "usage account physics", "usage account optics by partition", "usage by qos", "usage by account",
			"my usage account physics", "failed jobs account optics today", "jobs account biology today", "my usage by qos",
		} {
			wantAnswer(t, d, from("alice", words), "NOT 2020", "NOT 2121", "NOT 404", "NOT optics-qos", "NOT under it", "NOT no account")
		}
		for _, pair := range [][2]string{{"usage user dora", "usage user nobody"}, {"usage account optics", "usage account nothing"}} {
			wantAnswer(t, d, from("alice", pair[0]), "refused", plain(d.Ask(t.Context(), from("alice", pair[1]))))
		}
		wantAnswer(t, d, from("alice", "my usage by qos"), "101 CPU hours", "physics-qos")
		wantAnswer(t, d, from("UCLAIMANT", "my usage"), "refused", "NOT 101")
		inChannel := from("alice", "my usage")
		inChannel.Private = false
		wantAnswer(t, d, inChannel, "refused", "NOT 101")
	}
	wantAnswer(t, withPast(t, config.PrivacyAuto, "accounts"), from("alice", "usage account physics"), "refused", "NOT optics")
	wantAnswer(t, withPast(t, config.PrivacyAuto, "jobs"), from("alice", "usage user dora by partition"), "refused")
}

func TestLogsAreNamedOnlyToTheirProvenOwnerInPrivate(t *testing.T) {
	for _, privacy := range []config.Privacy{config.PrivacyOpen, config.PrivacyAuto, config.PrivacyOwn} {
		d := withPast(t, privacy)
		for _, words := range []string{"job 901", "log 901", "why 901", "where 901", "failed jobs user alice"} {
			inChannel, atTerminal := from("alice", words), from("bob", words)
			inChannel.Private, atTerminal.User.Platform = false, chat.Terminal
			for _, in := range []chat.Incoming{from("alice", words), atTerminal} {
				wantAnswer(t, d, in, `"log":"/secret/alice.out"`, "/secret/alice.err")
			}
			for _, in := range []chat.Incoming{from("bob", words), from("UCLAIMANT", words), inChannel} {
				wantAnswer(t, d, in, "NOT /secret")
			}
		}
	}
}
