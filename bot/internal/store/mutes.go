package store

import (
	"database/sql"
	"time"
)

// Mute silences a rule or a node. With neither, it silences every rule.
type Mute struct {
	Rule string
	// Cluster is the node's, or "" for any.
	Node, Cluster string
	Until         time.Time
	// By is who set it, as in slack:U0123456789, or "" if that was not kept.
	By string
}

// Mutes lists those that are in force at now, by name and the rules' first.
func (tx *Tx) Mutes(now time.Time) ([]Mute, error) {
	query := `SELECT rule, '', '', until, set_by FROM mutes WHERE until > ?1
		UNION ALL SELECT '', node, cluster, until, set_by FROM node_mutes WHERE until > ?1 ORDER BY 2, 1`
	if version, err := tx.version(); err != nil {
		return nil, err
	} else if version < chatVersion { // a store that is only read is not migrated
		query = `SELECT rule, '', '', until, '' FROM mutes WHERE until > ?1 ORDER BY 1`
	}
	return collect(tx, func(rows *sql.Rows, m *Mute) error {
		return rows.Scan(&m.Rule, &m.Node, &m.Cluster, (*unixColumn)(&m.Until), &m.By)
	}, query, now.Unix())
}

// Mute takes the place of any earlier one of the same thing.
func (tx *Tx) Mute(m Mute) error {
	if m.Node != "" {
		return tx.exec(`REPLACE INTO node_mutes (node, cluster, until, set_by) VALUES (?, ?, ?, ?)`, m.Node, m.Cluster, m.Until.Unix(), m.By)
	}
	return tx.exec(`REPLACE INTO mutes (rule, until, set_by) VALUES (?, ?, ?)`, m.Rule, m.Until.Unix(), m.By)
}

// Unmute ends one.
func (tx *Tx) Unmute(m Mute) error {
	if m.Node != "" {
		return tx.exec(`DELETE FROM node_mutes WHERE node = ? AND cluster = ?`, m.Node, m.Cluster)
	}
	return tx.exec(`DELETE FROM mutes WHERE rule = ?`, m.Rule)
}
