package store

import (
	"database/sql"
	"time"
)

// RecordPost notes that a platform has taken a rule's message.
func (tx *Tx) RecordPost(m Waiting, at time.Time) error {
	if UrgencyOf(m.Origin) != OfAlert {
		return nil
	}
	return tx.exec(`REPLACE INTO posts VALUES (?, ?, ?)`, m.Origin, m.To.String(), at.Unix())
}

// postsOfVersion1 is what the upgrade would put in the table.
const postsOfVersion1 = `(SELECT 'alert ' || rule || ' on ' || cluster AS origin, unixepoch(state ->> 'told_at') AS at FROM rule_states AS r
	WHERE json_valid(state) AND NOT EXISTS (
		SELECT 1 FROM outbox WHERE destination = r.destination AND instr(origin, 'alert ' || rule || ' on ' || cluster) = 1))`

// LastPosts returns, by origin, when a platform last took a message of each rule's latest firing.
func (tx *Tx) LastPosts() (map[string]time.Time, error) {
	table := "posts"
	if version, err := tx.version(); err != nil {
		return nil, err
	} else if version == 1 {
		table = postsOfVersion1
	}
	posts := map[string]time.Time{}
	_, err := collect(tx, func(rows *sql.Rows, origin *string) error {
		var at time.Time
		err := rows.Scan(origin, (*unixColumn)(&at))
		posts[*origin] = at
		return err
	}, `SELECT origin, max(at) FROM `+table+` GROUP BY origin`)
	return posts, err
}
