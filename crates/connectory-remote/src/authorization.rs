//! Finding a remote server's authorization server: RFC 9728, then RFC 8414 or OpenID discovery.
//!
//! Each document must name the party that it was fetched for. Otherwise a server could collect
//! tokens that are meant for another.

use std::time::Duration;

use connectory_mcp::client::{Method, Session};
use connectory_toolkit::{
    ClientAuth, DiscoveredProvider, OauthEndpoint, OauthProvider, ProviderQuery, Request,
    Transport, TransportError, receive,
};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::challenge::bearer_parameter;
use super::{CLIENT, RemoteError, http_url, moved_to, quote, uri_of};

const MAX_DOCUMENT_BYTES: usize = 256 * 1024;
/// The scope that earns a refresh token.
const OFFLINE: &str = "offline_access";
/// For a whole discovery, or a whole registration.
const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct ResourceMetadata {
    resource: String,
    authorization_servers: Option<Vec<String>>,
    scopes_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct IssuerMetadata {
    issuer: String,
    authorization_endpoint: Option<String>,
    token_endpoint: String,
    registration_endpoint: Option<String>,
    revocation_endpoint: Option<String>,
    scopes_supported: Option<Vec<String>>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    code_challenge_methods_supported: Option<Vec<String>>,
    authorization_response_iss_parameter_supported: Option<bool>,
}

/// `None` when the server needs no authorisation.
pub(crate) async fn discover(
    endpoint: &str,
    query: ProviderQuery<'_>,
    transport: &dyn Transport,
) -> Result<Option<DiscoveredProvider>, RemoteError> {
    let endpoint = http_url(endpoint).ok_or(RemoteError::Endpoint)?;
    let discovery = Discovery { endpoint, stated_issuer: query.issuer, transport };
    in_time(async {
        let challenge = match discovery.challenge().await? {
            Some(challenge) => challenge,
            // Some servers turn a stranger away only from a call.
            None if query.is_expected => HeaderMap::new(),
            None => return Ok(None),
        };
        discovery.follow(&challenge).await.map(Some)
    })
    .await
}

struct Discovery<'a> {
    endpoint: Url,
    stated_issuer: Option<&'a str>,
    transport: &'a dyn Transport,
}

