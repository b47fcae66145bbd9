//go:build slurm

// Package forecasts_test checks the built binary's forecasts on a real Slurm, whose accounting is given a made-up past.
package forecasts_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/bot/internal/testkit/slackfake"
)

func TestMain(m *testing.M) { harness.Main(m) }

// past copies a job's row 1,500 times, a quarter of an hour apart. Each copy waited from 60 to 119 minutes, so 4 in 5
// started within 108.
const past = `create temporary table copies as select j.*, seq from lab_job_table j, seq_1_to_1500 where id_job = %s;
update copies set job_db_inx = 100000 + seq, id_job = 100000 + seq, state = 3, time_submit = unix_timestamp() - 9000 - 900 * (1500 - seq);
update copies set time_eligible = time_submit, time_start = time_submit + 3600 + 60 * (seq * 37 %% 60);
update copies set time_end = time_start + 600;
alter table copies drop column seq;
insert into lab_job_table select * from copies`

func TestForecastsFromImportedHistory(t *testing.T) {
	t.Parallel()
	slurm, slack := lab.Start(t, "24.11", "SLURM_LAB_ACCOUNTING=1"), slackfake.Start(t)
	slack.SetAckDeadline(harness.Patience)
	home := harness.NewHome(t, "PATH="+slurm.Path())
	home.WriteConfig("clusters: [{name: lab, poll: 1s}]",
		fmt.Sprintf("slack: {bot_token: %s, app_token: %s, api_url: %q}", slackfake.BotToken, slackfake.AppToken, slack.URL()))
	submit := func(user string, options ...string) string {
		return strings.TrimSpace(slurm.As(user, append([]string{"sbatch", "--parsable", "--output=/dev/null", "--wrap", "sleep 600"}, options...)...))
	}
	says := func(want string, args ...string) string {
		t.Helper()
		out := home.Run(args...)
		if t.Logf("%q:\n%s", args, out.Out); !regexp.MustCompile(want).MatchString(out.Out) || out.Code != 0 {
			t.Errorf("%q lacks %q: %+v", args, want, out)
		}
		return out.Out
	}
	allH100 := []string{"-p", "gpu", "--gres=gpu:h100:4", "-t", "8:00:00"}
	slurm.As("root", "scontrol", "update", "nodename=hop[02-03]", "state=drain", "reason=test")
	holder := submit("alice", allH100...)
	harness.Eventually(t, "accounting has the job", func() bool { return strings.Contains(slurm.As("root", "sacct", "-aXn", "-j", holder), "RUNNING") })
	waiter, held := submit("bob", allH100...), submit("bob", append(allH100, "--hold")...)
	says("too little history.*slurmbot import", "ask", "--as", "carol", "how long for 4 h100 8h")

	slurm.As("root", "mariadb", "--no-defaults", "slurm_acct_db", "-e", fmt.Sprintf(past, holder))
	says("", "import", "--since", "20d")
	const aboutRight = `4 in 5 such jobs start within (1h [3-5][05]m|2h|2h 30m|3h)\b`
	reply := says(aboutRight, "ask", "--as", "carol", "how long for 4 h100 8h")
	says(aboutRight, "ask", "why", waiter)
	says(`"forecast": null`, "ask", "--json", "why", held)
	says(`h100 in gpu +1 .* 1h 50m`, "ask", "waits", "h100")

	sooner := regexp.MustCompile(`Sooner, now: .*, sbatch (.*)`).FindStringSubmatch(reply)
	if sooner == nil {
		t.Fatalf("nothing would start now:\n%s", reply)
	}
	other := submit("carol", strings.Fields(sooner[1])...)
	harness.Eventually(t, "what was to start now has", func() bool { return strings.Contains(slurm.As("root", "squeue", "-h", "-o%T", "-j", other), "RUNNING") })

	saved := filepath.Join(home.Dir, "jobs.sacct")
	if err := os.WriteFile(saved, []byte(slurm.As("root", strings.Fields(bot.BacktestInput)...)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"backtest", "--json"}, {"backtest", "--json", saved}} {
		var result struct {
			Scored   int
			Forecast struct{ Coverage float64 }
		}
		out := home.Run(args...)
		if err := json.Unmarshal([]byte(out.Out), &result); err != nil || result.Scored < 501 || result.Scored > 503 || result.Forecast.Coverage < 0.75 {
			t.Errorf("%q gives %+v: %v %s", args, result, err, out.Err)
		}
	}

	daemon := home.Serve()
	defer daemon.Stop()
	slack.WaitConnected()
	harness.Eventually(t, "the daemon has learnt", func() bool {
		time.Sleep(time.Second) // within the limit on one person's questions
		reply = slack.Slash(slack.Member(1), "how long for 4 h100 8h").Text
		return regexp.MustCompile(aboutRight).MatchString(reply)
	})
}
