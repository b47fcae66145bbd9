package summary

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/madeup"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

var open = access.Viewer{Open: map[string]bool{"lab": true, "other": true}}

func plain(reply chat.Reply, now time.Time) string {
	return strings.Join(reply.Plain(chat.Clock{Now: now.UTC()}), "\n")
}

// has checks that the text has each phrase, or lacks it if it starts with "NOT ".
func has(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, unwanted := strings.CutPrefix(phrase, "NOT "); strings.Contains(text, bare) == unwanted {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

// twoHoursOn is the standard workload, made to stand still for two hours under a recorder, with maintenance ahead on
// a CPU node.
func twoHoursOn(t *testing.T) (facts.Facts, *history.Reader) {
	s, err := store.OpenMemory()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	recorder, contents := history.NewRecorder(s, 0), fixture.Lab(t, "24.11").Contents
	began, cluster := contents.NodesAt, slurmstate.Cluster{Name: "lab"}
	contents.Reservations = append(slices.Clone(contents.Reservations), slurmstate.Reservation{
		Name: "upgrade", Start: began.Add(48 * time.Hour), End: began.Add(50 * time.Hour), Nodes: []string{"c-0-02"}, Flags: []string{"MAINT"}})
	for hour := range 3 {
		queue := contents.Queue.QueueContents
		queue.At = began.Add(time.Duration(hour) * time.Hour)
		contents.Live, contents.NodesAt, contents.Queue = true, queue.At, slurmstate.NewQueue(queue)
		cluster.Snapshot = slurmstate.NewSnapshot(contents)
		if err := recorder.Observe(t.Context(), cluster); err != nil {
			t.Fatal(err)
		}
	}
	return facts.Facts{Now: contents.NodesAt, Clusters: []facts.Cluster{{Cluster: cluster}}}, history.NewReader(s, time.UTC)
}

func TestEverySection(t *testing.T) {
	given, recorded := twoHoursOn(t)
	got := summarise(t.Context(), given, open, recorded)
	text := plain(got.Reply, given.Now)
	t.Log("\n" + text)
	has(t, text, "Summary of lab: 9 of 38 GPUs", "GPU hours and", "I did not observe lab for 22h", "Most GPU hours: alice",
		"waited over 1h", "• 79 (", "1 job can never start", "• 72 (", "hop02", "Maintenance takes 1 node", "NOT • 70", "lab · 0s ago")
	if lines := strings.Count(text, "\n") + 1; lines > 22 || len(got.Reply.Files) != 1 || got.Outcome != question.Answered {
		t.Errorf("%d lines, %d files, %s", lines, len(got.Reply.Files), got.Outcome)
	}
}

func TestWithoutAStore(t *testing.T) {
	given, _ := twoHoursOn(t)
	got := summarise(t.Context(), given, open, nil)
	has(t, plain(got.Reply, given.Now), "9 of 38 GPUs", "alice has the most GPUs", "NOT hours")
	has(t, asJSON(t, got.Result), `"usage":null`, `"stuck":[{"cluster":"lab","id":"72"`)
}

func asJSON(t *testing.T, result question.Result) string {
	for _, c := range result.(*report).Clusters {
		if c.Trend != nil {
			c.Trend.PNG = nil // its Base64 could spell any name
		}
	}
	text, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPrivateSummaryNamesNobody(t *testing.T) {
	given, recorded := twoHoursOn(t)
	got := summarise(t.Context(), given, access.Viewer{}, recorded)
	has(t, plain(got.Reply, given.Now)+asJSON(t, got.Result), "GPU hours", "1 job can never start",
		"NOT alice", "NOT bob", "NOT carol", "NOT • 72", `NOT "72"`, "NOT • 79", `NOT "79"`)
}

func TestUnreadableSlurmIsNeverZeros(t *testing.T) {
	given, recorded := twoHoursOn(t)
	given.Clusters[0].Failure, given.Now = errors.New("the controller does not answer"), given.Now.Add(time.Hour)
	has(t, summarise(t.Context(), given, open, recorded).Reply.Headline.Plain(chat.Clock{}), "as it was 1h ago", "does not answer")

	given.Clusters[0].Snapshot = nil
	got := summarise(t.Context(), given, open, recorded)
	has(t, plain(got.Reply, given.Now), "lab cannot be read: the controller does not answer", "GPU hours", "NOT free", "NOT No problems")
	if got.Outcome != question.Unreadable {
		t.Errorf("the outcome is %s", got.Outcome)
	}
}

func TestSectionsClusterAndPartitions(t *testing.T) {
	given, recorded := twoHoursOn(t)
	other := given.Clusters[0]
	other.Name = "other"
	given.Clusters = append(given.Clusters, other)
	text := func(summary config.Summary) string {
		return plain(gather(t.Context(), summary, given, recorded, given.Now.Add(-time.Hour)).report(open.Redact).Reply(0), given.Now)
	}
	has(t, text(config.Summary{}), "Summary of 2 clusters", "▸ lab: 9 of 38", "▸ other: 9 of 38", "nothing recorded")
	has(t, text(config.Summary{Cluster: "lab", Sections: []config.Section{config.SectionStuck}}),
		"Summary of lab: 1 job can never start", "NOT other", "NOT free", "NOT hours")
	// Of the 14 GPUs in use, one holds only shards, which are nobody's GPU hours.
	has(t, text(config.Summary{Cluster: "lab"}), "Use in the last 1h: 13 GPU hours")
	has(t, text(config.Summary{Cluster: "lab", Partitions: []string{"gpu", "gone"}}),
		"In partition gpu, ", "No maintenance", "I know no partition gone", "NOT c-0-", "NOT • 79")
}

func summarise(ctx context.Context, given facts.Facts, viewer access.Viewer, recorded *history.Reader) question.Answer {
	return question.Of(Summary{History: recorded}.Do(ctx, question.Asker{Redact: viewer.Redact}, viewer.Redact(given)), 0)
}

func TestWastedGPUHours(t *testing.T) {
	aged := madeup.Aged(fixture.Lab(t, "24.11"), 3*time.Hour)
	cluster := slurmstate.Cluster{Name: "lab", Snapshot: aged.WithGPUUse(madeup.GPUUse(aged, madeup.HalfIdle()))}
	given := facts.Facts{Now: aged.NodesAt, Clusters: []facts.Cluster{{Cluster: cluster}}}
	has(t, plain(summarise(t.Context(), given, open, nil).Reply, given.Now), "15 GPU hours wasted since they last worked, by jobs that still run", "• Job 61 (alice)")
	private := summarise(t.Context(), given, access.Viewer{}, nil)
	has(t, plain(private.Reply, given.Now)+asJSON(t, private.Result), "15 GPU hours wasted", `"wasted":[]`, "NOT alice", "NOT has left")
}
