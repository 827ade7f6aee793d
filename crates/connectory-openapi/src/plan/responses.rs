//! What a definition says about an operation's successful reply. No schema of it is published:
//! it serves the `Accept` header, the headers that an agent is shown, and search.

use std::collections::VecDeque;

use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::schema::Shape;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::definition::operation::{Declared, EXCERPT};
use crate::definition::reference;
use crate::plan::media::{self, Media};
use crate::translate::Fields;

const MAX_FIELDS: usize = 150;
const MAX_VISITS: usize = 1_000;
const MAX_DEPTH: usize = 3;
/// Parts of the names of headers that hold a credential, or are about the exchange and not the answer.
const INCIDENTAL: [&str; 15] = [
    "cookie",
    "auth",
    "api-key",
    "apikey",
    "access-token",
    "access-control-",
    "ratelimit",
    "rate-limit",
    "cache-control",
    "content-type",
    "content-length",
    "-encoding",
    "-security",
    "request-id",
    "correlation",
];

/// The outline of a reply. An excerpt keeps this in place of the schemas, which can be most of a
/// definition.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub types: Vec<String>,
    pub fields: Vec<String>,
}

/// The JSON type to ask for, where a service could otherwise answer in another format.
pub(crate) fn accept(declared: Declared<'_>) -> Option<String> {
    if let Some(kept) = declared.operation.get(EXCERPT) {
        return kept.text("accept").map(str::to_owned);
    }
    if declared.operation.present("x-reply").is_some() {
        return Some(media::JSON.to_owned());
    }
    let reply = success(declared);
    let has_own = declared.operation.texts("produces").next().is_some();
    let offered: Vec<_> = (if has_own { declared.operation } else { declared.root })
        .texts("produces")
        .chain(reply.entries("content").map(|(media_type, _)| media_type))
        .collect();
    let ends = |name: &str, ending| media::essence(name).to_ascii_lowercase().ends_with(ending);
    let shape = Shape::of(declared.root, content(reply).field("schema"));
    // Without a schema, any further type may be a download.
    let is_data = shape.is_structured()
        || (!shape.is_file() && offered.iter().all(|name| ends(name, "json") || ends(name, "xml")));
    let first_json = offered.iter().find(|name| ends(name, "json") && !ends(name, "problem+json"));
    if let Some(versioned) = first_json.filter(|name| is_data && is_versioned(name)) {
        return Some((*versioned).to_owned());
    }
    if offered.iter().any(|name| ends(name, media::JSON)) {
        let is_in_doubt = shape.is_structured() || offered.iter().any(|name| ends(name, "xml"));
        return (is_data && is_in_doubt).then(|| media::JSON.to_owned());
    }
    let is_vendors =
        |name: &&str| ends(name, "+json") && !ends(name, "problem+json") && !name.contains('*');
    offered.into_iter().find(is_vendors).filter(|_| is_data).map(str::to_owned)
}

/// Such as `application/json;version=2` or `application/vnd.shop.v2+json`.
pub(crate) fn is_versioned(media_type: &str) -> bool {
    let name = media_type.to_ascii_lowercase();
    let mut parameters =
        name.split(';').skip(1).filter_map(|it| Some(it.split_once('=')?.0.trim()));
    let is_numbered = |word: &str| word.trim_start_matches('v').starts_with(char::is_numeric);
    let essence = media::essence(&name);
    !name.contains('*')
        && (parameters.any(|name| name.ends_with("version") || name == "v")
            || (essence.ends_with("+json") && essence.split(['.', '-']).any(is_numbered)))
}

