package bot

import (
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/ask/help"
	"slurmbot/bot/internal/ask/jobs"
	"slurmbot/bot/internal/ask/nodes"
	"slurmbot/bot/internal/ask/past"
	"slurmbot/bot/internal/ask/standing"
	"slurmbot/bot/internal/here"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/link"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/summary"
)

// Keepers is what the questions with records of their own work with. Where one is left out, they say that they need the daemon.
type Keepers struct {
	Alerts  alert.Keeper
	Here    here.Keeper
	Links   link.Keeper
	History *history.Reader
}

// Questions lists all that can be asked. The first that matches a sentence reads it, so the more particular come first.
func Questions(k Keepers) question.List {
	var list question.List
	list = question.NewList(
		help.Help{List: &list},
		link.Link{Keeper: k.Links},
		link.Unlink{Keeper: k.Links},
		here.Alert{Keeper: k.Here, Rules: k.Alerts},
		here.Summary{Keeper: k.Here},
		here.Board{Keeper: k.Here},
		here.Remove{Keeper: k.Here},
		alert.Mute{Keeper: k.Alerts},
		alert.Unmute{Keeper: k.Alerts},
		alert.Unwatch{Keeper: k.Alerts},
		alert.Watches{Keeper: k.Alerts},
		alert.Watch{Keeper: k.Alerts},
		alert.Alerts{Keeper: k.Alerts},
		jobs.Wasted{},
		standing.Limits{},
		standing.Priority{},
		jobs.Processes{},
		capacity.Waits{},
		past.Chart{},
		past.Usage{},
		capacity.StrandedGPUs{},
		capacity.HowLong{},
		capacity.Fit{},
		jobs.Why{},
		capacity.Licenses{},
		jobs.Where{},
		jobs.Job{},
		summary.Summary{History: k.History},
		nodes.Node{},
		nodes.Problems{},
		nodes.Nodes{},
		capacity.Reservations{},
		jobs.Top{},
		jobs.Jobs{},
		capacity.Partitions{},
		capacity.FreeCPUs{},
		capacity.FreeGPUs{},
		capacity.Status{},
	)
	return list
}
