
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
