//! What follows a reply's content: the upstream's notes within a limit, and ours about a cut.

use connectory_toolkit::abridged;
use serde_json::{Map, Value, json};

use super::cut::{Cut, Unit};

/// Notes up to this size take none of the content's room, however small the limit.
const FREE_BYTES: usize = 1024;
const MOST_CUTS_NAMED: usize = 5;
const LONGEST_NAME: usize = 200;

/// Leaves out the largest notes until the rest take a quarter of `max_bytes`, and gives the room
/// that remains for the content. A part of a link or a cursor would be of no use.
pub(super) fn bound(notes: &mut Map<String, Value>, max_bytes: usize) -> usize {
    let size = |(name, note): (&String, &Value)| {
        name.len() + note.as_str().map_or_else(|| note.to_string().len(), str::len)
    };
    let mut total: usize = notes.iter().map(size).sum();
    let mut left_out = Vec::new();
    while total > FREE_BYTES.max(max_bytes / 4)
        && let Some((bytes, name)) = notes.iter().map(|note| (size(note), note.0.clone())).max()
    {
        notes.shift_remove(&name);
        total -= bytes;
        left_out.push(name);
    }
    if !left_out.is_empty() {
        let names = abridged(&left_out.join(", "), LONGEST_NAME);
        let said = format!("Too large for the limit of {max_bytes} bytes: {names}.");
        notes.insert("left_out".to_owned(), said.into());
    }
    max_bytes - total.saturating_sub(FREE_BYTES)
}

/// Says what was cut, largest first, and how to lose nothing.
pub(super) fn tell_of_cut(
    notes: &mut Map<String, Value>,
    mut cuts: Vec<Cut>,
    is_all_read: bool,
    max_bytes: usize,
) {
    cuts.truncate(MOST_CUTS_NAMED);
    cuts.iter_mut().for_each(|cut| cut.path = abridged(&cut.path, LONGEST_NAME));
    let mut hint = format!("The reply is over the limit of {max_bytes} bytes.");
    notes.insert("truncated".to_owned(), true.into());
    if let Some(Cut { path, shown, total, unit, .. }) = cuts.first() {
        let place = if path == "$" { String::new() } else { format!(" of {path}") };
        hint += &match total {
            Some(total) => format!(" It shows {shown} of {total} {}{place}.", unit.plural()),
            None => format!(" It shows the first {shown} {}{place}.", unit.plural()),
        };
        notes.insert("cut".to_owned(), json!(cuts));
    }
    if !is_all_read {
        hint += " Its end was not read, so whatever comes last is missing.";
    }
    match cuts.first().and_then(|cut| cut.page_size) {
        Some(size) => {
            notes.insert("page_size".to_owned(), size.into());
            hint += &format!(
                " Going on to the next page would skip the rest. Ask for less: with a page size \
                 of {size}, starting where this page starts, nothing is lost."
            );
        }
        None => hint += " Ask for less, with a filter, a smaller page or fewer fields.",
    }
    // A connector's own hint knows the action's arguments.
    match notes.get("hint").and_then(Value::as_str) {
        Some(own) => hint = format!("{hint} {own}"),
        None => hint += " A manager can set `select` or raise `max_reply_bytes`.",
    }
    notes.insert("hint".to_owned(), hint.into());
}

impl Unit {
    fn plural(self) -> &'static str {
        match self {
            Self::Items => "items",
            Self::Fields => "fields",
            Self::Lines => "lines",
            Self::Bytes => "bytes",
        }
    }
}
