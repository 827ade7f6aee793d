//! Cutting an item of a reply to size, so that what is left is still of use.

use connectory_toolkit::Content;

use super::Extent;
use super::tokens::{Stop, Token, Tokens, opens_container};

/// What stands for `item` in `room` bytes, which is what is left of `max_bytes`.
pub(super) fn cut(item: &Content, extent: Extent, room: usize, max_bytes: usize) -> Content {
    let as_text = |text: &str| Content::Text(text[..text.floor_char_boundary(room)].to_owned());
    let left_out = |kind: &str| {
        let more = if extent == Extent::Prefix { "more than " } else { "" };
        as_text(&format!(
            "The reply has {kind} of {more}{} bytes, which is left out because it does not fit in \
             {max_bytes} bytes. A manager can raise `max_reply_bytes` on the connection.",
            super::size(item)
        ))
    };
    match item {
        Content::Text(text) if !opens_container(text) => as_text(text),
        Content::Json(text) | Content::Text(text) => {
            cut_json(text, room).map_or_else(|| as_text(text), Content::Json)
        }
        Content::Binary { media_type, .. } => left_out(&format!("{media_type} content")),
        Content::Other(value) => left_out(&format!("a {} item", value["type"])),
    }
}

/// An array or object that is open where the room runs out.
struct Level {
    closer: u8,
    /// Where its last whole element ends, or 0.
    whole: usize,
}

/// A start of `text` with its brackets closed. `None` if it is not JSON, or if no JSON fits.
fn cut_json(text: &str, room: usize) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}').trim_ascii_start();
    let head = &text[..text.floor_char_boundary(room)];
    let mut tokens = Tokens::new(head);
    let mut open: Vec<Level> = Vec::new();
    let mut end = 0;
    let in_string = loop {
        let token = match tokens.next() {
            Ok(Token::End) => {
                return text[end..].trim_ascii().is_empty().then(|| head[..end].to_owned());
            }
            Ok(Token::Key) => continue,
            Ok(token) => token,
            Err(Stop::Invalid) => return None,
            Err(stop) => break stop == Stop::ShortString,
        };
        let depth = match token {
            Token::Open(_) => open.len() + 1,
            Token::Close => open.len() - 1,
            _ => open.len(),
        };
        if tokens.end + depth > room {
            break token == Token::Scalar && head[tokens.start..].starts_with('"');
        }
        end = tokens.end;
        open.truncate(depth);
        match (token, open.last_mut()) {
            (Token::Open(closer), _) => open.push(Level { closer, whole: 0 }),
            (_, Some(parent)) => parent.whole = end,
            (_, None) => {}
        }
    };

    let mut json = if let Some(depth) = level_to_cut(&open, head.len()) {
        open.truncate(depth + 1);
        head[..open[depth].whole].to_owned()
    } else if in_string && let Some(limit) = (room - open.len()).checked_sub(tokens.start + 2) {
        let inside = tokens.start + 1;
        format!("{}\"", &head[..inside + whole_characters(&head[inside..], limit)])
    } else if end > 0 {
        head[..end].to_owned()
    } else {
        return (room >= "null".len()).then(|| "null".to_owned());
    };
    json.extend(open.iter().rev().map(|level| char::from(level.closer)));
    Some(json)
}

/// The outermost level that can end after a whole element without wasting most of the room.
/// An array is the better one, since its elements are usually the records that were asked for.
fn level_to_cut(open: &[Level], available: usize) -> Option<usize> {
    let array = open.iter().position(|level| level.closer == b']' && level.whole > available / 4);
    array.or_else(|| open.iter().position(|level| level.whole > available / 2))
}

/// The length of the longest start of a string's `inside` that splits no character or escape.
fn whole_characters(inside: &str, limit: usize) -> usize {
    let inside = &inside.as_bytes()[..inside.floor_char_boundary(limit)];
    let mut end = 0;
    while end < inside.len() {
        let length = match inside[end..] {
            // The first half of a surrogate pair.
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..]
                if inside.len() < end + 12 =>
            {
                break;
            }
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => 1,
        };
        if end + length > inside.len() {
            break;
        }
        end += length;
    }
    end
}
