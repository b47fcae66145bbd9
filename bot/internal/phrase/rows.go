package phrase

import (
	"slices"

	"slurmbot/bot/internal/chat"
)

// phoneWidth is how wide a table may be before a phone breaks its rows.
const phoneWidth = 40

// AddRows adds a page of a table if that fits a phone, and otherwise a line for each row, which is free to wrap. There a
// figure follows its column's title.
func AddRows(reply *chat.Reply, columns []chat.Column, count int, page chat.Page, row func(i int) []chat.Text) {
	at := len(reply.Blocks)
	reply.AddTable(columns, count, page, row)
	if at == len(reply.Blocks) || reply.Blocks[at].Table == nil || page == chat.AllPages && count > manyRows {
		return
	}
	table := reply.Blocks[at].Table
	if table.Width() <= phoneWidth {
		return
	}
	lines := make([]chat.Block, len(table.Rows))
	for i, cells := range table.Rows {
		for n, cell := range cells {
			if columns[n].Right && columns[n].Title != "" && len(cell) > 0 {
				cells[n] = chat.Textf("%s %s", columns[n].Title, cell)
			}
		}
		lines[i].Line = chat.Join(cells, " · ")
	}
	reply.Blocks = slices.Replace(reply.Blocks, at, at+1, lines...)
}

// manyRows is more than a message shows. They come as a file, in which a table reads better.
const manyRows = 40
