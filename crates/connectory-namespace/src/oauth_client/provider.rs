//! The requests of OAuth 2.0, as the standard has them or as a connector's templates do.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use connectory_controls::shape::Mask;
use connectory_egress::Egress;
use connectory_toolkit::{
    ClientAuth, Credential, OauthEndpoint, OauthProvider, Origin, Request, Transport,
    TransportError, receive, retry_after,
};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use serde::{Deserialize, Serialize};
use url::Url;

use super::address;
use super::token_reply::{self, TokenError, Tokens};
use crate::vault::token::pkce_challenge;

pub(crate) const TOKEN_TIMEOUT: Duration = Duration::from_secs(15);
const LARGEST_REPLY: usize = 256 * 1024;

type Pairs = Vec<(String, String)>;

/// Where a client's secret and a user's tokens are sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Endpoints {
    /// Absent for client credentials.
    pub(crate) authorize: Option<Url>,
    pub(crate) token: Url,
    pub(crate) refresh: Url,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Client {
    pub(crate) id: String,
    pub(crate) secret: Option<String>,
}

/// A connection's authorization server.
pub(crate) struct Provider {
    pub(crate) endpoints: Endpoints,
    /// Its templates, scopes and further parameters. Its URLs are superseded by `endpoints`.
    pub(crate) declared: OauthProvider,
    pub(crate) redirect_uri: String,
    pub(crate) issuer: Option<String>,
    /// It has advertised RFC 9207, so a callback without `iss` is not from it.
    pub(crate) sends_iss: bool,
    /// The connection's own secrets, which templates may name.
    pub(crate) secrets: BTreeMap<String, String>,
}

pub(crate) enum TokenGrant<'a> {
    Code { code: &'a str, verifier: &'a str },
    Refresh(&'a str),
    ClientCredentials,
}

impl Endpoints {
    pub(crate) fn origins(&self) -> impl Iterator<Item = Origin> {
        let urls = self.authorize.iter().chain([&self.token, &self.refresh]);
        urls.filter_map(|url| Origin::of(url.as_str()))
    }
}

impl Provider {
    pub(crate) fn authorize_url(
        &self,
        client_id: &str,
        state: &str,
        verifier: &str,
    ) -> Option<Url> {
        let scopes = self.scopes();
        let values = [("ClientId", client_id), ("Scopes", &scopes), ("State", state)];
        // A browser sees this URL, so the connection's secrets are not among the values.
        let mut query = self.filled(&self.declared.authorize.query, &values, &BTreeMap::new());
        if query.is_empty() {
            add(&mut query, "response_type", "code");
            add(&mut query, "client_id", client_id);
            add(&mut query, "redirect_uri", &self.redirect_uri);
            add(&mut query, "scope", &scopes);
        }
        query.retain(|(name, value)| !value.is_empty() && name != "state");
        add(&mut query, "state", state);
        if !self.declared.refuses_pkce {
            add(&mut query, "code_challenge", &pkce_challenge(verifier));
            add(&mut query, "code_challenge_method", "S256");
        }
        self.add_parameters(&mut query);
        let url = self.endpoints.authorize.as_ref()?;
        // Many definitions leave these out, and without them Google issues no refresh token.
        if url.host_str() == Some("accounts.google.com") {
            add(&mut query, "access_type", "offline");
            // It refuses the new parameter beside the old one.
            if query.iter().all(|(name, _)| name != "approval_prompt") {
                add(&mut query, "prompt", "consent");
            }
        }
        Some(with_query(url, &query))
    }

    /// Read from the request itself, since a template or the URL's own query may have a say in it.
    pub(crate) fn requested_scopes(&self) -> Vec<String> {
        let declared = &self.declared;
        let Some(url) = self.authorize_url("", "", "") else { return declared.scopes.clone() };
        let holds_scopes = |name: &str| {
            let mut templates = declared.authorize.query.iter();
            let name_in_lower_case = name.to_ascii_lowercase();
            name_in_lower_case == "scopes"
                || name_in_lower_case.ends_with("scope")
                || templates.any(|(key, value)| key == name && value.contains("{Scopes}"))
        };
        let lists = url.query_pairs().filter(|(name, _)| holds_scopes(name));
        let lists =
            Vec::from_iter(lists.map(|(_, list)| list.replace(self.scope_separator(), " ")));
        lists.join(" ").split_whitespace().map(str::to_owned).collect()
    }

