package chat

// Reply is a message for any platform. It is stored in the outbox as JSON, so its keys must not change.
type Reply struct {
	// Headline is the answer, in one line.
	Headline Text    `json:"headline"`
	Blocks   []Block `json:"blocks,omitempty"`
	// Footer names the clusters and the age of what was read.
	Footer  Text     `json:"footer,omitempty"`
	Buttons []Button `json:"buttons,omitempty"`
	Files   []File   `json:"files,omitempty"`
	// Pings holds the ids, on the message's platform, of the people and groups to notify. Nothing else in a reply can.
	Pings []string `json:"pings,omitempty"`
	// More is set when a table goes on in the next page.
	More bool `json:"-"`
}

// Block is a line or a table.
type Block struct {
	Line  Text   `json:"line,omitempty"`
	Table *Table `json:"table,omitempty"`
}

// Effect says where the answer to a button goes.
type Effect string

// The effects of a button.
const (
	// Answer replies to the one who clicked, in private.
	Answer Effect = "answer"
	// Replace rewrites the message if it is private. Nobody may rewrite what a channel sees, so there it acts as Answer.
	Replace Effect = "replace"
	// Share answers anew, for the whole channel.
	Share Effect = "share"
)

// MaxCommandLength leaves room for the effect within Discord's 100 characters for a button's id.
const MaxCommandLength = 80

// Button carries words, which take the same way as typed ones. By the time an adapter sees it, Command is at most
// MaxCommandLength bytes.
type Button struct {
	Label   string `json:"label"`
	Command string `json:"command"`
	Effect  Effect `json:"effect"`
}

// File is an attachment.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Add appends the lines that are not empty.
func (r *Reply) Add(lines ...Text) {
	for _, line := range lines {
		if len(line) > 0 {
			r.Blocks = append(r.Blocks, Block{Line: line})
		}
	}
}

// Addf appends a line made as by Textf.
func (r *Reply) Addf(format wording, args ...any) { r.Add(Textf(format, args...)) }

// Offer appends a button whose words are answered in private.
func (r *Reply) Offer(label, words string) {
	r.Buttons = append(r.Buttons, Button{Label: label, Command: words, Effect: Answer})
}

// Page picks the rows of a long table. The zero Page is the first.
type Page int

// AllPages asks for every row.
const AllPages Page = -1

// The first page fits a phone's screen; whoever asks for more is ready to scroll.
const (
	firstPageRows = 8
	laterPageRows = 20
)

func (p Page) bounds(count int) (from, to int) {
	switch p {
	case AllPages:
		return 0, count
	case 0:
		return 0, min(count, firstPageRows)
	}
	from = min(count, firstPageRows+(int(p)-1)*laterPageRows)
	return from, min(count, from+laterPageRows)
}

// AddTable appends one page of a table of count rows, and says how many it left out. Only that page's rows are built.
func (r *Reply) AddTable(columns []Column, count int, page Page, row func(i int) []Text) {
	from, to := page.bounds(count)
	if from < to {
		table := &Table{Columns: columns}
		for i := from; i < to; i++ {
			table.Rows = append(table.Rows, row(i))
		}
		r.Blocks = append(r.Blocks, Block{Table: table})
	}
	r.addPosition(from, to, count)
}

func (r *Reply) addPosition(from, to, count int) {
	r.More = r.More || to < count
	switch {
	case from > 0 && from == to:
		r.Addf("(all %d rows are on earlier pages)", count)
	case from > 0:
		r.Addf("(rows %d to %d of %d)", from+1, to, count)
	case to < count:
		r.Addf("… and %d more %s", count-to, Plural(count-to, "row", "rows"))
	}
}

// AddLines pages sentences as AddTable pages rows, and leaves them free to wrap.
func (r *Reply) AddLines(count int, page Page, line func(i int) Text) {
	from, to := page.bounds(count)
	for i := from; i < to; i++ {
		r.Add(line(i))
	}
	r.addPosition(from, to, count)
}

// Plain writes the reply without markup or buttons, a line at a time.
func (r Reply) Plain(clock Clock) []string {
	lines := []string{r.Headline.Plain(clock)}
	for _, block := range r.Blocks {
		if block.Table != nil {
			lines = append(lines, block.Table.Lines(clock)...)
		} else {
			lines = append(lines, block.Line.Plain(clock))
		}
	}
	if len(r.Footer) > 0 {
		lines = append(lines, r.Footer.Plain(clock))
	}
	return lines
}
