package here_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/here"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// site is a daemon on the standard workload, under `privacy: own`. UADMIN is its admin, and CBIO is biology's channel.
type site struct {
	*testing.T
	lab        scene.Scene
	store      *store.Store
	book       *here.Book
	dispatcher *dispatch.Dispatcher
	// refusal is the platform's answer to a new board.
	refusal error
}

func newSite(t *testing.T) *site {
	kept, err := store.OpenMemory()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = kept.Close() })
	s := &site{T: t, lab: scene.Lab(t), store: kept}
	s.start()
	return s
}

func (s *site) start() {
	log := slog.New(slog.DiscardHandler)
	var err error
	if s.book, err = here.Open(s.Context(), s.store, log); err != nil {
		s.Fatal(err)
	}
	policy := access.Policy{Privacy: config.PrivacyOwn, Groups: s.Config().Channels, Access: config.Access{Admins: []config.Address{{Platform: "slack", ID: "UADMIN"}}}}
	s.dispatcher = dispatch.New(dispatch.Options{
		Questions: bot.Questions(bot.Keepers{Here: here.Keeper{Book: s.book, Daemon: s}}),
		Clusters:  []dispatch.Cluster{{Source: s}}, Gate: access.NewGate(policy, nil), Now: s.lab.Now, Log: log,
	})
}

func (*site) Config() *config.Config {
	return &config.Config{Channels: config.Channels{{ID: config.Address{Platform: "slack", ID: "CBIO"}, Account: "biology"}}}
}

func (s *site) PlaceBoard(context.Context, store.Made) error { return s.refusal }

func (s *site) Current() slurmstate.Cluster {
	return slurmstate.Cluster{Name: "lab", Snapshot: s.lab.Snapshot}
}

func (*site) Job(context.Context, slurmstate.JobID) (_ []slurmstate.Job, _ time.Time, _ error) {
	return
}

func inChannel(id string) chat.Incoming {
	return chat.Incoming{User: chat.User{Platform: chat.Slack, ID: "UADMIN"}, Standing: chat.Member, Channel: id}
}

// tells also checks how many there then are.
func (s *site) tells(in chat.Incoming, words, want string, count int) {
	s.Helper()
	in.Text = words
	if got := strings.Join(s.dispatcher.Ask(s.Context(), in).Plain(chat.Clock{}), "\n"); !strings.Contains(got, want) || len(s.book.All()) != count {
		s.Errorf("%s: want %q and %d in all, got %d and:\n%s", words, want, count, len(s.book.All()), got)
	}
}

func TestAChannelHasTwentyAtMost(t *testing.T) {
	s := newSite(t)
	for n := 1; n <= 20; n++ {
		s.tells(inChannel("C1"), fmt.Sprint("summary here at ", n, ":00"), fmt.Sprint("chat-", n, ":"), n)
	}
	s.tells(inChannel("C1"), "board here", "has 20", 20)
	s.tells(inChannel("C1"), "summary here at 1am daily", "already, as chat-1", 20)
	s.tells(inChannel("C2"), "board here", "chat-21", 21)
	s.tells(inChannel("C1"), "remove all here", "chat-20", 1)
}

func TestTheSameWordsMakeOneAndANameIsNeverUsedAgain(t *testing.T) {
	s := newSite(t)
	s.tells(inChannel("C1"), "alert here when nodes down", "chat-1", 1)
	s.tells(inChannel("C1"), "Alert here if down nodes >= 1", "already, as chat-1", 1)
	s.tells(inChannel("C2"), "alert here when nodes down", "chat-2", 2)
	s.tells(inChannel("C1"), "remove CHAT-2", "Removed chat-2", 1)
	s.start()
	s.tells(inChannel("C2"), "alert here when nodes down", "chat-3", 2)
}

func TestARefusalChangesNothing(t *testing.T) {
	s := newSite(t)
	s.tells(inChannel("C1"), "board here", "chat-1", 1)
	other, direct, thread := inChannel("C1"), inChannel("D1"), inChannel("T1")
	other.User.ID, direct.Direct, direct.Private, thread.Parent = "U1", true, true, "CBIO"
	for _, words := range []string{"alert here when nodes down", "summary here at 9:00", "board here"} {
		s.tells(other, words, "Only this bot's admins", 1)
		s.tells(direct, words, "in the channel", 1)
	}
	s.tells(other, "remove chat-1", "Only this bot's admins", 1)
	s.tells(other, "remove all here", "Only this bot's admins", 1)
	s.tells(thread, "summary here at 9:00", "could not post it here", 1)
	s.tells(inChannel("C1"), "alert here when bananas", "I made no rule", 1)
	s.tells(inChannel("C1"), "alert here when nodes down for 5 minutes", "write the rule in the config", 1)
	s.tells(inChannel("C1"), "alert here when nodes down and ping @op", "write the rule in the config", 1)
	s.tells(inChannel("C1"), "summary here at teatime", "teatime", 1)
	s.refusal = &chat.DeliveryError{Err: errors.New("not_in_channel"), Permanent: true, Remedy: "invite the bot"}
	s.tells(inChannel("C2"), "board here", "invite the bot", 1)
	s.tells(inChannel("CBIO"), "summary here at 9:00", "account biology", 2)
}

func TestEverywhereLiftsTheDefaultsOfARule(t *testing.T) {
	s := newSite(t)
	s.tells(inChannel("CBIO"), "alert here when pending jobs > 1", "pending jobs >= 2 account biology", 1)
	s.tells(inChannel("CBIO"), "alert here when pending jobs > 1 everywhere", "pending jobs >= 2, and", 2)
}
