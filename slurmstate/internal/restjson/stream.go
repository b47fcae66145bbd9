package restjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"slurmbot/slurmstate"
)

// Limits on a reply. 50,000 jobs take 0.9 GiB, Slurm nests about 10 deep, and one job takes about 150 bytes for each
// core of its nodes.
const (
	maxBytes       = 2 << 30
	maxRecordBytes = 128 << 20
	maxDepth       = 64
	maxRecords     = 1_000_000
	// maxSkipped bounds the list of bad records. A reply with more is not Slurm's.
	maxSkipped = 10_000
)

// guard refuses JSON that is too long or too deep, before the decoder has had to hold it.
type guard struct {
	source            io.Reader
	total             int64
	depth             int
	inString, escaped bool
}

func (g *guard) Read(buffer []byte) (int, error) {
	n, err := g.source.Read(buffer)
	if g.total += int64(n); g.total > maxBytes {
		return 0, fmt.Errorf("the JSON is longer than the limit of %d GiB", maxBytes>>30)
	}
	// The decoder asks for about as much again as the value that it is holding.
	if len(buffer) > maxRecordBytes/2+1<<20 {
		return 0, fmt.Errorf("a record in the JSON is longer than the limit of %d MiB", maxRecordBytes>>20)
	}
	for _, c := range buffer[:n] {
		switch {
		case g.escaped:
			g.escaped = false
		case g.inString:
			g.inString, g.escaped = c != '"', c == '\\'
		case c == '"':
			g.inString = true
		case c == '}', c == ']':
			g.depth--
		case c == '{', c == '[':
			if g.depth++; g.depth > maxDepth {
				return 0, fmt.Errorf("the JSON is nested deeper than the limit of %d", maxDepth)
			}
		}
	}
	return n, err
}

func newDecoder(r io.Reader) *json.Decoder { return json.NewDecoder(&guard{source: r}) }

// eachKey walks the document's object. read must consume the key's value.
func eachKey(decoder *json.Decoder, read func(key string) error) error {
	err := within(decoder, '{', func() error {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		return read(fmt.Sprint(key))
	})
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too soon: it was cut short")
	case errors.As(err, &syntax):
		return fmt.Errorf("the JSON is damaged: %w", err)
	}
	return err
}

// objectFollows tells a further reply from the end, or from the prompt that was saved with the last.
func objectFollows(decoder *json.Decoder) bool {
	if !decoder.More() {
		return false
	}
	var next [1]byte
	_, err := decoder.Buffered().Read(next[:])
	return err == nil && next[0] == '{'
}

// eachItem walks a list. read must consume one item.
func eachItem(decoder *json.Decoder, read func() error) error {
	items := 0
	return within(decoder, '[', func() error {
		if items++; items > maxRecords {
			return fmt.Errorf("the JSON has more than the limit of %d records", maxRecords)
		}
		return read()
	})
}

func within(decoder *json.Decoder, opening json.Delim, read func() error) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("this is not Slurm's JSON: %s was expected at byte %d", opening, decoder.InputOffset())
	}
	for decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// decodeLeniently leaves out values of an unexpected shape.
func decodeLeniently[T any](decoder *json.Decoder, into *T) error {
	if err := decoder.Decode(into); err != nil && shapeError(err) == nil {
		return err
	}
	return nil
}

// shapeError finds the kind of error after which the decoder can go on with the next value.
func shapeError(err error) *json.UnmarshalTypeError {
	shape, _ := errors.AsType[*json.UnmarshalTypeError](err)
	return shape
}

// labelled is a record that can say what it is about, even if it cannot be read.
type labelled interface {
	label() (kind slurmstate.SkipKind, name string)
}

// readRecords reads a list of records, and notes in skipped those that it has to leave out.
func readRecords[R labelled, T any](
	decoder *json.Decoder, results *[]T, skipped *[]slurmstate.Skip, convert func(*R) (T, error),
) error {
	return eachItem(decoder, func() error {
		var record R
		var result T
		err := decoder.Decode(&record)
		switch shape := shapeError(err); {
		case shape != nil:
			err = fmt.Errorf("%q has an unexpected form", shape.Field)
		case err != nil:
			return err
		default:
			result, err = convert(&record)
		}
		switch {
		case err == nil:
			*results = append(*results, result)
		case len(*skipped) == maxSkipped:
			return fmt.Errorf("more than %d records cannot be read, among them %s", maxSkipped, (*skipped)[0])
		default:
			kind, name := record.label()
			*skipped = append(*skipped, slurmstate.Skip{Kind: kind, Name: fmt.Sprintf("%.64s", name), Why: err.Error()})
		}
		return nil
	})
}
