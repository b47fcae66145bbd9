-- What accounting adds to history. A job that left the queue without starting is a run with no node_list, whose started
-- is its ran_until. Accounting's days are observations of the subject 'imported' or, where it showed only one login's
-- jobs, 'imported:LOGIN'.
ALTER TABLE runs ADD COLUMN eligible  INTEGER;
ALTER TABLE runs ADD COLUMN tasks     TEXT;    -- an array's tasks that never started, such as 1-50
ALTER TABLE runs ADD COLUMN report    TEXT;    -- JSON: see runreport.go
ALTER TABLE runs ADD COLUMN accounted INTEGER NOT NULL DEFAULT 0; -- whether its times and outcome are accounting's
ALTER TABLE runs ADD COLUMN outlived  INTEGER NOT NULL DEFAULT 0; -- whether its job went on, whatever its state says

CREATE INDEX runs_by_login ON runs (login, ran_until, started);
CREATE INDEX runs_by_account ON runs (account, ran_until, started);

-- As daily_usage, for the questions that pick by login or account, or group by QOS.
CREATE TABLE daily_charges (
    cluster                  TEXT NOT NULL,
    day                      INTEGER NOT NULL,
    login                    TEXT NOT NULL,
    account                  TEXT NOT NULL,
    qos                      TEXT NOT NULL,
    partition_name           TEXT NOT NULL,
    cpu_seconds              INTEGER NOT NULL,
    gpu_seconds              INTEGER NOT NULL,
    end_unseen_cpu_seconds   INTEGER NOT NULL,
    gpus_unknown_cpu_seconds INTEGER NOT NULL,
    PRIMARY KEY (cluster, day, login, account, qos, partition_name)
) STRICT, WITHOUT ROWID;

-- Each closed run is cut at the midnights, and its suspended time spread over it, as package history does.
WITH RECURSIVE days (id, day, ran_until) AS (
    SELECT id, started - started % 86400, ran_until FROM runs WHERE ran_until > started
    UNION ALL
    SELECT id, day + 86400, ran_until FROM days WHERE day + 86400 < ran_until
), parts AS (
    SELECT r.*, day,
        (min(day + 86400, r.ran_until) - started) * max(0, r.ran_until - started - suspended) / (r.ran_until - started)
            - max(0, day - started) * max(0, r.ran_until - started - suspended) / (r.ran_until - started) AS seconds,
        CASE WHEN gpus <> '[]' AND json_valid(gpus) THEN (SELECT sum(value ->> 'n') FROM json_each(gpus)) ELSE 0 END AS gpu_count
    FROM days JOIN runs AS r USING (id)
)
INSERT INTO daily_charges
SELECT cluster, day, login, account, qos, partition_name, sum(cpus * seconds), coalesce(sum(gpu_count * seconds), 0),
    sum(cpus * seconds * (end_within IS NOT 0)), sum(cpus * seconds * (gpus IS NULL))
FROM parts GROUP BY cluster, day, login, account, qos, partition_name;

-- The days that the retention has dropped stay dropped.
DELETE FROM daily_charges WHERE (cluster, day) NOT IN (SELECT cluster, day FROM daily_usage WHERE grouping = 'user');
