//! Short-lived agent tokens, each for one end user at one MCP URL.
//!
//! A backend may make one for every conversation. So making one is no edit: it waits for no other,
//! and tells no replica anything.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::end_user::enrol;
use super::{Backend, EndUserName};
use crate::identity::{Rate, stored_server, unknown_credential};
use crate::store::clock;
use crate::vault::token::{HashedToken, PlainToken};
use crate::{Caller, Error, Namespace, Result};

pub(crate) const APP_TOKEN_PREFIX: &str = "cty_user_";
const LIFETIME: Duration = Duration::from_secs(3600);
pub(super) const LONGEST_LIFETIME: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAppToken {
    pub user: String,
    /// A connection or a toolbox of the app's project.
    pub server: String,
    /// Seconds, up to a day. The default is an hour.
    pub expires_in: Option<u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct AppToken {
    pub token: String,
    /// The only MCP URL that takes it.
    pub url: String,
    pub expires_at: Timestamp,
}

impl Namespace {
    pub async fn create_app_token(&self, backend: &Backend, new: &NewAppToken) -> Result<AppToken> {
        let lifetime = new.expires_in.map_or(LIFETIME, Duration::from_secs);
        if lifetime.is_zero() || lifetime > LONGEST_LIFETIME {
            let message = format!("Give 1 to {} seconds.", LONGEST_LIFETIME.as_secs());
            return Err(Error::in_field("expires_in", message));
        }
        let end_user = backend.vouch_for(&new.user)?;
        let server = self.find_server(&end_user, backend.project(), &new.server).await?;
        self.server(&end_user, &server).await?;

        let (secret, expires_at) = (PlainToken::generate(APP_TOKEN_PREFIX), clock::after(lifetime));
        let mut tx = self.store.begin().await?;
        enrol(&mut tx, &backend.app, end_user.user()).await?;
        sqlx::query(
            "INSERT INTO app_tokens (hash, key_id, user_name, server, expires_at)
             VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(secret.hashed().stored())
        .bind(&*backend.caller.via())
        .bind(end_user.user())
        .bind(server.path())
        .bind(expires_at)
        .execute(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(AppToken {
            token: secret.expose().to_owned(),
            url: format!("{}{}", self.public_url(), server.path()),
            expires_at: clock::timestamp(expires_at),
        })
    }

    /// The count that all requests for this end user's name, or this link's id, share.
    pub(crate) async fn rate_of(&self, name: &str) -> Arc<Rate> {
        let fresh = || async { Ok::<_, Infallible>(Arc::default()) };
        let Ok(rate) = self.end_user_rates.get_or_load(&name.to_owned(), fresh).await;
        rate
    }

    pub(crate) async fn load_app_token(&self, hash: HashedToken) -> Result<Caller> {
        let row =
            sqlx::query_as("SELECT user_name, server, expires_at FROM app_tokens WHERE hash = $1");
        let row = row.bind(hash.stored()).fetch_optional(self.store.readers()).await?;
        let (user, server, expires_at): (String, String, _) = row.ok_or_else(unknown_credential)?;
        let name = EndUserName::parse(&user).ok_or_else(unknown_credential)?;
        let app = self.load_app(name.app_id).await?;
        // More tokens must not buy an end user more calls.
        let rate = self.rate_of(&user).await;
        Ok(Caller::end_users_agent(&app, &user, (stored_server(&server)?, expires_at), rate))
    }
}
