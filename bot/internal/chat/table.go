package chat

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Table is rows of cells, shown in a fixed-width font.
type Table struct {
	Columns []Column `json:"columns"`
	Rows    [][]Text `json:"rows"`
}

// Column describes one column. A table has a heading row only if some column has a title.
type Column struct {
	Title string `json:"title,omitempty"`
	Right bool   `json:"right,omitempty"`
	// MaxWidth cuts longer cells, ending them with "…". 0 leaves them whole.
	MaxWidth int `json:"max_width,omitempty"`
}

// Width is that of the widest line.
func (t *Table) Width() (width int) {
	screen := runewidth.Condition{StrictEmojiNeutral: true}
	for _, line := range t.Lines(Clock{}) {
		width = max(width, screen.StringWidth(line))
	}
	return width
}

// Lines lays the table out by the width that each character takes on screen. Empty columns take no room.
func (t *Table) Lines(clock Clock) []string {
	// Fixed, so that the bot's locale does not change what readers see.
	screen := runewidth.Condition{StrictEmojiNeutral: true}
	var rows [][]string
	if slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Title != "" }) {
		rows = append(rows, nil)
		for _, column := range t.Columns {
			rows[0] = append(rows[0], Clean(column.Title))
		}
	}
	for _, row := range t.Rows {
		cells := make([]string, len(t.Columns))
		for i, cell := range row[:min(len(row), len(cells))] {
			cells[i] = cell.Plain(clock)
			if t.Columns[i].MaxWidth > 0 {
				cells[i] = screen.Truncate(cells[i], t.Columns[i].MaxWidth, "…")
			}
		}
		rows = append(rows, cells)
	}
	widths := make([]int, len(t.Columns))
	for _, cells := range rows {
		for i, cell := range cells {
			widths[i] = max(widths[i], screen.StringWidth(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, cells := range rows {
		var padded []string
		for i, cell := range cells {
			switch {
			case widths[i] == 0:
			case t.Columns[i].Right:
				padded = append(padded, screen.FillLeft(cell, widths[i]))
			default:
				padded = append(padded, screen.FillRight(cell, widths[i]))
			}
		}
		lines[n] = strings.TrimRight(strings.Join(padded, "  "), " ")
	}
	return lines
}
