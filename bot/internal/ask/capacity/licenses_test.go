package capacity_test

import (
	"testing"

	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// licensed is made up: jobs 61 and 62 hold licenses, 79 waits for some, and 73 has ended.
func licensed(t *testing.T) scene.Scene {
	s := scene.Lab(t).Edited(func(c *slurmstate.Contents) {
		c.HasLicenses, c.Licenses = true, []slurmstate.License{
			{Name: "matlab", Total: 4, Used: 3, Free: 1}, {Name: "ansys@flex", Total: 10, Used: 1, Free: 7, Reserved: 2},
		}
	})
	for number, list := range map[uint32]string{61: "matlab:2,ansys@flex", 62: "matlab", 79: "matlab:2", 73: "matlab:4"} {
		s = s.WithJob(number, func(j *slurmstate.Job) { j.Licenses = list })
	}
	return s
}

func TestLicenses(t *testing.T) {
	s := licensed(t)
	s.Says("licenses", "2 of 2 kinds", "1/4", "7/10", "reservations: 2 ansys@flex")
	s.Says("free MATLAB licences", "1 of 4 matlab licenses is free", "2 held by job 61 (alice) until", "1 held by job 62 (bob)", "1 waiting job wants 2", "NOT 73")
	s.Says("licenses ansys", "7 of 10 ansys@flex", "2 are set aside", "NOT waiting")
	s.Prints("licenses", "licenses.wanted", "2 0")
	s.Expect("licenses stata", question.NotFound, "ansys@flex, matlab")

	s.Private, s.Login = true, "bob"
	s.Says("licenses matlab", "2 held by another user's job", "job 62 (bob)", "wants 2", "NOT alice", "NOT job 61")
}

func TestLicensesThatAreNotThereOrNotKnown(t *testing.T) {
	lab := scene.Lab(t)
	lab.Edited(func(c *slurmstate.Contents) { c.HasLicenses, c.Licenses = true, nil }).Says("licenses", "counts no licenses")
	lab.Edited(func(c *slurmstate.Contents) { c.HasLicenses, c.Licenses = false, nil }).Expect("licenses", question.Unreadable, "were not read")
	licensed(t).Edited(func(c *slurmstate.Contents) { c.Queue.Coverage = slurmstate.OwnJobs }).Prints("licenses matlab", "licenses.wanted", "null")
}
