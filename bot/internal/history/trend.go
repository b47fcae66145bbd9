package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chart"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

const (
	// A chart has this many steps, three pixels wide, each the mean of so many samples.
	chartSteps     = 200
	samplesPerStep = 8
	// maxPanels keeps the picture from growing so tall that a phone shrinks it.
	maxPanels = 4
)

// Trend draws use and demand over a period, with a panel for each cluster or, after In, for each partition of each. If
// history is younger than the period, it begins where history does.
func (r *Reader) Trend(ctx context.Context, clusters []string, asked facts.TrendQuery, now time.Time) (*facts.Trend, error) {
	trend := &facts.Trend{Resource: asked.Resource(), Lines: []facts.TrendLine{}}
	picture := chart.Chart{Zone: r.zone}
	err := r.store.Read(ctx, func(tx *store.Tx) error {
		observed := make([]observations, len(clusters))
		for i, name := range clusters {
			var err error
			if observed[i], err = tx.Observations(name, store.SubjectNodes); err != nil {
				return err
			}
		}
		from, to := asked.Period.Bounds(now)
		trend.From, trend.To = recordedPeriod(observed, from, to)
		for i, name := range clusters {
			for _, partition := range r.scopes() {
				samples, err := sample(tx, name, observed[i], trend, func(s store.Series) bool { return counts(s, partition, asked) })
				if err != nil {
					return err
				}
				if len(samples) == 0 {
					continue
				}
				line := lineOf(name, partition, samples)
				line.UnobservedSeconds = int64(observed[i].missed(trend.From, trend.To) / time.Second)
				if line.Drawn = line.MeanInService.Known && len(picture.Panels) < maxPanels; line.Drawn {
					picture.Panels = append(picture.Panels, panelOf(trend.Resource+" on "+line.Place(), samples))
				}
				trend.Lines = append(trend.Lines, line)
			}
		}
		return nil
	})
	if err == nil && len(picture.Panels) > 0 {
		picture.From, picture.To = trend.From, trend.To
		trend.PNG, err = picture.PNG()
	}
	return trend, err
}

// scopes lists the partitions to draw; "" is the whole cluster.
func (r *Reader) scopes() []string {
	if len(r.partitions) == 0 {
		return []string{""}
	}
	return r.partitions
}

func counts(s store.Series, partition string, asked facts.TrendQuery) bool {
	if !strings.EqualFold(s.Partition, partition) || asked.CPUs != (s.Resource == store.CPU) {
		return false
	}
	return asked.CPUs || slurmstate.MatchGPUType(asked.GPUType, s.Type)
}

// recordedPeriod trims a period to where history begins, and to the last read if that was just now.
func recordedPeriod(observed []observations, from, to time.Time) (start, end time.Time) {
	var begins time.Time
	end = to
	for _, all := range observed {
		if len(all) > 0 && (begins.IsZero() || all[0].Since.Before(begins)) {
			begins = all[0].Since
		}
		end = earliest(end, all.caughtUp(to))
	}
	if begins.After(to) {
		return from, to
	}
	start = latest(from, begins)
	return start, latest(end, start.Add(time.Second))
}

// sample adds up the wanted series at even intervals. A moment that was not observed is nil, and there are no samples
// if the cluster has no such series.
func sample(tx *store.Tx, cluster string, observed observations, period *facts.Trend, wanted func(store.Series) bool) ([]*store.Level, error) {
	all, err := tx.AllSeries(cluster)
	if all = slices.DeleteFunc(all, func(s store.Series) bool { return !wanted(s) }); err != nil || len(all) == 0 {
		return nil, err
	}
	moments := make([]int64, chartSteps*samplesPerStep)
	samples := make([]*store.Level, len(moments))
	interval := period.To.Sub(period.From) / time.Duration(len(moments))
	for i := range moments {
		moments[i] = period.From.Add(interval*time.Duration(i) + interval/2).Unix()
		for len(observed) > 0 && observed[0].Until.Unix() < moments[i] {
			observed = observed[1:]
		}
		if len(observed) > 0 && observed[0].Since.Unix() <= moments[i] {
			samples[i] = new(store.NoLevel())
		}
	}
	for _, series := range all {
		levels, err := tx.LevelsAt(cluster, series, moments)
		if err != nil {
			return nil, err
		}
		for i, total := range samples {
			if total != nil {
				*total = sum(*total, levels[i])
			}
		}
	}
	return samples, nil
}

func inService(l *store.Level) slurmstate.Optional[int] { return slurmstate.Some(l.InService) }
func used(l *store.Level) slurmstate.Optional[int]      { return l.Used }
func waiting(l *store.Level) slurmstate.Optional[int]   { return l.Waiting }

// meanAndPeak covers the samples in which a figure is known.
func meanAndPeak(samples []*store.Level, figure func(*store.Level) slurmstate.Optional[int]) (slurmstate.Optional[float64], slurmstate.Optional[int]) {
	var total, count, peak int
	for _, level := range samples {
		if level != nil && figure(level).Known {
			value := figure(level).Value
			total, count, peak = total+value, count+1, max(peak, value)
		}
	}
	if count == 0 {
		return slurmstate.Optional[float64]{}, slurmstate.Optional[int]{}
	}
	return slurmstate.Some(float64(total) / float64(count)), slurmstate.Some(peak)
}

func lineOf(cluster, partition string, samples []*store.Level) facts.TrendLine {
	line := facts.TrendLine{Cluster: cluster, Partition: partition}
	line.MeanInService, _ = meanAndPeak(samples, inService)
	line.MeanUsed, line.PeakUsed = meanAndPeak(samples, used)
	line.MeanWaiting, line.PeakWaiting = meanAndPeak(samples, waiting)
	return line
}

func panelOf(title string, samples []*store.Level) chart.Panel {
	means := func(figure func(*store.Level) slurmstate.Optional[int]) (steps []slurmstate.Optional[float64]) {
		for step := range slices.Chunk(samples, samplesPerStep) {
			mean, _ := meanAndPeak(step, figure)
			steps = append(steps, mean)
		}
		return steps
	}
	return chart.Panel{Title: title, InService: means(inService), Used: means(used), Waiting: means(waiting)}
}
