package terminal

import (
	"bytes"
	"io"
)

const (
	// A terminal in bracketed paste mode puts these around what is pasted.
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// pastedBreak stands for a pasted line's end while the message is edited.
	pastedBreak = "␤"
)

// pasteJoiner keeps a pasted block on the editor's one line, so that only a typed Enter sends it.
type pasteJoiner struct {
	keys   io.Reader
	joined bytes.Buffer
	// latest holds the last bytes read, as a mark can be split over reads.
	latest  [len(pasteStart)]byte
	pasting bool
}

func (p *pasteJoiner) Read(into []byte) (int, error) {
	for p.joined.Len() == 0 {
		n, err := p.keys.Read(into)
		if n == 0 {
			return 0, err
		}
		for _, key := range into[:n] {
			p.add(key)
		}
	}
	return p.joined.Read(into)
}

func (p *pasteJoiner) add(key byte) {
	last := len(p.latest) - 1
	switch {
	case !p.pasting || key != '\r' && key != '\n':
		p.joined.WriteByte(key)
	case key == '\r' || p.latest[last] != '\r':
		p.joined.WriteString(pastedBreak)
	}
	copy(p.latest[:], p.latest[1:])
	p.latest[last] = key
	if mark := string(p.latest[:]); mark == pasteStart || mark == pasteEnd {
		p.pasting = mark == pasteStart
	}
}