impl Discovery<'_> {
    /// The headers with which the server turns a stranger away, if it does.
    async fn challenge(&self) -> Result<Option<HeaderMap>, RemoteError> {
        let mut probe = Session::default().request(CLIENT, 1, Method::Initialize);
        *probe.uri_mut() = uri_of(&self.endpoint)?;
        let (head, _) = self.transport.send(probe).await?.into_parts();
        match head.status.as_u16() {
            401 | 403 => Ok(Some(head.headers)),
            429 | 500.. => Err(failed(format!("the server answered {}", head.status))),
            _ => moved_to(head.status, &head.headers).map(RemoteError::Moved).map_or(Ok(None), Err),
        }
    }

    async fn follow(&self, challenge: &HeaderMap) -> Result<DiscoveredProvider, RemoteError> {
        let resource = self.resource_metadata(challenge).await?;
        let issuer = resource.authorization_servers.as_ref().and_then(|servers| servers.first());
        let issuer = issuer.ok_or_else(|| failed("its metadata names no authorization server"))?;
        let metadata = self.issuer_metadata(issuer).await?;
        if !lists(metadata.code_challenge_methods_supported.as_deref(), "S256").unwrap_or(true) {
            return Err(failed("its authorization server lacks PKCE with S256"));
        }

        let checked = |url: &String| self.checked(url).map(String::from);
        let authorize_url = metadata.authorization_endpoint.as_ref().map(|url| self.checked(url));
        let mut authorize_url = authorize_url.transpose()?;
        let mut scopes: Vec<String> = match bearer_parameter(challenge, "scope") {
            Some(scope) if !scope.is_empty() => scope.split_whitespace().map(Into::into).collect(),
            _ => resource.scopes_supported.unwrap_or_default(),
        };
        // Alone, it would replace whatever the provider grants to a request without scopes.
        if !scopes.is_empty() && lists(metadata.scopes_supported.as_deref(), OFFLINE) == Some(true)
        {
            scopes.retain(|scope| scope != OFFLINE);
            scopes.push(OFFLINE.to_owned());
            // OpenID Connect has a provider ignore that scope unless the user is prompted.
            if let Some(url) = &mut authorize_url {
                url.query_pairs_mut().append_pair("prompt", "consent");
            }
        }
        let provider = OauthProvider {
            revocation_url: metadata.revocation_endpoint.as_ref().and_then(|it| checked(it).ok()),
            authorize: OauthEndpoint {
                url: authorize_url.map(String::from),
                ..OauthEndpoint::default()
            },
            token: OauthEndpoint::standard(checked(&metadata.token_endpoint)?),
            scopes,
            client_auth: client_auth(metadata.token_endpoint_auth_methods_supported.as_deref()),
            parameters: vec![("resource".to_owned(), resource.resource)],
            ..OauthProvider::default()
        };
        Ok(DiscoveredProvider {
            provider,
            registration_url: metadata.registration_endpoint.as_ref().map(checked).transpose()?,
            sends_iss: metadata.authorization_response_iss_parameter_supported.unwrap_or(false),
            issuer: metadata.issuer,
        })
    }

    async fn resource_metadata(
        &self,
        challenge: &HeaderMap,
    ) -> Result<ResourceMetadata, RemoteError> {
        let named = bearer_parameter(challenge, "resource_metadata");
        let mut places = Vec::from_iter(named.map(|url| self.checked(&url)).transpose()?);
        let well_known = "/.well-known/oauth-protected-resource";
        let path = self.endpoint.path().trim_end_matches('/');
        places.push(at(&self.endpoint, &format!("{well_known}{path}")));
        places.push(at(&self.endpoint, well_known));
        let Some(metadata) = self.first_document::<ResourceMetadata>(places).await? else {
            // On 2025-03-26 a server's own origin is its authorization server.
            return Ok(ResourceMetadata {
                resource: at(&self.endpoint, self.endpoint.path()).into(),
                authorization_servers: Some(vec![self.endpoint.origin().ascii_serialization()]),
                scopes_supported: None,
            });
        };
        if !http_url(&metadata.resource).is_some_and(|resource| covers(&resource, &self.endpoint)) {
            let other = quote(&metadata.resource);
            return Err(failed(format!("its metadata is for another resource, {other}")));
        }
        Ok(metadata)
    }

    async fn issuer_metadata(&self, issuer: &str) -> Result<IssuerMetadata, RemoteError> {
        let url = self.checked(issuer)?;
        let path = url.path().trim_end_matches('/');
        let paths = [
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ];
        let places = paths.iter().map(|path| at(&url, path)).collect();
        let metadata = self.first_document::<IssuerMetadata>(places).await?;
        let issuer_shown = quote(issuer);
        let metadata = metadata
            .ok_or_else(|| failed(format!("{issuer_shown} publishes no OAuth metadata")))?;
        // URL libraries add a slash to a bare origin, in one document and not the other.
        let mut accepted = [issuer].into_iter().chain(self.stated_issuer);
        if !accepted.any(|it| it.trim_end_matches('/') == metadata.issuer.trim_end_matches('/')) {
            let other = quote(&metadata.issuer);
            return Err(failed(format!(
                "the metadata of {issuer_shown} is for {other} (if that is its provider, make it \
                 the connection's `auth.issuer`)"
            )));
        }
        Ok(metadata)
    }

    /// Many sites answer any path with a page, so what does not parse counts as absent.
    async fn first_document<T: DeserializeOwned>(
        &self,
        mut places: Vec<Url>,
    ) -> Result<Option<T>, RemoteError> {
        places.dedup();
        for place in places {
            let (status, body) = fetch(self.transport, &place, Request::default()).await?;
            if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
                return Err(failed(format!("{} answered {status}", quote(place.as_str()))));
            }
            if status.is_success()
                && let Ok(document) = serde_json::from_slice(&body)
            {
                return Ok(Some(document));
            }
        }
        Ok(None)
    }

    /// A URL that the server chose. It may be plain HTTP only if the manager's own was.
    fn checked(&self, url: &str) -> Result<Url, RemoteError> {
        http_url(url)
            .filter(|url| url.scheme() == "https" || self.endpoint.scheme() == "http")
            .filter(|url| uri_of(url).is_ok())
            .ok_or_else(|| failed(format!("it names `{}`, which is not an https URL", quote(url))))
    }
}

/// Sends a request for a small JSON document.
pub(super) async fn fetch(
    transport: &dyn Transport,
    url: &Url,
    mut request: Request,
) -> Result<(StatusCode, Vec<u8>), RemoteError> {
    *request.uri_mut() = uri_of(url)?;
    request.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json"));
    let (head, body) = transport.send(request).await?.into_parts();
    let received = receive(body, MAX_DOCUMENT_BYTES).await?;
    if head.status.is_success() && !received.complete && received.bytes.starts_with(b"{") {
        let cause = format!("a document passes the limit of {MAX_DOCUMENT_BYTES} bytes");
        return Err(TransportError::Lost(cause).into());
    }
    Ok((head.status, received.bytes))
}

pub(super) async fn in_time<T>(
    work: impl Future<Output = Result<T, RemoteError>>,
) -> Result<T, RemoteError> {
    tokio::time::timeout(TIME_LIMIT, work).await.map_err(|_| {
        TransportError::Timeout(format!("it took more than {} s", TIME_LIMIT.as_secs()))
    })?
}

/// `url`'s origin with another path.
fn at(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url
}

/// Whether `endpoint` is `resource` or lies under it.
fn covers(resource: &Url, endpoint: &Url) -> bool {
    let below = endpoint.path().strip_prefix(resource.path().trim_end_matches('/'));
    resource.origin() == endpoint.origin()
        && below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
}

/// `None` if there is no list.
fn lists(list: Option<&[String]>, wanted: &str) -> Option<bool> {
    list.map(|list| list.iter().any(|listed| listed == wanted))
}

fn client_auth(methods: Option<&[String]>) -> ClientAuth {
    match (lists(methods, "client_secret_post"), lists(methods, "client_secret_basic")) {
        // Basic is RFC 8414's default.
        (None, _) | (Some(false), Some(true)) => ClientAuth::Basic,
        _ => ClientAuth::Body,
    }
}

fn failed(reason: impl Into<String>) -> RemoteError {
    RemoteError::Discovery(reason.into())
}
