// Package crash_test kills the built binary at random moments, and checks that no watch, message or change made in chat
// is lost or repeated.
package crash_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/discordfake"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/slackfake"
)

var (
	kills = flag.Int("kills", 10, "how many times to kill the daemon")
	seed  = flag.Uint64("seed", 1, "the seed of the kills and the faults")
)

func TestMain(m *testing.M) { harness.Main(m) }

// catchUpEvery keeps the nodes in one message few enough for each to be named with its reason.
const catchUpEvery = 5

// due is a message that must arrive once, known by words that no other message to that place has.
type due struct {
	platform chatfake.Platform
	to       chat.Destination
	words    string
	// exposures counts the kills that found it first in line, and so perhaps posted and not yet recorded.
	exposures int
}

func (d *due) copies() int {
	return len(slices.DeleteFunc(d.platform.Posts(d.to), func(m chatfake.Message) bool { return !strings.Contains(m.Text, d.words) }))
}

type trial struct {
	t              *testing.T
	dice           *rand.Rand
	home           *harness.Home
	stateDir       string
	cluster        *cluster
	slack, discord chatfake.Platform
	due            []*due
	watches        int
	chatLog
}

func TestKilledAtRandom(t *testing.T) {
	r := newTrial(t)
	for round := 1; round <= *kills; round++ {
		r.round(round)
	}
	r.cluster.drained, r.cluster.released, r.cluster.v100sFree = *kills, *kills, true
	r.cluster.lastDown = true
	r.cluster.write()
	last := r.home.Serve()
	last.AwaitLog("msg=serving") // before that, SIGTERM is not caught
	r.calmUntil("all that is due has arrived", func() bool {
		return !slices.ContainsFunc(r.due, func(d *due) bool { return d.copies() == 0 }) && r.chatSettled() && len(r.firstInLine()) == 0 &&
			strings.HasSuffix(flips(r.slack), "+") && strings.HasSuffix(flips(r.discord), "+")
	})
	last.Stop()
	r.judge()
	r.checkChat()
	r.judgeChat()
}

func newTrial(t *testing.T) *trial {
	r := &trial{
		t: t, dice: rand.New(rand.NewPCG(*seed, 0)), home: harness.NewHome(t),
		slack: slackfake.Start(t), discord: discordfake.Start(t),
	}
	r.stateDir = filepath.Join(r.home.Dir, "state")
	r.cluster = newCluster(t, filepath.Join(r.home.Dir, "saved"), *kills)
	r.home.WriteConfig(fmt.Sprintf(`
clusters: [{name: lab, poll: 1s, from: %q}]
state_dir: %q
privacy: open
access: {admins: [%q, %q]}
slack: {bot_token: %s, app_token: %s, api_url: %q}
discord: {token: %s, guilds: [%q], api_url: %q}
alerts:
  - {name: drained, when: nodes drained, to: [%q, %q]}
  - {name: v100s, when: free v100 >= 8, recovery: true, to: [%q, %q]}`,
		r.cluster.dir, r.stateDir, r.slack.Member(admin).User, r.discord.Member(admin).User, slackfake.BotToken, slackfake.AppToken, r.slack.URL(),
		discordfake.Token, discordfake.Guild, r.discord.URL(),
		r.slack.Channel(1), r.discord.Channel(1), r.slack.Channel(2), r.discord.Channel(2)))
	for _, p := range []chatfake.Platform{r.slack, r.discord} {
		p.SetAckDeadline(harness.Patience)
		r.misbehave(p)
	}
	return r
}

func (r *trial) misbehave(p chatfake.Platform) {
	p.SetFaults(chatfake.Faults{Seed: r.dice.Uint64(), RateLimited: 0.15, ServerError: 0.15})
}

// calmUntil waits without faults, a long run of which would back the daemon off for longer than a test can wait.
func (r *trial) calmUntil(what string, holds func() bool) {
	for _, p := range []chatfake.Platform{r.slack, r.discord} {
		p.SetFaults(chatfake.Faults{})
		defer r.misbehave(p)
	}
	harness.Eventually(r.t, what, holds)
}

