package grammar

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
	// nodeRange is the value of --nodes=2-4, and gpuOption the last option that asked for GPUs.
	nodeRange, gpuOption string
	fromScript           bool
	// ignored says which lines of the script sbatch would pass over.
	ignored []chat.Text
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

// splitOption reads --name=value, --name, -Nvalue or -N. The name is "" for any other word.
func splitOption(w word) (name, value string, valued bool) {
	switch text := w.Text; {
	case w.quoted || len(text) < 2 || text[0] != '-':
	case text[1] == '-' && len(text) > 2 && unicode.IsLetter(rune(text[2])):
		name, value, valued = strings.Cut(text[2:], "=")
		return strings.ToLower(strings.TrimRight(name, ",?")), value, valued
	case shortOptions[text[1]] != "":
		return shortOptions[text[1]], strings.TrimPrefix(text[2:], "="), len(text) > 2
	case unicode.IsLetter(rune(text[1])) && len(text) == 2: // not sbatch's, but surely no name
		return text[1:], "", true
	}
	return "", "", false
}

// set reads one option, and reports whether its value was well formed.
func (o *sbatchOptions) set(name, value string) (ok bool) {
	counts := map[string]*int{"ntasks": &o.Tasks, "cpus-per-task": &o.CPUsPerTask,
		"cpus-per-gpu": &o.CPUsPerGPU, "ntasks-per-node": &o.tasksPerNode, "tasks-per-node": &o.tasksPerNode}
	gpus := map[string]*int{"gpus": &o.TotalGPUs, "gpus-per-node": &o.GPUs, "gpus-per-task": &o.gpusPerTask}
	memory := map[string]*slurmstate.MiB{"mem": &o.Memory.PerNode, "mem-per-cpu": &o.Memory.PerCPU, "mem-per-gpu": &o.Memory.PerGPU}
	hosts := map[string]*[]string{"nodelist": &o.RequiredNodes, "exclude": &o.ExcludedNodes}
	several := strings.Contains(value, ",")
	switch {
	case name == "nodes":
		least, most, ranged := strings.Cut(value, "-")
		o.nodeRange = ""
		if ranged && least != most {
			o.nodeRange = value
		}
		o.Nodes, ok = parseCount(least)
	case counts[name] != nil:
		*counts[name], ok = parseCount(value)
	case gpus[name] != nil && !several:
		ok = o.setGPUs(name, value, value, gpus[name])
	case name == "gres" && value == "none":
		ok = o.setGPUs(name, value, "0", &o.GPUs)
	case name == "gres" && !several && (value == "gpu" || strings.HasPrefix(value, "gpu:")):
		ok = o.setGPUs(name, value, cmp.Or(strings.TrimPrefix(value[len("gpu"):], ":"), "1"), &o.GPUs)
	case name == "mem" && isNoMemory(value):
		o.Memory.PerNode, o.AllMemory, ok = 0, true, true
	case memory[name] != nil && value != "0":
		o.AllMemory = o.AllMemory && name != "mem"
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
		ok = true
		if !slices.Contains(harmless, name) && !o.setNamed(name, value) {
			o.cannotJudge(name, value)
		}
	}
	return ok
}

func (o *sbatchOptions) cannotJudge(name, value string) {
	dashes := "--"
	if len(name) == 1 {
		dashes = "-"
	}
	o.Unjudged = append(o.Unjudged, strings.TrimSuffix(dashes+name+"="+value, "="))
}

// setGPUs reads the GPUs of one option. A request has one type and one count for each node, so an option that would
// replace what another has given is not judged.
func (o *sbatchOptions) setGPUs(name, value, gpus string, part *int) bool {
	gpuType, count, ok := parseGPUs(gpus)
	switch {
	case count == 0:
		*part = 0
		if o.GPUs+o.TotalGPUs+o.gpusPerTask == 0 {
			o.GPUType, o.gpuOption = "", ""
		}
	case o.gpuOption != "" && o.gpuOption != name && (gpuType != o.GPUType || *part > 0 && *part != count):
		o.cannotJudge(name, value)
	default:
		o.GPUType, *part, o.gpuOption = gpuType, count, name
	}
	return ok
}

func parseCount(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && n > 0 && n <= LargestCount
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
	return strings.ToLower(gpuType), count, (ok || digits == "0") && text != ""
}

func parseTimeLimit(text string) (time.Duration, bool) {
	if slurmTime.MatchString(text) && strings.Trim(text, "0:-") == "" || text == "-1" || text == "unlimited" || text == "infinite" {
		return slurmstate.Unlimited, true
	}
	if limit, ok := parseSlurmTime(text); ok {
		return limit, true
	}
	return parseDuration(text)
}

// resolveTasks turns what is given for each task into what each node needs, where the options fix how tasks are spread.
func (o *sbatchOptions) resolveTasks() {
	if o.nodeRange != "" && o.Tasks+o.TotalGPUs > 0 { // otherwise more nodes than the least are no help
		o.Nodes = 0
		o.cannotJudge("nodes", o.nodeRange)
	}
	perNode := o.tasksPerNode
	switch {
	case perNode > 0 && o.Tasks > 0 && (o.Tasks%perNode != 0 || o.Nodes > 0 && o.Nodes*perNode != o.Tasks):
		o.cannotJudge("ntasks-per-node", strconv.Itoa(perNode))
		perNode = 0
	case perNode > 0 && o.Tasks > 0:
		o.Nodes = o.Tasks / perNode
	case perNode == 0 && (o.Tasks == 1 || o.Tasks > 0 && o.Nodes == 1):
		perNode = o.Tasks
	case perNode == 0 && o.gpusPerTask > 0 && o.TotalGPUs+o.GPUs > o.gpusPerTask: // Slurm works the tasks out from the GPUs
	case perNode == 0 && o.Tasks == 0 && o.CPUsPerTask+o.gpusPerTask > 0:
		perNode = 1
	}
	switch {
	case perNode > 0:
		if o.Tasks == 1 && (o.Nodes > 1 || o.TotalGPUs > 0) {
			o.Nodes = 1
		}
		// Without -c the CPUs stay unnamed, as DefCpuPerGPU then applies.
		o.CPUs, o.Tasks, o.CPUsPerTask = min(perNode*o.CPUsPerTask, LargestCount), 0, 0
		if perNode > 1 {
			o.TasksPerNode = perNode
		}
		o.GPUs = min(max(o.GPUs, perNode*o.gpusPerTask), LargestCount)
	case o.gpusPerTask > 0:
		o.cannotJudge("gpus-per-task", strconv.Itoa(o.gpusPerTask))
	}
}
