package slurmstate

import (
	"testing"
	"time"
)

func TestAReservationGivesItsNodesToThoseItAdmits(t *testing.T) {
	reserved := func(change func(*Reservation)) func(limitedSite) {
		return func(s limitedSite) { change(s.reserve(0)) }
	}
	forAlice := reserved(func(r *Reservation) { r.Users = []string{"alice"} })
	inside := Want{GPUs: 4, Reservation: "r"}
	checkLimits(t, func(s limitedSite) { s.run(1, 2, 2000, 1, time.Hour) },
		limitCase{"its user, for longer than it lasts", forAlice, inside, "starts"},
		limitCase{"outside it", forAlice, Want{GPUs: 4}, lacking(LacksGPUs)},
		limitCase{"drawn in", reserved(func(r *Reservation) { r.Users, r.Flags = []string{"alice"}, []string{"MAGNETIC"} }), Want{GPUs: 4}, "starts"},
		limitCase{"not drawn in", reserved(func(r *Reservation) { r.Users, r.Flags = []string{"bob"}, []string{"MAGNETIC"} }), Want{GPUs: 4}, lacking(LacksGPUs)},
		limitCase{"more than it has", forAlice, Want{Nodes: 2, Reservation: "r"}, lacking(LacksNodes)},
		limitCase{"FLEX", reserved(func(r *Reservation) { r.Users, r.Flags = []string{"alice"}, []string{"FLEX"} }), Want{Nodes: 2, Reservation: "r"}, "starts"},
		limitCase{"another's", reserved(func(r *Reservation) { r.Users = []string{"bob"} }), inside, barred(BarReservationAccess)},
		limitCase{"a parent account", reserved(func(r *Reservation) { r.Accounts = []string{"science"} }), inside, "starts"},
		limitCase{"her other account", reserved(func(r *Reservation) { r.Accounts = []string{"biology"} }), Want{Reservation: "r", Account: "physics"}, barred(BarReservationAccess)},
		limitCase{"a denied account", reserved(func(r *Reservation) { r.Accounts = []string{"-physics"} }), Want{Reservation: "r", Account: "physics"}, barred(BarReservationAccess)},
		limitCase{"a group", reserved(func(r *Reservation) { r.Groups = []string{"hpc"} }), inside, doubted(DoubtAdmission)},
		limitCase{"ahead", func(s limitedSite) { s.reserve(time.Hour).Users = []string{"alice"} }, inside, barred(BarReservationAhead)},
		limitCase{"no such one", forAlice, Want{Reservation: "R"}, barred(BarNoReservation)},
		limitCase{"perhaps hidden", func(s limitedSite) { s.ReservationsHidden = true }, Want{Reservation: "r"}, doubted(DoubtReservations)},
		limitCase{"its cores", func(s limitedSite) { s.reserve(0, 0, 1).Users = []string{"alice"} }, Want{CPUs: 4, GPUs: 2, Reservation: "r"}, "starts"},
		limitCase{"more than its cores", func(s limitedSite) { s.reserve(0, 0, 1).Users = []string{"alice"} }, Want{CPUs: 5, Reservation: "r"}, lacking(LacksCPUs)},
		limitCase{"it lifts no limit", func(s limitedSite) { forAlice(s); s.limit("normal", MaxTRESPerJob, TRESGPU, 2) }, inside, "never: MaxTRESPerJob gres/gpu of qos normal"},
	)
}

func TestLicensesMustBeFreeAndNotReserved(t *testing.T) {
	matlab := func(count int) Want { return Want{Licenses: []LicenseCount{{"MATLAB", count}}} }
	build := func(s limitedSite) {
		s.Licenses = []License{{Name: "matlab", Total: 5, Used: 2, Free: 3, Reserved: 1}}
		s.start("alice", 2, 0, time.Hour).Licenses = "matlab:2"
	}
	checkLimits(t, build,
		limitCase{"free", nil, matlab(2), "starts"},
		limitCase{"reserved", nil, matlab(3), barred(BarLicensesInUse)},
		limitCase{"more than there are", nil, matlab(6), barred(BarNoLicense)},
		limitCase{"no such one", nil, Want{Licenses: []LicenseCount{{"ansys", 1}}}, barred(BarNoLicense)},
		limitCase{"not read", func(s limitedSite) { s.HasLicenses = false }, matlab(1), doubted(DoubtLicenses)},
		limitCase{"at a limit", limited("normal", MaxTRESPerUser, "license/matlab", 3), matlab(2), "waits: MaxTRESPerUser license/matlab of qos normal"},
	)
	s := newLimitedSite()
	build(s)
	if args := s.fit(matlab(2)).SbatchArgs; args[len(args)-1] != "--licenses=matlab:2" {
		t.Errorf("sbatch insists on the case: %v", args)
	}
	if bar := s.fit(matlab(4)).Bar; bar.Have != 2 || !bar.Until.Equal(surveyTime.Add(time.Hour)) {
		t.Errorf("got %+v", bar)
	}
}
