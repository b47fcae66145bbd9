-- The words of buttons that are too long for a platform to carry. Times are Unix seconds.
CREATE TABLE buttons (
    key        TEXT PRIMARY KEY,
    command    TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE INDEX buttons_by_age ON buttons (created_at);
