//! Results that fit the reply limit by themselves: whole items are left out, and they say so.

use connectory_toolkit::{Content, Reply, ToolError};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The reply limit unless a caller sets another.
pub(crate) const DEFAULT_REPLY_LIMIT: usize = 64 * 1024;

/// The fullest of `render(0..=most)` that is within `limit` bytes.
pub(crate) fn fit(
    limit: usize,
    most: usize,
    render: impl Fn(usize) -> Value,
) -> Result<Reply, ToolError> {
    let within = |count| {
        let result = render(count);
        let json = result.to_string();
        (json.len() <= limit).then(|| reply(&result, json))
    };
    if let Some(whole) = within(most) {
        return Ok(whole);
    }
    let (mut best, mut low, mut high) = (None, 0, most);
    while low < high {
        // Climbing from below keeps each trial near the limit, however long the list is.
        let count = low.midpoint(high).min(low * 4);
        match within(count) {
            Some(reply) => (best, low) = (Some(reply), count + 1),
            None => high = count,
        }
    }
    best.ok_or_else(|| {
        ToolError::upstream(format!(
            "Even an outline of the result is over the reply limit of {limit} bytes. Ask for \
             less, or have `max_reply_bytes` raised."
        ))
    })
}

/// The caveats are repeated as notes, which outlast any selection of the result's fields.
fn reply(result: &Value, json: String) -> Reply {
    let caveats = ["truncated", "partial", "warning"].into_iter().filter_map(|name| {
        let caveat = result.get(name).filter(|caveat| **caveat != false)?;
        Some((name.to_owned(), caveat.clone()))
    });
    Reply { notes: caveats.collect(), ..Reply::of(Content::Json(json)) }
}

/// An object without its null members.
pub(crate) fn compact(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// The values at these JSON pointers, each under the first of its segments that is not
/// `properties`.
pub(crate) fn project(item: &Value, pointers: &[&str]) -> Value {
    let members = pointers.iter().filter_map(|pointer| {
        let name = pointer.split('/').skip(1).find(|name| *name != "properties")?;
        let value = item.pointer(pointer).filter(|value| !value.is_null() && *value != "")?;
        Some((name.to_owned(), value.clone()))
    });
    members.collect::<Map<_, _>>().into()
}

/// One page of an ARM list. Its link says that there is more, and is never followed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page {
    pub(crate) value: Vec<Value>,
    next_link: Option<String>,
}

/// How to present a page.
pub(crate) struct Listing<'a> {
    /// The member of the result that holds the items.
    pub(crate) name: &'a str,
    pub(crate) fields: &'a [&'a str],
    pub(crate) top: Option<usize>,
    /// An object of facts that precede the items.
    pub(crate) preface: Value,
}

impl Listing<'_> {
    pub(crate) fn of(&self, page: &Page, limit: usize) -> Result<Reply, ToolError> {
        let wanted = page.value.iter().take(self.top.unwrap_or(usize::MAX));
        let items: Vec<Value> = wanted.map(|item| project(item, self.fields)).collect();
        let has_link = page.next_link.as_ref().is_some_and(|link| !link.is_empty());
        fit(limit, items.len(), |count| {
            let mut result = compact(self.preface.clone());
            result["count"] = json!(count);
            result["truncated"] = json!(has_link || count < page.value.len());
            result[self.name] = json!(items[..count]);
            result
        })
    }
}
