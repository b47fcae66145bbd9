package access_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// public lists, by type, the fields of the facts that reach an audience which may see nobody's jobs. Add a field only if
// it can tell nothing about a person. Any other must be withheld in redact.go.
var public = map[string]string{
	"Facts":              "Now",
	"Scope":              "Partitions GPUType",
	"Thresholds":         "LoadWarning LoadRed MemoryWarning MemoryRed Grace",
	"Cluster":            "Name Failure FailingSince Redacted Hidden Forecasts",
	"Contents":           "Cluster Live NodesAt HasNodes HasPartitions HasReservations JobsPrivate Fault ReservationsHidden HasLicenses HasAccounting",
	"GPUUse":             "At IdleAfter Failure",
	"ExporterMatch":      "Name Nodes Ambiguous",
	"License":            "Name Total Used Free Reserved",
	"Site":               "GPUMemory OpenPartitions ShowHidden",
	"Settings":           "ClusterName Version SelectType SelectParameters DefaultCPUsPerGPU PreemptType PreemptMode PrivateData PrivateDataUnknown Accounting SlurmUser Scheduler Topology ChangesFeatures FiltersJobs Enforce EnforceUnknown PriorityFlags UsageHalfLife UsageReset",
	"AccountingSettings": "PrivateData",
	"Memory":             "PerNode PerCPU PerGPU",
	"Node":               "Name Address State Reason ReasonAt Partitions Features Sockets CoresPerSocket ThreadsPerCore CPUs UsableCPUs AllocatedCPUs Load Memory SystemMemory AllocatedMemory FreeMemory TmpDisk Labelled InactiveFeatures Topology CoresPerGPU",
	"NodeGPUs":           "Type Total Used Shared",
	"NodeGRES":           "Name Type Total Used Free",
	"Partition":          "Name State Nodes Default Hidden RootOnly NeedsReservation AccessUnknown Exclusive ExclusiveUser AllowGroups AllowAccounts AllowQOS DenyAccounts DenyQOS QOS MaxTime DefaultTime MinNodes MaxNodes MaxCPUsPerNode DefaultCPUsPerGPU PriorityTier PreemptMode ExclusiveTopology Topology JobsPerCore ForcesSharing SelectParameters SubmitHosts MaxCPUsPerSocket BillingWeights",
	"Reservation":        "Start End Nodes Flags Partition GRES",
	"Skip":               "Kind",
	"Range":              "First Last Step",
	"QueueContents":      "At Coverage Unverified Failure",
	"Job":                "QOS Partition State CleaningUp Reason Priority Submitted Eligible Started Ends SuspendedAt RanBefore TimeLimit NodeList PlannedNodes Oversubscribes Licenses",
	"JobSize":            "Nodes CPUs Memory GPUsUnknown",
	"GPUCount":           "Type Count",
	"Share":              "Node CPUs Memory",
	"HeldGPUs":           "Type Count",
	"HeldGRES":           "Name Type Count",
	"Usage":              "From To Partition",
	"UsageRow":           "Cluster CPUHours GPUHours",
	"UsageGaps":          "Cluster Observed UnobservedSeconds OwnJobsOnly EndUnseenCPUHours GPUsUnknownCPUHours Imported",
	"Trend":              "From To Resource PNG",
	"TrendLine":          "Cluster Partition MeanInService MeanUsed PeakUsed MeanWaiting PeakWaiting UnobservedSeconds Drawn",
}

const secret = "secret"

// fill sets every field that a value leads to.
func fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(now))
	case v.Type() == reflect.TypeFor[error]():
		v.Set(reflect.ValueOf(errors.New(secret)))
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fill(field)
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.Func:
		v.Set(reflect.MakeFunc(v.Type(), nil))
	case kind == reflect.String:
		v.SetString(secret)
	case kind == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type())) // a kind that is not handled panics, and so is not passed over
	}
}

// findFilled notes, as Type.Field, each field in which something is left of what fill put there.
func findFilled(v reflect.Value, path string, found map[string]bool) {
	whole := v.Type() == reflect.TypeFor[time.Time]() || strings.HasPrefix(v.Type().Name(), "Optional[")
	switch kind := v.Kind(); {
	case v.IsZero():
	case kind == reflect.Struct && !whole:
		for field, value := range v.Fields() {
			if field.IsExported() {
				findFilled(value, v.Type().Name()+"."+field.Name, found)
			}
		}
	case kind == reflect.Pointer:
		findFilled(v.Elem(), path, found)
	case kind == reflect.Slice || kind == reflect.Map:
		for _, element := range v.Seq2() {
			findFilled(element, path, found)
		}
	case kind != reflect.String || strings.Contains(v.String(), secret):
		found[path] = true
	}
}

func TestOnlyPublicFieldsOutliveRedaction(t *testing.T) {
	var given facts.Facts
	fill(reflect.ValueOf(&given).Elem())
	given.Usage.By, given.Usage.Subjects = facts.ByUser, nil // past_test.go has those
	contents := given.Clusters[0].Snapshot.Contents
	contents.Queue = slurmstate.NewQueue(contents.Queue.QueueContents)
	given.Clusters[0].Snapshot = slurmstate.NewSnapshot(contents)
	given.Clusters[0].Hidden = 0
	found := map[string]bool{}
	findFilled(reflect.ValueOf(access.Viewer{}.Redact(given)), "", found)

	for typeName, fields := range public {
		for field := range strings.FieldsSeq(fields) {
			if !found[typeName+"."+field] {
				t.Errorf("%s.%s is listed as public, and is withheld or gone", typeName, field)
			}
			delete(found, typeName+"."+field)
		}
	}
	for path := range found {
		t.Errorf("%s reaches everyone: withhold it in redact.go, or list it as public", path)
	}
}
