//! JSONPath (RFC 9535) over JSON text.
//!
//! The library needs a tree, which for a large reply would take many times its size. So the path is
//! followed here one segment at a time, and the library judges each selector on as little as will
//! do: a filter on one item, and a slice or a quoted name on a list of positions.

use std::borrow::Cow;

use connectory_json::{Child, children, trimmed};
use serde_json::{Map, Value};
use serde_json_path::JsonPath;

use super::segments::{Segment, Written, split, unquoted};
use crate::arguments::{MOST_VALUES, count_values};
use crate::quote::shortened;

const MOST_NODES: usize = 2_000_000;
/// Of brackets in a path, and of the levels that `..` goes down.
const DEEPEST_PATH: usize = 8;
const DEEPEST_DESCENT: usize = 128;
/// A path may scan this many times the document, or a mebibyte if that is more.
const MOST_SCANS: usize = 32;

enum Selector<'a> {
    All,
    Name(&'a str),
    /// Goes by names or positions alone.
    ByPosition(JsonPath),
    /// `reads` is its text, if it looks only at members that it names there.
    Filter {
        test: JsonPath,
        reads: Option<String>,
    },
}

/// The values that `path` picks from the valid `json`, or a sentence that says why it cannot.
pub(super) fn pick<'a>(json: &'a str, path: &str) -> Result<Vec<&'a str>, String> {
    check_cost(path)?;
    JsonPath::parse(path).map_err(|error| {
        format!("`path` is not a JSONPath such as $.items[?@.id == 7].name: {}.", shortened(error))
    })?;
    let allowance = MOST_SCANS * json.len().max(1 << 20);
    Walk { root: trimmed(json), allowance }.follow(&split(&path[1..]).0)
}

/// Inside a filter the library does the walking, and each of these would multiply its work.
fn check_cost(path: &str) -> Result<(), String> {
    let (mut open, mut descents) = (Vec::new(), 0);
    for (at, byte) in unquoted(path) {
        match byte {
            b'[' | b'(' => open.push(byte),
            b']' | b')' => drop(open.pop()),
            b'.' if !open.is_empty() && path[at..].starts_with("..") => descents += 1,
            _ => {}
        }
        let is_inner_union = byte == b',' && open.len() > 1 && open.last() == Some(&b'[');
        if open.len() > DEEPEST_PATH || descents > 1 || is_inner_union {
            return Err(format!(
                "`path` may nest {DEEPEST_PATH} brackets deep. Its filters may use `..` once, and \
                 one selector between each pair of square brackets."
            ));
        }
    }
    Ok(())
}

struct Walk<'a> {
    root: &'a str,
    /// How many more bytes may be scanned.
    allowance: usize,
}

