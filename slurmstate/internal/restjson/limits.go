package restjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/limits"
)

// StartsWithLimits reports whether the head of a file is that of a reply with QOS, associations or shares.
func StartsWithLimits(head []byte) (starts, held bool) {
	offset, isJSON := Find(head)
	if !isJSON {
		return false, false
	}
	decoder, first := newDecoder(bytes.NewReader(head[offset:])), ""
	_ = eachKey(decoder, func(key string) error { // the head is not the whole reply
		if key == "meta" || key == "errors" || key == "warnings" {
			return decodeLeniently(decoder, &struct{}{})
		}
		first = key
		return errors.ErrUnsupported
	})
	return slices.Contains([]string{"qos", "QOS", "associations", "shares"}, first), first == "shares"
}

// readLimits fails on a record that cannot be read, as a limit that is left out would pass for none.
func (doc *Document) readLimits(decoder *json.Decoder, key string) (err error) {
	if doc.Limits == nil {
		doc.Limits = &limits.Part{DefaultAccounts: map[string]string{}}
	}
	part, pool := doc.Limits, limits.Pool{}
	var skipped []slurmstate.Skip
	switch key {
	case "associations":
		err = readRecords(decoder, &part.Associations, &skipped, func(r *associationRecord) (limits.Association, error) {
			if r.User != "" && r.isDefault() {
				part.DefaultAccounts[r.User] = r.Account
			}
			return r.association(pool), nil
		})
	case "shares":
		err = eachKey(decoder, func(key string) error {
			if key != "shares" {
				return decodeLeniently(decoder, &struct{}{})
			}
			return readRecords(decoder, &part.Associations, &skipped, func(r *fairShareRecord) (limits.Association, error) { return r.association(pool), nil })
		})
	default:
		err = readRecords(decoder, &part.QOS, &skipped, func(r *qosRecord) (limits.QOS, error) { return r.qos(pool), nil })
	}
	if err == nil && len(skipped) > 0 {
		err = fmt.Errorf("the limits cannot be read: %s", skipped[0])
	}
	return err
}

// decimal is as number, for a figure that need not be whole.
type decimal slurmstate.Optional[float64]

func (d *decimal) UnmarshalJSON(data []byte) error {
	object := struct {
		Set, Infinite bool
		Number        json.RawMessage
	}{Set: true, Number: data}
	if data[0] == '{' && json.Unmarshal(data, &object) != nil {
		return nil
	}
	value, err := strconv.ParseFloat(string(object.Number), 64)
	if err == nil && object.Set && !object.Infinite && value >= 0 && value != noValue32 && value != infinite32 {
		*d = decimal(slurmstate.Some(value))
	}
	return nil
}

func (d decimal) optional() slurmstate.Optional[float64] { return slurmstate.Optional[float64](d) }

type tresLimits []struct {
	Type, Name string
	Count      number
}

// figureList gathers the limits that are set.
type figureList []limits.Figure

func (l *figureList) add(name slurmstate.LimitName, tres string, n number) {
	if n.set && n.value >= 0 {
		*l = append(*l, limits.Figure{Key: slurmstate.LimitKey{Name: name, TRES: slurmstate.TRES(tres)}, Value: n.value})
	}
}

func (l *figureList) addEach(name slurmstate.LimitName, list tresLimits) {
	for _, tres := range list {
		l.add(name, strings.TrimSuffix(tres.Type+"/"+tres.Name, "/"), tres.Count)
	}
}

type associationRecord struct {
	Account, User, Partition, Cluster string
	Parent                            string          `json:"parent_account"`
	IsDefault                         json.RawMessage `json:"is_default"`
	Shares                            decimal         `json:"shares_raw"`
	Flags, QOS                        words
	Default                           struct{ QOS string }
	Max                               struct {
		Jobs struct {
			Active, Total number
			Per           struct {
				Count, Submitted number
				Wall             number `json:"wall_clock"`
			}
		}
		TRES struct {
			Total   tresLimits
			Group   struct{ Minutes, Active tresLimits }
			Minutes struct{ Per struct{ Job tresLimits } }
			Per     struct{ Job, Node tresLimits }
		}
		Per struct {
			Account struct {
				Wall number `json:"wall_clock"`
			}
		}
	}
}

