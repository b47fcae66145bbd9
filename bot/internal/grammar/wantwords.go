package grammar

import (
	"fmt"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// FitWords writes a request so that `fit` and `watch` read it back the same on any cluster.
func FitWords(w slurmstate.Want) string { return writeWant(w, false) }

// FitPhrase shows how a request was read: it says which memory is meant, and which amounts are totals.
func FitPhrase(w slurmstate.Want) string { return writeWant(w, true) }

func writeWant(w slurmstate.Want, forPeople bool) string {
	words := wantWords(w, forPeople)
	amounts := w
	amounts.Partition, amounts.Account, amounts.QOS, amounts.Reservation = "", "", "", ""
	if len(wantWords(amounts, forPeople)) == 0 {
		words = slices.Insert(words, 0, "1 cpu") // what Slurm gives a job that asks for nothing
	}
	written := strings.TrimSpace(strings.Join(words, " ") + " " + ExceptWords(w.Filter))
	if forPeople {
		return strings.ReplaceAll(written, `"`, "")
	}
	return written
}

// totalsPhrase takes out of a request the totals that plain words can say: "6 gpus 48 cpus across 2 nodes".
func totalsPhrase(w *slurmstate.Want) []string {
	cpusAreTasks := w.CPUsPerTask == 1 || w.CPUsPerTask+w.TotalGPUs == 0
	if !w.Spreads() || w.GPUs+w.CPUs+w.TasksPerNode > 0 || w.Tasks > 0 && !cpusAreTasks {
		return nil
	}
	words := wantWords(slurmstate.Want{GPUs: w.TotalGPUs, GPUType: w.GPUType, CPUs: w.Tasks, Filter: w.Filter}, true)
	if w.Nodes == 0 {
		words = append(words, "on any nodes")
	} else {
		words = append(words, across, chat.Count(w.Nodes, "node").Plain(chat.Clock{}))
	}
	if w.Tasks > 0 {
		w.CPUsPerTask = 0
	}
	w.Nodes, w.TotalGPUs, w.Tasks, w.Filter = 0, 0, 0, slurmstate.Filter{}
	return words
}

func wantWords(w slurmstate.Want, forPeople bool) []string {
	var words []string
	perNode, perCPU, perGPU, partition := "%s", "--mem-per-cpu=%s", "--mem-per-gpu=%s", "in %s"
	account, qos, reservation := "--account=%s", "--qos=%s", "--reservation=%s"
	if forPeople {
		account, qos, reservation = "under account %s", "with QOS %s", "in reservation %s"
		perNode, perCPU, perGPU, partition = "%s RAM", "%s RAM per cpu", "%s RAM per gpu", "in partition %s"
		if w.Nodes > 1 || w.Spreads() {
			perNode = "%s RAM per node"
		}
		words = totalsPhrase(&w)
	}
	add := func(given bool, format string, args ...any) {
		if given {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(w.Nodes > 0, "%s", chat.Count(w.Nodes, "node").Plain(chat.Clock{}))
	add(w.GPUs > 0 && w.GPUType == "", "%s", chat.Count(w.GPUs, "gpu").Plain(chat.Clock{}))
	add(w.GPUs > 0 && w.GPUType != "", "%d %s", w.GPUs, TypeWords(w.GPUType, w.Filter))
	add(w.GPUs == 0 && len(w.Filter.OrTypes) > 0, "%s", TypeWords(w.GPUType, w.Filter))
	add(w.Filter.GPUMemory > 0 && !forPeople, "%s", GPUMemoryWords(w.Filter))
	add(w.Filter.GPUMemory > 0 && forPeople, "with %s of GPU memory", memoryWord(w.Filter.GPUMemory))
	add(w.TasksPerNode > 0, "--ntasks-per-node=%d", w.TasksPerNode)
	add(w.TasksPerNode > 0 && w.CPUs > 0 && w.CPUsPerGPU == 0, "--cpus-per-task=%d", w.CPUs/max(1, w.TasksPerNode))
	add(w.CPUs > 0 && w.TasksPerNode == 0, "%s", chat.Count(w.CPUs, "cpu").Plain(chat.Clock{}))
	add(w.Memory.PerNode > 0, perNode, memoryWord(w.Memory.PerNode))
	add(w.Time > 0 && w.Time != slurmstate.Unlimited, "%s", DurationWord(w.Time))
	add(w.Time == slurmstate.Unlimited, "--time=UNLIMITED")
	add(w.Partition != "", partition, PartitionWord(w.Partition))
	add(w.Tasks > 0 && w.CPUs == 0, "--ntasks=%d", w.Tasks)
	add(w.Tasks > 0 && w.CPUs > 0, "%s", chat.Count(w.Tasks, "task").Plain(chat.Clock{})) // the option would set the CPUs too
	add(w.TotalGPUs > 0, "--gpus=%s", strings.TrimPrefix(fmt.Sprintf("%s:%d", w.GPUType, w.TotalGPUs), ":"))
	add(w.CPUsPerTask > 0, "--cpus-per-task=%d", w.CPUsPerTask)
	add(w.CPUsPerGPU > 0, "--cpus-per-gpu=%d", w.CPUsPerGPU)
	add(w.AllMemory, "--mem=0")
	add(w.Memory.PerCPU > 0, perCPU, memoryWord(w.Memory.PerCPU))
	add(w.Memory.PerGPU > 0, perGPU, memoryWord(w.Memory.PerGPU))
	add(len(w.Features) > 0, "--constraint=%s", strings.Join(w.Features, "&"))
	add(len(w.RequiredNodes) > 0, "--nodelist=%s", slurmstate.CompressHostlist(w.RequiredNodes))
	add(len(w.ExcludedNodes) > 0, "--exclude=%s", slurmstate.CompressHostlist(w.ExcludedNodes))
	add(w.Exclusive, "--exclusive")
	add(w.Account != "", account, w.Account)
	add(w.QOS != "", qos, w.QOS)
	add(w.Reservation != "", reservation, w.Reservation)
	add(len(w.Licenses) > 0, "--licenses=%s", slurmstate.JoinLicenses(w.Licenses))
	add(w.Array != "", "--array=%s", w.Array)
	return append(words, w.Unjudged...)
}

// NameWord writes a name, in quotes if it would otherwise be read as something else.
func NameWord(name string) string { return Vocabulary(nil).NameWord(name) }

// NameWord is for words that are read on these clusters, where a name that they list is taken for no typo.
func (v Vocabulary) NameWord(name string) string {
	tokens := sharedLexicon.tokenize(pieces(fields(name), v), v, 0)
	if len(tokens) == 1 && tokens[0].Kind == NameToken && tokens[0].Text == name && !strings.Contains(name, "[") {
		return name
	}
	return Quoted(name)
}

// PartitionWord writes a partition's name, to follow "in".
func PartitionWord(name string) string {
	if isUsualPartition(name) {
		return name
	}
	return NameWord(name)
}

// Quoted writes text so that it is read as one name.
func Quoted(text string) string {
	if strings.Contains(text, `"`) {
		return "'" + text + "'"
	}
	return `"` + text + `"`
}

// OnCluster returns the words that, put after a question, narrow it to a cluster. For "" there are none.
func OnCluster(name string) string {
	if name == "" {
		return ""
	}
	return " on " + NameWord(name)
}

// NarrowedTo returns the command for one cluster, unless it is for that one already.
func NarrowedTo(cluster, command string) string {
	if on := OnCluster(cluster); !strings.HasSuffix(strings.ToLower(command), strings.ToLower(on)) {
		return command + on
	}
	return command
}
