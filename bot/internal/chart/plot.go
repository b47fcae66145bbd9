package chart

import (
	"math"

	"github.com/go-analyze/charts"
)

// plot is a strip with a scale that starts at zero. The library's own line chart has no time axis, so it cannot put
// labels on round hours or midnights.
type plot struct {
	canvas
	top, bottom int
	scale       scale
}

func newPlot(c canvas, top, height, intervals int, all ...[]value) plot {
	var peak float64
	for _, values := range all {
		for _, v := range values {
			peak = max(peak, v.Value)
		}
	}
	return plot{c, top, top + height, scaleFor(peak, intervals)}
}

func (p plot) x(fraction float64) int {
	return plotLeft + int(math.Round(fraction*(plotRight-plotLeft)))
}

func (p plot) y(v float64) int {
	return p.bottom - int(math.Round(v/p.scale.top()*float64(p.bottom-p.top)))
}

// edge is where a step of values begins.
func (p plot) edge(step int, values []value) int { return p.x(float64(step) / float64(len(values))) }

func (p plot) grid(ticks []tick) {
	for i := range p.scale.intervals + 1 {
		v := float64(i) * p.scale.step
		p.rectangle(plotLeft, p.y(v), plotRight, p.y(v)+1, p.rule)
		label := amount(v)
		p.text(label, plotLeft-12-p.widthOf(label, p.label), p.y(v)+8, p.label)
	}
	for _, t := range ticks {
		p.rectangle(p.x(t.fraction), p.top, p.x(t.fraction)+1, p.bottom+6, p.rule)
	}
}

func (p plot) timeLabels(ticks []tick) {
	for _, t := range ticks {
		w := p.widthOf(t.label, p.label)
		p.text(t.label, min(p.x(t.fraction)-w/2, width-w-4), p.bottom+34, p.label)
	}
}

func (p plot) shadeGaps(values []value) {
	for _, s := range stretches(values, false) {
		p.rectangle(p.edge(s.from, values), p.top, p.edge(s.to, values), p.bottom, p.gap)
	}
}

func (p plot) area(values []value, color charts.Color) {
	for i, v := range values {
		if v.Value > 0 { // at least a pixel: a little must not look like none
			p.rectangle(p.edge(i, values), min(p.y(v.Value), p.bottom-1), p.edge(i+1, values), p.bottom, color)
		}
	}
}

func (p plot) line(values []value, color charts.Color) {
	for _, s := range stretches(values, true) {
		p.LineStroke(p.steps(values, s), color, lineWidth-1)
	}
}

// steps holds each value level for its step: a slope would show figures that never were.
func (p plot) steps(values []value, s stretch) []charts.Point {
	var points []charts.Point
	for i := s.from; i < s.to; i++ {
		y := p.y(values[i].Value)
		points = append(points, charts.Point{X: p.edge(i, values), Y: y}, charts.Point{X: p.edge(i+1, values), Y: y})
	}
	return points
}

// stretch is the steps from one up to, but not including, another.
type stretch struct{ from, to int }

// stretches finds where values are known, or where they are not.
func stretches(values []value, known bool) []stretch {
	var found []stretch
	for i, v := range values {
		switch last := len(found) - 1; {
		case v.Known != known:
		case last >= 0 && found[last].to == i:
			found[last].to++
		default:
			found = append(found, stretch{i, i + 1})
		}
	}
	return found
}
