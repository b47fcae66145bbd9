package link_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/link"
	"slurmbot/bot/internal/question"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// site is a made-up cluster on which alice has a job.
type site struct {
	*bench
	privacy     config.Privacy
	accounting  []string
	privateData []string
}

func (s site) say(words string) (chat.Reply, string) {
	contents := lab(true, held("alice", "train")).Snapshot.Contents
	contents.Settings = &slurmstate.Settings{Accounting: s.accounting != nil, Slurmdbd: &slurmstate.AccountingSettings{PrivateData: s.privateData}}
	keeper := link.Keeper{
		Book: s.book, Policy: access.NewGate(access.Policy{Privacy: s.privacy}, s.book),
		Logins: func(context.Context, string) []string { return s.accounting },
	}
	given := facts.Facts{Now: now, Clusters: []facts.Cluster{{Cluster: slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(contents)}}}}
	asked := must(question.NewList(link.Link{Keeper: keeper}).Parse(words, nil)).Request.(question.Action)
	reply := asked.Do(s.t.Context(), question.Asker{Incoming: chat.Incoming{User: user, Private: true}}, given).Reply(0)
	return reply, strings.Join(reply.Plain(chat.Clock{Now: now}), "\n")
}

// links checks the link that the words leave, and returns the words of the reply's button.
func (s site) links(words, want string) (button string) {
	s.t.Helper()
	reply, text := s.say(words)
	if login, _ := s.book.Claim(user, "lab"); login != want {
		s.t.Errorf("after %q the login is %q, want %q:\n%s", words, login, want, text)
	}
	if len(reply.Buttons) == 0 {
		return ""
	}
	return reply.Buttons[0].Command
}

func TestOnlyAKnownLoginIsLinked(t *testing.T) {
	s := site{bench: newBench(t), accounting: []string{"root", "bob"}}
	s.links("i am Alice", "alice")
	for _, slip := range []string{"im stuck", "i am nosuchuser", "i am nosuchuser anyway"} {
		if button := s.links(slip, "alice"); button != "" {
			t.Errorf("%q is offered %q, though accounting has no such login", slip, button)
		}
	}
	s.links("I am BOB", "bob")
}

func TestALoginInDoubtTakesAConfirmation(t *testing.T) {
	for _, s := range []site{{bench: newBench(t)}, {bench: newBench(t), accounting: []string{"bob"}, privateData: []string{"users"}}} {
		s.links("i am alice", "alice")
		s.links("im stuck", "alice")
		s.links(s.links("i am bob", "alice"), "bob")
	}
}

func TestUnderOwnTheReplyDoesNotTellWhetherALoginExists(t *testing.T) {
	s := site{bench: newBench(t), privacy: config.PrivacyOwn, accounting: []string{"bob"}}
	varying := regexp.MustCompile(`slurmbot-\S+|Alice|bob|nosuchuser`)
	_, want := s.say("i am nosuchuser")
	for _, login := range []string{"bob", "Alice"} {
		if _, got := s.say("i am " + login); varying.ReplaceAllString(got, "") != varying.ReplaceAllString(want, "") {
			t.Errorf("%s gets:\n%s\nand no login:\n%s", login, got, want)
		}
	}
	_, text := s.say("i am Alice")
	s.links("im stuck", "Alice")
	if !s.provedAfter(lab(true, held("alice", regexp.MustCompile(`slurmbot-\S+`).FindString(text))), 0) {
		t.Error("alice's job does not prove Alice")
	}
	s.links("whoami", "alice")
}
