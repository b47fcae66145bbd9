package slurmstate

import "time"

// TimeAllowed is the longest that a job may ask for in one partition, under one account and QOS.
type TimeAllowed struct {
	Partition, Account, QOS string
	// Time can be Unlimited. It is unknown where nothing is known to limit it and the partition was not read.
	Time Optional[time.Duration]
	// By is nil where the partition's own limit decides.
	By *Breach
}

// TimesAllowed has a row for each open partition, account and QOS that the request leaves open, the defaults first.
func (st *Standing) TimesAllowed(want Want) (rows []TimeAllowed) {
	if st.State != LimitsKnown {
		return nil
	}
	v := st.cluster.surveyed()
	for _, choice := range st.choices(&want) {
		for _, p := range v.pools {
			if want.Partition == "" && !st.isOpen(p, &want) || want.Partition != "" && p != v.pool(want.Partition) {
				continue
			}
			if t := st.settle(termsKey{p.Name, choice.Account, choice.QOS}, p); t.bar == nil {
				rows = append(rows, st.timeAllowed(t, p))
			}
		}
	}
	return rows
}

func (st *Standing) timeAllowed(t *terms, p *pool) TimeAllowed {
	row := TimeAllowed{Partition: p.Name, Account: t.Account, QOS: t.QOS, Time: p.MaxTime}
	if t.qos.has("PartitionTimeLimit") {
		row.Time = Some(Unlimited)
	}
	for i := range t.rules {
		r := &t.rules[i]
		if r.Name == MaxWall && r.value < int64(row.Time.Or(Unlimited)/time.Minute) {
			row.Time, row.By = Some(time.Duration(r.value)*time.Minute), new(st.row(t, r))
		}
	}
	return row
}
