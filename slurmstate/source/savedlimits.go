package source

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/limits"
	"slurmbot/slurmstate/internal/restjson"
	"slurmbot/slurmstate/internal/scontrol"
)

// savedLimits is what a file tells of associations and QOS.
type savedLimits struct {
	policyPart
	// held is set for the controller's part.
	held bool
}

// limitsParser returns nil unless the file starts as assoc_mgr or one of sacctmgr's tables does, after any prompt.
func (f savedFile) limitsParser() (parse func(io.Reader) (*scontrol.Limits, error), held bool) {
	for line := range strings.Lines(f.head) {
		switch key, _, isPair := strings.Cut(line, "="); {
		case strings.TrimSpace(line) == scontrol.AssocMgrHeading:
			return scontrol.ReadAssocMgr, true
		case scontrol.IsSacctmgrHeading(line):
			return scontrol.ReadSacctmgr, false
		case isPair && !strings.Contains(strings.TrimSpace(key), " "):
			return nil, false
		}
	}
	return nil, false
}

// readSavedLimits returns nil for a file of another kind, and leaves it unread. One that is damaged costs only the limits.
func readSavedLimits(file savedFile, r *bufio.Reader) *savedLimits {
	if isJSON, held := restjson.StartsWithLimits([]byte(file.head)); isJSON {
		doc, _, err := readJSON(r, nil, false)
		if err = cmp.Or(err, doc.Failure()); err != nil {
			return &savedLimits{policyPart{err: fileError(file.path, err)}, held}
		}
		doc.Limits.Unvouched = !file.captured
		return &savedLimits{policyPart{Part: doc.Limits, at: file.at}, held}
	}
	parse, held := file.limitsParser()
	if parse == nil {
		return nil
	}
	saved := &savedLimits{policyPart{at: file.at}, held}
	var end lastBytes
	read, err := parse(io.TeeReader(r, &end))
	if err != nil {
		saved.err = fileError(file.path, err)
		return saved
	}
	saved.Part = &read.Part
	cut := read.Cut || file.captured && end.lastLine() != captureEnd
	if cut {
		saved.err = fmt.Errorf("%s has lost its end", file.path)
	}
	// By hand, people ask for one user. The controller then leaves out root's own row, and sacctmgr gives no sign.
	hasRoot := slices.ContainsFunc(read.Associations, func(a limits.Association) bool { return a.User == limits.Root })
	saved.Unvouched = saved.Unvouched || !held && (cut || !file.captured) || !file.captured && !hasRoot
	return saved
}

// policy joins the files' parts. It is nil where there are none.
func (r *savedRead) policy() *slurmstate.Policy {
	var parts policyParts
	found := false
	for i := range r.outputs {
		saved, into := r.outputs[i].limits, &parts.stored
		if saved == nil {
			continue
		}
		if found = true; saved.held {
			into = &parts.held
		}
		if into.err = cmp.Or(into.err, saved.err); saved.Part != nil {
			into.Part, into.at = cmp.Or(into.Part, &limits.Part{}), saved.at
			into.Add(saved.Part)
		}
	}
	if !found {
		return nil
	}
	return parts.join(&r.contents)
}
