-- A connection with an app can have a million grants, which are too many to delete in one edit. So
-- `trust_id` is no longer a foreign key, and a grant counts only while a connection has its trust.
-- SQLite can drop a constraint only with its column.
DROP INDEX grants_by_connection;
ALTER TABLE grants RENAME COLUMN trust_id TO constrained_trust_id;
ALTER TABLE grants ADD COLUMN trust_id TEXT NOT NULL DEFAULT '';
UPDATE grants SET trust_id = constrained_trust_id;
ALTER TABLE grants DROP COLUMN constrained_trust_id;
CREATE INDEX grants_by_connection ON grants (trust_id);

-- The trusts that no connection has any more, until their grants are swept.
CREATE TABLE ended_trusts (id TEXT PRIMARY KEY);

-- With `approvals_pending`, these find what ends with one user's grant.
CREATE INDEX approvals_approved ON approvals (user_name, expires_at) WHERE state = 'approved';
CREATE INDEX standing_approvals_by_user ON standing_approvals (user_name, expires_at);
