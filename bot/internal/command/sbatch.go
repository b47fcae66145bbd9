package command

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// sbatchOptions is pasted options, as far as they are read one at a time.
type sbatchOptions struct {
	slurmstate.Want
	tasksPerNode, gpusPerTask int
}

var shortOptions = map[byte]string{
	'A': "account", 'a': "array", 'B': "extra-node-info", 'b': "begin", 'C': "constraint", 'c': "cpus-per-task",
	'D': "chdir", 'd': "dependency", 'e': "error", 'F': "nodefile", 'G': "gpus", 'H': "hold", 'i': "input",
	'J': "job-name", 'k': "no-kill", 'L': "licenses", 'M': "clusters", 'm': "distribution", 'N': "nodes", 'n': "ntasks",
	'O': "overcommit", 'o': "output", 'p': "partition", 'Q': "quiet", 'q': "qos", 'S': "core-spec", 's': "oversubscribe",
	't': "time", 'v': "verbose", 'W': "wait", 'w': "nodelist", 'x': "exclude",
}

var (
	// switches never take the next word as their value.
	switches = strings.Fields(`contiguous exclusive hold no-kill no-requeue overcommit oversubscribe parsable pty quiet
		reboot requeue spread-job test-only use-min-nodes verbose wait x11 nice get-user-env unbuffered`)
	// harmless options have no bearing on whether a job starts.
	harmless = strings.Fields(`chdir comment error export get-user-env input job-name mail-type mail-user no-kill no-requeue
		open-mode output parsable pty quiet requeue signal test-only unbuffered verbose wait wrap x11`)
)

