// Package chart draws use and demand over time, to be read on a phone.
package chart

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-analyze/charts"

	"slurmbot/slurmstate"
)

// Chart is a period, with a panel for each thing that must not be added to the others.
type Chart struct {
	From, To time.Time
	// Zone is the one that the time axis is in.
	Zone   *time.Location
	Panels []Panel
}

// Panel is one cluster or partition. Each series covers the period in equal steps, and holds the mean over each. What
// is unknown is drawn as a gap.
type Panel struct {
	Title                    string
	InService, Used, Waiting []slurmstate.Optional[float64]
}

// Sizes are in pixels. A phone shows the picture at half this width, so text is twice its usual size.
const (
	width         = 720
	margin        = 20
	plotLeft      = 92
	plotRight     = width - 28
	titleHeight   = 54
	legendHeight  = 48
	useHeight     = 220
	waitingHeight = 84
	axisHeight    = 46
	panelHeight   = titleHeight + 2*legendHeight + useHeight + waitingHeight + axisHeight + 12
	footerHeight  = 40
)

// PNG draws the chart.
func (c Chart) PNG() ([]byte, error) {
	if len(c.Panels) == 0 || !c.From.Before(c.To) {
		return nil, errors.New("a chart needs a panel and a period")
	}
	height := len(c.Panels)*panelHeight + footerHeight
	page := newCanvas(height)
	ticks := timeTicks(c.From, c.To, c.Zone)
	for i, panel := range c.Panels {
		page.panel(panel, i*panelHeight, ticks)
	}
	const layout = "2 Jan 15:04"
	from, to := c.From.In(c.Zone), c.To.In(c.Zone)
	moment := layout + secondsIn(to.Sub(from)) + " MST"
	page.text(fmt.Sprintf("%s to %s", from.Format(moment), to.Format(moment)), margin, height-16, page.label)
	png, err := page.Bytes()
	if err != nil {
		return nil, fmt.Errorf("drawing a chart: %w", err)
	}
	return png, nil
}

// panel gives demand a strip and a scale of its own: a queue can be many times the cluster, and would flatten its use.
func (c canvas) panel(panel Panel, top int, ticks []tick) {
	top += titleHeight
	c.text(c.shorten(panel.Title, c.title), margin, top-12, c.title)
	keys := []key{{"in use", c.used, swatchHeight}, {"in service", c.ink, lineWidth}}
	if len(stretches(panel.Used, false))+len(stretches(panel.Waiting, false)) > 0 {
		keys = append(keys, key{"not observed", c.gap, swatchHeight})
	}
	c.legend(top, keys)
	top += legendHeight
	use := newPlot(c, top, useHeight, 4, panel.InService, panel.Used)
	use.shadeGaps(panel.Used)
	use.grid(ticks)
	use.area(panel.Used, c.used)
	use.line(panel.InService, c.ink)

	top += useHeight + 12
	c.legend(top, []key{{"wanted by waiting jobs", c.waiting, swatchHeight}})
	top += legendHeight
	demand := newPlot(c, top, waitingHeight, 1, panel.Waiting)
	demand.shadeGaps(panel.Waiting)
	demand.grid(ticks)
	demand.area(panel.Waiting, c.waiting)
	demand.timeLabels(ticks)
}

type value = slurmstate.Optional[float64]

// canvas is the picture and its styles.
type canvas struct {
	*charts.Painter
	title, label                  charts.FontStyle
	ink, rule, gap, used, waiting charts.Color
}

func newCanvas(height int) canvas {
	ink := charts.ColorRGB(40, 44, 52)
	c := canvas{
		Painter: charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputPNG, Width: width, Height: height}),
		title:   charts.FontStyle{Font: charts.GetDefaultFont(), FontSize: 24, FontColor: ink},
		label:   charts.FontStyle{Font: charts.GetDefaultFont(), FontSize: 18, FontColor: ink},
		ink:     ink,
		rule:    charts.ColorRGB(200, 204, 210),
		gap:     charts.ColorRGB(228, 228, 228),
		// Blue and orange stay apart for colour-blind readers.
		used:    charts.ColorRGB(66, 140, 212),
		waiting: charts.ColorRGB(235, 145, 30),
	}
	c.rectangle(0, 0, width, height, charts.ColorWhite)
	return c
}

func (c canvas) rectangle(left, top, right, bottom int, color charts.Color) {
	c.FilledRect(left, top, right, bottom, color, color, 0)
}

func (c canvas) text(text string, left, baseline int, style charts.FontStyle) {
	c.Text(text, left, baseline, 0, style)
}

func (c canvas) widthOf(text string, style charts.FontStyle) int {
	return c.MeasureText(text, 0, style).Width()
}

func (c canvas) shorten(text string, style charts.FontStyle) string {
	const moreThanFit = 120
	letters := []rune(text)
	for n := min(len(letters), moreThanFit); c.widthOf(text, style) > width-2*margin; n-- {
		text = string(letters[:n]) + "…"
	}
	return text
}

const (
	swatchHeight = 20
	swatchWidth  = 26
	lineWidth    = 4
)

// key is one entry of a legend.
type key struct {
	name   string
	color  charts.Color
	height int
}

func (c canvas) legend(top int, keys []key) {
	left, middle := plotLeft, top+18
	for _, k := range keys {
		c.rectangle(left, middle-k.height/2, left+swatchWidth, middle+k.height/2, k.color)
		left += swatchWidth + 8
		c.text(k.name, left, middle+8, c.label)
		left += c.widthOf(k.name, c.label) + 28
	}
}
