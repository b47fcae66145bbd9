package store

import (
	"database/sql"
	"errors"
	"time"
)

// SaveButton keeps a button's words under a key, and forgets those made before oldest.
func (tx *Tx) SaveButton(key, command string, now, oldest time.Time) error {
	if err := tx.exec(`DELETE FROM buttons WHERE created_at < ?`, oldest.Unix()); err != nil {
		return err
	}
	return tx.exec(`INSERT OR REPLACE INTO buttons VALUES (?, ?, ?)`, key, command, now.Unix())
}

// Button returns the words under a key, or "".
func (tx *Tx) Button(key string) (command string, err error) {
	if err = tx.row(`SELECT command FROM buttons WHERE key = ?`, key).Scan(&command); errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return command, err
}
