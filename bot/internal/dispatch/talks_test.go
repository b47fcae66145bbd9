package dispatch_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func TestItIsThatPersonsLastJobThereForTenMinutes(t *testing.T) {
	s := newSite(t, config.PrivacyOpen, "", "")
	now := s.Now()
	s.Now = func() time.Time { return now }
	d := dispatch.New(s.Options)
	ask := func(user, channel, text string) chat.Reply {
		in := from(user, text)
		in.Channel = channel
		return d.Ask(t.Context(), in)
	}
	const again = "where is it running?"
	ask("Ualice", "C1", "job 62")
	reply := ask("Ualice", "C1", again)
	wantTold(t, reply, "Job 62", "Read as where 62")
	if !slices.Contains(reply.Buttons, chat.Button{Label: "Refresh", Command: "where 62", Effect: chat.Replace}) {
		t.Errorf("Refresh would not ask about job 62: %v", reply.Buttons)
	}
	wantTold(t, ask("Ualice", "C2", again), "Which one?")
	wantTold(t, ask("Ucarol", "C1", again), "Which one?")
	now = now.Add(11 * time.Minute)
	wantTold(t, ask("Ualice", "C1", again), "Which one?")
}

func TestAChannelIsNotToldWhatWasAskedInPrivate(t *testing.T) {
	d := dispatch.New(newSite(t, config.PrivacyOwn, "", "").Options)
	in := from("Ualice", "when will my job start")
	wantTold(t, d.Ask(t.Context(), in), "Job 71")
	in.Text, in.Private = "why is it waiting", false
	if reply := plain(d.Ask(t.Context(), in)); strings.Contains(reply, "71") {
		t.Errorf("the channel is told:\n%s", reply)
	}
}

// What is said, offered and put on a button must not depend on what others' jobs and logins are called.
func TestOwnWordsTellNothingOfOthersNames(t *testing.T) {
	renamed := func(c *slurmstate.Contents) {
		queue := c.Queue.QueueContents
		queue.Jobs = slices.Clone(queue.Jobs)
		for i := range queue.Jobs {
			if job := &queue.Jobs[i]; job.User != "alice" {
				job.User, job.Name, job.Account = "zed", "unheard-of", "elsewhere"
			}
		}
		c.Queue = slurmstate.NewQueue(queue)
	}
	asIs, otherwise := dispatch.New(newSite(t, config.PrivacyOwn, "", "").Options), dispatch.New(newSite(t, config.PrivacyOwn, "", "", renamed).Options)
	for _, text := range []string{
		"why hasnt after-61 started", "after-61", "jobs after-61", "how is cfd-a doing", "hows the sweep going", "jobs bobb", "jobs bob", "bob",
		"bobs jobs", "what is bob running", "why is bob's too-long job still in the queue", "is carol's job done", "who is running sweep",
		"jobs named sweep", "squeue -u bob", "squeue -n sweep", "69 cpu after-61 bob PD 0:00 1 (Dependency)", "will 72 ever run", "what about 62",
		"when does the job on plain01 end", "cancel bob's job", "ping me when after-61 starts", "is my job done yet", "everyone's jobs except bob",
		"nodes bob", "who has the gpus and what is carol doing",
	} {
		for _, in := range []chat.Incoming{from("Ualice", text), from("Uclaimant", text), {User: from("Ualice", "").User, Standing: chat.Member, Text: text}} {
			told, _ := json.Marshal(asIs.Ask(t.Context(), in))
			if other, _ := json.Marshal(otherwise.Ask(t.Context(), in)); string(told) != string(other) {
				t.Errorf("%s, asked by %s:\n%s\n%s", text, in.User, told, other)
			}
		}
	}
}

func TestTwoQuestionsAreBothAnswered(t *testing.T) {
	d := dispatch.New(newSite(t, config.PrivacyOpen, "", "").Options)
	answered := d.Answer(t.Context(), from("Ualice", "any h100s free? and why is 72 pending?"))
	wantTold(t, answered.Reply, "3 of 12 h100", "Job 72")
	var document struct{ Answers []map[string]json.RawMessage }
	printed, _ := json.Marshal(answered.Result)
	if err := json.Unmarshal(printed, &document); err != nil || len(document.Answers) != 2 || document.Answers[0]["gpus"] == nil {
		t.Errorf("%v: %s", err, printed)
	}
}
