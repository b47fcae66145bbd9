package ownwords

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// How readily a word that can also be an everyday one is taken for a name, beside what its neighbours suggest.
const (
	nameToWord    = 3.0
	listedOdds    = 0.3
	ownJobOdds    = 0.5
	othersJobOdds = 0.2
	strangerOdds  = 0.12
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
	for _, t := range split(text, f.known) {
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
	if t.role != "" || t.Quoted() || apart == t.Text || f.listedRole(t.Text) != "" || f.isJobName(t.Text) {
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

// reading is one thing that a word could be.
type reading struct {
	role role
	word string
	odds float64
}

// settleWord weighs what else a word could be, by how well each reading sits between its neighbours.
func (f *finder) settleWord(ts terms, i int) {
	t := &ts[i]
	if t.role != "" || f.learning {
		return
	}
	readings := f.readingsOfEveryday(ts, i)
	if !f.isEveryday(t.word) {
		readings = f.readingsOfUnknown(ts, i)
	}
	best := f.likeliest(ts, i, readings)
	t.family = best.role == node && best.word != ""
	if t.role = best.role; best.word != unknown && best.word != "" && best.word != t.word {
		t.setWord(best.word)
		t.Text = best.word
		f.settleWord(ts, i) // the corrected word may be a name too
	}
}

func (f *finder) readingsOfEveryday(ts terms, i int) []reading {
	t := &ts[i]
	readings := []reading{{word: t.word, odds: 1}}
	// That the examples seldom have a word does not make it a name: its neighbours must still have their say.
	odds := func(r role, most float64) float64 {
		return min(most, nameToWord*float64(f.counts[t.word])/float64(f.counts[string(r)]+1))
	}
	if f.isRare(t.word) && ts.at(i+1).word == "partition" && ts.at(i-1).among("in on the") {
		return []reading{{role: partition}}
	}
	if next := ts.at(i + 1); t.sense == "" && t.ends == 0 && (next.means(grammar.Node, nodes, grammar.GPU) || next.is(gpuType)) && f.known.IsPartition(t.Text) && len(t.word) > 1 {
		return []reading{{role: partition}} // a batch node
	}
	if f.isRare(t.word) && (f.isOthersJobPart(ts, i) || ts.at(i+1).word == "one" && f.isOwnJobPart(t.word)) {
		return []reading{{role: jobName}}
	}
	if family := f.nodesOfStem(t.word); len(family) > 0 && t.sense == "" && ts.at(i+1).means(grammar.Node, nodes) && f.isRare(t.word) {
		return []reading{{role: node, word: slurmstate.CompressHostlist(family)}}
	}
	if ts.at(i+1).means(array, grammar.Tasks) && ts.at(i-1).word == "the" && f.isJobName(t.Text) {
		return []reading{{role: jobName}}
	}
	if t.Possessive() && f.known.IsUser(t.Text) {
		return []reading{{role: user}}
	}
	if listed := f.listedRole(t.Text); listed != "" && (listed != cluster || len(f.clusters) > 1) && !t.means(grammar.GPU, grammar.CPU, grammar.All) {
		readings = append(readings, reading{role: listed, odds: odds(listed, listedOdds)})
	}
	switch {
	case f.isJobName(t.Text) && ts.at(i-1).means(called), f.isNameAfterOwner(ts, i):
		return []reading{{role: jobName}}
	case t.means(grammar.Job, jobs, grammar.GPU, grammar.CPU, grammar.Mine, me) && (!t.means(grammar.Job) || ts.at(i+1).word != "job"):
	case f.isOwnJobName(t.Text):
		readings = append(readings, reading{role: jobName, odds: odds(jobName, ownJobOdds)})
	case f.isJobName(t.Text) && !ts.says(grammar.Mine):
		readings = append(readings, reading{role: jobName, odds: odds(jobName, ownJobOdds) * othersJobOdds})
	}
	return readings
}

func (f *finder) readingsOfUnknown(ts terms, i int) []reading {
	t, previous, next := &ts[i], ts.at(i-1), ts.at(i+1)
	singular, corrections := strings.TrimSuffix(t.word, "s"), f.corrections(t.word)
	switch family := f.nodesOfStem(singular); {
	case f.isNameAfterOwner(ts, i) || f.isOthersJobPart(ts, i):
		return []reading{{role: jobName}}
	case f.known.IsUser(singular):
		return []reading{{role: user, word: singular}}
	case len(family) > 0:
		return []reading{{role: node, word: slurmstate.CompressHostlist(family)}}
	case f.isOwnJobPart(t.word) && len(corrections) == 0:
		return []reading{{role: jobName, odds: 1}}
	case previous.word == "user" && previous.ends == 0 || t.Possessive() && len(corrections) == 0:
		return []reading{{role: user, odds: 1}}
	}
	readings := []reading{{word: unknown, odds: 1}, {role: user, odds: strangerOdds}}
	if next.among("partition") || previous.among("partition") {
		readings = append(readings, reading{role: partition, odds: listedOdds})
	}
	if next.among("group account lab") || previous.among("account") {
		readings = append(readings, reading{role: account, odds: listedOdds})
	}
	for _, word := range corrections {
		readings = append(readings, reading{word: word, odds: typoOdds(t.word, word)})
	}
	for _, name := range f.nearPartitions(t.word) {
		readings = append(readings, reading{role: partition, word: name, odds: listedOdds * typoOdds(t.word, name)})
	}
	return readings
}

// isSureTypo holds for a word that is far likelier a slip than a name of its own.
func (f *finder) isSureTypo(word string) bool {
	const sureOdds = 100
	return len(f.nearPartitions(word)) > 0 ||
		slices.ContainsFunc(f.corrections(word), func(meant string) bool { return typoOdds(word, meant) >= sureOdds })
}

func (f *finder) nearPartitions(word string) (near []string) {
	for _, c := range f.clusters {
		for _, name := range c.Snapshot.PartitionNames() {
			if len(name) > 3 && grammar.OneTypoApart(word, strings.ToLower(name)) {
				near = append(near, name)
			}
		}
	}
	return near
}

// typoOdds grows with a word's length, as a long word is seldom one letter from another, and is highest for a swap.
func typoOdds(typed, meant string) float64 {
	odds := math.Pow(6, float64(max(len(typed), len(meant))-3))
	if slices.Equal(slices.Sorted(strings.SplitSeq(typed, "")), slices.Sorted(strings.SplitSeq(meant, ""))) {
		odds *= 50
	}
	return odds
}
