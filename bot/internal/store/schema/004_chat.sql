-- The rules, summaries and boards that admins made in chat. Times are Unix seconds.
CREATE TABLE made (
    number      INTEGER PRIMARY KEY AUTOINCREMENT, -- so that a name is never used again
    kind        TEXT NOT NULL,                     -- alert, summary or board
    destination TEXT NOT NULL,
    parent      TEXT NOT NULL,                     -- a Discord thread's channel, or ''
    maker       TEXT NOT NULL,                     -- an id on the destination's platform
    made_at     INTEGER NOT NULL,
    words       TEXT NOT NULL,                     -- a condition, or a time and its days
    UNIQUE (kind, destination, words)
) STRICT;

-- A board's message. The row outlives a removed board until the message has been told so.
CREATE TABLE boards (
    number      INTEGER PRIMARY KEY,               -- as in made
    destination TEXT NOT NULL,
    channel     TEXT NOT NULL,                     -- these two are the platform's name for the message
    message     TEXT NOT NULL,
    figures     TEXT NOT NULL,                     -- a hash of what it shows
    edited_at   INTEGER NOT NULL
) STRICT;

-- Who set a mute, as in slack:U0123456789, or '' if that was not kept. The rule '' stands for all of them.
ALTER TABLE mutes ADD COLUMN set_by TEXT NOT NULL DEFAULT '';

-- The nodes of which no rule speaks.
CREATE TABLE node_mutes (
    node    TEXT NOT NULL,
    cluster TEXT NOT NULL,                         -- '' for any
    until   INTEGER NOT NULL,
    set_by  TEXT NOT NULL,
    PRIMARY KEY (node, cluster)
) STRICT;
