package contract

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// The samples are made up. Their times are long past, so that they read the same whenever the test runs.
func samples() map[string]chat.Reply {
	at := time.Date(2020, time.March, 1, 19, 38, 0, 0, time.UTC)
	table := chat.Reply{Headline: chat.Textf("%d of %d GPUs are free now", 9, 38), Footer: chat.Textf("lab · as of %s", at)}
	rows := [][]string{{"hop01", "3 h100", "56"}, {"計算01", "1 a100, 1 t4", "8"}}
	table.AddTable([]chat.Column{{Title: "node"}, {Title: "free"}, {Title: "CPUs", Right: true}}, len(rows), 0, func(i int) []chat.Text {
		return []chat.Text{chat.Quote(rows[i][0]), chat.Quote(rows[i][1]), chat.Quote(rows[i][2])}
	})
	table.Addf("Job %s ends by %s. Try `sbatch --gres=gpu:%s:2 my_job.sh`", "76_3", at, "a100")
	table.Buttons = echo(context.Background(), chat.Incoming{}).Buttons

	const name = "<!channel> @everyone *b* _i_ ```c``` [l](https://evil.example) :smile:"
	hostile := chat.Reply{Headline: chat.Textf("Job 67 (%s)", name), Buttons: []chat.Button{{Label: "@here <@1>", Command: "job 67", Effect: chat.Answer}}}
	hostile.Addf("%s", "> # quoted\nand broken")
	hostile.Addf("`%s`", name)
	hostile.AddTable([]chat.Column{{}}, 1, 0, func(int) []chat.Text { return []chat.Text{chat.Quote(name)} })
	return map[string]chat.Reply{"table": table, "hostile": hostile}
}

func TestGoldenPayloads(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.answer = func(_ context.Context, in chat.Incoming) chat.Reply { return samples()[in.Text] }
		r.start()
		for name := range samples() {
			r.Slash(r.Member(1), name)
			got, path := readable(t, r.Payloads()[len(r.Payloads())-1]), filepath.Join("testdata", string(r.Name())+"-"+name+".json")
			if *update {
				must(t, os.WriteFile(path, []byte(got), 0o644))
			}
			want, err := os.ReadFile(path)
			must(t, err)
			expect(t, path, got, string(want))
		}
	})
}

// readable indents JSON, and shows the zero-width spaces and nothing else as escapes.
func readable(t *testing.T, payload string) string {
	var decoded any
	must(t, json.Unmarshal([]byte(payload), &decoded))
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	must(t, encoder.Encode(decoded))
	return strings.ReplaceAll(text.String(), "\u200b", `\u200b`)
}

func TestTimesAreLeftToThePlatformExceptInTables(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.location = time.FixedZone("two hours ahead", 2*60*60)
		at := time.Date(2020, time.March, 1, 19, 38, 0, 0, time.UTC)
		reply := chat.Reply{Headline: chat.Textf("Ends by %s", at)}
		reply.AddTable([]chat.Column{{}}, 1, 0, func(int) []chat.Text { return []chat.Text{chat.Textf("%s", at)} })
		must(t, r.send(r.Channel(1), "k", reply))
		marks := r.Posts(r.Channel(1))[0].Marks
		for _, want := range []chatfake.Mark{{Kind: chatfake.Time, Text: "1 Mar 2020 19:38"}, {Kind: chatfake.Table, Text: "1 Mar 2020 21:38"}} {
			if !slices.Contains(marks, want) {
				t.Errorf("%v is not among %v", want, marks)
			}
		}
	})
}
