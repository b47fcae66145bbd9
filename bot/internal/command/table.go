package command

import (
	"slices"

	"slurmbot/bot/internal/chat"
)

// Command is one row of the command table.
type Command struct {
	Name, Usage, Summary string
	// Examples may hold {job}, {node} and {type}, for names from the asker's cluster.
	Examples []string
	Traits   Traits
	// Common is the command's place in the short help, from 1; it is 0 for the rest.
	Common int
	// Menu is set for the commands that platforms offer as subcommands. Its Description is Summary.
	Menu *chat.Subcommand

	matches func(*sentence) bool
	read    func(*sentence) Question
}

// Commands returns the table.
func Commands() []Command { return slices.Clone(table) }

// Subcommands returns the commands for a platform's own menus.
func Subcommands() []chat.Subcommand {
	var menu []chat.Subcommand
	for _, command := range table {
		if command.Menu != nil {
			entry := *command.Menu
			entry.Description = command.Summary
			menu = append(menu, entry)
		}
	}
	return menu
}

func says(concepts ...concept) func(*sentence) bool {
	return func(s *sentence) bool { return s.has(concepts...) }
}

var (
	jobOption       = chat.Option{Name: "job", Description: "A job id, such as 61 or 76_3", Required: true, Complete: chat.CompleteJob}
	typeOption      = chat.Option{Name: "type", Description: "A GPU type, such as a100", Prefix: "type ", Complete: chat.CompleteGPUType}
	partitionOption = chat.Option{Name: "partition", Description: "Only this partition", Prefix: "partition ", Complete: chat.CompletePartition}
)

func menu(name, words string, options ...chat.Option) *chat.Subcommand {
	return &chat.Subcommand{Name: name, Words: words, Options: options}
}

