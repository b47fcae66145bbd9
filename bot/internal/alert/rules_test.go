package alert_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/question"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

const eightV100s = "free v100 >= 8"

func TestRuleFiresOnceAfterItsWait(t *testing.T) {
	r := newRig(t, config.Alert{Name: "v100s", When: eightV100s, For: time.Minute})
	r.silent(3)
	r.says(alice, "alerts", "firing: 0 of 1", "armed", "3 v100 GPUs are free")
	r.freeV100s(8)
	r.silent(2)
	r.says(alice, "alerts", "pending")
	r.posts("8 v100 GPUs are free", "junogpu002", "alert v100s · lab")
	r.silent(100)
	r.says(alice, "alerts", "firing: 1 of 1")
}

func TestFlappingMakesNoNoise(t *testing.T) {
	r := newRig(t, config.Alert{When: eightV100s, For: time.Minute, Rearm: 2 * time.Minute, Recovery: true})
	flap := func() {
		for range 10 {
			r.freeV100s(8)
			r.silent(2)
			r.freeV100s(7)
			r.silent(2)
		}
		r.freeV100s(8)
		r.silent(2)
	}
	flap()
	r.posts("8 v100")
	flap()
	r.freeV100s(7)
	r.silent(4)
	r.says(alice, "alerts", "re-arming")
	r.posts("Cleared", "7 v100")
}

func TestMarginKeepsARuleFromRearming(t *testing.T) {
	for _, test := range []struct {
		when                  string
		fires, within, beyond int
	}{{eightV100s, 8, 6, 5}, {"free v100 <= 1", 1, 3, 4}} {
		r := newRig(t, config.Alert{When: test.when, Margin: 3})
		r.freeV100s(test.fires)
		r.posts(fmt.Sprint(test.fires, " v100"))
		for _, free := range []int{test.within, test.fires, test.beyond, test.within} {
			r.freeV100s(free)
			r.silent(2)
		}
		r.freeV100s(test.fires)
		r.posts(fmt.Sprint(test.fires, " v100"))
	}
}

func TestRepeat(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes drained", Repeat: 10 * time.Minute})
	r.posts("hop02 is drained")
	r.silent(10)
	r.restart(0)
	r.silent(9)
	r.posts("hop02 is drained", "reminder")
	r.silent(19)
}

func TestBadReadChangesNothing(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"failed": func(r *rig) { r.failure = errDown },
		"skipped": func(r *rig) {
			r.contents.Skipped = []slurmstate.Skip{{Kind: slurmstate.SkippedNode, Name: "junogpu002", Why: "no CPUTot"}}
		},
		"no nodes":     func(r *rig) { r.contents.Nodes = nil },
		"unknown GPUs": func(r *rig) { r.node("junogpu002").GPUs[0].Used = slurmstate.Optional[int]{} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, config.Alert{When: "free v100 >= 2", Recovery: true}, config.Alert{Name: "none", When: "free v100 <= 0"})
			r.posts("3 v100")
			good := r.cluster().Snapshot.Contents
			r.freeV100s(0)
			spoil(r)
			r.silent(5)
			r.contents, r.failure = good, nil
			r.silent(5)
		})
	}
}

func TestBadReadOfJobsChangesNothing(t *testing.T) {
	for name, spoil := range map[string]func(*slurmstate.QueueContents){
		"failed": func(q *slurmstate.QueueContents) { q.Failure = errDown },
		"skipped": func(q *slurmstate.QueueContents) {
			q.Skipped = []slurmstate.Skip{{Kind: slurmstate.SkippedJob, Name: "79", Why: "cut short"}}
		},
		"not read": func(q *slurmstate.QueueContents) { q.Coverage = slurmstate.NoJobs },
		"hidden":   func(q *slurmstate.QueueContents) { q.Coverage = slurmstate.OwnJobs },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, config.Alert{When: "pending jobs >= 5", Recovery: true})
			r.posts("jobs are waiting")
			r.says(alice, "watch job 61", "I will")
			good := r.queue
			r.queue.Jobs = nil
			spoil(&r.queue)
			r.silent(30)
			r.queue = good
			r.silent(2)
		})
	}
}

func TestUnknownGPUsMatterOnlyWhereTheyCouldDecide(t *testing.T) {
	r := newRig(t, config.Alert{When: "free gpus >= 9"})
	r.node("plain01").GPUs[0].Used = slurmstate.Optional[int]{}
	r.posts("9 to 13 GPUs are free")
}

