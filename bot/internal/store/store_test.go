package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/chat"
)

var testChannel = chat.Destination{Platform: chat.Slack, ID: "C1"}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openIn(t *testing.T, open func(string) (*Store, error), dir string) *Store {
	t.Helper()
	s, err := open(dir)
	noError(t, err)
	t.Cleanup(func() { noError(t, s.Close()) })
	return s
}

func enqueueText(ctx context.Context, s *Store, text string) error {
	return s.Write(ctx, func(tx *Tx) error {
		return tx.Enqueue(Outgoing{To: testChannel, Reply: chat.Reply{Headline: chat.Quote(text)}})
	})
}

func outboxDepth(t *testing.T, s *Store) (depth int) {
	t.Helper()
	noError(t, s.Read(t.Context(), func(tx *Tx) error { return tx.row(`SELECT count(*) FROM outbox`).Scan(&depth) }))
	return depth
}

func execOutside(t *testing.T, path, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	noError(t, err)
	_, err = db.Exec(statements)
	noError(t, errors.Join(err, db.Close()))
}

func TestMessageSurvivesReopening(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%20 name")
	want := Outgoing{
		To: testChannel, Origin: "alert a", At: time.Unix(1700000000, 0),
		Reply:     chat.Reply{Headline: chat.Textf("%s free", "a100"), Files: []chat.File{{Name: "a.png", Data: []byte{0, 255}}}},
		Discloses: []Disclosure{{Cluster: "lab", Login: "alice"}}, Premise: &Premise{"lab", "free a100 >= 1", "a", "alice"},
	}
	first := openIn(t, Open, dir)
	noError(t, first.Write(t.Context(), func(tx *Tx) error { return tx.Enqueue(want) }))
	if len(first.Enqueued()) != 1 {
		t.Error("the listener was not woken")
	}
	noError(t, first.Close())

	noError(t, openIn(t, Open, dir).Read(t.Context(), func(tx *Tx) error {
		got, err := tx.NextMessage(testChannel, 0)
		noError(t, err)
		if diff := cmp.Diff(want, got.Outgoing); diff != "" || len(got.Key) != 25 {
			t.Errorf("key %q, %s", got.Key, diff)
		}
		return nil
	}))
	for path, want := range map[string]fs.FileMode{dir: 0o700, filepath.Join(dir, FileName): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
}

func TestFailedWriteKeepsNothing(t *testing.T) {
	s := openIn(t, func(string) (*Store, error) { return OpenMemory() }, "")
	noError(t, enqueueText(t.Context(), s, "kept"))
	ctx, cancel := context.WithCancel(t.Context())
	err := s.Write(ctx, func(tx *Tx) error {
		noError(t, tx.Enqueue(Outgoing{To: testChannel}))
		time.AfterFunc(time.Millisecond, cancel)
		return tx.exec(`WITH RECURSIVE forever(n) AS (SELECT 1 UNION ALL SELECT n FROM forever) SELECT count(*) FROM forever`)
	})
	if depth := outboxDepth(t, s); err == nil || depth != 1 {
		t.Errorf("got %v and %d messages, want an error and the first message alone", err, depth)
	}
}

func TestSecondDaemonIsRefusedAndReadersAreNot(t *testing.T) {
	dir := t.TempDir()
	noError(t, enqueueText(t.Context(), openIn(t, Open, dir), "one"))
	if _, err := Open(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("second daemon: %v", err)
	}
	reader := openIn(t, OpenReadOnly, dir)
	if enqueueText(t.Context(), reader, "two") == nil || outboxDepth(t, reader) != 1 {
		t.Error("a read-only store must read, and not write")
	}
}

func TestReadOnlyCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	_, err := OpenReadOnly(filepath.Join(dir, "state"))
	if left, _ := os.ReadDir(dir); !errors.Is(err, ErrNoStore) || len(left) > 0 {
		t.Errorf("got %v, and %v was created", err, left)
	}
}

