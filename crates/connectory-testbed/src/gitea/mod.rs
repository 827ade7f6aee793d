//! A real Gitea with two users, as an API, an OAuth provider and an OpenID provider.

mod relay;

use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde_json::{Value, json};

use self::relay::TokenRelay;
use crate::account::string_field;
use crate::process::UnprivilegedHome;
use crate::{Client, Invocation, Port, Process, eventually, installed};

const ADMIN: &str = "operator";

/// Killed when dropped. Its refresh tokens work once, and its access tokens last an hour.
pub struct Gitea {
    pub alice: GiteaUser,
    pub bob: GiteaUser,
    process: Process,
    site: Site,
    relay: TokenRelay,
}

#[derive(Clone)]
pub struct GiteaUser {
    pub name: String,
    pub password: String,
    /// A personal access token with every scope.
    pub token: String,
    /// The name of their private repository, which has a `README.md` on `main` and no issues.
    pub repository: String,
    /// Gitea's API as this user, as in `api.get("/user").await`.
    pub api: Client,
}

#[derive(Clone, Debug)]
pub struct OauthClient {
    pub id: String,
    pub secret: String,
}

impl Gitea {
    /// Runs the binary at `CONNECTORY_TEST_GITEA`.
    pub async fn start() -> Self {
        let site = Site { home: UnprivilegedHome::new(), port: Port::reserve(), secret: secret() };
        site.configure(Duration::from_hours(1));
        Invocation::from(site.command()).args(["migrate"]).run().await.success();
        Invocation::from(site.command())
            .args(["admin", "user", "create", "--admin", "--must-change-password=false"])
            .args([format!("--username={ADMIN}"), format!("--email={ADMIN}@example.test")])
            .args([format!("--password={}", site.secret)])
            .run()
            .await
            .success();
        let process = site.serve().await;
        let (alice, bob) = (site.add_user("alice").await, site.add_user("bob").await);
        let relay = TokenRelay::start(Client::new(&site.port.url())).await;
        Self { alice, bob, process, site, relay }
    }

    /// Without a trailing slash.
    pub fn url(&self) -> String {
        self.site.port.url()
    }

    pub fn api_url(&self) -> String {
        self.site.api_url()
    }

    pub fn definition_url(&self) -> String {
        format!("{}/swagger.v1.json", self.url())
    }

    pub fn authorize_url(&self) -> String {
        format!("{}/login/oauth/authorize", self.url())
    }

    /// A relay on another port, which counts refreshes and keeps the tokens that pass.
    pub fn token_url(&self) -> String {
        self.relay.url.clone()
    }

    pub async fn add_oauth_client(&self, redirect_uris: &[&str]) -> OauthClient {
        let application = json!({"name": "Connectory", "redirect_uris": redirect_uris, "confidential_client": true});
        let made = self
            .site
            .post_as(ADMIN, &self.site.secret, "/user/applications/oauth2", &application)
            .await;
        OauthClient {
            id: string_field(&made, "client_id"),
            secret: string_field(&made, "client_secret"),
        }
    }

    /// The `auth` of a connection document, with a new OAuth client for this redirect URI.
    pub async fn oauth(&self, redirect_uri: &str, scopes: &[&str]) -> Value {
        let client = self.add_oauth_client(&[redirect_uri]).await;
        json!({
            "kind": "oauth2",
            "client_id": client.id,
            "client_secret": client.secret,
            "authorize_url": self.authorize_url(),
            "token_url": self.token_url(),
            "scopes": scopes,
        })
    }

    /// How many refresh requests have come to [`Self::token_url`], refused ones included.
    pub fn refresh_requests(&self) -> usize {
        self.relay.seen().refresh_requests
    }

    /// Every access and refresh token issued through [`Self::token_url`].
    pub fn issued_tokens(&self) -> Vec<String> {
        let seen = self.relay.seen();
        [seen.access_tokens.as_slice(), &seen.refresh_tokens].concat()
    }

    /// Restarts Gitea so that new access tokens last this long. Grants and earlier tokens stay
    /// good, and browsers are signed out.
    pub async fn set_token_lifetime(&mut self, lifetime: Duration) {
        self.process.kill().await;
        self.site.configure(lifetime);
        self.process = self.site.serve().await;
    }

    /// Waits until Gitea refuses every access token so far, whose lifetime must be short.
    pub async fn outlive_access_tokens(&self) {
        let tokens = self.relay.seen().access_tokens.clone();
        for token in tokens {
            let api = Client::new(&self.api_url()).with_bearer(&token);
            eventually(async || api.get("/user").await.status == 401).await;
        }
    }
}

/// What outlasts a restart.
struct Site {
    home: UnprivilegedHome,
    port: Port,
    /// Both the admin's password and Gitea's signing key.
    secret: String,
}

impl Site {
    fn api_url(&self) -> String {
        format!("{}/api/v1", self.port.url())
    }

    fn configure(&self, token_lifetime: Duration) {
        let settings = include_str!("app.ini")
            .replace("{port}", &self.port.number().to_string())
            .replace("{secret}", &self.secret)
            .replace("{token_lifetime}", &token_lifetime.as_secs().to_string());
        let work_path = format!("WORK_PATH = {}\n", self.home.path().display());
        fs::write(self.home.path().join("app.ini"), work_path + &settings)
            .expect("to write app.ini");
    }

    fn command(&self) -> Command {
        let binary = installed("CONNECTORY_TEST_GITEA");
        let mut command = self.home.command(&binary);
        // Gitea's own package has the git that suits it beside it.
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = binary.parent().map(Into::into).into_iter().chain(env::split_paths(&inherited));
        command.env("PATH", env::join_paths(path).expect("a valid PATH"));
        command.arg("--work-path").arg(self.home.path());
        command.arg("--config").arg(self.home.path().join("app.ini"));
        command
    }

    async fn serve(&self) -> Process {
        let mut process = Process::spawn(self.command().arg("web"));
        let gitea = Client::new(&self.port.url());
        eventually(async || {
            process.assert_running();
            gitea.get("/api/healthz").try_send().await.is_ok_and(|reply| reply.status == 200)
        })
        .await;
        process
    }

    async fn post_as(&self, user: &str, password: &str, path: &str, body: &Value) -> Value {
        let request = Client::new(&self.api_url()).post(path).basic_auth(user, password);
        request.json(body).await.success().json()
    }

    async fn add_user(&self, name: &str) -> GiteaUser {
        let password = secret();
        let user = json!({
            "username": name,
            "password": password,
            "email": format!("{name}@example.test"),
            "must_change_password": false,
        });
        self.post_as(ADMIN, &self.secret, "/admin/users", &user).await;

        let wanted = json!({"name": "tests", "scopes": ["all"]});
        let made = self.post_as(name, &password, &format!("/users/{name}/tokens"), &wanted).await;
        let token = string_field(&made, "sha1");

        let api = Client::new(&self.api_url()).with_bearer(&token);
        let repository = format!("{name}-private");
        let wanted = json!({"name": repository, "private": true, "auto_init": true});
        api.post("/user/repos").json(&wanted).await.success();
        GiteaUser { name: name.to_owned(), password, token, repository, api }
    }
}

/// 32 bytes in the encoding that Gitea wants of a signing key.
fn secret() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("random bytes");
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}
