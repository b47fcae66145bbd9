package contract

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
)

func TestALostSocketIsReplaced(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.timeout = 3 * time.Second
		r.start()
		for _, fault := range []func(){r.DropSockets, r.RequestReconnect, r.SilenceSockets} {
			before := r.Connections()
			fault()
			expect(t, "the reply", r.Mention(r.Member(1), "still there?").Text, "You said still there?")
			r.WaitConnections(before + 1)
		}
		r.finish()
		expect(t, "messages", len(r.Messages()), 3)
	})
}

func TestStartingWaitsOutAnOutage(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.SetFaults(chatfake.Faults{ServerError: 1})
		r.launch()
		eventually(t, "three attempts", func() bool { return strings.Count(r.log.String(), "trying again") >= 3 })
		r.SetFaults(chatfake.Faults{})
		r.WaitConnected()
		expect(t, "the reply", r.Slash(r.Member(1), "help").Text, "You said help")
	})
}

func TestStoppingInterruptsARateLimit(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.AnswerNext("", chatfake.Canned{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"86400"}}})
		r.launch()
		eventually(t, "the refusal", func() bool { return strings.Contains(r.log.String(), "trying again") })
		r.finish()
		expect(t, "requests", len(r.Payloads()), 1)
	})
}

func TestARevokedTokenEndsRunWithItsRemedy(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.start()
		r.RevokeToken()
		r.expectFatal(pick(r, "slack.app_token", "discord.token"))
		r.launch()
		r.expectFatal(pick(r, "slack.bot_token", "discord.token"))
		expect(t, "connections", r.Connections(), 1)
	})
}

func TestAFatalCloseEndsRunWithItsRemedy(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.start()
		r.CloseFatally()
		r.expectFatal(pick(r, "turn Socket Mode on", "Message Content Intent"))
		expect(t, "connections", r.Connections(), 1)
	})
}

func TestRepliesOutlastPassingFailures(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.start()
		r.SetFaults(chatfake.Faults{Seed: 7, RateLimited: 0.1, ServerError: 0.05})
		var asking sync.WaitGroup
		for i := range 30 {
			for _, ask := range []func(chatfake.Person, string) chatfake.Message{r.Slash, r.Mention, r.DM} {
				asking.Go(func() { expect(t, "the reply", ask(r.Member(i), fmt.Sprint(i)).Text, fmt.Sprint("You said ", i)) })
			}
		}
		asking.Wait()
		r.finish()
		expect(t, "messages", len(r.Messages()), 90)
	})
}

// The rig looks for secrets in every test's log. This one makes sure that a reply's failures get there.
func TestAFailedReplyIsLoggedWithoutItsURL(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.start()
		replyPath := pick(r, "/response/", "/webhooks/")
		for range 5 {
			// Go's client cannot parse this, and fails with an error that quotes the request's URL.
			r.AnswerNext(replyPath, chatfake.Canned{Status: http.StatusFound, Header: http.Header{"Location": {"::"}}})
		}
		r.SlashUnanswered(r.Member(1), "help")
		eventually(t, "the failure in the log", func() bool { return strings.Contains(r.log.String(), "a request failed") })
		expectContains(t, r.log.String(), "Location")
		if strings.Contains(r.log.String(), replyPath) {
			t.Errorf("the URL is in the log: %s", r.log.String())
		}
	})
}
