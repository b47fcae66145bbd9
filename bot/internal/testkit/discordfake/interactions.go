package discordfake

import (
	"net/http"
	"slices"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
)

const tokenLifetime = 15 * time.Minute

// The types of callback.
const (
	replyNow    = 4
	replyLater  = 5
	updateLater = 6
	updateNow   = 7
	suggest     = 8
)

type interaction struct {
	kind        int
	id, channel string
	clicked     chatfake.Message
	question    *chatfake.Question
	// These are fixed by the callback.
	acknowledged        time.Time
	ephemeral, replaces bool
}

func (i *interaction) allows(callback int) bool {
	switch i.kind {
	case typeCommand:
		return callback == replyNow || callback == replyLater
	case typeComponent:
		return callback >= replyNow && callback <= updateNow
	}
	return callback == suggest
}

func (f *Fake) callback(r *http.Request) answer {
	arrived := time.Now()
	var request struct {
		Type int
		Data struct {
			content
			Choices *[]choice
		}
	}
	reading := f.read(r, "POST /interactions/{interaction_id}/{interaction_token}/callback", &request)
	f.mu.Lock()
	defer f.mu.Unlock()
	token := r.PathValue("token")
	pending := f.interactions[token]
	switch {
	case pending == nil || pending.id != r.PathValue("id"):
		return f.violation(http.StatusNotFound, 10062, "a callback for no interaction")
	case !pending.acknowledged.IsZero():
		return refusal(http.StatusBadRequest, 40060)
	case !pending.question.Acknowledge(arrived):
		f.Show(token, chatfake.Message{Text: "The application did not respond", Private: true, Ephemeral: true})
		return refusal(http.StatusNotFound, 10062)
	}
	reading.Require(pending.allows(request.Type), "a callback of type %d to an interaction of type %d", request.Type, pending.kind)
	pending.ephemeral, pending.replaces = request.Data.Flags&flagEphemeral != 0, request.Type == updateLater || request.Type == updateNow
	switch request.Type {
	case suggest:
		pending.ephemeral = true
		reading.choices(request.Data.Choices)
	case replyNow, updateNow:
		reading.message(request.Data.content, pending.channel)
	}
	if len(reading.Problems) > 0 {
		return f.invalidBody(reading.Problems)
	}
	if pending.acknowledged = arrived; request.Type != replyLater && request.Type != updateLater {
		f.Show(token, pending.place(reading.Message))
	}
	return answer{Status: http.StatusNoContent}
}

func (f *Fake) editOriginal(r *http.Request) answer {
	var request content
	reading := f.read(r, "PATCH /webhooks/{webhook_id}/{webhook_token}/messages/@original", &request)
	token := r.PathValue("token")
	var pending interaction
	f.mu.Do(func() {
		if found := f.interactions[token]; found != nil {
			pending = *found
		}
	})
	if r.PathValue("app") != Application || time.Since(pending.acknowledged) > tokenLifetime {
		return f.violation(http.StatusUnauthorized, 50027, "an edit of an interaction that is unknown, unacknowledged or expired")
	}
	reading.Require(request.Flags&flagEphemeral == 0, "an edit cannot make a message ephemeral")
	if reading.message(request, pending.channel); len(reading.Problems) > 0 {
		return f.invalidBody(reading.Problems)
	}
	message := pending.place(reading.Message)
	// An edit keeps whatever it does not mention.
	if pending.replaces && request.Attachments == nil {
		message.Files = slices.Concat(pending.clicked.Files, message.Files)
	}
	if pending.replaces && request.Components == nil {
		message.Buttons = pending.clicked.Buttons
	}
	f.Show(token, message)
	return ok(object{"id": message.ID, "channel_id": message.Channel})
}

// place says where the response to an interaction shows, and to whom.
func (i *interaction) place(message chatfake.Message) chatfake.Message {
	message.ID, message.Channel, message.Ephemeral = i.id, i.channel, i.ephemeral
	if i.replaces {
		message.ID, message.Ephemeral, message.Replaced = i.clicked.ID, i.clicked.Ephemeral, true
	}
	message.Private = message.Ephemeral || isDM(i.channel)
	return message
}

type choice struct{ Name, Value string }

func (r *reading) choices(choices *[]choice) {
	if r.Require(choices != nil && len(*choices) <= 25, "no list of choices, or more than 25"); choices == nil {
		return
	}
	for _, c := range *choices {
		r.Length("a choice's name", c.Name, 1, 100)
		r.Length("a choice's value", c.Value, 1, 100)
		r.AddLine(r.Read(c.Value, nil))
	}
}
