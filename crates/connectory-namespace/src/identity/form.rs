//! The forms that a signed-in browser sends: that they are its own, and that each acts once.
//!
//! Every page gets a token of its own, so a submission that equals an earlier one is a repeat. The
//! first takes a row, which any replica can see, and leaves its reply there for the others. A reply
//! may show a new key, so it is encrypted under the submission itself, which is stored nowhere.

use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::store::{Store, clock};
use crate::vault::Cipher;
use crate::vault::token::{self, PlainToken};
use crate::{Error, Namespace, Person, Result};

/// Longer than a service has to answer a write.
const ANSWER_WITHIN: Duration = Duration::from_secs(120);
const LOOK_EVERY: Duration = Duration::from_millis(50);
const REPLY_LIFETIME: Duration = Duration::from_secs(3600);
/// Of one sign-in. Older submissions are still known, and their replies are not.
const REPLIES_KEPT: i64 = 20;
const MOST_SUBMISSIONS: i64 = 20_000;
pub const LARGEST_KEPT_REPLY: usize = 1 << 20;

/// One form, as one browser filled it in on one page.
#[derive(Clone)]
pub struct Submission {
    id: String,
    sign_in: String,
    cipher: Cipher,
}

/// What became of the submission that another one repeats.
pub enum FirstSubmission {
    Answered(Vec<u8>),
    /// It was refused and did nothing, so the repeat may try.
    Released,
    /// Its reply is no longer kept, or never came.
    Unknown,
}

impl Person {
    /// A value for the forms of one page, which another site cannot know.
    pub fn form_token(&self) -> Result<String> {
        Ok(PlainToken::generate(&self.form_token_prefix()?).expose().to_owned())
    }

    /// Refuses a token that no page of this sign-in had.
    pub fn check_form_token(&self, sent: &str) -> Result<()> {
        let message = "This form is from an earlier sign-in or another site. Open its page again.";
        let is_own = sent.starts_with(&self.form_token_prefix()?);
        is_own.then_some(()).ok_or_else(|| Error::Forbidden(message.into()))
    }

    /// `content` is all that was sent, the form's token included.
    pub fn submission<'a>(&self, content: impl Iterator<Item = &'a [u8]>) -> Result<Submission> {
        let sign_in = self.sign_in()?;
        let key = content.fold(Sha256::new_with_prefix(&sign_in), |hash, part| {
            hash.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
        });
        let key = key.finalize();
        let id = hex::encode(Sha256::digest(key));
        Ok(Submission { id, sign_in, cipher: Cipher::new(key.into()) })
    }

    fn form_token_prefix(&self) -> Result<String> {
        Ok(token::digest(&["form", &self.sign_in()?]))
    }
}

impl Namespace {
    /// True for the first of equal submissions, which must then be answered or released.
    pub async fn claim_submission(&self, submission: &Submission) -> Result<bool> {
        let earlier: i64 =
            sqlx::query_scalar("SELECT count(*) FROM form_submissions WHERE sign_in = $1")
                .bind(&submission.sign_in)
                .fetch_one(&mut *self.store.reader().await?)
                .await?;
        if earlier >= MOST_SUBMISSIONS {
            return Err(Error::Unauthenticated(format!(
                "One sign-in can send {MOST_SUBMISSIONS} forms. Sign in again."
            )));
        }
        let claim = sqlx::query(
            "INSERT INTO form_submissions (id, sign_in, sent_at, answered) VALUES ($1, $2, $3, 0)
             ON CONFLICT DO NOTHING",
        );
        let claim = claim.bind(&submission.id).bind(&submission.sign_in).bind(clock::now());
        Ok(claim.execute(self.store.writers()).await?.rows_affected() == 1)
    }

    /// For a submission that was refused before it did anything.
    pub async fn release_submission(&self, submission: &Submission) -> Result<()> {
        let release = sqlx::query("DELETE FROM form_submissions WHERE id = $1");
        release.bind(&submission.id).execute(self.store.writers()).await?;
        Ok(())
    }

    /// `reply` is `None` if it cannot be shown again.
    pub async fn answer_submission(
        &self,
        submission: &Submission,
        reply: Option<&[u8]>,
    ) -> Result<()> {
        let Submission { id, sign_in, cipher } = submission;
        let mut tx = self.store.begin().await?;
        sqlx::query(
            "UPDATE form_submissions SET reply = NULL WHERE sign_in = $1 AND reply IS NOT NULL
               AND sent_at <= (SELECT sent_at FROM form_submissions WHERE sign_in = $1
                               ORDER BY sent_at DESC LIMIT 1 OFFSET $2)",
        )
        .bind(sign_in)
        .bind(REPLIES_KEPT)
        .execute(&mut *tx)
        .await?;
        sqlx::query("UPDATE form_submissions SET answered = 1, reply = $2 WHERE id = $1")
            .bind(id)
            .bind(reply.map(|reply| cipher.encrypt(id, reply)))
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Waits for the submission that took the claim, at whichever replica it is.
    pub async fn first_submission(&self, repeat: &Submission) -> Result<FirstSubmission> {
        loop {
            let row: Option<(i64, i64, Option<Vec<u8>>)> = sqlx::query_as(
                "SELECT sent_at, answered, reply FROM form_submissions WHERE id = $1",
            )
            .bind(&repeat.id)
            .fetch_optional(self.store.readers())
            .await?;
            let Some((sent_at, answered, reply)) = row else {
                return Ok(FirstSubmission::Released);
            };
            let is_overdue = sent_at < clock::before(ANSWER_WITHIN);
            if answered != 0 || is_overdue || self.draining.is_cancelled() {
                let reply = reply.and_then(|reply| repeat.cipher.decrypt(&repeat.id, &reply));
                return Ok(reply.map_or(FirstSubmission::Unknown, FirstSubmission::Answered));
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}

/// The rows themselves go with their sign-in, as the forms' tokens do.
pub(super) async fn sweep(store: &Store) -> Result<()> {
    sqlx::query(
        "UPDATE form_submissions SET reply = NULL WHERE reply IS NOT NULL AND sent_at < $1",
    )
    .bind(clock::before(REPLY_LIFETIME))
    .execute(store.writers())
    .await?;
    Ok(())
}
