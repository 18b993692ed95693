-- What runs are listed and evicted by, apart from their large JSON.
CREATE TABLE run_heads (
    run          INTEGER PRIMARY KEY REFERENCES runs (seq) ON DELETE CASCADE,
    repo         TEXT NOT NULL COLLATE NOCASE,
    origin       TEXT NOT NULL,     -- local, confined or pushed
    started      INTEGER NOT NULL,  -- epoch ns
    is_finished  INTEGER NOT NULL,
    is_ok        INTEGER NOT NULL,
    bytes        INTEGER,           -- null if it was not recorded
    branch       TEXT,
    commit_id    TEXT,
    folded       TEXT NOT NULL      -- its texts in lower case, and last its id
) STRICT;
INSERT INTO run_heads
SELECT seq, coalesce(details ->> 'repo', ''), iif(details ->> 'fence' IS NULL, 'local', 'confined'),
       coalesce(run ->> 'started', 0), details IS NOT NULL, coalesce(run ->> 'status', '') = 'OK', run ->> 'stored_bytes',
       details ->> '$.revision.branch', details ->> '$.revision.commit',
       fold(concat_ws(char(10), run ->> 'command', details ->> 'repo', details ->> '$.causes[0].headline', id))
FROM (SELECT seq, id, iif(json_valid(run), run, '{}') AS run, iif(json_valid(details) = 0, '{}', details) AS details FROM runs);
CREATE INDEX run_heads_by_repo ON run_heads (repo, run);
CREATE INDEX run_heads_by_branch ON run_heads (branch, run);
CREATE INDEX run_heads_by_commit ON run_heads (commit_id);
CREATE INDEX run_heads_unfinished ON run_heads (run) WHERE NOT is_finished;

-- The team's history: src/team.rs explains its rows. Times are epoch ms.
CREATE TABLE team_runs (
    run          INTEGER PRIMARY KEY REFERENCES runs (seq) ON DELETE CASCADE,
    repo         TEXT NOT NULL COLLATE NOCASE,
    suite        TEXT NOT NULL,
    commit_id    TEXT,
    attempt      TEXT NOT NULL,
    main         TEXT,
    is_ok        INTEGER NOT NULL,
    committed    INTEGER NOT NULL
) STRICT;
CREATE INDEX team_runs_by_commit ON team_runs (commit_id, suite);
CREATE INDEX team_runs_of_main ON team_runs (repo, committed, run) WHERE main IS NOT NULL;

CREATE TABLE team_causes (
    run          INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
    cause        TEXT NOT NULL,
    repo         TEXT NOT NULL COLLATE NOCASE,
    is_main      INTEGER NOT NULL,
    started      INTEGER NOT NULL,
    duration     INTEGER NOT NULL,
    fingerprint  TEXT NOT NULL,     -- JSON
    PRIMARY KEY (run, cause)
) STRICT;
CREATE INDEX team_causes_of_main ON team_causes (repo, cause, run) WHERE is_main;
CREATE INDEX team_causes_by_age ON team_causes (started);

CREATE TABLE team_failures (
    run          INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
    test         TEXT NOT NULL,     -- a hash of its identity
    identity     TEXT NOT NULL,
    repo         TEXT NOT NULL COLLATE NOCASE,
    was_retried  INTEGER NOT NULL,  -- and then passed, in the same run
    is_flaky     INTEGER NOT NULL,
    is_ci        INTEGER NOT NULL,
    started      INTEGER NOT NULL,
    duration     INTEGER NOT NULL,
    PRIMARY KEY (run, test)
) STRICT;
CREATE INDEX team_flakes ON team_failures (repo, test, started) WHERE is_flaky;

CREATE TABLE tokens (
    hash         TEXT PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE COLLATE NOCASE,
    token        TEXT NOT NULL      -- JSON, without the secret
) STRICT;

CREATE TABLE audit (
    seq          INTEGER PRIMARY KEY,
    at           INTEGER NOT NULL,
    who          TEXT NOT NULL,
    what         TEXT NOT NULL
) STRICT;

-- What other processes ask of a conversation's owner.
CREATE TABLE conversation_orders (
    seq          INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    owner        TEXT NOT NULL,
    message      TEXT,              -- null asks it to stop
    answer       INTEGER            -- the id of the event before the message's own; -1 if it was refused
) STRICT;

-- The process that sends it.
ALTER TABLE webhooks ADD COLUMN owner TEXT;

-- Each in lower case, after a line break and a `#`, and before a space.
ALTER TABLE kb_entries ADD COLUMN tags TEXT NOT NULL DEFAULT '';
UPDATE kb_entries SET tags = coalesce(
    (SELECT group_concat(char(10) || '#' || fold(value) || ' ', '') FROM json_each(entry, '$.tags')), '')
WHERE json_valid(entry);
