// Package store keeps what must outlive a restart in one SQLite file: the outbox, and each feature's state.
//
// It uses a rollback journal, since a write-ahead log needs shared memory, which NFS cannot give. So a write waits for
// the reads in progress, in this process or another, and reads wait for a write.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
	_ "modernc.org/sqlite" // registers the driver
)

// FileName is the store's name within the state folder.
const FileName = "slurmbot.db"

const lockName = "slurmbot.lock"

// The ways in which opening is refused, for errors.Is.
var (
	ErrNoStore = errors.New("nothing has been stored yet")
	ErrLocked  = errors.New("another slurmbot is serving from this folder")
	ErrForeign = errors.New("not a slurmbot store")
	ErrNewer   = errors.New("written by a newer slurmbot")
	ErrOlder   = errors.New("written by an older slurmbot")
	ErrCorrupt = errors.New("the store is damaged")
)

// A writer takes its whole lock at BEGIN, where giving up loses nothing, and tries again from there. Deleted rows
// are overwritten, as they name people and jobs. A reader opens the file for writing only so that SQLite can undo
// what a killed daemon left half done.
const (
	writerOptions = "_txlock=exclusive&_pragma=busy_timeout(2000)&_pragma=foreign_keys(1)&_pragma=secure_delete(fast)"
	readerOptions = "_pragma=busy_timeout(30000)&_pragma=query_only(1)"
	maxReaders    = 4
)

// Store is an open store. It is safe for concurrent use.
type Store struct {
	path string
	// writer is nil in a read-only store.
	writer, reader *sql.DB
	// turns lets this process's transactions in by order of arrival: a read takes one, and a write all. Left to SQLite,
	// which sleeps and tries again, a run of writes would starve the reads.
	turns    *semaphore.Weighted
	enqueued chan struct{}
	failed   chan error
	// older is set where the file is only read, and is from before accountingVersion.
	older bool
	// guest is nil unless the store is shared with a daemon.
	guest *guest
	// held is closed last to first.
	held []io.Closer
}

// Open opens the daemon's store in dir, creating or upgrading it. A file that it refuses is left as it was.
func Open(dir string) (*Store, error) {
	return openWith(dir, schemaFiles)
}

func openWith(dir string, schema fs.FS) (*Store, error) {
	s := newStore(filepath.Join(dir, FileName))
	return s.start(s.claim, s.connectReader, s.checkIntegrity, s.connectWriter, func() error { return s.migrate(schema) })
}

// OpenReadOnly opens the store in dir for reading, also beside a running daemon. It creates nothing, and returns
// ErrNoStore if no daemon has run there.
func OpenReadOnly(dir string) (*Store, error) {
	s := newStore(filepath.Join(dir, FileName))
	if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return nil, s.explain(ErrNoStore)
	} else if err != nil {
		return nil, fmt.Errorf("%w: run this as the user who runs `slurmbot serve`", err)
	}
	return s.start(s.connectReader, func() error { return s.noteVersion(schemaFiles) })
}

// OpenShared opens the store in dir for writing beside a daemon, which may be running or may start later. Where none
// runs, it first creates or upgrades the store.
func OpenShared(dir string) (*Store, error) {
	if own, err := Open(dir); err == nil {
		if err := own.Close(); err != nil {
			return nil, err
		}
	} else if !errors.Is(err, ErrLocked) {
		return nil, err
	}
	s := newStore(filepath.Join(dir, FileName))
	s.guest = &guest{}
	return s.start(s.connectReader, func() error { return s.requireCurrent(schemaFiles) }, s.connectWriter)
}

// OpenMemory returns an empty store that lasts until it is closed.
func OpenMemory() (*Store, error) {
	s := newStore("the store in memory")
	return s.start(s.connectMemory, func() error { return s.migrate(schemaFiles) })
}

func newStore(path string) *Store {
	return &Store{path: path, turns: semaphore.NewWeighted(maxReaders), enqueued: make(chan struct{}, 1), failed: make(chan error, 1)}
}

func (s *Store) start(steps ...func() error) (*Store, error) {
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// claim makes the folder and the file private from their first moment, and keeps a second daemon out.
func (s *Store) claim() error {
	const remedy = "set state_dir to a folder that this user can write to"
	dir := filepath.Dir(s.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR)) // NFS locks need write access
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return fmt.Errorf("locking %s: %w: %s and that supports file locks", dir, err, remedy)
	case !locked:
		return fmt.Errorf("%s: %w: stop it, or set another state_dir", dir, ErrLocked)
	}
	s.held = append(s.held, lock)
	file, err := os.OpenFile(s.path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	return errors.Join(file.Close(), makePrivate(s.path), makePrivate(s.path+"-journal"))
}

// makePrivate is for a file that was put in place, as from a backup. It names every job and link.
func makePrivate(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().Perm()&0o077 == 0 {
		return nil
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return fmt.Errorf("other users can read the store: %w: make this user its owner", err)
	}
	return nil
}

func (s *Store) connectReader() (err error) {
	s.reader, err = s.connect(s.path, "mode=rw&"+readerOptions, maxReaders)
	return err
}

func (s *Store) connectWriter() (err error) {
	s.writer, err = s.connect(s.path, "mode=rw&"+writerOptions, 1)
	return err
}

// connectMemory sets one connection aside: the data goes with the last one, and the pool drops any that a cancelled
// context has interrupted.
func (s *Store) connectMemory() error {
	db, err := s.connect("/"+rand.Text(), "vfs=memdb&"+writerOptions, 2)
	if err != nil {
		return err
	}
	anchor, err := db.Conn(context.Background())
	if err != nil {
		return s.explain(err)
	}
	s.writer, s.reader, s.held = db, db, append(s.held, anchor)
	return nil
}

func (s *Store) connect(path, options string, connections int) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, s.explain(err)
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	if err != nil {
		return nil, s.explain(err)
	}
	db.SetMaxOpenConns(connections)
	s.held = append(s.held, db)
	return db, nil
}

// Close closes the store and lets another daemon have the folder.
func (s *Store) Close() error {
	var errs []error
	for _, closer := range slices.Backward(s.held) {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}

// ReadOnly reports whether the store came from OpenReadOnly.
func (s *Store) ReadOnly() bool { return s.writer == nil }
