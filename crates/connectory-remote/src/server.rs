//! A remote server, and the session that each user has with it.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use connectory_mcp::client::{Method, Outgoing, Session, ToolPage, offers_stateless};
use connectory_toolkit::{
    Action, AuthKind, Credential, CredentialHeader, DiscoveredTool, Effect, Exchange, Origin,
    Request, ToolError, TransportError, Upstream,
};
use http::Uri;
use quick_cache::sync::Cache;

use super::action::RemoteAction;
use super::conversation::{Answered, Conversation, Failure};
use super::tool::{self, mark_namesakes};
use super::{RemoteError, http_url, uri_of};

/// Past this many, the least used sessions are forgotten, and opened again when needed.
const MAX_SESSIONS: usize = 4096;
const MAX_OPENING_BYTES: usize = 1 << 20;
const MAX_PAGES: usize = 1000;
const MAX_TOOLS: usize = 10_000;
const MAX_LISTING_BYTES: usize = 32 << 20;
/// A local program may have to be downloaded first.
const OPENING_TIME: Duration = Duration::from_secs(50);
const CLOSING_TIME: Duration = Duration::from_secs(2);
const LISTING_TIME: Duration = Duration::from_secs(60);
/// The transport bounds each reply; this bounds a call whose reply is resumed again and again.
const ANSWER_TIME: Duration = Duration::from_secs(300);

pub(crate) struct Server {
    endpoint: Uri,
    origin: Origin,
    attachment: CredentialHeader,
    /// By the digest of a user and their credential, so that only whoever opened one uses it.
    sessions: Cache<[u8; 32], Session>,
    requests: AtomicU64,
}

