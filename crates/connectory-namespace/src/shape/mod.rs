//! A reply as an agent gets it: secrets masked, then fields selected, then cut to size.
//!
//! Masking comes first, because a secret that has been cut in two can no longer be recognised.

mod cut;
mod echo;
mod mask;
mod select;
#[cfg(test)]
pub(crate) mod tests;
mod tokens;

use connectory_toolkit::{Content, Reply, ToolError};
use serde_json::{Map, Value};

pub(crate) use mask::Mask;
use mask::Masks;
pub(crate) use select::Selection;

/// Whether an item of a reply is all there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Whole,
    Prefix,
}

/// Shapes `reply` so that its content takes at most `max_bytes` in all.
pub(crate) fn shape(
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
    let last = reply.content.len().saturating_sub(1);
    let is_incomplete = std::mem::take(&mut reply.incomplete);
    let mut is_cut = is_incomplete;
    let mut room = max_bytes;
    let mut index = 0;
    reply.content.retain_mut(|item| {
        let extent = if is_incomplete && index == last { Extent::Prefix } else { Extent::Whole };
        index += 1;
        masks.content(item, extent);
        if let Some(selection) = select {
            narrow(item, extent, selection, &mut reply.notes);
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
            "The reply was too large and only its start is shown; the limit is {max_bytes} bytes. \
             Ask for less, with a filter, a smaller page or fewer fields. A manager can set \
             `select` or raise `max_reply_bytes`."
        );
        reply.notes.insert("truncated".to_owned(), true.into());
        // A connector's own hint knows the action's arguments.
        reply.notes.entry("hint").or_insert(hint.into());
    }
    reply
}

pub(crate) fn mask_error(mut error: ToolError, masks: &[&Mask]) -> ToolError {
    for text in [&mut error.message].into_iter().chain(&mut error.url) {
        Masks(masks).text(text, Extent::Whole);
    }
    error
}

fn narrow(
    item: &mut Content,
    extent: Extent,
    selection: &Selection,
    notes: &mut Map<String, Value>,
) {
    // Remote MCP servers, and some others, send JSON as text.
    let (Content::Json(text) | Content::Text(text)) = item else { return };
    let remark = match selection.apply(text, extent) {
        Some(selected) => {
            *item = Content::Json(selected.json);
            if !selected.missed_all {
                return;
            }
            "No field of the reply matched this tool's `select`. A manager can correct it."
        }
        None if text.is_empty() => return,
        None => "The reply is not a JSON object or array, so this tool's `select` was not applied.",
    };
    notes.insert("select".to_owned(), remark.into());
}

fn size(item: &Content) -> usize {
    match item {
        Content::Json(text) | Content::Text(text) => text.len(),
        Content::Binary { bytes, .. } => bytes.len(),
        Content::Other(value) => value.to_string().len(),
    }
}
