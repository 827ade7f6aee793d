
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
