//! An authorization request, from its query through a person's answer to a code.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use super::client::{Client, ClientStatus, Row};
use super::protocol::{ErrorCode, OauthError, OauthResult, Parameters};
use super::redirect::RedirectUri;
use super::registration::is_document_url;
use crate::audit::{Kind, Record};
use crate::identity::stored_server;
use crate::store::Db;
use crate::store::clock;
use crate::vault::token::{self, PlainToken};
use crate::{Error, Namespace, Person, Result, ServerName};

const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);
const PROMPT_LIFETIME: Duration = Duration::from_secs(3600);
const PROMPT: &str = "authorization_question";
/// Of a SHA-256 digest in base64url.
const CHALLENGE_LENGTH: usize = 43;

/// What the browser does next.
pub enum AuthorizeOutcome {
    SignIn,
    Ask(AuthorizePrompt),
    /// Goes back to the client at this URL, with a code or an error.
    Return(String),
}

/// What a person needs to know to authorise a client.
pub struct AuthorizePrompt {
    pub client_name: String,
    /// An admin, or the host of the client's metadata document. Otherwise its name is its own word.
    pub vouched_for_by: Option<String>,
    pub redirect_host: String,
    pub is_loopback: bool,
    pub server: ServerName,
    /// The checked request, sealed for this browser, to come back with the answer.
    pub ticket: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UserDecision {
    Allow,
    Deny,
}

#[derive(Serialize, Deserialize)]
struct AuthorizeRequest {
    client_id: String,
    client_name: String,
    server: String,
    challenge: String,
    return_address: ReturnAddress,
}

#[derive(Clone, Serialize, Deserialize)]
struct ReturnAddress {
    redirect_uri: RedirectUri,
    state: Option<String>,
    issuer: String,
}

impl ReturnAddress {
    fn with(&self, outcome: &[(&str, &str)]) -> String {
        let state = self.state.as_deref().map(|state| ("state", state));
        self.redirect_uri.with(outcome.iter().copied().chain(state).chain([("iss", &*self.issuer)]))
    }

    fn with_error(&self, code: ErrorCode, description: &str) -> String {
        self.with(&[("error", code.as_str()), ("error_description", description)])
    }
}

impl Client {
    fn redirect_uri(&self, query: &Parameters) -> OauthResult<RedirectUri> {
        let named = match (query.get("redirect_uri")?, self.redirect_uris.as_slice()) {
            (None, [only]) => only,
            _ => query.require("redirect_uri")?,
        };
        let uri = RedirectUri::parse(named)?;
        if !self.redirect_uris.iter().any(|registered| uri.matches(registered)) {
            let message = "The redirect URI is not one that this client has registered.";
            return Err(ErrorCode::InvalidRedirectUri.because(message));
        }
        Ok(uri)
    }

    fn vouched_for_by(&self) -> Option<String> {
        match self.standing {
            ClientStatus::Admin => Some("an admin".to_owned()),
            ClientStatus::Document => Url::parse(&self.id).ok()?.host_str().map(str::to_owned),
            ClientStatus::Unused | ClientStatus::Used => None,
        }
    }
}

impl Namespace {
    /// An error is for the person: it means that the browser cannot safely be sent back.
    pub async fn authorize(
        &self,
        person: Option<&Person>,
        query: &Parameters,
    ) -> Result<AuthorizeOutcome> {
        let client_id = query.require("client_id")?;
        let client = match (is_document_url(client_id), person) {
            // A stranger cannot make this server fetch anything.
            (true, None) => return Ok(AuthorizeOutcome::SignIn),
            (true, Some(_)) => self.client_of_document(client_id).await?,
            (false, _) => {
                Row::find(&mut *self.store.reader().await?, client_id).await?.into_client()?
            }
        };
        let return_address = ReturnAddress {
            redirect_uri: client.redirect_uri(query)?,
            state: query.get("state")?.map(str::to_owned),
            issuer: self.public_url().to_owned(),
        };
        // Anyone can register a site, so errors would otherwise make this an open redirector.
        let may_return = person.is_some() || return_address.redirect_uri.is_loopback();
        match self.next_step(person, &client, return_address.clone(), query).await {
            Err(OauthError::Refused { code, description }) if may_return => {
                Ok(AuthorizeOutcome::Return(return_address.with_error(code, &description)))
            }
            outcome => Ok(outcome?),
        }
    }

