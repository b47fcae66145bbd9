package capacity_test

import (
	"testing"

	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

func TestHiddenReservationsAreNotNone(t *testing.T) {
	some := scene.Lab(t).Edited(func(c *slurmstate.Contents) { c.HasReservations, c.ReservationsHidden = false, true })
	some.Says("reservations", "deadline", "PrivateData", "AdminLevel=Operator", "NOT Saved output")
	none := some.Edited(func(c *slurmstate.Contents) { c.Reservations = nil })
	for _, asked := range []string{"reservations", "maintenance"} {
		none.Expect(asked, question.Unreadable, "PrivateData", "AdminLevel=Operator", "NOT Saved output", "NOT There are no", "NOT No maintenance")
	}
}
