package scontrol

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/limits"
)

// AssocMgrHeading is the first line of "scontrol show assoc_mgr".
const AssocMgrHeading = "Current Association Manager state"

// maxPolicyRecords bounds the users, associations and QOS of one output.
const maxPolicyRecords = 2_000_000

var errManyPolicyRecords = fmt.Errorf("there are more users, associations and QOS than the limit of %d", maxPolicyRecords)

// controllerLimits gives each limit's key in assoc_mgr.
var controllerLimits = map[string]slurmstate.LimitName{
	"GrpJobs": slurmstate.GrpJobs, "GrpSubmitJobs": slurmstate.GrpSubmitJobs, "GrpWall": slurmstate.GrpWall,
	"GrpTRES": slurmstate.GrpTRES, "GrpTRESMins": slurmstate.GrpTRESMins, "GrpTRESRunMins": slurmstate.GrpTRESRunMins,
	"MaxJobs": slurmstate.MaxJobs, "MaxJobsPU": slurmstate.MaxJobsPerUser, "MaxJobsPA": slurmstate.MaxJobsPerAccount,
	"MaxSubmitJobs": slurmstate.MaxSubmitJobs, "MaxSubmitJobsPU": slurmstate.MaxSubmitJobsPerUser,
	"MaxSubmitJobsPA": slurmstate.MaxSubmitJobsPerAccount, "MaxWallPJ": slurmstate.MaxWall,
	"MaxTRESPJ": slurmstate.MaxTRESPerJob, "MinTRESPJ": slurmstate.MinTRESPerJob, "MaxTRESPN": slurmstate.MaxTRESPerNode,
	"MaxTRESPU": slurmstate.MaxTRESPerUser, "MaxTRESPA": slurmstate.MaxTRESPerAccount, "MaxTRESMinsPJ": slurmstate.MaxTRESMinsPerJob,
	"MaxTRESRunMinsPU": slurmstate.MaxTRESRunMinsPerUser, "MaxTRESRunMinsPA": slurmstate.MaxTRESRunMinsPerAccount,
}

// Limits is what one output tells of associations and QOS.
type Limits struct {
	limits.Part
	// Cut is set where it has lost its end. A record that may have lost its own is left out.
	Cut bool
}

// ReadAssocMgr reads "scontrol show assoc_mgr", with -o or without.
func ReadAssocMgr(r io.Reader) (*Limits, error) {
	s := assocMgrScan{pool: newPool(), figures: limits.Pool{}, logins: map[string]string{}}
	s.DefaultAccounts = map[string]string{}
	end, err := eachLine(r, s.line)
	if err != nil {
		return nil, err
	}
	if !s.found {
		return nil, errors.New("it printed no associations: try scontrol show assoc_mgr")
	}
	if s.Cut = end.rest != "" || !s.pastAssociations; !s.Cut {
		err = s.finish()
	}
	s.Unvouched = !s.pastAssociations
	return &Limits{s.Part, s.Cut}, err
}

type assocMgrScan struct {
	Limits
	pool    pool
	figures limits.Pool
	// logins gives the user with each id, as a QOS may name its users by id alone.
	logins map[string]string
	// record holds the lines of the open record, as one.
	record                  []byte
	records                 int
	found, pastAssociations bool
	set, used               []limits.Figure
}

func (s *assocMgrScan) line(line []byte) error {
	text, key := leadingKey(line)
	if len(text) < len(line) {
		if len(s.record) > 0 {
			s.record = append(append(s.record, ' '), text...)
		}
		if len(s.record) > maxLine {
			return errLongLine
		}
		return nil
	}
	if err := s.finish(); err != nil {
		return err
	}
	switch string(key) {
	case "UserName", "ClusterName", "QOS":
		s.record = append(s.record, text...)
	case "":
		heading := strings.TrimSpace(string(text))
		s.found = s.found || heading == AssocMgrHeading
		s.pastAssociations = s.pastAssociations || heading == "QOS Records" || strings.HasPrefix(heading, "No QOS currently")
	}
	return nil
}

func (s *assocMgrScan) finish() (err error) {
	record := string(s.record)
	s.record = s.record[:0]
	switch kind, _, _ := strings.Cut(record, "="); kind {
	case "":
		return nil
	case "UserName":
		if account := s.pool.word(between(record, "DefAccount=", " DefWckey=")); account != "" {
			s.DefaultAccounts[s.login(between(record, "UserName=", " DefAccount="))] = account
		}
	case "ClusterName":
		err = s.addAssociation(record)
	default:
		err = s.addQOS(record)
	}
	if err != nil {
		return fmt.Errorf("the record %.60q cannot be read: %w", record, err)
	}
	if s.records++; s.records > maxPolicyRecords {
		return errManyPolicyRecords
	}
	return nil
}

// login reads alice(1000), and notes whose the id is.
func (s *assocMgrScan) login(text string) string {
	name := withoutID(text)
	id := strings.Trim(text[len(name):], "()")
	if name = s.pool.text(name); id != "" && s.logins[id] == "" {
		s.logins[strings.Clone(id)] = name
	}
	return name
}

