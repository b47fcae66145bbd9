package source

import (
	"context"
	"io"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/limits"
	"slurmbot/slurmstate/internal/scontrol"
)

func (*commands) keepsAccounts(cluster *slurmstate.Contents) bool {
	return cluster.HasAccounting
}

func (c *commands) heldLimits(ctx context.Context, _ *slurmstate.Contents, logins []string) (*limits.Part, error) {
	show := call{program: "scontrol", args: []string{"-o", "show", "assoc_mgr"}}
	if logins != nil {
		// Accounting has logins in lower case, unless it is told to keep theirs.
		list := strings.Join(logins, ",")
		show.args = append(show.args, "users="+strings.Join(wellFormed(append(strings.Split(strings.ToLower(list), ","), logins...)), ","))
	}
	part, err := c.limitsFrom(ctx, show, scontrol.ReadAssocMgr)
	if saysAny(err, "Invalid user id") { // PrivateData hides all from an account that has no association
		return &limits.Part{}, nil
	}
	return part, err
}

func (c *commands) storedLimits(ctx context.Context, cluster *slurmstate.Contents, logins []string) (all *limits.Part, err error) {
	show := func(args ...string) (*limits.Part, error) {
		sacctmgr := call{program: "sacctmgr", args: append([]string{"-P", "show"}, args...)}
		if all != nil { // slurmdbd has answered, and all associations can take it as long as all jobs take the controller
			sacctmgr.timeout = c.jobsTimeout
		}
		return c.limitsFrom(ctx, sacctmgr, scontrol.ReadSacctmgr)
	}
	for _, format := range scontrol.QOSFormats {
		if all, err = show("qos", format); !saysAny(err, "Unknown field") {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	here := "cluster=" + cluster.Settings.ClusterName
	tables := [][]string{{"assoc", here, scontrol.AssociationFormat}}
	switch {
	case cluster.Settings.Hides("usage"):
		// The controller may show nothing of the user, nor of the accounts above them.
		tables = append(tables, []string{"user", here, scontrol.UserFormat})
	case logins != nil:
		tables[0] = append(tables[0], "user="+strings.Join(logins, ","))
	}
	for _, args := range tables {
		part, err := show(args...)
		if err != nil {
			return nil, err
		}
		all.Add(part)
	}
	return all, nil
}

func (c *commands) limitsFrom(ctx context.Context, command call, parse func(io.Reader) (*scontrol.Limits, error)) (*limits.Part, error) {
	return parseOutput(ctx, c.runner, command, func(output io.Reader) (*limits.Part, error) {
		read, err := parse(output)
		switch {
		case err != nil:
			return nil, err
		case read.Cut:
			return nil, errCutOutput
		}
		return &read.Part, nil
	})
}

// addLicenses asks with each poll where there are any, and elsewhere only after slurm.conf has been read again.
// Answers can do without them.
func (c *commands) addLicenses(ctx context.Context, contents *slurmstate.Contents) {
	if contents.HasLicenses = c.noLicenses.Load(); contents.HasLicenses || contents.Settings == nil {
		return
	}
	var text scontrol.Cluster
	output, err := parseOutput(ctx, c.runner, call{program: "scontrol", args: []string{"show", "licenses"}}, text.Read)
	if err == nil && output.HasLicenses && len(output.Skipped) == 0 {
		contents.Licenses, contents.HasLicenses = output.Licenses, true
		c.noLicenses.Store(len(output.Licenses) == 0)
	}
}

// priority asks for one job, as the sprio of 24.11 refuses a list.
func (c *commands) priority(ctx context.Context, number uint32) ([]slurmstate.PriorityPart, error) {
	id := slurmstate.JobID{Number: number}
	sprio := call{program: "sprio", args: []string{"--local", "--noheader", "--jobs=" + id.String(), scontrol.PriorityFormat}}
	return parseOutput(ctx, c.runner, sprio, scontrol.ReadPriority)
}
