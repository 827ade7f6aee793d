//! Redeeming codes, rotating refresh tokens, and revoking.
//!
//! All the refresh tokens of a family begin with one secret stem. A token with a known stem and the
//! wrong end is therefore an earlier one, and reuse is detected with no row for each. Each token is
//! derived from the one before and a salt, so that refreshes which race all get the same one.

use std::time::Duration;

use serde_json::{Value, json};

use super::DAY;
use super::client::Row;
use super::document::is_document_url;
use super::protocol::{ErrorCode, OauthError, OauthResult, Parameters};
use crate::identity::{CallerCredential, stored_server, unknown_credential};
use crate::store::changes::Change;
use crate::store::{Db, clock};
use crate::vault::token::{self, HashedToken, PlainToken, pkce_challenge};
use crate::{Caller, Namespace, Person, Result};

pub(crate) const ACCESS_TOKEN_PREFIX: &str = "cty_oauth_";
const REFRESH_TOKEN_PREFIX: &str = "cty_refresh_";
const ACCESS_LIFETIME: Duration = Duration::from_secs(3600);
const REFRESH_LIFETIME: Duration = Duration::from_secs(30 * DAY);
/// The official clients refresh once for each call that meets a 401, all with the same token.
const REFRESH_GRACE: Duration = Duration::from_secs(60);
/// Calls under way keep working across a refresh, and refreshing in a loop fills nothing.
const ACCESS_TOKENS_KEPT: i64 = 10;

/// What a client says about itself at the token and revocation endpoints.
#[derive(Default)]
pub struct ClientCredentials {
    pub id: Option<String>,
    pub secret: Option<String>,
}

/// A client is told neither, but a request that found nothing counts against strangers' limit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Revocation {
    Revoked,
    Unknown,
}

#[derive(sqlx::FromRow)]
struct Family {
    code_hash: String,
    authorization_id: String,
    challenge: String,
    redirect_uri: String,
    user_name: String,
    client_id: String,
    server: String,
}

