-- Which login a chat user says is theirs on a cluster. Times are Unix seconds.
CREATE TABLE links (
    platform     TEXT NOT NULL,
    user         TEXT NOT NULL,
    cluster      TEXT NOT NULL,
    login        TEXT NOT NULL,
    proved       INTEGER NOT NULL,
    code         TEXT NOT NULL,    -- '' unless a proof is awaited
    code_expires INTEGER NOT NULL,
    PRIMARY KEY (platform, user, cluster)
) STRICT, WITHOUT ROWID;
