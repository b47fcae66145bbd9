package store

import (
	"database/sql/driver"
	"reflect"

	"slurmbot/slurmstate"
)

// storedShare is what a job holds on each of some nodes. Neighbours that hold the same share an entry, so a job on a
// thousand like nodes takes one. These keys are the store's format, and must not change; a missing figure is unknown.
type storedShare struct {
	Hostlist  string                              `json:"on"`
	CPUs      slurmstate.Optional[int]            `json:"c,omitzero"`
	MemoryMiB slurmstate.Optional[slurmstate.MiB] `json:"m,omitzero"`
	CPUIDs    storedRanges                        `json:"i,omitempty"`
	GPUs      []storedGPUs                        `json:"g,omitempty"`
	GRES      []storedGRES                        `json:"r,omitempty"`
}

type storedGPUs struct {
	Type    string       `json:"t,omitempty"`
	Count   int          `json:"n"`
	Indices storedRanges `json:"i,omitempty"`
}

type storedGRES struct {
	Name    string                     `json:"name"`
	Type    string                     `json:"t,omitempty"`
	Count   slurmstate.Optional[int64] `json:"n,omitzero"`
	Indices storedRanges               `json:"i,omitempty"`
}

// storedRanges is in Slurm's notation.
type storedRanges slurmstate.Ranges

func (r storedRanges) MarshalText() ([]byte, error) {
	return []byte(slurmstate.Ranges(r).String()), nil
}

func (r *storedRanges) UnmarshalText(text []byte) error {
	ranges, err := slurmstate.ParseRanges(string(text))
	*r = storedRanges(ranges)
	return err
}

type sharesColumn []slurmstate.Share

func (c *sharesColumn) Value() (driver.Value, error) {
	stored := []storedShare{}
	for rest := *c; len(rest) > 0; {
		share := rest[0]
		var nodes []string
		for ; len(rest) > 0; rest = rest[1:] {
			share.Node = rest[0].Node
			if len(nodes) > 0 && !reflect.DeepEqual(share, rest[0]) {
				break
			}
			nodes = append(nodes, share.Node)
		}
		stored = append(stored, storeShare(nodes, share))
	}
	return asJSON(&stored).Value()
}

func storeShare(nodes []string, share slurmstate.Share) storedShare {
	stored := storedShare{Hostlist: slurmstate.CompressHostlist(nodes), CPUs: share.CPUs, MemoryMiB: share.Memory,
		CPUIDs: storedRanges(share.CPUIDs)}
	for _, g := range share.GPUs {
		stored.GPUs = append(stored.GPUs, storedGPUs{g.Type, g.Count, storedRanges(g.Indices)})
	}
	for _, g := range share.GRES {
		stored.GRES = append(stored.GRES, storedGRES{g.Name, g.Type, g.Count, storedRanges(g.Indices)})
	}
	return stored
}

func (c *sharesColumn) Scan(column any) error {
	var all []storedShare
	if err := asJSON(&all).Scan(column); err != nil {
		return err
	}
	for _, stored := range all {
		share := slurmstate.Share{CPUs: stored.CPUs, Memory: stored.MemoryMiB, CPUIDs: slurmstate.Ranges(stored.CPUIDs)}
		for _, g := range stored.GPUs {
			share.GPUs = append(share.GPUs, slurmstate.HeldGPUs{Type: g.Type, Count: g.Count, Indices: slurmstate.Ranges(g.Indices)})
		}
		for _, g := range stored.GRES {
			share.GRES = append(share.GRES, slurmstate.HeldGRES{Name: g.Name, Type: g.Type, Count: g.Count, Indices: slurmstate.Ranges(g.Indices)})
		}
		nodes, err := slurmstate.ExpandHostlist(stored.Hostlist)
		if err != nil {
			return err
		}
		for _, share.Node = range nodes {
			*c = append(*c, share)
		}
	}
	return nil
}

// gpusColumn is the GPUs of a job's size, or NULL where they are unknown.
type gpusColumn slurmstate.JobSize

func (c *gpusColumn) Value() (driver.Value, error) {
	if c.GPUsUnknown {
		return nil, nil
	}
	stored := []storedGPUs{}
	for _, g := range c.GPUs {
		stored = append(stored, storedGPUs{Type: g.Type, Count: g.Count})
	}
	return asJSON(&stored).Value()
}

func (c *gpusColumn) Scan(column any) error {
	c.GPUsUnknown = column == nil
	if c.GPUsUnknown || column == "[]" {
		return nil
	}
	var stored []storedGPUs
	err := asJSON(&stored).Scan(column)
	for _, g := range stored {
		c.GPUs = append(c.GPUs, slurmstate.GPUCount{Type: g.Type, Count: g.Count})
	}
	return err
}
