package ownwords

import (
	"regexp"
	"strings"

	"slurmbot/bot/internal/chat"
)

// glossary explains the words and codes that squeue and sinfo show. Package paste explains the reasons for a wait.
var glossary = indexGlossary(map[string]chat.Text{
	"pd pending":                    chat.Textf("PD is pending: the job waits to start. `why JOBID` says what for."),
	"r":                             chat.Textf("R is running."),
	"cg completing":                 chat.Textf("CG is completing: the job has ended, and its nodes are still cleaning up after it."),
	"cf configuring":                chat.Textf("CF is configuring: the job has its nodes, and waits for them to be ready."),
	"cd":                            chat.Textf("CD is completed: the job's script ended with exit code 0."),
	"ca":                            chat.Textf("CA is cancelled, by the job's owner or an admin."),
	"f":                             chat.Textf("F is failed: the job's script ended with an error. `job JOBID` says which."),
	"to timeout":                    chat.Textf("TO is timeout: Slurm ended the job at its time limit."),
	"oom out_of_memory":             chat.Textf("OOM is out of memory: the job needed more RAM than it asked for with `--mem`."),
	"nf node_fail":                  chat.Textf("NF is node failure: a node went down under the job, through no fault of its own."),
	"pr preempted preemption":       chat.Textf("A preempted job (PR) was stopped to make room for one with a better claim."),
	"s suspended":                   chat.Textf("A suspended job (S) is paused. It keeps its GPUs and RAM, and gives up its CPUs."),
	"mix mixed":                     chat.Textf("A mixed node has some of its CPUs given to jobs, and some free."),
	"alloc allocated":               chat.Textf("An allocated node has all its CPUs given to jobs."),
	"drain drained":                 chat.Textf("A drained node takes no jobs until an admin resumes it. `node NAME` gives the reason."),
	"drng draining":                 chat.Textf("A draining node lets its jobs finish, and takes no new ones."),
	"resv":                          chat.Textf("resv marks a node that is set aside by a reservation. `reservations` says for whom."),
	"plnd planned":                  chat.Textf("A planned node is kept free for a waiting job, though a short one may still slip in."),
	"partition":                     chat.Textf("A partition is a set of nodes with its own queue and time limit. `partitions` lists them."),
	"qos":                           chat.Textf("A QOS is a named set of limits and priority that a job runs under. `my limits` shows yours."),
	"fairshare fair-share":          chat.Textf("Fair share lowers the priority of those who have lately used more than their part. See `my priority`."),
	"gres":                          chat.Textf("GRES is a generic resource, most often a GPU, as in `--gres=gpu:2`."),
	"tres":                          chat.Textf("TRES is anything that Slurm counts for limits and accounting: CPUs, memory, nodes, GPUs and licenses."),
	"backfill backfilling":          chat.Textf("Backfill starts a job out of turn if it will end before it could delay another, so a short `--time` helps."),
	"stranded":                      chat.Textf("A stranded GPU is unused, but its node has no CPU or RAM left to go with it. See `stranded gpus`."),
	"walltime wallclock time-limit": chat.Textf("Wall time is how long a job may run by the clock, as set with `--time`."),
})

func indexGlossary(entries map[string]chat.Text) map[string]chat.Text {
	index := map[string]chat.Text{}
	for words, meaning := range entries {
		for word := range strings.FieldsSeq(words) {
			index[word] = meaning
		}
	}
	return index
}

const (
	codeIs  = `(?:the |an? )?(?:(?:job |node )?(?:state|status|code) )?["'“(]?([\w-]+)["'”)]?(?: state| status| node| gpu| job)?`
	whereIs = `(?: (?:in|on|for|under|next to) [\w ]+| here| exactly)?[ ?.!]*$`
)

var asksForMeaning = regexp.MustCompile(`(?:what(?: does| do| is|'?s)? ` + codeIs + ` (?:means?|stand for)|meaning of ` + codeIs + `)` + whereIs +
	`|what(?: is|'?s) (?:an? ([\w-]+)(?: node| gpu| job)?|(\w\w|qos|[gt]res|fair-?share|backfill|walltime))(?: state| status)?(?: in \w+| lol| exactly| again| anyway)?[ ?.!]*$`)

// explained returns the meaning of the word that a message asks about, or nil.
func explained(text string) chat.Text {
	match := asksForMeaning.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return nil
	}
	return glossary[strings.Join(match[1:], "")]
}
