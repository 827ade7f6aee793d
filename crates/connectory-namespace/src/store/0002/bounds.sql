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