func TestRefusedFileIsLeftUntouched(t *testing.T) {
	overwrite := func(offset int64) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			data, err := os.ReadFile(path)
			noError(t, err)
			copy(data[offset:], bytes.Repeat([]byte{0xa5}, 4096))
			noError(t, os.WriteFile(path, data, 0o600))
		}
	}
	outboxPage := func(t *testing.T, path string) {
		var page int64
		reader := openIn(t, OpenReadOnly, filepath.Dir(path))
		noError(t, reader.reader.QueryRow(`SELECT rootpage FROM sqlite_schema WHERE name = 'outbox'`).Scan(&page))
		overwrite((page-1)*4096)(t, path)
	}
	for name, test := range map[string]struct {
		spoil func(*testing.T, string)
		want  error
	}{
		"newer":        {func(t *testing.T, path string) { execOutside(t, path, `PRAGMA user_version = 999`) }, ErrNewer},
		"foreign":      {func(t *testing.T, path string) { execOutside(t, path, `PRAGMA application_id = 0`) }, ErrForeign},
		"not SQLite":   {overwrite(0), ErrForeign},
		"damaged page": {outboxPage, ErrCorrupt},
		"cut short":    {func(t *testing.T, path string) { noError(t, os.Truncate(path, 8192)) }, ErrCorrupt},
		"damaged page of a large file": {func(t *testing.T, path string) {
			execOutside(t, path, fmt.Sprintf(`CREATE TABLE ballast AS SELECT zeroblob(%d)`, wholeCheckLimit))
			noError(t, openIn(t, Open, filepath.Dir(path)).Close())
			outboxPage(t, path)
		}, ErrCorrupt},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, FileName)
			noError(t, openIn(t, Open, dir).Close())
			test.spoil(t, path)
			before, _ := os.ReadFile(path)
			if _, err := Open(dir); !errors.Is(err, test.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want %q and the file's name", err, test.want)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestMigrationsApplyTogetherOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	schema := fstest.MapFS{
		"schema/001_a.sql": {Data: []byte(`CREATE TABLE a (n INTEGER); -- no line break follows`)},
		"schema/001_b.sql": {Data: []byte(`INSERT INTO a VALUES (1);`)},
	}
	open := func(dir string) (*Store, error) { return openWith(dir, schema) }
	expect := func(wantVersion, wantN int) {
		t.Helper()
		s := openIn(t, open, dir)
		var version, n int
		noError(t, s.reader.QueryRow(`SELECT user_version, n FROM pragma_user_version, a`).Scan(&version, &n))
		if version != wantVersion || n != wantN {
			t.Errorf("version %d with n = %d, want %d and %d", version, n, wantVersion, wantN)
		}
		noError(t, s.Close())
	}
	expect(1, 1)

	schema["schema/002_a.sql"] = &fstest.MapFile{Data: []byte(`UPDATE a SET n = n + 10;`)}
	schema["schema/003_a.sql"] = &fstest.MapFile{Data: []byte(`UPDATE absent SET n = 0;`)}
	if _, err := open(dir); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Fatalf("got %v, want version 3 to fail", err)
	}
	schema["schema/003_a.sql"].Data = []byte(`UPDATE a SET n = n * 2;`)
	expect(3, 22)
	expect(3, 22)
}

func TestEverySchemaFileBelongsToAVersion(t *testing.T) {
	scripts, err := versions(schemaFiles)
	noError(t, err)
	names, _ := fs.Glob(schemaFiles, "schema/*")
	for _, name := range names {
		if text, _ := schemaFiles.ReadFile(name); !strings.Contains(strings.Join(scripts, ""), string(text)) {
			t.Errorf("%s is never run: number the versions 001, 002 and so on, without gaps", name)
		}
	}
}

func TestWriteOutlastsALongRead(t *testing.T) {
	dir := t.TempDir()
	daemon := openIn(t, Open, dir)
	_, err := daemon.writer.Exec(`PRAGMA busy_timeout = 1`) // so that the read outlasts it many times
	noError(t, err)
	written := make(chan error, 1)
	noError(t, openIn(t, OpenReadOnly, dir).Read(t.Context(), func(tx *Tx) error {
		_, err := tx.Backlogs()
		go func() { written <- enqueueText(t.Context(), daemon, "patient") }()
		time.Sleep(3 * readersTurn)
		if len(written) > 0 || outboxDepth(t, daemon) != 0 {
			t.Error("the write did not wait")
		}
		return err
	}))
	noError(t, <-written)
	if outboxDepth(t, daemon) != 1 {
		t.Error("the write was lost")
	}
}

func TestFullDiskFailsWritesAndNotReads(t *testing.T) {
	s := openIn(t, Open, t.TempDir())
	large := strings.Repeat("x", 100_000)
	_, err := s.writer.Exec(`PRAGMA max_page_count = 1`) // SQLite raises it to the present size
	noError(t, err)
	if err := enqueueText(t.Context(), s, large); !errors.Is(err, ErrFull) || outboxDepth(t, s) != 0 {
		t.Fatalf("got %v, want ErrFull and no message", err)
	}
	_, err = s.writer.Exec(`PRAGMA max_page_count = 100000`)
	noError(t, err)
	noError(t, enqueueText(t.Context(), s, large))
}
