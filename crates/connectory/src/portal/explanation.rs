//! An error's message in the portal's words.
//!
//! The namespace writes each message once, for someone who has a document or a command line in
//! front of them. Here the names of fields and flags give way to what a page calls them.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use connectory_toolkit::visible;

/// Tried in order. A field whose name is a common word is known by the words around it.
const PHRASES: [(&str, &str); 30] = [
    ("connection's `base_url`", "connection's address"),
    ("the `base_url`", "the address"),
    ("`base_url`", "the address"),
    ("`auth.kind`, to `oauth2`", "authentication, to OAuth"),
    ("`auth.kind`", "the authentication"),
    ("`auth.client_id`", "“Client ID”"),
    ("`auth.header`", "“Header for the API key”"),
    ("`auth.query`", "“Or its query parameter”"),
    ("`auth.issuer`", "“Issuer”"),
    ("`auth.scopes`", "“Scopes”"),
    ("`header` or `query`", "a header or a query parameter, and not both"),
    ("With `per_user`", "With “Each user's own”"),
    ("the secrets `username` and `password`", "“User name” and “Password”"),
    (" under `settings`", ""),
    ("`max_reply_bytes`", "“Largest reply”"),
    ("`keep_replies`", "“Keep large replies and files”"),
    ("`tool_name`", "“Tool name”"),
    ("with `pin`", "with “Pinned to”"),
    ("with `allow`", "with “Only these”"),
    ("`allow` lists", "“Only these” lists"),
    ("`allow` or `deny` rules", "“Only these” or “Any but these” rules"),
    ("`select` has", "The list of fields has"),
    ("The rule `", "Rule `"),
    ("under `rules`", "on the connection's Rules page"),
    ("n `parameters`", "n “Parameters”"),
    ("though `parameters`", "though “Parameters”"),
    ("`sql` ", "The statement "),
    ("app's `servers`", "app's servers"),
    ("with `--header`", "under “Header”"),
    ("the server's `--ca-file`", "`--ca-file`"),
];

#[derive(Template)]
#[template(path = "parts/explanation.html")]
pub(super) struct Explanation {
    text: String,
}

impl HtmlSafe for Explanation {}

pub(super) fn of(message: impl Display) -> Explanation {
    let reworded = |text: String, (phrase, words)| text.replace(phrase, words);
    Explanation { text: PHRASES.into_iter().fold(visible(&message.to_string()), reworded) }
}

/// What a quoted flag, command or rule's place stands for. Only whoever runs the server can act on
/// a flag, so the page keeps its spelling as a tooltip.
fn in_words(quoted: &str) -> Option<String> {
    let words = match quoted.split_once(' ').unwrap_or((quoted, "")) {
        ("--allow-network", network) => return Some(format!("{network} as an allowed network")),
        ("--ca-file", _) => "the server's trusted certificates",
        ("--file-quota", _) => "the server's quota for files",
        ("--proxy", _) => "the server's proxy setting",
        ("--proxy-by-name", _) => "proxying by name",
        ("--proxy-bypass", _) => "an exception for this host",
        ("connectory", command) if command.starts_with("connection consent") => {
            "“Authorise” on the connection's page"
        }
        _ => return rule_in_words(quoted),
    };
    Some(words.to_owned())
}

/// From a place such as `actions.send.rules[0]`.
fn rule_in_words(place: &str) -> Option<String> {
    let (owner, index) = place.strip_suffix(']')?.rsplit_once("rules[")?;
    let action = owner.strip_prefix("actions.").and_then(|action| action.strip_suffix('.'));
    let action = if owner.is_empty() { "every action" } else { action? };
    Some(format!("no. {} for {action}", usize::from(index.parse::<u16>().ok()?) + 1))
}
