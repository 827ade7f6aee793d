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
