package history

import (
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
)

// byDoubt adds up the use of runs whose record lacks something. Its names, like all here, are stored and must not change.
const byDoubt facts.Grouping = "doubt"

const (
	endUnseen   = "end"
	gpusUnknown = "gpus"

	// No node or GPU type can have these names.
	unplaced = "?"
	cpusOnly = "/cpus"
)

// rate is how many CPUs and GPUs a run holds under one name.
type rate struct{ cpus, gpus int }

// rates divides a run among the names of a grouping. The parts add up to the run's size.
func rates(run *store.Run, by facts.Grouping, charge func(name string, held rate)) {
	whole := rate{run.Size.CPUs, run.Size.TotalGPUs()}
	switch by {
	case facts.ByUser:
		charge(run.User, whole)
	case facts.ByAccount:
		charge(run.Account, whole)
	case facts.ByPartition:
		charge(run.Partition, whole)
	case facts.ByQOS:
		charge(run.QOS, whole)
	case facts.ByType:
		for _, gpus := range run.Size.GPUs {
			charge(gpus.Type, rate{gpus: gpus.Count})
		}
		charge(cpusOnly, rate{cpus: whole.cpus})
	case facts.ByNode:
		for i := range run.Shares {
			part := rate{run.Shares[i].CPUs.Value, heldGPUs(run.Shares[i : i+1])}
			charge(run.Shares[i].Node, part)
			whole = rate{max(0, whole.cpus-part.cpus), max(0, whole.gpus-part.gpus)}
		}
		if whole != (rate{}) {
			charge(unplaced, whole)
		}
	case byDoubt:
		if !run.EndedBy.Equal(run.Ends) {
			charge(endUnseen, whole)
		}
		if run.Size.GPUsUnknown {
			charge(gpusUnknown, whole)
		}
	}
}

// shownName is what answers call a stored name.
func shownName(name string, by facts.Grouping) string {
	switch {
	case by == facts.ByNode && name == unplaced:
		return facts.NodeNotSeen
	case by == facts.ByType && name == cpusOnly:
		return facts.NoGPUType
	}
	return name
}

// secondsRun is how long a closed run ran within a period. Slurm tells how long a job was suspended but not when, so
// that time is spread over the run. Periods that adjoin add up exactly.
func secondsRun(run *store.Run, from, to time.Time) int64 {
	start, length := run.Started.Unix(), run.Ends.Unix()-run.Started.Unix()
	if length <= 0 {
		return 0
	}
	ran := max(0, length-int64(run.Suspended/time.Second))
	until := func(t time.Time) int64 { return min(max(0, t.Unix()-start), length) * ran / length }
	return until(to) - until(from)
}

func (r rate) over(seconds int64, before store.Use) store.Use {
	return store.Use{CPUSeconds: before.CPUSeconds + int64(r.cpus)*seconds, GPUSeconds: before.GPUSeconds + int64(r.gpus)*seconds}
}

// dailySums is what some runs add to the store's.
type dailySums struct {
	usage   map[store.UsageKey]store.Use
	charges map[store.ChargeKey]store.Charge
}

func newDailySums() dailySums {
	return dailySums{map[store.UsageKey]store.Use{}, map[store.ChargeKey]store.Charge{}}
}

// add counts a closed run in, or with a sign of -1 takes it out again.
func (sums dailySums) add(run *store.Run, sign int64) {
	for midnight := run.Started.Truncate(day); midnight.Before(run.Ends); midnight = midnight.Add(day) {
		seconds := sign * secondsRun(run, midnight, midnight.Add(day))
		for _, by := range []facts.Grouping{facts.ByUser, facts.ByAccount, facts.ByNode, facts.ByType, byDoubt} {
			rates(run, by, func(name string, held rate) {
				key := store.UsageKey{Grouping: string(by), Name: name, Partition: run.Partition, Day: midnight.Unix()}
				sums.usage[key] = held.over(seconds, sums.usage[key])
			})
		}
		key := store.ChargeKey{Payer: store.Payer{Login: run.User, Account: run.Account, QOS: run.QOS, Partition: run.Partition}, Day: midnight.Unix()}
		charge := sums.charges[key]
		charge.Use = rate{run.Size.CPUs, run.Size.TotalGPUs()}.over(seconds, charge.Use)
		rates(run, byDoubt, func(doubt string, held rate) {
			if doubt == endUnseen {
				charge.EndUnseen += int64(held.cpus) * seconds
			} else {
				charge.GPUsUnknown += int64(held.cpus) * seconds
			}
		})
		sums.charges[key] = charge
	}
}

// rewrite puts what revise makes of each number's runs in their place, and keeps the daily sums in step. revise gets
// them oldest first; it leaves those as they are, and returns them in their places with any new ones after.
func rewrite(tx *store.Tx, cluster string, numbers []uint32, revise func(number uint32, stored []store.Run) []store.Run) error {
	if len(numbers) == 0 {
		return nil
	}
	all, err := tx.RunsNumbered(cluster, numbers)
	if err != nil {
		return err
	}
	stored := map[uint32][]store.Run{}
	for _, run := range all {
		stored[run.Number] = append(stored[run.Number], run)
	}
	changed := make([]store.Run, 0, len(numbers))
	sums := newDailySums()
	for _, number := range numbers {
		before := stored[number]
		for i, run := range revise(number, before) {
			if i < len(before) {
				if before[i].Same(&run) {
					continue
				}
				sums.add(&before[i], -1)
			}
			sums.add(&run, +1)
			changed = append(changed, run)
		}
	}
	if err := tx.SaveRuns(changed); err != nil {
		return err
	}
	if err := tx.AddDailyUsage(cluster, sums.usage); err != nil {
		return err
	}
	return tx.AddDailyCharges(cluster, sums.charges)
}
