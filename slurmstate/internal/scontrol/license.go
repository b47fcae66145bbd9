package scontrol

import (
	"errors"

	"slurmbot/slurmstate"
)

func (c *Cluster) addLicense(r record) error {
	total, used := number(r["Total"]), number(r["Used"])
	if !total.Known || !used.Known {
		return errors.New("it has no Total or Used")
	}
	c.contents.Licenses, c.contents.HasLicenses = append(c.contents.Licenses, slurmstate.License{
		Name: c.pool.text(r[licenseKey]), Total: total.Value, Used: used.Value,
		Free: number(r["Free"]).Or(max(0, total.Value-used.Value)), Reserved: number(r["Reserved"]).Value,
	}), true
	return nil
}
