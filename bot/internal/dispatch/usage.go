package dispatch

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// allRecords reaches further back than any store.
const allRecords = 30 * 365 * 24 * time.Hour

// usage reads the use of whole clusters at once, and that of a person or an account from each in turn, as a login and
// the accounts under an account differ between them.
func (d *Dispatcher) usage(ctx context.Context, given facts.Facts, query facts.UsageQuery, viewer access.Viewer) (*facts.Usage, error) {
	if !query.Narrowed() {
		return d.History.Usage(ctx, clusterNames(given), query, given.AsOf())
	}
	all := &facts.Usage{By: query.By, Partition: query.Partition}
	all.From, all.To = query.Period.Bounds(given.AsOf())
	for _, c := range given.Clusters {
		search := subjectSearch{d.History, c, viewer, given.AsOf()}
		subject, err := search.find(ctx, query)
		if err != nil {
			return nil, err
		}
		if all.Subjects = append(all.Subjects, subject); subject.Unknown || !viewer.SeesUsageOf(subject, all) {
			continue
		}
		usage, err := d.History.Usage(ctx, []string{c.Name}, facts.UsageQuery{
			Period: query.Period, By: query.By, Partition: query.Partition, Login: subject.Login, Accounts: subject.Accounts,
		}, given.AsOf())
		if err != nil {
			return nil, err
		}
		all.Rows, all.Gaps = append(all.Rows, usage.Rows...), append(all.Gaps, usage.Gaps...)
	}
	return all, nil
}

func clusterNames(given facts.Facts) (names []string) {
	for _, c := range given.Clusters {
		names = append(names, c.Name)
	}
	return names
}

// subjectSearch finds a login or an account on one cluster: in its policy, its queue or its records.
type subjectSearch struct {
	history History
	cluster facts.Cluster
	viewer  access.Viewer
	now     time.Time
}

func (s subjectSearch) find(ctx context.Context, query facts.UsageQuery) (subject facts.UsageSubject, err error) {
	subject.Cluster = s.cluster.Name
	account := query.Account
	if own, name := s.viewer.Logins[s.cluster.Name], cmp.Or(query.Login, query.Name); query.Mine || name != "" && strings.EqualFold(name, own) {
		subject.Login, subject.Unknown = own, own == ""
	} else if name != "" {
		login, err := s.login(ctx, name)
		if err != nil {
			return subject, err
		}
		if login == "" && query.Name != "" && account == "" && s.viewer.May(s.cluster.Name, access.AccountsUse, "") {
			account = name
		} else {
			subject.Login, subject.Unknown = cmp.Or(login, name), login == ""
		}
	}
	if account == "" || subject.Unknown {
		return subject, nil
	}
	policy := s.policy()
	subject.Accounts = policy.AccountTree(account)
	subject.TreeUnknown = s.cluster.Snapshot == nil || s.cluster.Snapshot.HasAccounting && (policy == nil || policy.Partial || len(policy.Associations) == 0)
	// Which accounts there are, and how they nest, is then not the asker's to learn.
	if !s.viewer.May(s.cluster.Name, access.AccountsUse|facts.HiddenLimits, "") && subject.Login != "" {
		subject.Accounts, subject.TreeUnknown = []string{strings.ToLower(account)}, true
	} else if len(subject.Accounts) == 0 {
		found, err := s.account(ctx, account)
		subject.Accounts, subject.Unknown = []string{cmp.Or(found, account)}, found == ""
		return subject, err
	}
	return subject, nil
}

func (s subjectSearch) policy() *slurmstate.Policy {
	if s.cluster.Snapshot == nil {
		return nil
	}
	return s.cluster.Snapshot.Policy
}

// login returns a login as Slurm spells it, or "".
func (s subjectSearch) login(ctx context.Context, name string) (string, error) {
	if snapshot := s.cluster.Snapshot; snapshot != nil && len(snapshot.Queue.OfUser(name)) > 0 {
		return snapshot.Queue.OfUser(name)[0].User, nil
	}
	// The records come first, as the policy has logins in lower case and jobs need not.
	login, err := s.recorded(ctx, facts.ByUser, name)
	if policy := s.policy(); login == "" && policy != nil && s.viewer.May(s.cluster.Name, facts.HiddenLogins, "") {
		if at := slices.IndexFunc(policy.Associations, func(a slurmstate.Association) bool { return strings.EqualFold(a.User, name) }); at >= 0 {
			login = policy.Associations[at].User
		}
	}
	return login, err
}

// account returns an account as Slurm spells it, or "".
func (s subjectSearch) account(ctx context.Context, name string) (string, error) {
	if tree := s.policy().AccountTree(name); len(tree) > 0 {
		return tree[0], nil
	}
	if snapshot := s.cluster.Snapshot; snapshot != nil && len(snapshot.Queue.OfAccount(name)) > 0 {
		return snapshot.Queue.OfAccount(name)[0].Account, nil
	}
	return s.recorded(ctx, facts.ByAccount, name)
}

func (s subjectSearch) recorded(ctx context.Context, by facts.Grouping, name string) (spelling string, err error) {
	usage, err := s.history.Usage(ctx, []string{s.cluster.Name}, facts.UsageQuery{Period: slurmstate.Last(allRecords), By: by}, s.now)
	if err != nil {
		return "", err
	}
	for _, row := range usage.Rows {
		if row.Name == name || spelling == "" && strings.EqualFold(row.Name, name) {
			spelling = row.Name
		}
	}
	return spelling, nil
}
