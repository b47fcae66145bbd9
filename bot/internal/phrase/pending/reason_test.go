package pending_test

import (
	"os"
	"strings"
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase/pending"
)

func TestEveryCodeHasWordsOfItsOwn(t *testing.T) {
	file, err := os.ReadFile("testdata/codes.txt")
	if err != nil {
		t.Fatal(err)
	}
	codes := strings.Split(strings.TrimSpace(string(file)), "\n")[1:]
	if len(codes) != 221 {
		t.Fatalf("%d codes", len(codes))
	}
	meant := map[string]string{}
	for _, code := range codes {
		reason := pending.Explain(code, "61")
		meaning := reason.Meaning.Plain(chat.Clock{})
		if reason.Code != code || strings.Contains(meaning, code) {
			t.Errorf("%s is not explained: %s", code, meaning)
		}
		if other, taken := meant[meaning]; taken {
			t.Errorf("%s and %s both mean %q", code, other, meaning)
		}
		meant[meaning] = code
		if (reason.Outlook == pending.Never || reason.Outlook == pending.NeedsAction) && len(reason.Advice) == 0 {
			t.Errorf("%s does not say what to do", code)
		}
	}
}

func TestLimitsAreReadFromTheirParts(t *testing.T) {
	for _, c := range []struct {
		code, words, field string
		outlook            pending.Outlook
	}{
		{"QOSMaxGRESPerUser", "QOS's limit on GPUs (or other GRES) for one user", "MaxTRESPU", pending.Depends},
		{"MaxMemoryPerAccount", "QOS's limit on RAM for one account", "MaxTRESPA", pending.Depends},
		{"QOSMaxSubmitJobPerUserLimit", "submitted jobs for one user", "MaxSubmitPU", pending.Clears},
		{"AssocMaxJobsLimit", "account's limit on running jobs", "MaxJobs", pending.Clears},
		{"AssocGrpCPUMinutesLimit", "account's budget of CPUs × minutes", "GrpTRESMins", pending.NeedsAction},
		{"QOSGrpMemoryRunMinutes", "shared limit on RAM × minutes still to run", "GrpTRESRunMins", pending.Depends},
		{"QOSMaxWallDurationPerJobLimit", "run time for one job", "MaxWall", pending.Never},
		{"QOSMaxNodePerJobLimit", "nodes for one job", "MaxTRES", pending.Never},
		{"AssocMaxMemPerNode", "RAM for each node", "MaxTRESPerNode", pending.Never},
		{"QOSMinCpuNotSatisfied", "minimum of CPUs", "MinTRES", pending.Never},
	} {
		got := pending.Explain(c.code, "61")
		if words := got.Meaning.Plain(chat.Clock{}); !strings.Contains(words, c.words) || got.Limit.Field() != c.field || got.Outlook != c.outlook {
			t.Errorf("%s: %q, %s, %s", c.code, words, got.Limit.Field(), got.Outlook)
		}
	}
}

func TestSentencesMapToCodes(t *testing.T) {
	for sentence, code := range map[string]string{
		"": "None",
		"ReqNodeNotAvail, UnavailableNodes:n[1-2]":    "ReqNodeNotAvail",
		"launch failed requeued held":                 "JobLaunchFailure",
		"launch failure limit exceeded requeued held": "JobHoldMaxRequeue",
		"job requeued in special exit state":          "JobHeldUser",
		"Reservation x was deleted":                   "ReservationDeleted",
		"The moon is full":                            "",
	} {
		got := pending.Explain(sentence, "61")
		if got.Code != code || code == "" && !strings.Contains(got.Meaning.Plain(chat.Clock{}), sentence) {
			t.Errorf("%q: %+v", sentence, got)
		}
	}
}
