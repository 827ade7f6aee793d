//! An upstream whose refresh tokens work once, and whose every token says whose it is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use connectory_testbed::{Account, Answer, Gate, Person, Recorded, Recorder};
use serde_json::{Value, json};

use super::API;

pub(super) const CLIENT_SECRET: &str = "test-only-client-secret";

pub(super) struct Service {
    pub(super) recorder: Recorder,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The number of each user's live tokens. It is 0 after consent, and for a user not yet seen.
    numbers: HashMap<String, u32>,
    expired: Vec<String>,
    gate: Option<Gate>,
}

impl State {
    fn token(&self, kind: &str, user: &str) -> String {
        format!("{kind}.{user}.{}", self.numbers.get(user).unwrap_or(&0))
    }

    fn owner(&self, kind: &str, token: &str) -> Option<String> {
        let user = token.split('.').nth(1)?;
        (self.token(kind, user) == token).then(|| user.to_owned())
    }

    fn issue(&mut self, request: &Recorded) -> Answer {
        let refreshing = || self.owner("refresh", &request.form("refresh_token")?);
        let Some(user) = request.form("code").or_else(refreshing) else {
            return Answer::json(&json!({"error": "invalid_grant"})).status(400);
        };
        *self.numbers.entry(user.clone()).or_default() += u32::from(request.form("code").is_none());
        let tokens = Answer::json(&json!({
            "token_type": "Bearer",
            "access_token": self.token("access", &user),
            "refresh_token": self.token("refresh", &user),
        }));
        match self.gate.take() {
            Some(gate) => tokens.held_by(&gate),
            None => tokens,
        }
    }

    fn serve(&self, request: &Recorded) -> Answer {
        let token = request.header("authorization").unwrap().trim_start_matches("Bearer ");
        match self.owner("access", token).filter(|_| !self.expired.iter().any(|it| it == token)) {
            Some(user) => Answer::json(&json!({"user": user})),
            None => Answer::empty(401),
        }
    }
}

impl Service {
    pub(super) async fn start() -> Self {
        let (recorder, state) = (Recorder::start().await, Arc::<Mutex<State>>::default());
        let (api, provider) = (state.clone(), state.clone());
        recorder.on("/api/*", move |request| api.lock().unwrap().serve(request));
        recorder.on("/token", move |request| provider.lock().unwrap().issue(request));
        Self { recorder, state }
    }

    /// A service that `server` is connected to, and a user who has consented.
    pub(super) async fn with_alice(server: &Account) -> (Self, Person) {
        let service = Self::start().await;
        connect(server, service.recorder.url()).await;
        (service, add_consenting(server, "alice").await)
    }

    pub(super) fn expire(&self, user: &str) {
        let mut state = self.state.lock().unwrap();
        let token = state.token("access", user);
        state.expired.push(token);
    }

    /// The next tokens are issued at once, and delivered when the gate opens.
    pub(super) fn hold_next_tokens(&self) -> Gate {
        self.state.lock().unwrap().gate.insert(Gate::default()).clone()
    }

    pub(super) fn refreshes(&self) -> usize {
        let requests = self.recorder.requests("/token");
        requests.iter().filter(|request| request.form("refresh_token").is_some()).count()
    }
}

/// `me` reads, `write` writes, and `ask` writes after approval.
pub(super) fn document(url: &str) -> Value {
    json!({
        "connector": "api",
        "base_url": format!("{url}/api"),
        "auth": {
            "kind": "oauth2",
            "client_id": "connectory",
            "client_secret": CLIENT_SECRET,
            "authorize_url": format!("{url}/authorize"),
            "token_url": format!("{url}/token"),
            "scopes": ["openid"],
        },
        "actions": ["me", {"name": "write", "require_approval": "never"}, "ask"],
    })
}

pub(super) async fn connect(server: &Account, url: &str) {
    let responses = json!({"200": {"description": "Done"}});
    let schema = json!({"type": "object", "properties": {"id": {"type": "string"}}});
    let post = |name| {
        let body = json!({"content": {"application/json": {"schema": schema}}});
        json!({"post": {"operationId": name, "requestBody": body, "responses": responses}})
    };
    let definition = json!({
        "openapi": "3.0.3",
        "info": {"title": "API", "version": "1"},
        "servers": [{"url": format!("{url}/api")}],
        "paths": {
            "/me": {"get": {"operationId": "me", "responses": responses}},
            "/write": post("write"),
            "/ask": post("ask"),
        },
    });
    server.add_definition("api", definition).await;
    server.create_connection("api", document(url)).await;
}

pub(super) async fn add_consenting(server: &Account, name: &str) -> Person {
    let person = server.add_user(name).await;
    let asked = person.agent(API).call("me", json!({})).await;
    let browser = person.browser().await.stopping_before("/authorize");
    let provider = browser.confirm(asked.url()).await.location().unwrap();
    let (_, state) = provider.query_pairs().find(|(name, _)| name == "state").unwrap();
    browser.open(&format!("/oauth/callback?code={name}&state={state}")).await.success();
    person
}
