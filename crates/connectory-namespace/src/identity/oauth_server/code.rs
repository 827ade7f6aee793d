//! A checked request for a code: the yes that it needs, the code, and where that is sent.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::client::Row;
use super::document::is_document_url;
use super::protocol::ErrorCode;
use super::redirect::RedirectUri;
use crate::store::{Db, clock};
use crate::vault::token::{self, PlainToken};
use crate::{Person, Result};

const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);

#[derive(Serialize, Deserialize)]
pub(super) struct CodeRequest {
    pub(super) client_id: String,
    pub(super) client_name: String,
    /// Its path. Empty until the person has chosen one, if the client named none.
    pub(super) server: String,
    pub(super) challenge: String,
    pub(super) return_address: ReturnAddress,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ReturnAddress {
    pub(super) redirect_uri: RedirectUri,
    pub(super) state: Option<String>,
    pub(super) issuer: String,
}

impl ReturnAddress {
    fn with(&self, outcome: &[(&str, &str)]) -> String {
        let state = self.state.as_deref().map(|state| ("state", state));
        self.redirect_uri.with(outcome.iter().copied().chain(state).chain([("iss", &*self.issuer)]))
    }

    pub(super) fn with_error(&self, code: ErrorCode, description: &str) -> String {
        self.with(&[("error", code.as_str()), ("error_description", description)])
    }
}

impl CodeRequest {
    /// A yes holds for all that its page named: the client, the server and the redirect host.
    pub(super) async fn authorization(
        &self,
        db: &mut Db,
        person: &Person,
    ) -> Result<Option<String>> {
        let found = sqlx::query_scalar(
            "SELECT id FROM authorizations
             WHERE user_name = $1 AND client_id = $2 AND server = $3 AND redirect_host = $4",
        )
        .bind(person.user())
        .bind(&self.client_id)
        .bind(&self.server)
        .bind(self.return_address.redirect_uri.host());
        Ok(found.fetch_optional(db).await?)
    }

    pub(super) async fn remember(&self, db: &mut Db, person: &Person) -> Result<String> {
        if !is_document_url(&self.client_id) {
            sqlx::query(
                "UPDATE oauth_clients SET standing = 'used' WHERE id = $1 AND standing = 'unused'",
            )
            .bind(&self.client_id)
            .execute(&mut *db)
            .await?;
            // It may have been removed while the page was open.
            Row::find(db, &self.client_id).await?;
        }
        let id = token::new_id();
        sqlx::query(
            "INSERT INTO authorizations
               (id, user_name, client_id, client_name, server, redirect_host, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(&id)
        .bind(person.user())
        .bind(&self.client_id)
        .bind(&self.client_name)
        .bind(&self.server)
        .bind(self.return_address.redirect_uri.host())
        .bind(clock::now())
        .execute(db)
        .await?;
        Ok(id)
    }

    pub(super) async fn issue_code(&self, db: &mut Db, authorization: &str) -> Result<String> {
        let code = PlainToken::generate("");
        sqlx::query(
            "INSERT INTO token_families
               (code_hash, authorization_id, challenge, redirect_uri, expires_at)
             VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(code.hashed().stored())
        .bind(authorization)
        .bind(&self.challenge)
        .bind(self.return_address.redirect_uri.as_str())
        .bind(clock::after(CODE_LIFETIME))
        .execute(db)
        .await?;
        Ok(self.return_address.with(&[("code", code.expose())]))
    }
}
