package alert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/question"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func (r *rig) down(names ...string) {
	for _, name := range names {
		r.setState(name, "dead", slurmstate.NodeDown)
	}
}

func (r *rig) up(names ...string) {
	for _, name := range names {
		r.setState(name, "", slurmstate.NodeIdle)
	}
}

func TestAPartitionIsDownOnlyByItsOwnState(t *testing.T) {
	r := newRig(t, config.Alert{When: "partition short down", Recovery: true})
	set := func(state slurmstate.PartitionState) {
		r.contents.Partitions = slices.Clone(r.contents.Partitions)
		r.contents.Partitions[slices.IndexFunc(r.contents.Partitions, func(p slurmstate.Partition) bool { return p.Name == "short" })].State = state
	}
	r.down("junogpu001", "junogpu002", "mixed01")
	r.silent(1)
	set(slurmstate.PartitionDrain)
	r.posts("Partition short is draining")
	set("")
	r.silent(1)
	set(slurmstate.PartitionUp)
	r.posts("Cleared: Partition short is up again")
}

// Slurm 24.11 was seen to replace the reason in this way.
func TestAPartitionGoingDownDoesNotFreeAStuckJob(t *testing.T) {
	r := newRig(t, config.Alert{When: "stuck jobs > 0", Recovery: true})
	r.posts("1 job is stuck")
	r.job("72").Reason, r.job("79").Reason = "PartitionDown", "PartitionDown"
	r.silent(2)
	r.forget("72")
	r.posts("Cleared: No job is stuck")
}

func TestAShareOfNodes(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes down > 10%", Recovery: true})
	r.down("hop01")
	r.silent(1)
	r.down("hop03")
	r.posts("2 nodes are down", "2 of 12 nodes are down (16.7%)")
	r.up("hop03")
	r.posts("hop03 is no longer down", "1 of 12")
	r.up("hop01")
	r.silent(1)
}

func TestAMarginOnAShareIsInPoints(t *testing.T) {
	r := newRig(t, config.Alert{When: "used v100 >= 75%", Margin: 25, Recovery: true})
	r.freeV100s(0) // junogpu001 has 4 of the 16 in use
	r.posts("12 of 16")
	r.freeV100s(3)
	r.silent(1)
	r.freeV100s(4)
	r.posts("Cleared: 8 of 16")
}

func (r *rig) keepHistory() {
	r.recorder = &history.Recorder{}
	r.restart(0)
}

func (r *rig) fail(number uint32, state slurmstate.JobState) *slurmstate.Job {
	job := r.submit(number, "alice")
	r.start(job)
	r.end(job, state, 1)
	return job
}

func TestFailedJobsCountOnceAndOutliveTheControllersMemory(t *testing.T) {
	r := newRig(t, config.Alert{When: "failed jobs >= 4 within 5m", Recovery: true})
	r.forget("73")
	r.keepHistory()
	r.silent(12)
	for i, state := range []slurmstate.JobState{slurmstate.JobFailed, slurmstate.JobTimeout, slurmstate.JobCancelled, slurmstate.JobOutOfMemory} {
		r.fail(uint32(100+i), state)
	}
	r.end(r.submit(104, "bob"), slurmstate.JobBootFail, 0)
	r.silent(2) // the queue and history both have the three
	r.forget("100")
	r.forget("104")
	r.fail(106, slurmstate.JobNodeFail).ID = slurmstate.JobID{Number: 105, Form: slurmstate.ArrayTask, Index: 1}
	r.posts("4 jobs failed in the last 5m", "Job 105_1 (alice)")
	r.forget("103")
	r.forget("105_1")
	r.silent(7)
	r.posts("Cleared: 1 job failed")
}

func TestFailedJobsClearOnTimeInAShortWindow(t *testing.T) {
	r := newRig(t, config.Alert{When: "failed jobs within 3s", Recovery: true})
	r.forget("73")
	r.keepHistory()
	r.silent(2)
	r.fail(100, slurmstate.JobFailed).Ends = r.now.Add(pollInterval)
	r.posts("1 job failed")
	r.posts("Cleared")
}

func TestFailedJobsDoNotClearOverAGap(t *testing.T) {
	r := newRig(t, config.Alert{When: "failed jobs >= 2 within 5m", Recovery: true})
	r.forget("73")
	r.keepHistory()
	r.silent(12)
	r.fail(100, slurmstate.JobFailed)
	r.silent(1)
	r.forget("100")
	r.restart(0)
	r.fail(101, slurmstate.JobFailed)
	r.posts("2 jobs failed")
	r.forget("101")
	r.restart(4 * time.Minute) // in which others may have failed, and been forgotten
	r.silent(10)
	r.posts("Cleared: 0 jobs failed")
}

