package bot_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/chat"
)

// What each script gets is what sbatch gave it: bot/e2e/scripts submits the same kinds.
const header = "#SBATCH -p gpu\n#SBATCH --gres=gpu:v100:2\n#SBATCH -c 8\n#SBATCH --mem=64G\n#SBATCH -t 8:00:00\n"

var whole = want{Partition: "gpu", GPUs: 2, GPUType: "v100", CPUs: 8, Memory: perNode(64), Time: 8 * time.Hour}

func expectScript(t *testing.T, text string, wanted want, ignored ...string) {
	t.Helper()
	for _, words := range []string{text, questions.Abridge(text, vocabulary()), questions.Abridge(text, vocabulary()) + " on lab page 2"} {
		parsed, err := questions.Parse(words, vocabulary())
		fit, _ := parsed.Request.(capacity.Fit)
		if err != nil || !cmp.Equal(fit.Want, wanted) || len(fit.Ignored) != len(ignored) {
			t.Errorf("%.400q\n got %+v (%v)\nwant %+v, ignoring %q", words, fit, err, wanted, ignored)
			return
		}
		for i, part := range ignored {
			if note := fit.Ignored[i].Plain(chat.Clock{}); !strings.Contains(note, part) {
				t.Errorf("%q lacks %q", note, part)
			}
		}
	}
}

func TestCommentsInAScriptChangeNothing(t *testing.T) {
	for _, body := range []string{
		"# the '90s model\n" + strings.Replace(header, "64G", "64G # the users' limit", 1),
		"# a 3\" disk\n" + strings.Replace(header, "64G", `64G # a 5" disk`, 1),
		strings.Replace(header, "#SBATCH --gres", "#SBATCH--gres", 1),
		strings.Replace(header, "-c 8", "-c 8#many", 1),
		"#SBATCH -J 'run #2' -o \"a # b\"\n" + header,
		"   # indented\n\n\t\n##SBATCH -N 4\n# SBATCH -N 9\n" + header,
		strings.Repeat("# A long licence, line by line.\n", 200) + header,
	} {
		expectScript(t, "fit #!/bin/bash\n"+body+"python x.py\n", whole)
		expectScript(t, "fit\n"+body, whole)
	}
}

func TestAScriptsCommandsChangeNothing(t *testing.T) {
	for _, command := range []string{
		"time python x.py", "which python", ". ~/.bashrc", `if [ -n "$X" ]; then`, "for i in 1 2 3; do", "GPUS=4", "nodes=$(scontrol show hostnames)",
		"free -g", "set -euo pipefail", "srun -n 500 a.out", "echo `date` on gpu", "kill 61", "help", "watch nvidia-smi", "echo 'it",
		strings.Repeat("python train.py --epochs 10\n", 500),
	} {
		expectScript(t, "fit\n#!/bin/bash\n"+header+command+"\n", whole)
		expectScript(t, "fit "+header+command, whole)
	}
}

func TestWhatSurroundsAScriptChangesNothing(t *testing.T) {
	script := "#!/bin/bash\n" + header + "python x.py\n"
	for _, text := range []string{
		script,
		"fit\n[alice@login01 proj]$ cat train.sh\n" + script + "[alice@login01 proj]$ ",
		"fit [alice@login01 proj]$ cat train.sh\n" + script,
		"fit\n(base) alice@login01:~/proj$ cat train.sh\n" + header,
		"fit\nalice@mac proj % cat train.sh\n" + script,
		"fit ```\n$ cat train.sh\n" + script + "```",
		"hi\nwill this fit?\n" + header,
		"```bash\n" + script + "```\nwill that fit now?",
		"fit\n    " + strings.ReplaceAll(script, "\n", "\n    "),
		"fit\n\ufeff" + strings.ReplaceAll(script, "\n", "\r\n"),
		"fit " + strings.ReplaceAll(script, "\n", " "),
	} {
		expectScript(t, text, whole)
	}
}

func TestDirectivesThatSbatchIgnoresAreNamed(t *testing.T) {
	noGPU := whole
	noGPU.GPUs, noGPU.GPUType = 0, ""
	expectScript(t, "fit #!/bin/bash\n"+strings.Replace(header, "#SBATCH --gres", "  #SBATCH --gres", 1), noGPU, "--gres=gpu:v100:2, as it is indented")
	expectScript(t, "fit #!/bin/bash\n"+strings.Replace(header, "#SBATCH --gres", "#sbatch --gres", 1), noGPU, "capitals")
	for _, lead := range []string{"fit #!/bin/bash\n", "fit\n"} {
		expectScript(t, lead+"set -euo pipefail\n#SBATCH --gres=gpu:2\n#SBATCH -c 8\n", want{CPUs: 1}, "after the first command, set", "-c 8")
	}
	if _, err := questions.Parse("watch\n#!/bin/sh\n#SBATCH -c 2\nls\n#SBATCH --gres=gpu:8", vocabulary()); err == nil || !strings.Contains(err.Error(), "sbatch ignores") {
		t.Errorf("a watch on a script that would get no GPU gives %v", err)
	}
}

func TestAButtonKeepsNothingOfAScriptsBody(t *testing.T) {
	if kept := questions.Abridge("fit\n"+header+"TOKEN=hunter2 curl x\n# hunter2\nexport KEY=hunter2", nil); strings.Contains(kept, "hunter2") {
		t.Errorf("it keeps %q", kept)
	}
}

// Real sbatch 24.11 refuses the first two, and obeys the third's #PBS line.
func TestAScriptThatSbatchWouldNotTakeAsReadIsRefused(t *testing.T) {
	for line, named := range map[string]string{
		"#SBATCH --mem=1.5G": "--mem=1.5G", "#SBATCH -t 2h": "--time=2h", "#PBS -l nodes=1:ppn=100": "#PBS", "#BSUB -n 100": "#BSUB",
	} {
		script := "fit #!/bin/bash\n" + header + line + "\nls"
		for _, words := range []string{script, questions.Abridge(script, nil)} {
			if _, err := questions.Parse(words, vocabulary()); err == nil || !strings.Contains(err.Error(), named) {
				t.Errorf("%q gives %v", words, err)
			}
		}
	}
}
