-- When a platform last took a message of a rule's present firing. Times are Unix seconds.
CREATE TABLE posts (
    origin      TEXT NOT NULL,   -- as in the outbox
    destination TEXT NOT NULL,
    at          INTEGER NOT NULL,
    PRIMARY KEY (origin, destination)
) STRICT;

-- Who has been told of a fault, and is owed its end.
CREATE TABLE notices (
    kind        TEXT NOT NULL,
    subject     TEXT NOT NULL,
    what        TEXT NOT NULL,
    destination TEXT NOT NULL,
    PRIMARY KEY (kind, subject, what, destination)
) STRICT;

-- One row: the latest time that the daemon believed, and padding while it tests for room.
CREATE TABLE daemon (
    seen_at INTEGER,
    padding BLOB
) STRICT;

INSERT INTO daemon (seen_at) SELECT max(until) FROM observations;

-- Version 1 knew only when a message was made. One that has left the outbox counts as posted.
INSERT INTO posts
SELECT 'alert ' || rule || ' on ' || cluster, destination, unixepoch(state ->> 'told_at') FROM rule_states AS r
WHERE json_valid(state) AND unixepoch(state ->> 'told_at') IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM outbox WHERE destination = r.destination AND instr(origin, 'alert ' || rule || ' on ' || cluster) = 1
) ON CONFLICT DO NOTHING;
