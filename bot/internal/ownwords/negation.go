package ownwords

import "slurmbot/bot/internal/grammar"

// markNegated marks what each negation denies.
func (ts terms) markNegated() {
	for i := range ts {
		if than := ts.after(i, "a an the"); ts[i].word == "than" && than.is(gpuType) { // a bigger card than the t4
			than.negated = true
		}
		if ts.negates(i) {
			ts.negateList(ts.denied(i))
		}
	}
}

func (ts terms) negates(i int) bool {
	switch t := &ts[i]; {
	case t.ends != 0:
		return false
	case t.word == "but":
		return ts.before(i, "gpu gpus node nodes free available").among("any all every anything everything everyone")
	case t.word == "off":
		return ts.after(i, "of the").is(node) && ts.at(i-1).among("me it stay keep")
	default:
		return t.means(grammar.No, except)
	}
}

// denied follows a negation over the small words to what it is about. It is past the end if that is nothing.
func (ts terms) denied(i int) int {
	const passed = "a an the any on in of for to be being been using use want need like including include count counting from by " +
		"with have has those these currently yet even actually really still at all that is are owned one ones partition node type user gpu"
	at := i + 1
	for ts.at(at).among(passed) && ts[at].ends == 0 && (ts[at].sense != grammar.GPU || ts.at(at+1).is(gpuType)) {
		at++
	}
	if t := ts.at(at); ts[at-1].among("the a an those these") && t.role == "" && t.sense == "" && t.ends == 0 && ts.at(at+1).is(gpuType, node, partition) {
		at++ // not the old p100s
	}
	// "Why cant I use hop01" and "are there no h100 left" leave no name out.
	complains := ts[i].among("cant cannot wont didnt hasnt havent never") ||
		ts[i].among("isnt arent doesnt") && (i == 0 || ts[i-1].means(grammar.Why)) ||
		ts[i].word == "no" && (ts.before(i, "really still").among("there are is why") || ts.after(at, "gpu gpus").means(remaining, grammar.Free))
	for complains && (ts.at(at).means(grammar.Mine, me, grammar.Job, jobs) || ts.at(at).is(jobID, jobName, user)) {
		at++ // why isnt my job running
	}
	if complains && ts.at(at).role != "" {
		return len(ts)
	}
	return at
}

// negateList marks a term, and those of its kind that are listed after it.
func (ts terms) negateList(at int) {
	outOfUse := []grammar.Concept{grammar.Down, grammar.Drained, grammar.Reserved}
	for at < len(ts) {
		t := &ts[at]
		t.negated = true
		for at++; ts.at(at).among("and or nor the a an on in"); {
			at++
		}
		next := ts.at(at)
		alike := t.role != "" && next.role == t.role || t.is(node, gpuType) && next.is(node, gpuType) || t.means(outOfUse...) && next.means(outOfUse...)
		if !alike || t.ends == '?' || t.ends == '.' {
			return
		}
	}
}
