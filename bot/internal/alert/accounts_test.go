package alert_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/here"
	"slurmbot/bot/internal/madeup"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

var operator = chat.User{Platform: chat.Slack, ID: "UOPS"}

func slack(id string) config.Address { return config.Address{Platform: "slack", ID: id} }

// centre is the rig with groups: C1 is the channel of physics, and CBIO that of biology.
type centre struct {
	*rig
	config config.Config
	book   *here.Book
}

// newCentre makes up accounts: alice is in physics, bob in lasers under it, and carol in biology. Of the jobs that wait,
// 71 is alice's, 70 and 79 are carol's, and 69, 72 and eight tasks of 76 are bob's.
func newCentre(t *testing.T, privacy config.Privacy, alerts ...config.Alert) *centre {
	c := &centre{rig: agedRig(t, alerts...)}
	c.queue.Jobs = slices.Clone(c.queue.Jobs)
	for i := range c.queue.Jobs {
		c.queue.Jobs[i].Account = map[string]string{"alice": "physics", "bob": "lasers", "carol": "biology"}[c.queue.Jobs[i].User]
	}
	c.contents.HasAccounting, c.contents.Policy = true, &slurmstate.Policy{At: c.now, Associations: []slurmstate.Association{
		{Account: "physics", ParentAccount: "root"}, {Account: "lasers", ParentAccount: "physics"}, {Account: "biology", ParentAccount: "root"},
	}}
	c.config.Channels, c.settings = config.Channels{{ID: slack("C1"), Account: "physics"}, {ID: slack("CBIO"), Account: "biology"}}, c.cluster().Snapshot
	c.gate = access.NewGate(access.Policy{Access: config.Access{Operators: []config.Address{slack("UOPS")}}, Groups: c.config.Channels, Privacy: privacy}, nil)
	c.options.Centre = func() alert.Centre {
		centre := alert.Centre{Audience: c.gate.Audience}
		for _, m := range c.book.All() {
			centre.Made = append(centre.Made, alert.Made{Made: m, Group: here.DefaultsOf(m, c.config.Channels).Account})
		}
		return centre
	}
	c.restart(0)
	var err error
	c.book, err = here.Open(t.Context(), c.store, c.options.Log)
	must(t, err)
	c.book.Changed = func() { c.engine.SetRules(slices.Concat(c.options.Rules, parseRules(t, c.book.Alerts()...))) }
	return c
}

func (c *centre) Config() *config.Config { return &c.config }

func (*centre) PlaceBoard(context.Context, store.Made) error { return nil }

// asks in a channel, for all to read, or with "" in a DM. Parts that begin with "!" must not be in the reply.
func (c *centre) asks(user chat.User, channel, words string, parts ...string) string {
	c.t.Helper()
	clusters := []slurmstate.Cluster{c.cluster()}
	questions := bot.Questions(bot.Keepers{Alerts: func() (*alert.Engine, error) { return c.engine, nil }, Here: here.Keeper{Book: c.book, Daemon: c}})
	parsed, err := questions.Parse(words, grammar.Vocabulary(clusters))
	must(c.t, err)
	viewer := c.gate.Viewer(user, channel == "", clusters)
	asker := question.Asker{
		Incoming: chat.Incoming{User: user, Channel: channel, Direct: channel == ""}, Viewer: viewer,
		Here: c.gate.Audience(chat.Destination{Platform: user.Platform, ID: channel}, clusters),
	}
	given := viewer.Redact(facts.Facts{Now: c.now, Clusters: []facts.Cluster{{Cluster: clusters[0]}}})
	text := c.plain(question.Of(parsed.Request.(question.Action).Do(c.t.Context(), asker, given), parsed.Page).Reply)
	c.t.Logf("> %s\n%s", words, text)
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			c.t.Errorf("%q: wrong about %q", words, part)
		}
	}
	return text
}

func TestAnAccountCountsItsOwnJobsAndThoseUnderIt(t *testing.T) {
	for _, test := range []struct{ holds, fails, says string }{
		{"pending jobs > 10 account physics", "pending jobs > 11 account physics", "11 jobs of account physics are waiting"},
		{"pending jobs >= 10 account lasers", "pending jobs > 2 account biology", "10 jobs of account lasers"},
		{"stuck jobs account physics", "stuck jobs account biology", "1 job of account physics is stuck"},
		{"longest wait > 5s account biology", "longest wait > 5s account physics in short", "Job 79 (carol)"},
		{"failed jobs within 1d account biology", "failed jobs within 1d account physics", "1 job of account biology failed"},
		{"wasted gpus >= 1 account lasers", "wasted gpus >= 2 account lasers", "1 GPU of account lasers is wasted"},
	} {
		c := newCentre(t, config.PrivacyOpen, config.Alert{When: test.holds}, config.Alert{Name: "never", When: test.fails})
		c.gpusDo(madeup.HalfIdle())
		if text := c.plain(c.posts(test.says).Reply); strings.Contains(text, "alice") {
			t.Error(text)
		}
	}
}

