package paste

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
)

// errorKind says what can explain an error further.
type errorKind uint8

const (
	unknownError errorKind = iota
	// aboutRoom is a refusal of what a job asks for, which `fit` judges.
	aboutRoom
	// aboutRules is a refusal that `fit` knows nothing of, so its yes would mislead.
	aboutRules
	aboutSlurm
	aboutLookup
	// aboutRun comes from a job that had started.
	aboutRun
)

// slurmError is one of Slurm's errors. Each phrase is enough to tell it.
type slurmError struct {
	phrases string
	kind    errorKind
	meaning chat.Text
	offers  string
}

// slurmErrors has the more telling first, as Slurm often prints a cause and then a general refusal.
var slurmErrors = []slurmError{
	{"socket timed out|zero bytes were transmitted|slurm temporarily unable", aboutSlurm,
		chat.Textf("Slurm's controller was too busy to answer. A job may have been submitted all the same, so look before you try again."), "my jobs,status"},
	{"unable to contact slurm controller|unable to contact controller|protocol authentication error", aboutSlurm,
		chat.Textf("The command could not talk to Slurm's controller. That is no fault of your job: try again soon, and tell an admin if it lasts."), "status"},
	{"command not found", aboutSlurm,
		chat.Textf("That shell cannot find Slurm's commands. Log in to the cluster, or load its Slurm module."), "status"},
	{"invalid partition specified|invalid partition name|invalid partition", aboutRoom, chat.Textf("Slurm has no partition of that name."), "partitions"},
	{"no partition specified", aboutRoom, chat.Textf("There is no default partition, so the job must name one with -p."), "partitions"},
	{"memory specification can not be satisfied|memory specification cannot be satisfied|memory required by task is not available", aboutRoom,
		chat.Textf("The job asks for more RAM than any node of its partition has."), "nodes memory,partitions"},
	{"cpu count per node can not be satisfied|more processors requested than permitted", aboutRoom,
		chat.Textf("The job asks for more CPUs than its nodes or its partition allow."), "nodes cpus,partitions"},
	{"node count specification invalid", aboutRoom, chat.Textf("The job asks for a number of nodes that its partition does not allow."), "partitions"},
	{"invalid generic resource|invalid gres|invalid trackable resource", aboutRoom,
		chat.Textf("Slurm does not know that --gres or GPU type. It goes like --gres=gpu:TYPE:2."), "free gpus"},
	{"requested time limit is invalid|time limit is invalid|time limit specification required", aboutRoom,
		chat.Textf("The job's time limit is missing, or longer than its partition allows."), "partitions"},
	{"invalid feature specification", aboutRoom, chat.Textf("No node has the feature that --constraint names."), "nodes features"},
	{"invalid node name|requested nodes not in this partition", aboutRoom,
		chat.Textf("A node that the job names does not exist, or is not in its partition."), "nodes"},
	{"required node not available", aboutRoom, chat.Textf("A node that the job needs is down, drained or reserved."), "what's down,reservations"},
	{"required partition not available|requested partition configuration not available", aboutRoom,
		chat.Textf("The partition takes no such job now: it is closed, or the job is over its limits."), "partitions"},
	{"requested nodes are busy|unable to allocate resources connection timed out", aboutRoom,
		chat.Textf("The job was to start at once, and what it asks for was not free."), "free gpus,free cpus"},
	{"requested node configuration is not available|node configuration is not available|node configuration not available", aboutRoom,
		chat.Textf("No node of the job's partition has all the GPUs, CPUs, RAM and features that it asks for, so waiting would not help."),
		"partitions,free gpus"},
	{"invalid account or account/partition combination|invalid account", aboutRoom,
		chat.Textf("You may not use that account, or not in that partition. Name one of yours with -A."), "my limits,partitions"},
	{"invalid qos specification|invalid qos", aboutRoom,
		chat.Textf("That QOS does not exist, or is not open to your account or partition."), "my limits,partitions"},
	{"job violates accounting/qos policy|violates accounting/qos policy", aboutRoom,
		chat.Textf("The job is over a limit of your account or QOS: its size, its time, or how many you may submit."), "my limits,my jobs"},
	{"user's group not permitted|access/permission denied", aboutRules, chat.Textf("You may not use that partition or option."), "partitions"},
	{"requested reservation is invalid|access denied to requested reservation", aboutRules,
		chat.Textf("That reservation does not exist, or is not open to you."), "reservations"},
	{"job dependency problem", aboutRules, chat.Textf("The job depends on one that Slurm does not know, or has already forgotten."), "my jobs"},
	{"invalid job array specification", aboutRules, chat.Textf("The --array is malformed, or has an index over the site's MaxArraySize."), "my jobs"},
	{"invalid license specification", aboutRules, chat.Textf("Slurm has no such license, or not that many."), "licenses"},
	{"invalid --time specification", aboutRules, chat.Textf("Slurm cannot read that --time. Write it like 2:00:00 or 1-12."), "partitions"},
	{"invalid --mem specification", aboutRules, chat.Textf("Slurm cannot read that --mem. Write a whole number, like 1536M or 16G."), "nodes memory"},
	{"are mutually exclusive", aboutRules, chat.Textf("Those options cannot be given together. Keep one."), "partitions"},
	{"unrecognized option|invalid option", aboutRules, chat.Textf("The command has no such option. Check its spelling and its dashes."), "help fit"},
	{"this does not look like a batch script", aboutRules, chat.Textf("The script's very first line must be such as #!/bin/bash."), "help fit"},
	{"batch script contains dos line breaks", aboutRules, chat.Textf("The script has Windows line ends. `dos2unix` mends them."), "help fit"},
	{"unable to open file", aboutRules, chat.Textf("sbatch cannot find or read the script. Check its path."), "help fit"},
	{"invalid job id specified|invalid job id", aboutLookup,
		chat.Textf("Slurm's controller has no job of that id. It forgets jobs a few minutes after they end."), "my finished jobs,my jobs"},
	{"out of memory|exceeded job memory limit|oom_kill event|oom-kill event(s", aboutRun,
		chat.Textf("The job used more RAM than it had asked for, and was killed. Ask for more with --mem."), "my failed jobs"},
	{"exited with exit code|segmentation fault", aboutRun,
		chat.Textf("The job's own program failed. Its output should say why, above that line."), "my failed jobs"},
}

// errorPhrase is one way to tell slurmErrors[at].
type errorPhrase struct {
	words []string
	at    int
	// needsSpeaker is set where others than Slurm say the same.
	needsSpeaker bool
}

var errorsByFirstWord = func() map[string][]errorPhrase {
	common := []string{"command not found", "are mutually exclusive", "unable to open file"}
	phrases := map[string][]errorPhrase{}
	for at, e := range slurmErrors {
		for text := range strings.SplitSeq(e.phrases, "|") {
			words := strings.Fields(text)
			phrases[words[0]] = append(phrases[words[0]], errorPhrase{words, at, e.kind == aboutRun || len(words) < 3 || slices.Contains(common, text)})
		}
	}
	return phrases
}()
