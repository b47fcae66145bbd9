package summary

import (
	"testing"
	"time"

	"slurmbot/bot/internal/store"
)

func TestASummaryGivesWayToAlertsOnlyWhileTheyGoOut(t *testing.T) {
	withDaemon(t, func(d *daemon) {
		write := func(change func(*store.Tx) error) {
			if err := d.store.Write(d.Context(), change); err != nil {
				d.Fatal(err)
			}
		}
		d.start("UTC", daily("1 0 * * *"))
		for range 30 {
			write(func(tx *store.Tx) error {
				return tx.Enqueue(store.Outgoing{To: second, Origin: store.FromAlert + "down"})
			})
		}
		time.Sleep(time.Minute - 50*time.Millisecond)
		for _, alert := range d.waiting(second)[:20] {
			time.Sleep(100 * time.Millisecond)
			write(func(tx *store.Tx) error { return tx.Dequeue(second, alert.ID) })
		}
		if early := d.waiting(channel); len(early) > 0 {
			d.Errorf("a summary was made among the alerts: %+v", early)
		}
		if time.Sleep(time.Second); len(d.waiting(channel)) != 1 {
			d.Error("the summary still waits, for alerts that do not move")
		}
	})
}