func (r associationRecord) label() (slurmstate.SkipKind, string) {
	return slurmstate.SkippedAny, r.Account
}

func (r *associationRecord) isDefault() bool {
	return string(r.IsDefault) == "true" || string(r.IsDefault) == "1" || r.Flags.has("default")
}

func (r *associationRecord) association(pool limits.Pool) limits.Association {
	var set figureList
	jobs, tres := &r.Max.Jobs, &r.Max.TRES
	set.add(slurmstate.GrpJobs, "", jobs.Per.Count)
	set.add(slurmstate.GrpSubmitJobs, "", jobs.Per.Submitted)
	set.add(slurmstate.GrpWall, "", r.Max.Per.Account.Wall)
	set.add(slurmstate.MaxJobs, "", jobs.Active)
	set.add(slurmstate.MaxSubmitJobs, "", jobs.Total)
	set.add(slurmstate.MaxWall, "", jobs.Per.Wall)
	set.addEach(slurmstate.GrpTRES, tres.Total)
	set.addEach(slurmstate.GrpTRESMins, tres.Group.Minutes)
	set.addEach(slurmstate.GrpTRESRunMins, tres.Group.Active)
	set.addEach(slurmstate.MaxTRESPerJob, tres.Per.Job)
	set.addEach(slurmstate.MaxTRESPerNode, tres.Per.Node)
	set.addEach(slurmstate.MaxTRESMinsPerJob, tres.Minutes.Per.Job)
	a := limits.Association{Cluster: r.Cluster, Shares: r.Shares.optional(), Association: slurmstate.Association{
		Account: r.Account, User: r.User, Partition: r.Partition, QOS: r.QOS, DefaultQOS: r.Default.QOS, Limits: pool.Figures(set),
	}}
	if r.User == "" {
		a.ParentAccount = r.Parent
	}
	return a
}

type perHolder struct{ Account, User number }

type qosRecord struct {
	Name         string
	ID, Priority number
	Flags        words
	UsageFactor  decimal `json:"usage_factor"`
	Limits       struct {
		Factor decimal
		Min    struct {
			TRES struct{ Per struct{ Job tresLimits } }
		}
		Max struct {
			Active struct{ Count number } `json:"active_jobs"`
			Jobs   struct {
				Count  number
				Active struct{ Per perHolder } `json:"active_jobs"`
				Per    perHolder
			}
			Wall struct{ Per struct{ QOS, Job number } } `json:"wall_clock"`
			TRES struct {
				Total   tresLimits
				Per     struct{ Account, Job, Node, User tresLimits }
				Minutes struct {
					Total tresLimits
					Per   struct{ QOS, Job, Account, User tresLimits }
				}
			}
		}
	}
}

func (r qosRecord) label() (slurmstate.SkipKind, string) { return slurmstate.SkippedAny, r.Name }

// qosFlags gives sacctmgr's spelling.
var qosFlags = map[string]string{
	"DENY_LIMIT": "DenyOnLimit", "OVERRIDE_PARTITION_QOS": "OverPartQOS", "PARTITION_TIME_LIMIT": "PartitionTimeLimit",
	"PARTITION_MINIMUM_NODE": "PartitionMinNodes", "PARTITION_MAXIMUM_NODE": "PartitionMaxNodes", "NO_RESERVE": "NoReserve",
	"ENFORCE_USAGE_THRESHOLD": "EnforceUsageThreshold", "REQUIRED_RESERVATION": "RequiresReservation", "NO_DECAY": "NoDecay",
	"USAGE_FACTOR_SAFE": "UsageFactorSafe", "RELATIVE": "Relative",
}

