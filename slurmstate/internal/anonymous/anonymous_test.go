package anonymous_test

import (
	"encoding/json"
	"strings"
	"testing"

	"slurmbot/slurmstate/internal/anonymous"
)

// FuzzAnonymous puts a name inside free text, and holds that it does not come out.
func FuzzAnonymous(f *testing.F) {
	const name = "carol"
	f.Add("ask ", " first")
	f.Add("x\nNodeName=", " State=IDLE")
	f.Add("x [root@", "]")
	f.Add(`{"jobs":[{"user_id":5,"user_name":""}]}`, "\n\nClusterName = ")
	f.Fuzz(func(t *testing.T, before, after string) {
		var names anonymous.Names
		names.Text(before)
		if out, err := names.JSON([]byte(before)); err == nil && !json.Valid(out) {
			t.Errorf("%q became %q", before, out)
		}
		// scontrol indents the later lines of a reason, and stamps the first.
		first, later, _ := strings.Cut(before+name+after, "\n")
		node := "NodeName=n1\n   Reason=" + first + " [" + name + "@1798203842]\n"
		for line := range strings.Lines(later) {
			node += "          " + line
		}
		free, err := json.Marshal(before + name + after)
		if err != nil {
			t.Fatal(err)
		}
		reply, err := names.JSON([]byte(strings.ReplaceAll(`{"nodes":[{"reason":X,"comment":X}],"jobs":[{"name":X,"account":X,"new":X}]}`, "X", string(free))))
		if out := names.Text(node) + string(reply); err != nil || strings.Contains(out, name) {
			t.Errorf("got %s, %v", out, err)
		}
	})
}
