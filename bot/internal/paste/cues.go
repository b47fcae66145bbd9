package paste

import "strings"

// cues holds the places of the words at which a paste may be, so that one pass over a long message serves all readers.
type cues struct {
	// tools are the commands that read Slurm, and launchers those that submit to it.
	tools, launchers []int
	// complaints are where a program says that it failed, and phrases where a known error may begin.
	complaints, phrases []int
	// states are those of jobs, and fields are the keys that begin a record or name its job.
	states, headers, fields, notices []int
	// clocks are lengths of time and dates, by which sinfo's rows are found, and nodeStates serve where it prints none.
	clocks, nodeStates []int
	reasons, options   []int
	// script is where a batch script begins, or -1, and directives are its #SBATCH lines.
	script     int
	directives []int
	// changes is set by a command that would change the cluster.
	changes bool
}

type cue uint16

const (
	toolCue cue = 1 << iota
	launcherCue
	complaintCue
	phraseCue
	stateCue
	nodeStateCue
	noticeCue
	reasonCue
	headerCue
	changeCue
)

var cueWords = func() map[string]cue {
	words := map[string]cue{"jobid": headerCue, "jobidraw": headerCue, "scancel": changeCue}
	add := func(kind cue, list string) {
		for word := range strings.FieldsSeq(list) {
			words[strings.ToLower(word)] |= kind
		}
	}
	add(toolCue, "squeue sinfo sacct seff sstat sprio sshare sacctmgr scontrol")
	add(launcherCue, "sbatch srun salloc")
	add(complaintCue, "error fatal unrecognized invalid failed failure command")
	add(noticeCue, "job step")
	add(reasonCue, nodesRequired[1])
	for first := range errorsByFirstWord {
		add(phraseCue, first)
	}
	for state := range jobStates {
		add(stateCue, state)
	}
	for state := range nodeStates {
		add(nodeStateCue, state)
	}
	for code := range reasonCodes {
		add(reasonCue, code)
	}
	return words
}()

var changingVerbs = setOf("update hold uhold release requeue requeuehold suspend resume create delete reboot top reconfigure shutdown notify")

func (r reader) cues() cues {
	c := cues{script: -1}
	for i := range r.words {
		key := r.key(i)
		if key == "" {
			continue
		}
		switch first := key[0]; {
		case isDigit(first):
			if len(key) > 3 && strings.IndexByte(key, ':') > 0 {
				c.clocks = append(c.clocks, i)
			}
		case first == '-':
			c.options = append(c.options, i)
		case first == '#':
			isDirective := strings.HasPrefix(key, "#sbatch")
			if isDirective {
				c.directives = append(c.directives, i)
			}
			if c.script < 0 && (isDirective || strings.HasPrefix(r.raw(i), "#!")) {
				c.script = i
			}
		case strings.IndexByte(key, '=') > 0:
			c.fields = append(c.fields, i)
		default:
			r.note(&c, i, key)
		}
	}
	return c
}

func (r reader) note(c *cues, i int, key string) {
	if key[0] == '$' || key[0] == '/' { // $squeue, $(squeue and /usr/bin/squeue
		key = key[strings.LastIndexAny(key, "$(/")+1:]
	}
	if last := key[max(0, len(key)-1):]; last == "+" { // sacct cuts long states
		key = strings.ToLower(cutStates[r.bare(i)])
	}
	kind := cueWords[key]
	if kind == 0 && key != "infinite" && !mayBeLimit(key) && r.raw(i)[0] != '(' {
		return
	}
	add := func(to *[]int, holds bool) {
		if holds {
			*to = append(*to, i)
		}
	}
	speaks := strings.HasSuffix(r.raw(i), ":")
	add(&c.tools, kind&toolCue != 0 && !speaks)
	add(&c.launchers, kind&launcherCue != 0 && !speaks)
	add(&c.complaints, kind&complaintCue != 0)
	add(&c.phrases, kind&phraseCue != 0)
	add(&c.states, kind&stateCue != 0 && !hasLower(r.raw(i)))
	add(&c.nodeStates, kind&nodeStateCue != 0)
	add(&c.notices, kind&noticeCue != 0)
	add(&c.headers, kind&headerCue != 0)
	add(&c.clocks, key == "infinite")
	add(&c.reasons, kind&reasonCue != 0 || mayBeLimit(key) || r.raw(i)[0] == '(')
	c.changes = c.changes || kind&changeCue != 0 || key == "scontrol" && (changingVerbs[r.key(i+1)] || changingVerbs[r.key(i+2)] && r.raw(i + 1)[0] == '-')
}
