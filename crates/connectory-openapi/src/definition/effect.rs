//! What an operation does to the world, from its final method and its names. In doubt, it writes.

use connectory_toolkit::Effect;
use heck::ToSnakeCase;
use http::Method;

use crate::definition::names::is_among;

const READS: &str = "get list search find fetch read retrieve lookup query check count describe \
    download show view info history status";
const DESTROYS: &str = "delete remove revoke destroy purge erase wipe drop truncate terminate \
    uninstall kill";
/// Verbs that are seldom nouns, so that they tell even at the end of a path.
const CHANGES: &str = "create add send resend cancel approve reject accept decline activate \
    deactivate enable disable subscribe unsubscribe logout reset restart reboot publish unpublish \
    assign unassign insert upsert modify rename submit execute regenerate unlock toggle unarchive";
const MAY_CHANGE: &str = "update set run start stop trigger edit move copy upload import invite \
    share push open close lock mark save write register restore refresh rotate pause resume clear \
    void confirm turn archive merge transfer pay refund launch invoke connect disconnect";
/// Nouns that begin like verbs.
const COMPOUNDS: [&str; 3] = ["add_on", "drop_off", "drop_down"];
/// Parameters through which a service takes another method than the request's.
const METHOD_OVERRIDES: [&str; 4] =
    ["x-http-method-override", "x-http-method", "x-method-override", "_method"];

/// What an operation is called, in each place that may hold its verb.
pub(crate) struct Names<'a> {
    pub id: &'a str,
    pub summary: &'a str,
    pub path: &'a str,
    pub parameters: Vec<&'a str>,
}

pub(crate) fn of(method: &Method, names: &Names<'_>) -> Effect {
    match *method {
        Method::DELETE => Effect::Destructive,
        _ if matches!(method.as_str(), "GET" | "HEAD" | "OPTIONS" | "QUERY") => {
            by_names(names).max(by_named_method(names))
        }
        _ => by_names(names).max(Effect::Write),
    }
}

/// A lookup fills a list of choices, so it reads even by POST, unless its names say otherwise.
pub(crate) fn of_lookup(method: &Method, names: &Names<'_>) -> Effect {
    if method == Method::POST { by_names(names) } else { of(method, names) }
}

/// A GET that stands in for another method. Only an id's first word tells: a post is also a thing.
fn by_named_method(names: &Names<'_>) -> Effect {
    let id = names.id.to_snake_case();
    let is_read =
        says_it_reads(names) || id.rsplit('_').next().is_some_and(|it| has("get list", it));
    match id.split('_').next() {
        Some("del") => Effect::Destructive,
        Some("put" | "post" | "patch") if !is_read => Effect::Write,
        _ if names.parameters.iter().any(|name| is_among(&METHOD_OVERRIDES, name)) => Effect::Write,
        _ => Effect::Read,
    }
}

fn opening(names: &Names<'_>) -> String {
    names.summary.split_whitespace().next().unwrap_or_default().to_lowercase()
}

fn says_it_reads(names: &Names<'_>) -> bool {
    has("get gets list lists", &opening(names))
}

fn by_names(names: &Names<'_>) -> Effect {
    let opening = opening(names);
    let id = names.id.to_snake_case();
    let by_id = by_id(&id, says_it_reads(names))
        .or_else(|| (id.ends_with("search") && opening == "run").then_some(Effect::Read));
    let by_summary = match by_id {
        // "Run history" and "Open issues" are titles of reads, once the id has said so.
        Some(Effect::Read) => plain_verb(&opening),
        _ => verb(&opening).or_else(|| plain_verb(opening.strip_suffix('s')?)),
    };
    let ending = names.path.rsplit(['/', '.', ':']).find(|s| !s.is_empty() && !s.contains('{'));
    let ending = ending.unwrap_or_default().to_snake_case();
    // `listDeletionJobs`, at `/jobs/delete`, lists what the verb has left behind.
    let is_listed = id.starts_with("list_") && opening.starts_with("list");
    let is_noun = by_id == Some(Effect::Read)
        && (is_listed || COMPOUNDS.iter().any(|noun| begins(&ending, noun)));
    let by_path = ending.split('_').next().filter(|_| !is_noun).and_then(plain_verb);
    [by_id, by_summary, by_path].into_iter().flatten().max().unwrap_or(Effect::Read)
}

/// The first verb decides, unless it can be a noun and a read follows it, as in
/// `IncidentUpdateGet`, or the summary says that it reads.
fn by_id(id: &str, said_to_read: bool) -> Option<Effect> {
    let words: Vec<_> = id.split('_').collect();
    let first = words.iter().position(|word| verb(word).is_some())?;
    let read_follows =
        id.ends_with("_get") || (first > 0 && words.last().is_some_and(|w| has(READS, w)));
    if has(MAY_CHANGE, words[first]) && (read_follows || said_to_read) {
        return Some(Effect::Read);
    }
    // `GetOrCreate`, `FindAndDelete`, and `StatusUpdate`, where the noun looks like a read.
    let second = words.windows(2).filter(|pair| matches!(pair[0], "and" | "or"));
    let last = words.last().filter(|_| !matches!(words[first], "get" | "list"));
    let others = second.map(|pair| &pair[1]).chain(last).filter_map(|word| plain_verb(word));
    others.chain(verb(words[first])).max()
}

/// Whether `words` begin with `noun` or its plural.
fn begins(words: &str, noun: &str) -> bool {
    let rest = words.strip_prefix(noun).map(|rest| rest.strip_prefix('s').unwrap_or(rest));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
}

fn verb(word: &str) -> Option<Effect> {
    plain_verb(word)
        .or_else(|| has(MAY_CHANGE, word).then_some(Effect::Write))
        .or_else(|| has(READS, word).then_some(Effect::Read))
}

fn plain_verb(word: &str) -> Option<Effect> {
    if has(DESTROYS, word) {
        Some(Effect::Destructive)
    } else {
        has(CHANGES, word).then_some(Effect::Write)
    }
}

fn has(verbs: &str, word: &str) -> bool {
    !word.is_empty() && verbs.contains(word) && verbs.split(' ').any(|verb| verb == word)
}
