package source

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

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
	// at is the moment that a capture states, or else when the file was last changed.
	at time.Time
	// captured is set by a first line "# slurmbot capture EPOCH", which may go on with "private" and "secret=SECRET".
	captured, private bool
	secret            string
	// exempt is set by the word "exempt" there: PrivateData hid nothing from the account that made the capture.
	exempt bool
	// lookalike names the Slurm command, other than scontrol, that seems to have printed it.
	lookalike string
}

const (
	captureHeader = "# slurmbot capture "
	maxFiles      = 10_000
	maxPiped      = 256 << 20
	headSize      = 4096
)

// each calls read with every file that the paths name, and with those directly in the folders that they name.
func (s *savedFiles) each(ctx context.Context, read func(savedFile, *bufio.Reader) error) error {
	for _, path := range s.paths {
		files, err := filesIn(path)
		if err != nil {
			return err
		}
		for _, file := range files {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := s.open(ctx, file, read); err != nil {
				return fileError(file, err)
			}
		}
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
	return read(describe(path, info.ModTime(), string(head)), text)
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
	text := bufio.NewReaderSize(transform.NewReader(limit(raw), unicode.BOMOverride(transform.Nop)), headSize)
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

func describe(path string, changed time.Time, head string) savedFile {
	file := savedFile{path: path, at: changed}
	if found := lookalikeHeader.FindStringSubmatchIndex(head); found != nil {
		for i, name := range lookalikeHeader.SubexpNames() {
			if name != "" && found[2*i] >= 0 {
				file.lookalike = name
			}
		}
	}
	first, _, _ := strings.Cut(head, "\n")
	if rest, ok := strings.CutPrefix(first, captureHeader); ok {
		for word := range strings.FieldsSeq(rest) {
			if at := scontrol.Time(word); !at.IsZero() {
				file.at, file.captured = at, true
			} else if secret, ok := strings.CutPrefix(word, "secret="); ok {
				file.secret = secret
			}
			file.private = file.private || word == "private"
			file.exempt = file.exempt || word == "exempt"
		}
	}
	return file
}

var lookalikeHeader = regexp.MustCompile(
	`(?m)^\s*(?:(?P<squeue>JOBID\b)|(?P<sacct>JobID\b)|(?P<sinfo>(?:PARTITION|NODELIST|HOSTNAMES)\b)|(?P<pestat>Hostname\s+Partition))`)