// table holds every command. The first that matches reads the sentence, so the more particular come first.
var table = []Command{
	{
		Name: "help", Usage: "help [COMMAND]", Summary: "What you can ask", Examples: []string{"help", "help fit"},
		Menu: menu("help", "help"), read: readHelp,
		matches: func(s *sentence) bool {
			return len(s.tokens) == 0 && s.options == nil || s.has(cHelp) && (len(s.tokens) == 1 || s.saysWord("help"))
		},
	},
	{
		Name: "i am", Usage: "i am LOGIN", Summary: "Say which login is yours, so that “my” works",
		Examples: []string{"i am alice", "whoami"}, Traits: Personal,
		matches: func(*sentence) bool { return false }, // readLink comes before the table
	},
	{
		Name: "forget me", Usage: "forget me", Summary: "Undo “i am”", Examples: []string{"forget me"},
		Traits: Personal | NoQueue, matches: says(cUnlink), read: alone(Unlink{}, cUnlink),
	},
	{
		Name: "mute", Usage: "mute RULE [TIME]", Summary: "Silence an alert rule, for an hour unless you say",
		Examples: []string{"mute v100s-free 2h"}, Traits: Personal | Admin | NoQueue, matches: says(cMute), read: readMute,
	},
	{
		Name: "unmute", Usage: "unmute [RULE]", Summary: "Let one rule post again, or all of them",
		Examples: []string{"unmute v100s-free"}, Traits: Personal | Admin | NoQueue, matches: says(cUnmute), read: readUnmute,
	},
	{
		Name: "unwatch", Usage: "unwatch NUMBER | job ID | my jobs | all", Summary: "End your watches",
		Examples: []string{"unwatch 3", "unwatch all"}, Traits: Personal | NoQueue, read: readUnwatch,
		matches: func(s *sentence) bool { return s.has(cUnwatch) || s.has(cChange) && s.has(cWatch, cWatches) },
	},
	{
		Name: "watches", Usage: "watches", Summary: "Your watches", Examples: []string{"watches"},
		Traits: Personal | NoQueue, matches: says(cWatches), read: alone(Watches{}, cWatches, cMine, cRunning),
	},
	{
		Name: "watch", Usage: "watch REQUEST | CONDITION | job ID | my jobs | node NAME", Summary: "Get a DM when something happens",
		Examples: []string{"watch 4 {type}", "watch job {job}", "watch my jobs", "watch node {node}", "watch free {type} >= 8"},
		Traits:   Personal, Common: 7, matches: says(cWatch), read: readWatch,
		Menu: menu("watch", "watch", chat.Option{Name: "what", Description: "4 a100, job 61, my jobs or node NAME", Required: true}),
	},
	{
		Name: "alerts", Usage: "alerts", Summary: "Each alert rule's state", Examples: []string{"alerts"},
		Traits: NoQueue, matches: says(cAlerts), read: alone(Alerts{}, cAlerts, cRunning),
	},
	{
		Name: "processes", Usage: "processes ID", Summary: "A job's processes on each node, for its owner and admins",
		Examples: []string{"processes {job}"}, Traits: Personal | NoQueue, matches: says(cProcesses), read: readProcesses,
	},
	{
		Name: "chart", Usage: "chart [gpus | TYPE | cpus] [TIME]", Summary: "Use and demand as a picture",
		Examples: []string{"chart gpus 24h"}, Traits: NoQueue, matches: says(cChart), read: readChart,
	},
	{
		Name: "usage", Usage: "usage [TIME] [by user | account | node | type]", Summary: "Recorded CPU and GPU hours",
		Examples: []string{"usage 7d by user", "usage 30d by type"}, Traits: NoQueue, matches: says(cUsage), read: readUsage,
	},
	{
		Name: "stranded gpus", Usage: "stranded gpus [TYPE] [PARTITION]", Summary: "Idle GPUs that lack CPUs or memory, and why",
		Examples: []string{"stranded gpus"}, matches: says(cStranded), read: readStrandedGPUs,
	},
	{
		Name: "fit", Usage: "fit [N nodes] [N TYPE] [N cpus] [MEMORY] [TIME] [in PARTITION] | SBATCH-OPTIONS",
		Summary:  "Whether a request could start now, and how to ask for it",
		Examples: []string{"fit 2 {type} 8h", "fit 4 {type} 32 cpus 200G 8h", "fit --gres=gpu:2 -c 8 -t 4:00:00"},
		Common:   2, read: readFit,
		Menu: menu("fit", "fit", chat.Option{Name: "request", Description: "4 a100 32 cpus 200G 8h, or sbatch options", Required: true}),
		matches: func(s *sentence) bool {
			return s.has(cFit) || s.options != nil || !s.has(cWhy, cTop) && (s.hasWant() ||
				s.has(cCan) && !s.hasJobID() && (s.find(ofKind(memoryToken)) != nil || s.find(ofKind(durationToken)) != nil))
		},
	},
	{
		Name: "why", Usage: "why ID", Summary: "Why a job waits, and whether waiting helps",
		Examples: []string{"why {job}", "when will job {job} start"}, Common: 4, Menu: menu("why", "why", jobOption), read: readWhy,
		matches: func(s *sentence) bool {
			return (s.has(cWhy, cStart) || s.has(cWhen) && s.hasJobID()) && !s.has(cEnd, cNode, cDown, cDrained) && !s.namesNodes()
		},
	},
	{
		Name: "where", Usage: "where is job ID", Summary: "A job's CPUs, memory and GPUs on each node",
		Examples: []string{"where is job {job}"}, Traits: NoQueue, Common: 3, Menu: menu("where", "where", jobOption), read: readWhere,
		matches: func(s *sentence) bool {
			return s.hasJobID() && (s.has(cWhere) || s.has(cGPU, cCPU, cMemory) && !s.has(cNode, cFree)) ||
				s.has(cWhere) && s.saysWord("job") || len(s.tokens) == 1 && s.has(cWhere)
		},
	},
	{
		Name: "job", Usage: "job ID", Summary: "How a job is doing, or how it ended", Examples: []string{"job {job}"},
		Menu: menu("job", "job", jobOption), read: readJob,
		matches: func(s *sentence) bool {
			return s.hasJobID() && !s.has(cNode) && (s.has(cJob) || s.saysWord("left") || !s.has(cFree, cGPU, cTop))
		},
	},
	{
		Name: "summary", Usage: "summary", Summary: "The scheduled summary, now", Examples: []string{"summary"},
		matches: says(cSummary), read: alone(Summary{}, cSummary),
	},
	{
		Name: "node", Usage: "node NAME | HOSTLIST", Summary: "What a node is doing, and who is on it",
		Examples: []string{"node {node}"}, Common: 5, read: readNode,
		Menu:    menu("node", "node", chat.Option{Name: "name", Description: "A node or a hostlist", Required: true, Complete: chat.CompleteNode}),
		matches: func(s *sentence) bool { return s.namesNodes() && !s.saysWord("nodes") && !s.saysWord("problems") },
	},
	{
		Name: "problems", Usage: "problems [red | down] [FILTER]", Summary: "Nodes that are down, drained or look unwell",
		Examples: []string{"problems", "what's down"}, Menu: menu("problems", "problems"), read: readProblems,
		matches: func(s *sentence) bool {
			return s.has(cProblems) || s.has(cDown, cDrained, cRed, cFlagged) && (!s.has(cNode) || s.has(cWhy) || s.saysWord("are"))
		},
	},
	{
		Name: "nodes", Usage: "nodes [FILTER] [in detail] [with jobs | gpus | names | accounts | start | end | elapsed]",
		Summary: "A row for each node", Examples: []string{"nodes", "idle nodes", "{type} nodes with jobs"},
		Menu: menu("nodes", "nodes", partitionOption), read: readNodes,
		matches: func(s *sentence) bool {
			return s.has(cNode) && (!s.has(cFree) || !s.has(cGPU, cCPU) && !s.hasName(s.known.isGPUType))
		},
	},
	{
		Name: "reservations", Usage: "reservations | maintenance", Summary: "Reservations and maintenance, in date order",
		Examples: []string{"reservations", "maintenance"}, Traits: NoQueue, matches: says(cReservation, cReserved, cMaintenance),
		read: readReservations,
	},
	{
		Name: "top", Usage: "top [users | accounts] [gpus | TYPE | cpus] [PARTITION]", Summary: "Who holds and waits for the most",
		Examples: []string{"who has the gpus", "top accounts"}, read: readTop,
		matches: func(s *sentence) bool {
			inUse := s.has(cUsing) && !s.saysWord("has") && !s.has(cFree, cIdle, cCan, cWhere, cWhen) &&
				(s.has(cGPU, cCPU) || s.hasName(s.known.isGPUType))
			return s.has(cTop) || (s.has(cWho) || inUse && !s.isBareUser()) && !s.has(cJob, cQueue, cPending, cRunning)
		},
	},
	{
		Name: "jobs", Usage: "my jobs | jobs [USER] [account NAME] | queue [PARTITION] | pending | running",
		Summary: "Jobs with their CPUs, GPUs, state and time", Examples: []string{"my jobs", "jobs bob", "queue", "pending"},
		Common: 6, read: readJobs, Menu: menu("jobs", "jobs", chat.Option{Name: "user", Description: "A login", Prefix: "user "}, partitionOption),
		matches: func(s *sentence) bool {
			return s.has(cJob, cQueue, cPending, cRunning) || len(s.tokens) == 1 && s.has(cMine) ||
				(len(s.tokens) == 1 || s.has(cGPU, cCPU) && !s.has(cFree, cIdle)) && s.isBareUser()
		},
	},
	{
		Name: "partitions", Usage: "partitions [NAME]", Summary: "Each partition's capacity, limits and demand",
		Examples: []string{"partitions"}, read: readPartitions,
		matches: func(s *sentence) bool {
			return s.has(cPartition, cLimit) || (s.partition != "" || s.hasName(s.known.isPartition)) && !s.has(cFree, cIdle, cGPU, cCPU) &&
				!s.hasName(s.known.isGPUType)
		},
	},
	{
		Name: "free cpus", Usage: "free cpus [PARTITION]", Summary: "CPUs and memory that can be had now",
		Examples: []string{"free cpus"}, read: readFreeCPUs,
		matches: func(s *sentence) bool {
			first := s.find(means(cCPU, cMemory, cGPU)) // in "free cpus gpu", the last word is a partition
			return first != nil && first.concept != cGPU
		},
	},
	{
		Name: "free gpus", Usage: "free gpus [TYPE] [PARTITION]", Summary: "GPUs that can be had now, by node",
		Examples: []string{"free gpus", "free {type}"}, Common: 1, Menu: menu("free", "free gpus", typeOption, partitionOption),
		read:    readFreeGPUs,
		matches: func(s *sentence) bool { return s.has(cFree, cIdle, cGPU) || s.hasName(s.known.isGPUType) },
	},
	{
		Name: "status", Usage: "status", Summary: "The cluster at a glance", Examples: []string{"status"}, Common: 8,
		Menu: menu("status", "status"), read: alone(Status{}, cStatus, cCluster, cAllocated, cUp, cUnreachable),
		matches: func(s *sentence) bool { return s.has(cStatus, cCluster, cUnreachable) || s.hasName(s.known.isCluster) },
	},
}
