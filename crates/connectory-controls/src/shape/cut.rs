//! Cutting JSON to size, so that what is left is valid, is of use, and does not pass for the whole.
//!
//! The largest lists lose their last items, and all that surrounds them stays. An item is cut
//! inside only if not even one fits.

use std::collections::VecDeque;

use connectory_json::{Child, Compact, children, whole_characters};
use connectory_toolkit::abridged;
use serde::Serialize;

/// Ends a string that has been cut.
pub(crate) const MARK: &str = "…[truncated]";
const LONGEST_PATH: usize = 200;
/// Each level scans its text again.
const MOST_LEVELS: usize = 24;
/// An object with more large members than this is a list of records under their ids.
pub(crate) const MOST_LARGE_MEMBERS: usize = 32;
/// A value that is given less room than this would show nothing.
const LEAST_SHARE: usize = 24;

/// One value of which only a part is shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Cut {
    /// A JSONPath.
    pub path: String,
    pub shown: usize,
    /// `None` if the value goes on past what was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
    pub unit: Unit,
    /// For a list: how many of its items fit, wherever a page of them starts.
    #[serde(skip)]
    pub page_size: Option<usize>,
    #[serde(skip)]
    pub bytes: usize,
}

impl Cut {
    /// For a number that has more digits than there is room for.
    pub(crate) fn of_number(digits: &str) -> Self {
        let (path, bytes) = ("$".to_owned(), digits.len());
        Self { path, shown: 0, total: Some(bytes), unit: Unit::Bytes, page_size: None, bytes }
    }

