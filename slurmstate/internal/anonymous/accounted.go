package anonymous

import (
	"slices"
	"strconv"
	"strings"
)

const uid kind = "uid"

var accountedRules = rules(`JobID JobIDRaw QOS Partition ExitCode DerivedExitCode Submit Eligible Start End ElapsedRaw Suspended
	Timelimit NodeList AllocTRES ReqTRES TotalCPU TRESUsageInTot FailedNode Restarts`,
	map[string]rule{
		"User": replace(user), "Group": replace(group), "Account": replace(account), "Reservation": replace(reservation),
		"JobName": replace(jobName), "UID": (*Names).uid,
		"State": func(n *Names, state string) string {
			if word, by, found := strings.Cut(state, " by "); found {
				return word + " by " + n.uid(by)
			}
			return state
		},
	})

// Accounted replaces the names in one of sacct's rows, and empties its paths.
func (n *Names) Accounted(fields, values []string) {
	id := values[max(0, slices.Index(fields, "JobID"))]
	for i, field := range fields {
		switch change := accountedRules[field]; {
		case field == "JobName" && strings.HasSuffix(id, "."+values[i]): // batch or extern
		case change == nil:
			values[i] = ""
		default:
			values[i] = change(n, values[i])
		}
	}
}

// User gives a login's stand-in.
func (n *Names) User(login string) string { return n.one(user, login) }

// uid keeps root's, and numbers the others from 1001.
func (n *Names) uid(text string) string {
	if text == "" || text == "0" {
		return text
	}
	number, _ := strconv.Atoi(strings.TrimPrefix(n.one(uid, text), string(uid)))
	return strconv.Itoa(1000 + number)
}