    async fn next_step(
        &self,
        person: Option<&Person>,
        client: &Client,
        return_address: ReturnAddress,
        query: &Parameters,
    ) -> OauthResult<AuthorizeOutcome> {
        if query.require("response_type")? != "code" {
            return Err(ErrorCode::UnsupportedResponseType.because("`response_type` must be code."));
        }
        let challenge = challenge(query)?.to_owned();
        let server = self.resource(query)?.ok_or_else(|| self.no_resource())?;
        let Some(person) = person else { return Ok(AuthorizeOutcome::SignIn) };
        if let Err(Error::NotFound(_)) = self.server(person, &server).await {
            let message = "There is no such server in any project of this user.";
            return Err(ErrorCode::InvalidTarget.because(message));
        }
        let (client_id, client_name) = (client.id.clone(), client.name.clone());
        let request = AuthorizeRequest {
            client_id,
            client_name,
            server: server.path(),
            challenge,
            return_address,
        };
        let earlier = request.authorization(&mut *self.store.reader().await?, person).await?;
        if let Some(authorization) = earlier {
            let mut tx = self.store.begin().await?;
            let url = request.issue_code(&mut tx, &authorization).await?;
            tx.commit().await?;
            return Ok(AuthorizeOutcome::Return(url));
        }
        let ticket = self.vault.seal_ticket(PROMPT, &person.sign_in()?, PROMPT_LIFETIME, &request);
        Ok(AuthorizeOutcome::Ask(AuthorizePrompt {
            client_name: request.client_name,
            vouched_for_by: client.vouched_for_by(),
            redirect_host: request.return_address.redirect_uri.host(),
            is_loopback: request.return_address.redirect_uri.is_loopback(),
            server,
            ticket,
        }))
    }

    /// Gives the URL at which the browser goes back to the client.
    pub async fn answer_authorization(
        &self,
        person: &Person,
        ticket: &str,
        answer: UserDecision,
    ) -> Result<String> {
        let request = self.vault.open_ticket(PROMPT, &person.sign_in()?, ticket);
        let request: AuthorizeRequest = request.ok_or_else(|| {
            Error::invalid("This page has expired. Start signing in again from your client.")
        })?;
        if answer == UserDecision::Deny {
            return Ok(request
                .return_address
                .with_error(ErrorCode::AccessDenied, "The user declined."));
        }
        let server = stored_server(&request.server)?;
        let mut edit = self.edit(person).await?;
        edit.check_still_exists(&server).await?;
        let authorization = match request.authorization(edit.db(), person).await? {
            Some(earlier) => earlier,
            None => {
                let id = request.remember(edit.db(), person).await?;
                let project = server.project;
                let record = Record::new(person, Kind::Change, project, "client.authorize", &*id);
                let detail = serde_json::json!({
                    "client_id": request.client_id,
                    "client_name": request.client_name,
                    "server": request.server,
                });
                edit.record(record.with_detail(&detail)).await?;
                id
            }
        };
        let url = request.issue_code(edit.db(), &authorization).await?;
        edit.commit().await?;
        Ok(url)
    }
}

impl AuthorizeRequest {
    /// A yes holds for all that its page named: the client, the server and the redirect host.
    async fn authorization(&self, db: &mut Db, person: &Person) -> Result<Option<String>> {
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

    async fn remember(&self, db: &mut Db, person: &Person) -> Result<String> {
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

    async fn issue_code(&self, db: &mut Db, authorization: &str) -> Result<String> {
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

fn challenge(query: &Parameters) -> OauthResult<&str> {
    let challenge = query.require("code_challenge")?;
    let is_digest = challenge.len() == CHALLENGE_LENGTH
        && challenge.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if query.get("code_challenge_method")? != Some("S256") || !is_digest {
        return Err(ErrorCode::InvalidRequest.because("PKCE with the method S256 is required."));
    }
    Ok(challenge)
}