    /// The defence against one provider's reply being taken for another's.
    pub(crate) fn accepts_issuer(&self, iss: Option<&str>) -> bool {
        match (iss, &self.issuer) {
            (None, _) => !self.sends_iss,
            (Some(iss), Some(issuer)) => iss == issuer,
            (Some(iss), None) => self.endpoints.origins().next() == Origin::of(iss),
        }
    }

    pub(crate) async fn request_tokens(
        &self,
        egress: &Egress,
        client: &Client,
        grant: &TokenGrant<'_>,
    ) -> Result<Tokens, TokenError> {
        let request = self.token_request(client, grant);
        let request = request.map_err(|error| TokenError::Misconfigured(error.to_string()))?;
        let response = egress.open(TOKEN_TIMEOUT).send(request).await.map_err(unavailable)?;
        let (head, body) = response.into_parts();
        let body = receive(body, LARGEST_REPLY).await.map_err(unavailable)?;
        let tokens = token_reply::read(head.status, retry_after(&head.headers), &body.bytes);
        let mut tokens = tokens.map_err(|mut error| {
            self.mask(client, grant).apply(error.cause_mut());
            error.shortened()
        })?;
        if !matches!(grant, TokenGrant::Refresh(_)) {
            tokens.address = self.find_address(egress, &tokens.access, body.bytes).await?;
        }
        Ok(tokens)
    }

    /// For a grant that did not come from a token reply of ours.
    pub(crate) fn check_address(&self, given: Option<&str>) -> Result<Option<String>, String> {
        match (&self.declared.grant_address, given) {
            (Some(declared), Some(url)) => address::permitted(declared, url)
                .map(Some)
                .map_err(|why| format!("Refused: {why}.")),
            (Some(_), None) => Err("This provider gives each account its own, so give it.".into()),
            (None, Some(_)) => Err("All grants of this connection go to the same address.".into()),
            (None, None) => Ok(None),
        }
    }

    async fn find_address(
        &self,
        egress: &Egress,
        token: &str,
        mut reply: Vec<u8>,
    ) -> Result<Option<String>, TokenError> {
        let Some(declared) = &self.declared.grant_address else { return Ok(None) };
        let unusable = |cause: &dyn std::fmt::Display| TokenError::Misconfigured(cause.to_string());
        if let Some(lookup) = &declared.lookup {
            let url = self.endpoints.token.join(lookup).map_err(|error| unusable(&error))?;
            let request = http::Request::get(url.as_str())
                .header(ACCEPT, "application/json")
                .header(AUTHORIZATION, format!("Bearer {token}"));
            let request = request.body(Bytes::new()).map_err(|error| unusable(&error))?;
            let response = egress.open(TOKEN_TIMEOUT).send(request).await.map_err(unavailable)?;
            if !response.status().is_success() {
                let cause =
                    format!("asked for the account's address, it answered {}", response.status());
                return Err(TokenError::Unavailable { cause, retry_after: None });
            }
            reply = receive(response.into_body(), LARGEST_REPLY).await.map_err(unavailable)?.bytes;
        }
        let reply = serde_json::from_slice(&reply).unwrap_or_default();
        address::read(declared, &reply).map(Some).map_err(TokenError::Misconfigured)
    }

