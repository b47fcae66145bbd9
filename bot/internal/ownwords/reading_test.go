package ownwords_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// alice has the standard workload's jobs 61, 65, 68 (on an h100) and 74, which run, and 71, which waits.
func alice(t testing.TB) asker {
	a := asker{Scene: scene.Lab(t)}
	a.Login = "alice"
	return a
}

// expect checks what each message is rewritten as or, where the wanted text begins with ~, a part of what is said instead.
func (a asker) expect(readings map[string]string, recent ...string) {
	a.Helper()
	for message, want := range readings {
		got := describe(a.read(message, recent...))
		if part, loose := strings.CutPrefix(want, "~"); loose && !strings.Contains(got, part) || !loose && got != want {
			a.Errorf("%q\n got %s\nwant %s", message, got, want)
		}
	}
}

func TestAnEverydayWordIsNoName(t *testing.T) {
	alice(t).expect(map[string]string{
		"are all the gpus taken":        "free gpus",
		"will 72 ever run":              "why 72",
		"who's sharing c-0-03":          "node c-0-03 jobs",
		"which nodes have a100s":        "a100 nodes",
		"are any gpus free on weekdays": "~not how it usually is",
		"free gpus banana":              "~I cannot place “banana”",
		// These are shaped like names, or plainly given as one, so the answer says that there is none.
		"any b200s available?":    "free gpus b200",
		"is hop09 up":             "node hop09",
		"what is dave running":    `running jobs user "dave"`,
		"free gpus in fastlane":   "free gpus in fastlane",
		"what's bobs jobs doing?": "jobs user bob",
	})
}

func TestAWordThatNarrowsIsNeverDropped(t *testing.T) {
	alice(t).expect(map[string]string{
		"which nodes have omnipath":                      "~I am not sure how “omnipath” comes into it.",
		"jobs that have been running more than a day":    "~comes into it.",
		"which jobs are using 8 gpus":                    "~Do you mean one of these?",
		"can i grab a short v100 for 20 minutes":         "fit 1 v100 20minutes in short",
		"which partitions have h100s":                    "partitions type h100",
		"who's waiting for h100s":                        "pending jobs type h100",
		"who has the a100s and until when":               "running jobs type a100 by end",
		"no gpu needed, whats free":                      "free cpus",
		"can i get all 8 gpus on one juno node":          "fit 8 gpus on junogpu001 ; fit 8 gpus on junogpu002",
		"do you think 200 cores would start for 2h":      "fit 200 cpus 2h any nodes",
		"can i get 2 gpus with qos short":                "fit 2 gpus qos short",
		"could i run 4 cpus under the physics account":   "fit 4 cpus account physics",
		"would 1 h100 start in the deadline reservation": "fit 1 h100 reservation deadline",
		"61 62 63 status":                                "job 61 ; job 62 ; job 63",
		"everything except my jobs":                      "jobs except mine",
		"any failed jobs since yesterday?":               "failed jobs since yesterday",
		"who else is on the same node as my h100 job":    "node hop01 jobs",
		"how long is bob going to be on plain01":         "node plain01 jobs",
		"is the cfd job still running":                   "~There are 2 jobs",
	})
}

//nolint:misspell // they are meant
func TestTypos(t *testing.T) {
	alice(t).expect(map[string]string{
		"wy is job 79 pendng":                 "why 79",
		"how many procesors are availble now": "free cpus",
		"any maintainence coming up":          "maintenance",
		"any gpus to be had in shrot":         "free gpus in short",
		"is hop 01 busy":                      "node hop01",
	})
}

