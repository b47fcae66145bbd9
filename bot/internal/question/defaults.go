package question

import (
	"strings"

	"slurmbot/bot/internal/chat"
)

// Defaults is what a channel's questions are about, where their words leave room.
type Defaults struct{ Cluster, Partition, Account string }

// Narrowable is a Request to which more than the default cluster may apply, or not even that.
type Narrowable interface {
	// Within returns the request with the defaults that apply to it, and those.
	Within(Defaults) (Request, Defaults)
}

// Place applies the cluster and, if no partition was named, that.
func (d Defaults) Place(partition *string) Defaults {
	if d.Account = ""; *partition != "" {
		return Defaults{Cluster: d.Cluster}
	}
	*partition = d.Partition
	return d
}

// Jobs is Place, and applies the account too if none was named.
func (d Defaults) Jobs(partition, account *string) Defaults {
	applied := d.Place(partition)
	if *account == "" {
		*account, applied.Account = d.Account, d.Account
	}
	return applied
}

// Narrow applies a channel's defaults to what was asked, and returns those that it took. Words beat them, and a job that
// is named is always found.
func (p *Parsed) Narrow(defaults Defaults) (applied Defaults) {
	request, narrowable := p.Request.(Narrowable)
	switch {
	case p.Everywhere || p.Request.Needs().Job.Number != 0:
		return applied
	case p.Cluster != "" && defaults.Cluster != "" && !strings.EqualFold(p.Cluster, defaults.Cluster):
		return applied // the other defaults are names on that cluster
	case p.Cluster != "":
		defaults.Cluster = ""
	}
	if narrowable {
		p.Request, applied = request.Within(defaults)
	} else if !p.Request.Kind().Traits.Has(Personal) {
		applied.Cluster = defaults.Cluster
	}
	if applied.Cluster != "" {
		p.Cluster = applied.Cluster
	}
	return applied
}

// Words lists them.
func (d Defaults) Words() chat.Text {
	return chat.Join([]chat.Text{
		chat.If(d.Account != "", chat.Textf("account %s", d.Account)),
		chat.If(d.Partition != "", chat.Textf("partition %s", d.Partition)),
		chat.If(d.Cluster != "", chat.Textf("cluster %s", d.Cluster)),
	}, ", ")
}
