package scontrol

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
	"slurmbot/slurmstate/internal/limits"
)

const sharedColumns = "GrpJobs,GrpSubmit,GrpWall,GrpTRES,GrpTRESMins,GrpTRESRunMins,MaxWall,MaxTRES,MaxTRESPerNode,MaxTRESMins"

// The formats to ask sacctmgr for.
const (
	AssociationFormat = "format=Account,User,Partition,ParentName,QOS,DefaultQOS,MaxJobs,MaxSubmit," + sharedColumns
	UserFormat        = "format=User,DefaultAccount"
	oldestQOSFormat   = "format=Name,Priority,Flags,UsageFactor," + qosColumns
	qosColumns        = "MinTRES,MaxJobsPU,MaxSubmitPU,MaxTRESPU,MaxJobsPA,MaxSubmitPA,MaxTRESPA," + sharedColumns
)

// QOSFormats are newest first, as sacctmgr refuses a column that its release lacks.
var QOSFormats = []string{
	oldestQOSFormat + ",LimitFactor,MaxTRESRunMinsPerUser,MaxTRESRunMinsPerAccount", oldestQOSFormat + ",LimitFactor", oldestQOSFormat,
}

// storedLimits gives each limit's heading in sacctmgr.
var storedLimits = map[string]slurmstate.LimitName{
	"GrpJobs": slurmstate.GrpJobs, "GrpSubmit": slurmstate.GrpSubmitJobs, "GrpWall": slurmstate.GrpWall,
	"GrpTRES": slurmstate.GrpTRES, "GrpTRESMins": slurmstate.GrpTRESMins, "GrpTRESRunMins": slurmstate.GrpTRESRunMins,
	"MaxJobs": slurmstate.MaxJobs, "MaxJobsPU": slurmstate.MaxJobsPerUser, "MaxJobsPA": slurmstate.MaxJobsPerAccount,
	"MaxSubmit": slurmstate.MaxSubmitJobs, "MaxSubmitPU": slurmstate.MaxSubmitJobsPerUser,
	"MaxSubmitPA": slurmstate.MaxSubmitJobsPerAccount, "MaxWall": slurmstate.MaxWall,
	"MaxTRES": slurmstate.MaxTRESPerJob, "MinTRES": slurmstate.MinTRESPerJob, "MaxTRESPerNode": slurmstate.MaxTRESPerNode,
	"MaxTRESPU": slurmstate.MaxTRESPerUser, "MaxTRESPA": slurmstate.MaxTRESPerAccount, "MaxTRESMins": slurmstate.MaxTRESMinsPerJob,
	"MaxTRESRunMinsPU": slurmstate.MaxTRESRunMinsPerUser, "MaxTRESRunMinsPA": slurmstate.MaxTRESRunMinsPerAccount,
}

// table is one of sacctmgr's, as -P and -p print it.
type table struct {
	headings []string
	cells    []string
}

func (t *table) has(headings string) bool {
	for heading := range strings.SplitSeq(headings, ",") {
		if !slices.Contains(t.headings, heading) {
			return false
		}
	}
	return true
}

func (t *table) cell(heading string) string {
	if at := slices.Index(t.headings, heading); at >= 0 {
		return t.cells[at]
	}
	return ""
}

func (t *table) listsQOS() bool          { return t.has("Name,Flags," + qosColumns) }
func (t *table) listsAssociations() bool { return t.has("Account,User,Partition,QOS,Def QOS") }
func (t *table) listsUsers() bool        { return t.has("User,Def Acct") }

// IsSacctmgrHeading reports whether a line starts a table that ReadSacctmgr can use.
func IsSacctmgrHeading(line string) bool {
	t := table{headings: strings.Split(strings.TrimSpace(line), "|")}
	return t.listsQOS() || t.listsAssociations() || t.listsUsers()
}

// ReadSacctmgr reads sacctmgr's tables of QOS, associations and users, by their headings.
func ReadSacctmgr(r io.Reader) (*Limits, error) {
	s := sacctmgrScan{pool: newPool(), figures: limits.Pool{}}
	s.DefaultAccounts = map[string]string{}
	// A row is taken in once it is known to have its end.
	var open string
	end, err := eachLine(r, func(line []byte) error {
		err := s.line(open)
		open = string(line)
		return err
	})
	if s.Cut = end.rest != ""; err == nil && !s.Cut {
		err = s.line(open)
	}
	if err == nil && s.headings == nil {
		err = errors.New("it printed no table that can be read")
	}
	if err != nil {
		return nil, err
	}
	s.Unvouched = s.Cut
	return &Limits{s.Part, s.Cut}, nil
}

