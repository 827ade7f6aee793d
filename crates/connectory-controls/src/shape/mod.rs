//! A reply as an agent gets it: secrets masked, then fields selected, then cut to size.
//!
//! Masking comes first, because a secret that has been cut in two can no longer be recognised.

mod cut;
mod echo;
mod mask;
mod select;
#[cfg(test)]
pub mod tests;
mod tokens;

use connectory_toolkit::{Content, Reply, ToolError};

pub use mask::Mask;
use mask::Masks;
pub use select::Selection;

/// What each item after the first costs in its envelope, so that empty ones fill the limit too.
const ITEM_BYTES: usize = r#",{"type":"text","text":""}"#.len();

/// Whether an item of a reply is all there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Whole,
    Prefix,
}

/// Shapes `reply` so that its content takes at most `max_bytes` in all.
pub fn shape(
    mut reply: Reply,
    select: Option<&Selection>,
    max_bytes: usize,
    masks: &[&Mask],
) -> Reply {
    let masks = Masks(masks);
    masks.members(&mut reply.notes);
    if let Some(question) = &mut reply.question {
        masks.members(&mut question.requests);
    }
    let is_json = |item: &Content| matches!(item, Content::Json(_));
    // A remote tool's text may be a mere sentence, with the fields in its structured result.
    if select.is_some()
        && !reply.content.iter().any(is_json)
        && let Some(json) = reply.structured.take()
    {
        reply.content.insert(0, Content::Json(json));
    }
    let has_json = select.is_some() && reply.content.iter().any(is_json);
    let last = reply.content.len().saturating_sub(1);
    let is_incomplete = std::mem::take(&mut reply.incomplete);
    let mut is_cut = is_incomplete;
    let mut room = max_bytes;
    let mut index = 0;
    reply.content.retain_mut(|item| {
        let extent = if is_incomplete && index == last { Extent::Prefix } else { Extent::Whole };
        index += 1;
        let Some(left) = room.checked_sub(if index > 1 { ITEM_BYTES } else { 0 }) else {
            is_cut = true;
            return false;
        };
        room = left;
        masks.content(item, extent);
        if let Some(remark) = select.and_then(|selection| narrow(item, extent, selection))
            // Beside JSON, text is not what `select` was meant for.
            && (is_json(item) || !has_json)
        {
            reply.notes.insert("select".to_owned(), remark.into());
        }
        let mut taken = size(item);
        if taken > room || extent == Extent::Prefix {
            is_cut = true;
            *item = cut::cut(item, extent, room, max_bytes);
            taken = size(item);
            if taken == 0 && index > 1 {
                return false;
            }
        }
        room -= taken;
        true
    });
    // It would show what `select` keeps back, and a program would take a part for the whole.
    if let Some(mut json) = reply.structured.take().filter(|_| select.is_none() && !is_cut) {
        masks.text(&mut json, Extent::Whole);
        is_cut = json.len() > max_bytes;
        reply.structured = (!is_cut).then_some(json);
    }
    if is_cut {
        let hint = format!(
            "The reply is over the limit of {max_bytes} bytes, and what does not fit is left out. \
             Ask for less, with a filter, a smaller page or fewer fields. A manager can set \
             `select` or raise `max_reply_bytes`."
        );
        reply.notes.insert("truncated".to_owned(), true.into());
        // A connector's own hint knows the action's arguments.
        reply.notes.entry("hint").or_insert(hint.into());
    }
    reply
}

pub fn mask_error(mut error: ToolError, masks: &[&Mask]) -> ToolError {
    for text in [&mut error.message].into_iter().chain(&mut error.url) {
        Masks(masks).text(text, Extent::Whole);
    }
    error
}

/// Gives a remark if the selection came to nothing.
fn narrow(item: &mut Content, extent: Extent, selection: &Selection) -> Option<&'static str> {
    // Remote MCP servers, and some others, send JSON as text.
    let (Content::Json(text) | Content::Text(text)) = item else { return None };
    match selection.apply(text, extent) {
        Some(selected) => {
            *item = Content::Json(selected.json);
            selected.missed_all.then_some(
                "No field of the reply matched this tool's `select`. A manager can correct it.",
            )
        }
        None if text.is_empty() => None,
        None => Some(
            "The reply is not a JSON object or array, so this tool's `select` was not applied.",
        ),
    }
}

fn size(item: &Content) -> usize {
    match item {
        Content::Json(text) | Content::Text(text) => text.len(),
        Content::Binary { bytes, .. } => bytes.len(),
        Content::Other(value) => value.to_string().len(),
    }
}
