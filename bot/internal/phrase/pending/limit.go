package pending

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

func limitMeaning(l *slurmstate.Limit) chat.Text {
	owner := chat.Textf("its account's")
	if l.QOS {
		owner = chat.Textf("its QOS's")
	}
	switch {
	case l.Scope == slurmstate.Minimum:
		return chat.Textf("it asks for less than %s minimum of %s", owner, counted(l))
	case l.Scope == slurmstate.PerJob:
		return chat.Textf("it is over %s limit on %s for one job", owner, counted(l))
	case l.Scope == slurmstate.PerNode:
		return chat.Textf("it is over %s limit on %s for each node of a job", owner, counted(l))
	case l.Scope == slurmstate.PerUser:
		return chat.Textf("it would go over %s limit on %s for one user", owner, counted(l))
	case l.Scope == slurmstate.PerAccount:
		return chat.Textf("it would go over %s limit on %s for one account", owner, counted(l))
	case l.IsBudget():
		return chat.Textf("too little is left of %s budget of %s", owner, counted(l))
	}
	return chat.Textf("it would go over %s shared limit on %s", owner, counted(l))
}

func counted(l *slurmstate.Limit) chat.Text {
	switch l.Measure {
	case slurmstate.UsedMinutes:
		return chat.Textf("%s × minutes", resourceWords(l.Resource))
	case slurmstate.RunMinutes:
		return chat.Textf("%s × minutes still to run", resourceWords(l.Resource))
	}
	return resourceWords(l.Resource)
}

func resourceWords(r slurmstate.LimitResource) chat.Text {
	switch r {
	case slurmstate.LimitCPUs:
		return chat.Textf("CPUs")
	case slurmstate.LimitMemory:
		return chat.Textf("RAM")
	case slurmstate.LimitNodes:
		return chat.Textf("nodes")
	case slurmstate.LimitGRES:
		return chat.Textf("GPUs (or other GRES)")
	case slurmstate.LimitJobs:
		return chat.Textf("running jobs")
	case slurmstate.LimitSubmitted:
		return chat.Textf("submitted jobs")
	case slurmstate.LimitWallTime:
		return chat.Textf("run time")
	case "BB":
		return chat.Textf("burst buffer space")
	case "Billing":
		return chat.Textf("billing units")
	case "Energy":
		return chat.Textf("energy")
	case "License":
		return chat.Textf("licenses")
	}
	return chat.Textf("some tracked resource")
}

func limitOutlook(l *slurmstate.Limit) Outlook {
	switch {
	case l.IsBudget():
		return NeedsAction
	case l.Resource == slurmstate.LimitJobs || l.Resource == slurmstate.LimitSubmitted:
		return Clears
	}
	return Depends
}

func limitAdvice(r slurmstate.Reason) chat.Text {
	switch {
	case r.Limit.Scope == slurmstate.Minimum:
		return chat.Textf("Ask for more, or use another QOS.")
	case r.Class == slurmstate.WaitsForever && r.Limit.QOS:
		return chat.Textf("Ask for less, or use another QOS.")
	case r.Class == slurmstate.WaitsForever:
		return chat.Textf("Ask for less, or use another account.")
	case r.Limit.IsBudget():
		return chat.Textf("A smaller or shorter job may fit; otherwise ask an administrator for more.")
	}
	return nil
}
