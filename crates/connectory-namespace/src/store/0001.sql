-- Times are milliseconds since 1970, and flags are 0 or 1.
-- A `sealed` value is bound to its table and its row's `id`. It begins with the prefix of its data
-- key, which `data_key` keeps from being deleted.

-- One row. Every edit takes its lock first, so edits happen in one order on every replica.
CREATE TABLE revision (revision BIGINT NOT NULL);
INSERT INTO revision VALUES (0);

CREATE TABLE changes (
    revision BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    changes TEXT NOT NULL
);

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE data_keys (
    version BIGINT PRIMARY KEY,
    prefix BYTEA NOT NULL UNIQUE,
    wrapped BYTEA NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE projects (
    name TEXT PRIMARY KEY,
    tiers TEXT
);

CREATE TABLE webhooks (
    id TEXT PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    sealed BYTEA NOT NULL,
    data_key BYTEA GENERATED ALWAYS AS (substr(sealed, 1, 4)) STORED REFERENCES data_keys (prefix)
);

CREATE TABLE users (
    name TEXT PRIMARY KEY,
    admin BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE UNIQUE INDEX users_in_any_case ON users (lower(name));

CREATE TABLE members (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    role TEXT NOT NULL,
    PRIMARY KEY (project, user_name)
);
CREATE INDEX members_by_user ON members (user_name);

CREATE TABLE keys (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    server TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);
CREATE INDEX keys_by_user ON keys (user_name);

CREATE TABLE sign_in_links (
    hash TEXT PRIMARY KEY,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sign_ins (
    hash TEXT PRIMARY KEY,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sign_ins_by_user ON sign_ins (user_name);

-- At most one row. `sealed` is the client's secret.
CREATE TABLE sso (
    id TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    authorize_url TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    data_key BYTEA GENERATED ALWAYS AS (substr(sealed, 1, 4)) STORED REFERENCES data_keys (prefix)
);

-- A row outlives its user, and then keeps that person out. `raised` is what the rules have added
-- to the roles that were given by hand.
CREATE TABLE sso_identities (
    subject TEXT NOT NULL,
    issuer TEXT NOT NULL,
    user_name TEXT REFERENCES users ON DELETE SET NULL,
    known_as TEXT NOT NULL,
    raised TEXT NOT NULL,
    signed_in_at BIGINT NOT NULL,
    PRIMARY KEY (subject, issuer),
    UNIQUE (user_name, issuer)
);

CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    redirect_uris TEXT NOT NULL,
    secret_hash TEXT,
    standing TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX oauth_clients_by_standing ON oauth_clients (standing, created_at);

-- A user's yes to a client. One that is known by its metadata document has no row above.
CREATE TABLE authorizations (
    id TEXT PRIMARY KEY,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    client_id TEXT NOT NULL,
    client_name TEXT NOT NULL,
    server TEXT NOT NULL,
    redirect_host TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    UNIQUE (user_name, client_id, server, redirect_host)
);
CREATE INDEX authorizations_by_client ON authorizations (client_id);

-- A code, and all the tokens that descend from it. The hashes are null until it is redeemed.
CREATE TABLE token_families (
    code_hash TEXT PRIMARY KEY,
    authorization_id TEXT NOT NULL REFERENCES authorizations ON DELETE CASCADE,
    challenge TEXT NOT NULL,
    redirect_uri TEXT NOT NULL,
    stem_hash TEXT UNIQUE,
    refresh_hash TEXT,
    expires_at BIGINT NOT NULL
);
CREATE INDEX token_families_by_authorization ON token_families (authorization_id);

CREATE TABLE access_tokens (
    hash TEXT PRIMARY KEY,
    family TEXT NOT NULL REFERENCES token_families ON DELETE CASCADE,
    expires_at BIGINT NOT NULL
);
CREATE INDEX access_tokens_by_family ON access_tokens (family);

-- A definition outlives its catalog entry's update for as long as a connection is made from it.
CREATE TABLE definitions (
    digest TEXT PRIMARY KEY,
    auth TEXT NOT NULL,
    actions TEXT NOT NULL,
    lookups TEXT NOT NULL,
    outline TEXT NOT NULL DEFAULT '[]',
    source BYTEA NOT NULL
);

CREATE TABLE connectors (
    name TEXT PRIMARY KEY,
    digest TEXT NOT NULL REFERENCES definitions,
    built_in BIGINT NOT NULL,
    summary TEXT NOT NULL
);

CREATE TABLE icons (
    connector TEXT PRIMARY KEY REFERENCES connectors ON DELETE CASCADE,
    png BYTEA NOT NULL
);

CREATE TABLE oauth_apps (
    id TEXT PRIMARY KEY REFERENCES connectors ON DELETE CASCADE,
    app TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    data_key BYTEA GENERATED ALWAYS AS (substr(sealed, 1, 4)) STORED REFERENCES data_keys (prefix)
);

-- `trust_id` stands for where credentials go. When that changes it is replaced, and grants and
-- consents, which hang from it, cannot cross over.
CREATE TABLE connections (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    revision BIGINT NOT NULL,
    connector TEXT NOT NULL REFERENCES connectors,
    digest TEXT NOT NULL REFERENCES definitions,
    trust_id TEXT NOT NULL UNIQUE,
    trust TEXT NOT NULL,
    tools TEXT NOT NULL,
    failure TEXT,
    document TEXT NOT NULL,
    sealed BYTEA NOT NULL,
    data_key BYTEA GENERATED ALWAYS AS (substr(sealed, 1, 4)) STORED REFERENCES data_keys (prefix),
    basis TEXT NOT NULL,
    UNIQUE (project, name)
);
CREATE INDEX connections_by_connector ON connections (connector);
CREATE INDEX connections_by_digest ON connections (digest);

-- `user_name` is null for a shared grant. Whoever sets `leased_until` may refresh it.
CREATE TABLE grants (
    id TEXT PRIMARY KEY,
    trust_id TEXT NOT NULL REFERENCES connections (trust_id) ON DELETE CASCADE,
    user_name TEXT REFERENCES users ON DELETE CASCADE,
    version TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    leased_until BIGINT NOT NULL,
    sealed BYTEA NOT NULL,
    data_key BYTEA GENERATED ALWAYS AS (substr(sealed, 1, 4)) STORED REFERENCES data_keys (prefix)
);
CREATE INDEX grants_by_connection ON grants (trust_id);
CREATE INDEX grants_by_user ON grants (user_name);
CREATE INDEX grants_under_lease ON grants (id) WHERE leased_until <> 0;

CREATE TABLE consent_links (
    id TEXT PRIMARY KEY,
    connection_id TEXT NOT NULL REFERENCES connections ON DELETE CASCADE,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    return_to TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX consent_links_by_user ON consent_links (user_name, connection_id);
CREATE INDEX consent_links_by_connection ON consent_links (connection_id);

-- A browser that has left for a provider. `id` is the hash of the OAuth state.
CREATE TABLE consent_attempts (
    id TEXT PRIMARY KEY,
    link_id TEXT NOT NULL REFERENCES consent_links ON DELETE CASCADE,
    trust_id TEXT NOT NULL REFERENCES connections (trust_id) ON DELETE CASCADE,
    sign_in TEXT NOT NULL REFERENCES sign_ins ON DELETE CASCADE,
    expires_at BIGINT NOT NULL,
    sealed BYTEA NOT NULL,
    data_key BYTEA GENERATED ALWAYS AS (substr(sealed, 1, 4)) STORED REFERENCES data_keys (prefix)
);

-- `fingerprint` names the exact call, and `terms` the configuration and grant that it was asked
-- under. Rows outlive their connection and user, as history.
CREATE TABLE approvals (
    serial BIGSERIAL PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    connection_id TEXT NOT NULL,
    user_name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    terms TEXT NOT NULL,
    state TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    decided_by TEXT,
    reason TEXT,
    used_at BIGINT,
    call TEXT NOT NULL
);
CREATE INDEX approvals_by_call ON approvals (fingerprint, serial);
CREATE INDEX approvals_by_project ON approvals (project, serial);
CREATE INDEX approvals_by_user ON approvals (user_name, serial);
CREATE INDEX approvals_by_state ON approvals (state, expires_at);

CREATE TABLE toolboxes (
    project TEXT NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    promoted BIGINT NOT NULL,
    PRIMARY KEY (project, name)
);

CREATE TABLE toolbox_versions (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    tool_count BIGINT NOT NULL,
    document TEXT NOT NULL,
    parts TEXT NOT NULL,
    PRIMARY KEY (project, name, version),
    FOREIGN KEY (project, name) REFERENCES toolboxes ON DELETE CASCADE
);

CREATE TABLE toolbox_connections (
    connection_id TEXT NOT NULL REFERENCES connections ON DELETE CASCADE,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (connection_id, name),
    FOREIGN KEY (project, name) REFERENCES toolboxes ON DELETE CASCADE
);

-- `call_id` is set for a call that was recorded before it was sent. `folded` lists the earlier
-- records that differ from this one only in their time.
CREATE TABLE audit (
    id BIGSERIAL PRIMARY KEY,
    written_at BIGINT NOT NULL,
    at BIGINT NOT NULL,
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    user_name TEXT NOT NULL,
    via TEXT NOT NULL,
    target TEXT NOT NULL,
    action TEXT NOT NULL,
    outcome TEXT NOT NULL,
    micros BIGINT NOT NULL,
    call_id TEXT,
    detail TEXT,
    folded TEXT
);
CREATE INDEX audit_by_time ON audit (written_at, id);
CREATE INDEX audit_by_project ON audit (project, id);
CREATE INDEX audit_by_user ON audit (user_name, id);
CREATE INDEX audit_by_target ON audit (target, id);
CREATE INDEX audit_by_action ON audit (action, id);
CREATE INDEX audit_by_failure ON audit (outcome, id) WHERE outcome <> 'ok';
CREATE INDEX audit_by_kind ON audit (kind, id) WHERE kind <> 'call';
CREATE INDEX audit_by_call ON audit (call_id) WHERE call_id IS NOT NULL;

-- One row. `longest_delay` is the most that a record has been written after its time.
CREATE TABLE audit_head (
    last_id BIGINT NOT NULL,
    written_at BIGINT NOT NULL,
    longest_delay BIGINT NOT NULL
);
INSERT INTO audit_head VALUES (0, 0, 0);

-- `hour` counts from 1970.
CREATE TABLE audit_hours (
    project TEXT NOT NULL,
    hour BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    errors BIGINT NOT NULL,
    micros BIGINT NOT NULL,
    longest_micros BIGINT NOT NULL,
    PRIMARY KEY (project, hour)
);
