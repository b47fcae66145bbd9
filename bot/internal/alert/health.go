package alert

import (
	"cmp"
	"context"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/health"
	"slurmbot/slurmstate"
)

// ReportRead tells the health state how a poll went. Before the first, a cluster has neither snapshot nor failure.
func (e *Engine) ReportRead(cluster slurmstate.Cluster) {
	check := health.Check{Kind: health.Slurm, Of: e.keyOf(cluster.Name)}
	switch {
	case cluster.Failure != nil:
		e.options.Health.Fail(health.Fault{Check: check, Name: cluster.Name, Cause: cluster.Failure.Error()})
	case cluster.Snapshot == nil:
		e.options.Health.Fail(health.Fault{Check: check, Name: cluster.Name, Cause: "it has not been read yet"})
	default:
		e.options.Health.Pass(check, cluster.Name)
	}
}

// reportBlindness tells the health state what a good read leaves unjudged. A failed one is a fault of its own.
func (e *Engine) reportBlindness(s *condition.Survey) {
	cluster, causes := e.keyOf(s.Name), map[string]string{}
	if s.Snapshot != nil && s.Failure == nil {
		causes[health.JobWatches] = ""
		if failure := s.Snapshot.Queue.Failure; failure != nil {
			causes[health.JobWatches] = failure.Error()
		} else if s.Snapshot.AwaitsJobs() {
			causes[health.JobWatches] = "they have not been read yet"
		}
		for _, rule := range e.currentRules() {
			if e.applies(rule, s) && !e.isForAnotherCluster(rule, s) {
				causes[rule.Name] = blindness(rule, s)
			}
		}
	}
	e.options.Health.Forget(func(c health.Check) bool {
		_, reported := causes[c.What]
		return c.Kind == health.Rule && c.Of == cluster && !reported
	})
	for what, cause := range causes {
		if check := (health.Check{Kind: health.Rule, Of: cluster, What: what}); cause == "" {
			e.options.Health.Pass(check, s.Name)
		} else {
			e.options.Health.Fail(health.Fault{Check: check, Name: s.Name, Cause: cause, Grace: health.Lasting})
		}
	}
}

// blindness is "" for a rule that the read settles.
func blindness(rule Rule, s *condition.Survey) string {
	if _, known := s.Observe(rule.Condition, rule.margin); known {
		return ""
	}
	return cmp.Or(s.Blind(rule.Condition).Plain(chat.Clock{}), "it depends on nodes or GPUs whose state Slurm does not give")
}

// isForAnotherCluster reports whether this cluster lacks what a rule for all of them is about, such as a GPU type.
func (e *Engine) isForAnotherCluster(rule Rule, s *condition.Survey) bool {
	several := len(e.options.Health.Known(health.Slurm)) > 1
	return several && rule.Condition.Cluster == "" && s.Blind(rule.Condition) != nil && s.Hopeless(rule.Condition) != nil
}

// Readers returns the destinations of the rules that a fault silences, and whether a rule tells of the fault itself.
func (e *Engine) Readers(f health.Fault) (to []chat.Destination, covered bool) {
	for _, rule := range e.currentRules() {
		switch f.Kind {
		case health.Slurm:
			if !e.options.Nameless && !covers(rule.Condition.Cluster, f.Of) {
				continue
			}
			covered = covered || rule.Condition.Subject == condition.Unreachable
		case health.Rule:
			if rule.Name != f.What {
				continue
			}
		case health.Channel:
			if !slices.ContainsFunc(rule.to, func(d chat.Destination) bool { return d.String() == f.Of }) {
				continue
			}
		}
		for _, reader := range rule.to {
			// The rule's name may well be its account's.
			if f.Kind != health.Rule || !e.bars(context.Background(), rule, f.Name, reader) {
				to = append(to, reader)
			}
		}
	}
	return to, covered
}