type sacctmgrScan struct {
	Limits
	table
	pool    pool
	figures limits.Pool
	rows    int
	// What the headings say is worked out once.
	ofQOS, ofAssociations, bare bool
}

func (s *sacctmgrScan) line(line string) error {
	if !strings.Contains(line, "|") {
		return nil
	}
	s.cells = strings.Split(strings.TrimSpace(line), "|")
	if (slices.Contains(s.cells, "User") || slices.Contains(s.cells, "Flags")) && IsSacctmgrHeading(line) {
		if s.headings = s.cells; slices.Contains(s.headings, "Par Name") {
			s.headings[slices.Index(s.headings, "Par Name")] = "ParentName"
		}
		s.ofQOS, s.ofAssociations, s.bare = s.listsQOS(), s.listsAssociations(), !s.has("ParentName,MaxJobs,MaxSubmit,"+sharedColumns)
		return nil
	}
	if s.headings == nil {
		return nil
	}
	if s.rows++; s.rows > maxPolicyRecords {
		return errManyPolicyRecords
	}
	if len(s.cells) != len(s.headings) {
		return fmt.Errorf("the row %.60q has %d columns, under %d headings", line, len(s.cells), len(s.headings))
	}
	figures, err := s.limits()
	if err != nil {
		return fmt.Errorf("the row %.60q cannot be read: %w", line, err)
	}
	s.addRow(figures)
	return nil
}

func (s *sacctmgrScan) addRow(figures slurmstate.Figures) {
	text := func(heading string) string { return s.pool.text(s.cell(heading)) }
	switch {
	case s.ofQOS:
		s.QOS = append(s.QOS, limits.QOS{QOS: slurmstate.QOS{
			Name: text("Name"), Priority: number(s.cell("Priority")).Value, Flags: s.pool.list(s.cell("Flags")), Described: true,
			UsageFactor: decimal(s.cell("UsageFactor")), LimitFactor: decimal(s.cell("LimitFactor")), Limits: figures,
		}})
	case s.ofAssociations:
		a := limits.Association{Cluster: text("Cluster"), Bare: s.bare, Association: slurmstate.Association{
			Account: text("Account"), User: text("User"), Partition: text("Partition"),
			QOS: s.pool.list(s.cell("QOS")), DefaultQOS: text("Def QOS"), Limits: figures,
		}}
		if a.QOS == nil {
			a.QOS = []string{}
		}
		if a.User == "" {
			a.ParentAccount = text("ParentName")
		}
		s.Associations = append(s.Associations, a)
	}
	if account := text("Def Acct"); account != "" {
		s.DefaultAccounts[text("User")] = account
	}
}

func (s *sacctmgrScan) limits() (slurmstate.Figures, error) {
	var list []limits.Figure
	for i, cell := range s.cells {
		if cell == "" {
			continue
		}
		name, isLimit := storedLimits[s.headings[i]]
		for item := range strings.SplitSeq(cell, ",") {
			if !isLimit {
				break
			}
			tres, value := storedFigure(name, item)
			if !value.Known {
				return nil, fmt.Errorf("%s has the figure %.40q", s.headings[i], item)
			}
			list = append(list, limits.Figure{Key: slurmstate.LimitKey{Name: name, TRES: tres}, Value: value.Value})
		}
	}
	return s.figures.Figures(list), nil
}

func storedFigure(name slurmstate.LimitName, item string) (slurmstate.TRES, slurmstate.Optional[int64]) {
	if name == slurmstate.MaxWall || name == slurmstate.GrpWall {
		wall := Duration(item)
		return "", slurmstate.KnownIf(int64(wall.Value/time.Minute), wall.Known)
	}
	tres, figure, hasTRES := strings.Cut(item, "=")
	if !hasTRES {
		tres, figure = "", item
	}
	return slurmstate.TRES(tres), gres.Amount(slurmstate.TRES(tres), figure)
}
