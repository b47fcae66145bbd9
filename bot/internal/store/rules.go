package store

import (
	"database/sql"

	"slurmbot/bot/internal/chat"
)

// RuleKey names a rule's state. Each destination has its own, as one may be told what another never hears.
type RuleKey struct {
	Rule, Cluster string
	To            chat.Destination
}

// RuleState is where a rule stands. Definition and State are the alert package's to read.
type RuleState struct {
	RuleKey
	Definition, State string
}

// RuleStates lists the states of all rules that are not at rest.
func (tx *Tx) RuleStates() ([]RuleState, error) {
	return collect(tx, func(rows *sql.Rows, s *RuleState) error {
		return rows.Scan(&s.Rule, &s.Cluster, (*destinationColumn)(&s.To), &s.Definition, &s.State)
	}, `SELECT rule, cluster, destination, definition, state FROM rule_states`)
}

// SaveRuleState replaces a rule's state, or removes it if State is empty.
func (tx *Tx) SaveRuleState(s RuleState) error {
	if s.State == "" {
		return tx.exec(`DELETE FROM rule_states WHERE rule = ? AND cluster = ? AND destination = ?`, s.Rule, s.Cluster, s.To.String())
	}
	return tx.exec(`REPLACE INTO rule_states (rule, cluster, destination, definition, state) VALUES (?, ?, ?, ?, ?)`,
		s.Rule, s.Cluster, s.To.String(), s.Definition, s.State)
}