func TestJobsWithoutAnID(t *testing.T) {
	a := alice(t)
	a.expect(map[string]string{
		"when will my job start?":                "why 71 start",
		"why hasnt after-61 started":             "why 69",
		"why is bob's too-long job still queued": "why 72",
		"where is my h100 job":                   "where 68",
		"how is my last job doing":               "job 74",
		"when does my job on mixed01 end":        "job 65 end",
		"when does bob's array job end":          "job 76 end",
		"why did carol's job fail":               "job 73",
		"why did my job fail":                    "my failed jobs",
		"is my job done yet":                     "~You have 5 jobs that it could be. Which one? [61, wrap, running: job 61]",
		"why is my job run_42 pending":           "~I can see no job called run_42.",
		"how is my t4 job doing":                 "job 65",
	})
	rename := func(job *slurmstate.Job) { job.Name = "train" }
	a.Scene = a.WithJob(61, rename).WithJob(71, rename).WithJob(62, rename)
	a.expect(map[string]string{
		"how is train doing":            "You have 2 jobs called train. Which one? [61, running: job 61] [71, waiting: job 71]",
		"why is train still pending":    "why 71",
		"how is bob's train job doing":  "job 62",
		"i want to train on 2 h100s ok": "fit 2 h100",
	})
	a.Login = ""
	a.expect(map[string]string{"when will my job start": "my jobs"}) // which says how to tell who one is
}

func TestJobsThatHaveLeftTheQueue(t *testing.T) {
	a := alice(t)
	a.ended = []slurmstate.Job{{ID: slurmstate.JobID{Number: 90}, User: "alice", Name: "prep_data", State: slurmstate.JobFailed,
		Submitted: a.Now().Add(time.Second), Ends: a.Now().Add(-time.Hour)}} // made up
	a.expect(map[string]string{
		"what happened to my last job": "job 90",
		"why did my job crash":         "job 90",
		"did prep_data finish":         "job 90",
		"is my job done yet":           "~You have 5 jobs",
	})
}

func TestTheFactThatWasAsked(t *testing.T) {
	alice(t).expect(map[string]string{
		"how much time does 61 have left":                        "job 61 end",
		"how long has 62 been going":                             "job 62 elapsed",
		"who owns 66 anyway":                                     "job 66 owner",
		"When is job 71 expected to begin?":                      "why 71 start",
		"how are the cpus of 61 split across the nodes":          "where 61 cpus",
		"how much ram does hop01 have in it":                     "node hop01 memory",
		"how many gpus am i using":                               "my running jobs",
		"which jobs finish in the next few hours?":               "running jobs by end",
		"will 61 finish before the maintenance?":                 "job 61 end ; maintenance",
		"when does bob's job on plain01 end":                     "job 66 end",
		"can i use an h100 in the short partition?":              "free gpus h100 in short",
		"how many cpus and how much memory did i request for 71": "where 71",
		"is there a bigger gpu free than the v100?":              "free gpus vram except v100",
		"did any of my jobs crash":                               "my failed jobs",
	})
}

func TestNegationIsNeverDropped(t *testing.T) {
	alice(t).expect(map[string]string{
		"anything free that isn't a v100":                     "free gpus except v100",
		"free gpus but not the old v100s":                     "free gpus except v100",
		"everything except hop01, what gpus are free":         "free gpus except hop01",
		"any non-v100 gpus free?":                             "free gpus except v100",
		"i want any free gpu but not a t4 or a v100":          "free gpus except t4, v100",
		"can i get 2 gpus somewhere other than hop01":         "fit 2 gpus except hop01",
		"which nodes are not idle":                            "nodes except idle",
		"which nodes have no gpus":                            "nodes except gpus",
		"which of my jobs are not running yet":                "my pending jobs",
		"show me the jobs of everyone except bob":             "jobs except bob",
		"is an a100 or an h100 free":                          "free gpus a100 or h100",
		"are there really no h100s left":                      "free gpus h100",
		"why cant i use hop02":                                "node hop02",
		"who is using the most gpus that are not h100 anyway": "~I cannot leave out “h100” there.",
	})
}