/// The headers of a successful reply that are part of its answer, in lower case.
pub(crate) fn headers(declared: Declared<'_>) -> Vec<String> {
    if let Some(kept) = declared.operation.get(EXCERPT) {
        return kept.texts("headers").map(str::to_owned).collect();
    }
    let resolved = |value| reference::resolve(declared.root, value).ok();
    let replies =
        declared.operation.entries("responses").filter(|(status, _)| status.starts_with('2'));
    let named =
        replies.filter_map(|(_, reply)| resolved(reply)).flat_map(|it| it.entries("headers"));
    let mut names: IndexSet<_> = named.map(|(name, _)| name.trim().to_ascii_lowercase()).collect();
    names.retain(|name| !INCIDENTAL.iter().any(|part| name.contains(part)));
    // Whatever asks for an entity tag needs a way to learn it.
    let siblings = declared.item.as_object().into_iter().flat_map(|item| item.values());
    let mut parameters =
        siblings.filter_map(resolved).chain([declared.item]).flat_map(|it| it.list("parameters"));
    if parameters.any(|it| resolved(it).is_some_and(|it| it.says("name", "If-Match"))) {
        names.insert("etag".to_owned());
    }
    names.into_iter().collect()
}

pub(crate) fn outline(declared: Declared<'_>) -> Outline {
    if let Some(kept) = declared.operation.get(EXCERPT) {
        return Outline::deserialize(kept.field("reply")).unwrap_or_default();
    }
    if let Some(Ok(fields)) = declared.operation.text("x-reply").map(Fields::parse) {
        return Outline { types: Vec::new(), fields: fields.names() };
    }
    let (mut types, mut fields) = (IndexSet::new(), IndexSet::new());
    let mut pending = VecDeque::from([(
        String::new(),
        0,
        Shape::of(declared.root, content(success(declared)).field("schema")),
    )]);
    for _ in 0..MAX_VISITS {
        let Some((path, depth, shape)) = pending.pop_front() else { break };
        types.extend(shape.names().map(str::to_owned));
        let same_place = shape.inner("items").into_iter().chain(shape.alternatives().take(8));
        pending.extend(same_place.map(|inner| (path.clone(), depth, inner)));
        for (name, field) in shape.properties() {
            if depth == MAX_DEPTH || fields.len() == MAX_FIELDS {
                break;
            }
            let path = dotted(&path, name);
            if fields.insert(path.clone()) {
                pending.push_back((path, depth + 1, field));
            }
        }
    }
    let fields = if fields.is_empty() { example_fields(declared) } else { fields };
    Outline { types: types.into_iter().collect(), fields: fields.into_iter().collect() }
}

/// For a reply that has an example and no schema.
fn example_fields(declared: Declared<'_>) -> IndexSet<String> {
    let content = content(success(declared));
    let named = content.entries("examples").next().map(|(_, example)| {
        let example = reference::resolve(declared.root, example).unwrap_or(example);
        if declared.is_swagger() { example } else { example.field("value") }
    });
    let example =
        content.present("example").or(content.field("schema").present("example")).or(named);
    let mut fields = IndexSet::new();
    let mut pending = VecDeque::from_iter(example.map(|example| (String::new(), 0, example)));
    while let Some((path, depth, value)) = pending.pop_front() {
        pending.extend(value.get(0).map(|item| (path.clone(), depth, item)));
        let inner = value.as_object().into_iter().flatten().filter(|_| depth < MAX_DEPTH);
        for (name, field) in inner.take(MAX_FIELDS - fields.len()) {
            fields.insert(dotted(&path, name));
            pending.push_back((dotted(&path, name), depth + 1, field));
        }
    }
    fields
}

fn dotted(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn success(declared: Declared<'_>) -> &Value {
    let replies = || declared.operation.entries("responses");
    let reply = replies().find(|(status, _)| status.starts_with('2'));
    let reply = reply.or_else(|| replies().find(|(status, _)| *status == "default"));
    reply
        .and_then(|(_, reply)| reference::resolve(declared.root, reply).ok())
        .unwrap_or(&Value::Null)
}

/// Where a reply declares its JSON.
fn content(reply: &Value) -> &Value {
    let json =
        reply.entries("content").find(|(media_type, _)| Media::of(media_type) == Media::Json);
    json.map_or(reply, |(_, content)| content)
}
