package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/harness"
)

// Job ids that cannot be mistaken for any other figure, so that a leak is found wherever it stands.
const (
	alicesJob = "880061"
	bobsJob   = "990062"
)

// secretive writes the captured lab with every id made distinctive, hop01 held for bob, and the reservation named as
// Slurm names one that is given no name.
func secretive(t *testing.T, dir string, edit func(string) string) {
	t.Helper()
	ids := regexp.MustCompile(`(JobId=|JobIdSet=|afterok:)(\d\d)\b`)
	lab := t.TempDir()
	fixture.SaveLabAnew(t, "24.11", lab)
	files, _ := filepath.Glob(filepath.Join(lab, "*"))
	for _, file := range files {
		saved, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text := ids.ReplaceAllStringFunc(string(saved), func(field string) string {
			parts := ids.FindStringSubmatch(field)
			if slices.Contains([]string{"61", "65", "68", "71", "74", "75"}, parts[2]) {
				return parts[1] + "8800" + parts[2]
			}
			return parts[1] + "9900" + parts[2]
		})
		text = strings.NewReplacer("=deadline", "=carol_1", "[root@", "[bob@").Replace(text)
		text = regexp.MustCompile(`(?s)(NodeName=hop01 .*?Owner=)N/A`).ReplaceAllString(text, "${1}bob(1001)")
		path := filepath.Join(dir, filepath.Base(file))
		if err := os.WriteFile(dir+".new", []byte(edit(text)), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(dir+".new", path); err != nil {
			t.Fatal(err)
		}
	}
}

func TestUnderOwnNobodyElsesNameOrJobShows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	dir := t.TempDir()
	secretive(t, dir, func(text string) string { return text })
	links := fmt.Sprintf("[{user: %q, login: alice}, {user: %q, login: alice}]", r.slack.Member(1).User, r.discord.Member(1).User)
	config := []string{fmt.Sprintf("clusters: [{name: lab, poll: 1s, from: %q}]", dir), "access: {" + unhurried + ", links: " + links + "}",
		"watches: {per_user: 100}", "alerts:"}
	conditions := []string{"free gpus >= 1", "fit 1 t4", "stranded gpus", "pending jobs >= 1", "longest wait > 1s", "nodes drained", "nodes flagged"}
	for i, when := range conditions {
		config = append(config, fmt.Sprintf("  - {name: rule%d, when: %s, to: %s}", i, when, r.channels(1)))
	}
	r.configure(append(config, "privacy: own", "summaries: [{at: '* * * * *', to: "+r.channels(2)+"}]")...)
	r.start(t)

	more := []string{"jobs in full", "pending", "top", "why 880071", "nodes with jobs names accounts in full", "node hop[01-03]",
		"node c-0-03", "node plain01", "problems in full", "fit 24 cpus on c-0-02", "fit 4 gpus on plain01", "usage by account",
		"watch stranded gpus", "watch pending jobs > 1", "watch node hop02", "watches", "summary", "status"}
	// Those who type another's name or id get it back, so these are kept from the search below by the question's echo.
	prying := []string{"job " + bobsJob, "where is job " + bobsJob, "why 990079", "watch job " + bobsJob, "jobs bob", "nodes user bob"}
	var pried []string
	for _, p := range r.platforms {
		alice, claimant := p.Member(1), p.Member(2)
		questions := slices.DeleteFunc(examples(alicesJob, "c-0-02", "a100"), func(q string) bool { return strings.Contains(q, "bob") })
		walk(t, p, alice, append(questions, more...))
		wantText(t, "alice's own job", p.Slash(alice, "where is job "+alicesJob).Text, "wrap", "24 CPUs")
		wantText(t, "a refusal to guess", p.Slash(alice, "fit 4 gpus on plain01").Text, "Not now")
		p.Slash(alice, "watch my jobs")
		p.Home(alice)
		for _, id := range p.Complete(alice, "where", "job", "") {
			if !strings.HasPrefix(id, "8800") {
				t.Errorf("alice is offered job %s", id)
			}
		}
		pried = append(pried, p.Slash(claimant, "i am bob").Text)
		for _, who := range []chatfake.Person{alice, claimant} {
			for _, asked := range prying {
				reply := p.Slash(who, asked).Text
				pried = append(pried, reply)
				if strings.Contains(reply, "CPU") {
					t.Errorf("%s: %q tells: %s", p.Name(), asked, reply)
				}
			}
		}
		walk(t, p, claimant, []string{"my jobs", "jobs", "top", "usage"})
		p.WaitPosts(p.Channel(1), len(conditions))
	}

	// Everyone's jobs end, which alice's watches and history both follow.
	secretive(t, dir, strings.NewReplacer("JobState=RUNNING", "JobState=COMPLETED", "capture 1798203", "capture 1798204").Replace)
	for _, p := range r.platforms {
		harness.Eventually(t, "alice hears of her job", func() bool {
			return slices.ContainsFunc(p.Posts(p.Member(1).DM()), func(m chatfake.Message) bool { return strings.Contains(m.Text, alicesJob) })
		})
		walk(t, p, p.Member(1), []string{"usage 3650d", "usage 3650d by account", "where is job " + alicesJob})
		p.WaitPosts(p.Channel(2), 1)
	}

	others := regexp.MustCompile(`bob|carol|9900\d\d|cfd-|notebook|all-memory|sweep|after-61|too-long|JobState`)
	alices := regexp.MustCompile(`alice|8800\d\d|wrap|both-types|données`)
	for _, p := range r.platforms {
		for _, m := range p.Messages() {
			shown := m.Text
			for _, button := range m.Buttons {
				shown += "\n" + button.Value
			}
			for _, file := range m.Files {
				if !strings.HasSuffix(file.Name, ".png") {
					shown += "\n" + string(file.Data)
				}
			}
			if leak := others.FindString(shown); leak != "" && !slices.Contains(pried, m.Text) {
				t.Errorf("%s shows %q in:\n%s", p.Name(), leak, shown)
			}
			if !m.Private && alices.MatchString(shown) {
				t.Errorf("%s shows alice or her jobs in a channel:\n%s", p.Name(), shown)
			}
		}
	}
}

