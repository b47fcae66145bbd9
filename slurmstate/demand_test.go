package slurmstate

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestReasonsAreClassed(t *testing.T) {
	for text, want := range map[string]Reason{
		"": {Class: WaitsForRoom},
		"Nodes required for job are DOWN, DRAINED or reserved": {Code: "Resources", Class: WaitsForRoom},
		"ReqNodeNotAvail, May be reserved for other job":       {Code: "ReqNodeNotAvail", Class: WaitsForRoom},
		"ReqNodeNotAvail, Reserved for maintenance":            {Code: "ReqNodeNotAvail", Class: WaitsForMaintenance},
		"JobArrayTaskLimit":           {Code: "JobArrayTaskLimit", Class: WaitsByChoice},
		"launch failed requeued held": {Code: "JobLaunchFailure", Class: WaitsOnHold},
		"job requeued in held state":  {Code: "JobHeldUser", Class: WaitsOnHold},
		"Reservation x was deleted":   {Code: "ReservationDeleted", Class: WaitsForever},
		"QOSMaxGRESPerUser":           {"QOSMaxGRESPerUser", WaitsAtLimit, &Limit{QOS: true, Scope: PerUser, Resource: LimitGRES}},
		"AssocMaxMemPerNode":          {"AssocMaxMemPerNode", WaitsForever, &Limit{Scope: PerNode, Resource: LimitMemory}},
		"The moon is full":            {Code: "The moon is full"},
	} {
		if got := ReadReason(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestARequeuedJobGoesBehindThoseThatWaited(t *testing.T) {
	job := func(number, priority uint32, submitted time.Duration) *Job {
		return &Job{ID: JobID{Number: number}, Priority: priority, Submitted: surveyTime.Add(submitted)}
	}
	if !slices.IsSortedFunc([]*Job{job(95, 2, time.Hour), job(93, 1, 0), job(94, 1, 0), job(92, 1, time.Second)}, CompareWaiting) {
		t.Error("the order is not by priority, submit time and id")
	}
}

func TestDemandCountsEachTypeUnderItsNameAndEachJobOnce(t *testing.T) {
	s := newTestSite()
	mixed := JobSize{CPUs: 4, GPUs: []GPUCount{{"a100", 1}, {"t4", 2}}}
	s.wait(Want{}, time.Hour).Size = mixed
	s.wait(Want{}, time.Hour).Size = mixed
	late := s.wait(Want{}, time.Hour)
	late.Reason, late.Size, late.Tasks = "ReqNodeNotAvail, Reserved for maintenance", mixed, Ranges{{1, 6, 1}}
	want := []Demand{
		{[]string{"main"}, 2, 8, []GPUCount{{"a100", 2}, {"t4", 4}}, true},
		{[]string{"main"}, 6, 24, []GPUCount{{"a100", 6}, {"t4", 12}}, false},
	}
	if got := s.snapshot().Demand(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
