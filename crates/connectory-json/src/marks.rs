//! The brackets, braces and commas of a text, which may arrive in pieces.

use crate::string::plain_length;

/// Where the last piece ended, with regard to strings.
#[derive(Clone, Copy, Debug, Default)]
pub enum Marks {
    #[default]
    Outside,
    InString,
    AfterBackslash,
}

impl Marks {
    /// The position of the next bracket, brace or comma from `at` on that is not in a string.
    pub fn find(&mut self, piece: &[u8], mut at: usize) -> Option<usize> {
        loop {
            match (*self, *piece.get(at)?) {
                (Self::Outside, b'[' | b']' | b'{' | b'}' | b',') => return Some(at),
                (Self::Outside, b'"') | (Self::AfterBackslash, _) => *self = Self::InString,
                (Self::Outside, _) => {}
                (Self::InString, _) => {
                    at += plain_length(&piece[at..]);
                    match piece.get(at)? {
                        b'"' => *self = Self::Outside,
                        b'\\' => *self = Self::AfterBackslash,
                        _ => {}
                    }
                }
            }
            at += 1;
        }
    }
}

pub fn nests_deeper_than(json: &str, limit: usize) -> bool {
    // Counting is several times faster than following strings, and settles most messages.
    if memchr::memchr2_iter(b'[', b'{', json.as_bytes()).nth(limit).is_none() {
        return false;
    }
    let (mut marks, mut depth, mut from) = (Marks::default(), 0_usize, 0);
    while let Some(at) = marks.find(json.as_bytes(), from) {
        match json.as_bytes()[at] {
            b'[' | b'{' if depth == limit => return true,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        from = at + 1;
    }
    false
}
