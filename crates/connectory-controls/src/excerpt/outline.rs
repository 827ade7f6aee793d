//! What a JSON reply is made of, in few enough words to write a path from.

use connectory_json::{children, trimmed};
use connectory_toolkit::abridged;

use crate::shape::{MOST_LARGE_MEMBERS, step_to};

const LONGEST_OUTLINE: usize = 600;
const DEEPEST_LEVEL: usize = 4;

/// Such as `{items: [500 × {id, user: {login}}], next}`, for valid `json`.
pub fn outline(json: &str) -> String {
    let json = trimmed(json);
    let mut drawn = String::new();
    // As many levels as fit, since the outer names matter most.
    for levels in (1..=DEEPEST_LEVEL).rev() {
        drawn.clear();
        draw(json, levels, &mut drawn);
        if drawn.len() <= LONGEST_OUTLINE {
            break;
        }
    }
    abridged(&drawn, LONGEST_OUTLINE)
}

fn draw(json: &str, levels: usize, out: &mut String) {
    if json.starts_with('[') {
        let mut items = children(json);
        let first = items.next();
        *out += &format!("[{}", items.count() + usize::from(first.is_some()));
        if let Some(record) = first.filter(|first| first.value.starts_with('{')) {
            *out += " × ";
            draw(record.value, levels, out);
        }
        out.push(']');
    } else if levels == 0 {
        *out += "{…}";
    } else {
        out.push('{');
        for (index, member) in children(json).enumerate().take(LONGEST_OUTLINE) {
            out.extend([if index == 0 { "" } else { ", " }, &member.key[1..member.key.len() - 1]]);
            if member.value.starts_with(['[', '{']) && out.len() <= LONGEST_OUTLINE {
                *out += ": ";
                draw(member.value, levels - 1, out);
            }
        }
        out.push('}');
    }
}

/// The largest list that objects alone lead to, with its path. An object of many members, none of
/// them large, is a list of records under their ids.
pub(super) fn main_list(json: &str) -> Option<(String, &str)> {
    let (mut path, mut value) = ("$".to_owned(), json);
    for _ in 0..=2 * DEEPEST_LEVEL {
        if value.starts_with('[') {
            return Some((path, value));
        }
        let mut count = 0;
        let largest = children(value).inspect(|_| count += 1).max_by_key(|it| it.value.len())?;
        if count > MOST_LARGE_MEMBERS && largest.value.len() < value.len() / 4 {
            return Some((path, value));
        }
        path += &step_to(largest.key);
        value = largest.value;
    }
    None
}
