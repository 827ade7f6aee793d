//! The conversation with the provider. The `openidconnect` crate speaks it, through egress.

use std::pin::Pin;
use std::time::Duration;

use connectory_egress::Egress;
use connectory_toolkit::{Transport, TransportError, is_loopback, receive};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthUrl, AuthorizationCode, ClientId,
    ClientSecret, CsrfToken, DiscoveryError, HttpRequest, HttpResponse, IssuerUrl, JsonWebKeySet,
    JwsSigningAlgorithm, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RequestTokenError, Scope, TokenResponse,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::Sso;
use super::rules::Claims;
use crate::store::{from_json, to_json};
use crate::vault::token::PlainToken;
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(15);
const LARGEST_REPLY_MIB: usize = 1;
const DISCOVERY_PATH: &str = "/.well-known/openid-configuration";

type IdToken = openidconnect::IdToken<
    OtherClaims,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJwsSigningAlgorithm,
>;

#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

/// What ties the provider's reply to one attempt.
#[derive(Serialize, Deserialize)]
pub(super) struct Challenge {
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

/// What discovery tells an admin's `set`.
pub(super) struct DiscoveredProvider {
    /// As the provider spells it.
    pub(super) issuer: String,
    pub(super) authorize_url: Url,
    pub(super) offers_groups: bool,
}

struct Http(Egress);

impl Challenge {
    pub(super) fn generate() -> Self {
        let secret = || PlainToken::generate("").expose().to_owned();
        Self { nonce: Nonce::new(secret()), verifier: PkceCodeVerifier::new(secret()) }
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = TransportError;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, TransportError>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            if !Url::parse(&request.uri().to_string()).is_ok_and(|url| is_protected(&url)) {
                let rule = "A provider is reached only by https, unless it is on loopback.";
                return Err(TransportError::Refused(rule.into()));
            }
            let response = self.0.open(TIMEOUT).send(request.map(Into::into)).await?;
            let (head, body) = response.into_parts();
            let body = receive(body, LARGEST_REPLY_MIB << 20).await?;
            if !body.complete {
                let cause = format!("its reply is over the limit of {LARGEST_REPLY_MIB} MiB");
                return Err(TransportError::Lost(cause));
            }
            Ok(HttpResponse::from_parts(head, body.bytes))
        })
    }
}

/// Whoever can alter a provider's keys on their way can sign in as anyone.
fn is_protected(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// People paste the discovery URL, and cannot know whether an issuer ends in a slash.
pub(super) async fn discover(egress: &Egress, typed: &str) -> Result<DiscoveredProvider> {
    let faulty =
        |cause: String| Error::in_field("issuer", format!("No provider is there: {cause}"));
    let bare = typed.trim().trim_end_matches(DISCOVERY_PATH).trim_end_matches('/');
    let issuer = |url: String| IssuerUrl::new(url).map_err(|error| faulty(error.to_string()));
    let http = Http(egress.clone());
    let metadata = match CoreProviderMetadata::discover_async(issuer(bare.into())?, &http).await {
        Err(DiscoveryError::Validation(_)) => {
            CoreProviderMetadata::discover_async(issuer(format!("{bare}/"))?, &http).await
        }
        outcome => outcome,
    };
    let metadata = metadata.map_err(|error| faulty(explain(&error)))?;
    let authorize_url = metadata.authorization_endpoint().url().clone();
    if !is_protected(&authorize_url) {
        return Err(faulty("its authorization endpoint is not https".into()));
    }
    let offers_groups =
        metadata.scopes_supported().into_iter().flatten().any(|it| **it == "groups");
    Ok(DiscoveredProvider { issuer: metadata.issuer().to_string(), authorize_url, offers_groups })
}

pub(super) fn authorize_url(
    sso: &Sso,
    endpoint: Url,
    state: &str,
    challenge: &Challenge,
) -> Result<String> {
    let (issuer, redirect_uri) = urls(sso)?;
    let no_keys = JsonWebKeySet::new(Vec::new());
    let client = CoreClient::new(ClientId::new(sso.client_id.clone()), issuer, no_keys)
        .set_auth_uri(AuthUrl::from_url(endpoint))
        .set_redirect_uri(redirect_uri);
    let (state, nonce) = (CsrfToken::new(state.to_owned()), challenge.nonce.clone());
    let (url, ..) = client
        .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce)
        .add_scopes(sso.scopes.iter().cloned().map(Scope::new))
        .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&challenge.verifier))
        .url();
    Ok(url.into())
}

