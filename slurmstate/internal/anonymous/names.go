// Package anonymous takes out of Slurm's output what tells of people and their work, and keeps every figure. It keeps
// only what it knows to be safe, so that a key which a later release adds cannot leak.
package anonymous

import (
	"regexp"
	"strconv"
	"strings"
)

// kind is what a name stands for, and how its stand-ins start.
type kind string

const (
	user        kind = "user"
	group       kind = "group"
	account     kind = "account"
	jobName     kind = "job"
	reservation kind = "reservation"
	nodeReason  kind = "reason"
)

// Names hands out stand-ins such as user1. A name keeps its stand-in across files. The zero Names is ready for use.
type Names struct {
	given map[kind]map[string]string
}

func (n *Names) one(k kind, name string) string {
	switch name {
	case "", "(null)", "N/A", "ALL", "root":
		return name
	}
	if n.given == nil {
		n.given = map[kind]map[string]string{}
	}
	if n.given[k] == nil {
		n.given[k] = map[string]string{}
	}
	if n.given[k][name] == "" {
		n.given[k][name] = string(k) + strconv.Itoa(len(n.given[k])+1)
	}
	return n.given[k][name]
}

// list replaces the names in a list such as alice,-bob or alice(1000).
func (n *Names) list(k kind, names string) string {
	items := strings.Split(names, ",")
	for i, item := range items {
		name, denied := strings.CutPrefix(numericID.ReplaceAllString(item, ""), "-")
		if items[i] = n.one(k, name); denied {
			items[i] = "-" + items[i]
		}
	}
	return strings.Join(items, ",")
}

var (
	numericID = regexp.MustCompile(`\(\d+\)$`)
	// plainReason matches a code, or one of Slurm's sentences that name nothing but nodes. scontrol prints _ for a space.
	plainReason = regexp.MustCompile(strings.ReplaceAll(
		`^(?:[A-Za-z]*|(?:ReqNodeNotAvail,|Nodes required for job |RaisedSignal:|launch fail|job requeued in |user env retrieval ).*)$`, " ", "[ _]"))
	reservationReason = regexp.MustCompile(`^(Reservation[ _])(.*)([ _]was[ _]deleted|[ _]is[ _]invalid)$`)
)

// jobReason keeps why a job waits, unless Slurm's sentence may name a user, an account or a reservation.
func (n *Names) jobReason(reason string) string {
	if parts := reservationReason.FindStringSubmatch(reason); parts != nil {
		return parts[1] + n.one(reservation, parts[2]) + parts[3]
	}
	if plainReason.MatchString(reason) {
		return reason
	}
	return "Withheld"
}

// rule says what becomes of a key's value.
type rule func(n *Names, value string) string

func keep(_ *Names, value string) string { return value }

func replace(k kind) rule { return func(n *Names, value string) string { return n.one(k, value) } }

func replaceEach(k kind) rule { return func(n *Names, value string) string { return n.list(k, value) } }

// rules makes a table of the keys to keep, and of those to change.
func rules(kept string, changed map[string]rule) map[string]rule {
	for key := range strings.FieldsSeq(kept) {
		changed[key] = keep
	}
	return changed
}

// settingRules is for slurm.conf, in either form.
var settingRules = rules(`SLURM_VERSION SelectType SelectTypeParameters DefMemPerNode DefMemPerCPU MaxMemPerNode MaxMemPerCPU
	JobDefaults PreemptType PreemptMode PrivateData AccountingStorageType AccountingStorageTRES GresTypes ClusterName
	SchedulerType TopologyPlugin NodeFeaturesPlugins JobSubmitPlugins CliFilterPlugins AccountingStorageEnforce
	PriorityFlags PriorityDecayHalfLife PriorityUsageResetPeriod`,
	map[string]rule{"SlurmUser": replaceEach(user)})
