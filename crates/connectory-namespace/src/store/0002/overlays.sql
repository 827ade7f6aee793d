-- `original` is the connector's definition before the overlay, as gzipped JSON.
CREATE TABLE overlays (
    connector TEXT PRIMARY KEY REFERENCES connectors ON DELETE CASCADE,
    overlay TEXT NOT NULL,
    original BYTEA NOT NULL
);
