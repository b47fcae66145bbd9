package alert_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/config"
	"slurmbot/slurmstate"
)

// flapFor takes hop01 down for three polls in every four, and returns all that was posted until it has long settled.
func (r *rig) flapFor(cycles int, lastState slurmstate.NodeFlag) (texts []string) {
	poll := func(state slurmstate.NodeFlag, times int) {
		r.setState("hop01", "", state)
		for range times {
			r.observe()
			for _, m := range r.take() {
				texts = append(texts, r.plain(m.Reply))
			}
		}
	}
	for cycle := range cycles {
		poll(slurmstate.NodeDown, 3)
		poll(slurmstate.NodeIdle, 1)
		if cycle == cycles/2 {
			r.restart(0)
		}
	}
	poll(lastState, 100)
	return texts
}

func (r *rig) wantTexts(texts []string, parts ...string) {
	r.t.Helper()
	if len(texts) != len(parts) {
		r.t.Fatalf("%d messages, want %d:\n%s", len(texts), len(parts), strings.Join(texts, "\n\n"))
	}
	for i, part := range parts {
		r.contains(texts[i], part)
	}
}

func TestAFlappingNodeIsToldWhenItBeginsAndWhenItSettles(t *testing.T) {
	const down, back, flaps = "hop01 is down", "no longer", "hop01 is flapping"
	r := newRig(t, config.Alert{When: "nodes down"})
	r.wantTexts(r.flapFor(10, slurmstate.NodeIdle), down, down, flaps, "hop01 has settled: idle")
	r.wantTexts(r.flapFor(0, slurmstate.NodeDown), down)

	r = newRig(t, config.Alert{When: "nodes down", Recovery: true})
	r.wantTexts(r.flapFor(10, slurmstate.NodeDown), down, back, down, back, flaps, "hop01 has settled: down")
	r.wantTexts(r.flapFor(0, slurmstate.NodeIdle), back)

	r = newRig(t, config.Alert{When: "nodes down", For: 5 * pollInterval, Rearm: 5 * pollInterval})
	r.wantTexts(r.flapFor(10, slurmstate.NodeIdle), flaps, "settled")

	r = newRig(t)
	r.says(alice, "watch node hop01", "I will")
	r.wantTexts(r.flapFor(10, slurmstate.NodeIdle), down, back, down, back, flaps, "settled")
}

func TestAnotherFailureIsToldWhileOneNodeFlaps(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes down"})
	for range 4 {
		r.setState("hop01", "", slurmstate.NodeIdle)
		r.observe()
		r.setState("hop01", "", slurmstate.NodeDown)
		r.observe()
	}
	r.take()
	r.setState("c-0-02", "", slurmstate.NodeDown)
	r.posts("c-0-02 is down")
}

func (r *rig) spoil(name string) (mend func()) {
	nodes := r.contents.Nodes
	r.contents.Nodes = slices.DeleteFunc(slices.Clone(nodes), func(n slurmstate.Node) bool { return n.Name == name })
	r.contents.Skipped = []slurmstate.Skip{{Kind: slurmstate.SkippedNode, Name: name, Why: "RealMemory=N/A"}}
	return func() { r.contents.Nodes, r.contents.Skipped = nodes, nil }
}

func TestAnUnreadableNodeIsADoubtAboutItselfAlone(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes down", Recovery: true})
	mend := r.spoil("c-0-03")
	r.silent(1)
	r.setState("hop01", "", slurmstate.NodeDown)
	r.posts("hop01 is down")
	r.setState("hop01", "", slurmstate.NodeIdle)
	r.posts("hop01 is no longer down")

	mend()
	r.setState("c-0-03", "", slurmstate.NodeDown)
	r.posts("c-0-03 is down")
	mend = r.spoil("c-0-03")
	r.silent(2)
	mend()
	r.silent(2)
}

func TestAnUnreadableNodeMakesNoFalseNewsOfCapacity(t *testing.T) {
	r := newRig(t, config.Alert{Name: "few", When: "free gpus < 8"}, config.Alert{Name: "none", When: "no nodes drained"},
		config.Alert{Name: "v100", When: "free v100 >= 4"})
	r.spoil("hop01")
	r.silent(2)
	r.freeV100s(4)
	r.posts("At least 4 v100 GPUs are free")
}

func TestANodeInMaintenanceIsToldOnlyIfItStaysDown(t *testing.T) {
	for _, when := range []string{"nodes down", "nodes flagged ignoring bus"} {
		r := newRig(t, config.Alert{When: when})
		r.contents.Reservations = []slurmstate.Reservation{
			{Name: "work", Flags: []string{"MAINT"}, Nodes: []string{"hop01"}, Start: r.now, End: r.now.Add(5*pollInterval + time.Second)},
		}
		r.setState("hop01", "", slurmstate.NodeDown)
		r.silent(2)
		r.setState("c-0-02", "", slurmstate.NodeDown)
		r.posts("c-0-02 is down")
		r.silent(2)
		r.posts("hop01 is down")
	}
}

func TestCommasPartThePhrasesToIgnore(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes drained ignoring reboot, fw update, off the bus"})
	r.setState("hop01", "FW update 2.1", slurmstate.NodeIdle, slurmstate.NodeDrain)
	r.silent(2)
	r.setState("c-0-02", "kernel update failed", slurmstate.NodeIdle, slurmstate.NodeDrain)
	r.posts("c-0-02", "kernel update failed")
}

func TestANodeCanBeIgnoredByItsName(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes drained except hop[01-02]"})
	r.setState("hop01", "fan", slurmstate.NodeIdle, slurmstate.NodeDrain)
	r.silent(2)
	r.setState("c-0-02", "fan", slurmstate.NodeIdle, slurmstate.NodeDrain)
	r.posts("c-0-02", "fan")
}
