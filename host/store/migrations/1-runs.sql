CREATE TABLE runs (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    workspace  TEXT NOT NULL,
    run        TEXT NOT NULL,  -- JSON
    details    TEXT,           -- JSON; null until the run has finished
    summary    TEXT
) STRICT;
CREATE INDEX runs_by_workspace ON runs (workspace, seq);

CREATE TABLE tests (
    run        INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    identity   TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    test       TEXT NOT NULL,  -- JSON
    PRIMARY KEY (run, position)
) STRICT;

CREATE TABLE events (
    run        INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    event      TEXT NOT NULL,  -- JSON
    PRIMARY KEY (run, position)
) STRICT;

-- Outlives its run, so that a long series of red runs still knows what green looked like.
CREATE TABLE baselines (
    workspace  TEXT NOT NULL,
    command    TEXT NOT NULL,
    started    INTEGER NOT NULL,
    templates  BLOB NOT NULL,  -- little-endian u64s
    PRIMARY KEY (workspace, command)
) STRICT;
