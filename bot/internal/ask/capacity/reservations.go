package capacity

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
)

// Reservations asks for present and coming reservations.
type Reservations struct{ MaintenanceOnly bool }

func (Reservations) Kind() question.Kind {
	return question.Kind{
		Name: "reservations", Usage: "reservations | maintenance", Summary: "Reservations and maintenance, in date order",
		Examples: []string{"reservations", "maintenance"},
		Match:    grammar.Says(grammar.Reservation, grammar.Reserved, grammar.Maintenance),
		Read: func(s *grammar.Sentence) question.Request {
			q := Reservations{MaintenanceOnly: s.Take(grammar.Maintenance)}
			s.Take(grammar.Reservation, grammar.Reserved, grammar.When, grammar.Planned)
			return q
		},
	}
}

func (Reservations) Needs() facts.Needs { return facts.Needs{Reservations: true} }

func (q Reservations) Answer(given facts.Facts) question.Result {
	r := &reservationList{Reservations: []reservationRow{}, maintenanceOnly: q.MaintenanceOnly}
	for _, c := range given.Clusters {
		if gap := reservationsGap(c); gap != nil {
			r.caveats = append(r.caveats, gap)
		}
		r.Reservations = append(r.Reservations, reservationRows(c, given, q.MaintenanceOnly)...)
	}
	if len(r.caveats) == len(given.Clusters) && len(r.Reservations) == 0 {
		return question.Fail(question.Unreadable, chat.Textf("I know nothing of reservations."), r.caveats...)
	}
	slices.SortStableFunc(r.Reservations, func(a, b reservationRow) int { return a.Start.Compare(b.Start) })
	return r
}

// reservationsGap says why a cluster's reservations may not all be listed, if they may not.
func reservationsGap(c facts.Cluster) chat.Text {
	switch {
	case c.Snapshot.ReservationsHidden:
		return chat.Textf("On %s, PrivateData hides from my account the reservations that it may not use. "+
			"An admin can lift that: `sacctmgr modify user LOGIN set AdminLevel=Operator`", c.Name)
	case c.Snapshot.HasReservations:
		return nil
	case c.Snapshot.Live:
		return chat.Textf("The reservations of %s could not be read.", c.Name)
	}
	return chat.Textf("The reservations of %s were not read. Saved output needs that of `scontrol show reservation`.", c.Name)
}

// reservationList answers `reservations`, in order of start.
type reservationList struct {
	Reservations []reservationRow `json:"reservations"`

	maintenanceOnly bool
	caveats         []chat.Text
}

type reservationRow struct {
	Cluster     string    `json:"cluster"`
	Name        string    `json:"name"`
	Start       time.Time `json:"start"`
	End         time.Time `json:"end"`
	Active      bool      `json:"active"`
	Maintenance bool      `json:"maintenance"`
	Nodes       []string  `json:"nodes"`
	// Cores counts those reserved on nodes that are not reserved whole.
	Cores int      `json:"cores"`
	Flags []string `json:"flags"`
	// For is empty where the audience may not know who uses the cluster.
	For []string `json:"for"`

	label string
	now   time.Time
}