// readOptions takes sbatch's options out of the words. The request is nil if there are none.
func readOptions(words []word) (rest []word, want *slurmstate.Want, err error) {
	var options sbatchOptions
	found := false
	for i := 0; i < len(words); i++ {
		name, value, valued := splitOption(words[i])
		switch {
		case words[i].text == "#SBATCH" || strings.HasPrefix(words[i].text, "#!/") || words[i].text == `\`:
			continue
		case name == "help":
			rest = append(rest, word{text: name})
			continue
		case name == "" && found && isScript(words[i]):
			// Its #SBATCH lines could ask for anything.
			options.Unjudged = append(options.Unjudged, words[i].text)
			continue
		case name == "":
			rest = append(rest, words[i])
			continue
		}
		if !valued && !slices.Contains(switches, name) && i+1 < len(words) {
			if next, _, _ := splitOption(words[i+1]); next == "" {
				value, i = words[i+1].text, i+1
			}
		}
		found = true
		if value = strings.TrimRight(value, ",?"); !options.set(name, value) {
			return nil, nil, &Error{Problem: chat.Textf("I cannot read `--%s=%.40s`.", name, value),
				Advice: chat.Textf("Write it as sbatch takes it.")}
		}
	}
	if !found {
		return rest, nil, nil
	}
	options.resolveTasks()
	return rest, &options.Want, nil
}

func isScript(w word) bool {
	return slices.ContainsFunc([]string{".sh", ".sbatch", ".slurm", ".job"}, func(end string) bool { return strings.HasSuffix(w.text, end) })
}

// splitOption reads --name=value, --name, -Nvalue or -N. The name is "" for any other word.
func splitOption(w word) (name, value string, valued bool) {
	switch text := w.text; {
	case w.quoted || len(text) < 2 || text[0] != '-':
	case text[1] == '-' && len(text) > 2 && unicode.IsLetter(rune(text[2])):
		name, value, valued = strings.Cut(text[2:], "=")
		return strings.ToLower(strings.TrimRight(name, ",?")), value, valued
	case shortOptions[text[1]] != "":
		return shortOptions[text[1]], strings.TrimPrefix(text[2:], "="), len(text) > 2
	}
	return "", "", false
}

// set reads one option, and reports whether its value was well formed.
func (o *sbatchOptions) set(name, value string) (ok bool) {
	counts := map[string]*int{"nodes": &o.Nodes, "ntasks": &o.Tasks, "cpus-per-task": &o.CPUsPerTask,
		"cpus-per-gpu": &o.CPUsPerGPU, "ntasks-per-node": &o.tasksPerNode, "tasks-per-node": &o.tasksPerNode}
	gpus := map[string]*int{"gpus": &o.TotalGPUs, "gpus-per-node": &o.GPUs, "gpus-per-task": &o.gpusPerTask}
	memory := map[string]*slurmstate.MiB{"mem": &o.Memory.PerNode, "mem-per-cpu": &o.Memory.PerCPU, "mem-per-gpu": &o.Memory.PerGPU}
	hosts := map[string]*[]string{"nodelist": &o.RequiredNodes, "exclude": &o.ExcludedNodes}
	several := strings.Contains(value, ",")
	switch {
	case counts[name] != nil:
		least, _, _ := strings.Cut(value, "-") // --nodes=2-4 starts with two
		*counts[name], ok = parseCount(least)
	case gpus[name] != nil && !several:
		o.GPUType, *gpus[name], ok = parseGPUs(value)
	case name == "gres" && !several && (value == "gpu" || strings.HasPrefix(value, "gpu:")):
		o.GPUType, o.GPUs, ok = parseGPUs(cmp.Or(strings.TrimPrefix(value[len("gpu"):], ":"), "1"))
	case memory[name] != nil && value != "0":
		if decimal.MatchString(value) {
			value += "m"
		}
		*memory[name], ok = parseMemory(strings.ToLower(value))
	case hosts[name] != nil:
		names, err := slurmstate.ExpandHostlist(value)
		*hosts[name], ok = names, err == nil && len(names) > 0 && len(names) <= mostNodes
	case name == "time":
		o.Time, ok = parseTimeLimit(strings.ToLower(value))
	case name == "partition" && !several:
		o.Partition, ok = value, value != ""
	case name == "constraint" && !strings.ContainsAny(value, "|[]()*"):
		o.Features = strings.FieldsFunc(value, func(r rune) bool { return r == '&' || r == ',' })
		ok = len(o.Features) > 0
	case name == "exclusive" && value == "":
		o.Exclusive, ok = true, true
	default:
		if ok = true; !slices.Contains(harmless, name) {
			o.Unjudged = append(o.Unjudged, strings.TrimSuffix("--"+name+"="+value, "="))
		}
	}
	return ok
}

func parseCount(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && n > 0 && n <= largestCount
}

// parseGPUs reads 4, a100:4 or a100.
func parseGPUs(text string) (gpuType string, count int, ok bool) {
	gpuType, digits, typed := strings.Cut(text, ":")
	if !typed && decimal.MatchString(text) {
		gpuType, digits = "", text
	} else if !typed {
		digits = "1"
	}
	count, ok = parseCount(digits)
	return strings.ToLower(gpuType), count, ok && text != ""
}

func parseTimeLimit(text string) (time.Duration, bool) {
	if text == "0" || text == "unlimited" || text == "infinite" {
		return slurmstate.Unlimited, true
	}
	if limit, ok := parseSlurmTime(text); ok {
		return limit, true
	}
	return parseDuration(text)
}

// resolveTasks turns what is given for each task into what each node needs, where the options fix how tasks are spread.
func (o *sbatchOptions) resolveTasks() {
	perNode := o.tasksPerNode
	switch {
	case perNode > 0 && o.Tasks > 0 && (o.Tasks%perNode != 0 || o.Nodes > 0 && o.Nodes*perNode != o.Tasks):
		o.Unjudged, perNode = append(o.Unjudged, "--ntasks-per-node="+strconv.Itoa(perNode)), 0
	case perNode > 0 && o.Tasks > 0:
		o.Nodes = o.Tasks / perNode
	case perNode == 0 && (o.Tasks == 1 || o.Tasks > 0 && o.Nodes == 1):
		perNode = o.Tasks
	case perNode == 0 && o.Tasks == 0 && o.CPUsPerTask+o.gpusPerTask > 0:
		perNode = 1
	}
	switch {
	case perNode > 0:
		o.CPUs, o.Tasks, o.CPUsPerTask = min(perNode*max(1, o.CPUsPerTask), largestCount), 0, 0
		if perNode > 1 {
			o.TasksPerNode = perNode
		}
		o.GPUs = min(max(o.GPUs, perNode*o.gpusPerTask), largestCount)
	case o.gpusPerTask > 0:
		o.Unjudged = append(o.Unjudged, "--gpus-per-task="+strconv.Itoa(o.gpusPerTask))
	}
}