impl<'a> Walk<'a> {
    fn follow(&mut self, segments: &[Segment<'_>]) -> Result<Vec<&'a str>, String> {
        let mut nodes = vec![self.root];
        for Segment { descends, selectors } in segments {
            let selectors: Vec<_> =
                selectors.iter().map(|it| self.selector(it)).collect::<Result<_, _>>()?;
            let mut found = Vec::new();
            for node in nodes {
                self.visit(node, &selectors, descends.then_some(0), &mut found)?;
            }
            nodes = found;
        }
        Ok(nodes)
    }

    /// `descent` is how far `..` has gone down.
    fn visit(
        &mut self,
        node: &'a str,
        selectors: &[Selector<'_>],
        descent: Option<usize>,
        found: &mut Vec<&'a str>,
    ) -> Result<(), String> {
        if !node.starts_with(['[', '{']) {
            return Ok(());
        }
        for selector in selectors {
            let left = self.allowance.checked_sub(node.len());
            self.allowance =
                left.filter(|_| descent < Some(DEEPEST_DESCENT)).ok_or_else(too_wide)?;
            selector.select(node, found)?;
            if found.len() > MOST_NODES {
                return Err(too_wide());
            }
        }
        let Some(depth) = descent else { return Ok(()) };
        children(node)
            .try_for_each(|child| self.visit(child.value, selectors, Some(depth + 1), found))
    }

    fn selector<'s>(&mut self, written: &Written<'s>) -> Result<Selector<'s>, String> {
        let parse =
            |text: &str| JsonPath::parse(&format!("$[{text}]")).map_err(|_| unsupported_root());
        Ok(match *written {
            Written::Shorthand(name) => Selector::Name(name),
            Written::Bracketed("*") => Selector::All,
            Written::Bracketed(filter) if filter.starts_with('?') => {
                let filter = self.without_root(filter)?;
                let names_member = |at: usize| {
                    matches!(
                        filter.as_bytes()[at + 1..],
                        [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]
                    )
                };
                let is_narrow =
                    unquoted(&filter).all(|(at, byte)| byte != b'@' || names_member(at));
                Selector::Filter { test: parse(&filter)?, reads: is_narrow.then_some(filter) }
            }
            Written::Bracketed(other) => Selector::ByPosition(parse(other)?),
        })
    }

    /// `filter` with the value itself in place of each query from the root, since the library is
    /// shown only one item.
    fn without_root(&mut self, mut filter: &str) -> Result<String, String> {
        let mut written = String::new();
        while let Some((at, _)) = unquoted(filter).find(|(_, byte)| *byte == b'$') {
            let (segments, rest) = split(&filter[at + 1..]);
            match self.follow(&segments)?[..] {
                [value] if !value.starts_with(['[', '{']) => written.extend([&filter[..at], value]),
                _ => return Err(unsupported_root()),
            }
            filter = rest;
        }
        Ok(written + filter)
    }
}

impl Selector<'_> {
    fn select<'a>(&self, node: &'a str, found: &mut Vec<&'a str>) -> Result<(), String> {
        match self {
            Self::All => found.extend(children(node).take(MOST_NODES + 1).map(|child| child.value)),
            Self::Name(name) => {
                let is_it =
                    |child: &Child<'_>| !child.key.is_empty() && decoded(child.key) == *name;
                found.extend(children(node).find(is_it).map(|child| child.value));
            }
            Self::ByPosition(selector) => {
                let all = Vec::from_iter(children(node).take(MOST_VALUES + 1));
                if all.len() > MOST_VALUES {
                    return Err(too_wide());
                }
                let positions: Value = match node.starts_with('[') {
                    true => (0..all.len()).collect(),
                    false => all.iter().map(|child| decoded(child.key)).zip(0_usize..).collect(),
                };
                let chosen = selector.query(&positions).into_iter().filter_map(Value::as_u64);
                found.extend(chosen.map(|position| all[position as usize].value));
            }
            Self::Filter { test, reads } => {
                for child in children(node) {
                    let item = Value::Array(vec![tree(child.value, reads.as_deref())?]);
                    if !test.query(&item).is_empty() && found.len() <= MOST_NODES {
                        found.push(child.value);
                    }
                }
            }
        }
        Ok(())
    }
}

/// `json` as a tree, with only the members whose names are in `reads`, if that is given.
fn tree(json: &str, reads: Option<&str>) -> Result<Value, String> {
    let Some(reads) = reads else {
        if json.len() > MOST_VALUES && count_values(json) > MOST_VALUES {
            return Err(too_wide());
        }
        return serde_json::from_str(json).map_err(|_| too_wide());
    };
    let mut members = Map::new();
    for child in children(json).take_while(|child| !child.key.is_empty()) {
        let name = decoded(child.key);
        if reads.contains(&*name) {
            members.insert(name.into_owned(), tree(child.value, None)?);
        }
    }
    Ok(members.into())
}

/// The text of a JSON string.
pub(super) fn decoded(quoted: &str) -> Cow<'_, str> {
    let inside = &quoted[1..quoted.len() - 1];
    match inside.contains('\\') {
        true => serde_json::from_str(quoted).map_or(inside.into(), Cow::Owned),
        false => inside.into(),
    }
}

fn too_wide() -> String {
    format!(
        "`path` goes through too much of this reply. It may pick {MOST_NODES} values, and a filter \
         or an index may look at {MOST_VALUES}. Name the list, and use `offset` or `find`."
    )
}

fn unsupported_root() -> String {
    "Inside a filter, `$` must lead to one string, number, boolean or null that is compared."
        .to_owned()
}
