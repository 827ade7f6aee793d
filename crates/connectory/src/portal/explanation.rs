//! An error's message in the portal's words.
//!
//! The namespace writes each message once, for someone who has a document or a command line in
//! front of them. Here the names of fields and flags give way to what a page calls them.
//!
//! A message may quote an agent or a service, whose words must stay as they are. So each phrase here
//! is a stretch of one of our own sentences, never a name alone, and what an approver or an auditor
//! reads is not searched for them at all.

use std::fmt::Display;

use askama::Template;
use askama::filters::HtmlSafe;
use connectory_toolkit::visible;

/// What follows this in a message is a service's own reply.
const QUOTATION: &str = " said: ";

const PHRASES: &[(&str, &str)] = &[
    ("check the connection's `base_url`", "check the connection's address"),
    ("make one the connection's `base_url`", "make one the connection's address"),
    ("make that the `base_url`", "make that the address"),
    ("check that `base_url` is its", "check that the address is its"),
    ("An MCP server's `base_url`", "An MCP server's address"),
    ("`base_url` must be an https URL (or", "The address must be an https URL (or"),
    ("`base_url` must look like", "The address must look like"),
    ("Set `base_url` to the URL of the GraphQL", "Set the address to the URL of the GraphQL"),
    ("Set `base_url`: ", "Set the address: "),
    ("to change that, set `base_url`", "to change that, set the address"),
    ("Leave the login out of `base_url`", "Leave the login out of the address"),
    ("the only one that `base_url` takes", "the only one that the address takes"),
    ("a manager can end `base_url`", "a manager can end the address"),
    ("`base_url` says how much is verified", "the address says how much is verified"),
    ("Check the port in `base_url`", "Check the port in the address"),
    ("connection's `auth.kind`, to `oauth2`", "connection's authentication, to OAuth"),
    ("Set `auth.kind`, and for OAuth", "Set the authentication, and for OAuth"),
    ("set `auth.client_id` in the connection", "set “Client ID” in the connection"),
    ("Name its header in `auth.header`", "Name its header in “Header for the API key”"),
    ("Name it in `auth.header`", "Name it in “Header for the API key”"),
    ("its query parameter in `auth.query`", "its query parameter in “Or its query parameter”"),
    ("a manager must set `auth.issuer`", "a manager must set “Issuer”"),
    ("the connection's `auth.issuer`", "the connection's “Issuer”"),
    ("the connection's `auth.scopes`", "the connection's “Scopes”"),
    ("Use `auth.scopes`, which", "Use “Scopes”, which"),
    ("Give `header` or `query`.", "Give a header or a query parameter, and not both."),
    ("With `per_user`, each user", "With “Each user's own”, each user"),
    ("give it as the secrets `username` and `password`", "give it as “User name” and “Password”"),
    ("needs a value under `settings` for", "needs a value for"),
    ("A `tool_name` is 1 to", "A “Tool name” is 1 to"),
    ("of that name a `tool_name`", "of that name a “Tool name”"),
    ("this one its own `tool_name`", "this one its own “Tool name”"),
    (
        "with `pin`, or restrict it with `allow`",
        "with “Pinned to”, or restrict it with “Only these”",
    ),
    ("`allow` lists no value for", "“Only these” lists no value for"),
    ("that `allow` or `deny` rules out", "that “Only these” or “Any but these” rules out"),
    ("`select` has `", "The list of fields has `"),
    ("a rule in its place, under `rules`", "a rule in its place, on the connection's Rules page"),
    ("In `parameters`, ", "In “Parameters”, "),
    ("and give it in `parameters`", "and give it in “Parameters”"),
    ("needs a schema in `parameters`", "needs a schema in “Parameters”"),
    ("`sql` is empty.", "The statement is empty."),
    ("`sql` is over its limit of", "The statement is over its limit of"),
    ("`sql` cannot hold a NUL", "The statement cannot hold a NUL"),
    ("among the app's `servers`", "among the app's servers"),
    ("that it wants with `--header`", "that it wants under “Header”"),
    ("certificate goes in the server's `--ca-file`", "certificate goes in `--ca-file`"),
    ("though `parameters` has it", "though “Parameters” has it"),
];

