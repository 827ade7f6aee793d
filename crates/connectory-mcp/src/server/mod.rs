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
mod response;
mod result;

use http::HeaderMap;

pub use call::{Call, ElicitationAnswer, Retry, UrlElicitation};
pub use listing::{Annotations, ListedTool, Listing, ToolList};
pub use opening::Opening;
pub use parse::{MAX_BATCH, MAX_DEPTH};
pub use response::{Body, Response, refusal};
pub use result::{Item, ToolResult};

use parse::{Post, Step};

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

/// Answers one POST. The requests of a batch are answered one after another.
pub async fn serve<'a, F: Future<Output = Response>>(
    headers: &HeaderMap,
    body: &'a [u8],
    answer: impl Fn(Request<'a>) -> F,
) -> Response {
    let steps = match parse::post(headers, body) {
        Post::Single(Step::Ask(request)) => return answer(request).await,
        Post::Single(Step::Settled(response)) => return *response,
        Post::Batch(steps) => steps,
    };
    let mut responses = Vec::with_capacity(steps.len());
    for step in steps {
        responses.push(match step {
            Step::Ask(request) => answer(request).await,
            Step::Settled(response) => *response,
        });
    }
    response::batch(responses)
}
