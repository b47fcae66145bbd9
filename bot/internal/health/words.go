package health

import "slurmbot/bot/internal/chat"

// Headline says what does not work. It leaves out the cause, so that anyone may read it.
func (f Fault) Headline() chat.Text {
	switch {
	case f.Kind == Slurm:
		return chat.Textf("Slurm on %s is unreachable or cannot be read, so its alerts and watches are silent", f.Name)
	case f.Kind == Rule && f.What == JobWatches:
		return chat.Textf("The jobs of %s cannot be read, so watches of jobs may be silent", f.Name)
	case f.Kind == Rule:
		return chat.Textf("Alert %s cannot be judged on %s, so it is silent", f.What, f.Name)
	case f.Kind == Platform && f.What == Questions:
		return chat.Textf("I am not connected to %s, so nobody is answered there", f.Name)
	case f.Kind == Platform:
		return chat.Textf("I cannot post on %s, so its messages wait", f.Name)
	case f.Kind == Channel:
		return chat.Textf("Alerts to %s are refused, and so lost", f.Name)
	}
	// A store's cause names no path.
	return chat.Textf("I cannot write to my store, so alerts and watches wait: %s", f.Cause)
}

// Describe is the headline with its cause, for the bot's administrators.
func (f Fault) Describe() chat.Text {
	if f.Kind == Store {
		return f.Headline()
	}
	return chat.Textf("%s: %.300s", f.Headline(), f.Cause)
}

func (f Fault) recovery() chat.Text {
	switch {
	case f.Kind == Slurm:
		return chat.Textf("Cleared: Slurm on %s is answering again", f.Name)
	case f.Kind == Rule && f.What == JobWatches:
		return chat.Textf("Cleared: the jobs of %s can be read again", f.Name)
	case f.Kind == Rule:
		return chat.Textf("Cleared: alert %s can be judged on %s again", f.What, f.Name)
	case f.Kind == Platform && f.What == Questions:
		return chat.Textf("Cleared: I am connected to %s again", f.Name)
	case f.Kind == Platform || f.Kind == Channel:
		return chat.Textf("Cleared: I can post to %s again", f.Name)
	}
	return chat.Textf("Cleared: I can write to my store again")
}
