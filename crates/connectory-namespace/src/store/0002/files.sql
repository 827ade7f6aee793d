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
