//! Remote MCP servers as connections: their tools, and how to be authorised for them.
//!
//! A remote server is trusted with nothing. What it says of a tool is saved when a manager selects
//! the tool, its hints loosen the gate only if a manager says so, and every reply is bounded in
//! size and time. The price is that agents do not see a change until a manager accepts it.

mod action;
mod authorization;
mod challenge;
mod connector;
mod conversation;
mod partial;
mod registration;
mod schema;
mod server;
#[cfg(test)]
mod tests;
mod tool;

pub use connector::Remote;
use connectory_mcp::Implementation;
use connectory_toolkit::TransportError;
use http::{HeaderMap, StatusCode, Uri, header};
use url::Url;

use self::server::Server;

const CLIENT: Implementation<'static> =
    Implementation { name: "connectory", version: env!("CARGO_PKG_VERSION") };

/// How much of a server's own words an error repeats.
const LONGEST_QUOTE: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum RemoteError {
    #[error(
        "An MCP server's `base_url` must be a whole http or https URL with no user name or \
         password, such as https://example.com/mcp."
    )]
    Endpoint,
    #[error("The MCP server redirects to {0}. If it has moved there, make that the `base_url`.")]
    Moved(String),
    #[error("`{0}` cannot be the header that carries an API key.")]
    KeyHeader(String),
    #[error("The MCP server or its authorization server could not be asked: {0}.")]
    Transport(#[from] TransportError),
    #[error(
        "The MCP server's OAuth could not be discovered: {0}. Set `auth.kind`, and for OAuth the \
         client and its URLs, in the connection."
    )]
    Discovery(String),
    #[error(
        "Connectory could not register with the MCP server's authorization server: {0}. Register \
         a client there, and set `auth.client_id` in the connection."
    )]
    Registration(String),
}

/// The URL without its fragment, which is never sent.
fn http_url(url: &str) -> Option<Url> {
    let mut url = connectory_toolkit::http_url(url)?;
    url.set_fragment(None);
    Some(url)
}

fn uri_of(url: &Url) -> Result<Uri, RemoteError> {
    url.as_str().parse().map_err(|_| RemoteError::Endpoint)
}

/// Where a redirect leads, without its query. No redirect of a POST is followed.
fn moved_to(status: StatusCode, headers: &HeaderMap) -> Option<String> {
    let location = headers.get(header::LOCATION).filter(|_| status.is_redirection())?;
    String::from_utf8_lossy(location.as_bytes()).split('?').next().map(quote)
}

/// A server's words, on one line and of bounded length.
fn quote(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_QUOTE)];
    let line = one_line(kept);
    if kept.len() < text.len() { format!("{line} [truncated]") } else { line }
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
