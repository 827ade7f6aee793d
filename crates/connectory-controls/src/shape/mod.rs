//! A reply as an agent gets it: secrets masked, then fields selected, then cut to size.
//!
//! Masking comes first, because a secret that has been cut in two can no longer be recognised.

mod cut;
mod echo;
mod mask;
mod notes;
mod select;
#[cfg(test)]
pub(crate) mod tests;

use connectory_json::{compact, opens_container};
use connectory_toolkit::{Content, Reply, ToolError};
use cut::cut_text;
pub(crate) use cut::{Cut, MARK, MOST_LARGE_MEMBERS, cut_json, step_to};
pub use mask::Mask;
use mask::Masks;
pub use mask::StreamMask;
pub use notes::{Kept, tell_of_kept};
pub use select::{SelectError, Selection};

/// What each item after the first costs in its envelope, so that empty ones fill the limit too.
const ITEM_BYTES: usize = r#",{"type":"text","text":""}"#.len();

/// Whether an item of a reply is all there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Whole,
    Prefix,
}

impl Extent {
    fn of(reply: &Reply, index: usize) -> Self {
        let is_last = index + 1 == reply.content.len();
        if reply.incomplete && is_last { Self::Prefix } else { Self::Whole }
    }
}

/// Shapes `reply` so that its content takes at most `max_bytes` in all.
pub fn shape(reply: Reply, select: Option<&Selection>, max_bytes: usize, masks: &[&Mask]) -> Reply {
    fit(screen(reply, select, masks), max_bytes)
}

/// All of `reply` that an agent may see: without its secrets, and with only the selected fields.
pub fn screen(mut reply: Reply, select: Option<&Selection>, masks: &[&Mask]) -> Reply {
    let masks = Masks(masks);
    masks.members(&mut reply.notes);
    if let Some(question) = &mut reply.question {
        masks.members(&mut question.requests);
    }
    let is_json = |item: &Content| matches!(item, Content::Json(_));
    match (select, reply.structured.take()) {
        // A remote tool's text may be a mere sentence, with the fields in its structured result.
        (Some(_), Some(json)) if !reply.content.iter().any(is_json) => {
            reply.content.insert(0, Content::Json(json));
            if !reply.annotations.is_empty() {
                reply.annotations.insert(0, serde_json::Value::Null);
            }
        }
        (None, Some(mut json)) => {
            masks.text(&mut json, Extent::Whole);
            reply.structured = Some(json);
        }
        // It would show what `select` keeps back.
        _ => {}
    }
    let has_json = select.is_some() && reply.content.iter().any(is_json);
    for index in 0..reply.content.len() {
        let extent = Extent::of(&reply, index);
        let item = &mut reply.content[index];
        masks.content(item, extent);
        if let Some(remark) = select.and_then(|selection| narrow(item, extent, selection))
            // Beside JSON, text is not what `select` was meant for.
            && (is_json(item) || !has_json)
        {
            reply.notes.insert("select".to_owned(), remark.into());
        }
    }
    reply
}

/// Whether [`fit`] would leave all of `reply` as it is.
pub fn fits(reply: &Reply, max_bytes: usize) -> bool {
    let content: usize = reply.content.iter().map(|item| ITEM_BYTES + size(item)).sum();
    !reply.incomplete
        && content <= notes::room_beside(&reply.notes, max_bytes) + ITEM_BYTES
        && reply.structured.as_ref().is_none_or(|json| json.len() <= max_bytes)
}

/// Cuts a screened reply to `max_bytes`, and says so in its notes.
pub fn fit(mut reply: Reply, max_bytes: usize) -> Reply {
    let mut room = notes::bound(&mut reply.notes, max_bytes);
    let mut is_cut = reply.incomplete;
    let mut cuts = Vec::new();
    let mut shown = 0;
    while shown < reply.content.len() {
        let Some(left) = room.checked_sub(if shown > 0 { ITEM_BYTES } else { 0 }) else { break };
        let extent = Extent::of(&reply, shown);
        let item = &mut reply.content[shown];
        if size(item) > left || extent == Extent::Prefix {
            let (start, its_cuts) = cut(item, extent, left, max_bytes);
            // Without its whitespace, JSON may fit whole.
            is_cut |= !its_cuts.is_empty() || !matches!(start, Content::Json(_));
            if shown > 0 && size(&start) == 0 {
                break;
            }
            *item = start;
            cuts.extend(its_cuts);
        }
        room = left - size(item);
        shown += 1;
    }
    is_cut |= shown < reply.content.len();
    reply.content.truncate(shown);
    is_cut |= reply.structured.as_ref().is_some_and(|json| json.len() > max_bytes);
    if is_cut {
        // A program would take a part for the whole.
        reply.structured = None;
        let is_all_read = !std::mem::take(&mut reply.incomplete);
        notes::tell_of_cut(&mut reply.notes, cuts, is_all_read, max_bytes);
    }
    reply
}

/// What stands for `item` in `room` bytes, which is what is left of `max_bytes`.
fn cut(item: &Content, extent: Extent, room: usize, max_bytes: usize) -> (Content, Vec<Cut>) {
    let kind = match item {
        Content::Json(text) | Content::Text(text) => {
            let is_json = matches!(item, Content::Json(_)) || opens_container(text);
            let document = (is_json && room >= "null".len()).then(|| compact(text)).flatten();
            // JSON that stops short though all of it was read is no JSON.
            let document = document.filter(|it| extent == Extent::Prefix || it.unfinished == 0);
            let Some(document) = document else {
                let (start, cut) = cut_text(text, extent == Extent::Whole, room);
                return (Content::Text(start.to_owned()), vec![cut]);
            };
            let (json, cuts) = cut_json(&document, room);
            return (Content::Json(json), cuts);
        }
        Content::Binary { media_type, .. } => format!("{media_type} content"),
        Content::Other(value) => format!("a {} item", value["type"]),
    };
    let more = if extent == Extent::Prefix { "more than " } else { "" };
    let mut notice = format!(
        "The reply has {kind} of {more}{} bytes, which is left out because it does not fit in \
         {max_bytes} bytes. A manager can set `keep_replies` or raise `max_reply_bytes`.",
        size(item)
    );
    notice.truncate(notice.floor_char_boundary(room));
    (Content::Text(notice), Vec::new())
}

/// Masks the error's secrets, and only then cuts it to the length that its maker asked for.
pub fn mask_error(mut error: ToolError, masks: &[&Mask]) -> ToolError {
    let longest = error.longest_message.take().map_or(usize::MAX, |bytes| bytes as usize);
    // So long a message may end where reading the upstream's reply stopped.
    let extent = if error.message.len() / 8 > longest { Extent::Prefix } else { Extent::Whole };
    Masks(masks).text(&mut error.message, extent);
    if error.message.len() > longest {
        error.message.truncate(error.message.floor_char_boundary(longest));
        error.message += "… (truncated)";
    }
    if let Some(url) = &mut error.url {
        Masks(masks).text(url, Extent::Whole);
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
