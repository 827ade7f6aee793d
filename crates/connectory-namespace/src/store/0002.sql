-- `probes` counts the commits that were made only to learn whether the database takes writes.
ALTER TABLE audit_head ADD COLUMN probes BIGINT NOT NULL DEFAULT 0;

-- Format 1 understated the delay of records that were written after the clock had been ahead.
UPDATE audit_head
SET longest_delay = longest_delay + (SELECT MAX(written_at - at) FROM audit)
WHERE longest_delay < (SELECT MAX(written_at - at) FROM audit);

-- Calls that were written together, and have no row in `audit`. Both tables share one numbering,
-- and `id` is that of a batch's last record.
CREATE TABLE audit_batches (
    id BIGSERIAL PRIMARY KEY,
    written_at BIGINT NOT NULL,
    calls BYTEA NOT NULL
);
CREATE INDEX audit_batches_by_time ON audit_batches (written_at, id);

-- The records of one segment of the batches that have one name, at two bytes each.
CREATE TABLE audit_index (
    term BYTEA NOT NULL,
    segment BIGINT NOT NULL,
    records BYTEA NOT NULL,
    PRIMARY KEY (term, segment)
);
CREATE INDEX audit_index_by_segment ON audit_index (segment);

-- One row. The batches from this id on are not in the index yet.
CREATE TABLE audit_index_head (indexed_below BIGINT NOT NULL);
INSERT INTO audit_index_head VALUES (0);

-- A form that a browser has sent. `id` is a hash of the key that `reply` is encrypted under.
CREATE TABLE form_submissions (
    id TEXT PRIMARY KEY,
    sign_in TEXT NOT NULL REFERENCES sign_ins ON DELETE CASCADE,
    sent_at BIGINT NOT NULL,
    answered BIGINT NOT NULL,
    reply BYTEA
);
CREATE INDEX form_submissions_by_sign_in ON form_submissions (sign_in, sent_at);

-- With the previous refresh token, `salt` gives the present one again until `grace_until`.
ALTER TABLE token_families ADD COLUMN salt TEXT NOT NULL DEFAULT '';
ALTER TABLE token_families ADD COLUMN grace_until BIGINT NOT NULL DEFAULT 0;

-- The role that the rules gave in each project at the last sign-in. Null until the next one.
ALTER TABLE sso_identities ADD COLUMN rule_roles TEXT;
-- Set for a user whom an admin added while company sign-in was on.
ALTER TABLE users ADD COLUMN expected_by_sso BIGINT NOT NULL DEFAULT 0;

-- `ending` is the last characters of the key, by which its owner can tell it from their others.
ALTER TABLE keys ADD COLUMN ending TEXT;
ALTER TABLE keys ADD COLUMN used_at BIGINT;

-- Who consented to a shared grant. Null for one from a document, or from before this was kept.
ALTER TABLE grants ADD COLUMN given_by TEXT;
CREATE INDEX grants_by_giver ON grants (given_by) WHERE given_by IS NOT NULL;

-- `original` is the connector's definition before the overlay, as gzipped JSON.
CREATE TABLE overlays (
    connector TEXT PRIMARY KEY REFERENCES connectors ON DELETE CASCADE,
    overlay TEXT NOT NULL,
    original BYTEA NOT NULL
);

-- When a save last changed where calls go, or with which secrets. Earlier failures no longer count.
ALTER TABLE connections ADD COLUMN readdressed_at BIGINT NOT NULL DEFAULT 0;

-- The last few documents that saves have replaced, so that a stale edit can be told what changed.
CREATE TABLE replaced_documents (
    connection_id TEXT NOT NULL REFERENCES connections ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    replaced_by TEXT NOT NULL,
    document TEXT NOT NULL,
    PRIMARY KEY (connection_id, revision)
);

-- A credential or a service that failed at its last use. `id` is `project/connection/user`, with no
-- user where the grant is shared. It refers to nothing, so that the audit's writer waits for no edit.
CREATE TABLE service_failures (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL,
    message TEXT NOT NULL
);

-- The project whose manager has added the definition, if one did. Its name is then `project:name`.
ALTER TABLE connectors ADD COLUMN owner TEXT REFERENCES projects ON DELETE CASCADE;

-- `size` is that of the whole call, of which `call` may hold only a summary. `scope` is the user,
-- action and terms, and is null if no standing approval may cover the call. `standing_id` is the
-- one that does. `call_id` finds a used approval's call in the audit, and `outcome` is null until
-- that call is answered.
ALTER TABLE approvals ADD COLUMN size BIGINT;
ALTER TABLE approvals ADD COLUMN scope TEXT;
ALTER TABLE approvals ADD COLUMN standing_id TEXT;
ALTER TABLE approvals ADD COLUMN call_id TEXT;
ALTER TABLE approvals ADD COLUMN outcome TEXT;
UPDATE approvals
SET outcome = COALESCE((SELECT MAX(outcome) FROM audit WHERE audit.call_id = approvals.id), 'outcome_unknown')
WHERE state = 'used';
CREATE INDEX approvals_pending ON approvals (user_name, expires_at) WHERE state = 'pending';
CREATE INDEX approvals_unanswered ON approvals (used_at) WHERE state = 'used' AND outcome IS NULL;
CREATE INDEX approvals_to_summarise ON approvals (serial)
WHERE size IS NULL AND length(call) > 32768;