func (r *qosRecord) qos(pool limits.Pool) limits.QOS {
	var set figureList
	most := &r.Limits.Max
	set.add(slurmstate.GrpJobs, "", most.Active.Count)
	set.add(slurmstate.GrpSubmitJobs, "", most.Jobs.Count)
	set.add(slurmstate.GrpWall, "", most.Wall.Per.QOS)
	set.add(slurmstate.MaxWall, "", most.Wall.Per.Job)
	set.add(slurmstate.MaxJobsPerUser, "", most.Jobs.Active.Per.User)
	set.add(slurmstate.MaxJobsPerAccount, "", most.Jobs.Active.Per.Account)
	set.add(slurmstate.MaxSubmitJobsPerUser, "", most.Jobs.Per.User)
	set.add(slurmstate.MaxSubmitJobsPerAccount, "", most.Jobs.Per.Account)
	set.addEach(slurmstate.GrpTRES, most.TRES.Total)
	set.addEach(slurmstate.GrpTRESMins, most.TRES.Minutes.Total)
	set.addEach(slurmstate.GrpTRESRunMins, most.TRES.Minutes.Per.QOS)
	set.addEach(slurmstate.MaxTRESPerJob, most.TRES.Per.Job)
	set.addEach(slurmstate.MinTRESPerJob, r.Limits.Min.TRES.Per.Job)
	set.addEach(slurmstate.MaxTRESPerNode, most.TRES.Per.Node)
	set.addEach(slurmstate.MaxTRESPerUser, most.TRES.Per.User)
	set.addEach(slurmstate.MaxTRESPerAccount, most.TRES.Per.Account)
	set.addEach(slurmstate.MaxTRESMinsPerJob, most.TRES.Minutes.Per.Job)
	set.addEach(slurmstate.MaxTRESRunMinsPerUser, most.TRES.Minutes.Per.User)
	set.addEach(slurmstate.MaxTRESRunMinsPerAccount, most.TRES.Minutes.Per.Account)
	q := limits.QOS{ID: strconv.Itoa(r.ID.count()), QOS: slurmstate.QOS{
		Name: r.Name, Priority: r.Priority.count(), Described: true, Limits: pool.Figures(set),
		Lacking:     !most.Jobs.Count.present, // before v0.0.42, GrpSubmitJobs and GrpTRESMins are left out
		UsageFactor: r.UsageFactor.optional(), LimitFactor: r.Limits.Factor.optional(),
	}}
	for _, flag := range r.Flags {
		if spelt, known := qosFlags[flag]; known {
			q.Flags = append(q.Flags, spelt)
		}
	}
	return q
}

// fairShareRecord is the controller's word on an association, from v0.0.40.
type fairShareRecord struct {
	Name, Parent, Partition, Cluster string
	Type                             words
	Usage                            decimal
	FairShare                        struct{ Factor decimal }
	TRES                             struct {
		Usage []struct {
			Name  string
			Value decimal
		}
		Budget []struct {
			Name  string
			Value number
		} `json:"group_minutes"`
	}
}

func (r fairShareRecord) label() (slurmstate.SkipKind, string) { return slurmstate.SkippedAny, r.Name }

// association has, of all that is used, only what no list of jobs tells: the minutes that are spent of each budget.
func (r *fairShareRecord) association(pool limits.Pool) limits.Association {
	a := limits.Association{Cluster: r.Cluster, Bare: true, Usage: r.Usage.optional(), Association: slurmstate.Association{Account: r.Name}}
	if r.Type.has("user") {
		a.Account, a.User, a.Partition, a.Share.Factor = r.Parent, r.Name, r.Partition, r.FairShare.Factor.optional()
	}
	var spent figureList
	for _, budget := range r.TRES.Budget {
		for _, seconds := range r.TRES.Usage {
			if budget.Value.set && seconds.Name == budget.Name {
				spent.add(slurmstate.GrpTRESMins, budget.Name, number{value: int64(seconds.Value.Value / 60), set: seconds.Value.Known})
			}
		}
	}
	a.Used = pool.Figures(spent)
	return a
}

type licenseRecord struct {
	Name                        string `json:"LicenseName"`
	Total, Used, Free, Reserved number
}

func (r licenseRecord) label() (slurmstate.SkipKind, string) { return slurmstate.SkippedAny, r.Name }

func (r *licenseRecord) license() (slurmstate.License, error) {
	if r.Name == "" || !r.Total.set || !r.Used.set || !r.Free.set {
		return slurmstate.License{}, errors.New("it has no LicenseName, Total, Used or Free")
	}
	return slurmstate.License{Name: r.Name, Total: r.Total.count(), Used: r.Used.count(), Free: r.Free.count(), Reserved: r.Reserved.count()}, nil
}