// reservationRows lists a cluster's reservations that have not ended.
func reservationRows(c facts.Cluster, given facts.Facts, maintenanceOnly bool) []reservationRow {
	var rows []reservationRow
	now := c.Snapshot.AsOf(given.Now)
	for i := range c.Snapshot.Reservations {
		r := &c.Snapshot.Reservations[i]
		if maintenanceOnly && !r.IsMaintenance() || !r.End.IsZero() && !r.End.After(now) || !given.Within.Touches(c.Snapshot, r) {
			continue
		}
		row := reservationRow{
			Cluster: c.Name, Name: r.Name, Start: r.Start, End: r.End, Active: !r.Start.After(now), Maintenance: r.IsMaintenance(),
			Nodes: append([]string{}, r.Nodes...), Flags: append([]string{}, r.Flags...), For: []string{},
			label: phrase.ClusterLabel(c, given), now: now,
		}
		for _, cores := range r.Cores {
			row.Cores += cores.Len()
		}
		if !c.Redacted {
			row.For = append(row.For, slices.Concat(r.Users, r.Groups, r.Accounts)...)
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *reservationList) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: r.headline()}
	var notes []chat.Text
	columns := []chat.Column{{}, {MaxWidth: 14}, {Title: "nodes"}, {Title: "starts", Right: true}, {Title: "lasts", Right: true}}
	phrase.AddRows(&reply, columns, len(r.Reservations), page, func(i int) []chat.Text {
		row := &r.Reservations[i]
		if note := row.note(); len(note) > 0 {
			notes = append(notes, phrase.Labelled(row.label, chat.Textf("%s: %s", row.Name, note)))
		}
		starts, from := chat.Textf("in %s", row.Start.Sub(row.now)), row.Start
		if row.Active {
			starts, from = chat.Textf("now"), row.now
		}
		lasts := chat.If(!row.End.IsZero(), chat.Textf("%s", row.End.Sub(from)))
		return []chat.Text{chat.Quote(row.label), chat.Quote(row.Name), phrase.HostsWithin(row.Nodes, phrase.HostsInCell), starts, lasts}
	})
	const maxNotes = 4
	if left := len(notes) - maxNotes; left > 1 && page == 0 {
		notes = append(notes[:maxNotes], chat.Textf("`reservations in full` has the details of %d more.", left))
	}
	reply.Add(notes...)
	reply.Add(r.caveats...)
	return reply
}

func (r *reservationList) headline() chat.Text {
	maintenance := nextMaintenanceWords(r.Reservations)
	switch {
	case len(r.Reservations) == 0 && len(r.caveats) > 0:
		return chat.Textf("I can see none, but I cannot see them all")
	case r.maintenanceOnly && maintenance == nil:
		return chat.Textf("No maintenance is scheduled")
	case r.maintenanceOnly:
		return chat.Textf("Maintenance %s", maintenance)
	case len(r.Reservations) == 0:
		return chat.Textf("There are no reservations, now or ahead")
	}
	active := 0
	for i := range r.Reservations {
		if r.Reservations[i].Active {
			active++
		}
	}
	headline := chat.Textf("%s now, %d ahead", chat.Count(active, "reservation"), len(r.Reservations)-active)
	if maintenance != nil {
		return chat.Textf("%s; maintenance %s", headline, maintenance)
	}
	return headline
}

// nextMaintenanceWords tells of the first maintenance among the rows, to follow the word "maintenance".
func nextMaintenanceWords(rows []reservationRow) chat.Text {
	var next *reservationRow
	for i := range rows {
		if row := &rows[i]; row.Maintenance && (next == nil || row.Start.Before(next.Start)) {
			next = row
		}
	}
	switch {
	case next == nil:
		return nil
	case next.Active:
		return chat.Textf("holds %s until %s", chat.Count(len(next.Nodes), "node"), next.End)
	}
	return chat.Textf("takes %s from %s to %s", chat.Count(len(next.Nodes), "node"), next.Start, next.End)
}

// note gives what the table has no room for.
func (r *reservationRow) note() chat.Text {
	var parts []chat.Text
	if r.Cores > 0 {
		parts = append(parts, chat.Textf("only %s", chat.Count(r.Cores, "core")))
	}
	var admitted, denied []string
	for _, name := range r.For {
		if login, deny := strings.CutPrefix(name, "-"); deny {
			denied = append(denied, login)
		} else {
			admitted = append(admitted, name)
		}
	}
	if r.Maintenance {
		parts = append(parts, chat.Textf("maintenance"))
	} else {
		parts = append(parts, namesOfKind(chat.Textf("for"), admitted), namesOfKind(chat.Textf("for all but"), denied))
	}
	for _, flag := range r.Flags {
		switch flag {
		case "MAGNETIC":
			parts = append(parts, chat.Textf("their jobs enter it without asking"))
		case "HOURLY", "DAILY", "WEEKLY":
			parts = append(parts, chat.Textf("repeats %s", phrase.SpokenCode(flag)))
		case "WEEKDAY", "WEEKEND":
			parts = append(parts, chat.Textf("repeats on %ss", phrase.SpokenCode(flag)))
		}
	}
	return chat.Join(parts, "; ")
}