/// Discovers afresh, so that the provider can change its keys at any time.
pub(super) async fn redeem(
    egress: &Egress,
    sso: &Sso,
    secret: Option<String>,
    code: &str,
    challenge: Challenge,
) -> Result<Claims> {
    let (http, (issuer, redirect_uri)) = (Http(egress.clone()), urls(sso)?);
    let metadata = CoreProviderMetadata::discover_async(issuer, &http).await.map_err(failed)?;
    let (algorithms, auth_type) = (public_key_algorithms(&metadata), auth_type(&metadata));
    let (id, secret) = (ClientId::new(sso.client_id.clone()), secret.map(ClientSecret::new));
    let client = CoreClient::from_provider_metadata(metadata, id, secret)
        .set_auth_type(auth_type)
        .set_redirect_uri(redirect_uri);
    let exchange = client.exchange_code(AuthorizationCode::new(code.to_owned())).map_err(failed)?;
    let tokens = exchange.set_pkce_verifier(challenge.verifier).request_async(&http).await;
    // A reply that is quoted may hold the client's secret or a token.
    let tokens = tokens.map_err(|error| match error {
        RequestTokenError::ServerResponse(reply) => {
            upstream(&format!("it refused the code or the client ({})", reply.error()))
        }
        RequestTokenError::Request(cause) => failed(cause),
        _ => upstream("its token endpoint's reply cannot be read"),
    })?;

    let id_token = tokens.id_token().ok_or_else(|| upstream("it sent no ID token"))?;
    let id_token: IdToken = id_token.to_string().parse().map_err(failed)?;
    let verifier = client.id_token_verifier().set_allowed_algs(algorithms);
    // Zitadel adds its project as an audience. The authorised party then says whose the token is.
    let verifier = verifier.set_other_audience_verifier_fn(|_| true);
    let verified = id_token.into_claims(&verifier, &challenge.nonce);
    let verified = verified.map_err(|error| refused(&explain(&error)))?;
    let is_only_ours = verified.audiences().iter().all(|it| **it == sso.client_id);
    if !verified.authorized_party().map_or(is_only_ours, |party| party == client.client_id()) {
        return Err(refused("it was issued to another client"));
    }
    let subject = verified.subject().clone();
    if subject.is_empty() || subject.contains(char::is_control) {
        return Err(refused("it names no subject"));
    }

    let mut claims =
        Claims { subject: subject.to_string(), all: from_json(to_json(&verified))?, gap: None };
    if !claims.are_enough_for(sso)
        && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(subject))
    {
        match request.request_async::<OtherClaims, _, CoreGenderClaim>(&http).await {
            Ok(more) => claims.add(from_json(to_json(&more))?),
            Err(error) => claims.gap = Some(failed(error)),
        }
    }
    Ok(claims)
}

fn urls(sso: &Sso) -> Result<(IssuerUrl, RedirectUrl)> {
    let corrupt = |error| Error::Corrupt(format!("a URL of company sign-in is unsound: {error}"));
    let issuer = IssuerUrl::new(sso.issuer.clone()).map_err(corrupt)?;
    Ok((issuer, RedirectUrl::new(sso.redirect_uri.clone()).map_err(corrupt)?))
}

/// The client's secret is known outside the provider, so it must not be able to sign anyone in.
fn public_key_algorithms(metadata: &CoreProviderMetadata) -> Vec<CoreJwsSigningAlgorithm> {
    let advertised = metadata.id_token_signing_alg_values_supported().iter();
    let signs = |it: &&CoreJwsSigningAlgorithm| **it != CoreJwsSigningAlgorithm::None;
    advertised.filter(signs).filter(|it| !it.uses_shared_secret()).cloned().collect()
}

fn auth_type(metadata: &CoreProviderMetadata) -> AuthType {
    match metadata.token_endpoint_auth_methods_supported() {
        Some(methods) if !methods.contains(&CoreClientAuthMethod::ClientSecretBasic) => {
            AuthType::RequestBody
        }
        _ => AuthType::BasicAuth,
    }
}

/// The library's errors keep their particulars in their sources.
fn explain(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {}", explain(cause)))
}

fn failed(error: impl std::error::Error) -> Error {
    upstream(&explain(&error))
}

fn upstream(cause: &str) -> Error {
    tracing::warn!(cause, "company sign-in failed");
    Error::Upstream(format!("Your company's provider could not sign you in: {cause}"))
}

fn refused(cause: &str) -> Error {
    tracing::warn!(cause, "an ID token was refused");
    Error::Forbidden(format!("The provider's ID token was refused: {cause}"))
}