/// A secret that leads to its family.
#[derive(Clone, Copy)]
enum FamilySecret<'a> {
    Code(&'a str),
    RefreshToken(&'a str),
    AccessToken(&'a str),
}

impl ClientCredentials {
    /// `self` is what came as HTTP Basic.
    fn with_form(self, form: &Parameters) -> OauthResult<Self> {
        let either = |basic: Option<String>, name| match (basic, form.get(name)?) {
            (Some(basic), Some(field)) if basic != field => Err(ErrorCode::InvalidRequest
                .because(format!("`{name}` differs from the Authorization header's."))),
            (basic, field) => Ok(basic.or(field.map(str::to_owned))),
        };
        Ok(Self {
            id: either(self.id, "client_id")?,
            secret: either(self.secret, "client_secret")?,
        })
    }
}

impl Family {
    /// The next refresh token, unless `spent`, or else the code, has been used before.
    async fn advance(&self, db: &mut Db, spent: Option<&str>) -> Result<Option<PlainToken>> {
        let (salt, first) = (PlainToken::generate(""), PlainToken::generate(REFRESH_TOKEN_PREFIX));
        let refresh = successor(spent.unwrap_or(first.expose()), salt.expose());
        let advanced = sqlx::query(
            "UPDATE token_families
             SET stem_hash = $3, refresh_hash = $4, expires_at = $5, salt = $6, grace_until = $7
             WHERE code_hash = $1 AND coalesce(refresh_hash, '') = $2",
        )
        .bind(&self.code_hash)
        .bind(spent.map(|spent| HashedToken::of(spent).stored()).unwrap_or_default())
        .bind(HashedToken::of(stem(refresh.expose())).stored())
        .bind(refresh.hashed().stored())
        .bind(clock::after(REFRESH_LIFETIME))
        .bind(salt.expose())
        .bind(clock::after(REFRESH_GRACE));
        Ok((advanced.execute(db).await?.rows_affected() == 1).then_some(refresh))
    }

    /// The present refresh token, if it has only just replaced `spent`.
    async fn successor_within_grace(&self, db: &mut Db, spent: &str) -> Result<Option<PlainToken>> {
        let recent: Option<(String, String)> = sqlx::query_as(
            "SELECT salt, refresh_hash FROM token_families WHERE code_hash = $1 AND grace_until > $2",
        )
        .bind(&self.code_hash)
        .bind(clock::now())
        .fetch_optional(db)
        .await?;
        Ok(recent.and_then(|(salt, present)| {
            Some(successor(spent, &salt)).filter(|token| token.hashed().stored() == present)
        }))
    }
}

impl Namespace {
    /// Answers a request to the token endpoint.
    pub async fn issue_tokens(
        &self,
        basic: ClientCredentials,
        form: &Parameters,
    ) -> OauthResult<Value> {
        let client = basic.with_form(form)?;
        match form.require("grant_type")? {
            "authorization_code" => self.redeem_code(&client, form).await,
            "refresh_token" => self.redeem_refresh_token(&client, form).await,
            _ => Err(ErrorCode::UnsupportedGrantType
                .because("`grant_type` must be authorization_code or refresh_token.")),
        }
    }

    /// RFC 7009. A refresh token takes its whole family with it.
    pub async fn revoke_token(
        &self,
        basic: ClientCredentials,
        form: &Parameters,
    ) -> OauthResult<Revocation> {
        let token = form.require("token")?;
        let presented = if token.starts_with(ACCESS_TOKEN_PREFIX) {
            FamilySecret::AccessToken(token)
        } else {
            FamilySecret::RefreshToken(token)
        };
        let Some(family) = self.own_family(&basic.with_form(form)?, presented).await? else {
            return Ok(Revocation::Unknown);
        };
        let doomed = match presented {
            FamilySecret::AccessToken(token) => Some(HashedToken::of(token)),
            _ => None,
        };
        self.end_tokens(&family, doomed, "token.revoke").await?;
        Ok(Revocation::Revoked)
    }

    pub(crate) async fn load_access_token(&self, hash: HashedToken) -> Result<Caller> {
        let mut db = self.store.reader().await?;
        let (id, user, server, expires_at): (String, String, String, i64) = sqlx::query_as(
            "SELECT id, user_name, server, access_tokens.expires_at FROM access_tokens
             JOIN token_families ON code_hash = family JOIN authorizations ON id = authorization_id
             WHERE hash = $1",
        )
        .bind(hash.stored())
        .fetch_optional(&mut *db)
        .await?
        .ok_or_else(unknown_credential)?;
        let credential = CallerCredential::AccessToken { id, server: stored_server(&server)? };
        Caller::load(&mut db, &user, credential, Some(expires_at)).await
    }

    async fn redeem_code(
        &self,
        client: &ClientCredentials,
        form: &Parameters,
    ) -> OauthResult<Value> {
        if client.id.is_none() {
            return Err(ErrorCode::InvalidRequest.because("`client_id` is missing."));
        }
        let (code, verifier) = (form.require("code")?, form.require("code_verifier")?);
        let family =
            self.own_family(client, FamilySecret::Code(code)).await?.ok_or_else(dead_grant)?;
        // Before reuse is looked for, so that seeing a code is not enough to end its tokens.
        if pkce_challenge(verifier) != family.challenge {
            return Err(ErrorCode::InvalidGrant.because("`code_verifier` is not this code's."));
        }
        if form.get("redirect_uri")?.is_some_and(|uri| uri != family.redirect_uri) {
            return Err(ErrorCode::InvalidGrant.because("`redirect_uri` is not this code's."));
        }
        self.check_resource(&family, form)?;
        self.rotate(&family, None).await
    }

    async fn redeem_refresh_token(
        &self,
        client: &ClientCredentials,
        form: &Parameters,
    ) -> OauthResult<Value> {
        let token = form.require("refresh_token")?;
        let family = self.own_family(client, FamilySecret::RefreshToken(token)).await?;
        let family = family.ok_or_else(dead_grant)?;
        self.check_resource(&family, form)?;
        self.rotate(&family, Some(token)).await
    }

    fn check_resource(&self, family: &Family, form: &Parameters) -> OauthResult<()> {
        if self.resource(form)?.is_some_and(|server| server.path() != family.server) {
            return Err(ErrorCode::InvalidTarget.because("This grant is for another `resource`."));
        }
        Ok(())
    }

    /// Replaces the refresh token `spent`, or else the code. A late second try ends the family.
    async fn rotate(&self, family: &Family, spent: Option<&str>) -> OauthResult<Value> {
        let access = PlainToken::generate(ACCESS_TOKEN_PREFIX);
        let mut tx = self.store.begin().await?;
        let refresh = match (family.advance(&mut tx, spent).await?, spent) {
            (None, Some(spent)) => family.successor_within_grace(&mut tx, spent).await?,
            (advanced, _) => advanced,
        };
        let Some(refresh) = refresh else {
            tx.rollback().await?;
            self.end_tokens(family, None, "token.reuse").await?;
            return Err(ErrorCode::InvalidGrant
                .because("This grant was already used, so its tokens are revoked."));
        };
        sqlx::query(
            "DELETE FROM access_tokens WHERE family = $1 AND hash NOT IN
               (SELECT hash FROM access_tokens WHERE family = $1 ORDER BY expires_at DESC LIMIT $2)",
        )
        .bind(&family.code_hash)
        .bind(ACCESS_TOKENS_KEPT)
        .execute(&mut *tx)
        .await?;
        sqlx::query("INSERT INTO access_tokens (hash, family, expires_at) VALUES ($1, $2, $3)")
            .bind(access.hashed().stored())
            .bind(&family.code_hash)
            .bind(clock::after(ACCESS_LIFETIME))
            .execute(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(json!({
            "access_token": access.expose(),
            "token_type": "Bearer",
            "expires_in": ACCESS_LIFETIME.as_secs(),
            "refresh_token": refresh.expose(),
        }))
    }

    /// Ends one access token, or else the whole family.
    async fn end_tokens(
        &self,
        family: &Family,
        only: Option<HashedToken>,
        action: &str,
    ) -> Result<()> {
        let host = Person::host();
        let mut edit = self.edit(&host).await?;
        let delete = match only {
            Some(token) => {
                sqlx::query("DELETE FROM access_tokens WHERE hash = $1").bind(token.stored())
            }
            None => sqlx::query("DELETE FROM token_families WHERE code_hash = $1")
                .bind(&family.code_hash),
        };
        delete.execute(edit.db()).await?;
        edit.changed(Change::User(family.user_name.clone()));
        edit.audit(&stored_server(&family.server)?.project, action, &family.authorization_id)
            .await?;
        edit.commit().await
    }

    /// The living family of `presented`, once the client has shown that it is its owner.
    async fn own_family(
        &self,
        client: &ClientCredentials,
        presented: FamilySecret<'_>,
    ) -> OauthResult<Option<Family>> {
        self.store.check_reachable()?;
        let mut db = self.store.reader().await?;
        let (condition, secret) = match presented {
            FamilySecret::Code(code) => ("code_hash = $1", code),
            FamilySecret::RefreshToken(token) => ("stem_hash = $1", stem(token)),
            FamilySecret::AccessToken(token) => {
                ("code_hash = (SELECT family FROM access_tokens WHERE hash = $1)", token)
            }
        };
        let family: Option<Family> = sqlx::query_as(sqlx::AssertSqlSafe(format!(
            "SELECT * FROM token_families JOIN authorizations ON id = authorization_id
             WHERE {condition} AND expires_at > $2"
        )))
        .bind(HashedToken::of(secret).stored())
        .bind(clock::now())
        .fetch_optional(&mut *db)
        .await?;
        let owner = family.as_ref().map(|family| family.client_id.as_str());
        let Some(id) = client.id.as_deref().or(owner) else { return Ok(None) };
        if !is_document_url(id)
            && let Some(expected) = Row::find(&mut db, id).await?.secret_hash
            && client.secret.as_deref().map(|it| HashedToken::of(it).stored()) != Some(expected)
        {
            return Err(
                ErrorCode::InvalidClient.because("The client's secret is missing or wrong.")
            );
        }
        if owner.is_some_and(|owner| owner != id) {
            return Err(ErrorCode::InvalidGrant.because("This was issued to another client."));
        }
        Ok(family)
    }
}

fn stem(refresh_token: &str) -> &str {
    refresh_token.split_once('.').map_or(refresh_token, |(stem, _)| stem)
}

fn successor(previous: &str, salt: &str) -> PlainToken {
    PlainToken::restored(format!("{}.{}", stem(previous), token::digest(&[previous, salt])))
}

fn dead_grant() -> OauthError {
    ErrorCode::InvalidGrant.because("This code or refresh token is unknown, expired or revoked.")
}
