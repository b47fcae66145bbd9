package bot_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/ask/help"
	"slurmbot/bot/internal/ask/jobs"
	"slurmbot/bot/internal/ask/nodes"
	"slurmbot/bot/internal/ask/past"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/link"
	"slurmbot/bot/internal/ownwords"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/summary"
	"slurmbot/slurmstate"
)

const day = 24 * time.Hour

type want = slurmstate.Want

// vocabulary is made up: the lab's names, with a few awkward ones added.
func vocabulary() grammar.Vocabulary {
	node := func(name, gpuType string, features ...string) slurmstate.Node {
		return slurmstate.Node{Name: name, Features: features, GPUs: []slurmstate.NodeGPUs{{Type: gpuType, Total: 4}}}
	}
	snapshot := slurmstate.NewSnapshot(slurmstate.Contents{
		Nodes: []slurmstate.Node{
			{Name: "c-0-02"}, {Name: "c-0-03"}, node("hop01", "h100", "nvlink"), node("hop02", "h100"),
			node("mixed01", "nvidia_a100_80gb_pcie"), node("junogpu001", "v100"), node("game1", "3090"), node("m1", "1g.10gb"),
		},
		HasPartitions: true,
		Partitions:    []slurmstate.Partition{{Name: "gpu"}, {Name: "cpu"}, {Name: "short"}},
		Queue:         slurmstate.NewQueue(slurmstate.QueueContents{Jobs: []slurmstate.Job{{User: "alice"}, {User: "bob"}}}),
	})
	return grammar.Vocabulary{{Name: "lab", Snapshot: snapshot}, {Name: "far"}}
}

