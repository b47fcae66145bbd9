package summary

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// withAccounts is the standard workload with made-up accounts: alice is in physics, bob in optics under it, and carol in biology.
func withAccounts(t *testing.T) facts.Facts {
	contents := fixture.Lab(t, "24.11").Contents
	queue := contents.Queue.QueueContents
	queue.Jobs = slices.Clone(queue.Jobs)
	for i := range queue.Jobs {
		queue.Jobs[i].Account = map[string]string{"alice": "physics", "bob": "optics", "carol": "biology"}[queue.Jobs[i].User]
	}
	contents.Queue = slurmstate.NewQueue(queue)
	contents.Policy = &slurmstate.Policy{Associations: []slurmstate.Association{{Account: "physics"}, {Account: "optics", ParentAccount: "physics"}, {Account: "biology"}}}
	return facts.Facts{Now: contents.NodesAt, Clusters: []facts.Cluster{{Cluster: slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(contents)}}}}
}

func TestAnAccountsSummaryCoversItAndThoseUnderIt(t *testing.T) {
	given := withAccounts(t)
	for _, c := range []struct {
		account string
		viewer  access.Viewer
		has     []string
		lacks   string
	}{
		{"physics", open, []string{"10 running, with 13 GPUs", "11 waiting", "72 (bob)", "alice has the most"}, "carol|biology"},
		{"biology", open, []string{"2 running", "2 waiting", "Nobody holds any GPUs in account biology"}, "alice|bob|physics|never"},
		{"physics", access.Viewer{Group: "physics"}, []string{"10 running, with 13 GPUs", "11 waiting", "1 job can never start"}, `alice|bob|carol|optics|biology|\b72\b|most`},
	} {
		gathered := gather(t.Context(), config.Summary{Accounts: []string{c.account}}, given, nil, given.Now)
		text := strings.Join(gathered.report(c.viewer.Redact).Reply(0).Plain(chat.Clock{}), "\n")
		if slices.ContainsFunc(c.has, func(part string) bool { return !strings.Contains(text, part) }) || regexp.MustCompile(c.lacks).MatchString(text) {
			t.Errorf("want %q and none of %s in:\n%s", c.has, c.lacks, text)
		}
		if told := gathered.disclosures(c.viewer); !slices.Contains(told, store.Disclosure{Cluster: "lab", Account: c.account}) {
			t.Errorf("the account would not be checked again at delivery: %+v", told)
		}
	}
}

func TestAPrivateSummaryIsBarredFromOtherChannels(t *testing.T) {
	read := []slurmstate.Cluster{withAccounts(t).Clusters[0].Cluster}
	audience := func(to chat.Destination) access.Viewer {
		return access.Viewer{Group: map[chat.Destination]string{channel: "physics", second: "biology"}[to]}
	}
	for accounts, want := range map[string][]chat.Destination{"": nil, "physics": {second}, "physics biology": {channel, second}} {
		asked := daily("@daily")
		asked.Accounts = strings.Fields(accounts)
		if got := Barred(asked, read, audience); !slices.Equal(got, want) {
			t.Errorf("for %q: got %v, want %v", accounts, got, want)
		}
		if got := Barred(asked, []slurmstate.Cluster{{Name: "lab"}}, audience); got != nil {
			t.Errorf("before Slurm has been read, %v are barred", got)
		}
	}
}
