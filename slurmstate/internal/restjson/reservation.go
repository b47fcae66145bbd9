package restjson

import (
	"errors"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

type reservationRecord struct {
	Name, Partition, TRES          string
	Start                          number `json:"start_time"`
	End                            number `json:"end_time"`
	Nodes                          string `json:"node_list"`
	Users, Groups, Accounts, Flags words
	Cores                          []struct{ Node, Core string } `json:"core_specializations"`
}

func (r reservationRecord) label() (slurmstate.SkipKind, string) {
	return slurmstate.SkippedReservation, r.Name
}

func (r *reservationRecord) reservation() (slurmstate.Reservation, error) {
	if r.Name == "" || !r.Start.set {
		return slurmstate.Reservation{}, errors.New("it lacks a name or a start")
	}
	nodes, err := slurmstate.ExpandHostlist(r.Nodes)
	reservation := slurmstate.Reservation{
		Name: r.Name, Partition: r.Partition, Start: r.Start.time(), End: r.End.time(), Nodes: nodes,
		GRES: gres.Reserved(r.TRES), Users: r.Users, Groups: r.Groups, Accounts: r.Accounts, Flags: r.Flags.mapped(strings.ToUpper),
	}
	for _, part := range r.Cores {
		reservation.ReserveCores(part.Node, part.Core)
	}
	return reservation, err
}
