-- Ledgers of this format exist, so this file never changes. docs/upgrades.md says how to change the schema.
-- Times are microseconds since 1970 and money is nanodollars.
CREATE TABLE requests (
    seq                INTEGER PRIMARY KEY AUTOINCREMENT,
    id                 TEXT NOT NULL UNIQUE,
    time               INTEGER NOT NULL,
    parent             TEXT NOT NULL,
    kind               TEXT NOT NULL,
    key_name           TEXT NOT NULL,
    tag                TEXT NOT NULL,
    model              TEXT NOT NULL,
    route              TEXT NOT NULL,
    moved_by           TEXT NOT NULL,
    task               TEXT NOT NULL,
    entry              TEXT NOT NULL,
    provider           TEXT NOT NULL,
    region             TEXT NOT NULL,
    on_prem            BOOLEAN NOT NULL,
    status             INTEGER NOT NULL,
    error              TEXT NOT NULL,
    stream             BOOLEAN NOT NULL,
    completion_id      TEXT NOT NULL,
    input_tokens       INTEGER NOT NULL,
    cached_tokens      INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    long_cache_tokens  INTEGER NOT NULL, -- The part of those that is kept for an hour.
    output_tokens      INTEGER NOT NULL,
    cost               INTEGER NOT NULL,
    baseline           INTEGER NOT NULL,
    baseline_entry     TEXT NOT NULL,
    baseline_known     BOOLEAN NOT NULL,
    ceiling            INTEGER NOT NULL,
    ceiling_entry      TEXT NOT NULL,
    alternative        INTEGER NOT NULL,
    alternative_entry  TEXT NOT NULL,
    estimated          BOOLEAN NOT NULL,
    latency_ms         REAL NOT NULL,
    kept_out           INTEGER NOT NULL, -- An estimate of the tokens that osr's tools kept out of a model's context.
    marks              TEXT NOT NULL, -- Lines of DIMENSION=NAME<tab>PART: the part of detail that filters and totals need.
    detail             TEXT NOT NULL, -- JSON: attempts, rules, findings, ranking, exclusions.
    features           BLOB,          -- What the router read of the prompt, or the trace of a search. Each has a version.
    messages           TEXT NOT NULL  -- Empty unless capture is on.
);
{{if .}}
-- PostgreSQL refuses a row whose entry in an index is long.
CREATE INDEX requests_time ON requests (time, seq);
{{else}}
-- One wide index serves every filter. It grows at its end, so it costs a write no more than a narrow one.
CREATE INDEX requests_time ON requests (time, seq, entry, key_name, tag, kind, route, task, status, moved_by, marks);
{{end}}
CREATE INDEX requests_completion ON requests (completion_id) WHERE completion_id <> '';

-- The log from which all that the router has learned derives.
CREATE TABLE outcomes (
    seq        INTEGER PRIMARY KEY AUTOINCREMENT,
    time       INTEGER NOT NULL,
    type       TEXT NOT NULL,
    request_id TEXT NOT NULL,
    source     TEXT NOT NULL,
    score      REAL,
    data       BLOB
);
CREATE INDEX outcomes_grades ON outcomes (request_id) WHERE type = 'grade';

-- Requests added up by hour and by day, along one dimension at a time. These outlive the requests.
CREATE TABLE totals (
    dimension          TEXT NOT NULL,
    span               INTEGER NOT NULL,
    start              INTEGER NOT NULL,
    name               TEXT NOT NULL,
    part               TEXT NOT NULL,
    requests           INTEGER NOT NULL,
    failed             INTEGER NOT NULL,
    estimated          INTEGER NOT NULL,
    input_tokens       INTEGER NOT NULL,
    cached_tokens      INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    long_cache_tokens  INTEGER NOT NULL, -- The part of those that is kept for an hour.
    output_tokens      INTEGER NOT NULL,
    cost               INTEGER NOT NULL,
    baseline           INTEGER NOT NULL,
    ceiling            INTEGER NOT NULL,
    would_save         INTEGER NOT NULL,
    latency            INTEGER NOT NULL, -- Microseconds, of whole answers.
    graded             INTEGER NOT NULL,
    score              INTEGER NOT NULL, -- Millionths.
    kept_out           INTEGER NOT NULL,
    PRIMARY KEY (dimension, span, start, name, part)
) WITHOUT ROWID;

-- The last request and outcome that are in the totals, and the time before which requests may be gone.
-- The secret is here because every ledger has this one row.
CREATE TABLE progress (
    id          INTEGER PRIMARY KEY CHECK (id = 1),
    request_seq INTEGER NOT NULL,
    outcome_seq INTEGER NOT NULL,
    pruned      INTEGER NOT NULL,
    secret      BLOB NOT NULL
);
INSERT INTO progress VALUES (1, 0, 0, 0, {{secret}});

-- The learned state as of one position in the log, which spares replaying it all.
CREATE TABLE checkpoint (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    position INTEGER NOT NULL,
    data     BLOB NOT NULL
);

CREATE TABLE keys (
    hash    BLOB PRIMARY KEY,
    name    TEXT NOT NULL,
    created INTEGER NOT NULL,
    revoked INTEGER,
    terms   TEXT NOT NULL -- JSON: admin, budgets, rates, options.
);
CREATE UNIQUE INDEX keys_name ON keys (name) WHERE revoked IS NULL;

-- What counts against each key's budgets, by UTC day since 1970.
CREATE TABLE spend (
    key_name TEXT NOT NULL,
    day      INTEGER NOT NULL,
    amount   INTEGER NOT NULL,
    PRIMARY KEY (key_name, day)
);

-- Money set aside for requests under way. The process that made a hold keeps renewing it.
CREATE TABLE holds (
    request_id TEXT PRIMARY KEY,
    key_name   TEXT NOT NULL,
    amount     INTEGER NOT NULL,
    owner      TEXT NOT NULL,
    expires    INTEGER NOT NULL,
    if_lost    TEXT NOT NULL -- JSON: the row to write if the process dies.
);
CREATE INDEX holds_key ON holds (key_name);

-- The times at which a key's rates will have made up for what it has used.
CREATE TABLE rates (
    key_name TEXT PRIMARY KEY,
    requests INTEGER NOT NULL,
    tokens   INTEGER NOT NULL
);

-- Records that are held for a while, so that a follow-up may reach any process.
CREATE TABLE shelves (
    shelf    TEXT NOT NULL,
    key_name TEXT NOT NULL,
    id       TEXT NOT NULL,
    used     INTEGER NOT NULL,
    size     INTEGER NOT NULL,
    data     BLOB NOT NULL,
    PRIMARY KEY (shelf, key_name, id)
);
CREATE INDEX shelves_used ON shelves (shelf, used, size);
