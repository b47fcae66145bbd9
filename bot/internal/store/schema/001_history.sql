-- What ran where, and how full the clusters were. Times are Unix seconds; NULL is unknown.

-- A row for each time that a job held resources: a requeue or a change of nodes begins another.
CREATE TABLE runs (
    id             INTEGER PRIMARY KEY,
    cluster        TEXT NOT NULL,
    number         INTEGER NOT NULL, -- Slurm's own JobId, which it reuses
    parent         INTEGER,          -- the 76 of 76_3, or the 74 of 74+0
    task           INTEGER,          -- the 3 of 76_3
    component      INTEGER,          -- the 0 of 74+0
    restarts       INTEGER NOT NULL,
    name           TEXT NOT NULL,
    login          TEXT NOT NULL,
    unix_group     TEXT NOT NULL,
    account        TEXT NOT NULL,
    qos            TEXT NOT NULL,
    partition_name TEXT NOT NULL,
    state          TEXT NOT NULL,    -- as Slurm spells it, or '' where the outcome was not seen
    exit_code      INTEGER,
    exit_signal    INTEGER,
    time_limit     INTEGER,          -- seconds, or -1 for none
    submitted      INTEGER,
    started        INTEGER NOT NULL,
    ran_until      INTEGER,          -- NULL while it was there at the latest read of the jobs
    end_within     INTEGER,          -- it ended at most this many seconds after ran_until: 0 where Slurm gave the end
    suspended      INTEGER NOT NULL, -- seconds, not counting a suspension that still lasts
    suspended_at   INTEGER,          -- when that one began
    nodes          INTEGER NOT NULL,
    cpus           INTEGER NOT NULL,
    memory_mib     INTEGER,
    gpus           TEXT,             -- JSON: [{"t": type, "n": count}]
    node_list      TEXT NOT NULL,
    split_seen     INTEGER NOT NULL, -- whether shares was read while the job ran, and so has its GPUs
    shares         TEXT NOT NULL     -- JSON: see runshares.go
) STRICT;

CREATE INDEX runs_by_number ON runs (number);
CREATE INDEX runs_by_parent ON runs (parent) WHERE parent IS NOT NULL;
CREATE INDEX runs_by_time ON runs (ran_until, started);

-- The runs that have a ran_until, added up for each UTC day.
CREATE TABLE daily_usage (
    cluster        TEXT NOT NULL,
    grouping       TEXT NOT NULL,    -- user, account, node, type or doubt
    day            INTEGER NOT NULL, -- its first second
    name           TEXT NOT NULL,
    partition_name TEXT NOT NULL,
    cpu_seconds    INTEGER NOT NULL,
    gpu_seconds    INTEGER NOT NULL,
    PRIMARY KEY (cluster, grouping, day, name, partition_name)
) STRICT, WITHOUT ROWID;

-- The stretches of time in which reading and recording never failed.
CREATE TABLE observations (
    cluster TEXT NOT NULL,
    subject TEXT NOT NULL,           -- nodes, jobs, or own_jobs under PrivateData
    since   INTEGER NOT NULL,
    until   INTEGER NOT NULL,
    PRIMARY KEY (cluster, subject, since)
) STRICT, WITHOUT ROWID;

CREATE TABLE series (
    id             INTEGER PRIMARY KEY,
    cluster        TEXT NOT NULL,
    partition_name TEXT NOT NULL,    -- '' for the whole cluster
    resource       TEXT NOT NULL,    -- cpu or gpu
    type           TEXT NOT NULL,
    UNIQUE (cluster, partition_name, resource, type)
) STRICT;

-- A row holds until the series' next one, for as long as the nodes were observed.
CREATE TABLE levels (
    series     INTEGER NOT NULL REFERENCES series,
    at         INTEGER NOT NULL,
    in_service INTEGER NOT NULL,
    used       INTEGER,
    waiting    INTEGER,
    PRIMARY KEY (series, at)
) STRICT, WITHOUT ROWID;
