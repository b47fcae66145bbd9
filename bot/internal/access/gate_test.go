package access_test

import (
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

var now = time.Date(2026, time.December, 25, 12, 0, 0, 0, time.UTC)

func slackUser(id string) chat.User { return chat.User{Platform: chat.Slack, ID: id} }

func onSlack(id string) config.Address { return config.Address{Platform: "slack", ID: id} }

func TestAdmit(t *testing.T) {
	lists := config.Access{Users: []config.Address{onSlack("U1")}, Admins: []config.Address{onSlack("UADMIN")}, Channels: []config.Address{onSlack("C1")}}
	for name, test := range map[string]struct {
		policy access.Policy
		in     chat.Incoming
		want   access.Refusal
	}{
		"member":                 {in: chat.Incoming{User: slackUser("U1"), Standing: chat.Member}},
		"standing left out":      {in: chat.Incoming{User: slackUser("U1")}, want: access.Outsider},
		"guest":                  {in: chat.Incoming{User: slackUser("U1"), Standing: chat.Guest}, want: access.Outsider},
		"allowed guest":          {access.Policy{AllowGuests: true}, chat.Incoming{User: slackUser("U1"), Standing: chat.Guest}, access.Admitted},
		"stranger is no guest":   {access.Policy{AllowGuests: true}, chat.Incoming{User: slackUser("U1")}, access.Outsider},
		"listed":                 {access.Policy{Access: lists}, chat.Incoming{User: slackUser("U1"), Channel: "C1", Standing: chat.Member}, access.Admitted},
		"thread of a listed one": {access.Policy{Access: lists}, chat.Incoming{User: slackUser("U1"), Channel: "T", Parent: "C1", Standing: chat.Member}, access.Admitted},
		"unlisted user":          {access.Policy{Access: lists}, chat.Incoming{User: slackUser("U2"), Channel: "C1", Standing: chat.Member}, access.UnlistedUser},
		"admin":                  {access.Policy{Access: lists}, chat.Incoming{User: slackUser("UADMIN"), Channel: "C1", Standing: chat.Member}, access.Admitted},
		"unlisted channel":       {access.Policy{Access: lists}, chat.Incoming{User: slackUser("U1"), Channel: "C2", Standing: chat.Member}, access.UnlistedChannel},
		"DM":                     {access.Policy{Access: lists}, chat.Incoming{User: slackUser("U1"), Channel: "D1", Direct: true, Standing: chat.Member}, access.Admitted},
		"other platform":         {access.Policy{Access: lists}, chat.Incoming{User: chat.User{Platform: chat.Discord, ID: "7"}, Standing: chat.Member}, access.UnlistedUser},
	} {
		gate := access.NewGate(test.policy, nil)
		if asked, typed := gate.Admit(test.in, now), gate.AdmitCompletion(test.in, now); asked != test.want || typed != test.want {
			t.Errorf("%s: a question gets %d and a keystroke %d, want %d", name, asked, typed, test.want)
		}
	}
}

func TestRateIsForEachUser(t *testing.T) {
	gate := access.NewGate(access.Policy{Access: config.Access{QuestionsPerMinute: 3}}, nil)
	for i, step := range []struct {
		user  string
		after time.Duration
		want  access.Refusal
	}{
		{user: "U1"}, {user: "U1"}, {user: "U1"}, {user: "U1", want: access.TooFast}, {user: "U2"},
		{user: "U1", after: 21 * time.Second}, {"U1", 21 * time.Second, access.TooFast}, {user: "U1", after: time.Hour},
	} {
		if got := gate.Admit(chat.Incoming{User: slackUser(step.user), Standing: chat.Member}, now.Add(step.after)); got != step.want {
			t.Errorf("question %d: got %d, want %d", i, got, step.want)
		}
	}
}

func cluster(live bool, settings *slurmstate.Settings) slurmstate.Cluster {
	return slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(slurmstate.Contents{Live: live, Settings: settings})}
}

func TestPrivacyDefault(t *testing.T) {
	private := cluster(true, &slurmstate.Settings{PrivateData: []string{"jobs"}})
	for name, test := range map[string]struct {
		privacy config.Privacy
		cluster slurmstate.Cluster
		open    bool
	}{
		"no PrivateData":     {cluster: cluster(true, &slurmstate.Settings{}), open: true},
		"PrivateData=jobs":   {cluster: private},
		"live, cannot tell":  {cluster: cluster(true, nil)},
		"saved, cannot tell": {cluster: cluster(false, nil)},
		"not read yet":       {},
		"open by the config": {config.PrivacyOpen, private, true},
		"own by the config":  {config.PrivacyOwn, cluster(true, &slurmstate.Settings{}), false},
	} {
		if got := access.NewGate(access.Policy{Privacy: test.privacy}, nil).IsOpen(test.cluster); got != test.open {
			t.Errorf("%s: open is %t", name, got)
		}
	}
}

// claims takes every user for alice, proved only for UPROVED.
type claims struct{}

func (claims) Claim(user chat.User, _ string) (string, bool) { return "alice", user.ID == "UPROVED" }

func TestOnlyTrustedLinksCountAndOnlyInPrivate(t *testing.T) {
	links := []config.Link{{User: onSlack("USET"), Login: "bob"}, {User: onSlack("USET"), Login: "alice", Cluster: "lab"}}
	gate := access.NewGate(access.Policy{Privacy: config.PrivacyOwn, Access: config.Access{Links: links}}, claims{})
	clusters := []slurmstate.Cluster{cluster(true, nil)}
	for to, want := range map[chat.Destination]bool{
		slackUser("UPROVED").DM():              true,
		slackUser("USET").DM():                 true,
		slackUser("UCLAIMED").DM():             false,
		{Platform: chat.Slack, ID: "CCHANNEL"}: false,
	} {
		if viewer := gate.Audience(to, clusters); viewer.Sees("lab", "alice") != want || viewer.Sees("lab", "bob") || viewer.Sees("lab", "") {
			t.Errorf("%s gets %+v; it should see alice: %t, and nobody else", to, viewer, want)
		}
	}
	if gate.Viewer(slackUser("UPROVED"), false, clusters).Sees("lab", "alice") {
		t.Error("a channel sees the jobs of whoever asks in it")
	}
	gate.SetPolicy(access.Policy{Access: config.Access{Users: []config.Address{onSlack("U1")}}, Privacy: config.PrivacyOpen})
	if gate.Audience(slackUser("UPROVED").DM(), clusters).Sees("lab", "alice") {
		t.Error("someone taken off the list of users still sees jobs")
	}
}
