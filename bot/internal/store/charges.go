package store

import (
	"database/sql"
	"maps"
	"slices"
	"time"
)

// Payer is who is charged for a run, and under what.
type Payer struct{ Login, Account, QOS, Partition string }

// ChargeKey says whose use, on which UTC day.
type ChargeKey struct {
	Payer
	// Day is its first second.
	Day int64
}

// Charge is an amount of use, with the CPU seconds of it whose record lacks the end or the GPUs.
type Charge struct {
	Use
	EndUnseen, GPUsUnknown int64
}

// PayerCharge is one payer's use.
type PayerCharge struct {
	Payer
	Charge
}

// Whose picks use by login and by account. What is left empty does not narrow it.
type Whose struct {
	Login    string
	Accounts []string
}

// condition is in terms of the parameters ?1 and ?2, in a form that an index can serve.
func (w Whose) condition() (string, []any) {
	login, accounts := `?1 = ''`, `?2 IS NOT NULL`
	if w.Login != "" {
		login = `login = ?1`
	}
	if len(w.Accounts) > 0 {
		accounts = `account IN (SELECT value FROM json_each(?2))`
	}
	return login + ` AND ` + accounts, []any{w.Login, asJSON(&w.Accounts)}
}

// AddDailyCharges adds amounts, which are negative where a run has been corrected.
func (tx *Tx) AddDailyCharges(cluster string, amounts map[ChargeKey]Charge) error {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(amounts)), func(key ChargeKey) bool { return amounts[key] == Charge{} })
	return execEach(tx, `INSERT INTO daily_charges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET cpu_seconds = cpu_seconds + excluded.cpu_seconds, gpu_seconds = gpu_seconds + excluded.gpu_seconds,
			end_unseen_cpu_seconds = end_unseen_cpu_seconds + excluded.end_unseen_cpu_seconds,
			gpus_unknown_cpu_seconds = gpus_unknown_cpu_seconds + excluded.gpus_unknown_cpu_seconds`,
		keys, func(k *ChargeKey) []any {
			c := amounts[*k]
			return []any{cluster, k.Day, k.Login, k.Account, k.QOS, k.Partition, c.CPUSeconds, c.GPUSeconds, c.EndUnseen, c.GPUsUnknown}
		})
}

// HasDailyCharges is false for an older store that is only being read.
func (tx *Tx) HasDailyCharges() bool { return !tx.older }

// DailyCharges adds up the days that begin at from or later and before to.
func (tx *Tx) DailyCharges(cluster string, whose Whose, from, to time.Time) ([]PayerCharge, error) {
	condition, args := whose.condition()
	return collect(tx, func(rows *sql.Rows, c *PayerCharge) error {
		return rows.Scan(&c.Login, &c.Account, &c.QOS, &c.Partition, &c.CPUSeconds, &c.GPUSeconds, &c.EndUnseen, &c.GPUsUnknown)
	}, `SELECT login, account, qos, partition_name, sum(cpu_seconds), sum(gpu_seconds), sum(end_unseen_cpu_seconds),
		sum(gpus_unknown_cpu_seconds) FROM daily_charges WHERE `+condition+` AND cluster = ?3 AND day >= ?4 AND day < ?5
		GROUP BY login, account, qos, partition_name`, append(args, cluster, from.Unix(), to.Unix())...)
}
