package slurmstate

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// ArrayFigures sums up the tasks of an array that have run and ended.
type ArrayFigures struct {
	Time   Spread[time.Duration]
	Memory Spread[MiB]
	// Efficiency has the CPUs of all measured tasks together, and the memory of the one that used most.
	Efficiency Efficiency
	// Advice would have done for every task, and is empty until all have ended.
	Advice Advice
}

// Spread is one figure over an array's tasks.
type Spread[T ~int64] struct {
	Count               int
	Least, Median, Most T
	// High lists the tasks at over twice the median, and Low those that succeeded at under a tenth of it.
	High, Low Ranges
}

type taskFigure[T ~int64] struct {
	task  *Job
	value T
}

// spreadOf lets no task stand out by less than notable.
func spreadOf[T ~int64](figures []taskFigure[T], notable T) Spread[T] {
	if len(figures) == 0 {
		return Spread[T]{}
	}
	slices.SortFunc(figures, func(a, b taskFigure[T]) int { return cmp.Compare(a.value, b.value) })
	s := Spread[T]{Count: len(figures), Least: figures[0].value, Median: figures[len(figures)/2].value, Most: figures[len(figures)-1].value}
	var high, low []int
	for _, f := range figures {
		switch {
		case f.value > 2*s.Median && f.value-s.Median >= notable:
			high = append(high, int(f.task.ID.Index))
		case f.value < s.Median/10 && s.Median-f.value >= notable && f.task.Succeeded() && len(figures) > 2:
			low = append(low, int(f.task.ID.Index))
		}
	}
	s.High, s.Low = TaskRanges(high), TaskRanges(low)
	return s
}

// SumUpArray takes an array's records.
func SumUpArray(tasks []Job) (figures ArrayFigures) {
	var times []taskFigure[time.Duration]
	var peaks []taskFigure[MiB]
	var used, held float64
	for i := range tasks {
		task := &tasks[i]
		if advice := task.Advice(); i == 0 {
			figures.Advice = advice
		} else {
			figures.Advice = Advice{
				enoughForBoth(figures.Advice.Memory, advice.Memory), enoughForBoth(figures.Advice.CPUs, advice.CPUs), enoughForBoth(figures.Advice.Time, advice.Time),
			}
		}
		ran, efficiency := task.RunTime(task.Ends), task.Efficiency()
		if !task.State.Ended() || !ran.Known {
			continue
		}
		times = append(times, taskFigure[time.Duration]{task, ran.Value})
		if efficiency.CPU.Known {
			seconds := ran.Value.Seconds() * float64(task.Size.CPUs)
			used, held = used+efficiency.CPU.Value*seconds, held+seconds
			figures.Efficiency.CPU = Some(used / held)
		}
		if efficiency.Memory.Known {
			peaks = append(peaks, taskFigure[MiB]{task, min(task.Report.PeakMemory.Value, task.Size.Memory.Value)})
			figures.Efficiency.Memory = Some(max(figures.Efficiency.Memory.Value, efficiency.Memory.Value))
		}
	}
	figures.Time, figures.Memory = spreadOf(times, 10*time.Second), spreadOf(peaks, 100)
	return figures
}

func enoughForBoth[T ~int | ~int64](a, b T) T {
	if a == 0 || b == 0 {
		return 0
	}
	return max(a, b)
}

// TaskIndices lists the tasks, or the one component, that a record stands for.
func (j *Job) TaskIndices() []int {
	if len(j.Tasks) > 0 {
		return j.Tasks.Ints()
	}
	return []int{int(j.ID.Index)}
}

// TaskRanges folds indices in any order as tightly as --array takes them, with steps as in 1-99:2.
func TaskRanges(indices []int) (folded Ranges) {
	const leastStepped = 4 // a shorter run reads better spelt out
	indices = slices.Compact(slices.Sorted(slices.Values(indices)))
	for len(indices) > 0 {
		length, step := 1, 1
		if len(indices) > 1 {
			step = indices[1] - indices[0]
		}
		for length < len(indices) && indices[length]-indices[length-1] == step {
			length++
		}
		if step > 1 && length < leastStepped {
			length, step = 1, 1
		}
		folded = append(folded, Range{First: int32(indices[0]), Last: int32(indices[length-1]), Step: int32(step)})
		indices = indices[length:]
	}
	return folded
}

// RerunOption is sbatch's option that runs an array's failed tasks again, as many at once as before. It is "" if none failed.
func RerunOption(tasks []Job) string {
	var failed []int
	var throttle int32
	for i := range tasks {
		if throttle = max(throttle, tasks[i].Throttle); tasks[i].State.Failed() {
			failed = append(failed, tasks[i].TaskIndices()...)
		}
	}
	if len(failed) == 0 {
		return ""
	}
	option := "--array=" + TaskRanges(failed).String()
	if throttle > 0 && int(throttle) < len(failed) {
		option += "%" + strconv.Itoa(int(throttle))
	}
	return option
}
