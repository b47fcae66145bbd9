//go:build slurm

package centre

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/harness"
)

// nextMinute leaves time for a command to arrive.
func nextMinute() string { return time.Now().UTC().Add(65 * time.Second).Format("15:04") }

func testMaking(s side, r *rig) {
	for _, words := range []string{"alert here when nodes down", "summary here at 9:00", "board here", "remove all here", "remove chat-1"} {
		s.says(anyone, scratch, words, "Only this bot's admins")
		s.slashes(operator, scratch, words, "Only this bot's admins")
	}
	s.writes(admin, "board here", "in the channel")
	s.says(admin, scratch, "remove all here", "Nothing")

	rule := s.makes(scratch, "alert here when nodes down")
	s.slashes(admin, scratch, "Alert here when nodes down", "already", rule)
	report := s.makes(scratch, "summary here at 8:35 on weekdays", "08:35", "weekdays", "UTC")
	board := s.makes(scratch, "board here")
	s.says(admin, scratch, "board here", "already", board)
	want(s.t, "the log", r.Log(), "name="+rule, "by="+s.Member(admin).String())

	s.says(admin, lobby, "remove physics-news", "config")
	s.says(admin, scratch, "remove "+rule, "Removed "+rule)
	s.says(admin, scratch, "remove "+rule, "There is no")
	s.says(admin, scratch, "remove all here", report, board)
	s.gets(scratch, "This board has stopped")
	s.hasPosts(scratch, "", 1)
	if again := s.makes(scratch, "alert here when nodes down"); again == rule || again == report || again == board {
		s.t.Errorf("the name %s was used again", again)
	}
	for n := range 19 {
		s.makes(scratch, fmt.Sprintf("alert here when pending jobs > %d", 1000+n))
	}
	s.says(admin, scratch, "board here", "This channel has 20")
	s.says(admin, scratch, "alerts", s.Channel(scratch).String(), s.Member(admin).String())
	s.says(admin, scratch, "remove all here", "Removed")
}

// placeBoards leaves three: of all GPUs, of a partition that will not change, and one whose message is deleted.
func placeBoards(s side, r *rig) {
	for _, channel := range []int{physics, short, abandoned} {
		s.makes(channel, "board here")
	}
	board := s.gets(physics, "9 of 38 GPUs", "hop01 3 h100", "junogpu002 3 v100", time.Now().UTC().Format("Jan 2006"), noNames)
	// The first edit is told to wait, each platform in its way.
	s.AnswerNext("chat.update", chatfake.Canned{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}})
	s.AnswerNext("/messages/"+board.ID, chatfake.JSON(http.StatusTooManyRequests, chatfake.Object{"code": 30046, "retry_after": 1}))
	s.gets(short, "5 of 20 GPUs", "short", "junogpu002", "NOT hop01", noNames)
	want(s.t, "alerts at the terminal", r.Run("ask", "--json", "alerts").Out, s.Channel(abandoned).String(), s.Member(admin).String())
	s.Delete(s.gets(abandoned, "9 of 38 GPUs"))
}

// testBoards comes after hop01, with three free GPUs, has been drained.
func testBoards(s side, r *rig) {
	board := s.gets(physics, "6 of 38 GPUs are free", "junogpu002 3 v100", noNames)
	if untouched := s.gets(short, "5 of 20 GPUs"); len(board.Edits) != 1 || len(untouched.Edits) > 0 || s.EditsRefused() > 0 {
		s.t.Errorf("the boards were edited at %v and %v, and %d edits were refused", board.Edits, untouched.Edits, s.EditsRefused())
	}
	s.hasPosts(physics, "I edit this", 1)
	harness.Eventually(s.t, "the deleted board has ended", func() bool {
		return !strings.Contains(r.Run("ask", "--json", "alerts").Out, s.Channel(abandoned).String())
	})
	s.hasPosts(abandoned, "I edit this", 0)
}
