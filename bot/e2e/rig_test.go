package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/discordfake"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/slackfake"
)

func TestMain(m *testing.M) { harness.Main(m) }

// rig is the built binary between a cluster and both fakes.
type rig struct {
	*harness.Home
	*harness.Daemon
	slack     *slackfake.Fake
	discord   *discordfake.Fake
	platforms []chatfake.Platform
}

// savedLab is the part of a config that reads the rig's copy of the standard workload.
func savedLab() string {
	return "clusters: [{name: lab, poll: 1s, from: ../../saved}]"
}

const liveLab = "clusters: [{name: lab, poll: 1s}]"

func newRig(t testing.TB, env ...string) *rig {
	r := &rig{Home: harness.NewHome(t, env...), slack: slackfake.Start(t), discord: discordfake.Start(t)}
	fixture.SaveLabAnew(t, "24.11", filepath.Join(r.Dir, "saved"))
	r.platforms = []chatfake.Platform{r.slack, r.discord}
	for _, p := range r.platforms {
		p.SetAckDeadline(harness.Patience) // only the load run is about speed
	}
	return r
}

// configure writes a config for both fakes, with the parts added.
func (r *rig) configure(parts ...string) {
	r.WriteConfig(append(parts, harness.Metrics,
		fmt.Sprintf("slack: {bot_token: %s, app_token: %s, api_url: %q}", slackfake.BotToken, slackfake.AppToken, r.slack.URL()),
		fmt.Sprintf("discord: {token: %s, guilds: [%q], api_url: %q}", discordfake.Token, discordfake.Guild, r.discord.URL()))...)
}

// start starts the daemon, and waits until it is on both platforms and has read jobs.
func (r *rig) start(t testing.TB) {
	t.Helper()
	before := []int{r.slack.Connections(), r.discord.Connections()}
	r.Daemon = r.Serve()
	for i, p := range r.platforms {
		p.WaitConnections(before[i] + 1)
		p.WaitConnected()
	}
	harness.Eventually(t, "jobs have been read", func() bool { return r.Metric("slurmbot_jobs{") > 0 })
}

// onBoth lists one channel or person of each platform, as the config does.
func (r *rig) onBoth(pick func(chatfake.Platform) fmt.Stringer) string {
	return fmt.Sprintf("[%q, %q]", pick(r.slack), pick(r.discord))
}

func (r *rig) channels(n int) string {
	return r.onBoth(func(p chatfake.Platform) fmt.Stringer { return p.Channel(n) })
}

func (r *rig) members(n int) string {
	return r.onBoth(func(p chatfake.Platform) fmt.Stringer { return p.Member(n).User })
}

// examples fills in every example of the command table.
func examples(job, node, gpuType string) (questions []string) {
	names := strings.NewReplacer("{job}", job, "{node}", node, "{type}", gpuType)
	for _, c := range bot.Questions(bot.Keepers{}).Kinds {
		for _, example := range c.Examples {
			questions = append(questions, names.Replace(example))
		}
	}
	return questions
}

func wantText(t testing.TB, what, got string, parts ...string) {
	t.Helper()
	got = strings.Join(strings.Fields(got), " ")
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, got)
		}
	}
}

// wantThreeAnswers asks the three first questions in each way. The figures are those of scripts/README.md.
func wantThreeAnswers(t testing.TB, p chatfake.Platform) {
	t.Helper()
	for way, ask := range map[string]func(chatfake.Person, string) chatfake.Message{"slash": p.Slash, "mention": p.Mention, "DM": p.DM} {
		what := string(p.Name()) + " " + way
		wantText(t, what, ask(p.Member(1), "free gpus").Text, "9 of 38 GPUs are free", "hop01 3 h100", "ago")
		wantText(t, what, ask(p.Member(1), "where is job 61").Text, "junogpu001 24 CPUs 23G v100 0-3", "junogpu002 2 CPUs 2G v100 0-3")
		wantText(t, what, ask(p.Member(1), "node c-0-03").Text, "62 bob 12 CPUs", "63 bob 12 CPUs")
	}
}

// wantJob67Inert checks the job whose name imitates pings and a fence. The fakes fail the test for any ping.
func wantJob67Inert(t *testing.T, p chatfake.Platform) {
	t.Helper()
	for _, asked := range []string{"job 67", "where is job 67", "nodes m-4-06 with names"} {
		m := p.Mention(p.Member(2), asked)
		wantText(t, asked, m.Text, "x JobState", "ago")
		for _, mark := range m.Marks {
			if mark.Kind != chatfake.Bold && mark.Kind != chatfake.Table && strings.Contains(mark.Text, "everyone") ||
				mark.Kind == chatfake.Table && strings.Contains(mark.Text, "ago") {
				t.Errorf("%s: job 67's name made the mark %+v", p.Name(), mark)
			}
		}
	}
	if pinged := p.Pinged(); len(pinged) > 0 {
		t.Errorf("%s pinged %q", p.Name(), pinged)
	}
}

// walk asks every question, and presses every button of each reply.
func walk(t *testing.T, p chatfake.Platform, who chatfake.Person, questions []string) {
	t.Helper()
	for _, asked := range questions {
		reply := p.Slash(who, asked)
		if reply.Text == "" || !reply.Private || strings.Contains(reply.Text, "went wrong") {
			t.Errorf("%s: %q gets %+v", p.Name(), asked, reply)
		}
		for _, label := range reply.Labels() {
			if clicked := p.Click(who, reply, label); clicked.Text == "" || strings.Contains(clicked.Text, "It goes like this") {
				t.Errorf("%s: the button %s of %q gets %+v", p.Name(), label, asked, clicked)
			}
		}
	}
}
