package ownwords

import (
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

var clockOrOrdinal = regexp.MustCompile(`^\d[\d:.]*(?:am|pm|st|nd|rd|th)$`)

// finder gives terms their roles, by the names that the asker may know of.
type finder struct {
	*language
	clusters []facts.Cluster
	known    grammar.Vocabulary
	// stems gives the nodes by their names without digits, once a word has needed them.
	stems map[string][]string
	// own holds the names of the asker's latest jobs, likewise.
	own    []ownName
	listed map[string]role
}

func (f *finder) terms(text string) terms {
	var ts terms
	all := split(text, f.known)
	if !f.learning {
		all = f.markPeriods(all)
	}
	for _, t := range all {
		ts = append(ts, f.parted(t)...)
	}
	ts = f.joinBigMemory(f.joinNodeNames(f.joinJobNames(ts)))
	for _, settle := range []func(terms, int){f.settleCertain, f.settleWord, f.settleNumber} {
		for i := range ts {
			settle(ts, i)
		}
	}
	for i := range ts {
		if ts[i].role != "" {
			ts[i].sense = ""
			f.spell(&ts[i])
		}
		ts[i].strange = ts[i].role == "" && !f.learning && (!f.isEveryday(ts[i].word) || f.isRare(ts[i].word))
	}
	ts.markNegated()
	ts.markBackground()
	return ts
}

var partsApart = strings.NewReplacer("-", " ", "/", " ", "+", " ", "~", " ", "@", " ", "#", " ")

// parted splits non-v100, 8-hour and a100/h100, and leaves whole what is or could be one name.
func (f *finder) parted(t term) terms {
	apart := partsApart.Replace(t.Text)
	if t.role != "" || t.period != "" || t.Quoted() || apart == t.Text || f.listedRole(t.Text) != "" || f.isJobName(t.Text) {
		return terms{t}
	}
	parts := split(apart, f.known)
	strange := func(p term) bool { return p.role == "" && !f.isEveryday(p.word) && f.listedRole(p.Text) == "" }
	if len(parts) == 0 || len(parts) > 1 && (slices.ContainsFunc(parts, strange) || f.isShapedAsNode(t.Text)) {
		return terms{t}
	}
	parts[len(parts)-1].ends = t.ends
	return parts
}

// listedRole is the role that Slurm or the config gives a name, other than a job's.
func (f *finder) listedRole(name string) role {
	if f.learning {
		return ""
	}
	if _, done := f.listed[name]; !done {
		f.listed[name] = f.lookUp(name)
	}
	return f.listed[name]
}

func (f *finder) lookUp(name string) role {
	singular := strings.TrimSuffix(strings.ToLower(name), "s")
	switch {
	case f.known.IsNodes(name):
		return node
	case f.known.IsGPUType(name) || singular != "" && f.known.IsGPUType(singular) && !f.known.IsPartition(name) || f.known.IsGRES(singular):
		return gpuType
	case f.known.IsPartition(name):
		return partition
	case f.known.IsUser(name):
		return user
	case f.known.IsAccount(name) || f.known.IsAccount(strings.ToLower(name)):
		return account
	case f.known.IsCluster(name):
		return cluster
	case f.known.IsFeature(name) && !slurmstate.LooksLikeGPUModel(name):
		return feature
	}
	return ""
}

// settleCertain finds the names that are labelled, or that can be nothing else.
func (f *finder) settleCertain(ts terms, i int) {
	t, previous, next := &ts[i], ts.at(i-1), ts.at(i+1)
	if t.role == number && grammar.IsModelNumber(&t.Token) && !previous.means(grammar.Job) && f.known.IsGPUType(t.Text) {
		t.role = gpuType
	}
	if model, plural := strings.CutSuffix(t.word, "s"); t.role == duration && plural && (f.known.IsGPUType(model) || slurmstate.LooksLikeGPUModel(model)) {
		t.role = gpuType // 3090s
	}
	if t.role != "" {
		return
	}
	everyday := f.isEveryday(t.word) && !t.Quoted()
	labelled := func(labels string) bool {
		return previous.among(labels) && previous.ends == 0 || next.among(labels) && t.ends == 0
	}
	switch listed := f.listedRole(t.Text); {
	case strings.HasPrefix(t.word, "{") && f.learning:
		t.role = role(t.word)
	case f.learning && everyday:
	case f.labelledRole(ts, i) != "":
		t.role = f.labelledRole(ts, i)
	case previous.means(called) && ts.before(i-1, "is are one that").means(grammar.Job, jobs) && t.word != "the":
		t.role = jobName
	case f.known.IsPartition(t.Text) && t.word != "a" && (labelled("partition queue") && t.word != "the" && !ts.hasPhrase("how long,how big") ||
		ts.before(i, "the").word == "in" && (!everyday || t.means(grammar.GPU, grammar.CPU) && !next.means(grammar.Node, nodes, grammar.Usage))):
		t.role = partition
	case t.word == "infiniband" && f.known.IsFeature("ib"):
		t.role, t.Text = feature, "ib"
	case everyday || clockOrOrdinal.MatchString(t.word):
	case f.isJobName(t.Text) && (listed == "" || t.Quoted() || listed != gpuType && next.means(grammar.Job) && f.isOwnJobName(t.Text)):
		t.role = jobName
	case listed != "":
		t.role = listed
	case slurmstate.LooksLikeGPUModel(strings.TrimSuffix(t.word, "s")) && !previous.means(grammar.Node):
		t.role = gpuType
	case next.means(nodes) && len(f.nodesStartingWith(t.Text)) > 0: // the c-0 nodes
		t.role, t.Text, t.family = node, slurmstate.CompressHostlist(f.nodesStartingWith(t.Text)), true
	case f.nodeEndingIn(t.word) != "":
		t.role, t.Text = node, f.nodeEndingIn(t.word)
	case f.isShapedAsNode(t.Text) || previous.means(grammar.Node) && grammar.HasDigit(t.Text):
		t.role = node
	case t.Quoted() && (next.means(grammar.Job) || previous.means(grammar.Job)):
		t.role = jobName
	case t.Quoted() || strings.ContainsAny(t.word, "0123456789_-."):
		t.role = oddName
		if slices.ContainsFunc(f.ownNames(), func(own ownName) bool { return len(t.word) > 2 && isPartOfName(t.word, own.name) }) {
			t.role = jobName
		}
	}
}

// labelledRole finds the names that Slurm lists only for the asker's limits, by the word before or after them.
func (f *finder) labelledRole(ts terms, i int) role {
	t := &ts[i]
	if t.sense != "" && !t.means(grammar.GPU, grammar.CPU) || t.among("a an the my our this that which what any is and or for in on with of default other another same") {
		return ""
	}
	before := func(label string) bool {
		return ts.at(i-1).word == label && ts.at(i-1).ends == 0 && !ts.at(i-2).means(grammar.Mine)
	}
	after := func(labels string) bool {
		return ts.at(i+1).among(labels) && t.ends == 0 && ts.at(i-1).among("the with in on under using use")
	}
	listed := func(has func(*slurmstate.Snapshot) bool) bool {
		return slices.ContainsFunc(f.clusters, func(c facts.Cluster) bool { return has(c.Snapshot) })
	}
	switch {
	case after("qos") || before("qos") && (ts.at(i-2).among("with in on under using use") || !f.isEveryday(t.word) || f.isRare(t.word)):
		return qos
	case (after("account project") || before("account") && ts.at(i-2).among("with in on under using use for to")) && (!f.isEveryday(t.word) || f.isRare(t.word)):
		return account
	case (after("reservation") || before("reservation")) && listed(func(s *slurmstate.Snapshot) bool {
		return slices.ContainsFunc(s.Reservations, func(r slurmstate.Reservation) bool { return strings.EqualFold(r.Name, t.Text) })
	}):
		return reservation
	case listed(func(s *slurmstate.Snapshot) bool {
		return slices.ContainsFunc(s.Licenses, func(l slurmstate.License) bool {
			name, _, _ := strings.Cut(l.Name, "@")
			return strings.EqualFold(name, t.Text)
		})
	}) && ts.hasWord("license licenses licence licences token tokens"):
		return license
	}
	return ""
}

// spell gives a name as Slurm has it, and as a command must write it.
func (f *finder) spell(t *term) {
	switch {
	case f.learning || t.is(number, duration, size, jobID):
		t.written = t.Text
		return
	case t.role == gpuType:
		t.Text = f.spellType(t.word)
	case t.role == user:
		t.Text, _ = f.known.Login(t.Text)
	}
	t.written = f.known.NameWord(t.Text)
	if t.role == node && strings.Contains(t.Text, "[") || t.role == partition && grammar.PartitionWord(t.Text) == t.Text {
		t.written = t.Text
	}
}

// spellType drops the s of a100s, and keeps that of l40s.
func (f *finder) spellType(word string) string {
	singular := strings.TrimSuffix(word, "s")
	if f.known.IsGPUType(word) || f.known.IsGRES(word) || f.known.IsFeature(word) || word == "l40s" && !f.known.IsGPUType(singular) {
		return word
	}
	return singular
}
