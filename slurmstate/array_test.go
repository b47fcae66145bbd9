package slurmstate_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"slurmbot/slurmstate"
)

func TestTaskRangesHoldExactlyTheirTasks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var tasks []int
		for task, every := 0, 1+random.IntN(4); task < 60; task += every {
			if random.IntN(5) > 0 {
				tasks = append(tasks, task)
			}
		}
		shuffled := slices.Clone(tasks)
		random.Shuffle(len(tasks), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		text := slurmstate.TaskRanges(shuffled).String()
		if read, err := slurmstate.ParseRanges(text); err != nil || !slices.Equal(read.Ints(), tasks) {
			t.Fatalf("%v became %s (%v)", tasks, text, err)
		}
	}
}

func TestARerunKeepsTheThrottle(t *testing.T) {
	tasks := []slurmstate.Job{{State: slurmstate.JobFailed, Tasks: slurmstate.RangesOf([]int{1, 2, 3, 7}), Throttle: 2}}
	if got := slurmstate.RerunOption(tasks); got != "--array=1-3,7%2" {
		t.Errorf("got %s", got)
	}
}
