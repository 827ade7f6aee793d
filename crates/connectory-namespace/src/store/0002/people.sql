
-- A form that a browser has sent. `id` is a hash of the key that `reply` is encrypted under.
CREATE TABLE form_submissions (
    id TEXT PRIMARY KEY,
    sign_in TEXT NOT NULL REFERENCES sign_ins ON DELETE CASCADE,
    sent_at BIGINT NOT NULL,
    answered BIGINT NOT NULL,
    reply BYTEA
);
CREATE INDEX form_submissions_by_sign_in ON form_submissions (sign_in, sent_at);
