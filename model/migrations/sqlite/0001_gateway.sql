-- +goose Up

-- One row: what every process of a gateway must agree on.
CREATE TABLE gateway (
    id                INTEGER PRIMARY KEY CHECK (id = 1),
    uid               TEXT NOT NULL,
    epoch             INTEGER NOT NULL DEFAULT 0,
    settings_revision INTEGER NOT NULL DEFAULT 0,
    settings_digest   TEXT NOT NULL DEFAULT '',
    settings_source   BLOB,
    authority_version INTEGER NOT NULL DEFAULT 0,
    catalog_version   INTEGER NOT NULL DEFAULT 0,
    temporal_id       TEXT NOT NULL DEFAULT ''
);
INSERT INTO gateway (id, uid) VALUES (1, lower(hex(randomblob(4))));

CREATE TABLE processes (
    id         TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    host       TEXT NOT NULL,
    pid        INTEGER NOT NULL,
    lock_key   INTEGER NOT NULL,
    started_at DATETIME NOT NULL
);

CREATE TABLE people (
    workspace TEXT NOT NULL,
    name      TEXT NOT NULL,
    role      TEXT NOT NULL,
    operator  BOOLEAN NOT NULL,
    declared  BOOLEAN NOT NULL,
    PRIMARY KEY (workspace, name)
);

CREATE TABLE addresses (
    workspace TEXT NOT NULL,
    address   TEXT NOT NULL,
    person    TEXT NOT NULL,
    declared  BOOLEAN NOT NULL,
    PRIMARY KEY (workspace, address),
    FOREIGN KEY (workspace, person) REFERENCES people (workspace, name) ON DELETE CASCADE
);

CREATE TABLE threads (
    id         TEXT PRIMARY KEY,
    workspace  TEXT NOT NULL,
    last_seq   INTEGER NOT NULL,
    created_at DATETIME NOT NULL
);

CREATE TABLE thread_records (
    thread    TEXT NOT NULL REFERENCES threads (id),
    seq       INTEGER NOT NULL,
    workspace TEXT NOT NULL,
    at        DATETIME NOT NULL,
    kind      TEXT NOT NULL,
    author    TEXT NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (thread, seq)
);

CREATE TABLE bindings (
    id               TEXT PRIMARY KEY,
    workspace        TEXT NOT NULL,
    kind             TEXT NOT NULL,
    token_hash       BLOB UNIQUE,
    person           TEXT NOT NULL,
    thread           TEXT NOT NULL REFERENCES threads (id),
    profile          TEXT NOT NULL,
    ceiling          TEXT NOT NULL,
    label            TEXT NOT NULL,
    parent           TEXT NOT NULL,
    ancestors        TEXT,
    attempt          TEXT NOT NULL,
    execution        TEXT NOT NULL,
    epoch            INTEGER NOT NULL,
    renewal_seconds  INTEGER NOT NULL,
    created_at       DATETIME NOT NULL,
    expires_at       DATETIME,
    revoked_at       DATETIME
);
CREATE INDEX bindings_by_workspace ON bindings (workspace, created_at) WHERE attempt = '';
CREATE INDEX bindings_by_parent ON bindings (parent) WHERE parent <> '';
CREATE UNIQUE INDEX bindings_direct ON bindings (workspace, person, profile) WHERE kind = 'direct';

-- Ids sort by time, so every index that ends in id is also in time order.
CREATE TABLE executions (
    id                    TEXT NOT NULL,
    workspace             TEXT NOT NULL,
    kind                  TEXT NOT NULL,
    at                    DATETIME NOT NULL,
    person                TEXT NOT NULL,
    thread                TEXT NOT NULL,
    binding               TEXT NOT NULL,
    parent                TEXT NOT NULL,
    via                   TEXT NOT NULL,
    verb                  TEXT NOT NULL,
    audit_slug            TEXT NOT NULL,
    side_effect           TEXT NOT NULL,
    requires_confirmation BOOLEAN NOT NULL,
    args                  TEXT NOT NULL,
    destination           TEXT NOT NULL,
    outcome               TEXT NOT NULL,
    code                  TEXT NOT NULL,
    stage                 TEXT NOT NULL,
    result_bytes          INTEGER NOT NULL,
    duration_us           INTEGER NOT NULL,
    replay                BOOLEAN NOT NULL,
    approval_id           TEXT NOT NULL,
    decided_by            TEXT NOT NULL,
    claim_process         TEXT NOT NULL,
    claim_deadline        DATETIME,
    PRIMARY KEY (workspace, id)
) WITHOUT ROWID;
-- Each filter's index also carries the other filters' columns, so that any mix
-- of them is answered from one index, without reading the rows that it rejects.
CREATE INDEX executions_by_verb ON executions (verb, workspace, id, kind, outcome, person, thread);
CREATE INDEX executions_by_person ON executions (person, workspace, id, kind, outcome, verb, thread);
CREATE INDEX executions_by_thread ON executions (thread, workspace, id, kind, outcome, verb, person);
CREATE INDEX executions_by_outcome ON executions (outcome, workspace, id, kind, verb, person, thread);
CREATE INDEX executions_by_approval ON executions (approval_id) WHERE approval_id <> '';
CREATE INDEX executions_by_parent ON executions (parent, id) WHERE parent <> '';

