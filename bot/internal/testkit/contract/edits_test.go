package contract

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

func placeBoard(t *testing.T, r *rig) chat.Placed {
	t.Helper()
	placed, err := r.newBot().Place(t.Context(), chat.Message{Key: "board", To: r.Channel(1), Reply: alert()})
	must(t, err)
	return placed
}

func TestAnotherAdapterEditsAMessageInPlace(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		later := chat.Reply{Headline: chat.Textf("%s are free", "@here 2"), Pings: []string{r.Member(1).ID}}
		must(t, r.newBot().Edit(t.Context(), placeBoard(t, r), later))
		posts := r.Posts(r.Channel(1))
		expect(t, "posts, text and edits", []any{len(posts), posts[0].Text, len(posts[0].Edits)}, []any{1, "@here 2 are free", 1})
	})
}

func TestEditingADeletedMessageSaysThatItIsGone(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		placed := placeBoard(t, r)
		r.Delete(r.Posts(r.Channel(1))[0])
		if err := r.newBot().Edit(t.Context(), placed, alert()); !errors.Is(err, chat.ErrGone) {
			t.Errorf("got %v, want ErrGone", err)
		}
	})
}

func TestEditsPastTheRateLimitAreToldToWait(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		placed, editor := placeBoard(t, r), r.newBot()
		var err error
		for edits := 0; err == nil && edits < 200; edits++ {
			err = editor.Edit(t.Context(), placed, alert())
		}
		if limited := explained(t, err); limited.Permanent || limited.RetryAfter <= 0 || r.EditsRefused() != 1 {
			t.Errorf("got %+v after %d refusals, want one that says how long to wait", limited, r.EditsRefused())
		}
	})
}

func TestDiscordsLimitOnOldMessagesPasses(t *testing.T) {
	t.Parallel()
	r, _ := discordRig(t)
	placed := placeBoard(t, r)
	for _, status := range []int{http.StatusTooManyRequests, http.StatusBadRequest} { // Discord does not say which it is
		r.AnswerNext("/messages/", chatfake.JSON(status, chatfake.Object{"code": 30046, "message": "Maximum number of edits reached"}))
		if limited := explained(t, r.newBot().Edit(t.Context(), placed, alert())); limited.Permanent || limited.RetryAfter < time.Second {
			t.Errorf("with status %d: got %+v, want a wait", status, limited)
		}
	}
}

func TestOnlyTheListedPeopleAndGroupsArePinged(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		onCall, bystander := []string{r.Member(1).ID, r.Group(2)}, r.Member(3).ID
		r.AllowPings(onCall...)
		const runbook = "https://wiki.example.org/rb_7?a=1&b=2"
		reply := chat.Reply{Headline: chat.Textf("%s is down", "<@"+bystander+">"), Pings: append([]string{"everyone", "!channel"}, onCall...)}
		reply.Add(chat.Linked("See " + runbook + ", @here <@" + bystander + ">."))
		must(t, r.send(r.Channel(1), "k", reply))
		expect(t, "who was pinged", r.Pinged(), onCall)
		if marks := r.Posts(r.Channel(1))[0].Marks; !slices.Contains(marks, chatfake.Mark{Kind: chatfake.Link, Text: runbook}) {
			t.Errorf("the runbook is no link: %v", marks)
		}
	})
}