func TestRequests(t *testing.T) {
	alice(t).expect(map[string]string{
		"can i get a couple of h100s overnight, like 10h":                    "fit 2 h100 10h",
		"could i fit 2TB of ram anywhere":                                    "fit 2TB ram",
		"would 64 mpi ranks fit right now":                                   "fit 64 tasks",
		"can i run 4 tasks with 8 cores each for two hours":                  "fit 4 tasks 8 cpus per task 2hours",
		"can i get 2 nodes with 4 gpus each please":                          "fit 2 nodes 4 gpus",
		"i need 8 gpus spread over 2 nodes, is there room":                   "fit 8 gpus across 2 nodes",
		"i need 6 gpus, they dont have to be on the same node":               "fit 6 gpus any nodes",
		"could i possibly get 8 gpus on 2 nodes":                             "~Is that 8 GPUs in all, or on each node?",
		"my model doesnt fit on one card, can i get 2 h100 on the same node": "fit 2 h100",
		"i need 4 gpus on the same node, 24gb is enough":                     "~Is 24gb each GPU's memory, or RAM?",
		"would this script run":                                              "~What does the job need?",
		"can i get 4 gpus tomorrow":                                          "~not at another time",
		"can i start 3 jobs with 2 gpus each":                                "~I am not sure how “3” comes into it.",
		"do you reckon sbatch -p gpu --gres=gpu:2 would go through":          "fit sbatch --partition=gpu --gres=gpu:2",
	})
}

func TestGPUMemoryIsApartFromRAM(t *testing.T) {
	alice(t).expect(map[string]string{
		"i need a gpu with at least 40gb of memory":          "free gpus with 40gb vram",
		"are there any 80gb cards free":                      "free gpus with 80gb vram",
		"could i get 2 gpus with 40gb of vram and 100gb ram": "fit 2 gpus 40gb vram 100gb ram",
		"could i get 1 gpu, 8 cpus and 32gb memory":          "fit 1 gpu 8 cpus 32gb ram",
		"could i get 2 a100s with 500gb":                     "fit 2 a100 500gb ram",
		"2 a100 with 64gb memory for 4 hours":                "~Is 64gb each GPU's memory, or RAM?",
		"need an 80 gig card, is one free":                   "free gpus with 80gig vram",
		"could i get 2 a100s with 64G for 4 hours":           "fit 2 a100 64G ram 4hours",
		"how much memory do the t4s have":                    "free gpus t4 vram",
	})
}

func TestTwoQuestions(t *testing.T) {
	alice(t).expect(map[string]string{
		"why are 69 and 72 pending":                                 "why 69 ; why 72",
		"any h100s free? and who has the a100s?":                    "free gpus h100 ; top gpus a100",
		"who is using the v100s and are there any left":             "top gpus v100 ; free gpus v100",
		"where is 61 running and when does it end":                  "where 61 ; job 61 end",
		"why is my job pending and when will it start":              "why 71",
		"hi! my deadline is close. are there any free gpus? thanks": "free gpus",
		"how are 61, 62, 63 and 64 doing":                           "~I answer 3 questions at a time.",
	})
}

func TestItIsWhatWasLastAskedAbout(t *testing.T) {
	a := alice(t)
	a.expect(map[string]string{
		"how much time does it have left":     "job 62 end",
		"who is on that node":                 "node hop01 jobs",
		"cancel it":                           "~scancel 62",
		"what about 63":                       "where 63",
		"is it possible to get a free h100":   "free gpus h100",
		"when will my job start":              "why 71 start",
		"is it a good time to submit":         "status",
		"is my job done and where did it run": "~You have 5 jobs that it could be.",
	}, "where 62", "node hop01")
	a.expect(map[string]string{"is it free": "node hop01", "where is that job running": "where 62"}, "node hop01", "where 62")
	a.expect(map[string]string{
		"what about h100":                 "fit 2 h100 8h",
		"and with 32 cores?":              "fit 32 cpus 2 a100 8h",
		"how about 4":                     "fit 4 a100 8h",
		"and in short?":                   "fit 2 a100 8h in short",
		"notify me when that is possible": "~[Yes, watch 2 a100 8h: watch 2 a100 8h]",
	}, "fit 2 a100 8h")
	a.expect(map[string]string{"is that node free": "~Which node?", "how long does it have left": "~Which one?"})
}

