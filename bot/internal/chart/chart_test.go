package chart

import (
	"bytes"
	"flag"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"

	"slurmbot/slurmstate"
)

var pictures = flag.String("pictures", "", "a folder to write the charts to, for looking at")

func oslo(t *testing.T) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func draw(t *testing.T, c Chart) image.Image {
	t.Helper()
	data, err := c.PNG()
	if err != nil {
		t.Fatal(err)
	}
	if *pictures != "" {
		if err := os.WriteFile(filepath.Join(*pictures, t.Name()+".png"), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// madeUp is a busy day with a drain, and with no observations from 40% to 50% of the way through.
func madeUp(title string, size float64) Panel {
	const steps = 200
	panel := Panel{title, make([]value, steps), make([]value, steps), make([]value, steps)}
	for i := range steps {
		if i >= 80 && i < 100 {
			continue
		}
		inService, wave := size, math.Sin(float64(i/4)/5)
		if i > 150 {
			inService *= 0.9
		}
		panel.InService[i] = slurmstate.Some(inService)
		panel.Used[i] = slurmstate.Some(math.Round(size * (0.6 + 0.28*wave)))
		panel.Waiting[i] = slurmstate.Some(math.Round(max(0, size*5*wave)))
	}
	return panel
}

func TestGapIsNeitherZeroNorBridged(t *testing.T) {
	to := time.Date(2026, 3, 12, 9, 0, 0, 0, oslo(t))
	picture := draw(t, Chart{to.Add(-day), to, oslo(t), []Panel{madeUp("GPUs on lab", 38)}})
	nearFloor := titleHeight + legendHeight + useHeight - 8
	for fraction, want := range map[float64]color.RGBA{0.2: {66, 140, 212, 255}, 0.45: {228, 228, 228, 255}, 0.7: {66, 140, 212, 255}} {
		if got := color.RGBAModel.Convert(picture.At(plot{}.x(fraction), nearFloor)); got != want {
			t.Errorf("%.0f%% of the way: colour %v, want %v", 100*fraction, got, want)
		}
	}
}

func TestEachClusterHasAPanel(t *testing.T) {
	to := time.Date(2026, 3, 31, 9, 0, 0, 0, oslo(t))
	panels := []Panel{madeUp("CPUs on big", 480000), madeUp("CPUs on "+strings.Repeat("long-", 500), 3)}
	one := draw(t, Chart{to.Add(-7 * day), to, oslo(t), panels[:1]}).Bounds()
	two := draw(t, Chart{to.Add(-7 * day), to, oslo(t), panels}).Bounds()
	if two.Dx() != one.Dx() || two.Dy() < one.Dy()*18/10 {
		t.Errorf("one panel takes %v and two take %v", one, two)
	}
}

func TestNothingToDrawIsAnError(t *testing.T) {
	if _, err := (Chart{Zone: time.UTC}).PNG(); err == nil {
		t.Error("an empty chart was drawn")
	}
}

func TestTicksFollowTheZonesClock(t *testing.T) {
	zone := oslo(t)
	for _, c := range []struct {
		from   time.Time
		period time.Duration
		want   string
	}{
		{time.Date(2026, 3, 11, 21, 39, 5, 0, zone), 40 * time.Second, "21:39:05|21:39:45"},
		{time.Date(2026, 3, 11, 21, 39, 5, 0, zone), 90 * time.Second, "21:39:05|21:40:35"},
		{time.Date(2026, 3, 11, 8, 10, 0, 0, time.UTC), day, "12:00|18:00|Thu|06:00"},
		{time.Date(2026, 3, 29, 0, 30, 0, 0, zone), 4 * time.Hour, "01:00|03:00|04:00|05:00"},
		{time.Date(2026, 3, 27, 12, 0, 0, 0, zone), 4 * day, "Sat 28|Sun 29|Mon 30|Tue 31"},
		{time.Date(2026, 3, 1, 12, 0, 0, 0, zone), 30 * day, "8 Mar|15 Mar|22 Mar|29 Mar"},
		{time.Date(2026, 1, 15, 12, 0, 0, 0, zone), 365 * day, "Apr '26|Jul '26|Oct '26|Jan '27"},
	} {
		var labels []string
		for _, tick := range timeTicks(c.from, c.from.Add(c.period), zone) {
			labels = append(labels, tick.label)
		}
		if diff := cmp.Diff(c.want, strings.Join(labels, "|")); diff != "" {
			t.Errorf("%v from %v: %s", c.period, c.from, diff)
		}
	}
}

func TestScalesAreWholeAndReachThePeak(t *testing.T) {
	for peak, want := range map[float64]scale{0: {1, 1}, 3: {1, 3}, 5: {2, 3}, 38: {10, 4}, 480000: {150000, 4}} {
		if got := scaleFor(peak, 4); got != want {
			t.Errorf("scaleFor(%v) = %v, want %v", peak, got, want)
		}
	}
}
