-- +goose Up

-- One row: what every process of a gateway must agree on.
CREATE TABLE gateway (
    id                INTEGER PRIMARY KEY CHECK (id = 1),
    uid               TEXT NOT NULL,
    epoch             BIGINT NOT NULL DEFAULT 0,
    settings_revision BIGINT NOT NULL DEFAULT 0,
    settings_digest   TEXT NOT NULL DEFAULT '',
    settings_source   BYTEA,
    authority_version BIGINT NOT NULL DEFAULT 0,
    catalog_version   BIGINT NOT NULL DEFAULT 0,
    temporal_id       TEXT NOT NULL DEFAULT ''
);
INSERT INTO gateway (id, uid) VALUES (1, substr(md5(random()::text), 1, 8));

CREATE TABLE processes (
    id         TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    host       TEXT NOT NULL,
    pid        BIGINT NOT NULL,
    lock_key   BIGINT NOT NULL,
    started_at TIMESTAMPTZ NOT NULL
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
    last_seq   BIGINT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE thread_records (
    thread    TEXT NOT NULL REFERENCES threads (id),
    seq       BIGINT NOT NULL,
    workspace TEXT NOT NULL,
    at        TIMESTAMPTZ NOT NULL,
    kind      TEXT NOT NULL,
    author    TEXT NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (thread, seq)
);

CREATE TABLE bindings (
    id               TEXT PRIMARY KEY,
    workspace        TEXT NOT NULL,
    kind             TEXT NOT NULL,
    token_hash       BYTEA UNIQUE,
    person           TEXT NOT NULL,
    thread           TEXT NOT NULL REFERENCES threads (id),
    profile          TEXT NOT NULL,
    ceiling          TEXT NOT NULL,
    label            TEXT NOT NULL,
    parent           TEXT NOT NULL,
    ancestors        TEXT,
    attempt          TEXT NOT NULL,
    execution        TEXT NOT NULL,
    epoch            BIGINT NOT NULL,
    renewal_seconds  BIGINT NOT NULL,
    created_at       TIMESTAMPTZ NOT NULL,
    expires_at       TIMESTAMPTZ,
    revoked_at       TIMESTAMPTZ
);
CREATE INDEX bindings_by_workspace ON bindings (workspace, created_at) WHERE attempt = '';
CREATE INDEX bindings_by_parent ON bindings (parent) WHERE parent <> '';
CREATE UNIQUE INDEX bindings_direct ON bindings (workspace, person, profile) WHERE kind = 'direct';

-- Ids sort by time, so every index that ends in id is also in time order.
CREATE TABLE executions (
    id                    TEXT COLLATE "C" NOT NULL,
    workspace             TEXT COLLATE "C" NOT NULL,
    kind                  TEXT NOT NULL,
    at                    TIMESTAMPTZ NOT NULL,
    person                TEXT COLLATE "C" NOT NULL,
    thread                TEXT COLLATE "C" NOT NULL,
    binding               TEXT NOT NULL,
    parent                TEXT COLLATE "C" NOT NULL,
    via                   TEXT NOT NULL,
    verb                  TEXT COLLATE "C" NOT NULL,
    audit_slug            TEXT NOT NULL,
    side_effect           TEXT NOT NULL,
    requires_confirmation BOOLEAN NOT NULL,
    args                  TEXT NOT NULL,
    destination           TEXT NOT NULL,
    outcome               TEXT COLLATE "C" NOT NULL,
    code                  TEXT NOT NULL,
    stage                 TEXT NOT NULL,
    result_bytes          BIGINT NOT NULL,
    duration_us           BIGINT NOT NULL,
    replay                BOOLEAN NOT NULL,
    approval_id           TEXT NOT NULL,
    decided_by            TEXT NOT NULL,
    claim_process         TEXT NOT NULL,
    claim_deadline        TIMESTAMPTZ,
    PRIMARY KEY (workspace, id)
);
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
    key         BYTEA NOT NULL,
    digest      TEXT NOT NULL,
    execution   TEXT NOT NULL UNIQUE,
    approval_id TEXT NOT NULL,
    outcome     TEXT NOT NULL,
    receipt     BYTEA,
    ended_at    TIMESTAMPTZ,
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
    salt           BYTEA,
    fingerprint    TEXT NOT NULL,
    operation_key  BYTEA,
    proposal       BYTEA,
    receipt        BYTEA,
    code           TEXT NOT NULL,
    reason         TEXT NOT NULL,
    created_at     TIMESTAMPTZ NOT NULL,
    expires_at     TIMESTAMPTZ NOT NULL,
    decided_by     TEXT NOT NULL,
    decided_at     TIMESTAMPTZ,
    decided_via    TEXT NOT NULL,
    resolved_by    TEXT NOT NULL,
    told           TEXT NOT NULL,
    told_in        TEXT NOT NULL,
    claim_process  TEXT NOT NULL,
    claim_deadline TIMESTAMPTZ,
    ended_at       TIMESTAMPTZ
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
    id     BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    kind   TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE upstream_tools (
    workspace     TEXT NOT NULL,
    upstream      TEXT NOT NULL,
    verb          TEXT NOT NULL,
    backend       TEXT NOT NULL,
    definition    BYTEA NOT NULL,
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

-- Rows live only while their call runs. Unlogged, so that arguments and
-- results stay out of the write-ahead log and its archives.
CREATE UNLOGGED TABLE forwarded_calls (
    id       TEXT PRIMARY KEY,
    process  TEXT NOT NULL,
    state    TEXT NOT NULL,
    request  BYTEA NOT NULL,
    progress BYTEA,
    reply    BYTEA,
    deadline TIMESTAMPTZ NOT NULL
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
    depth           BIGINT NOT NULL,
    execution       TEXT NOT NULL,
    workdir         TEXT NOT NULL,
    budgets         TEXT NOT NULL,
    worktree        TEXT,
    state           TEXT NOT NULL,
    last_seq        BIGINT NOT NULL,
    host            TEXT NOT NULL,
    host_name       TEXT NOT NULL,
    conversation    TEXT NOT NULL,
    attempt         TEXT NOT NULL,
    attempt_binding TEXT NOT NULL,
    attempt_process TEXT NOT NULL,
    hook_hash       BYTEA UNIQUE,
    wants_window    BOOLEAN NOT NULL,
    problem         TEXT NOT NULL,
    released        BOOLEAN NOT NULL,
    created_at      TIMESTAMPTZ NOT NULL,
    closed_at       TIMESTAMPTZ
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
    at      TIMESTAMPTZ NOT NULL,
    text    BYTEA NOT NULL
);

CREATE TABLE works (
    id         TEXT PRIMARY KEY,
    workspace  TEXT NOT NULL,
    session    TEXT NOT NULL REFERENCES sessions (id),
    thread     TEXT NOT NULL,
    seq        BIGINT NOT NULL,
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
    tool_calls BIGINT NOT NULL,
    tokens     BIGINT NOT NULL,
    cost_usd   DOUBLE PRECISION NOT NULL,
    changes    TEXT,
    created_at TIMESTAMPTZ NOT NULL,
    started_at TIMESTAMPTZ,
    active_at  TIMESTAMPTZ,
    ended_at   TIMESTAMPTZ,
    UNIQUE (session, seq)
);
CREATE INDEX works_open ON works (session, seq) WHERE ended_at IS NULL;
CREATE INDEX works_by_sender ON works (sent_by);

-- Apart from works, whose rows change with each call.
CREATE TABLE work_texts (
    work          TEXT PRIMARY KEY REFERENCES works (id),
    input         BYTEA,
    output_schema BYTEA,
    news          BYTEA,
    answer        BYTEA,
    value         BYTEA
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