func TestPastesWithWordsAround(t *testing.T) {
	const row = "69 cpu after-61 bob PD 0:00 1 (Dependency)"
	alice(t).expect(map[string]string{
		"squeue --me":                   "my jobs",
		row:                             "why 69",
		row + "\nwhen will this start?": "why 69 start",
		"Submitted batch job 61\nping me when it is done": "~[Yes, watch job 61: watch job 61]",
	})
}

func TestWhatIsNoQuestionGetsOneLine(t *testing.T) {
	alice(t).expect(map[string]string{
		"thanks a lot!":                         "~You're welcome.",
		"good morning":                          "~Hello.",
		"i forgot my cluster password":          "I can't help with that: I know only Slurm's GPUs, nodes, queue and jobs.",
		"how do i install pytorch with cuda 12": "I can't help with that: I know only Slurm's GPUs, nodes, queue and jobs.",
		"please kill my h100 job":               "I only read Slurm, and never change it. On the cluster, run scancel 68.",
		"can you release job 70":                "~scontrol release 70",
		"resume hop02":                          "~scontrol update nodename=hop02 state=resume",
		strings.Repeat("so ", 121):              "~a question can have 120 words",
	})
}

func TestWhatChangesStateIsStrictOrConfirmed(t *testing.T) {
	a := alice(t)
	if parts := a.read("how do i unwatch all"); parts[0].Instead == nil && parts[0].Request.Kind().Name == "unwatch" {
		t.Error("a question ends all watches")
	}
	for message, command := range map[string]string{
		"wacth 4 a100": "watch 4 a100",
		"could you ping me whenever 2 h100s open up":   "watch 2 h100",
		"let me know when my h100 job is finished":     "watch job 68",
		"please stop notifying me about job 61":        "unwatch job 61",
		"by the way my username on the cluster is bob": "i am bob",
	} {
		a.expect(map[string]string{message: fmt.Sprintf("~: %s]", command), command: command})
	}
}

// In that capture alice has jobs under physics and under biology.
func TestLimitsInOwnWords(t *testing.T) {
	a := alice(t)
	a.Snapshot = fixture.Limits(t)
	a.expect(map[string]string{
		"how many gpus am i allowed to use": "my limits gpus",
		"when does our allocation reset":    "my limits budget",
		"whats my fairshare":                "my priority",
		"are there any matlab licenses":     "licenses matlab",
		"who in my group is using the cpus": "top cpus account physics ; top cpus account biology",
	})
}

func TestATwistIsNotAnsweredAsIfItWereNotThere(t *testing.T) {
	alice(t).expect(map[string]string{
		"how many gpus were free yesterday":         "~not for the past",
		"who was on hop01 last week":                "~not for the past",
		"how busy is it usually on mondays":         "~not how it usually is",
		"how many gpus will be free at 5pm":         "~not at another time",
		"would 79 start if it asked for fewer gpus": "~what a change would do",
		"who uses the least":                        "~how “least” comes into it",
		"who has the most pending jobs":             "~Do you mean one of these?",
		"what depends on 61":                        "~[Which jobs wait?: pending jobs]",
		"pending jobs yesterday":                    "~Do you mean one of these?",
		"send me a summary every morning":           "~An admin can schedule one",
		"biggest job right now":                     "~Do you mean one of these?",
		"summary yesterday":                         "~Do you mean one of these?",
		"jobs submitted today":                      "~Do you mean one of these?",
		"i need 2 h100 and 2 a100 together":         "~Do you mean one of these?",
		// The same words, where they change nothing.
		"hop02 was down yesterday, is it back": "node hop02",
		"do you know if 79 will start":         "why 79",
		"what does 69 depend on":               "why 69",
		"is slurm scheduling normally":         "status",
	})
}

