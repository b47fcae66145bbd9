-- Where each rule stands, on one cluster and for one destination. A rule at rest has no row.
CREATE TABLE rule_states (
    rule        TEXT NOT NULL,
    cluster     TEXT NOT NULL,
    destination TEXT NOT NULL,
    definition  TEXT NOT NULL,   -- the rule in words; a row is void once they change
    state       TEXT NOT NULL,   -- JSON
    PRIMARY KEY (rule, cluster, destination)
) STRICT;

CREATE TABLE mutes (
    rule  TEXT PRIMARY KEY,
    until INTEGER NOT NULL
) STRICT;

CREATE TABLE watches (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,   -- never reused, since old messages have buttons that name it
    owner      TEXT NOT NULL,                       -- slack:@U0123456789
    kind       TEXT NOT NULL,
    target     TEXT NOT NULL,                       -- a condition in words, a job id or a hostlist
    cluster    TEXT NOT NULL,                       -- '' for any
    expires_at INTEGER,
    -- A watch that has fired goes with its message, unless that is withdrawn.
    message    INTEGER REFERENCES outbox (id) ON DELETE CASCADE
) STRICT;

CREATE INDEX watches_by_owner ON watches (owner);
CREATE INDEX watches_by_message ON watches (message);

CREATE TABLE watch_states (
    watch   INTEGER NOT NULL REFERENCES watches (id) ON DELETE CASCADE,
    cluster TEXT NOT NULL,
    state   TEXT NOT NULL,   -- JSON
    PRIMARY KEY (watch, cluster)
) STRICT;
