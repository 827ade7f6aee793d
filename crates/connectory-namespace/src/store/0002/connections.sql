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
