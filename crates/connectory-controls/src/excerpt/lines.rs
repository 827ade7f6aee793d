//! A page of the lines of a text, which is fed in pieces and never held whole.

use connectory_toolkit::{Content, Reply};
use memchr::memmem::Finder;
use serde_json::json;

use super::{Next, Query, result};
use crate::shape::MARK;

/// How much of a line that was found is shown, and how much of that comes before the match.
const LONGEST_FOUND: usize = 1000;
const LEAD_BYTES: usize = 200;
/// The most that a character takes in UTF-8.
const CHARACTER_BYTES: usize = 4;

pub struct LineReader {
    query: Query,
    sought: Option<Finder<'static>>,
    room: usize,
    /// The text so far or, when something is sought, the inside of a JSON list.
    page: String,
    shown: usize,
    next: Option<Next>,
    /// The position of the line that is arriving.
    offset: usize,
    line: Line,
}

#[derive(Default)]
struct Line {
    length: usize,
    /// As much of it as may be shown or matched, from its byte `start` on.
    window: Vec<u8>,
    start: usize,
    is_found: bool,
}

impl LineReader {
    /// The result takes at most `room` bytes.
    pub fn new(query: Query, room: usize) -> Self {
        let sought = query.sought().map(|text| Finder::new(text).into_owned());
        let (page, line) = (String::new(), Line::default());
        Self { query, sought, room, page, shown: 0, next: None, offset: 0, line }
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let end = memchr::memchr(b'\n', bytes).map(|at| at + 1);
            let (piece, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
            if self.is_wanted() {
                self.take(piece);
            }
            self.line.length += piece.len();
            if end.is_some() {
                self.end_line();
            }
            bytes = rest;
        }
    }

    pub fn finish(mut self) -> Reply {
        if self.line.length > 0 {
            self.end_line();
        }
        let content = match self.sought {
            Some(_) => Content::Json(format!("[{}]", self.page)),
            None => Content::Text(self.page),
        };
        result(content, self.shown, self.offset, self.next)
    }

    fn is_wanted(&self) -> bool {
        self.offset >= self.query.offset && self.next.is_none()
    }

    fn take(&mut self, piece: &[u8]) {
        let line = &mut self.line;
        let skipped = if self.offset == self.query.offset { self.query.start } else { 0 };
        let piece = &piece[skipped.saturating_sub(line.length).min(piece.len())..];
        line.start = line.start.max(skipped);
        let longest = if self.sought.is_some() { LONGEST_FOUND } else { self.room };
        match self.sought.as_ref().filter(|_| !line.is_found) {
            Some(sought) => {
                line.window.extend_from_slice(piece);
                let found = sought.find(&line.window);
                line.is_found = found.is_some();
                // Whatever is left must still hold the start of a match that a later piece ends.
                let earliest =
                    found.unwrap_or(line.window.len().saturating_sub(sought.needle().len()));
                if earliest > LONGEST_FOUND / 2 {
                    line.start += line.window.drain(..earliest - LEAD_BYTES).count();
                }
            }
            None => {
                let room = (longest + CHARACTER_BYTES).saturating_sub(line.window.len());
                line.window.extend_from_slice(&piece[..piece.len().min(room)]);
            }
        }
    }

    fn end_line(&mut self) {
        if self.is_wanted() && (self.sought.is_none() || self.line.is_found) {
            self.next = match self.sought {
                _ if self.query.limit == Some(self.shown) => Some(self.here()),
                Some(_) => self.add_found(),
                None => self.add_line(),
            };
        }
        let mut window = std::mem::take(&mut self.line.window);
        window.clear();
        (self.offset, self.line) = (self.offset + 1, Line { window, ..Line::default() });
    }

    fn here(&self) -> Next {
        Next { offset: self.offset, start: 0 }
    }

    /// Says where to go on, unless all of the line has been added.
    fn add_line(&mut self) -> Option<Next> {
        let (text, read) = decode_within(&self.line.window, self.room - self.page.len());
        let start = self.line.start + read;
        let is_whole = start >= self.line.length;
        if !is_whole && self.shown > 0 {
            return Some(self.here());
        }
        self.page += &text;
        self.shown += 1;
        (!is_whole).then_some(Next { start, ..self.here() })
    }

    fn add_found(&mut self) -> Option<Next> {
        let mut longest = LONGEST_FOUND;
        loop {
            let (text, read) = decode_within(&self.line.window, longest);
            let mark = if self.line.start + read < self.line.length { MARK } else { "" };
            let text = text.trim_end_matches(['\r', '\n']).to_owned() + mark;
            let mut found = json!({ "line": self.offset + 1, "offset": self.offset, "text": text });
            if self.line.start > 0 && longest > 0 {
                found["start"] = self.line.start.into();
            }
            let found = format!("{}{found}", if self.shown == 0 { "" } else { "," });
            if self.page.len() + found.len() + "[]".len() <= self.room || longest == 0 {
                self.page += &found;
                self.shown += 1;
                return None;
            } else if self.shown > 0 {
                return Some(self.here());
            }
            longest /= 2;
        }
    }
}

/// The start of `bytes` as text of at most `room` bytes, and how many of `bytes` that is.
fn decode_within(bytes: &[u8], room: usize) -> (String, usize) {
    let (mut text, mut read) = (String::new(), 0);
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid();
        let fitting = valid.floor_char_boundary(room - text.len());
        text += &valid[..fitting];
        read += fitting;
        let stand_in = char::REPLACEMENT_CHARACTER;
        if fitting < valid.len()
            || chunk.invalid().is_empty()
            || text.len() + stand_in.len_utf8() > room
        {
            break;
        }
        text.push(stand_in);
        read += chunk.invalid().len();
    }
    (text, read)
}
