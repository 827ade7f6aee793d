//! What follows a reply's content: the upstream's notes within a limit, and ours about a cut.

use connectory_toolkit::abridged;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::cut::{Cut, Unit};

/// Notes up to this size take none of the content's room, however small the limit.
const FREE_BYTES: usize = 1024;
const MOST_CUTS_NAMED: usize = 5;
const LONGEST_NAME: usize = 200;

/// Leaves out the largest notes until the rest take a quarter of `max_bytes`, and gives the room
/// that remains for the content. A part of a link or a cursor would be of no use.
pub(super) fn bound(notes: &mut Map<String, Value>, max_bytes: usize) -> usize {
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
    room_beside(notes, max_bytes)
}

pub(super) fn room_beside(notes: &Map<String, Value>, max_bytes: usize) -> usize {
    let taken = notes.iter().map(size).sum::<usize>().saturating_sub(FREE_BYTES);
    max_bytes - taken.min(max_bytes / 4)
}

fn size((name, note): (&String, &Value)) -> usize {
    name.len() + note.as_str().map_or_else(|| note.to_string().len(), str::len)
}

/// Says what was cut, largest first, and how to lose nothing.
pub(super) fn tell_of_cut(
    notes: &mut Map<String, Value>,
    cuts: Vec<Cut>,
    is_all_read: bool,
    max_bytes: usize,
) {
    let cuts = Vec::from_iter(cuts.into_iter().take(MOST_CUTS_NAMED).map(Cut::abridged));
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
        None => {
            hint += " A manager can set `select` or `keep_replies`, or raise `max_reply_bytes`.";
        }
    }
    notes.insert("hint".to_owned(), hint.into());
}

/// A part of a reply that has been kept whole.
#[derive(Debug, Serialize)]
pub struct Kept {
    pub handle: String,
    pub name: String,
    pub size: u64,
    #[serde(rename = "type")]
    pub media_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outline: Option<String>,
    #[serde(skip)]
    pub is_binary: bool,
}

/// Adds the handles to the notes of a reply that has been cut to size, with how to use the first.
pub fn tell_of_kept(notes: &mut Map<String, Value>, kept: &[Kept]) {
    let Some((first, others)) = kept.split_first() else { return };
    let mut arguments = json!({ "handle": first.handle });
    let hint = match notes.get("cut").map(|cuts| &cuts[0]) {
        _ if first.is_binary || !notes.contains_key("truncated") => {
            format!("The file is kept for an hour. Where a tool takes a file, give it {arguments}.")
        }
        cut => {
            let (mut shown, cut) = (String::new(), cut.unwrap_or(&Value::Null));
            let (path, unit) = (cut["path"].as_str().unwrap_or("$"), cut["unit"].as_str());
            if let (Some(unit), Some(total)) = (unit, cut.get("total")) {
                shown = format!(" It shows {} of {total} {unit}.", cut["shown"]);
            }
            match unit {
                Some("items") => {
                    arguments["path"] = format!("{path}[*]").into();
                    arguments["offset"] = cut["shown"].clone();
                }
                Some("lines" | "fields") => arguments["offset"] = cut["shown"].clone(),
                Some("bytes") if path != "$" => {
                    arguments["path"] = path.into();
                    arguments["start"] = cut["shown"].clone();
                }
                _ => {}
            }
            let hint = format!(
                "The reply is over the limit, and is kept for an hour.{shown} Before any \
                 next page, read on by calling `read_reply` with {arguments}, or search it there."
            );
            notes.insert("read_on".to_owned(), arguments);
            hint
        }
    };
    if let Value::Object(details) = json!(first) {
        notes.extend(details);
    }
    if !others.is_empty() {
        notes.insert("files".to_owned(), json!(others));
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
