package chart

import (
	"fmt"
	"time"

	"github.com/go-analyze/charts"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Waits is a pair of bars for each place where jobs wait.
type Waits struct {
	At   time.Time
	Rows []WaitRow
}

// WaitRow has the seconds within which 4 in 5 jobs start: small ones now, and all lately.
type WaitRow struct {
	Name        string
	Now, Lately slurmstate.Optional[int64]
}

// PNG draws the bars to one scale, each with its figure.
func (w Waits) PNG() ([]byte, error) {
	const rowHeight, barHeight, figureWidth = 104, 26, 130
	top := titleHeight + legendHeight
	height := top + len(w.Rows)*rowHeight + footerHeight
	page := newCanvas(height)
	page.text("4 in 5 jobs start within", margin, titleHeight-12, page.title)
	page.legend(titleHeight, []key{{"a small job now", page.waiting, swatchHeight}, {"all jobs lately", page.used, swatchHeight}})
	longest := int64(1)
	for _, row := range w.Rows {
		longest = max(longest, row.Now.Value, row.Lately.Value)
	}
	bar := func(top int, seconds slurmstate.Optional[int64], color charts.Color) {
		right, figure := margin, "unknown"
		if seconds.Known {
			right, figure = margin+2+int(seconds.Value*(plotRight-margin-figureWidth)/longest), chat.Duration(time.Duration(seconds.Value)*time.Second)
			page.rectangle(margin, top, right, top+barHeight, color)
		}
		if seconds == slurmstate.Some[int64](0) {
			figure = "now"
		}
		page.text(figure, right+8, top+barHeight-4, page.label)
	}
	for _, row := range w.Rows {
		page.text(page.shorten(row.Name, page.label), margin, top+26, page.label)
		bar(top+36, row.Now, page.waiting)
		bar(top+40+barHeight, row.Lately, page.used)
		top += rowHeight
	}
	page.text(w.At.Format("2 Jan 15:04 MST"), margin, height-12, page.label)
	png, err := page.Bytes()
	if err != nil {
		return nil, fmt.Errorf("drawing a chart: %w", err)
	}
	return png, nil
}
