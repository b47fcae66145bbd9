package scontrol

import (
	"errors"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

func (c *Cluster) addPartition(r record) error {
	if err := r.require("Nodes", "State", "MaxTime"); err != nil {
		return err
	}
	nodes, err := c.hosts(r["Nodes"])
	if err != nil {
		return err
	}
	allowed := func(key string) []string {
		if r[key] == "ALL" {
			return nil
		}
		return c.pool.list(r[key])
	}
	p := slurmstate.Partition{
		Name:             c.pool.text(r[partitionKey]),
		State:            slurmstate.PartitionState(c.pool.word(r["State"])),
		Nodes:            nodes,
		Default:          r["Default"] == "YES",
		Hidden:           r["Hidden"] == "YES",
		RootOnly:         r["RootOnly"] == "YES",
		NeedsReservation: r["ReqResv"] == "YES",
		Exclusive: r["OverSubscribe"] == "EXCLUSIVE" || r["ExclusiveTopo"] == "YES" ||
			r["Exclusive"] == "NODE" || r["Exclusive"] == "TOPO",
		ExclusiveUser:     r["ExclusiveUser"] == "YES" || r["Exclusive"] == "USER",
		ExclusiveTopology: r["ExclusiveTopo"] == "YES" || r["Exclusive"] == "TOPO",
		Topology:          c.pool.word(r["Topology"]),
		SubmitHosts:       strings.Join(allowed("AllocNodes"), ","),
		MaxCPUsPerSocket:  number(r["MaxCPUsPerSocket"]).Value,
		AllowGroups:       allowed("AllowGroups"),
		AllowAccounts:     allowed("AllowAccounts"),
		AllowQOS:          allowed("AllowQos"),
		DenyAccounts:      c.pool.list(r["DenyAccounts"]),
		DenyQOS:           c.pool.list(r["DenyQos"]),
		QOS:               c.pool.word(r["QoS"]),
		BillingWeights:    gres.BillingWeights(r["TRESBillingWeights"]),
		MaxTime:           Duration(r["MaxTime"]),
		DefaultTime:       Duration(r["DefaultTime"]),
		MinNodes:          number(r["MinNodes"]).Value,
		MaxNodes:          number(r["MaxNodes"]).Value,
		MaxCPUsPerNode:    number(r["MaxCPUsPerNode"]).Value,
		PriorityTier:      number(r["PriorityTier"]).Value,
		PreemptMode:       c.pool.word(r["PreemptMode"]),
	}
	p.SetOverSubscribe(r["OverSubscribe"])
	if parameters := strings.ToUpper(r["SelectTypeParameters"]); strings.HasPrefix(parameters, "CR_") {
		p.SelectParameters = c.pool.list(parameters)
	}
	p.DefaultMemory, p.MaxMemory, p.DefaultCPUsPerGPU = r.jobDefaults()
	c.contents.Partitions, c.contents.HasPartitions = append(c.contents.Partitions, p), true
	return nil
}

// jobDefaults reads the keys that partitions and slurm.conf have in common.
func (r record) jobDefaults() (defaults, limits slurmstate.Memory, cpusPerGPU int) {
	memory := func(text string) slurmstate.MiB { return gres.Memory(text).Value }
	perGPU := strings.ReplaceAll(r["JobDefaults"], ",", " ")
	defaults = slurmstate.Memory{
		PerNode: memory(r["DefMemPerNode"]), PerCPU: memory(r["DefMemPerCPU"]), PerGPU: memory(field(perGPU, "DefMemPerGPU=")),
	}
	limits = slurmstate.Memory{PerNode: memory(r["MaxMemPerNode"]), PerCPU: memory(r["MaxMemPerCPU"])}
	return defaults, limits, number(field(perGPU, "DefCpuPerGPU=")).Value
}

func (c *Cluster) addReservation(r record, coreLines []string) error {
	if err := r.require("StartTime", "EndTime", "Nodes"); err != nil {
		return err
	}
	nodes, err := c.hosts(r["Nodes"])
	if err != nil {
		return err
	}
	reservation := slurmstate.Reservation{
		Name:      c.pool.text(r[reservationKey]),
		Start:     Time(r["StartTime"]),
		End:       Time(r["EndTime"]),
		Nodes:     nodes,
		GRES:      gres.Reserved(c.pool.text(r["TRES"])),
		Users:     c.pool.list(r["Users"]),
		Groups:    c.pool.list(r["Groups"]),
		Accounts:  c.pool.list(r["Accounts"]),
		Flags:     c.pool.list(r["Flags"]),
		Partition: c.pool.word(r["PartitionName"]),
	}
	if reservation.Start.IsZero() || reservation.End.IsZero() {
		return errors.New("its times cannot be read; save it again with SLURM_TIME_FORMAT unset")
	}
	for _, line := range coreLines {
		reservation.ReserveCores(c.pool.text(field(line, "NodeName=")), field(line, "CoreIDs="))
	}
	c.boundMoment(&reservation, r["State"])
	c.contents.Reservations, c.contents.HasReservations = append(c.contents.Reservations, reservation), true
	return nil
}

// boundMoment takes an inactive reservation for one that is yet to start, as Slurm soon forgets those that are over.
func (c *Cluster) boundMoment(r *slurmstate.Reservation, state string) {
	until := r.Start
	if state == "ACTIVE" {
		c.earliest, until = later(c.earliest, r.Start), r.End
	} else if state != "INACTIVE" || r.Start.Before(c.lastEvent) {
		return
	}
	if c.latest.IsZero() || until.Before(c.latest) {
		c.latest = until
	}
}
