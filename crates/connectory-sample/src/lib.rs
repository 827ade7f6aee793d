//! A small notes service to try Connectory against.
//!
//! It listens on loopback, keeps everything in memory, and accepts every kind of credential that a
//! connection can hold. Its authorization server is strict about PKCE and single-use tokens, but
//! believes whatever name a person types.

mod caller;
mod notes;
mod oauth;
mod service;

use std::io;
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::caller::Auth;
pub use crate::notes::Note;
use crate::service::Service;

/// The service's OpenAPI document, with `https://notes.example` standing for its URL.
pub const OPENAPI: &str = include_str!("../openapi.yaml");

/// The only OAuth client's id, which is also the user that its client credentials act as.
pub const CLIENT_ID: &str = "sample-client";

/// A running notes service. It stops accepting connections when dropped.
pub struct Sample {
    url: String,
    service: Service,
    server: JoinHandle<io::Result<()>>,
}

impl Sample {
    /// Starts the service on a free loopback port, with fresh secrets and no notes.
    pub async fn start() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let service = Service::new()?;
        let definition = ([(CONTENT_TYPE, "application/yaml")], definition_at(&url));
        let routes = Router::new()
            .route("/openapi.yaml", get(definition))
            .merge(notes::routes())
            .merge(oauth::routes())
            .with_state(service.clone());
        let server = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, service, server })
    }

    /// The base URL, without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// [`OPENAPI`] with this service's own URL in it, as served at [`Self::definition_url`].
    pub fn definition(&self) -> String {
        definition_at(&self.url)
    }

    pub fn definition_url(&self) -> String {
        format!("{}/openapi.yaml", self.url)
    }

    pub fn authorize_url(&self) -> String {
        format!("{}{}", self.url, oauth::AUTHORIZE_PATH)
    }

    pub fn token_url(&self) -> String {
        format!("{}{}", self.url, oauth::TOKEN_PATH)
    }

    /// The secret of [`CLIENT_ID`].
    pub fn client_secret(&self) -> String {
        self.service.lock().client_secret.clone()
    }

    /// The user's value for the `X-API-Key` header.
    pub fn api_key(&self, user: &str) -> String {
        self.service.lock().lasting_secret(user, Auth::ApiKey)
    }

    /// The user's bearer token, which never expires.
    pub fn bearer_token(&self, user: &str) -> String {
        self.service.lock().lasting_secret(user, Auth::Bearer)
    }

    /// The user's password for basic authentication.
    pub fn password(&self, user: &str) -> String {
        self.service.lock().lasting_secret(user, Auth::Basic)
    }

    /// Every key, password, token and client secret made so far, spent or not.
    pub fn secrets(&self) -> Vec<String> {
        self.service.lock().secrets.clone()
    }

    /// How many refresh requests have arrived, refused ones included.
    pub fn refresh_requests(&self) -> usize {
        self.service.lock().refresh_requests
    }

    /// Sets how long access tokens issued from now on last. The default is an hour.
    pub fn set_token_lifetime(&self, lifetime: Duration) {
        self.service.lock().token_lifetime = lifetime;
    }

    /// Ends every OAuth access token now. Refresh tokens stay good.
    pub fn expire_access_tokens(&self) {
        let now = Instant::now();
        self.service.lock().credentials.values_mut().for_each(|held| held.expire_at(now));
    }

    /// Withdraws the user's consent: their OAuth access and refresh tokens stop working.
    pub fn revoke(&self, user: &str) {
        let mut state = self.service.lock();
        state.credentials.retain(|_, held| !held.caller.is(user, Auth::Oauth2));
        state.refresh_tokens.retain(|_, owner| owner != user);
    }

    pub fn add_note(&self, user: &str, title: &str, text: &str) -> Note {
        self.service.lock().notes.add(user.to_owned(), title.to_owned(), text.to_owned())
    }

    /// The user's notes, oldest first.
    pub fn notes(&self, user: &str) -> Vec<Note> {
        self.service.lock().notes.of(user).cloned().collect()
    }
}

impl Drop for Sample {
    fn drop(&mut self) {
        self.server.abort();
    }
}

fn definition_at(url: &str) -> String {
    OPENAPI.replace("https://notes.example", url)
}