/// Our words before a flag or a command, how that begins, and what it stands for. `{}` is the rest.
const FLAGS: &[(&str, &str, &str)] = &[
    ("by starting the server with ", "--allow-network ", "{} as an allowed network"),
    ("or the certificate itself, to ", "--ca-file", "the server's trusted certificates"),
    ("certificate goes in ", "--ca-file", "the server's trusted certificates"),
    ("an admin can raise ", "--file-quota", "the server's quota for files"),
    ("the user and password in ", "--proxy", "the server's proxy setting"),
    ("can start the server with ", "--proxy-by-name", "proxying by name"),
    ("; ", "--proxy-by-name", "proxying by name"),
    ("go around the proxy with ", "--proxy-bypass", "an exception for this host"),
    (
        "to supply one with ",
        "connectory connection consent ",
        "“Authorise” on the connection's page",
    ),
];

#[derive(Template)]
#[template(path = "parts/explanation.html")]
pub(super) struct Explanation {
    parts: Vec<Part>,
}

enum Part {
    Text(String),
    Code(String),
    /// Only whoever runs the server can act on a flag, so its spelling is kept as a tooltip.
    Reworded {
        spelling: String,
        words: String,
    },
}

impl HtmlSafe for Explanation {}

/// For a message of ours. The names that it quotes are set as code.
pub(super) fn of(message: impl Display) -> Explanation {
    reworded(&message.to_string(), |quoted| Part::Code(quoted.to_owned()))
}

/// For a message that may pass on what a service said, whose backticks therefore stay.
pub(super) fn relayed(message: impl Display) -> Explanation {
    reworded(&message.to_string(), |quoted| Part::Text(format!("`{quoted}`")))
}

/// Every character as it is, but for the place of the rule that a verdict opens with.
pub(super) fn exact(sentence: impl Display) -> Explanation {
    let text = visible(&sentence.to_string());
    let verdict = text.strip_prefix("The rule `").and_then(|rest| rest.split_once('`'));
    let verdict = verdict.and_then(|(place, rest)| {
        let rule = Part::Reworded { words: rule_in_words(place)?, spelling: place.to_owned() };
        Some(vec![Part::Text("Rule ".to_owned()), rule, Part::Text(rest.to_owned())])
    });
    Explanation { parts: verdict.unwrap_or_else(|| vec![Part::Text(text)]) }
}

fn reworded(message: &str, quote: fn(&str) -> Part) -> Explanation {
    let (message, theirs) = message.split_at(message.find(QUOTATION).unwrap_or(message.len()));
    let text =
        PHRASES.iter().fold(visible(message), |text, (ours, words)| text.replace(ours, words));
    let (mut parts, mut rest) = (Vec::new(), text.as_str());
    while let [before, quoted, after] = Vec::from_iter(rest.splitn(3, '`'))[..] {
        let flag = |words| Part::Reworded { spelling: quoted.to_owned(), words };
        let part = flag_in_words(before, quoted).map_or_else(|| quote(quoted), flag);
        parts.extend([Part::Text(before.to_owned()), part]);
        rest = after;
    }
    parts.push(Part::Text(rest.to_owned() + &visible(theirs)));
    Explanation { parts }
}

fn flag_in_words(before: &str, quoted: &str) -> Option<String> {
    let mut ours = FLAGS.iter().filter(|(lead, ..)| before.ends_with(lead));
    ours.find_map(|(_, flag, words)| Some(words.replace("{}", quoted.strip_prefix(flag)?)))
}

/// From a place such as `actions.send.rules[0]`.
fn rule_in_words(place: &str) -> Option<String> {
    let (owner, index) = place.strip_suffix(']')?.rsplit_once("rules[")?;
    let action = owner.strip_prefix("actions.").and_then(|action| action.strip_suffix('.'));
    let action = if owner.is_empty() { "every action" } else { action? };
    Some(format!("no. {} for {action}", usize::from(index.parse::<u16>().ok()?) + 1))
}
