//! Results that fit the reply limit by themselves: whole items are left out, and they say so.

use connectory_toolkit::{Reply, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// The reply limit unless a caller sets another.
pub(crate) const DEFAULT_REPLY_LIMIT: usize = 64 * 1024;

/// `render(count)` is a result with at most the first `count` items of each of `lists`. This is
/// the fullest one within `limit` bytes.
pub(crate) fn fit(
    limit: usize,
    lists: impl IntoIterator<Item = impl IntoIterator<Item = impl Serialize>>,
    render: impl Fn(usize) -> Value,
) -> Result<Reply, ToolError> {
    let within = |count| {
        let result = render(count);
        (size(&result) <= limit).then(|| reply(&result))
    };
    // What each further item of every list adds, with its comma.
    let mut steps: Vec<usize> = Vec::new();
    for (position, item) in lists.into_iter().flat_map(|list| list.into_iter().enumerate()) {
        steps.resize(steps.len().max(position + 1), 0);
        steps[position] += size(&item) + 1;
    }
    let taking = |mut room: usize| {
        steps.iter().map_while(|step| room.checked_sub(*step).map(|left| room = left)).count()
    };
    if taking(limit) == steps.len()
        && let Some(whole) = within(steps.len())
    {
        return Ok(whole);
    }
    // Counts gain digits as items are added, so the estimate may be an item or two over.
    let estimate = taking(limit.saturating_sub(size(&render(0))));
    (0..=estimate).rev().find_map(within).ok_or_else(|| {
        ToolError::upstream(format!(
            "Even an outline of the result is over the reply limit of {limit} bytes. Ask for \
             less, or have `max_reply_bytes` raised."
        ))
    })
}

fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// The caveats are repeated as notes, which outlast any selection of the result's fields.
pub(crate) fn reply(result: &Value) -> Reply {
    let caveats = ["truncated", "partial", "warning"].into_iter().filter_map(|name| {
        let caveat = result.get(name).filter(|caveat| **caveat != false)?;
        Some((name.to_owned(), caveat.clone()))
    });
    Reply { notes: caveats.collect(), ..Reply::json(result) }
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

impl Page {
    pub(crate) fn has_more(&self) -> bool {
        self.next_link.as_ref().is_some_and(|link| !link.is_empty())
    }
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
        fit(limit, [&items], |count| {
            let mut result = compact(self.preface.clone());
            result["count"] = json!(count);
            result["truncated"] = json!(page.has_more() || count < page.value.len());
            result[self.name] = json!(items[..count]);
            result
        })
    }
}