func id(text string) slurmstate.JobID {
	parsed, err := slurmstate.ParseJobID(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func perNode(gib slurmstate.MiB) slurmstate.Memory { return slurmstate.Memory{PerNode: gib * 1024} }

// asRead compares only what words can say.
var asRead = cmp.Options{
	cmpopts.IgnoreTypes(&question.List{}, alert.Keeper(nil)),
	cmpopts.IgnoreFields(question.Parsed{}, "Terse", "Guessed", "Corrected"),
	cmpopts.IgnoreFields(capacity.Fit{}, "Pasted"), // options and words are held to be one request
	cmp.Comparer(func(a, b *condition.Subject) bool { return a == b }),
}

func watch(when condition.Condition) alert.Watch { return alert.Watch{Condition: &when} }

func nodesBy(filter nodes.Filter) nodes.Nodes { return nodes.Nodes{Filter: filter} }

var lastMonth = slurmstate.During(slurmstate.Span{Unit: slurmstate.UnitMonth, Back: 1})

var phrasings = []struct {
	question question.Request
	texts    []string
}{
	{capacity.FreeGPUs{}, []string{"free gpus", "FREE GPUS!", "gpus", "free", "gpu free?", "Are there any free GPUs right now?", "idle gpus",
		"what GPUs are available", "how many gpus are free", "fre gpus", "free gpsu", "availablr gpus", "`free gpus`",
		"free\u00a0gpus", "hi, any spare cards please?", "which nodes have free gpus", "when will gpus be free", "what’s free?",
		"can you tell me if any gpus are free"}},
	{capacity.FreeGPUs{GPUType: "a100"}, []string{"free a100", "free A100s", "a100 free?", "a100", "any a100 gpus available", "free gpus a100",
		"free gpus type a100"}},
	{capacity.FreeGPUs{GPUType: "b200"}, []string{"free b200"}},
	{capacity.FreeGPUs{GPUType: "a10"}, []string{"free a10"}},
	{capacity.FreeGPUs{GPUType: "3090"}, []string{"free 3090", "free gpus type 3090"}},
	{capacity.FreeGPUs{GPUType: "1g.10gb"}, []string{"free 1g.10gb"}},
	{capacity.FreeGPUs{Partition: "short"}, []string{"free gpus short", "free gpus in short", "free gpus in the short partition",
		"free gpus partition short", "free gpus on short"}},
	{capacity.FreeGPUs{Partition: "gpu"}, []string{"free gpus gpu", "free gpus in gpu", "free gpus on the gpu partition"}},
	{capacity.FreeGPUs{GPUType: "v100", Partition: "gpu"}, []string{"free gpus v100 gpu", "free v100 in gpu"}},
	{capacity.FreeGPUs{GPUType: "v100", Partition: "nope"}, []string{"free gpus v100 nope"}},
	{capacity.StrandedGPUs{}, []string{"stranded gpus", "why are gpus stranded?", "strandd gpus"}},
	{capacity.FreeCPUs{}, []string{"free cpus", "idle cores", "how many CPUs are free?"}},
	{capacity.FreeCPUs{RAMFirst: true}, []string{"free memory"}},
	{capacity.FreeCPUs{Partition: "gpu"}, []string{"free cpus gpu", "free cpus in gpu"}},

	{capacity.Fit{Want: want{GPUs: 4, GPUType: "a100"}}, []string{"fit 4 a100", "fit 4xA100", "4xA100", "can I get 4 a100s?", "fit a100 x4",
		"fit four a100 gpus", "fit 4 x a100", "fit a100:4", "are there 4 free a100?", "fit --gres=gpu:a100:4", "fti 4 a100",
		"fit —gres=gpu:A100:4", "fit 4 gpus a100", "I need 4× A100", "fit --gpus-per-node a100:4"}},
	{capacity.Fit{Want: want{GPUs: 4, GPUType: "a100", CPUs: 32, Memory: perNode(200), Time: 8 * time.Hour}}, []string{
		"fit 4 a100 32 cpus 200G 8h", "fit 8h 200g 32 cores 4 a100", "can i run 4 a100, 32 cpus and 200 GB of RAM for 8 hours?",
		"sbatch --gres=gpu:a100:4 -c 32 --mem=200G -t 8:00:00 -J 'my job' -o out.txt",
		"#!/bin/bash\n#SBATCH --gres=gpu:a100:4\n#SBATCH -n1 -c32\n#SBATCH --mem 204800 --time=480"}},
	{capacity.Fit{Want: want{Nodes: 2, GPUs: 4, GPUType: "h100"}}, []string{"can I get 2 nodes with 4 h100 each?", "fit 4 h100 on 2 nodes",
		"fit -N 2 --gres=gpu:h100:4", "fit 2 nodes 4 h100 per node"}},
	{capacity.Fit{Want: want{GPUs: 1, Time: 36 * time.Hour}}, []string{"fit 1 gpu 1-12:00:00", "fit a gpu for 1.5d", "fit 1 gpu 1d 12h", "fit gpu 1d12h"}},
	{capacity.Fit{Want: want{GPUs: 2, GPUType: "3090", Time: 2 * day}}, []string{"fit 2 3090 2d"}},
	{capacity.Fit{Want: want{CPUs: 2, Time: 30 * time.Minute}}, []string{"fit 2 cpus 30m", "FIT 2 CPUS 30M", "fit cpus=2 30 min"}},
	{capacity.Fit{Want: want{CPUs: 2, Memory: slurmstate.Memory{PerNode: 500}}}, []string{"fit 2 cpus 500M", "fit 2 cpus 500m memory", "fit 2cpus 500mb"}},
	{capacity.Fit{Want: want{GPUs: 1, GPUType: "h100", Partition: "gpu", Features: []string{"nvlink"}, RequiredNodes: []string{"hop01"}}},
		[]string{"fit 1 h100 nvlink in gpu on hop01", "fit -p gpu -C nvlink -w hop01 --gres=gpu:h100"}},
	{capacity.Fit{Want: want{Tasks: 26, GPUs: 4}}, []string{"fit -n 26 --gres=gpu:4", "fit 26 tasks 4 gpus"}},
	{capacity.Fit{Want: want{Nodes: 2, CPUs: 8, TasksPerNode: 4, GPUs: 4}}, []string{"fit -n 8 --ntasks-per-node=4 -c 2 --gpus-per-task=1"}},
	{capacity.Fit{Want: want{GPUs: 1, QOS: "high", Unjudged: []string{"--switches=1", "run.sh"}}}, []string{"sbatch -q high --switches=1 --gres=gpu run.sh"}},
	{capacity.Fit{Want: want{GPUs: 2, GPUType: "a100", Account: "physics", QOS: "short"}}, []string{
		"fit 2 a100 account physics qos short", "fit 2 a100 under account physics with QOS short", "fit -A physics -q short --gres=gpu:a100:2",
		"fit qos short 2 a100 with the physics account"}},
	{capacity.Fit{Want: want{CPUs: 4, Account: "1234", QOS: "free"}}, []string{"fit account 1234 4 cpus qos free"}},
	{capacity.Fit{Want: want{GPUs: 1, Reservation: "maint"}}, []string{"fit 1 gpu reservation maint", "fit 1 gpu in reservation maint", "fit --reservation maint --gres=gpu"}},
	{capacity.Fit{Want: want{CPUs: 4, Licenses: []slurmstate.LicenseCount{{Name: "matlab", Count: 2}}}}, []string{
		"fit 4 cpus license matlab:2", "fit 4 cpus 2 matlab licenses", "fit 2 matlab licences and 4 cpus", "fit -c 4 -L matlab:2"}},
	{capacity.Fit{Want: want{CPUs: 4, Licenses: []slurmstate.LicenseCount{{Name: "ansys@db", Count: 1}}}}, []string{
		"fit license ansys@db 4 cpus", "fit 4 cpus with an ansys@db license", "fit -c 4 --licenses=ansys@db"}},
	{capacity.Fit{Want: want{CPUs: 4, Array: "0-9%2"}}, []string{"fit -c 4 --array=0-9%2"}},
	{capacity.Fit{Want: want{CPUs: 4, Unjudged: []string{"--array=1-5000", "--qos=a,b", "--licenses=a|b"}}}, []string{"fit -c 4 -a 1-5000 -q a,b -L a|b"}},
	{capacity.Fit{Want: want{Nodes: 1, Exclusive: true}}, []string{"fit 1 whole node", "fit -N1 --exclusive"}},

	{jobs.Where{Job: id("61")}, []string{"where is job 61", "where 61", "Where's #61?", "where is my job 61 running", "wher is job 61",
		"job 61 where", "which node is job 61 on", "where is jbo 61"}},
	{jobs.Where{Job: id("61"), Fact: jobs.GPUs}, []string{"where 61 gpus", "which gpus does job 61 use"}},
	{jobs.Where{Job: id("76_3")}, []string{"where is 76_3"}},
	{jobs.Where{Job: id("74+0")}, []string{"where is job 74+0"}},
	{jobs.Why{Job: id("79")}, []string{"why 79", "why is job 79 pending?", "why isn't my job 79 running",
		"why hasn’t 79 started yet", "wyh 79"}},
	{jobs.Why{Job: id("79"), Fact: jobs.Start}, []string{"why 79 start", "when will 79 start", "eta 79"}},
	{jobs.Job{Job: id("73"), Fact: jobs.End}, []string{"job 73 end", "when will job 73 end"}},
	{jobs.Job{Job: id("73")}, []string{"job 73", "73", "#73", "status of job 73", "what happened to job 73?", "is 73 done?",
		"why did job 73 fail", "jib 73"}},
	{jobs.Job{Job: id("76")}, []string{"job 76_[2-9]"}},
	{jobs.Processes{Job: id("61")}, []string{"processes 61", "ps 61", "show the processes of job 61"}},

	{jobs.Jobs{}, []string{"jobs", "queue", "squeue", "show all jobs"}},
	{jobs.Jobs{Mine: true}, []string{"my jobs", "mine", "how are my jobs doing?", "my job", "where are my jobs"}},
	{jobs.Jobs{User: "bob"}, []string{"jobs bob", "Bob’s jobs", "jobs of user bob", "bob", "queue bob"}},
	{jobs.Jobs{User: "bob", Running: true}, []string{"what gpus are used by bob", "bob's gpus"}},
	{capacity.Fit{Want: want{Nodes: 2, CPUs: 4}}, []string{"fit nodes=2 cpus=4"}},
	{alert.Unwatch{MyJobs: true}, []string{"unwatch my jobs"}},
	{jobs.Jobs{User: "fred"}, []string{"jobs fred"}},
	{jobs.Jobs{User: "will"}, []string{"jobs “will”"}},
	{jobs.Jobs{Partition: "gpu"}, []string{"queue gpu", "jobs in gpu", "what's in the gpu queue"}},
	{jobs.Jobs{Waiting: true}, []string{"pending", "waiting jobs", "jobs pendng", "who is waiting"}},
	{jobs.Jobs{Running: true, Account: "physics"}, []string{"running jobs account physics"}},

	{nodes.Node{Names: []string{"c-0-02"}}, []string{"node c-0-02", "c-0-02", "C-0-02?", "who is on c-0-02", "what is c-0-02 doing",
		"node c-0-02.example.org", "nod c-0-02", "why is c-0-02 down"}},
	{nodes.Node{Names: []string{"c-0-02"}, About: []nodes.Aspect{nodes.AboutJobs}}, []string{"jobs on c-0-02"}},
	{nodes.Node{Names: []string{"c-0-02"}, About: []nodes.Aspect{nodes.AboutGPUs}}, []string{"free gpus on c-0-02"}},
	{nodes.Node{Names: []string{"c-0-02", "c-0-03"}}, []string{"node c-0-[02-03]", "node c-0-02,c-0-03", "c-0-02 and c-0-03", "c-0-[02,03]"}},
	{nodes.Node{Names: []string{"c-0-20"}}, []string{"node c-0-20"}},
	{nodes.Nodes{}, []string{"nodes", "pestat", "list all nodes", "nodse"}},
	{nodesBy(nodes.Filter{Partition: "gpu"}), []string{"nodes in gpu", "nodes partition gpu"}},
	{nodesBy(nodes.Filter{GPUs: true}), []string{"gpu nodes"}},
	{nodesBy(nodes.Filter{GPUs: true, GPUTypes: []string{"a100"}}), []string{"a100 nodes"}},
	{nodesBy(nodes.Filter{User: "bob"}), []string{"nodes user bob", "bob's nodes"}},
	{nodesBy(nodes.Filter{Mine: true}), []string{"my nodes"}},
	{nodesBy(nodes.Filter{Group: "g", Account: "a1", QOS: "high", Reservation: "r"}), []string{"nodes group g account a1 qos high reservation r"}},
	{nodesBy(nodes.Filter{Names: []string{"hop01", "hop02"}}), []string{"nodes hop[01-02]"}},
	{nodesBy(nodes.Filter{Jobs: []slurmstate.JobID{id("61"), id("62")}}), []string{"nodes job 61 62"}},
	{nodesBy(nodes.Filter{States: []slurmstate.NodeFlag{slurmstate.NodeIdle}}), []string{"idle nodes"}},
	{nodesBy(nodes.Filter{States: []slurmstate.NodeFlag{slurmstate.NodeDown}}), []string{"down nodes", "nodes dwon"}},
	{nodesBy(nodes.Filter{Flagged: true}), []string{"flagged nodes"}},
	{nodesBy(nodes.Filter{Red: true}), []string{"red nodes"}},
	{nodesBy(nodes.Filter{InService: true}), []string{"nodes up"}},
	{nodesBy(nodes.Filter{Feature: "nvlink"}), []string{"nodes feature nvlink", "NVLink nodes"}},
	{nodesBy(nodes.Filter{MemoryBelow: 8192}), []string{"nodes memory below 8G", "nodes with free memory < 8g"}},
	{nodes.Nodes{Columns: []nodes.JobColumn{nodes.ColumnGPUs, nodes.ColumnName, nodes.ColumnEnd}}, []string{"nodes with gpus, names and end"}},
	{nodes.Nodes{Details: true}, []string{"nodes in detail", "nodes with memory"}},
	{nodes.Problems{}, []string{"problems", "anything wrong?", "problms"}},
	{nodes.Problems{Filter: nodes.Filter{Red: true}}, []string{"red problems"}},
	{nodes.Problems{OutOfService: true}, []string{"what's down", "down", "which nodes are down?"}},

	{capacity.Partitions{}, []string{"partitions", "queues", "partitons"}},
	{capacity.Partitions{Name: "gpu"}, []string{"partition gpu", "the gpu partition", "partitions gpu"}},
	{capacity.Partitions{Name: "short"}, []string{"short"}},
	{capacity.Reservations{}, []string{"reservations", "any upcoming reservations?"}},
	{capacity.Reservations{MaintenanceOnly: true}, []string{"maintenance", "when is the next maintenance?"}},
	{capacity.Status{}, []string{"status", "how busy is the cluster?", "cluster status", "statsu"}},
	{jobs.Top{By: facts.ByUser}, []string{"top", "who has the gpus", "who’s using the GPUs?", "top users"}},
	{jobs.Top{By: facts.ByAccount, CPUs: true}, []string{"top accounts by cpus"}},
	{jobs.Top{By: facts.ByUser, GPUType: "h100"}, []string{"who has the h100s"}},
	{past.Usage{UsageQuery: facts.UsageQuery{Period: slurmstate.Last(7 * day), By: facts.ByUser}}, []string{"usage", "usage 7d by user", "gpu usage past week"}},
	{past.Usage{UsageQuery: facts.UsageQuery{Period: slurmstate.Last(30 * day), By: facts.ByType}}, []string{"usage 30d by type", "usage by gpu type for 30 days"}},
	{past.Usage{UsageQuery: facts.UsageQuery{Period: lastMonth, By: facts.ByQOS, Mine: true}}, []string{"my usage last month by qos", "my usage by qos for last month"}},
	{past.Usage{UsageQuery: facts.UsageQuery{Period: lastMonth, By: facts.ByPartition, Login: "bob"}},
		[]string{"usage bob by partition last month", "usage by partition for bob last month", "last month's usage by partition user bob"}},
	{past.Usage{UsageQuery: facts.UsageQuery{Period: lastMonth, By: facts.ByAccount, Account: "physics"}}, []string{"usage by account account physics last month"}},
	{jobs.Jobs{User: "bob", Ended: jobs.Ran, Period: lastMonth}, []string{"jobs bob last month", "bob's jobs last month", "jobs bob ran last month"}},
	{jobs.Jobs{Account: "physics", Ended: jobs.Failed, Period: lastMonth}, []string{"failed jobs account physics last month"}},
	{jobs.Jobs{Mine: true, Ended: jobs.Ran, Period: slurmstate.Last(7 * day)}, []string{"my jobs last 7 days", "my ran jobs 7d"}},
	{jobs.Jobs{Mine: true, Period: slurmstate.Last(7 * day)}, []string{"my jobs 7d"}},
	{past.Chart{TrendQuery: facts.TrendQuery{Period: slurmstate.Last(day)}}, []string{"chart gpus 24h", "chart", "plot gpu usage"}},
	{past.Chart{TrendQuery: facts.TrendQuery{Period: slurmstate.Last(7 * day), CPUs: true}}, []string{"chart cpus 7d"}},
	{summary.Summary{}, []string{"summary"}},

	{watch(condition.Condition{Subject: condition.RequestFits, Want: want{GPUs: 4, GPUType: "a100"}}), []string{"watch 4 a100",
		"ping me when 4 a100 are free", "let me know when I can get 4xA100", "watch fit 4 a100"}},
	{watch(condition.Condition{Subject: condition.RequestFits, Want: want{GPUs: 2, Filter: slurmstate.Filter{Except: []string{"v100", "hop01"}}}}),
		[]string{"watch 2 gpus except v100, hop01"}},
	{watch(condition.Condition{Subject: condition.FreeGPUCount, Count: 1, Filter: slurmstate.Filter{GPUMemory: 80 << 10, Except: []string{"hop01"}}}),
		[]string{"watch free gpus with 80gb except hop01", "watch gpus 80G vram except hop01 >= 1"}},
	{watch(condition.Condition{Subject: condition.FreeGPUCount, GPUType: "v100", Count: 8}), []string{"watch free v100 >= 8", "watch free v100>7",
		"tell me when at least 8 v100 are free", "watch free v100 ≥ 8"}},
	{watch(condition.Condition{Subject: condition.FreeGPUCount, GPUType: "h100", Count: 1}), []string{"watch h100", "notify me when an h100 is free"}},
	{watch(condition.Condition{Subject: condition.PendingCount, Count: 9, AtMost: true}), []string{"watch pending jobs < 10"}},
	{watch(condition.Condition{Subject: condition.NodesDown, Count: 1}), []string{"watch nodes down"}},
	{alert.Watch{Job: id("61")}, []string{"watch job 61", "watch 61", "tell me when job 61 ends", "ping me when #61 starts"}},
	{alert.Watch{MyJobs: true}, []string{"watch my jobs"}},
	{alert.Watch{Nodes: []string{"hop02"}}, []string{"watch node hop02", "tell me when hop02 is back"}},
	{alert.Watches{}, []string{"watches", "my watches", "what am I watching?"}},
	{alert.Unwatch{Number: 3}, []string{"unwatch 3", "cancel watch 3", "unwatch #3"}},
	{alert.Unwatch{Job: id("61")}, []string{"unwatch job 61", "stop watching job 61"}},
	{alert.Unwatch{All: true}, []string{"unwatch all", "remove my watches"}},
	{alert.Unwatch{}, []string{"unwatch"}},
	{alert.Alerts{}, []string{"alerts"}},
	{alert.Mute{Rule: "v100s-free", For: 2 * time.Hour}, []string{"mute v100s-free 2h", "snooze v100s-free for 2 hours"}},
	{alert.Mute{Rule: "down", For: time.Hour}, []string{"mute down"}},
	{alert.Unmute{Rule: "v100s-free"}, []string{"unmute v100s-free"}},
	{alert.Unmute{}, []string{"unmute", "unmute all"}},
	{link.Link{Login: "alice"}, []string{"i am alice"}},
	{link.Link{Login: "alice", Casual: true}, []string{"I’m alice."}},
	{link.Link{Login: "alice", Confirmed: true}, []string{"i am alice anyway"}},
	{link.Link{Login: "top"}, []string{"i am top"}},
	{link.Link{}, []string{"whoami", "Who am I?"}},
	{link.Unlink{}, []string{"forget me"}},
	{help.Help{}, []string{"help", "", "?", "hello", "what can you do?", "--help", "hlep"}},
	{help.Help{Topic: "fit"}, []string{"help fit"}},
}

// refusals maps what must not be understood to a part of what the asker is told.
var refusals = map[string]string{
	"cancel job 61":                "only read",
	"scancel 61":                   "only read",
	"please kill 61":               "only read",
	"submit my job":                "only read",
	"drain hop01":                  "only read",
	"release 70":                   "only read",
	"banana":                       "understand",
	"free gpus a100 short banana":  "banana",
	"where is job":                 "Which job",
	"where is job abc":             "Which job",
	"why":                          "Which job",
	"job 61 62":                    "one job at a time",
	"job 61 banana":                "banana",
	"job 99999999999":              "99999999999",
	"fit":                          "Say what you need",
	"fit 0 gpus":                   "not a number",
	"fit 4 a100 2 h100":            "“2”",
	"fit 4 a100 8h 4h":             "4h",
	"fit 4 a100 tomorrow":          "tomorrow",
	"fit 4 gpus --gres=gpu:2":      "both",
	"fit --mem=lots":               "--mem=lots",
	"fit --time=soon":              "--time=soon",
	"node c-0-[03-02]":             "list of nodes",
	"node n[1-99999999]":           "limit",
	"summary in short":             "short",
	"watch":                        "look out for",
	"watch free gpus >= 0":         "always",
	"mute":                         "Which rule",
	"usage by colour":              "colour",
	"top 5":                        "“5”",
	strings.Repeat("gpus ", 1_000): "too long",
}

func TestPhrasings(t *testing.T) {
	known := vocabulary()
	for _, row := range phrasings {
		for _, text := range row.texts {
			request, err := questions.Parse(text, known)
			if err != nil {
				t.Errorf("%q: %v", text, err)
			} else if !cmp.Equal(row.question, request.Request, asRead) {
				t.Errorf("%q:\n got %T%+[2]v\nwant %T%+[3]v", text, request.Request, row.question)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, told := range refusals {
		request, err := questions.Parse(text, vocabulary())
		if explained, ok := errors.AsType[*grammar.Error](err); !ok || !strings.Contains(explained.Error(), told) {
			t.Errorf("%.40q: got %T%+[2]v and error %v; want an error with %q", text, request.Request, err, told)
		}
	}
}

func TestClusterAndPage(t *testing.T) {
	for text, wanted := range map[string]question.Parsed{
		"i am alice on far":                  {Request: link.Link{Login: "alice"}, Cluster: "far"},
		"whoami on far":                      {Request: link.Link{}, Cluster: "far"},
		"srun -c 2 a.out -n 9 on far page 2": {Request: capacity.Fit{Want: want{CPUs: 2}}, Cluster: "far", Page: 1},
		"free gpus on far":                   {Request: capacity.FreeGPUs{}, Cluster: "far"},
		"on lab free gpus":                   {Request: capacity.FreeGPUs{}, Cluster: "lab"},
		"lab free gpus":                      {Request: capacity.FreeGPUs{}, Cluster: "lab"},
		"free gpus on nowhere":               {Request: capacity.FreeGPUs{}, Cluster: "nowhere"},
		"status of cluster far":              {Request: capacity.Status{}, Cluster: "far"},
		"job 61 page 2":                      {Request: jobs.Job{Job: id("61")}, Page: 1},
		"nodes page 2 page 3":                {Request: nodes.Nodes{}, Page: 2},
		"nodes on lab in full":               {Request: nodes.Nodes{}, Cluster: "lab", Page: chat.AllPages},
		"fit 2 cpus page 2":                  {Request: capacity.Fit{Want: want{CPUs: 2}}, Page: 1},
		"fit -c 2 on far page 2":             {Request: capacity.Fit{Want: want{CPUs: 2}}, Cluster: "far", Page: 1},
		"free gpus -- page 2":                {Request: capacity.FreeGPUs{}, Page: 1},
		"where is job 61 on far?":            {Request: jobs.Where{Job: id("61")}, Cluster: "far"},
	} {
		request, err := questions.Parse(text, vocabulary())
		if diff := cmp.Diff(wanted, request, asRead); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, row := range phrasings {
		f.Add(row.texts[0])
	}
	known := vocabulary()
	f.Fuzz(func(t *testing.T, text string) {
		if request, err := questions.Parse(text, known); (err == nil) == (request.Request == nil) {
			t.Errorf("%q gives %+v and %v; want a question or an error", text, request, err)
		}
	})
}

// What the grammar reads keeps its meaning once it is also weighed as a sentence.
func TestCommandsOutweighSentences(t *testing.T) {
	var given facts.Facts
	for _, c := range vocabulary() {
		given.Clusters = append(given.Clusters, facts.Cluster{Cluster: c})
	}
	// These get a line of their own, and a question back.
	otherwise := []string{"hello", "free gpus v100 nope"}
	for _, row := range phrasings {
		for _, text := range row.texts {
			parts := ownwords.Read(questions, text, given, nil)
			if len(parts) != 1 || !cmp.Equal(row.question, parts[0].Request, asRead) && !slices.Contains(otherwise, text) {
				t.Errorf("%q is read as %q %v", text, parts[0].Words, parts[0].Instead)
			}
		}
	}
}
