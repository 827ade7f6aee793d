-- `probes` counts the commits that were made only to learn whether the database takes writes.
ALTER TABLE audit_head ADD COLUMN probes BIGINT NOT NULL DEFAULT 0;

-- Format 1 understated the delay of records that were written after the clock had been ahead.
UPDATE audit_head
SET longest_delay = longest_delay + (SELECT MAX(written_at - at) FROM audit)
WHERE longest_delay < (SELECT MAX(written_at - at) FROM audit);