func TestSlurmsWordsAreExplained(t *testing.T) {
	alice(t).expect(map[string]string{
		"what does CG mean":           "~CG is completing",
		"what does PD mean in squeue": "~PD is pending",
		"what is a partition?":        "~A partition is a set of nodes",
		"whats my qos":                "my limits accounts",
	})
}

func TestThePastInOwnWords(t *testing.T) {
	alice(t).expect(map[string]string{
		"what did bob run yesterday":                    "ran jobs user bob yesterday",
		"which of my jobs crashed on 3 november 2025":   "my failed jobs 2025-11-03",
		"how many gpu hours did i burn last month":      "my usage last month",
		"how much did bob use last week":                "usage user bob last week",
		"who used the most gpu hours this year":         "usage this year by user",
		"how many of my jobs timed out this month":      "my timed-out jobs this month",
		"which of my jobs ran out of memory last month": "my out-of-memory jobs last month",
		"compare my usage in november and december":     "~how “december” comes into it",
		"job history":                                    "my ran jobs 24h",
		"how long has 79 been waiting":                   "job 79 elapsed",
		"how do the hours split across the partitions":   "usage by partition",
		"where did 73 write its output":                  "job 73 log",
		"print the last lines of the log of 73":          "~I never open one. I can tell where it is. [Where is job 73's log?: job 73 log]",
		"did 73 really need all the memory it asked for": "job 73 efficiency",
	})
}

func TestWaitsInOwnWords(t *testing.T) {
	alice(t).expect(map[string]string{
		"roughly how long would 4 h100s for 8 hours take to start": "how long for 4 h100 8hours",
		"can i get 4 h100s without waiting":                        "fit 4 h100",
		"how long can i run 4 v100":                                "~my limits walltime",
		"which partition has the shortest wait these days":         "waits",
	})
	alice(t).expect(map[string]string{"and how long would that wait": "how long for 4 h100 8h"}, "fit 4 h100 8h")
}

func TestIdleGPUsInOwnWords(t *testing.T) {
	alice(t).expect(map[string]string{
		"is somebody holding h100s without using them": "wasted gpus h100",
		"have i left a gpu doing nothing":              "my wasted gpus",
		"is 61 really using its gpus":                  "~that takes prometheus in my config. [How are job 61 and its GPUs doing?: job 61]",
		"are there any idle gpus just now":             "free gpus",
	})
}

func TestSettingUpAChannelIsConfirmed(t *testing.T) {
	alice(t).expect(map[string]string{
		"delete alert chat-5":                               "~[Yes, remove chat-5: remove chat-5]",
		"stop the summary":                                  "~[What is set up?: alerts]",
		"put a board here":                                  "~: board here]",
		"post a summary here every weekday at 9am":          "~: summary here every weekday at 9am]",
		"tell this channel when a node goes down":           "~: alert here when nodes down]",
		"could you stop the alerts about hop01 for 2 hours": "~: mute node hop01 2hours]",
		"what is muted":                                     "alerts",
		"show the queue for the whole cluster":              "jobs everywhere",
	})
}

func TestALikeSubjectIsNotTheQuestion(t *testing.T) {
	alice(t).expect(map[string]string{
		"why do bob's jobs run and mine not":                  "why 71",
		"msg me 1h before 61 hits its walltime":               "~watch",
		"how much will job 61 cost":                           "~Do you mean one of these?",
		"default memory per cpu":                              "~Do you mean one of these?",
		"would my job start sooner with 4 gpus instead of 62": "~[How long would 4 gpus wait?: how long for 4 gpus]",
		"did any of my jobs hit the time limit this month":    "my timed-out jobs this month",
		"memory requested by 62":                              "where 62 memory",
		"where am i in the queue":                             "why 71",
		"next gpu to free up":                                 "running jobs with gpus by end",
		"what's the biggest gpu available just now":           "free gpus vram",
	})
}
