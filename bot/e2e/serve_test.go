package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"slurmbot/bot/internal/testkit/chatfake"
)

const unhurried = "questions_per_minute: 6000"

func TestEveryCommandPassesThePlatformsLimits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure(savedLab(), "access: {"+unhurried+", admins: "+r.members(3)+"}",
		"alerts: [{name: v100s-free, when: free v100 >= 8, to: "+r.channels(1)+"}]")
	r.start(t)
	for _, p := range r.platforms {
		wantThreeAnswers(t, p)
		wantJob67Inert(t, p)
		walk(t, p, p.Member(3), append(examples("61", "c-0-02", "a100"), "nodes in detail in full", "why 79", "job 76", "banana"))
	}
	wantText(t, "the free subcommand", r.discord.Subcommand(r.discord.Member(1), "free", map[string]string{"type": "v100", "partition": "gpu"}).Text, "3 of 16")
	wantText(t, "the jobs subcommand", r.discord.Subcommand(r.discord.Member(1), "jobs", map[string]string{"user": "carol"}).Text, "64", "79")
	wantText(t, "Home", r.slack.Home(r.slack.Member(1)).Text, "9 of 38", "i am", "watch")
	if got := r.discord.Complete(r.discord.Member(1), "node", "name", "HOP"); !slices.Equal(got, []string{"hop01", "hop02", "hop03"}) {
		t.Errorf("HOP completes to %q", got)
	}
	r.Stop()
}

func TestButtonsOutliveARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure(savedLab())
	r.start(t)
	long := "free gpus except c-0-02, c-0-03, c-0-04, m-4-06, hop02, hop03, plain01, junogpu001 in gpu"
	var nodes, free []chatfake.Message
	for _, p := range r.platforms {
		nodes, free = append(nodes, p.Slash(p.Member(1), "nodes")), append(free, p.Slash(p.Member(1), long))
	}
	r.Stop()
	r.start(t)
	for i, p := range r.platforms {
		more := p.Click(p.Member(1), nodes[i], "More")
		wantText(t, "More", more.Text, "share01")
		shared := p.Click(p.Member(1), free[i], "Share")
		wantText(t, "Share", shared.Text, "9 of ")
		if !more.Replaced || shared.Private {
			t.Errorf("%s: More replaced its message: %t; Share is private: %t", p.Name(), more.Replaced, shared.Private)
		}
	}
}

func TestOnlyThoseWhoBelongAreAnswered(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure(savedLab(), "access: {questions_per_minute: 5, users: "+r.members(1)+", channels: "+r.channels(0)+", admins: "+r.members(3)+"}",
		"alerts: [{name: v100s-free, when: free v100 >= 8, to: "+r.channels(1)+"}]")
	r.start(t)
	for _, p := range r.platforms {
		member, admin := p.Member(1), p.Member(3)
		public := p.Mention(member, "free gpus")
		for who, reply := range map[string]chatfake.Message{
			"a stranger":                p.Slash(p.Stranger(1), "free gpus"),
			"a stranger in a DM":        p.DM(p.Stranger(1), "free gpus"),
			"a guest":                   p.Mention(p.Guest(1), "free gpus"),
			"an unlisted user":          p.Slash(p.Member(2), "free gpus"),
			"an unlisted user's click":  p.Click(p.Member(2), public, "Refresh"),
			"an unlisted channel":       p.Slash(member.In(p.Channel(2)), "free gpus"),
			"an unlisted user, at home": p.Home(p.Member(2)),
		} {
			if strings.Contains(reply.Text, "GPUs") {
				t.Errorf("%s: %s is told: %s", p.Name(), who, reply.Text)
			}
		}
		if got := p.Complete(p.Member(2), "node", "name", ""); len(got) > 0 {
			t.Errorf("an unlisted user is offered %q", got)
		}
		wantText(t, "a member's mute", p.Slash(member, "mute v100s-free").Text, "Only this bot's admins")
		wantText(t, "an admin's mute", p.Slash(admin, "mute v100s-free 2h").Text, "uted")
		wantText(t, "a long question", p.Slash(admin, strings.Repeat("gpus ", 500)).Text, "too long")
		limited := false
		for range 20 {
			limited = limited || strings.Contains(p.Slash(member, "status").Text, "wait a little")
		}
		if !limited {
			t.Errorf("%s: twenty questions at once were all answered", p.Name())
		}
	}
}

func TestARevokedTokenLeavesTheOtherPlatformAndNoSecretInTheLog(t *testing.T) {
	t.Parallel()
	for revoked := range 2 {
		r := newRig(t)
		r.configure(savedLab(), "access: {"+unhurried+"}")
		r.start(t)
		for _, p := range r.platforms {
			p.SetFaults(chatfake.Faults{Seed: 1, RateLimited: 0.2})
			walk(t, p, p.Member(1), []string{"free gpus", "nodes"})
			p.SetFaults(chatfake.Faults{})
		}
		gone, other := r.platforms[revoked], r.platforms[1-revoked]
		gone.RevokeToken()
		r.AwaitLog("a platform has stopped")
		wantText(t, "the log", r.Log(), "platform="+string(gone.Name()), "token")
		wantText(t, "the other platform", other.Slash(other.Member(1), "free gpus").Text, "9 of 38")
		other.RevokeToken()
		if code := r.Wait(); code != 2 {
			t.Errorf("with no platform left it exits with %d", code)
		}
		doctor := r.Run("doctor")
		for _, secret := range append(r.slack.Secrets(), r.discord.Secrets()...) {
			if strings.Contains(r.Log()+doctor.Out+doctor.Err, secret) {
				t.Errorf("the secret %s was printed", secret)
			}
		}
	}
}

func TestReloadKeepsTheOldRulesIfTheNewAreBad(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	rule := func(name, when string) string {
		return fmt.Sprintf("alerts: [{name: %s, when: %s, to: %s}]", name, when, r.channels(1))
	}
	r.configure(savedLab(), rule("old", "free v100 >= 8"))
	r.start(t)
	r.configure(savedLab(), rule("broken", "free v100 >= lots"), "access: {users: "+r.members(2)+"}")
	r.Signal(syscall.SIGHUP)
	r.AwaitLog("not reloaded")
	wantText(t, "alerts", r.slack.Slash(r.slack.Member(1), "alerts").Text, "old")

	r.configure(savedLab(), rule("new", "free v100 >= 3"), "access: {users: "+r.members(2)+"}")
	r.Signal(syscall.SIGHUP)
	for _, p := range r.platforms {
		wantText(t, "the new rule's alert", p.WaitPosts(p.Channel(1), 1)[0].Text, "3 v100", "new")
		wantText(t, "someone no longer listed", p.Slash(p.Member(1), "alerts").Text, "not on this bot's list")
	}
	wantText(t, "ask beside the daemon", r.Run("ask", "alerts").Out, "new")
	if second := r.Run("serve"); second.Code != 1 || !strings.Contains(second.Err, "another slurmbot") {
		t.Errorf("a second daemon on the same folder gives %+v", second)
	}
}
