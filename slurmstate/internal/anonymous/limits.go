package anonymous

import (
	"regexp"
	"slices"
	"strings"
)

var assocMgrRules = rules(`ClusterName Partition Priority ID SharesRaw/Norm/Level/Factor UsageRaw/Norm/Efctv DefAssoc QOS UsageRaw
	GrpJobs GrpSubmitJobs GrpWall GrpTRES GrpTRESMins GrpTRESRunMins MaxJobs MaxSubmitJobs MaxWallPJ MaxTRESPJ MaxTRESPN
	MaxTRESMinsPJ MinTRESPJ MaxJobsPA MaxSubmitJobsPA MaxTRESPA MaxTRESRunMinsPA MaxJobsPU MaxSubmitJobsPU MaxTRESPU MaxTRESRunMinsPU`,
	map[string]rule{
		"UserName": replaceEach(user), "Account": replace(account), "DefAccount": replace(account),
		"ParentAccount": func(n *Names, parent string) string {
			id := numericID.FindString(parent) // it marks the name's end
			return n.one(account, strings.TrimSuffix(parent, id)) + id
		},
		"DefWckey": func(*Names, string) string { return "" },
	})

var (
	assocMgrHeading = regexp.MustCompile(`^(Current Association Manager state|\w+ Records|No \w+ currently cached in Slurm\.)$`)
	assocMgrRecord  = regexp.MustCompile(`^(UserName|ClusterName|QOS)=`)
	// assocMgrKey finds keys, as a name may have spaces.
	assocMgrKey = regexp.MustCompile(`(?:^| +)([A-Z][\w/]*)=`)
	holder      = regexp.MustCompile(` *([^{}]+?)=\{([^}]*)\}`)
	userWithID  = regexp.MustCompile(`(?m)\bUserName=([^(=\n]+)\((\d+)\)`)
)

// AssocMgr rewrites "scontrol -o show assoc_mgr". QOS keep their names, as they do in jobs and partitions.
func (n *Names) AssocMgr(text string) string {
	logins := map[string]string{}
	for _, found := range userWithID.FindAllStringSubmatch(text, -1) {
		logins[found[2]] = found[1]
	}
	// Old releases name a QOS's users by id alone.
	login := func(name string) string {
		if known, found := logins[strings.Trim(name[max(0, strings.LastIndexByte(name, '(')):], "()")]; found {
			name = known
		}
		return n.list(user, name)
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); assocMgrHeading.MatchString(line) {
			b.WriteString(line + "\n")
		} else if assocMgrRecord.MatchString(line) {
			line, _, _ = strings.Cut(line, " Comment=")
			line, users, isQOS := strings.Cut(line, " User Limits=")
			line, accounts, _ := strings.Cut(line, " Account Limits=")
			if b.WriteString(n.pairs(line)); isQOS {
				b.WriteString(" Account Limits=" + n.holders(accounts, func(name string) string { return n.one(account, name) }))
				b.WriteString(" User Limits=" + n.holders(users, login))
			}
			b.WriteString("\n")
		}
	}
	return b.String()
}

func (n *Names) pairs(text string) string {
	var kept []string
	keys := assocMgrKey.FindAllStringSubmatchIndex(text, -1)
	for i, at := range keys {
		key, end := text[at[2]:at[3]], len(text)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		if change := assocMgrRules[key]; change != nil {
			kept = append(kept, key+"="+change(n, text[at[1]:end]))
		}
	}
	return strings.Join(kept, " ")
}

func (n *Names) holders(text string, standIn func(string) string) string {
	var b strings.Builder
	for _, found := range holder.FindAllStringSubmatch(text, -1) {
		b.WriteString(" " + standIn(found[1]) + "={" + n.pairs(found[2]) + "}")
	}
	return b.String()
}

var sacctmgrNames = map[string]kind{"User": user, "Account": account, "ParentName": account, "Par Name": account, "Def Acct": account}

// Sacctmgr rewrites one of sacctmgr's tables. Its columns are those that slurmbot asked for, so the others are safe.
func (n *Names) Sacctmgr(text string) string {
	var b strings.Builder
	var headings []string
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimSpace(line), "|")
		switch {
		case headings == nil && (slices.Contains(cells, "User") || slices.Contains(cells, "Flags")):
			headings = cells
		case len(cells) != len(headings):
			continue
		default:
			for i, heading := range headings {
				if k, isName := sacctmgrNames[heading]; isName {
					cells[i] = n.one(k, cells[i])
				}
			}
		}
		b.WriteString(strings.Join(cells, "|") + "\n")
	}
	return b.String()
}
