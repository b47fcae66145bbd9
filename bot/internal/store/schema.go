package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
)

// schemaFiles holds files named like 001_outbox.sql. All those with one number form one version, and run in the order
// of their names. A released file never changes: add one with the next number.
//
//go:embed schema/*.sql
var schemaFiles embed.FS

// applicationID marks the file as slurmbot's. It spells "slbt".
const applicationID = 0x736c6274

// accountingVersion added to the runs, and brought the daily charges. Queries that only read do without both in an older file.
const accountingVersion = 3

// wholeCheckLimit is the size up to which every page is checked at the start. Only history grows past it.
const wholeCheckLimit = 16 << 20

// versions returns the SQL of each version; the first is version 1.
func versions(schema fs.FS) ([]string, error) {
	var scripts []string
	for {
		names, err := fs.Glob(schema, fmt.Sprintf("schema/%03d_*.sql", len(scripts)+1))
		if err != nil || len(names) == 0 {
			return scripts, err
		}
		script := ""
		for _, name := range names {
			text, err := fs.ReadFile(schema, name)
			if err != nil {
				return nil, err
			}
			script += string(text) + "\n"
		}
		scripts = append(scripts, script)
	}
}

// version returns the file's schema version, which is 0 for an empty file.
func (tx *Tx) version() (int, error) {
	var owner, version, objects int
	err := tx.row(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&owner, &version, &objects)
	if empty := owner == 0 && version == 0 && objects == 0; err == nil && !empty && (owner != applicationID || version < 1) {
		return 0, ErrForeign
	}
	return version, err
}

// missingVersions returns the file's version and the SQL that would bring it up to date.
func (s *Store) missingVersions(schema fs.FS) (version int, scripts []string, err error) {
	if scripts, err = versions(schema); err != nil {
		return 0, nil, err
	}
	err = s.Read(context.Background(), func(tx *Tx) error {
		if version, err = tx.version(); err == nil && version > len(scripts) {
			return fmt.Errorf("%w (its version is %d, and this release knows %d)", ErrNewer, version, len(scripts))
		}
		return err
	})
	if err != nil {
		return 0, nil, err
	}
	return version, scripts[version:], nil
}

// noteVersion lets a store that is only read be of any older version.
func (s *Store) noteVersion(schema fs.FS) error {
	version, _, err := s.missingVersions(schema)
	if err == nil && version == 0 {
		return s.explain(ErrNoStore)
	}
	s.older = version < accountingVersion
	return err
}

func (s *Store) requireCurrent(schema fs.FS) error {
	_, missing, err := s.missingVersions(schema)
	if err == nil && len(missing) > 0 {
		return s.explain(ErrOlder)
	}
	return err
}

// migrate writes nothing to a file that is up to date, so the daemon also starts on a full disk.
func (s *Store) migrate(schema fs.FS) error {
	version, missing, err := s.missingVersions(schema)
	if err != nil || len(missing) == 0 {
		return err
	}
	return s.Write(context.Background(), func(tx *Tx) error {
		for _, script := range missing {
			version++
			if err := tx.exec(script); err != nil {
				return fmt.Errorf("upgrading to version %d: %w", version, err)
			}
		}
		return tx.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, version))
	})
}

// checkIntegrity checks a small file whole. Of a large one it checks the length, the schema and the tables that
// delivery depends on; damage elsewhere is reported by the query that meets it.
func (s *Store) checkIntegrity() error {
	return s.Read(context.Background(), func(tx *Tx) error {
		if _, err := tx.version(); err != nil {
			return err
		}
		var size int64
		if err := tx.row(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&size); err != nil {
			return err
		}
		check := `SELECT quick_check FROM pragma_quick_check`
		if size > wholeCheckLimit {
			check = `SELECT quick_check FROM sqlite_schema, pragma_quick_check(name)
				WHERE name IN ('outbox', 'watches', 'watch_states', 'rule_states', 'mutes')`
		}
		var finding string
		err := tx.row(`SELECT coalesce(min(quick_check), '') FROM (` + check + `) WHERE quick_check <> 'ok'`).Scan(&finding)
		if err == nil && finding != "" {
			return fmt.Errorf("%w (%.100q)", ErrCorrupt, finding)
		}
		return err
	})
}
