//! An authorization request, from its query through a person's answer to a code.

use std::time::Duration;

use url::Url;

use super::client::{Client, ClientStatus, Row};
use super::code::{CodeRequest, ReturnAddress};
use super::document::is_document_url;
use super::protocol::{ErrorCode, OauthError, OauthResult, Parameters};
use super::redirect::RedirectUri;
use crate::audit::{Kind, Record};
use crate::identity::stored_server;
use crate::{Error, Namespace, Person, Result, Role, ServerName, connection, toolbox};

const PROMPT_LIFETIME: Duration = Duration::from_secs(3600);
const PROMPT: &str = "authorize_prompt";
/// Of a SHA-256 digest in base64url.
const CHALLENGE_LENGTH: usize = 43;

/// What the browser does next.
pub enum AuthorizeOutcome {
    SignIn,
    Ask(AuthorizePrompt),
    /// Goes back to the client at this URL, with a code.
    Return(String),
    Refuse(AuthorizeRefusal),
}

/// Anyone can register a redirect URI, so a browser takes an error there only if its person asks.
pub struct AuthorizeRefusal {
    pub reason: String,
    pub redirect_host: String,
    pub return_url: String,
}

/// What a person needs to know to authorise a client.
pub struct AuthorizePrompt {
    pub client_name: String,
    /// An admin, or the host of the client's metadata document. Otherwise its name is its own word.
    pub vouched_for_by: Option<String>,
    pub redirect_host: String,
    pub is_loopback: bool,
    /// `None` if the client named none. The person then chooses one of `servers`.
    pub server: Option<ServerName>,
    pub servers: Vec<ServerName>,
    /// The checked request, sealed for this browser, to come back with the answer.
    pub ticket: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UserDecision {
    Allow,
    Deny,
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
        match self.status {
            ClientStatus::Admin => Some("an admin".to_owned()),
            ClientStatus::Document => Url::parse(&self.id).ok()?.host_str().map(str::to_owned),
            ClientStatus::Unused | ClientStatus::Used | ClientStatus::Unchecked => None,
        }
    }
}

impl Namespace {
    /// An error means that the client, or its redirect URI, is not known.
    pub async fn authorize(
        &self,
        person: Option<&Person>,
        query: &Parameters,
    ) -> Result<AuthorizeOutcome> {
        let client_id = query.require("client_id")?;
        let client = match (is_document_url(client_id), person) {
            // A stranger cannot make this server fetch anything.
            (true, None) => return Ok(AuthorizeOutcome::SignIn),
            (true, Some(_)) => {
                self.client_of_document(client_id, query.get("redirect_uri")?).await?
            }
            (false, _) => {
                Row::find(&mut *self.store.reader().await?, client_id).await?.into_client()?
            }
        };
        let return_address = ReturnAddress {
            redirect_uri: client.redirect_uri(query)?,
            state: query.get("state")?.map(str::to_owned),
            issuer: self.public_url().to_owned(),
        };
        match self.next_step(person, &client, return_address.clone(), query).await {
            Err(OauthError::Refused { code, description }) => {
                Ok(AuthorizeOutcome::Refuse(AuthorizeRefusal {
                    return_url: return_address.with_error(code, &description),
                    redirect_host: return_address.redirect_uri.host(),
                    reason: description,
                }))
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
        let server = self.resource(query)?;
        let Some(person) = person else { return Ok(AuthorizeOutcome::SignIn) };
        let servers = self.servers_on_offer(person, server.clone()).await?;
        let request = CodeRequest {
            client_id: client.id.clone(),
            client_name: client.name.clone(),
            server: server.as_ref().map(ServerName::path).unwrap_or_default(),
            challenge,
            return_address,
        };
        let earlier = request.authorization(&mut *self.store.reader().await?, person).await?;
        // An earlier yes was for redirect URIs that had been checked, as this one may not be.
        if let Some(authorization) = earlier.filter(|_| client.status != ClientStatus::Unchecked) {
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
            servers,
            ticket,
        }))
    }

    /// The one that the client has named, or else all that the person may use.
    async fn servers_on_offer(
        &self,
        person: &Person,
        named: Option<ServerName>,
    ) -> OauthResult<Vec<ServerName>> {
        let mut servers = Vec::new();
        if let Some(server) = named {
            if !matches!(self.server(person, &server).await, Err(Error::NotFound(_))) {
                servers.push(server);
            }
        } else {
            for project in self.projects(person).await? {
                let (db, project) = (&mut *self.store.reader().await?, &project.name);
                let connections = connection::names(db, project).await?;
                servers.extend(connections.iter().map(|it| ServerName::connection(project, it)));
                let toolboxes = toolbox::names(db, project).await?;
                servers.extend(toolboxes.iter().map(|it| ServerName::toolbox(project, it, None)));
            }
            servers.sort_by_cached_key(ServerName::path);
        }
        if servers.is_empty() {
            let message = "There is no such server in any of your projects. Check its URL, or ask \
                           a manager of its project to add you.";
            return Err(ErrorCode::InvalidTarget.because(message));
        }
        Ok(servers)
    }

    /// Gives the URL at which the browser goes back to the client. `chosen` is the path of a
    /// server, which counts only if the client named none.
    pub async fn answer_authorization(
        &self,
        person: &Person,
        ticket: &str,
        answer: UserDecision,
        chosen: &str,
    ) -> Result<String> {
        let request = self.vault.open_ticket(PROMPT, &person.sign_in()?, ticket);
        let mut request: CodeRequest = request.ok_or_else(|| {
            Error::invalid("This page has expired. Start signing in again from your client.")
        })?;
        if answer == UserDecision::Deny {
            return Ok(request
                .return_address
                .with_error(ErrorCode::AccessDenied, "The user declined."));
        }
        if request.server.is_empty() {
            let chosen = ServerName::from_path(chosen);
            request.server = chosen.ok_or_else(|| Error::invalid("Choose a server."))?.path();
        }
        let server = stored_server(&request.server)?;
        person.require(Role::Member, &server.project)?;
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

fn challenge(query: &Parameters) -> OauthResult<&str> {
    let challenge = query.require("code_challenge")?;
    let is_digest = challenge.len() == CHALLENGE_LENGTH
        && challenge.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if query.get("code_challenge_method")? != Some("S256") || !is_digest {
        return Err(ErrorCode::InvalidRequest.because("PKCE with the method S256 is required."));
    }
    Ok(challenge)
}
