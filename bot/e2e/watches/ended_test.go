//go:build slurm

package watches_test

import (
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/lab"
)

func TestAWatchSaysWhatOnlyAccountingKnowsOfAnEnd(t *testing.T) {
	const gather = "JobAcctGatherType=jobacct_gather/linux\nJobAcctGatherFrequency=task=1\nJobAcctGatherParams=OverMemoryKill"
	s := newScene(t, lab.Start(t, "24.11", "SLURM_LAB_ACCOUNTING=1", "SLURM_LAB_EXTRA_CONF="+gather))
	const hog = `perl -e '$x = "a" x (300 << 20); sleep 60'`
	job := s.submit("--hold", "--mem=100M", "-o", "/tmp/private-%j.out", "--wrap", "srun "+hog+"; true")
	array := s.submit("--hold", "--mem=100M", "--array=0-2", "--wrap", "test $SLURM_ARRAY_TASK_ID != 1 || "+hog)
	onJob, onArray := s.watch("job "+job), s.watch("job "+array)

	s.cluster.As("root", "scontrol", "release", job+","+array)
	s.hears(onJob, "finished, but its step 0 (perl) ran out of memory", 1)
	s.hears(onArray, "2 completed, 1 out of memory", 1)
	s.hears(onArray, "--array=1", 1)
	for _, post := range s.slack.Posts(onJob) {
		if strings.Contains(post.Text, "private-") {
			t.Errorf("someone who does not own the job was told its log:\n%s", post.Text)
		}
	}
}
