//! A page of the items of a JSON reply.

use std::borrow::Cow;

use connectory_json::{Token, Tokens, children, compact, trimmed, whole_characters};
use connectory_toolkit::{Content, Reply, ToolError};
use memchr::memmem::Finder;
use serde_json::json;

use super::outline::main_list;
use super::path::{decoded, pick};
use super::{Next, Query, result};
use crate::shape::{Cut, Selection, cut_json};

/// What `query` asks of the valid `json`, in at most `room` bytes.
pub fn read_items(json: &str, query: &Query, room: usize) -> Result<Reply, ToolError> {
    let json = trimmed(json);
    let selection = (!query.fields.is_empty()).then(|| Selection::new(&query.fields)).transpose();
    let selection = selection.map_err(|error| {
        ToolError::invalid_arguments(error.to_string().replace("`select`", "`fields`"))
    })?;
    let mut page = Page::new(query, room);
    if let Some(path) = query.path() {
        page.selection = selection.as_ref();
        page.fill(pick(json, path).map_err(ToolError::invalid_arguments)?.into_iter());
        return Ok(page.into_reply(("", "")));
    }
    // Without a path, `fields` start at the top, as those of `select` do.
    let is_list = json.starts_with('[');
    page.selection = selection.as_ref().filter(|_| is_list);
    let selected = selection.as_ref().filter(|_| !is_list).map(|it| page.selected(it, json));
    let json = selected.as_deref().unwrap_or(json);
    let Some((path, list)) = main_list(json).filter(|(_, list)| list.len() >= json.len() / 4)
    else {
        page.fill([json].into_iter());
        return Ok(page.into_reply(("", "")));
    };
    let start = list.as_ptr().addr() - json.as_ptr().addr();
    let around = (&json[..start], &json[start + list.len()..]);
    let is_shown_in_place =
        query.sought().is_none() && list.starts_with('[') && json.len() - list.len() <= room / 2;
    let around = if is_shown_in_place { around } else { ("", "") };
    page.room -= around.0.len() + around.1.len();
    page.fill(children(list).map(|item| match item.key {
        "" => Cow::from(item.value),
        key => format!("{{{key}:{}}}", item.value).into(),
    }));
    let mut reply = page.into_reply(around);
    reply.notes.insert("list".to_owned(), path.into());
    Ok(reply)
}

struct Page<'a> {
    query: &'a Query,
    selection: Option<&'a Selection>,
    room: usize,
    /// The list, without its closing bracket.
    json: String,
    shown: usize,
    total: usize,
    next: Option<Next>,
    cuts: Vec<Cut>,
    /// Whether `fields` matched anything, once they have been applied.
    has_matched: Option<bool>,
}

impl<'a> Page<'a> {
    fn new(query: &'a Query, room: usize) -> Self {
        let (json, cuts) = ("[".to_owned(), Vec::new());
        Self {
            query,
            selection: None,
            room,
            json,
            shown: 0,
            total: 0,
            next: None,
            cuts,
            has_matched: None,
        }
    }

    fn fill(&mut self, items: impl Iterator<Item = impl AsRef<str>>) {
        let sought = self.query.sought().map(Finder::new);
        for (offset, item) in items.enumerate() {
            let item = item.as_ref();
            self.total += 1;
            if offset >= self.query.offset
                && self.next.is_none()
                && sought.as_ref().is_none_or(|sought| contains(item, sought))
            {
                self.next = self.add(offset, item);
            }
        }
    }

    /// Says where to go on, unless all of `item` has been added.
    fn add(&mut self, offset: usize, item: &str) -> Option<Next> {
        if self.query.limit == Some(self.shown) || !self.cuts.is_empty() {
            return Some(Next { offset, start: 0 });
        }
        let mut item =
            self.selection.map_or(item.into(), |selection| self.selected(selection, item));
        let mut skipped = 0;
        if offset == self.query.offset && self.query.start > 0 && item.starts_with('"') {
            skipped = whole_characters(&item[1..item.len() - 1], self.query.start);
            item = format!("\"{}", &item[1 + skipped..]).into();
        }
        let (before, after) = match self.query.sought() {
            Some(_) => (format!(r#"{{"offset":{offset},"item":"#), "}"),
            None => (String::new(), ""),
        };
        let separator = if self.shown == 0 { "" } else { "," };
        let taken = self.json.len() + separator.len() + before.len() + after.len() + 1;
        let room = self.room.saturating_sub(taken);
        let mut next = None;
        match compact(&item) {
            Some(whole) if whole.json.len() <= room => item = whole.json.into(),
            Some(whole) if self.shown == 0 => {
                let start;
                (start, self.cuts) = cut_json(&whole, room);
                let read = self.cuts.first().map_or(0, |cut| cut.shown);
                next = (item.starts_with('"') && read > 0)
                    .then_some(Next { offset, start: skipped + read });
                item = start.into();
            }
            None if item.len() <= room => {}
            None if self.shown == 0 => {
                self.cuts.push(Cut::of_number(&item));
                item = "null".into();
            }
            _ => return Some(Next { offset, start: 0 }),
        }
        self.json.extend([separator, &before, &item, after]);
        self.shown += 1;
        next
    }

    fn selected<'v>(&mut self, selection: &Selection, json: &'v str) -> Cow<'v, str> {
        let Some(selected) = selection.of_document(json) else { return json.into() };
        *self.has_matched.get_or_insert(false) |= !selected.missed_all;
        selected.json.into()
    }

    fn into_reply(self, (before, after): (&str, &str)) -> Reply {
        let json = [before, &self.json, "]", after].concat();
        let mut reply = result(Content::Json(json), self.shown, self.total, self.next);
        if !self.cuts.is_empty() {
            let cuts = Vec::from_iter(self.cuts.into_iter().take(3).map(Cut::abridged));
            reply.notes.extend([("truncated".into(), true.into()), ("cut".into(), json!(cuts))]);
            if self.next.is_none_or(|next| next.start == 0) {
                let said = "The item is too large to show whole, and `cut` gives paths within it. \
                            Pick a part with `path`, ending in [*] for the items of a list.";
                reply.notes.insert("item".to_owned(), said.into());
            }
        }
        if self.has_matched == Some(false) {
            let said = "Nothing matched `fields`. They start at each value that `path` picks, or \
                        without one at the top of the reply.";
            reply.notes.insert("fields".to_owned(), said.into());
        }
        reply
    }
}

/// Whether the text is in `item` as it is written, or in one of its strings once that is decoded.
fn contains(item: &str, sought: &Finder<'_>) -> bool {
    if sought.find(item.as_bytes()).is_some() {
        return true;
    }
    let mut tokens = Tokens::new(item);
    let has_escapes = memchr::memchr(b'\\', item.as_bytes()).is_some();
    while has_escapes && tokens.read().is_ok_and(|token| token != Token::End) {
        let token = &item[tokens.start..tokens.end];
        if token.len() > 1
            && token.starts_with('"')
            && token.ends_with('"')
            && sought.find(decoded(token).as_bytes()).is_some()
        {
            return true;
        }
    }
    false
}