impl Server {
    /// An API key travels in `api_key_header`, or else in `X-API-Key`.
    pub(crate) fn new(
        endpoint: &str,
        kind: AuthKind,
        api_key_header: Option<&str>,
    ) -> Result<Self, RemoteError> {
        let url = http_url(endpoint).ok_or(RemoteError::Endpoint)?;
        Ok(Self {
            endpoint: uri_of(&url)?,
            origin: Origin::of(url.as_str()).ok_or(RemoteError::Endpoint)?,
            attachment: credential_header(kind, api_key_header)?,
            sessions: Cache::new(MAX_SESSIONS),
            requests: AtomicU64::new(1),
        })
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Every tool, in the server's order. One that is not valid MCP is logged and left out.
    pub(crate) async fn list_tools(
        &self,
        upstream: &Upstream<'_>,
    ) -> Result<Vec<DiscoveredTool>, ToolError> {
        let mut tools = within(LISTING_TIME, Effect::Read, self.list_pages(upstream)).await?;
        mark_namesakes(&mut tools);
        Ok(tools)
    }

    /// Ends every session, as far as the server lets it, since each may hold a process there.
    pub(crate) async fn close(self, upstream: &Upstream<'_>) {
        let Ok(credential) = upstream.resolver.resolve().await else { return };
        let ending = Vec::from_iter(self.sessions.iter().filter_map(|(_, session)| session.end()));
        for request in ending.into_iter().flat_map(|request| self.address(request, &credential)) {
            tokio::time::timeout(CLOSING_TIME, upstream.transport.send(request)).await.ok();
        }
    }

    /// The action for a tool as it was saved, whatever the server says of it by now.
    pub(crate) fn action(
        self: &Arc<Self>,
        saved: &DiscoveredTool,
        trust_hints: bool,
    ) -> Arc<dyn Action> {
        Arc::new(RemoteAction::new(self.clone(), saved, trust_hints))
    }

    async fn list_pages(&self, upstream: &Upstream<'_>) -> Result<Vec<DiscoveredTool>, ToolError> {
        let refused = |what: String| ToolError::upstream(format!("The MCP server's tools {what}."));
        let (mut tools, mut names) = (Vec::new(), HashSet::new());
        let (mut cursor, mut bytes, mut entries) = (None, 0, 0);
        for _ in 0..MAX_PAGES {
            let method = Method::ListTools { cursor: cursor.as_deref() };
            let conversation = Conversation::reading(self, upstream, MAX_LISTING_BYTES);
            let answered = self.ask(conversation, method).await?;
            let page = ToolPage::read(&answered.result)
                .map_err(|_| refused("came in a reply that is not a list of tools".into()))?;
            bytes += answered.bytes;
            entries += page.tools.len();
            if bytes > MAX_LISTING_BYTES {
                return Err(refused(format!("pass the limit of {MAX_LISTING_BYTES} bytes")));
            }
            if entries > MAX_TOOLS {
                return Err(refused(format!("pass the limit of {MAX_TOOLS} tools")));
            }
            for listed in page.tools {
                match tool::read(listed) {
                    Ok(tool) if names.insert(tool.name.clone()) => tools.push(tool),
                    Ok(_repeated) => {}
                    Err(why) => {
                        tracing::warn!(origin = %self.origin, why, "left out a remote tool");
                    }
                }
            }
            match page.next_cursor.filter(|next| !next.is_empty()) {
                None => return Ok(tools),
                next if next == cursor => return Err(refused("come on one page for ever".into())),
                next => cursor = next,
            }
        }
        Err(refused(format!("pass the limit of {MAX_PAGES} pages")))
    }

    /// Asks in the caller's session. A request that meets an expired one has not run, so it is
    /// sent once more in a new one.
    pub(super) async fn ask(
        &self,
        conversation: Conversation<'_>,
        method: Method<'_>,
    ) -> Result<Answered, ToolError> {
        let Conversation { upstream, effect, round, .. } = conversation;
        let mut reopened = false;
        loop {
            let holder = upstream.resolver.resolve().await?.digest(upstream.resolver.user());
            let session = self.session(holder, upstream).await?;
            let asked = async { Ok(conversation.ask(&session, method).await) };
            let failure = match within(ANSWER_TIME, effect, asked).await? {
                Ok(answered) => return Ok(answered),
                Err(failure) => failure,
            };
            if failure.is_rejection() {
                // The server may have been replaced by one of another revision.
                self.sessions.remove_if(&holder, |cached| *cached == session);
            }
            if reopened || !failure.outlived(&session) {
                let missing_capability = round.and_then(|round| failure.missing_capability(round));
                let advice = failure.advice(matches!(self.attachment, CredentialHeader::None));
                let mut error = ToolError { missing_capability, ..failure.into_error(effect) };
                error.message.extend(advice.map(|advice| format!(" {advice}")));
                return Err(error);
            }
            reopened = true;
        }
    }

    async fn session(
        &self,
        holder: [u8; 32],
        upstream: &Upstream<'_>,
    ) -> Result<Session, ToolError> {
        if let Some(session) = self.sessions.get(&holder) {
            return Ok(session);
        }
        let open = async { self.open(upstream).await.map_err(|why| why.into_error(Effect::Read)) };
        // Boxed, so that every call's future does not carry room for a handshake.
        let shared = self.sessions.get_or_insert_async(&holder, open);
        Box::pin(within(OPENING_TIME, Effect::Read, shared)).await
    }

    async fn open(&self, upstream: &Upstream<'_>) -> Result<Session, Failure> {
        let conversation = Conversation::reading(self, upstream, MAX_OPENING_BYTES);
        let stateless = Session::stateless();
        match conversation.ask(&stateless, Method::Discover).await {
            Ok(discovery) if offers_stateless(&discovery.result) => return Ok(stateless),
            Err(failure) if !failure.allows_fallback() => return Err(failure),
            _ => {}
        }
        let answered = conversation.ask(&Session::default(), Method::Initialize).await?;
        let session = Session::opened(&answered.headers, &answered.result).ok_or_else(|| {
            Failure::Unanswered("it speaks no revision of MCP that is known".into())
        })?;
        match conversation.send(&session.initialized()).await {
            Err(failure @ Failure::Transport(_)) => Err(failure),
            // A server that minds will say so at the first request.
            _ => Ok(session),
        }
    }

    pub(super) fn next_id(&self) -> u64 {
        self.requests.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn address(
        &self,
        mut request: Outgoing,
        credential: &Credential,
    ) -> Result<Request, ToolError> {
        *request.uri_mut() = self.endpoint.clone();
        self.attachment.attach(credential, request.headers_mut())?;
        Ok(request)
    }
}

/// The endpoint's path or query may be a secret, so only the origin shows.
impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("origin", &self.origin).finish_non_exhaustive()
    }
}

async fn within<T>(
    limit: Duration,
    effect: Effect,
    work: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let cause = format!("the MCP server took more than {} s", limit.as_secs());
        Err(Exchange::new(effect).failed(TransportError::Timeout(cause)))
    })
}

/// The protocol's own headers cannot carry a key.
fn credential_header(
    kind: AuthKind,
    key_header: Option<&str>,
) -> Result<CredentialHeader, RemoteError> {
    let typed = key_header.unwrap_or("x-api-key");
    let name = http::HeaderName::try_from(typed.trim()).ok();
    CredentialHeader::new(kind, name.filter(|name| !name.as_str().starts_with("mcp-")))
        .ok_or_else(|| RemoteError::KeyHeader(typed.to_owned()))
}