    fn token_request(&self, client: &Client, grant: &TokenGrant<'_>) -> http::Result<Request> {
        let (url, endpoint) = match grant {
            TokenGrant::Refresh(_) => (&self.endpoints.refresh, &self.declared.refresh),
            _ => (&self.endpoints.token, &self.declared.token),
        };
        let mut request = http::Request::builder()
            .method(http::Method::POST)
            .header(ACCEPT, "application/json")
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let (mut query, mut form) = self.templated(endpoint, client, grant);
        let is_standard = query.is_empty() && form.is_empty();
        if is_standard {
            form = self.standard_form(grant);
        }
        match (&client.secret, self.declared.client_auth) {
            (Some(secret), ClientAuth::Basic) => {
                request = request.header(AUTHORIZATION, basic(&client.id, secret));
            }
            (secret, _) if is_standard => {
                add(&mut form, "client_id", &client.id);
                add(&mut form, "client_secret", secret.as_deref().unwrap_or_default());
            }
            _ => {}
        }
        let main = if form.is_empty() { &mut query } else { &mut form };
        if let TokenGrant::Code { verifier, .. } = grant
            && !self.declared.refuses_pkce
        {
            add(main, "code_verifier", verifier);
        }
        self.add_parameters(main);
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        request.uri(with_query(url, &query).as_str()).body(body.into())
    }

    fn standard_form(&self, grant: &TokenGrant<'_>) -> Pairs {
        let mut form = Pairs::new();
        match grant {
            TokenGrant::Code { code, .. } => {
                add(&mut form, "grant_type", "authorization_code");
                add(&mut form, "code", code);
                add(&mut form, "redirect_uri", &self.redirect_uri);
            }
            TokenGrant::Refresh(token) => {
                add(&mut form, "grant_type", "refresh_token");
                add(&mut form, "refresh_token", token);
            }
            TokenGrant::ClientCredentials => {
                add(&mut form, "grant_type", "client_credentials");
                add(&mut form, "scope", &self.scopes());
            }
        }
        form
    }

    fn templated(
        &self,
        endpoint: &OauthEndpoint,
        client: &Client,
        grant: &TokenGrant<'_>,
    ) -> (Pairs, Pairs) {
        let scopes = self.scopes();
        let values = [
            ("ClientId", client.id.as_str()),
            ("ClientSecret", client.secret.as_deref().unwrap_or_default()),
            ("Scopes", &scopes),
            match grant {
                TokenGrant::Refresh(token) => ("RefreshToken", token),
                TokenGrant::Code { code, .. } => ("Code", code),
                TokenGrant::ClientCredentials => ("Code", ""),
            },
        ];
        let fill = |templates| self.filled(templates, &values, &self.secrets);
        (fill(&endpoint.query), fill(&endpoint.form))
    }

    fn filled(
        &self,
        templates: &[(String, String)],
        values: &[(&str, &str)],
        secrets: &BTreeMap<String, String>,
    ) -> Pairs {
        let lookup = |wanted: &str| {
            let secrets = secrets.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            let known = values.iter().copied().chain([("RedirectUrl", self.redirect_uri.as_str())]);
            known.chain(secrets).find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|it| it.1)
        };
        templates.iter().map(|(name, template)| (name.clone(), fill(template, lookup))).collect()
    }

    fn add_parameters(&self, pairs: &mut Pairs) {
        self.declared.parameters.iter().for_each(|(name, value)| add(pairs, name, value));
    }

    fn scopes(&self) -> String {
        self.declared.scopes.join(self.scope_separator())
    }

    fn scope_separator(&self) -> &str {
        self.declared.scope_separator.as_deref().unwrap_or(" ")
    }

    /// A provider may quote what it was sent in its explanation.
    fn mask(&self, client: &Client, grant: &TokenGrant<'_>) -> Mask {
        let presented = match grant {
            TokenGrant::Code { code: secret, .. } | TokenGrant::Refresh(secret) => *secret,
            TokenGrant::ClientCredentials => "",
        };
        let sent = Credential::default()
            .with("client_secret", client.secret.as_deref().unwrap_or_default())
            .with("grant", presented);
        Mask::new(&sent.with_all(&self.secrets))
    }
}

/// Replaces each `{Name}` in one pass, so that a value is never read as a template.
pub(super) fn fill<S: AsRef<str>>(
    mut template: &str,
    lookup: impl Fn(&str) -> Option<S>,
) -> String {
    let mut filled = String::new();
    while let Some((before, rest)) = template.split_once('{')
        && let Some((name, after)) = rest.split_once('}')
    {
        filled.push_str(before);
        filled.push_str(lookup(name).as_ref().map_or("", S::as_ref));
        template = after;
    }
    filled + template
}

