package config

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const defaultPoll = 30 * time.Second

func readConfig(s section) *Config {
	cfg := &Config{
		File:     s.doc.file,
		Clusters: readClusters(s.sections("clusters")),
		Slack:    readSlack(s.section("slack")),
		Discord:  readDiscord(s.section("discord")),
		Privacy:  scalar(s, "privacy", PrivacyAuto, oneOf(PrivacyOpen, PrivacyOwn)),
		Watches:  readWatches(s.section("watches")),
		History:  History{Retention: scalar(s.section("history"), "retention", 365*day, duration(time.Hour))},
		Problems: readProblems(s.section("problems")),
		Timezone: scalar(s, "timezone", time.Local, timezone),
		StateDir: cmp.Or(s.file("state_dir"), defaultStateDir()),
		Metrics:  Metrics{Listen: scalar(s.section("metrics"), "listen", "", listenAddress)},
	}
	// These name the clusters and platforms above.
	cfg.Access = readAccess(s.section("access"), cfg)
	cfg.Channels = readChannels(s.sections("channels"), cfg)
	cfg.Alerts = readAlerts(s.sections("alerts"), cfg)
	cfg.Summaries = readSummaries(s.sections("summaries"), cfg)
	return cfg
}

func readClusters(entries []section) []Cluster {
	if len(entries) == 0 {
		return []Cluster{{Poll: defaultPoll}}
	}
	var clusters []Cluster
	taken := names{}
	for _, s := range entries {
		cluster := readCluster(s)
		s.require("name", cluster.Name != "" || len(entries) == 1, "with several clusters, each needs a name")
		taken.claim(s, cluster.Name)
		clusters = append(clusters, cluster)
	}
	return clusters
}

func readCluster(s section) Cluster {
	cluster := Cluster{
		Name:           scalar(s, "name", "", word),
		Poll:           scalar(s, "poll", defaultPoll, duration(time.Second)),
		LimitsPoll:     scalar(s, "limits_poll", 0, duration(30*time.Second)),
		Timeout:        scalar(s, "timeout", 0, duration(time.Millisecond)),
		SSH:            scalar(s, "ssh", "", sshDestination),
		REST:           readREST(s.section("rest")),
		From:           list(s, "from", s.path("from")),
		OpenPartitions: list(s, "open_partitions", word),
		ShowHidden:     scalar(s, "show_hidden", false, boolean),
		GPUMemory:      readGPUMemory(s),
		Processes:      readProcesses(s.section("processes")),
		Prometheus:     readPrometheus(s.section("prometheus")),
	}
	const remedy = "a cluster is read in one way, so keep one of ssh, rest and from"
	switch {
	case cluster.SSH != "" && cluster.REST != nil:
		s.report("rest", "is given beside ssh; "+remedy)
	case len(cluster.From) > 0 && (cluster.SSH != "" || cluster.REST != nil):
		s.report("from", "is given beside a live source; "+remedy)
	}
	return cluster
}

func readREST(s section) *REST {
	rest := &REST{
		URL:     scalar(s, "url", "", urlOf("https", "http", "unix")),
		User:    scalar(s, "user", "", word),
		CAFile:  s.file("ca_file"),
		MaxJobs: scalar(s, "max_jobs", 0, count(1)),
	}
	rest.Token, rest.TokenFile = s.secretOrFile("token")
	if !s.present {
		return nil
	}
	s.require("url", rest.URL != "", "give slurmrestd's address, such as https://slurm.example.org:6820")
	return rest
}

func readProcesses(s section) *Processes {
	processes := &Processes{User: scalar(s, "user", "", sshDestination), Jump: scalar(s, "jump", "", sshDestination)}
	if !s.present {
		return nil
	}
	return processes
}

func readAccess(s section, cfg *Config) Access {
	access := Access{
		Channels:           list(s, "channels", channelAddress().in(cfg)),
		Users:              list(s, "users", userAddress().in(cfg)),
		Admins:             list(s, "admins", userAddress().in(cfg)),
		Operators:          list(s, "operators", userAddress().in(cfg)),
		Links:              readLinks(s, cfg),
		QuestionsPerMinute: scalar(s, "questions_per_minute", 30, count(1)),
	}
	for name, entries := range map[string]int{"channels": len(access.Channels), "users": len(access.Users)} {
		if key := join(s.key, name); entries == 0 && (s.doc.written(key) || s.doc.isVariable(key)) && !s.doc.reportedUnder(key) {
			s.report(name, "is empty, which would admit nobody; list at least one, or remove it to set no limit")
		}
	}
	return access
}

