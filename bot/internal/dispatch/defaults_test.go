package dispatch_test

import (
	"regexp"
	"strings"
	"testing"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// centre is the standard workload, with carol's jobs in biology and the rest in physics. UOPS is an operator, and UBOB is bob.
func centre(t *testing.T, privacy config.Privacy) *dispatch.Dispatcher {
	onSlack := func(id string) config.Address { return config.Address{Platform: "slack", ID: id} }
	lab := scene.Lab(t).Edited(func(c *slurmstate.Contents) {
		for i := range c.Queue.Jobs {
			c.Queue.Jobs[i].Account = map[bool]string{true: "biology", false: "physics"}[c.Queue.Jobs[i].User == "carol"]
		}
	})
	o, _ := options(lab.Snapshot, access.Policy{
		Privacy: privacy,
		Access:  config.Access{Operators: []config.Address{onSlack("UOPS")}, Links: []config.Link{{User: onSlack("UBOB"), Login: "bob"}}},
		Groups:  config.Channels{{ID: onSlack("CBIO"), Account: "biology"}, {ID: onSlack("CSHORT"), Partition: "short"}},
	})
	return dispatch.New(o)
}

func mention(user, channel, text string) chat.Incoming {
	in := from(user, text)
	in.Channel, in.Private = channel, false
	return in
}

func TestTheHeadlineNamesTheDefault(t *testing.T) {
	d := centre(t, config.PrivacyOpen)
	for _, c := range []struct{ channel, name, others, questions string }{
		{"CBIO", "biology", "alice|bob", "queue|pending jobs|running jobs|top|top by cpus|who is using the gpus?"},
		{"CSHORT", "short", "hop0|c-0-0", "free gpus|free v100|free cpus|stranded gpus|nodes|idle nodes|problems|queue|top|fit 2 gpus 30m"},
	} {
		for words := range strings.SplitSeq(c.questions, "|") {
			reply := d.Ask(t.Context(), mention("U1", c.channel, words))
			if !strings.Contains(reply.Headline.Plain(chat.Clock{}), c.name) || regexp.MustCompile(c.others).MatchString(plain(reply)) {
				t.Errorf("%s in %s:\n%s", words, c.channel, plain(reply))
			}
		}
	}
}

func TestWhatIsNamedIsNotNarrowed(t *testing.T) {
	d := centre(t, config.PrivacyOpen)
	for channel, questions := range map[string]string{
		"CBIO":   "jobs account physics|queue everywhere|my jobs|jobs user alice|job 61|why 72|where is job 62|node hop01|free gpus|top accounts",
		"CSHORT": "free gpus in gpu|free gpus everywhere|queue in cpu|my jobs|job 62|node hop01|nodes hop[01-03]|free gpus on hop01|jobs on hop01",
	} {
		for words := range strings.SplitSeq(questions, "|") {
			got, elsewhere := plain(d.Ask(t.Context(), mention("UBOB", channel, words))), plain(d.Ask(t.Context(), mention("UBOB", "COTHER", words)))
			if got != elsewhere {
				t.Errorf("%s in %s:\n%s\nand elsewhere:\n%s", words, channel, got, elsewhere)
			}
		}
	}
}

func TestUnderPrivacyAnAccountsChannelIsAnsweredAsAnyOther(t *testing.T) {
	d := centre(t, config.PrivacyOwn)
	const note = "\nThis is not narrowed to account biology, as an account's figures are private."
	for words, noted := range map[string]bool{"queue": true, "pending jobs": true, "top": true, "top accounts": false, "status": false, "queue everywhere": false} {
		got, elsewhere := plain(d.Ask(t.Context(), mention("UBOB", "CBIO", words))), plain(d.Ask(t.Context(), mention("UBOB", "COTHER", words)))
		if strings.Contains(got, note) != noted || strings.Replace(got, note, "", 1) != elsewhere {
			t.Errorf("%s in the group's channel:\n%s\nand elsewhere:\n%s", words, got, elsewhere)
		}
	}
}

// Share asks again as a mention does.
func TestOnlyInPrivateDoesAnOperatorSeeMore(t *testing.T) {
	d := centre(t, config.PrivacyOwn)
	for words := range strings.SplitSeq("queue|job 61|node hop01|top|jobs user alice|where is job 65", "|") {
		wantTold(t, d.Ask(t.Context(), from("UOPS", words)), "alice")
		if got, anyones := plain(d.Ask(t.Context(), mention("UOPS", "C1", words))), plain(d.Ask(t.Context(), mention("U1", "C1", words))); got != anyones {
			t.Errorf("%s from an operator in a channel:\n%s\nand from anyone:\n%s", words, got, anyones)
		}
	}
}