func TestAPrivateReservationShowsNowhere(t *testing.T) {
	t.Parallel()
	r, dir := newRig(t), t.TempDir()
	private := regexp.MustCompile(`(PrivateData +=) none`)
	// Made up: as root would capture it, with a second reservation of carol's ahead on hop01.
	secretive(t, dir, func(text string) string {
		header, records, _ := strings.Cut(strings.ReplaceAll(text, "Owner=bob(1001)", "Owner=N/A"), "\n")
		if strings.HasPrefix(records, "ReservationName=") {
			ahead := regexp.MustCompile(`StartTime=(\S+) EndTime=(\S+)`).ReplaceAllString(records, "StartTime=$2 EndTime=4102444800")
			records += strings.NewReplacer("carol_1", "acme-ahead", "hop03", "hop01", "State=ACTIVE", "State=INACTIVE").Replace(ahead)
		}
		return header + " exempt\n" + private.ReplaceAllString(strings.ReplaceAll(records, "carol_1", "acme-trial"), "$1 reservations")
	})
	config := []string{fmt.Sprintf("clusters: [{name: lab, poll: 1s, from: %q}]", dir), "access: {" + unhurried + "}", "watches: {per_user: 100}", "alerts:"}
	conditions := []string{"free h100 >= 1", "fit 1 h100 1h", "nodes flagged"}
	for i, when := range conditions {
		config = append(config, fmt.Sprintf("  - {name: rule%d, when: %s, to: %s}", i, when, r.channels(1)))
	}
	r.configure(config...)
	r.start(t)
	p, claimant := r.slack, r.slack.Member(1)
	p.Slash(claimant, "i am carol")
	wantText(t, "reservations", p.Slash(claimant, "reservations").Text, "private-1 hop03", "private-2 hop01")
	walk(t, p, claimant, append(examples(alicesJob, "hop03", "h100"), "node hop01", "nodes in full", "fit 4 h100", "watch fit 4 h100", "alerts"))
	p.Home(claimant)
	for _, p := range r.platforms {
		p.WaitPosts(p.Channel(1), len(conditions))
		for _, payload := range p.Payloads() {
			if strings.Contains(payload, "acme") {
				t.Errorf("%s is sent %s", p.Name(), payload)
			}
		}
	}
}
