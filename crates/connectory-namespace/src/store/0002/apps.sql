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
