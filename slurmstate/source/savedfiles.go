package source

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"slurmbot/slurmstate/internal/scontrol"
)

// savedFiles turns paths into plain text.
type savedFiles struct {
	paths []string
	// piped holds what came from each path that can be read only once, such as /dev/stdin.
	piped sync.Map
}

// savedFile is what is known of a file before its records are read.
type savedFile struct {
	path string
	size int64
	// at is the moment that a capture states, or else when the file was last changed.
	at, changed time.Time
	// captured is set by a first line "# slurmbot capture EPOCH", which may go on with "private" and "secret=SECRET".
	captured, private bool
	secret            string
	// exempt is set by the word "exempt" there: PrivateData hid nothing from the account that made the capture.
	exempt bool
	// lastNode, which a capture gives as "last=NAME", is the node that scontrol printed last.
	lastNode string
	head     string
}

const (
	captureHeader = "# slurmbot capture "
	// captureEnd is the last line of a file in which nothing else would show a lost end.
	captureEnd = "# end"
	maxFiles   = 10_000
	maxPiped   = 256 << 20
	headSize   = 4096
)

// list describes every file that the paths name, and those directly in the folders that they name, oldest first.
func (s *savedFiles) list(ctx context.Context) ([]savedFile, error) {
	var files []savedFile
	for _, path := range s.paths {
		paths, err := filesIn(path)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if err := s.read(ctx, path, func(file savedFile, _ *bufio.Reader) error {
				files = append(files, file)
				return nil
			}); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(files, func(a, b savedFile) int { return cmp.Or(a.at.Compare(b.at), a.changed.Compare(b.changed)) })
	return files, nil
}

// read hands a file's text to use.
func (s *savedFiles) read(ctx context.Context, path string, use func(savedFile, *bufio.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.open(ctx, path, use); err != nil {
		return fileError(path, err)
	}
	return nil
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("reading %s: %w", path, err)
}

func filesIn(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	if len(entries) > maxFiles {
		return nil, fmt.Errorf("%s holds more files than the limit of %d: name the ones to read", path, maxFiles)
	}
	var files []string
	for _, entry := range entries {
		file := filepath.Join(path, entry.Name())
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, file)
		}
	}
	return files, nil
}

func (s *savedFiles) open(ctx context.Context, path string, read func(savedFile, *bufio.Reader) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	var raw io.ReadCloser
	if info.Mode().IsRegular() {
		raw, err = os.Open(path)
	} else {
		raw, err = s.replay(ctx, path)
	}
	if err != nil {
		return err
	}
	defer raw.Close()
	text, err := plainText(raw)
	if err != nil {
		return err
	}
	head, _ := text.Peek(headSize) // an error shows again when the text is read
	return read(describe(path, info, string(head)), text)
}

// pipeContents is all that came through a pipe. It may be read once done is closed.
type pipeContents struct {
	done chan struct{}
	data []byte
	err  error
}

// replay drains a pipe in the background, since neither opening nor reading one can be interrupted.
func (s *savedFiles) replay(ctx context.Context, path string) (io.ReadCloser, error) {
	stored, known := s.piped.LoadOrStore(path, &pipeContents{done: make(chan struct{})})
	contents := stored.(*pipeContents)
	if !known {
		go func() {
			defer close(contents.done)
			contents.data, contents.err = drain(path)
		}()
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-contents.done:
		return io.NopCloser(bytes.NewReader(contents.data)), contents.err
	}
}

func drain(path string) ([]byte, error) {
	pipe, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = pipe.Close() }()
	data, err := io.ReadAll(io.LimitReader(pipe, maxPiped))
	if len(data) == maxPiped {
		return nil, fmt.Errorf("more than the limit of %d MiB came through a pipe: save it to a file", maxPiped>>20)
	}
	return data, err
}

// plainText undoes gzip, a byte order mark, UTF-16, and lines that end in a bare carriage return.
func plainText(raw io.Reader) (*bufio.Reader, error) {
	buffered := bufio.NewReader(raw)
	raw = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if raw, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	text := bufio.NewReaderSize(limit(raw), headSize)
	if first, _ := text.Peek(1); len(first) > 0 && first[0] >= utf8.RuneSelf { // others are spared a copy
		text = bufio.NewReaderSize(transform.NewReader(text, unicode.BOMOverride(transform.Nop)), headSize)
	}
	if head, _ := text.Peek(headSize); bytes.ContainsRune(head, '\r') && !bytes.ContainsRune(head, '\n') {
		return bufio.NewReaderSize(transform.NewReader(text, runes.Map(returnToNewline)), headSize), nil
	}
	return text, nil
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

func describe(path string, info fs.FileInfo, head string) savedFile {
	file := savedFile{path: path, size: info.Size(), at: info.ModTime(), changed: info.ModTime(), head: head}
	first, _, _ := strings.Cut(head, "\n")
	if rest, ok := strings.CutPrefix(first, captureHeader); ok {
		for word := range strings.FieldsSeq(rest) {
			if at := scontrol.Time(word); !at.IsZero() {
				file.at, file.captured = at, true
			} else if secret, ok := strings.CutPrefix(word, "secret="); ok {
				file.secret = secret
			} else if name, ok := strings.CutPrefix(word, "last="); ok {
				file.lastNode = name
			}
			file.private = file.private || word == "private"
			file.exempt = file.exempt || word == "exempt"
		}
	}
	return file
}

// startsWithJob reports whether the file's first record is a job's, as text.
func (f savedFile) startsWithJob() bool {
	for line := range strings.Lines(f.head) {
		line = strings.TrimSpace(line)
		if key, _, found := strings.Cut(line, "="); found && !strings.Contains(key, " ") || strings.HasPrefix(line, "{") {
			return key == "JobId"
		}
	}
	return false
}
