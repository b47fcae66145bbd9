package store

import (
	"database/sql"
	"time"

	"slurmbot/bot/internal/chat"
)

// Link says which login a chat user claims on a cluster.
type Link struct {
	User           chat.User
	Cluster, Login string
	Proved         bool
	// Code is what would prove the link until CodeExpires, or "".
	Code        string
	CodeExpires time.Time
}

// Links returns every link.
func (tx *Tx) Links() ([]Link, error) {
	return collect(tx, func(rows *sql.Rows, l *Link) error {
		return rows.Scan(&l.User.Platform, &l.User.ID, &l.Cluster, &l.Login, &l.Proved, &l.Code, (*unixColumn)(&l.CodeExpires))
	}, `SELECT platform, user, cluster, login, proved, code, code_expires FROM links`)
}

// SaveLink replaces the user's link on that cluster.
func (tx *Tx) SaveLink(l Link) error {
	return tx.exec(`INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?, ?)`,
		string(l.User.Platform), l.User.ID, l.Cluster, l.Login, l.Proved, l.Code, max(0, l.CodeExpires.Unix()))
}

// DeleteLink removes the user's link on that cluster.
func (tx *Tx) DeleteLink(user chat.User, cluster string) error {
	return tx.exec(`DELETE FROM links WHERE platform = ? AND user = ? AND cluster = ?`, string(user.Platform), user.ID, cluster)
}