CREATE VIEW activity_logs AS
SELECT id, workspace, at, person, thread, audit_slug, verb, outcome, code, args, approval_id, decided_by
FROM executions;

CREATE VIEW verb_spans AS
SELECT id, parent, workspace, at, duration_us, verb, side_effect, requires_confirmation,
       args, destination, outcome, code, stage, result_bytes, replay
FROM executions WHERE kind = 'call';

CREATE VIEW skill_executions AS
SELECT id, parent, workspace, thread, person, kind, verb, at, duration_us, outcome
FROM executions WHERE kind <> 'change';

CREATE TABLE operations (
    workspace   TEXT NOT NULL,
    thread      TEXT NOT NULL,
    person      TEXT NOT NULL,
    key         BLOB NOT NULL,
    digest      TEXT NOT NULL,
    execution   TEXT NOT NULL UNIQUE,
    approval_id TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    receipt     BLOB,
    ended_at    DATETIME,
    PRIMARY KEY (workspace, thread, person, key)
);
CREATE INDEX operations_to_erase ON operations (ended_at) WHERE receipt IS NOT NULL;

CREATE TABLE approvals (
    id             TEXT PRIMARY KEY,
    workspace      TEXT NOT NULL,
    kind           TEXT NOT NULL,
    state          TEXT NOT NULL,
    binding        TEXT NOT NULL REFERENCES bindings (id),
    thread         TEXT NOT NULL,
    person         TEXT NOT NULL,
    execution      TEXT NOT NULL,
    verb           TEXT NOT NULL,
    policies       TEXT NOT NULL,
    digest         TEXT NOT NULL,
    salt           BLOB,
    fingerprint    TEXT NOT NULL,
    operation_key  BLOB,
    proposal       BLOB,
    receipt        BLOB,
    code           TEXT NOT NULL,
    reason         TEXT NOT NULL,
    created_at     DATETIME NOT NULL,
    expires_at     DATETIME NOT NULL,
    decided_by     TEXT NOT NULL,
    decided_at     DATETIME,
    decided_via    TEXT NOT NULL,
    resolved_by    TEXT NOT NULL,
    told           TEXT NOT NULL,
    told_in        TEXT NOT NULL,
    claim_process  TEXT NOT NULL,
    claim_deadline DATETIME,
    ended_at       DATETIME
);
CREATE INDEX approvals_by_state ON approvals (state, workspace, created_at);
CREATE INDEX approvals_by_workspace ON approvals (workspace, created_at);
CREATE INDEX approvals_by_binding ON approvals (binding, state);
CREATE INDEX approvals_by_thread ON approvals (thread, state);
CREATE INDEX approvals_by_fingerprint ON approvals (fingerprint);

CREATE TABLE notifications (
    approval TEXT NOT NULL REFERENCES approvals (id) ON DELETE CASCADE,
    id       TEXT NOT NULL,
    PRIMARY KEY (approval, id)
);
CREATE INDEX approvals_to_erase ON approvals (ended_at) WHERE proposal IS NOT NULL;

