//! The part of a kept reply that an agent asks for with `read_reply`.
//!
//! Every result says where to go on, and going on returns each item or line once. JSON is read as
//! text and never as one tree, so its values come back exactly as they were written. Plain text is
//! read as it streams past, so a log of any size takes no more memory than the result.

mod items;
mod lines;
mod outline;
mod path;
mod segments;
#[cfg(test)]
mod tests;

use connectory_toolkit::{Content, Reply};
pub use items::read_items;
pub use lines::LineReader;
pub use outline::outline;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// What `read_reply` takes beside the handle.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Query {
    pub path: Option<String>,
    pub fields: Vec<String>,
    pub find: Option<String>,
    pub offset: usize,
    pub limit: Option<usize>,
    /// In bytes, within a line or string that is too long for one result.
    pub start: usize,
}

/// Where the next result begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
struct Next {
    offset: usize,
    #[serde(skip_serializing_if = "is_zero")]
    start: usize,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Query {
    /// The text to look for. Some clients send an empty string for an argument that they omit.
    fn sought(&self) -> Option<&str> {
        self.find.as_deref().filter(|text| !text.is_empty())
    }

    fn path(&self) -> Option<&str> {
        self.path.as_deref().map(str::trim).filter(|path| !path.is_empty())
    }

    pub fn needs_json(&self) -> bool {
        self.path().is_some() || !self.fields.is_empty()
    }
}

/// `total` counts all the items or lines, whatever was sought in them.
fn result(content: Content, shown: usize, total: usize, next: Option<Next>) -> Reply {
    let mut notes =
        Map::from_iter([("shown".into(), shown.into()), ("total".into(), total.into())]);
    if let Some(next) = next {
        let next = json!(next);
        let hint = format!("There is more. To go on, repeat this call with {next}.");
        notes.extend([("next".to_owned(), next), ("hint".to_owned(), Value::from(hint))]);
    }
    Reply { notes, ..Reply::of(content) }
}
