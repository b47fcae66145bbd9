package pending

import (
	"regexp"
	"strings"

	"slurmbot/bot/internal/chat"
)

// Scope is what a limit is counted over.
type Scope string

// The scopes.
const (
	// Shared counts all the jobs of a QOS, or of an association and those below it.
	Shared     Scope = "Grp"
	PerUser    Scope = "User"
	PerAccount Scope = "Account"
	PerJob     Scope = "Job"
	PerNode    Scope = "Node"
	// Minimum is the least that a job must ask for.
	Minimum Scope = "Min"
)

// Resource is what a limit counts.
type Resource string

// The resources that a job's record gives figures for. The others keep Slurm's spelling.
const (
	CPUs      Resource = "Cpu"
	Memory    Resource = "Mem"
	Nodes     Resource = "Node"
	GRES      Resource = "GRES"
	Jobs      Resource = "Jobs"
	Submitted Resource = "Submit"
	WallTime  Resource = "Wall"
)

// Measure says whether a limit counts a resource itself or multiplied by time.
type Measure string

// The measures.
const (
	Amount Measure = ""
	// Minutes is a budget that use eats up.
	Minutes Measure = "Mins"
	// RunMinutes counts what running jobs have left of their time limits.
	RunMinutes Measure = "RunMins"
)

// Limit is one limit of a QOS or an association, read from the parts of its code.
type Limit struct {
	// QOS is false for an association's limit.
	QOS      bool
	Scope    Scope
	Resource Resource
	Measure  Measure
}

// limitCode's groups hold each part's spelling in sacctmgr or in the constants above; the rest absorbs Slurm's variants.
var limitCode = regexp.MustCompile(`^(Assoc|QOS|)(Grp|Max|Min)` +
	`(BB|Billing|Cpu|Energy|GRES|License|Mem|Node|Unknown|Submit|Jobs|Wall)(?:ory|Jobs?|Duration)?` +
	`(RunMins|Mins|)(?:Per(Job|Node|User|Account))?(?:Limit|NotSatisfied)?$`)

func parseLimit(code string) (Limit, bool) {
	parts := limitCode.FindStringSubmatch(strings.Replace(strings.Replace(code, "CPU", "Cpu", 1), "Minutes", "Mins", 1))
	if parts == nil {
		return Limit{}, false
	}
	limit := Limit{QOS: parts[1] != "Assoc", Scope: Scope(parts[2]), Resource: Resource(parts[3]), Measure: Measure(parts[4])}
	if parts[2] == "Max" {
		if limit.Scope = Scope(parts[5]); limit.Scope == "" {
			limit.Scope = PerUser // an association's MaxJobs and MaxSubmit
		}
	}
	return limit, true
}

// Field is the limit's name in sacctmgr.
func (l Limit) Field() string {
	counted := "TRES" + string(l.Measure)
	if l.Resource == Jobs || l.Resource == Submitted || l.Resource == WallTime {
		counted = string(l.Resource)
	}
	switch {
	case l.Scope == Shared || l.Scope == Minimum:
		return string(l.Scope) + counted
	case l.Scope == PerNode:
		return "Max" + counted + "PerNode"
	case l.Scope == PerAccount:
		return "Max" + counted + "PA"
	case l.Scope == PerUser && l.QOS:
		return "Max" + counted + "PU"
	}
	return "Max" + counted
}

func (l Limit) meaning() chat.Text {
	owner := chat.Textf("its account's")
	if l.QOS {
		owner = chat.Textf("its QOS's")
	}
	switch {
	case l.Scope == Minimum:
		return chat.Textf("it asks for less than %s minimum of %s", owner, l.counted())
	case l.Scope == PerJob:
		return chat.Textf("it is over %s limit on %s for one job", owner, l.counted())
	case l.Scope == PerNode:
		return chat.Textf("it is over %s limit on %s for each node of a job", owner, l.counted())
	case l.Scope == PerUser:
		return chat.Textf("it would go over %s limit on %s for one user", owner, l.counted())
	case l.Scope == PerAccount:
		return chat.Textf("it would go over %s limit on %s for one account", owner, l.counted())
	case l.isBudget():
		return chat.Textf("too little is left of %s budget of %s", owner, l.counted())
	}
	return chat.Textf("it would go over %s shared limit on %s", owner, l.counted())
}

func (l Limit) isBudget() bool {
	return l.Scope == Shared && (l.Measure == Minutes || l.Resource == WallTime)
}

func (l Limit) counted() chat.Text {
	switch l.Measure {
	case Minutes:
		return chat.Textf("%s × minutes", l.Resource.words())
	case RunMinutes:
		return chat.Textf("%s × minutes still to run", l.Resource.words())
	}
	return l.Resource.words()
}

func (r Resource) words() chat.Text {
	switch r {
	case CPUs:
		return chat.Textf("CPUs")
	case Memory:
		return chat.Textf("memory")
	case Nodes:
		return chat.Textf("nodes")
	case GRES:
		return chat.Textf("GPUs (or other GRES)")
	case Jobs:
		return chat.Textf("running jobs")
	case Submitted:
		return chat.Textf("submitted jobs")
	case WallTime:
		return chat.Textf("run time")
	case "BB":
		return chat.Textf("burst buffer space")
	case "Billing":
		return chat.Textf("billing units")
	case "Energy":
		return chat.Textf("energy")
	case "License":
		return chat.Textf("licenses")
	}
	return chat.Textf("some tracked resource")
}

func (l Limit) outlook() Outlook {
	switch {
	case l.Scope == Minimum || l.Scope == PerJob || l.Scope == PerNode:
		return Never
	case l.isBudget():
		return NeedsAction
	case l.Resource == Jobs || l.Resource == Submitted:
		return Clears
	}
	return Depends
}

func (l Limit) advice() chat.Text {
	switch {
	case l.Scope == Minimum:
		return chat.Textf("Ask for more, or use another QOS.")
	case l.outlook() == Never && l.QOS:
		return chat.Textf("Ask for less, or use another QOS.")
	case l.outlook() == Never:
		return chat.Textf("Ask for less, or use another account.")
	case l.isBudget():
		return chat.Textf("A smaller or shorter job may fit; otherwise ask an administrator for more.")
	}
	return nil
}