-- The whole of a call that is too large to list, in pieces.
CREATE TABLE approval_contents (
    approval_id TEXT NOT NULL REFERENCES approvals (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (approval_id, position)
);

-- `id` is that of the approval that it was given with. `pattern` is a digest of all that may not vary.
CREATE TABLE standing_approvals (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    connection_id TEXT NOT NULL,
    user_name TEXT NOT NULL,
    scope TEXT NOT NULL,
    pattern TEXT NOT NULL,
    vary TEXT NOT NULL,
    calls BIGINT NOT NULL,
    used BIGINT NOT NULL,
    approved_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    connection_name TEXT NOT NULL,
    tool TEXT NOT NULL
);
CREATE INDEX standing_approvals_by_scope ON standing_approvals (scope, expires_at);
CREATE INDEX standing_approvals_by_expiry ON standing_approvals (expires_at);

-- How much of one rule's limit one user has had.
CREATE TABLE rule_counts (
    id TEXT PRIMARY KEY,
    used BIGINT NOT NULL,
    resets_at BIGINT NOT NULL
);

-- Whoever sets `busy_until` may post. It also holds the pause that a receiver has asked for.
ALTER TABLE webhooks ADD COLUMN events TEXT NOT NULL DEFAULT '["approval.requested"]';
ALTER TABLE webhooks ADD COLUMN group_bursts BIGINT NOT NULL DEFAULT 0;
ALTER TABLE webhooks ADD COLUMN busy_until BIGINT NOT NULL DEFAULT 0;
ALTER TABLE webhooks ADD COLUMN failures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE webhooks ADD COLUMN failure TEXT;
ALTER TABLE webhooks ADD COLUMN failed_at BIGINT;
ALTER TABLE webhooks ADD COLUMN delivered_at BIGINT;
ALTER TABLE webhooks ADD COLUMN given_up BIGINT NOT NULL DEFAULT 0;

-- The outbox. Events that have the same `burst` become one post.
CREATE TABLE webhook_events (
    serial BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL,
    project TEXT NOT NULL,
    burst TEXT,
    payload TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    tries BIGINT NOT NULL,
    due_at BIGINT NOT NULL
);
CREATE INDEX webhook_events_by_project ON webhook_events (project, due_at, serial);

-- A kept reply or an upload. `id` is its handle, and `sealed` holds its name and the key of its
-- chunks, so deleting the row ends it at once. An upload has no connection, and `server` is then
-- null. `via` is the key that made it.
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    connection_id TEXT REFERENCES connections ON DELETE CASCADE,
    grant_id TEXT REFERENCES grants ON DELETE CASCADE,
    server TEXT,
    via TEXT NOT NULL,
    size BIGINT NOT NULL,
    complete BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    sealed BYTEA NOT NULL,
    data_key BYTEA GENERATED ALWAYS AS (substr(sealed, 1, 4)) STORED REFERENCES data_keys (prefix)
);
CREATE INDEX files_by_user ON files (user_name, size);
CREATE INDEX files_by_connection ON files (connection_id);
CREATE INDEX files_by_grant ON files (grant_id);

-- Without a foreign key, since deleting a user would then wait for gigabytes. They are swept.
CREATE TABLE file_chunks (
    file_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    encrypted BYTEA NOT NULL,
    PRIMARY KEY (file_id, number)
);

-- `id` is `PROJECT/NAME`. A deleted app has no project, and stays until its end users are swept.
CREATE TABLE apps (
    id TEXT PRIMARY KEY,
    project TEXT REFERENCES projects,
    document TEXT NOT NULL
);

-- A key that has been replaced has an `expires_at`.
CREATE TABLE app_keys (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    app TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);

-- An end user is a user with an `app`, so that grants, links and files go with them as with anyone.
-- Their ids are exact, so letter case tells them apart.
ALTER TABLE users ADD COLUMN app TEXT REFERENCES apps;
DROP INDEX users_in_any_case;
CREATE UNIQUE INDEX users_in_any_case ON users (lower(name)) WHERE app IS NULL;
CREATE INDEX users_by_app ON users (app, name);

CREATE TABLE app_tokens (
    hash TEXT PRIMARY KEY,
    key_id TEXT NOT NULL REFERENCES app_keys ON DELETE CASCADE,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    server TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX app_tokens_by_key ON app_tokens (key_id);
CREATE INDEX app_tokens_by_user ON app_tokens (user_name);
CREATE INDEX app_tokens_by_expiry ON app_tokens (expires_at);

CREATE INDEX consent_links_by_expiry ON consent_links (expires_at);

-- A grant that waits for its app to say whose it is. `id` is the hash of the app and the code.
CREATE TABLE unconfirmed_grants (
    id TEXT PRIMARY KEY,
    link_id TEXT NOT NULL UNIQUE REFERENCES consent_links ON DELETE CASCADE,
    trust_id TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    sealed BYTEA NOT NULL,
    data_key BYTEA GENERATED ALWAYS AS (substr(sealed, 1, 4)) STORED REFERENCES data_keys (prefix)
);