func TestControllerRestartIsNoNews(t *testing.T) {
	var alerts []config.Alert
	for i, when := range []string{"free gpus >= 9", "fit 3 h100", "nodes down", "nodes flagged", // these hold
		"stranded gpus < 7", "free gpus < 9", "free cpus < 10"} {
		alerts = append(alerts, config.Alert{Name: fmt.Sprint("rule", i), When: when, Recovery: true})
	}
	r := newRig(t, alerts...)
	r.setState("hop03", "bad fan", slurmstate.NodeDown)
	r.setState("c-0-04", "", slurmstate.NodeIdle, slurmstate.NodeNotResponding)
	r.says(alice, "watch node hop01", "I will")
	if r.observe(); len(r.take()) != 4 {
		t.Fatal("four rules should have fired")
	}
	before := r.cluster().Snapshot.Contents
	for _, node := range before.Nodes {
		if !node.State.Has(slurmstate.NodeDown, slurmstate.NodeDrain) {
			r.setState(node.Name, "", slurmstate.NodeUnknown)
		}
	}
	r.silent(3)
	r.contents = before
	r.silent(3)
}

func TestUnregisteredNodeBlindsOnlyWhatItCouldDecide(t *testing.T) {
	for when, want := range map[string]string{"fit 4 v100": "no room", "free gpus >= 12": "Cleared"} {
		r := newRig(t, config.Alert{When: when, Recovery: true})
		r.setState("share01", "", slurmstate.NodeUnknown)
		r.freeV100s(8)
		r.posts("junogpu002")
		r.freeV100s(3)
		r.posts(want)
	}
}

func TestOutageIsReportedOnceAsItself(t *testing.T) {
	r := newRig(t, config.Alert{When: "slurm unreachable", For: time.Minute, Recovery: true}, config.Alert{Name: "none", When: "no free gpus"})
	r.failure = errDown
	r.silent(2)
	r.posts("unreachable", errDown.Error())
	r.restart(time.Hour)
	r.silent(10)
	r.failure = nil
	r.posts("Slurm on lab is answering")
	r.silent(3)
}

func TestBlindTimeDoesNotCount(t *testing.T) {
	for name, blind := range map[string]func(*rig){
		"outage":   func(r *rig) { r.failure = errDown; r.silent(100); r.failure = nil },
		"downtime": func(r *rig) { r.restart(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, config.Alert{When: eightV100s, For: 10 * time.Minute})
			r.freeV100s(8)
			r.silent(13) // six minutes from the first to the last
			blind(r)
			r.silent(8)
			r.posts("8 v100")
			blind(r)
			r.silent(30)
		})
	}
}

func TestChangedRuleStartsAfresh(t *testing.T) {
	r := newRig(t, config.Alert{When: "free v100 >= 2"})
	r.posts("3 v100")
	r.engine.SetRules(parseRules(t, config.Alert{When: "free v100 > 1", Recovery: true}))
	r.silent(2)
	r.engine.SetRules(parseRules(t, config.Alert{When: "free v100 >= 3"}))
	r.posts("3 v100")
	r.engine.SetRules(parseRules(t, config.Alert{When: "free v100 >= 3", To: append(channel, config.Address{Platform: "discord", ID: "7"})}))
	if m := r.posts("3 v100"); m.To.String() != "discord:7" {
		t.Errorf("posted to %s, want only the new channel", m.To)
	}
	r.engine.SetRules(nil)
	r.silent(1)
	r.restart(0)
	r.posts("3 v100")
}

func TestNodesFailingTogetherMakeOneMessage(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes down ignoring reboot", For: time.Minute, Rearm: time.Minute, Recovery: true})
	rack := func(from, to int, state slurmstate.NodeFlag) {
		for i := from; i <= to; i++ {
			r.setState(fmt.Sprintf("r%02d", i), "Not responding", state)
		}
	}
	for i := 1; i <= 40; i++ {
		node := *r.node("c-0-02")
		node.Name = fmt.Sprintf("r%02d", i)
		r.contents.Nodes = append(r.contents.Nodes, node)
	}
	r.setState("hop03", "Reboot ASAP", slurmstate.NodeDown)
	r.setState("share01", "", slurmstate.NodeIdle, slurmstate.NodeNotResponding, slurmstate.NodePoweringUp)
	rack(1, 25, slurmstate.NodeDown)
	r.silent(1)
	rack(26, 40, slurmstate.NodeDown)
	r.silent(1)
	r.posts("40 nodes are down", "r[01-40]: down: Not responding")
	r.restart(time.Minute)
	r.silent(5)

	rack(7, 7, slurmstate.NodeIdle)
	r.silent(2)
	rack(7, 7, slurmstate.NodeDown)
	r.silent(5)

	r.setState("hop01", "bad fan", slurmstate.NodeDown)
	r.silent(2)
	if m := r.posts("hop01 is down: bad fan", "41 nodes"); strings.Contains(r.plain(m.Reply), "carol") {
		t.Error("the message names who took the node down")
	}
	rack(1, 40, slurmstate.NodeIdle)
	r.silent(2)
	r.posts("r[01-40] are no longer down", "1 node is down")
	r.setState("hop01", "bad fan", slurmstate.NodeIdle, slurmstate.NodeDrain)
	r.silent(2)
	r.posts("hop01 no longer counts as down, though it is drain")
	r.silent(5)
}