// round starts the daemon, mostly sets a watch and changes things in chat, changes the cluster and kills the daemon.
func (r *trial) round(n int) {
	platform := []chatfake.Platform{r.slack, r.discord}[r.dice.IntN(2)]
	moment, delay := r.dice.IntN(5), time.Duration(r.dice.Int64N(int64(1500*time.Millisecond)))
	var daemon *harness.Daemon
	if whileStarting := moment == 0; whileStarting {
		daemon, delay = r.home.Serve(), delay/10
	} else {
		daemon = r.startAndWatch(platform, n)
	}
	if n%catchUpEvery == 0 {
		r.calmUntil("the drained nodes so far are told", func() bool {
			return !slices.ContainsFunc(r.due, func(d *due) bool { return !d.to.Direct && d.copies() == 0 })
		})
	}

	r.cluster.drained, r.cluster.released, r.cluster.v100sFree = n, max(r.cluster.released, n-r.dice.IntN(3)), r.dice.IntN(2) == 0
	r.cluster.write()
	for _, p := range []chatfake.Platform{r.slack, r.discord} {
		r.due = append(r.due, &due{platform: p, to: p.Channel(1), words: fault(n)})
	}

	if aimed := moment >= 3; aimed {
		awaitPost(platform)
	} else {
		time.Sleep(delay)
	}
	if amidCommand := moment == 1; amidCommand {
		r.interruptChange(platform)
	}
	daemon.Kill()
	r.checkChat()
	for _, m := range r.firstInLine() {
		text := strings.Join(m.Reply.Plain(chat.Clock{}), "\n")
		for _, d := range r.due {
			if d.to == m.To && strings.Contains(text, d.words) {
				d.exposures++
			}
		}
	}
}

// startAndWatch spares one platform its faults until the watch is acknowledged, as a question is not retried for long.
func (r *trial) startAndWatch(p chatfake.Platform, n int) *harness.Daemon {
	p.SetFaults(chatfake.Faults{})
	defer r.misbehave(p)
	p.DropSockets()
	connections := p.Connections()
	daemon := r.home.Serve()
	p.WaitConnections(connections + 1)
	p.WaitConnected()

	request, words := fmt.Sprintf("watch free gpus >= 1 on node g%d", n), fmt.Sprintf("8 GPUs are free on g%d", n)
	if r.dice.IntN(2) == 0 {
		request, words = fmt.Sprint("watch job ", n), fmt.Sprintf("Job %d (train) failed with exit code 3", n)
	}
	// It is refused until the cluster has been read.
	for try := 1; ; try++ {
		reply := p.Slash(p.Member(n), request).Text
		if strings.HasPrefix(reply, "I will") {
			break
		} else if try == 20 {
			r.t.Fatalf("%s: %s", request, reply)
		}
		time.Sleep(time.Duration(try) * 100 * time.Millisecond)
	}
	r.due, r.watches = append(r.due, &due{platform: p, to: p.Member(n).DM(), words: words}), r.watches+1
	r.changeInChat(p, n)
	return daemon
}

// awaitPost returns just after a post has arrived, when its delivery is least likely to have been recorded.
func awaitPost(p chatfake.Platform) {
	before := len(p.Messages())
	for deadline := time.Now().Add(3 * time.Second); len(p.Messages()) == before && time.Now().Before(deadline); {
		time.Sleep(100 * time.Microsecond)
	}
}

// readStore reads it as `ask` would, whatever state a kill left it in.
func (r *trial) readStore(look func(*store.Tx) error) {
	kept, err := store.OpenReadOnly(r.stateDir)
	if errors.Is(err, store.ErrNoStore) {
		return
	}
	must(r.t, err)
	defer func() { must(r.t, kept.Close()) }()
	must(r.t, kept.Read(r.t.Context(), look))
}

func (r *trial) firstInLine() (messages []*store.Queued) {
	r.readStore(func(tx *store.Tx) error {
		backlogs, err := tx.Backlogs()
		for _, backlog := range backlogs {
			m, err := tx.NextMessage(backlog.To, 0)
			must(r.t, err)
			messages = append(messages, m)
		}
		return err
	})
	return messages
}

// flips writes what the v100s' channel saw: + for each firing, and - for each recovery.
func flips(p chatfake.Platform) (signs string) {
	for _, m := range p.Posts(p.Channel(2)) {
		if strings.HasPrefix(m.Text, "Cleared") {
			signs += "-"
		} else {
			signs += "+"
		}
	}
	return signs
}

func (r *trial) judge() {
	for _, d := range r.due {
		allowed := 1
		if d.platform == r.slack {
			allowed += d.exposures
		}
		if copies := d.copies(); copies > allowed {
			r.t.Errorf("%q reached %s %d times, after %d kills that found it first in line", d.words, d.to, copies, d.exposures)
		}
	}
	if signs := flips(r.discord); strings.Contains(signs, "++") {
		r.t.Errorf("on Discord the v100s fired twice with no recovery between: %s", signs)
	}
	duplicates := strings.Count(flips(r.slack), "++")
	seen := map[[2]string]bool{}
	for _, m := range r.slack.Messages() {
		if key := [2]string{m.Channel, m.Text}; !m.Asked && m.Channel != r.slack.Channel(2).ID {
			if seen[key] {
				duplicates++
			}
			seen[key] = true
		}
	}
	if duplicates > *kills {
		r.t.Errorf("%d duplicates on Slack from %d kills", duplicates, *kills)
	}
	must(r.t, store.Verify(r.stateDir))
	r.t.Logf("%d kills, %d acknowledged watches, %d things due, %d duplicates on Slack; the v100s on Discord: %s",
		*kills, r.watches, len(r.due), duplicates, flips(r.discord))
}