func TestMentionsAndNotesGoWithTroubleAlone(t *testing.T) {
	r := newRig(t, config.Alert{
		When: "nodes down", Recovery: true, Repeat: time.Minute, Note: "See RB7",
		Mention: []config.Address{{Platform: "slack", ID: "U42"}, {Platform: "discord", ID: "7"}, {Platform: "slack", ID: "S42"}},
	})
	expect := func(pings string, news string) {
		t.Helper()
		reply := r.posts(news).Reply // as the outbox has stored it
		if strings.Join(reply.Pings, " ") != pings || strings.Contains(r.plain(reply), "See RB7") != (pings != "") {
			t.Errorf("%q pings %v:\n%s", news, reply.Pings, r.plain(reply))
		}
	}
	r.down("hop01")
	expect("U42 S42", "hop01 is down")
	r.silent(1)
	expect("U42 S42", "reminder")
	r.down("hop03")
	expect("U42 S42", "hop03 is down")
	r.up("hop03")
	expect("", "hop03 is no longer")
	r.up("hop01")
	expect("", "hop01 is no longer")
}

func TestMuteAll(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes down"}, config.Alert{Name: "over", When: eightV100s})
	r.says(alice, "mute all", "All alerts are muted until "+chat.Clock{Now: r.now}.Format(r.now.Add(time.Hour)))
	r.restart(0)
	r.down("hop01")
	r.freeV100s(8)
	r.silent(2)
	r.says(bob, "alerts", "All alerts are muted until", "by slack:UALICE")
	r.says(bob, "unmute test", "was not muted", "All alerts stay muted")
	r.freeV100s(3)
	r.says(bob, "unmute", "All alerts are no longer muted")
	r.posts("hop01 is down")
}

func TestAMutedNodeIsSilentAndTheOthersGoOn(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes down", Recovery: true, Repeat: 5 * time.Minute})
	r.down("hop01")
	r.posts("hop01 is down")
	r.says(alice, "mute node hop[01,03] 2d", "Nodes hop[01,03] are muted until")
	r.restart(0)
	for range 6 { // neither a recovery, a reminder nor flapping
		r.down("hop01", "hop03")
		r.silent(1)
		r.up("hop01", "hop03")
		r.silent(1)
	}
	r.down("hop03", "mixed01")
	if text := r.plain(r.posts("mixed01 is down").Reply); strings.Contains(text, "hop0") {
		t.Error(text)
	}
	r.says(bob, "alerts", "Nodes hop[01,03] are muted until", "by slack:UALICE", "1 node is down, besides 1 that is muted")
	r.says(bob, "unmute node hop03", "Node hop03 is no longer muted")
	r.posts("hop03 is down")
	r.says(bob, "unmute", "Node hop01 is no longer muted")
	r.posts("hop01 is no longer down")
	if got := r.says(alice, "mute node hop09", "I know no node hop09"); got.Outcome != question.NotFound {
		t.Error(got.Outcome)
	}
	r.says(alice, "mute hop01 2d", "as in mute node hop01 2h")
}

func TestAMutedNodeHoldsACountOnlyWhileItMatters(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes down >= 2", Recovery: true})
	r.down("hop01", "hop03")
	r.posts("2 nodes are down")
	r.says(alice, "mute node hop01")
	r.silent(2)
	r.up("hop03")
	r.posts("hop03 is no longer down")
	r.says(alice, "alerts", "armed")
}

func TestRulesNamedLikeTheWordsOfMuteCanBeMuted(t *testing.T) {
	r := newRig(t, config.Alert{Name: "node", When: "nodes drained"}, config.Alert{Name: "all", When: "nodes drained"}, config.Alert{When: "nodes drained"})
	r.says(alice, "mute node 2h", "node is muted")
	r.says(alice, `mute "all" 2h`, "all is muted", `unmute "all"`)
	r.posts("alert test")
	for _, name := range []string{"node", `"all"`} {
		r.says(alice, "unmute "+name)
		r.posts("alert " + strings.Trim(name, `"`))
	}
}

func TestTheNewConditionsCanBeWatched(t *testing.T) {
	r := newRig(t)
	for i, when := range []string{"stuck jobs >= 2", "partition short down", "used gpus > 90%", "nodes down > 12.5%", "failed jobs >= 3 within 15m account physics"} {
		r.says(chat.User{Platform: chat.Slack, ID: fmt.Sprint("U", i)}, "watch "+when, "I will message you once when "+when)
	}
	r.silent(1)
	r.down("hop01", "hop03")
	r.posts("2 of 12 nodes")
}
