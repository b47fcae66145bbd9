-- Messages that are due and not yet known to have arrived. Times are Unix seconds.
CREATE TABLE outbox (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    key         TEXT NOT NULL,    -- the same at every attempt
    destination TEXT NOT NULL,    -- slack:C0123456789, or slack:@U0123456789 for a DM
    origin      TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    reply       TEXT NOT NULL,    -- JSON
    discloses   TEXT NOT NULL,    -- JSON
    premise     TEXT NOT NULL     -- JSON
) STRICT;

CREATE INDEX outbox_by_destination ON outbox (destination, id);