func (s *assocMgrScan) addAssociation(record string) error {
	record, _, _ = strings.Cut(record, " Comment=")
	if !strings.Contains(record, " MaxTRESMinsPJ=") {
		return errors.New("it has no MaxTRESMinsPJ")
	}
	if err := s.readFigures(record); err != nil {
		return err
	}
	a := limits.Association{Cluster: s.pool.text(field(record, "ClusterName=")), Association: slurmstate.Association{
		Account: s.pool.text(between(record, "Account=", " UserName=")), User: s.login(between(record, "UserName=", " Partition=")),
		Partition: s.pool.text(field(record, "Partition=")), Limits: s.figures.Figures(s.set), Used: s.figures.Figures(s.used),
	}}
	shares := strings.Split(field(record, "SharesRaw/Norm/Level/Factor=")+"///", "/")
	usage, _, _ := strings.Cut(field(record, "UsageRaw/Norm/Efctv="), "/")
	a.Shares, a.LevelShares, a.Usage = decimal(shares[0]), decimal(shares[2]), decimal(usage)
	if a.User == "" {
		parent, _, _ := strings.Cut(between(record, "ParentAccount=", " GrpJobs="), "(")
		if !strings.Contains(parent, "=") { // root has none, so the next key follows
			a.ParentAccount = s.pool.text(parent)
		}
	} else if a.Share.Factor = decimal(shares[3]); field(record, "DefAssoc=") == "Yes" && s.DefaultAccounts[a.User] == "" {
		s.DefaultAccounts[a.User] = a.Account
	}
	s.Associations = append(s.Associations, a)
	return nil
}

func (s *assocMgrScan) addQOS(record string) error {
	record, users, whole := strings.Cut(record, " User Limits")
	record, accounts, _ := strings.Cut(record, " Account Limits")
	if !whole {
		return errors.New("it has no User Limits")
	}
	q := limits.QOS{QOS: slurmstate.QOS{
		Name: s.pool.text(withoutID(between(record, "QOS=", " UsageRaw="))), Priority: number(field(record, "Priority=")).Value,
	}}
	var perAccount, perUser []limits.Figure
	var accountsErr, usersErr error
	q.UsedByAccount, perAccount, q.ShowsPerAccount, accountsErr = s.readHolders(accounts, s.pool.text)
	q.UsedByUser, perUser, q.ShowsPerUser, usersErr = s.readHolders(users, func(text string) string {
		name := withoutID(text)
		return cmp.Or(s.logins[cmp.Or(strings.Trim(text[len(name):], "()"), name)], s.pool.text(name))
	})
	if err := cmp.Or(accountsErr, usersErr, s.readFigures(record)); err != nil {
		return err
	}
	q.Limits, q.Used = s.figures.Figures(append(append(s.set, perAccount...), perUser...)), s.figures.Figures(s.used)
	s.QOS = append(s.QOS, q)
	return nil
}

// readHolders reads a QOS's users or accounts: each a name, and then figures whose limits are the same for all.
func (s *assocMgrScan) readHolders(text string, nameOf func(string) string) (used map[string]slurmstate.Figures, set []limits.Figure, shown bool, err error) {
	const firstKey = "MaxJobsP"
	used = map[string]slurmstate.Figures{}
	name, text, more := strings.Cut(strings.TrimPrefix(text, "="), firstKey)
	for shown = more; more; {
		var figures string
		figures, text, more = strings.Cut(text, firstKey)
		// The next name follows the last of these figures.
		last := max(0, strings.LastIndex(figures, " MaxTRES")) + 1
		end := len(figures)
		if at := strings.IndexByte(figures[min(last, end):], ' '); at >= 0 {
			end = last + at
		}
		if err := s.readFigures(firstKey + strings.TrimSuffix(figures[:end], "}")); err != nil {
			return nil, nil, false, err
		}
		if set = append(set[:0], s.set...); len(s.used) > 0 {
			used[nameOf(strings.TrimSuffix(strings.TrimSpace(name), "={"))] = s.figures.Figures(s.used)
		}
		name = figures[end:]
	}
	return used, set, shown, nil
}

// readFigures gathers the limits that are set, and their use.
func (s *assocMgrScan) readFigures(text string) error {
	s.set, s.used = s.set[:0], s.used[:0]
	for word := range strings.SplitSeq(text, " ") {
		key, value, _ := strings.Cut(word, "=")
		name, isLimit := controllerLimits[key]
		if !isLimit || value == "" {
			continue
		}
		for item := range strings.SplitSeq(value, ",") {
			tres, figure, hasTRES := strings.Cut(item, "=")
			if !hasTRES {
				tres, figure = "", item
			}
			if strings.HasPrefix(figure, "N(") || figure == "N" {
				continue
			}
			limitText, useText, hasUse := strings.Cut(strings.TrimSuffix(figure, ")"), "(")
			useText, _, _ = strings.Cut(useText, ".")
			limit, limitErr := strconv.ParseUint(limitText, 10, 63)
			use, useErr := strconv.ParseUint(useText, 10, 64)
			if limitErr != nil || hasUse && useErr != nil {
				return fmt.Errorf("%s has the figure %.40q", key, item)
			}
			key := slurmstate.LimitKey{Name: name, TRES: slurmstate.TRES(tres)}
			if s.set = append(s.set, limits.Figure{Key: key, Value: int64(limit)}); hasUse {
				// A count of the controller's that has gone below zero wraps round.
				s.used = append(s.used, limits.Figure{Key: key, Value: max(0, int64(use))}) //nolint:gosec // as above
			}
		}
	}
	return nil
}

// decimal reads a number that is not negative. Words such as nan and inf are unknown.
func decimal(text string) slurmstate.Optional[float64] {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || text[0] < '0' || text[0] > '9' {
		return slurmstate.Optional[float64]{}
	}
	return slurmstate.Some(n)
}
