package paste_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/paste"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

var questions = bot.Questions(bot.Keepers{})

func alice(t testing.TB) scene.Scene {
	s := scene.Lab(t)
	s.Login = "alice"
	return s
}

func read(s scene.Scene, text string) (paste.Found, bool) {
	_, given := s.Prepare("status")
	return paste.Read(text, given)
}

// captured is output of Slurm 24.11 under the standard workload.
func captured(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// expect checks the commands, joined by "; ", and that the grammar reads each. Names may be quoted.
func expect(s scene.Scene, text, want string) paste.Found {
	s.Helper()
	found, _ := read(s, text)
	if got := strings.Join(found.Commands, "; "); got != want && strings.ReplaceAll(got, `"`, "") != want {
		s.Errorf("%.300q\n got %q (%+v)\nwant %q", text, got, found.Instead, want)
	}
	for _, command := range found.Commands {
		expectParsed(s, command)
	}
	return found
}

func expectParsed(s scene.Scene, command string) {
	s.Helper()
	if _, err := questions.Parse(command, grammar.Vocabulary{{Name: "lab", Snapshot: s.Snapshot}}); err != nil {
		s.Errorf("%s: %v", command, err)
	}
}

func expectInstead(s scene.Scene, text string, phrases ...string) {
	s.Helper()
	found, ok := read(s, text)
	if !ok || found.Instead == nil || len(found.Commands) > 0 {
		s.Errorf("%q gives %+v, %t", text, found, ok)
		return
	}
	reply := found.Instead.Reply(0)
	for _, phrase := range phrases {
		if bare, unwanted := strings.CutPrefix(phrase, "NOT "); strings.Contains(s.Text(reply), bare) == unwanted {
			s.Errorf("%q: want %q in:\n%s", text, phrase, s.Text(reply))
		}
	}
	for _, button := range reply.Buttons {
		expectParsed(s, button.Command)
	}
}

func TestCommands(t *testing.T) {
	s := alice(t)
	for want, texts := range map[string][]string{
		"my jobs": {"squeue --me", "Squeue —me", "squeue -me", "squeue -u alice", "squeue -u $USER", `squeue -u "$USER"`, "squeue -u $(whoami)",
			"squeue -u `whoami`", "squeue -ualice", "squeue -lhu alice", "squeue --user=${USER}", "squeue –u alice", "can you run squeue --me for me?",
			"(base) [alice@login01 proj]$ squeue --me", "```bash\nsqueue --me\n```", "watch -n 5 'squeue --me'", "squeue --me | wc -l", "squeue | grep alice",
			`squeue -o "%.18i|%j %T" --me -S -t`, "squeue --me -t R,PD", "squeue \\\n --me", "/usr/bin/squeue --me | head -n 5", "$ squeue --me\n" + header,
			"squeue --me 5 minutes ago", "i ran sbatch job.sh and squeue --me is empty", "squeue --me | awk '{print $1}' | sort"},
		"jobs":            {"squeue", "$ squeue", "please run squeue", "squeue -a -r", "scontrol show jobs"},
		"my pending jobs": {"squeue --me -t PD", "squeue --me --state pending", "squeue -u alice | grep PD"},
		"my priority":     {"sprio", "sprio -u me", "sprio -l -u alice", "sshare", "sshare -U", "sshare -u $USER", "sshare -l -A physics | head"},
		"my limits": {"sacctmgr show qos", "sacctmgr show assoc user=$USER format=account,qos%30", "sacctmgr -p show user alice withassoc",
			"sacctmgr list associations where user=alice -P", "sacctmgr show qos normal format=Name,MaxWall"},
		"licenses":                     {"scontrol show lic", "scontrol show licenses"},
		"licenses matlab":              {"scontrol show lic matlab"},
		"pending jobs":                 {"squeue --start", "squeue -tpd"},
		"running jobs user bob in gpu": {"squeue -u bob -p gpu -t R", `squeue -p gpu | grep bob | grep " R "`},
		"my jobs; jobs user bob":       {"squeue -u alice,bob", "squeue --me; squeue -u bob"},
		"jobs in cpu; jobs in short":   {"squeue --part=cpu,short"},
		`jobs user "will"`:             {"squeue -u will"},
		"jobs account physics":         {"squeue -A physics"},
		"jobs named train":             {"squeue -n train", "squeue --name=train"},
		"my jobs named train":          {"squeue --me | grep -i train"},
		"jobs type h100":               {"squeue -O jobid,tres | grep h100"},
		"my jobs on lab":               {"squeue --me -M lab", "squeue --me on lab"},
		"my jobs; my finished jobs":    {"squeue --me -t all"},
		"node hop01 jobs":              {"squeue -w hop01", "squeue | grep hop01"},
		"job 61":                       {"squeue -j 61", "squeue -j61", "squeue --job 61", "squeue 61", "scontrol show job 61", "scontrol -dd show jobid=61 | grep -i gres", "scontrol show job -d 61", "sacct -j 61 --format=JobID,MaxRSS", "sstat -j 61.batch"},
		"job 61 efficiency":            {"seff 61", "what does seff 61 say?"},
		"my finished jobs from 2020-01-01T00:00 to 2020-01-08T09:30": {"sacct -S 2020-01-01 -E 2020-01-08T09:30"},
		"my finished jobs since 2020-01-01T00:00":                    {"sacct -S 2020-01-01"},
		"job 76_1; job 74+0":                                         {"squeue -j 76_1,74+0"},
		"why 71 start":                                               {"squeue --start -j 71", "squeue --me --start", "squeue --me --start -t PD"},
		"priority 71":                                                {"sprio -j 71"},
		"my finished jobs":                                           {"sacct", "sacct -X -u $USER"},
		"my failed jobs":                                             {"sacct -s F,TO,OOM", "sacct | grep FAILED"},
		"finished jobs user bob 7d":                                  {"sacct -u bob -S now-7days -E now"},
		"partitions":                                                 {"sinfo", "sinfo -s", `sinfo -o "%P %G"`, "scontrol show partition", "scontrol show partitions please"},
		"partitions gpu":                                             {"sinfo -p gpu", "scontrol show part gpu", "sinfo | grep gpu"},
		"nodes":                                                      {"sinfo -Nel", "scontrol show nodes"},
		"idle nodes in gpu":                                          {"sinfo -p gpu -t idle", "sinfo -p gpu | grep idle"},
		"idle or mixed nodes":                                        {"sinfo --states=IDLE,mix"},
		"a100 nodes":                                                 {"sinfo -N -O nodelist,gres | grep a100"},
		`nodes "hop[01,03]"`:                                         {"sinfo -n hop[01,03]"},
		"nodes hop01 plain01":                                        {"sinfo -n hop01,plain01"},
		"what's down":                                                {"sinfo -R", "sinfo -d", "sinfo -lR"},
		"what's down in short":                                       {"sinfo -R -p short"},
		"reservations":                                               {"sinfo -T", "scontrol show res", "scontrol show reservation deadline"},
		"node hop01":                                                 {"scontrol show node hop01", "scontrol show node=hop01"},
		`node "hop[01-02]"`:                                          {"scontrol show nodes hop[01-02]"},
		"status":                                                     {"scontrol ping"},
		"job 9999":                                                   {"$ squeue -j 9999\nslurm_load_jobs error: Invalid job id specified"},
	} {
		for _, text := range texts {
			expect(s, text, want)
		}
	}
}

func TestNoOptionIsDroppedInSilence(t *testing.T) {
	s := alice(t)
	for text, phrases := range map[string][]string{
		"squeue --me -q high":      {"--qos=high", ": my jobs]"},
		"squeue -u bob --bogus":    {"--bogus", "[Jobs user bob:"},
		"squeue -t CG":             {"--states=CG", ": running jobs]"},
		"squeue -t PDD":            {"PDD"},
		"squeue -u":                {"-u"},
		"squeue -w hop01 -u bob":   {"--user=bob", ": node hop01 jobs]"},
		"squeue | grep -v bob":     {"grep -v bob"},
		"squeue | grep 'a.*b'":     {"grep a.*b"},
		"squeue | awk '$5==\"R\"'": {"awk"},
		"squeue -j 61,62,63,64":    {"more than the 3", ": job 63]"},
		"squeue -j $SLURM_JOB_ID":  {"SLURM_JOB_ID"},
		"sacct -E 2020-01-01":      {"--endtime"},
		"sacct -N hop01":           {"--nodelist"},
		"sinfo -t cloud":           {"cloud", ": nodes]"},
		"sinfo | grep banana":      {"banana"},
		"scontrol show config":     {"config"},
		"seff":                     {"id", ": my jobs]"},
	} {
		expectInstead(s, text, phrases...)
	}
}

func TestWhatIsNoPaste(t *testing.T) {
	s := alice(t)
	for _, text := range []string{
		"", "my jobs", "what is my priority", "are there any resources", "is there a reservation tomorrow", "what's the TimeLimit of gpu",
		"squeue says my job is stuck, why", "how do i use sinfo", "squeue gpu", "2 of my jobs are PENDING", "job 61 on hop01 is slow",
		"did my job run out of memory", "is gpu up", "fit 2 a100 4:00:00 (or none)", "python: error: unrecognized option", "watch job 61",
		"is gpuu an invalid partition", "what does MaxMemPerNode mean",
		"scancel 61", "squeue --me -h -o %i | xargs scancel", "scontrol update JobId=61 TimeLimit=2-0", "scontrol hold 61", "scontrol release 70",
		"sbatch -p gpu --gres=gpu:2 job.sh", "srun -N1 sinfo -N", `sbatch --wrap "squeue --me"`, "salloc -N 2",
		"#!/bin/bash\n#SBATCH -N 2\nscontrol show job $SLURM_JOB_ID\nsqueue --me", strings.Repeat("squeue --me\n", 10_000),
	} {
		if found, ok := read(s, text); ok {
			t.Errorf("%.80q gives %+v", text, found)
		}
	}
}

const header = "JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n"

func TestCapturedOutputWholeAndJoined(t *testing.T) {
	s := alice(t)
	for name, want := range map[string]string{
		"squeue": "why 71", "squeue-l": "why 71; job 61", "squeue-start": "why 79", "sacct": "job 61; job 73", "sacct-P": "job 73", "job": "why 71",
		"sinfo": "partitions", "sinfo-R": "node hop02", "sinfo-Nl": "node hop02", "sinfo-s": `node "junogpu[001-002],mixed01"`,
		"node": "node hop02", "partition": "partitions short",
	} {
		text := captured(t, name)
		if found := expect(s, "look:\n```\n"+text+"```\nis that bad?", want); found.Rest != "look: is that bad?" {
			t.Errorf("%s leaves %q", name, found.Rest)
		}
		if found := expect(s, strings.Join(strings.Fields(text), " ")+" is that bad?", want); !strings.HasSuffix(found.Rest, "is that bad?") {
			t.Errorf("%s, joined, leaves %q", name, found.Rest)
		}
	}
	found := expect(s, captured(t, "squeue")+"what about 79?", "why 79")
	if got := fmt.Sprint(found.Jobs); got != "[71 79 76 76_0 76_1 74+0 67 62 63 69 70 74+1 68 66 61 64 65 72]" {
		t.Errorf("the jobs are %s", got)
	}
	if got := fmt.Sprint(expect(s, captured(t, "squeue-l"), "why 71; job 61").Nodes); got != "[junogpu001 junogpu002]" {
		t.Errorf("the nodes are %s", got)
	}
	s.Login = "bob"
	expect(s, captured(t, "squeue"), "why 76; why 69; why 72")
	s.Login = ""
	expect(s, captured(t, "squeue"), "jobs")
}

// These are made up, from the formats in Slurm's programs.
func TestRowsAndMessages(t *testing.T) {
	s := alice(t)
	for text, want := range map[string][2]string{
		"76_[2-9%2] cpu sweep bob PD 0:00 1 (JobArrayTaskLimit) why??":                                                        {"why 76", "why??"},
		"2 days now: 812 other run 3 alice PD 0:00 1 (Priority)":                                                              {"why 812", "2 days now:"},
		"90 gpu a alice PD 0:00 1 (ReqNodeNotAvail, UnavailableNodes:hop02) help":                                             {"why 90", "help"},
		"90 train gpu physics 4 OUT_OF_ME+ 0:125\n90.batch batch physics 4 CANCELLED+ 0:9":                                    {"job 90", ""},
		"JobID MaxRSS\n90 1G\n91 2G\nwhich is larger":                                                                         {"job 90; job 91", "which is larger"},
		strings.Repeat("9 gpu a alice R 0:01 1 n1\n", 5):                                                                      {"job 9", ""},
		"$ sbatch -p gpu job.sh\nSubmitted batch job 81\nwhen does it start":                                                  {"job 81", "when does it start"},
		"srun: job 81 queued and waiting for resources":                                                                       {"why 81", ""},
		"salloc: Pending job allocation 81":                                                                                   {"why 81", ""},
		"salloc: Pending job allocation 81\nsalloc: Granted job allocation 81":                                                {"job 81", ""},
		"slurmstepd: error: *** JOB 81 ON n1 CANCELLED AT 2026-01-01T10:00:00 DUE TO TIME LIMIT *** what now":                 {"job 81", "what now"},
		"JOB 81 ON n1 CANCELLED AT 2026-01-01T10:00:00":                                                                       {"job 81", ""},
		"slurmstepd: error: Detected 1 oom_kill event in StepId=81.batch. Some of the step tasks have been OOM Killed.":       {"job 81", ""},
		"Slurm Job_id=81 Name=train Failed, Run time 00:00:03, FAILED, ExitCode 1":                                            {"job 81", ""},
		"Slurm Array Summary Job_id=76_* (76) Name=sweep Ended, COMPLETED":                                                    {"job 76", ""},
		"Job ID: 81\nCluster: lab\nMemory Efficiency: 3.00% of 8.00 GB\nis that low":                                          {"job 81", "is that low"},
		"1 p a alice PD 0:00 1 (None) 2 p a alice PD 0:00 1 (None) 3 p a alice PD 0:00 1 (None) 4 p a alice PD 0:00 1 (None)": {"my pending jobs", ""},
	} {
		if found := expect(s, text, want[0]); found.Rest != want[1] {
			t.Errorf("%q leaves %q, want %q", text, found.Rest, want[1])
		}
	}
	if found, _ := read(s, captured(t, "srun")); len(found.Jobs) != 1 || fmt.Sprint(found.Nodes) != "[hop01]" {
		t.Errorf("a cancelled srun gives %+v", found)
	}
}

func TestReasons(t *testing.T) {
	s := alice(t)
	expect(s, "(BeginTime)", "why 71")
	expect(s, "what does begintime mean", "why 71")
	expect(s, "job 500 is stuck on (Priority)", "why 500")
	expectInstead(s, "(QOSMaxGRESPerUser)", "GPUs", "for one user")
	expectInstead(s, "what does ReqNodeNotAvail mean?", "down, drained or reserved")
	expectInstead(s, "what does Priority mean", "higher priority")
	expectInstead(s, "(launch failed requeued held)", "could not be launched")
	expectInstead(s, "i get Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions", "not free")
	expectInstead(s, "(ReqNodeNotAvail, Reserved for maintenance)", "before the maintenance")
	expectInstead(s, "(Resources)", "not free", "NOT 79") // carol's
	expectInstead(s.WithJob(69, func(j *slurmstate.Job) { j.User, j.Reason = "alice", "BeginTime" }), "Reason=BeginTime", ": why 69]", ": why 71]")
	s.Private, s.Login = true, "bob"
	expect(s, "(Dependency)", "why 69")
	expectInstead(s, "(BeginTime)", "NOT 71")
}

// The errors are as Slurm 24.11 prints them.
func TestErrors(t *testing.T) {
	const refused = "sbatch: error: Batch job submission failed: "
	const noNode = refused + "Requested node configuration is not available"
	s := alice(t)
	for text, phrases := range map[string][]string{
		noNode:                       {"No node", "Send me the sbatch options", ": partitions]"},
		"$ sbatch job.sh\n" + noNode: {"Send me"},
		"it says requested node configuration is not available":                                                                                            {"No node"},
		"sbatch: error: Memory specification can not be satisfied\n" + noNode:                                                                              {"more RAM"},
		"sbatch: error: invalid partition specified: nope\n" + refused + "Invalid partition name specified":                                                {"no partition"},
		"sbatch: error: Invalid generic resource (gres) specification":                                                                                     {"--gres", ": free gpus]"},
		refused + "Requested time limit is invalid (missing or exceeds some limit)":                                                                        {"time limit"},
		"sbatch: error: Invalid --time specification":                                                                                                      {"2:00:00"},
		refused + "Invalid account or account/partition combination specified":                                                                             {"that account", "Send me", ": my limits]"},
		"sbatch: error: QOSMaxSubmitJobPerUserLimit\n" + refused + "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)": {"submitted jobs for one user"},
		"slurm_load_jobs error: Invalid job id specified":                                                                                                  {"forgets", ": my finished jobs]"},
		"sbatch -c 2 a.sh\n" + refused + "Socket timed out on send/recv operation":                                                                         {"too busy", "NOT fit"},
		"squeue --me\nslurm_load_jobs error: Unable to contact slurm controller (connect failure)":                                                         {"could not talk", ": status]"},
		"sbatch: unrecognized option '--bogus'":                                                                                                            {"no such option"},
		"bash: sbatch: command not found":                                                                                                                  {"cannot find"},
		"srun: error: hop01: task 0: Out Of Memory":                                                                                                        {"more RAM", ": my failed jobs]"},
		"sbatch: error: Please name a project":                                                                                                             {"do not know that error"},
	} {
		expectInstead(s, text, phrases...)
	}
	const script = "#!/bin/bash\n#SBATCH -p gpu\n#SBATCH --gres=gpu:99"
	for text, want := range map[string]string{
		"[a@login ~]$ sbatch -p gpu --gres=gpu:99 job.sh\n" + noNode:                                       "fit sbatch -p gpu --gres=gpu:99 job.sh",
		"i ran sbatch --gres=gpu:99 --exclusive but got " + noNode + " why?":                               "fit sbatch --gres=gpu:99 --exclusive",
		"sbatch -A nope -c 999\n" + refused + "Invalid account or account/partition combination specified": "fit sbatch -A nope -c 999",
		"sbatch -c 999\n" + refused + "Job violates accounting/QOS policy":                                 "fit sbatch -c 999",
		noNode + " when i do srun -c 999 --pty bash":                                                       "fit srun -c 999 --pty",
		noNode + "\nI asked for --gres=gpu:8 with -p short.":                                               "fit --gres=gpu:8 -p short",
		script + "\nexport KEY=hunter2\nsrun -n 4 a.out\n" + noNode:                                        "fit\n" + script,
		noNode + "\n```\n" + script + "\n```\nwhy?":                                                        "fit\n" + script,
		script + "\nscontrol requeue 1\n$ sbatch -c 4 job.sh\n" + noNode:                                   "fit sbatch -c 4\n" + script,
		strings.ReplaceAll(script, "\n", " ") + " python a.py " + noNode:                                   "fit\n" + strings.ReplaceAll(script, "\n", " "),
	} {
		expect(s, text, want)
		s.Says(want, "NOT Yes")
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"squeue-l", "sacct", "sinfo", "sinfo-R", "sinfo-Nl", "node", "srun"} {
		f.Add(captured(f, name))
	}
	for _, text := range []string{
		`$ watch -n 1 squeue -u a,b -o "%i" | grep -v 'x' | wc`, "scontrol -d show job=1", "sacct -S now-1days", "(Priority) Reason=None",
		"#!/bin/sh\n#SBATCH -c 1\nsbatch -N 1 a.sh sbatch: error: invalid partition specified: x", "Job ID: 1 Cluster: a", "sinfo -t idle -n a[1-2]",
	} {
		f.Add(text)
	}
	_, given := alice(f).Prepare("status")
	f.Fuzz(func(t *testing.T, text string) {
		found, ok := paste.Read(text, given)
		if ok && (len(found.Commands) == 0) == (found.Instead == nil) || len(found.Commands) > 3 {
			t.Errorf("%q gives %+v", text, found)
		}
		if found.Instead != nil {
			found.Instead.Reply(0).Plain(chat.Clock{})
		}
	})
}

func BenchmarkRead(b *testing.B) {
	cluster := slurmstate.Cluster{Name: "big", Snapshot: fixture.Large(5000, 50_000)}
	given := facts.Facts{Now: time.Now(), Clusters: []facts.Cluster{{Cluster: cluster, Login: "user1"}}}
	page := func(line string) string { return strings.Repeat(line, 100_000/len(line)) }
	var rows strings.Builder
	for id := 1; rows.Len() < 99_000; id++ {
		fmt.Fprintf(&rows, "%18d       gpu    train      bob PD       0:00      1 (Priority)\n", id)
	}
	for name, text := range map[string]string{
		"sentence": "can i get two a100 for 8 hours tonight?", "command": "squeue --me -t PD | grep gpu", "reason": "(Priority)",
		"prose": page("why does my job wait for so long today? "), "rows": rows.String(), "errors": page("sbatch: error: invalid partition specified: x\n"),
		"commands": page("squeue -u a "), "brackets": page("( "), "sinfo": page("gpu up infinite 9 idle c[1-9999]\n"),
		"launchers": "sbatch: error: x\n" + page("srun -N1 ")[20:], "numbers": "(Priority) " + page("987654 ")[20:],
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				paste.Read(text, given)
			}
		})
	}
}
