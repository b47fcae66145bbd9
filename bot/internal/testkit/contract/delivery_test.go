package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

func alert(files ...chat.File) chat.Reply {
	return chat.Reply{Headline: chat.Textf("8 v100 are free"), Files: files}
}

func chart() chat.File { return chat.File{Name: "chart.png", Data: []byte("\x89PNG")} }

func explained(t *testing.T, err error) *chat.DeliveryError {
	t.Helper()
	failure, ok := errors.AsType[*chat.DeliveryError](err)
	if !ok {
		t.Fatalf("got %v, want a DeliveryError", err)
	}
	return failure
}

func TestSendNeedsNoRun(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		for _, to := range []chat.Destination{r.Channel(1), r.Member(1).DM()} {
			must(t, r.send(to, to.ID, alert(chart())))
			post := r.WaitPosts(to, 1)[0]
			expect(t, "text, privacy and files", []any{post.Text, post.Private, post.Files},
				[]any{"8 v100 are free", to.Direct, []chatfake.File{{Name: "chart.png", Channel: post.Channel, Data: chart().Data}}})
		}
	})
}

func TestSendTriesOnceAndSaysWhatNext(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.SetFaults(chatfake.Faults{RateLimited: 1})
		limited := explained(t, r.send(r.Channel(1), "k", alert()))
		expect(t, "a 429", []any{limited.Permanent, limited.RetryAfter}, []any{false, pick(r, time.Second, 50*time.Millisecond)})
		r.SetFaults(chatfake.Faults{})

		r.AnswerNext("", chatfake.Canned{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"600"}}, Body: "<html>"})
		expect(t, "a 429 that is no JSON", explained(t, r.send(r.Channel(1), "k", alert())).RetryAfter, 10*time.Minute)

		for _, status := range []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusForbidden, http.StatusTemporaryRedirect} {
			r.AnswerNext("", chatfake.Canned{Status: status, Header: http.Header{"Location": {r.URL() + "elsewhere"}}, Body: r.Secrets()[0]})
			err := r.send(r.Channel(1), "k", alert())
			if _, isExplained := errors.AsType[*chat.DeliveryError](err); err == nil || isExplained {
				t.Errorf("status %d gave %v, want an error that is worth another try", status, err)
			}
		}
		expect(t, "requests and posts", []int{len(r.Payloads()), len(r.Messages())}, []int{6, 0})
	})
}

func TestPermanentFailuresCarryTheirRemedy(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		expectPermanent := func(to chat.Destination, remedy string) {
			failure := explained(t, r.send(to, "k", alert()))
			expect(t, "permanent", failure.Permanent, true)
			expectContains(t, failure.Remedy, remedy)
		}
		r.KillChannel(r.Channel(1))
		expectPermanent(r.Channel(1), "check the channel's id")
		r.KillChannel(r.Member(1).DM())
		expectPermanent(r.Member(1).DM(), pick(r, "id", "allow direct messages"))
		r.RevokeToken()
		expectPermanent(r.Channel(2), pick(r, "slack.bot_token", "discord.token"))
	})
}

func TestOnlyDiscordDropsARepeatOfWhatItStored(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.SetFaults(chatfake.Faults{ErrorAfterStoring: 1})
		if r.send(r.Channel(1), "key", alert()) == nil {
			t.Error("a 500 went unreported")
		}
		r.SetFaults(chatfake.Faults{})
		must(t, r.send(r.Channel(1), "key", alert()))
		expect(t, "posts", len(r.Posts(r.Channel(1))), pick(r, 2, 1))
	})
}

func TestRetriedSendsWithFilesPostEachOnce(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		const posts = 8
		r.SetFaults(chatfake.Faults{Seed: 1, RateLimited: 0.1, ServerError: 0.1})
		for i := range posts {
			eventually(t, "a post", func() bool { return r.send(r.Channel(1), fmt.Sprint(i), alert(chart())) == nil })
		}
		expect(t, "posts", len(r.Posts(r.Channel(1))), posts)
		for _, post := range r.Posts(r.Channel(1)) {
			expect(t, "files", len(post.Files), 1)
		}
	})
}

func TestCheckPostsNothingAndNamesEachProblem(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		failures := func(destinations ...chat.Destination) (found []string) {
			for _, check := range r.newBot().Check(context.Background(), destinations) {
				if check.Err != nil {
					r.expectNoSecret(check.Err.Error())
					found = append(found, check.Subject)
				} else if check.Detail == "" {
					t.Errorf("%s passed without saying what was found", check.Subject)
				}
			}
			return found
		}
		r.KillChannel(r.Channel(2))
		elsewhere := chat.Destination{Platform: chat.Terminal, ID: "?"}
		expect(t, "failures", failures(r.Channel(1), r.Channel(2), r.Member(1).DM(), elsewhere), []string{r.Channel(2).String()})
		r.RevokeToken()
		expectContains(t, strings.Join(failures(r.Channel(1)), ","), "token")
		expect(t, "messages and connections", []int{len(r.Messages()), r.Connections()}, []int{0, 0})
	})
}
