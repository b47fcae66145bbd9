package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/limits"
	"slurmbot/slurmstate/internal/restjson"
)

var errNoSlurmdb = errors.New("slurmrestd does not serve accounting: start it with its slurmdbd plugin, or use ssh")

// keepsAccounts holds until it is disproved, as versions before v0.0.40 do not say.
func (r *rest) keepsAccounts(cluster *slurmstate.Contents) bool {
	return cluster.HasAccounting || !r.known().accounting.Known && (r.seenAccounting.Load() || !r.lacksSlurmdb.Load())
}

// noteAccounting goes by jobs, which have a QOS only with accounting.
func (r *rest) noteAccounting(jobs []slurmstate.Job) {
	if slices.ContainsFunc(jobs, func(j slurmstate.Job) bool { return j.QOS != "" }) {
		r.seenAccounting.Store(true)
	}
}

func hasLimits(doc *restjson.Document) bool { return doc.Limits != nil }

// heldLimits and storedLimits ask for everyone's, as a reply for one user lacks the accounts above them.
func (r *rest) heldLimits(ctx context.Context, _ *slurmstate.Contents, _ []string) (*limits.Part, error) {
	server := r.known()
	if server.version < sharesAPI {
		return nil, nil
	}
	doc, err := r.ask(ctx, query{path: server.path("shares"), has: hasLimits})
	if errors.Is(err, errNoEndpoint) {
		return nil, nil
	}
	return doc.Limits, err
}

func (r *rest) storedLimits(ctx context.Context, _ *slurmstate.Contents, _ []string) (*limits.Part, error) {
	associations := "associations"
	if name := r.learnName(""); name != "" {
		associations += "?cluster=" + url.QueryEscape(name)
	}
	all := &limits.Part{}
	for _, endpoint := range []string{"qos", associations} {
		// Old versions tell an empty list as a problem.
		doc, err := r.ask(ctx, query{path: fmt.Sprintf("slurmdb/v0.0.%d/%s", r.known().version, endpoint), has: func(doc *restjson.Document) bool {
			return hasLimits(doc) || len(doc.Problems) > 0
		}})
		if errors.Is(err, errNoEndpoint) {
			r.lacksSlurmdb.Store(true)
			return nil, errNoSlurmdb
		} else if err != nil {
			return nil, err
		}
		if hasLimits(&doc) {
			all.Add(doc.Limits)
		}
	}
	return all, nil
}

// addLicenses asks with each poll where there are any, and elsewhere as often as for slurm.conf. Answers can do without them.
func (r *rest) addLicenses(ctx context.Context, server *restServer, contents *slurmstate.Contents) {
	if contents.HasLicenses = time.Now().Before(server.noLicensesUntil); contents.HasLicenses || server.version < licensesAPI {
		return
	}
	doc, err := r.ask(ctx, query{path: server.path("licenses"), has: func(doc *restjson.Document) bool { return doc.HasLicenses }})
	if err != nil {
		return
	}
	if contents.Licenses, contents.HasLicenses = doc.Licenses, true; len(doc.Licenses) == 0 {
		server.noLicensesUntil = time.Now().Add(settingsEvery)
	}
}
