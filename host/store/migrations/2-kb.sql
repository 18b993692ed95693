CREATE TABLE kb_entries (
    seq          INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT NOT NULL UNIQUE,
    repo         TEXT NOT NULL COLLATE NOCASE,
    status       TEXT NOT NULL,
    is_deleted   INTEGER NOT NULL,
    is_awaiting  INTEGER NOT NULL,  -- a run that confirms it
    created      INTEGER NOT NULL,  -- epoch ms
    digest       TEXT NOT NULL,     -- equal for entries that say the same
    place        INTEGER,           -- its rowid in kb_index; null once deleted
    entry        TEXT NOT NULL,     -- JSON, as it is exported
    folded       TEXT NOT NULL      -- its texts in lower case, for filtering a list
) STRICT;
CREATE INDEX kb_entries_by_age ON kb_entries (is_deleted, created, seq, repo, status);
CREATE INDEX kb_entries_by_digest ON kb_entries (repo, digest);
CREATE INDEX kb_entries_by_place ON kb_entries (place, id);
CREATE INDEX kb_entries_awaiting ON kb_entries (repo) WHERE is_awaiting;

-- The rest is derived from the entries; src/kb/index.rs explains shelves and places.

CREATE TABLE kb_clues (
    clue         TEXT NOT NULL,
    entry        INTEGER NOT NULL,
    PRIMARY KEY (clue, entry)
) STRICT, WITHOUT ROWID;
CREATE INDEX kb_clues_by_entry ON kb_clues (entry);

CREATE TABLE kb_repos (
    number       INTEGER PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE COLLATE NOCASE
) STRICT;

CREATE TABLE kb_shelves (
    shelf        INTEGER PRIMARY KEY,
    entries      INTEGER NOT NULL,
    terms        INTEGER NOT NULL
) STRICT;

CREATE TABLE kb_terms (
    term         TEXT NOT NULL,
    shelf        INTEGER NOT NULL,
    entries      INTEGER NOT NULL,
    PRIMARY KEY (term, shelf)
) STRICT, WITHOUT ROWID;

CREATE VIRTUAL TABLE kb_index USING fts5 (problem, rest, tokenize = "ascii tokenchars '.-_'");

CREATE TABLE kb_models (
    number       INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT NOT NULL UNIQUE,
    unrelated    REAL NOT NULL      -- its cosine between texts that have nothing in common
) STRICT;

CREATE TABLE kb_vectors (
    entry        INTEGER PRIMARY KEY,
    model        INTEGER NOT NULL,
    vector       BLOB NOT NULL      -- a signed byte a dimension
) STRICT;
