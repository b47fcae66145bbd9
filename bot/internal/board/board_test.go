package board_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/bot/internal/board"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// rig is a platform, the boards that are wanted on it, and the standard workload, on a clock of the test's own.
type rig struct {
	*testing.T
	lab   scene.Scene
	store *store.Store
	stop  func()

	mu      sync.Mutex
	cluster slurmstate.Cluster
	boards  []store.Made
	calls   []call
	refuse  func(call) error
}

type call struct {
	at            time.Time
	channel, text string
	isEdit        bool
}

func withBoards(t *testing.T, count int, test func(*rig)) {
	lab := scene.Lab(t)
	synctest.Test(t, func(t *testing.T) {
		kept, err := store.OpenMemory()
		if err != nil {
			t.Fatal(err)
		}
		r := &rig{T: t, lab: lab, store: kept, cluster: slurmstate.Cluster{Name: "lab", Snapshot: lab.Snapshot}}
		for n := range int64(count) {
			r.boards = append(r.boards, store.Made{Number: n + 1, Kind: store.MadeBoard, To: chat.Destination{Platform: chat.Slack, ID: fmt.Sprint("C", n)}})
		}
		r.start()
		defer func() { r.stop(); _ = kept.Close() }()
		test(r)
	})
}

func (r *rig) start() {
	keeper, err := board.New(r.Context(), board.Options{
		Store: r.store, Platform: chat.Slack, Editor: r, Log: slog.New(slog.DiscardHandler),
		Boards: func() (boards []store.Made) { r.with(func() { boards = r.boards }); return boards },
		End:    func(context.Context, store.Made) error { r.with(func() { r.boards = r.boards[1:] }); return nil },
		Scope: func(m store.Made) board.Scope {
			return board.Scope{Partition: map[string]string{"C1": "short"}[m.To.ID]}
		},
		Facts: func() (given facts.Facts) {
			r.with(func() { given = facts.Facts{Now: r.lab.Now(), Clusters: []facts.Cluster{{Cluster: r.cluster}}} })
			return given
		},
	})
	if err != nil {
		r.Fatal(err)
	}
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { keeper.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
}

func (r *rig) with(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) note(channel string, reply chat.Reply, isEdit bool) (err error) {
	r.with(func() {
		made := call{time.Now(), channel, strings.Join(strings.Fields(strings.Join(reply.Plain(chat.Clock{}), " ")), " "), isEdit}
		if r.calls = append(r.calls, made); r.refuse != nil {
			err = r.refuse(made)
		}
	})
	return err
}

func (r *rig) Place(_ context.Context, m chat.Message) (chat.Placed, error) {
	return chat.Placed{Channel: m.To.ID, ID: "1"}, r.note(m.To.ID, m.Reply, false)
}

func (r *rig) Edit(_ context.Context, placed chat.Placed, reply chat.Reply) error {
	return r.note(placed.Channel, reply, true)
}

// pass returns the calls that were made meanwhile.
func (r *rig) pass(d time.Duration) (made []call) {
	time.Sleep(d)
	synctest.Wait()
	r.with(func() { made, r.calls = r.calls, nil })
	return made
}

// drain takes nodes away: hop01 has 3 of the 9 free GPUs, and junogpu002 has 3.
func (r *rig) drain(names ...string) {
	changed := r.lab.Edited(func(c *slurmstate.Contents) {
		c.Nodes = slices.DeleteFunc(c.Nodes, func(n slurmstate.Node) bool { return slices.Contains(names, n.Name) })
		c.NodesAt = c.NodesAt.Add(time.Duration(len(names)+1) * time.Second)
	})
	r.with(func() { r.cluster = slurmstate.Cluster{Name: "lab", Snapshot: changed.Snapshot} })
}

func (r *rig) wantOne(made []call, isEdit bool, beginning string) {
	r.Helper()
	if len(made) != 1 || made[0].isEdit != isEdit || !strings.HasPrefix(made[0].text, beginning) {
		r.Errorf("got %+v, want one call that begins %q", made, beginning)
	}
}

func (r *rig) wantNone(made []call) {
	r.Helper()
	if len(made) > 0 {
		r.Errorf("got %+v, want no call", made)
	}
}

func TestABoardGivesTheTotalAndEachNodeAndNamesNobody(t *testing.T) {
	withBoards(t, 2, func(r *rig) {
		for _, c := range r.pass(time.Minute) {
			want := map[string][]string{"C0": {"9 of 38 GPUs are free", "hop01 3 h100", "junogpu002 3 v100"}, "C1": {"5 of 20 GPUs in partition short", "junogpu002 3 v100"}}[c.channel]
			if slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(c.text, part) }) ||
				strings.Contains(c.text, "carol") || strings.Contains(c.text, "job") || c.channel == "C1" && strings.Contains(c.text, "hop01") {
				t.Errorf("%s shows %s, want %q", c.channel, c.text, want)
			}
		}
	})
}