func TestAnAccountsRuleWaitsForTheAccountsUnderIt(t *testing.T) {
	c := newCentre(t, config.PrivacyOpen, config.Alert{When: "pending jobs > 5 account physics", Recovery: true})
	read := c.contents.Policy
	c.contents.Policy = nil
	c.job("71").Tasks = c.queue.Jobs[slices.IndexFunc(c.queue.Jobs, func(job slurmstate.Job) bool { return len(job.Tasks) > 0 })].Tasks
	c.silent(1) // though its own eight are enough
	c.contents.Policy = read
	c.posts("18 jobs")
	c.job("71_[2-9]").Tasks, c.contents.Policy = nil, &slurmstate.Policy{Failure: errDown}
	c.silent(2)
	c.contents.HasAccounting, c.contents.Policy = false, nil
	c.posts("Cleared: 1 job of account physics")
}

func TestAPrivateAccountsTotalsGoToItsChannelAlone(t *testing.T) {
	c := newCentre(t, config.PrivacyOwn, config.Alert{
		Name: "physics-stuck", When: "stuck jobs account physics", Recovery: true, To: []config.Address{slack("C1"), slack("CBIO"), slack("CALL")},
	})
	told := c.posts("1 job of account physics is stuck")
	if told.To.ID != "C1" || len(told.Reply.Blocks) > 0 || !slices.Equal(told.Discloses, []store.Disclosure{{Cluster: "lab", Account: "physics"}}) {
		t.Errorf("got %+v", told)
	}
	c.contains(c.log.String(), "posts nothing to slack:CBIO", "`channels`")

	c.asks(operator, "", "alerts", "firing, posted", "1 job of account physics", "posts nothing to slack:CBIO, slack:CALL")
	c.asks(operator, "C1", "alerts", "physics-stuck", "posts nothing", "!firing", "!1 job", "!CBIO")
	for _, channel := range []string{"", "CBIO", "CALL"} {
		c.asks(alice, channel, "alerts", "posts nothing", "!physics", "!C1", "!firing")
	}
	c.asks(operator, "CBIO", "mute physics", "!physics-stuck")
	c.asks(alice, "", "watch stuck jobs account physics", "only operators", "!1 job")
	c.asks(operator, "C1", "watch stuck jobs account physics", "only operators")
	c.asks(operator, "", "watch stuck jobs > 1 account physics", "I will message you", "1 job of account physics")

	c.forget("72")
	if cleared := c.posts("Cleared"); len(cleared.Discloses) != 1 {
		t.Error("a recovery gives a total too, and must be checked at delivery")
	}
}

func TestAlertHereTellsNothingOfOtherGroups(t *testing.T) {
	c := newCentre(t, config.PrivacyOwn)
	c.silent(1)
	exists := c.asks(alice, "CBIO", "alert here when pending jobs > 1 account physics", "I made no rule")
	if lacking := c.asks(alice, "CBIO", "alert here when pending jobs > 1 account nosuch"); strings.ReplaceAll(lacking, "nosuch", "physics") != exists {
		t.Error("the replies differ")
	}
	c.asks(alice, "CBIO", "alert here when pending jobs > 1", "chat-1", "pending jobs >= 2 account biology")
	c.asks(alice, "CBIO", "alert here when nodes down > 10%", "chat-2", "!account")
	c.asks(alice, "CBIO", "board here")
	c.posts("2 jobs of account biology")
	c.asks(operator, "", "alerts", "2 jobs of account biology", "chat-3: board. Made in slack:CBIO by slack:UALICE")
	c.asks(operator, "CBIO", "alerts", "chat-1", "chat-3", "!2 jobs")
	c.asks(operator, "C1", "alerts", "!chat-", "!biology", "!CBIO", "!UALICE")

	c.asks(operator, "CBIO", "mute chat-1")
	c.asks(alice, "CBIO", "remove chat-1")
	must(t, c.store.Read(t.Context(), func(tx *store.Tx) error {
		states, statesErr := tx.RuleStates()
		posts, postsErr := tx.LastPosts()
		mutes, err := tx.Mutes(time.Time{})
		if len(states)+len(posts)+len(mutes) > 0 {
			t.Errorf("left behind: %v %v %v", states, posts, mutes)
		}
		return errors.Join(statesErr, postsErr, err)
	}))
}

func TestAlertsPagesWhatWasMadeAndLeadsWithTheChannelsOwn(t *testing.T) {
	c := newCentre(t, config.PrivacyOpen, config.Alert{Name: "configured", When: "nodes down"})
	c.asks(alice, "C0", "alert here when pending jobs > 1 account nosuch", "there is no account nosuch")
	c.asks(alice, "CBIO", "board here")
	if text := c.asks(alice, "CBIO", "alerts"); strings.Index(text, "configured") > strings.Index(text, "chat-1") {
		t.Error("the config's rules come first where all fit")
	}
	for i := range 12 {
		c.asks(alice, fmt.Sprint("CX", i), "alert here when nodes down")
	}
	c.asks(alice, "CX11", "alerts", "listed\nchat-13 ", "configured", "6 more rows")
	c.asks(alice, "", "alerts", "listed\nconfigured", "!chat-13")
	c.asks(alice, "", "alerts page 2", "chat-13")
}