func readAlerts(entries []section, cfg *Config) []Alert {
	var alerts []Alert
	taken := names{}
	for _, s := range entries {
		alert := Alert{
			Name:     scalar(s, "name", "", word),
			When:     s.text("when"),
			Place:    s.place("when"),
			For:      scalar(s, "for", 0, duration(0)),
			Margin:   scalar(s, "margin", 0, count(0)),
			Repeat:   scalar(s, "repeat", 0, duration(0)),
			Recovery: scalar(s, "recovery", false, boolean),
			Quiet:    scalar(s, "quiet", nil, quietHours),
			To:       readDestinations(s, cfg),
			Mention:  list(s, "mention", mentionAddress().in(cfg)),
			Note:     scalar(s, "note", "", note),
		}
		for _, who := range alert.Mention {
			if len(alert.To) > 0 && !slices.ContainsFunc(alert.To, func(to Address) bool { return to.Platform == who.Platform }) {
				s.report("mention", "%s would never be pinged, as the rule posts nowhere on %s", who, who.Platform)
			}
		}
		alert.Rearm = scalar(s, "rearm", alert.For, duration(0))
		s.require("name", alert.Name != "", "give the rule a one-word name, which `mute` takes")
		s.require("when", alert.When != "", `give a condition, such as "free a100 >= 4"`)
		taken.claim(s, alert.Name)
		alerts = append(alerts, alert)
	}
	return alerts
}

func readSummaries(entries []section, cfg *Config) []Summary {
	var summaries []Summary
	taken := names{}
	all := []Section{SectionCapacity, SectionUsage, SectionTop, SectionWasted, SectionWaits, SectionStuck, SectionProblems, SectionMaintenance}
	for _, s := range entries {
		summary := Summary{
			Name:       cmp.Or(s.text("name"), s.text("at")),
			At:         s.text("at"),
			Place:      s.place("at"),
			To:         readDestinations(s, cfg),
			Sections:   list(s, "sections", oneOf(all...)),
			Cluster:    scalar(s, "cluster", "", clusterIn(cfg)),
			Partitions: list(s, "partitions", word),
			Accounts:   list(s, "accounts", account),
		}
		if len(summary.Sections) == 0 {
			summary.Sections = slices.Clone(all)
		}
		s.require("at", summary.At != "", `give a cron schedule, such as "0 9 * * mon-fri"`)
		taken.claim(s, summary.Name)
		summaries = append(summaries, summary)
	}
	return summaries
}

// readDestinations drops repeats, which would each get the message.
func readDestinations(s section, cfg *Config) []Address {
	var distinct []Address
	for _, address := range list(s, "to", destinationAddress().in(cfg)) {
		if !slices.Contains(distinct, address) {
			distinct = append(distinct, address)
		}
	}
	s.require("to", len(distinct) > 0 || s.doc.written(join(s.key, "to.0")), `list where to post, such as ["slack:C0123456789"]`)
	return distinct
}

func readWatches(s section) Watches {
	return Watches{PerUser: scalar(s, "per_user", 10, count(1)), Expire: scalar(s, "expire", 7*day, duration(time.Second))}
}

func readProblems(s section) Problems {
	p := Problems{
		LoadWarning:   scalar(s, "load_warning", 2, load),
		LoadRed:       scalar(s, "load_red", 4, load),
		MemoryWarning: scalar(s, "memory_warning", 20, percentage),
		MemoryRed:     scalar(s, "memory_red", 10, percentage),
		Grace:         scalar(s, "grace", 15*time.Minute, duration(0)),
	}
	if p.LoadRed < p.LoadWarning {
		s.report("load_red", "%v is below load_warning, %v; raise it, or lower that", p.LoadRed, p.LoadWarning)
	}
	if p.MemoryRed > p.MemoryWarning {
		s.report("memory_red", "%v%% free is above memory_warning, %v%%; lower it, or raise that", p.MemoryRed, p.MemoryWarning)
	}
	return p
}

// clusterIn parses the name of a configured cluster. The name of an only, unnamed one is not known until Slurm is read.
func clusterIn(cfg *Config) func(string) (string, error) {
	var known []string
	for _, cluster := range cfg.Clusters {
		if cluster.Name == "" {
			return word
		}
		known = append(known, cluster.Name)
	}
	return oneOf(known...)
}

// names maps the names that a list's entries have taken to those entries. Case does not count, as it does not in chat.
type names map[string]string

func (n names) claim(s section, name string) {
	folded := strings.ToLower(name)
	if number, is := strings.CutPrefix(folded, "chat-"); is && isIndex(number) && parent(s.key) != "clusters" {
		s.report("name", "%s is a name that is kept for what is made in chat; choose another", quoted(name))
	}
	if other, taken := n[folded]; taken && name != "" {
		s.report("name", "%s is also the name of %s; give each its own", quoted(name), displayKey(other))
		return
	}
	n[folded] = s.key
}
