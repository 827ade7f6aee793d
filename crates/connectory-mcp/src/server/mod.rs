//! The server's side of one POST, in any revision.
//!
//! [`serve`] settles everything that the protocol decides by itself, and hands the three requests
//! that depend on the server to its caller. Each of them can only be turned into a response that
//! is right for its revision. Authentication, `Origin`, `Host` and the body's size are the
//! caller's to check first; a `GET` or `DELETE` should get 405.
//!
//! ```
//! use connectory_mcp::Implementation;
//! use connectory_mcp::server::{Item, Request, Response, ToolList, ToolResult, serve};
//!
//! async fn post(headers: &http::HeaderMap, body: &[u8], tools: &ToolList) -> Response {
//!     serve(headers, body, |request| async move {
//!         match request {
//!             Request::Open(opening) => {
//!                 opening.answer(Implementation { name: "echo", version: "1.0" }, None)
//!             }
//!             Request::List(listing) => listing.answer(tools),
//!             Request::Call(call) if call.name() == "echo" => {
//!                 call.answer(&ToolResult::new([Item::text(call.arguments().get())]))
//!             }
//!             Request::Call(call) => call.unknown_tool("The only tool is `echo`."),
//!         }
//!     })
//!     .await
//! }
//! ```

mod call;
mod listing;
mod opening;
mod parse;
mod progress;
mod response;
mod result;

pub use call::{Call, ElicitationAnswer, Retry, UrlElicitation};
use http::HeaderMap;
use http::header::ACCEPT;
pub use listing::{Annotations, ListedTool, Listing, ToolList};
pub use opening::Opening;
pub use parse::{MAX_BATCH, MAX_DEPTH};
use parse::{Messages, ParsedMessage};
pub use progress::{EVENT_STREAM, ProgressToken, last_event};
pub use response::{Body, Response, refusal};
pub use result::{Item, ToolResult};
use serde_json::Value;

/// A valid request that only the server can answer.
#[derive(Debug)]
pub enum Request<'a> {
    /// `initialize` or `server/discover`.
    Open(Opening<'a>),
    /// `tools/list`.
    List(Listing<'a>),
    /// `tools/call`.
    Call(Call<'a>),
}

/// The body of one POST, read and not yet answered.
pub struct Post<'a>(Messages<'a>);

/// Reads and answers one POST.
pub async fn serve<'a, F: Future<Output = Response>>(
    headers: &HeaderMap,
    body: &'a [u8],
    answer: impl Fn(Request<'a>) -> F,
) -> Response {
    Post::read(headers, body).answer(answer).await
}

impl<'a> Post<'a> {
    pub fn read(headers: &HeaderMap, body: &'a [u8]) -> Self {
        Self(parse::post(headers, body))
    }

    /// Present for a lone call whose client asks for reports, and can take a stream of them.
    pub fn progress_token(&self, headers: &HeaderMap) -> Option<ProgressToken> {
        let Messages::Single(ParsedMessage::Ask(Request::Call(call))) = &self.0 else {
            return None;
        };
        let token: Value = call.meta.progress_token?.get().parse().ok()?;
        let mut accepted = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok());
        let takes_events = accepted.any(|types| types.contains("text/event-stream"));
        (takes_events && (token.is_string() || token.is_number())).then_some(ProgressToken(token))
    }

    pub fn is_batch(&self) -> bool {
        matches!(self.0, Messages::Batch(_))
    }

    /// The requests of a batch are answered one after another.
    pub async fn answer<F: Future<Output = Response>>(
        self,
        answer: impl Fn(Request<'a>) -> F,
    ) -> Response {
        let steps = match self.0 {
            Messages::Single(ParsedMessage::Ask(request)) => return answer(request).await,
            Messages::Single(ParsedMessage::Settled(response)) => return *response,
            Messages::Batch(steps) => steps,
        };
        let mut responses = Vec::with_capacity(steps.len());
        for step in steps {
            responses.push(match step {
                ParsedMessage::Ask(request) => answer(request).await,
                ParsedMessage::Settled(response) => *response,
            });
        }
        response::batch(responses)
    }
}