/// Adds a parameter that has a value and is not there yet.
fn add(pairs: &mut Pairs, name: &str, value: &str) {
    if !value.is_empty() && pairs.iter().all(|(existing, _)| existing != name) {
        pairs.push((name.to_owned(), value.to_owned()));
    }
}

/// The URL's own parameters stay, unless `query` has one of the same name.
fn with_query(url: &Url, query: &[(String, String)]) -> Url {
    let mut joined = url.clone();
    if !query.is_empty() {
        let own = url.query_pairs().filter(|(own, _)| query.iter().all(|(name, _)| name != own));
        joined.query_pairs_mut().clear().extend_pairs(own).extend_pairs(query);
    }
    joined
}

/// RFC 6749 has both parts form-encoded first.
pub(super) fn basic(id: &str, secret: &str) -> String {
    let encoded = |part: &str| String::from_iter(form_urlencoded::byte_serialize(part.as_bytes()));
    format!("Basic {}", STANDARD.encode(format!("{}:{}", encoded(id), encoded(secret))))
}

fn unavailable(error: TransportError) -> TokenError {
    match error {
        TransportError::Refused(reason) => TokenError::Misconfigured(reason),
        other => TokenError::Unavailable { cause: other.to_string(), retry_after: None },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(pairs: &[(&str, &str)]) -> Pairs {
        pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
    }

    fn provider(declared: OauthProvider) -> Provider {
        let url = |path| Url::parse(&format!("https://id.example/{path}")).unwrap();
        Provider {
            endpoints: Endpoints {
                authorize: Some(url("a?tenant=t")),
                token: url("t"),
                refresh: url("r"),
            },
            declared,
            redirect_uri: "https://us.example/cb".into(),
            issuer: None,
            sends_iss: false,
            secrets: [("pin".to_owned(), "77".to_owned())].into(),
        }
    }

    #[test]
    fn templates_replace_the_standard_parameters_but_not_state_or_pkce() {
        let mut declared = OauthProvider::default();
        declared.authorize.query =
            pairs(&[("app", "{clientId}"), ("state", "fixed"), ("p", "{pin}")]);
        declared.token.query = pairs(&[("c", "{Code}"), ("s", "{ClientSecret}-{pin}")]);
        let provider = provider(declared);

        let url = provider.authorize_url("me", "s1", "v").unwrap();
        assert!(
            url.query().unwrap().starts_with("tenant=t&app=me&state=s1&code_challenge="),
            "{url}"
        );

        let client = Client { id: "me".into(), secret: Some("x&y".into()) };
        let grant = TokenGrant::Code { code: "{ClientSecret}", verifier: "v" };
        let request = provider.token_request(&client, &grant).unwrap();
        let expected = "https://id.example/t?c=%7BClientSecret%7D&s=x%26y-77&code_verifier=v";
        assert_eq!((request.uri().to_string().as_str(), request.body().len()), (expected, 0));
    }

    #[test]
    fn google_is_asked_for_a_refresh_token() {
        let mut google = provider(OauthProvider::default());
        google.endpoints.authorize = Url::parse("https://accounts.google.com/o/oauth2/auth").ok();
        let url = google.authorize_url("me", "s", "v").unwrap();
        assert!(url.as_str().ends_with("&access_type=offline&prompt=consent"), "{url}");
    }

    #[test]
    fn another_providers_issuer_is_refused() {
        let mut provider = provider(OauthProvider::default());
        assert!(
            provider.accepts_issuer(None) && provider.accepts_issuer(Some("https://id.example/x"))
        );
        assert!(!provider.accepts_issuer(Some("https://other.example")));
        (provider.issuer, provider.sends_iss) = (Some("https://id.example".into()), true);
        assert!(
            !provider.accepts_issuer(None)
                && !provider.accepts_issuer(Some("https://id.example/x"))
        );
    }
}