CREATE TABLE wakeups (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    kind   TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE upstream_tools (
    workspace     TEXT NOT NULL,
    upstream      TEXT NOT NULL,
    verb          TEXT NOT NULL,
    backend       TEXT NOT NULL,
    definition    BLOB NOT NULL,
    listed        BOOLEAN NOT NULL,
    class         TEXT NOT NULL,
    offered_class TEXT NOT NULL,
    PRIMARY KEY (workspace, upstream, verb)
);

CREATE TABLE upstream_leases (
    workspace TEXT NOT NULL,
    upstream  TEXT NOT NULL,
    process   TEXT NOT NULL,
    health    TEXT NOT NULL,
    problem   TEXT NOT NULL,
    PRIMARY KEY (workspace, upstream)
);

-- Rows live only while their call runs.
CREATE TABLE forwarded_calls (
    id       TEXT PRIMARY KEY,
    process  TEXT NOT NULL,
    state    TEXT NOT NULL,
    request  BLOB NOT NULL,
    progress BLOB,
    reply    BLOB,
    deadline DATETIME NOT NULL
);

-- What a process offers the others. A row counts only while its process is alive.
CREATE TABLE listeners (
    process TEXT PRIMARY KEY,
    url     TEXT NOT NULL
);

CREATE TABLE hosts (
    process TEXT PRIMARY KEY,
    id      TEXT NOT NULL,
    name    TEXT NOT NULL,
    engines TEXT NOT NULL
);

CREATE TABLE sessions (
    id              TEXT PRIMARY KEY,
    workspace       TEXT NOT NULL,
    engine          TEXT NOT NULL,
    profile         TEXT NOT NULL,
    title           TEXT NOT NULL,
    presentation    TEXT NOT NULL,
    binding         TEXT NOT NULL REFERENCES bindings (id),
    thread          TEXT NOT NULL UNIQUE REFERENCES threads (id),
    person          TEXT NOT NULL,
    parent          TEXT NOT NULL,
    depth           INTEGER NOT NULL,
    execution       TEXT NOT NULL,
    workdir         TEXT NOT NULL,
    budgets         TEXT NOT NULL,
    worktree        TEXT,
    state           TEXT NOT NULL,
    last_seq        INTEGER NOT NULL,
    host            TEXT NOT NULL,
    host_name       TEXT NOT NULL,
    conversation    TEXT NOT NULL,
    attempt         TEXT NOT NULL,
    attempt_binding TEXT NOT NULL,
    attempt_process TEXT NOT NULL,
    hook_hash       BLOB UNIQUE,
    wants_window    BOOLEAN NOT NULL,
    problem         TEXT NOT NULL,
    released        BOOLEAN NOT NULL,
    created_at      DATETIME NOT NULL,
    closed_at       DATETIME
);
CREATE INDEX sessions_by_workspace ON sessions (workspace, created_at);
CREATE INDEX sessions_by_state ON sessions (workspace, state);
CREATE INDEX sessions_by_execution ON sessions (execution);

-- A session's opener, and the openers of the sessions above it.
CREATE TABLE session_openers (
    thread  TEXT NOT NULL,
    person  TEXT NOT NULL,
    session TEXT NOT NULL REFERENCES sessions (id),
    PRIMARY KEY (thread, person, session)
);
CREATE INDEX session_openers_by_session ON session_openers (session);

CREATE TABLE session_screens (
    session TEXT PRIMARY KEY REFERENCES sessions (id),
    at      DATETIME NOT NULL,
    text    BLOB NOT NULL
);

CREATE TABLE works (
    id         TEXT PRIMARY KEY,
    workspace  TEXT NOT NULL,
    session    TEXT NOT NULL REFERENCES sessions (id),
    thread     TEXT NOT NULL,
    seq        INTEGER NOT NULL,
    person     TEXT NOT NULL,
    ancestors  TEXT NOT NULL,
    sent_by    TEXT NOT NULL,
    typed      BOOLEAN NOT NULL,
    state      TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    reason     TEXT NOT NULL,
    binding    TEXT NOT NULL,
    execution  TEXT NOT NULL,
    turn       TEXT NOT NULL,
    tool_calls INTEGER NOT NULL,
    tokens     INTEGER NOT NULL,
    cost_usd   REAL NOT NULL,
    changes    TEXT,
    created_at DATETIME NOT NULL,
    started_at DATETIME,
    active_at  DATETIME,
    ended_at   DATETIME,
    UNIQUE (session, seq)
);
CREATE INDEX works_open ON works (session, seq) WHERE ended_at IS NULL;
CREATE INDEX works_by_sender ON works (sent_by);

-- Apart from works, whose rows change with each call.
CREATE TABLE work_texts (
    work          TEXT PRIMARY KEY REFERENCES works (id),
    input         BLOB,
    output_schema BLOB,
    news          BLOB,
    answer        BLOB,
    value         BLOB
);

-- Rows live only as long as their attempt.
CREATE TABLE tool_uses (
    attempt    TEXT NOT NULL,
    key        TEXT NOT NULL,
    subject    TEXT NOT NULL,
    execution  TEXT NOT NULL,
    refusal    TEXT NOT NULL,
    request    TEXT NOT NULL,
    approval   TEXT NOT NULL,
    ended_by   TEXT NOT NULL,
    PRIMARY KEY (attempt, key)
);