func TestABoardIsEditedOnlyForAChangeAndOnceAMinute(t *testing.T) {
	withBoards(t, 1, func(r *rig) {
		r.wantOne(r.pass(10*time.Second), false, "9 of 38")
		r.drain("hop01")
		r.wantNone(r.pass(40 * time.Second))
		r.drain("hop01", "junogpu002")
		r.wantOne(r.pass(10*time.Second), true, "3 of 26") // only the newest
		r.drain("hop01", "junogpu002", "c-0-02")
		r.wantNone(r.pass(5 * time.Minute))
		r.drain()
		r.wantOne(r.pass(time.Second), true, "9 of 38")
	})
}

func TestABoardOutlivesARestartAndSaysWhenSlurmCannotBeRead(t *testing.T) {
	withBoards(t, 1, func(r *rig) {
		r.pass(5 * time.Minute)
		r.stop()
		r.cluster.Snapshot = nil
		r.start()
		r.wantNone(r.pass(time.Minute))
		r.drain()
		r.wantNone(r.pass(time.Minute))
		r.with(func() { r.cluster.Failure = errors.New("no route to job 61's host") })
		made := r.pass(5 * time.Minute)
		if r.wantOne(made, true, "⚠ lab cannot be read"); strings.Contains(made[0].text, "free now") || strings.Contains(made[0].text, "61") {
			t.Errorf("the board shows %s", made[0].text)
		}
		r.drain()
		r.wantOne(r.pass(time.Minute), true, "9 of 38")
	})
}

func TestBoardsShareFortyEditsAMinuteTheStalestFirst(t *testing.T) {
	withBoards(t, 200, func(r *rig) {
		placed := r.pass(10 * time.Minute)
		r.drain("junogpu002")
		edits := r.pass(10 * time.Minute)
		if len(placed) != 200 || len(edits) != 200 {
			t.Fatalf("%d were placed and %d edited", len(placed), len(edits))
		}
		for i, edit := range edits {
			if edit.channel != placed[i].channel || i >= 40 && edit.at.Sub(edits[i-40].at) <= time.Minute || i == 39 && edit.at.Sub(edits[0].at) > time.Minute {
				t.Fatalf("edit %d went to %s at %s", i, edit.channel, edit.at.Sub(edits[0].at))
			}
		}
	})
}

func TestARateLimitIsWaitedOutAndNothingNewIsPosted(t *testing.T) {
	for reach, others := range map[chat.Reach]int{chat.UnknownReach: 0, chat.OneDestination: 1} {
		withBoards(t, 2, func(r *rig) {
			first := r.pass(5 * time.Minute)[0].channel
			r.with(func() {
				r.refuse = func(call) error {
					r.refuse = nil
					return &chat.DeliveryError{Err: errors.New("429"), RetryAfter: 10 * time.Minute, Limit: reach}
				}
			})
			r.drain("junogpu002")
			if made := r.pass(9 * time.Minute); len(made) != 1+others {
				t.Errorf("while told to wait: %+v", made)
			}
			if made := r.pass(2 * time.Minute); len(made) != 2-others || made[0].channel != first || !made[0].isEdit {
				t.Errorf("afterwards: %+v", made)
			}
		})
	}
}

func TestARemovedBoardSaysSoOnceEvenAcrossARestart(t *testing.T) {
	withBoards(t, 1, func(r *rig) {
		r.pass(time.Second)
		r.stop()
		r.boards = nil
		r.start()
		r.wantOne(r.pass(5*time.Minute), true, "This board has stopped")
		r.stop()
		r.start()
		r.wantNone(r.pass(5 * time.Minute))
	})
}

func TestABoardEndsWithItsMessage(t *testing.T) {
	withBoards(t, 1, func(r *rig) {
		r.pass(5 * time.Minute)
		r.with(func() { r.refuse = func(call) error { return chat.ErrGone } })
		r.drain("hop01")
		made := r.pass(5 * time.Minute)
		if r.stop(); len(r.boards) > 0 || len(made) != 1 || !made[0].isEdit {
			t.Errorf("%d boards are left after %+v", len(r.boards), made)
		}
	})
}
