package source

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// account is the Unix user that Slurm's commands run as. It is looked up only where PrivateData makes it matter.
type account struct {
	name string
	// privileged accounts see everything: root, SlurmUser, operators and administrators.
	privileged bool
	// ordinary is set where Slurm has confirmed that it is none of those.
	ordinary bool
	// mayBeOperator is set where that cannot be asked, so that only what the account is shown can tell.
	mayBeOperator bool
}

// whoAmI takes an account that it cannot learn about for an ordinary one.
func (c *commands) whoAmI(ctx context.Context, settings *slurmstate.Settings) account {
	a := account{name: strings.TrimSpace(shortOutput(ctx, c.runner, call{program: "id", args: []string{"-un"}}))}
	switch {
	case a.name == "":
	case a.name == "root", a.name == settings.SlurmUser:
		a.privileged = true
	case settings.Accounting:
		record := shortOutput(ctx, c.runner, call{program: "scontrol", args: []string{"-o", "show", "assoc_mgr", "flags=users", "users=" + a.name}})
		for line := range strings.Lines(record) {
			if strings.HasPrefix(line, "UserName="+a.name+"(") {
				a.privileged = strings.Contains(line, " AdminLevel=Operator") || strings.Contains(line, " AdminLevel=Administrator")
			}
		}
		a.ordinary = record != "" && !a.privileged
	}
	return a
}

// shortOutput is empty if the command fails.
func shortOutput(ctx context.Context, on runner, command call) string {
	output, err := parseOutput(ctx, on, command, func(r io.Reader) ([]byte, error) {
		return io.ReadAll(io.LimitReader(r, 64<<10))
	})
	if err != nil {
		return ""
	}
	return string(output)
}

// markPrivate keeps a list from passing for complete where Slurm shows an ordinary account only its own part of it.
func markPrivate(contents *slurmstate.Contents, reader account) {
	if reader.privileged {
		return
	}
	contents.HasPartitions = contents.HasPartitions && !contents.Settings.Hides("partitions")
	contents.JobsPrivate = contents.Settings.Hides("jobs")
	contents.ReservationsHidden = reservationsHidden(contents, reader)
	contents.HasReservations = contents.HasReservations && !contents.ReservationsHidden
}

// reservationsHidden goes by slurm.conf or, without it, by a node that is set aside with no reservation to explain that.
func reservationsHidden(contents *slurmstate.Contents, reader account) bool {
	if reader.mayBeOperator && slices.ContainsFunc(contents.Reservations, func(r slurmstate.Reservation) bool { return r.Excludes(reader.name) }) {
		return false // Slurm shows this account a reservation that it may not use, and so all
	}
	if settings := contents.Settings; settings != nil && (!settings.PrivateDataUnknown || settings.Hides("reservations")) {
		return settings.Hides("reservations")
	}
	if !contents.HasReservations || slices.ContainsFunc(contents.Skipped,
		func(s slurmstate.Skip) bool { return s.Kind == slurmstate.SkippedReservation }) {
		return false
	}
	explained, soon := map[string]bool{}, cmp.Or(contents.NodesAt, time.Now()).Add(clockSkew)
	for _, r := range contents.Reservations {
		for _, name := range r.Nodes {
			explained[name] = explained[name] || r.Start.Before(soon)
		}
	}
	return slices.ContainsFunc(contents.Nodes, func(n slurmstate.Node) bool {
		return (n.State.Has(slurmstate.NodeReserved) || n.State.Has(slurmstate.NodeMaintenance)) && !explained[n.Name]
	})
}

// clockSkew is how far the controller's clock may be ahead. Munge allows no more.
const clockSkew = 5 * time.Minute

// coverage says whether a list of jobs is everyone's. A busy node with no job on it outweighs other signs, since
// coordinators see some other people's jobs and not all.
func coverage(cluster *slurmstate.Snapshot, jobs []slurmstate.Job, reader account) slurmstate.Coverage {
	if !cluster.Settings.Hides("jobs") {
		return slurmstate.AllJobs
	}
	seesOthers := slices.ContainsFunc(jobs, func(j slurmstate.Job) bool {
		return j.User != cmp.Or(reader.name, jobs[0].User)
	})
	if (reader.privileged || seesOthers) && explainsBusyNodes(cluster, jobs) {
		return slurmstate.AllJobs
	}
	return slurmstate.OwnJobs
}

// explainsBusyNodes counts ended jobs too, as they may have ended since the nodes were read.
func explainsBusyNodes(cluster *slurmstate.Snapshot, jobs []slurmstate.Job) bool {
	named := map[string]bool{}
	for i := range jobs {
		for _, share := range jobs[i].Shares {
			named[share.Node] = true
		}
		if len(jobs[i].Shares) == 0 {
			names, _ := slurmstate.ExpandHostlist(jobs[i].NodeList) // a list that does not expand names no node
			for _, name := range names {
				named[name] = true
			}
		}
	}
	return !slices.ContainsFunc(cluster.Nodes, func(n slurmstate.Node) bool {
		return n.AllocatedCPUs > 0 && !named[n.Name] && !n.State.Has(slurmstate.NodeCompleting)
	})
}
