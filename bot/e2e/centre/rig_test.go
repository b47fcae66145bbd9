//go:build slurm

package centre

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/discordfake"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/slackfake"
)

func TestMain(m *testing.M) { harness.Main(m) }

// rig is the built binary between a cluster and both fakes.
type rig struct {
	*harness.Home
	*harness.Daemon
	discord   *discordfake.Fake
	platforms []chatfake.Platform
}

func newRig(t testing.TB, path string) *rig {
	r := &rig{Home: harness.NewHome(t, "PATH="+path), discord: discordfake.Start(t)}
	r.platforms = []chatfake.Platform{slackfake.Start(t), r.discord}
	for _, p := range r.platforms {
		p.SetAckDeadline(harness.Patience)
	}
	return r
}

func (r *rig) configure(parts ...string) {
	r.WriteConfig(append(parts, harness.Metrics,
		fmt.Sprintf("slack: {bot_token: %s, app_token: %s, api_url: %q}", slackfake.BotToken, slackfake.AppToken, r.platforms[0].URL()),
		fmt.Sprintf("discord: {token: %s, guilds: [%q], api_url: %q}", discordfake.Token, discordfake.Guild, r.discord.URL()))...)
}

// start waits until the daemon is on both platforms, and has read jobs and accounts.
func (r *rig) start(t testing.TB) {
	t.Helper()
	before := []int{r.platforms[0].Connections(), r.platforms[1].Connections()}
	r.Daemon = r.Serve()
	r.AwaitLog("\n")
	if log := r.Log(); strings.Contains(log, "has a mistake") {
		t.Fatal(log)
	}
	for i, p := range r.platforms {
		p.WaitConnections(before[i] + 1)
		p.WaitConnected()
	}
	harness.Eventually(t, "jobs have been read", func() bool { return r.Metric("slurmbot_jobs{") > 0 })
}

// reload sends SIGHUP, and waits until the log has told how that went.
func (r *rig) reload(t testing.TB) {
	t.Helper()
	before := strings.Count(r.Log(), "reloaded")
	r.Signal(syscall.SIGHUP)
	harness.Eventually(t, "the daemon has reloaded, or refused to", func() bool { return strings.Count(r.Log(), "reloaded") > before })
}

// onBoth writes an entry for each platform, as the inside of a YAML list.
func (r *rig) onBoth(entry func(chatfake.Platform) string) string {
	return entry(r.platforms[0]) + ", " + entry(r.platforms[1])
}

func (r *rig) to(channels ...int) string {
	var all []string
	for _, n := range channels {
		all = append(all, r.onBoth(func(p chatfake.Platform) string { return fmt.Sprintf("%q", p.Channel(n)) }))
	}
	return "[" + strings.Join(all, ", ") + "]"
}

func (r *rig) members(n int) string {
	return "[" + r.onBoth(func(p chatfake.Platform) string { return fmt.Sprintf("%q", p.Member(n).User) }) + "]"
}

// access has an admin and an operator, and whatever more is given.
func (r *rig) access(more string) string {
	return fmt.Sprintf("access: {questions_per_minute: 1000, admins: %s, operators: %s, %s}", r.members(admin), r.members(operator), more)
}

// channels gives each channel its defaults, such as "account: physics".
func (r *rig) channels(defaults map[int]string) string {
	var all []string
	for n, keys := range defaults {
		all = append(all, r.onBoth(func(p chatfake.Platform) string { return fmt.Sprintf("{id: %q, %s}", p.Channel(n), keys) }))
	}
	return "channels: [" + strings.Join(all, ", ") + "]"
}

// each runs a check on both platforms.
func (r *rig) each(t *testing.T, name string, check func(side)) {
	for _, p := range r.platforms {
		t.Run(name+" on "+string(p.Name()), func(t *testing.T) { check(side{t, p}) })
	}
}

// side is one platform, in one test.
type side struct {
	t testing.TB
	chatfake.Platform
}

// says mentions the bot in a channel, and returns the reply. The phrases are as for want.
func (s side) says(member, channel int, words string, phrases ...string) chatfake.Message {
	s.t.Helper()
	reply := s.Mention(s.Member(member).In(s.Channel(channel)), words)
	want(s.t, words, reply.Text, phrases...)
	return reply
}

// slashes is says with the slash command, whose reply is private.
func (s side) slashes(member, channel int, words string, phrases ...string) chatfake.Message {
	s.t.Helper()
	reply := s.Slash(s.Member(member).In(s.Channel(channel)), words)
	want(s.t, "/slurm "+words, reply.Text, phrases...)
	return reply
}

func (s side) writes(member int, words string, phrases ...string) chatfake.Message {
	s.t.Helper()
	reply := s.DM(s.Member(member), words)
	want(s.t, words+", by DM", reply.Text, phrases...)
	return reply
}

var madeName = regexp.MustCompile(`chat-\d+`)

// makes has the admin make something, and returns its name.
func (s side) makes(channel int, words string, phrases ...string) string {
	s.t.Helper()
	return madeName.FindString(s.says(admin, channel, words, append(phrases, "chat-")...).Text)
}

func (s side) postsWith(to chat.Destination, text string) []chatfake.Message {
	return slices.DeleteFunc(s.Posts(to), func(m chatfake.Message) bool { return !strings.Contains(oneLine(m.Text), text) })
}

// gets waits for a post that has the text, and checks the first such.
func (s side) gets(channel int, text string, phrases ...string) chatfake.Message {
	s.t.Helper()
	for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if found := s.postsWith(s.Channel(channel), text); len(found) > 0 {
			want(s.t, "the post", found[0].Text, phrases...)
			return found[0]
		}
	}
	s.t.Fatalf("no post to channel %d has %q: %+v", channel, text, s.Posts(s.Channel(channel)))
	return chatfake.Message{}
}

func (s side) hasPosts(channel int, text string, count int) {
	s.t.Helper()
	if found := s.postsWith(s.Channel(channel), text); len(found) != count {
		s.t.Errorf("%d posts to channel %d have %q, want %d: %+v", len(found), channel, text, count, s.Posts(s.Channel(channel)))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// times are left out where a job's number is looked for.
var times = regexp.MustCompile(`\d+:\d\d|\d+\.\d+|chat-\d+`)

// want checks that a text has each phrase or, if that begins with "NOT ", none of the words that follow.
func want(t testing.TB, what, got string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if words, unwanted := strings.CutPrefix(phrase, "NOT "); unwanted {
			if found := regexp.MustCompile(`\b(` + strings.ReplaceAll(words, " ", "|") + `)\b`).FindString(times.ReplaceAllString(got, "")); found != "" {
				t.Errorf("%s: %q is in:\n%s", what, found, got)
			}
		} else if !strings.Contains(oneLine(got), phrase) {
			t.Errorf("%s: %q is not in:\n%s", what, phrase, got)
		}
	}
}
