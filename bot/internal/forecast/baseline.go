package forecast

import "slices"

// baseline is the simple rule that the forecasts are measured against: a quantile of the last waits of like jobs.
type baseline map[baselineKey][]int64

// baselineKey is a partition's jobs of one size and length, all of a partition's, or all jobs.
type baselineKey struct {
	breadth       int
	partition     string
	cpus, minutes int32
}

const (
	baselineMemory = 100
	baselineLeast  = 20
)

func baselineKeys(j *Job) [3]baselineKey {
	return [3]baselineKey{{0, j.pool.Partition, log4(j.cpus), log4(j.minutes)}, {breadth: 1, partition: j.pool.Partition}, {breadth: 2}}
}

func (b baseline) noteStart(j *Job) {
	for _, key := range baselineKeys(j) {
		waits := b[key]
		b[key] = append(waits[max(0, len(waits)+1-baselineMemory):], j.wait())
	}
}

func (b baseline) bound(j *Job) (seconds int64, known bool) {
	for _, key := range baselineKeys(j) {
		if waits := b[key]; len(waits) >= baselineLeast {
			return fourInFive(slices.Clone(waits)), true
		}
	}
	return 0, false
}

// fourInFive sorts at least four waits, and gives the one that the next is within with a chance of 4 in 5.
func fourInFive(waits []int64) int64 {
	slices.Sort(waits)
	return fourInFiveOf(waits)
}

func fourInFiveOf(sorted []int64) int64 { return sorted[(4*(len(sorted)+1)+4)/5-1] }
