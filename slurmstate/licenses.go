package slurmstate

import (
	"fmt"
	"strconv"
	"strings"
)

// LicenseCount is so many of one license.
type LicenseCount struct {
	Name  string
	Count int
}

func (l LicenseCount) String() string { return fmt.Sprintf("%s:%d", l.Name, l.Count) }

// ParseLicenses reads a list such as matlab:2,ansys. It fails on one that leaves Slurm a choice, as a|b does.
func ParseLicenses(list string) (licenses []LicenseCount, ok bool) {
	for _, item := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' }) {
		name, count := item, uint64(1)
		if at := strings.IndexAny(item, ":*="); at >= 0 {
			var err error
			if count, err = strconv.ParseUint(item[at+1:], 10, 30); err != nil {
				return nil, false
			}
			name = item[:at]
		}
		if name == "" || strings.ContainsAny(name, "|() ") {
			return nil, false
		}
		licenses = append(licenses, LicenseCount{name, int(count)})
	}
	return licenses, true
}

// JoinLicenses writes what ParseLicenses reads.
func JoinLicenses(licenses []LicenseCount) string {
	items := make([]string, len(licenses))
	for i, l := range licenses {
		items[i] = l.String()
	}
	return strings.Join(items, ",")
}

func licenseCount(licenses []LicenseCount, name string) (count int64) {
	for _, l := range licenses {
		if strings.EqualFold(l.Name, name) {
			count += int64(l.Count)
		}
	}
	return count
}