func TestNodeThatFailsAgainIsToldAgainWithoutRecoveryMessages(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes drained"})
	r.posts("hop02")
	for range 2 {
		r.setState("hop03", "bad fan", slurmstate.NodeIdle, slurmstate.NodeDrain)
		r.posts("hop03 is drained")
		r.setState("hop03", "", slurmstate.NodeIdle)
		r.silent(2)
	}
}

func TestQuietHoursFollowTheWallClock(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	must(t, err)
	for night, polls := range map[string]int{
		"2027-01-10 21:00": 9 * 120,
		"2027-03-27 21:00": 8 * 120,  // the clocks go forward
		"2027-10-30 20:00": 10 * 120, // and back
	} {
		r := newRig(t, config.Alert{When: "nodes drained", Recovery: true, Quiet: &config.QuietHours{From: 22 * time.Hour, To: 7 * time.Hour}})
		r.options.Zone = oslo
		r.now, err = time.Parse("2006-01-02 15:04", night) // 22:00 in Oslo
		must(t, err)
		r.restart(-pollInterval)
		r.setState("hop03", "over by morning", slurmstate.NodeIdle, slurmstate.NodeDrain)
		r.silent(10)
		r.setState("hop03", "", slurmstate.NodeIdle)
		r.says(alice, "alerts", "in quiet hours")
		r.silent(polls - 10)
		if text := r.plain(r.posts("hop02 is drained").Reply); strings.Contains(text, "hop03") {
			t.Errorf("told of what came and went in the night: %s", text)
		}
	}
}

func TestMuteDelaysOnlyWhatIsStillNews(t *testing.T) {
	r := newRig(t, config.Alert{Name: "v100s", When: eightV100s, Recovery: true})
	if got := r.says(alice, "mute v100 2h", "nearest name is v100s"); got.Outcome != question.NotFound {
		t.Errorf("outcome %s", got.Outcome)
	}
	r.says(alice, "mute v100s 10m", "muted until")
	r.restart(0)
	r.says(alice, "alerts", "muted until")
	for _, free := range []int{8, 3, 8} {
		r.freeV100s(free)
		r.silent(6)
	}
	r.silent(1)
	r.posts("8 v100")

	r.says(alice, "mute v100s 2h", "muted until")
	r.freeV100s(3)
	r.silent(5)
	r.says(alice, "unmute", "v100s is no longer muted")
	r.posts("Cleared", "3 v100")
	r.says(alice, "unmute v100s", "was not muted")
}

func TestParseRulesNamesEachMistake(t *testing.T) {
	_, err := alert.ParseRules([]config.Alert{
		{Name: "fine", When: eightV100s, Margin: 8},
		{Name: "Fine", When: eightV100s},
		{Name: "gibberish", When: "banana"},
		{Name: "wide", When: eightV100s, Margin: 9},
		{Name: "uncounted", When: "fit 4 a100", Margin: 1},
	})
	for _, want := range []string{`"Fine": name:`, `"gibberish": when:`, `"wide": margin:`, "never re-arm", `"uncounted": margin:`, "use rearm"} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), `"fine"`) {
			t.Errorf("want %q in: %v", want, err)
		}
	}
}

func TestAnAlertKeepsAButtonThatIsTooLongForThePlatform(t *testing.T) {
	r := newRig(t, config.Alert{When: "free v100 >= 1 in short"})
	cluster := r.cluster()
	cluster.Name = strings.Repeat("n", 66)
	r.engine.Observe(t.Context(), cluster)
	if buttons := r.take()[0].Reply.Buttons; len(buttons) != 1 || buttons[0].Command != "free gpus v100 in short on "+cluster.Name {
		t.Errorf("the buttons are %v", buttons)
	}
}
