-- Where each scheduled summary stands. Times are Unix seconds.
CREATE TABLE summaries (
    name     TEXT PRIMARY KEY,
    schedule TEXT NOT NULL,    -- the cron expression and zone that due was worked out from
    since    INTEGER NOT NULL, -- when the last one was made, or else when the summary was first configured
    due      INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