    /// Short enough for a note, however long the reply's keys are.
    pub(crate) fn abridged(self) -> Self {
        Self { path: abridged(&self.path, LONGEST_PATH), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unit {
    Items,
    Fields,
    Lines,
    Bytes,
}

/// `document` in at most `room` bytes, if there are four, and what was cut for that, largest first.
pub(crate) fn cut_json(document: &Compact, room: usize) -> (String, Vec<Cut>) {
    let mut cutter = Cutter { json: String::new(), path: "$".to_owned(), cuts: Vec::new() };
    cutter.value(Part { text: &document.json, unfinished: document.unfinished, level: 0 }, room);
    cutter.cuts.sort_by_key(|cut| std::cmp::Reverse(cut.bytes));
    (cutter.json, cutter.cuts)
}

/// The start of `text` in at most `room` bytes, in whole lines unless that wastes half of them.
pub(crate) fn cut_text(text: &str, is_whole: bool, room: usize) -> (&str, Cut) {
    let start = &text[..text.floor_char_boundary(room)];
    let (start, unit, size): (_, _, fn(&str) -> usize) = match start.rfind('\n') {
        Some(end) if end >= start.len() / 2 => {
            (&start[..=end], Unit::Lines, |it| it.lines().count())
        }
        _ => (start, Unit::Bytes, str::len),
    };
    let (path, total) = ("$".to_owned(), is_whole.then(|| size(text)));
    (start, Cut { path, shown: size(start), total, unit, page_size: None, bytes: text.len() })
}

/// The step of a JSONPath that leads to the member `key`, which is in quotes.
pub(crate) fn step_to(key: &str) -> String {
    let name = &key[1..key.len() - 1];
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain { format!(".{name}") } else { format!("[{key}]") }
}

#[derive(Clone, Copy)]
struct Part<'a> {
    text: &'a str,
    /// As [`Compact::unfinished`].
    unfinished: usize,
    level: usize,
}

impl<'a> Part<'a> {
    fn children(self) -> impl Iterator<Item = (Child<'a>, Part<'a>)> {
        let mut rest = self.text.len() - 1;
        children(self.text).map(move |child| {
            rest -= size(child);
            let unfinished = if rest == 0 { self.unfinished.saturating_sub(1) } else { 0 };
            (child, Part { text: child.value, unfinished, level: self.level + 1 })
        })
    }
}

/// A child's bytes, with the comma or bracket that follows it.
fn size(child: Child<'_>) -> usize {
    child.key.len() + usize::from(!child.key.is_empty()) + child.value.len() + 1
}

struct Cutter {
    json: String,
    path: String,
    cuts: Vec<Cut>,
}

impl Cutter {
    fn value(&mut self, part: Part<'_>, room: usize) {
        match part.text.as_bytes()[0] {
            _ if part.text.len() <= room && part.unfinished == 0 => self.json.push_str(part.text),
            b'[' => self.list(part, room),
            b'{' => match shares(part, room).filter(|_| part.level < MOST_LEVELS) {
                Some(shares) => self.record(part, &shares),
                None => self.list(part, room),
            },
            b'"' if room >= MARK.len() + 2 => {
                let inside = &part.text[1..part.text.len() - 1];
                let shown = whole_characters(inside, room - MARK.len() - 2);
                self.json.extend(["\"", &inside[..shown], MARK, "\""]);
                self.note(part, shown, inside.len(), Unit::Bytes);
            }
            _ => {
                self.json.push_str("null");
                self.note(part, 0, part.text.len(), Unit::Bytes);
            }
        }
    }

    /// Keeps every member, each within its share.
    fn record(&mut self, part: Part<'_>, shares: &[usize]) {
        self.json.push('{');
        for (index, ((child, inner), share)) in part.children().zip(shares).enumerate() {
            self.json.extend([if index == 0 { "" } else { "," }, child.key, ":"]);
            self.inside(&step_to(child.key), inner, *share);
        }
        self.json.push('}');
    }

    /// Keeps the first items of an array, or the first members of an object.
    fn list(&mut self, part: Part<'_>, room: usize) {
        let is_array = part.text.starts_with('[');
        let (mut used, mut shown, mut total) = (1, 0, 0);
        let mut first_left_out = None;
        let mut pages = Pages::new(room);
        for (child, inner) in part.children() {
            total += 1;
            pages.add(size(child));
            if first_left_out.is_none() && inner.unfinished == 0 && used + size(child) <= room {
                (used, shown) = (used + size(child), shown + 1);
            } else {
                first_left_out.get_or_insert(inner);
            }
        }
        self.json.push_str(&part.text[..used - usize::from(shown > 0)]);
        // A list that follows a small heading, as in `[{"page": 1}, [...]]`, is the real one.
        let is_worth_entering = |inner: &Part<'_>| {
            let follows_heading = inner.text.starts_with('[') && used < room / 4 && total == 2;
            (shown == 0 || follows_heading) && room > used + LEAST_SHARE && part.level < MOST_LEVELS
        };
        let entered = first_left_out.filter(|inner| is_array && is_worth_entering(inner));
        let is_paged = is_array && entered.is_none() && shown > 0;
        let page_size = is_paged.then(|| pages.safe_size.clamp(1, shown));
        if let Some(inner) = entered {
            self.json.push_str(if shown > 0 { "," } else { "" });
            self.inside(&format!("[{shown}]"), inner, room - used - 1);
            shown += 1;
        }
        self.json.push(if is_array { ']' } else { '}' });
        if shown < total || part.unfinished > 0 {
            let unit = if is_array { Unit::Items } else { Unit::Fields };
            self.note(part, shown, total, unit).page_size = page_size;
        }
    }

    fn inside(&mut self, step: &str, part: Part<'_>, room: usize) {
        let above = self.path.len();
        self.path.push_str(step);
        self.value(part, room);
        self.path.truncate(above);
    }

    fn note(&mut self, part: Part<'_>, shown: usize, total: usize, unit: Unit) -> &mut Cut {
        let (path, total) = (self.path.clone(), (part.unfinished == 0).then_some(total));
        self.cuts.push(Cut { path, shown, total, unit, page_size: None, bytes: part.text.len() });
        self.cuts.last_mut().expect("one was just added")
    }
}

struct Claim {
    member: usize,
    bytes: usize,
    is_container: bool,
}

/// The room for each member's value, with the small ones whole and the large ones alike. `None` if
/// the object has too many members for each to show something.
fn shares(object: Part<'_>, room: usize) -> Option<Vec<usize>> {
    let mut left = room.checked_sub(1)?;
    let mut claims = Vec::new();
    for (member, (child, part)) in object.children().enumerate() {
        left = left.checked_sub(size(child) - child.value.len())?;
        // What is unfinished grows by its mark.
        let bytes = part.text.len() + if part.unfinished > 0 { LEAST_SHARE * 2 } else { 0 };
        claims.push(Claim { member, bytes, is_container: part.text.starts_with(['[', '{']) });
    }
    // A cursor or a link is of use only whole, so the lists give way first if they can.
    let scalars: usize = claims.iter().filter(|it| !it.is_container).map(|it| it.bytes).sum();
    let spares_scalars = scalars <= left / 4 * 3;
    claims.sort_by_key(|claim| (spares_scalars && claim.is_container, claim.bytes));
    let mut shares = vec![0; claims.len()];
    for (done, claim) in claims.iter().enumerate() {
        let waiting = claims.len() - done;
        let fair = if spares_scalars && !claim.is_container { claim.bytes } else { left / waiting };
        if claim.bytes > fair && (fair < LEAST_SHARE || waiting > MOST_LARGE_MEMBERS) {
            return None;
        }
        shares[claim.member] = claim.bytes.min(fair);
        left -= shares[claim.member];
    }
    Some(shares)
}

/// Finds the most items that fit from wherever a page starts.
struct Pages {
    room: usize,
    latest: VecDeque<usize>,
    bytes: usize,
    safe_size: usize,
}

impl Pages {
    fn new(room: usize) -> Self {
        // Items on later pages may be a little longer, if only in their ids.
        let room = room - room.div_ceil(10);
        Self { room, latest: VecDeque::new(), bytes: 0, safe_size: usize::MAX }
    }

    fn add(&mut self, size: usize) {
        self.latest.push_back(size);
        self.bytes += size;
        while self.bytes > self.room {
            self.bytes -= self.latest.pop_front().unwrap_or_default();
            self.safe_size = self.safe_size.min(self.latest.len());
        }
    }
}
