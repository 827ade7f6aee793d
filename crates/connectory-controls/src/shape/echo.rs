//! Finding a secret in a text, in any mix of plain, percent, JSON and HTML spellings.
//!
//! Encoders differ in which characters they escape, so the spellings are not listed. The search
//! is for the start that no encoder touches, and the text is decoded from there.

use std::ops::Range;

use memchr::{memchr_iter, memchr3_iter, memmem};

/// No escape of one character is longer, even when applied twice.
pub(super) const LONGEST_ESCAPE: usize = 20;
/// A search for more than this takes far longer to set up.
const LONGEST_START: usize = 32;
/// How an escape character reads when escaped twice, once, or not at all. An escaped one starts
/// like a plain one, so each spelling is tried for the whole secret.
const PERCENTS: [&str; 3] = ["%2525", "%25", "%"];
const BACKSLASHES: [&str; 3] = [r"\\\\", r"\\", r"\"];

pub(super) struct Echoes<'a> {
    secret: &'a str,
    percents: &'static [&'static str],
    backslashes: &'static [&'static str],
}

#[derive(PartialEq, Eq)]
enum Echo {
    Whole(usize),
    /// The text ends within what may be the secret.
    Begun,
}

impl<'a> Echoes<'a> {
    pub(super) fn of(secret: &'a str) -> Self {
        let percents = if secret.contains('%') { &PERCENTS } else { &PERCENTS[..1] };
        let backslashes = if secret.contains('\\') { &BACKSLASHES } else { &BACKSLASHES[..1] };
        Self { secret, percents, backslashes }
    }

    pub(super) fn find(&self, text: &[u8], found: &mut Vec<Range<usize>>) {
        let secret = self.secret.as_bytes();
        let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
        let start = &secret[..secret.iter().take(LONGEST_START).take_while(is_plain).count()];
        if start.is_empty() {
            let candidates = memchr3_iter(secret[0], b'%', b'\\', text);
            let candidates = candidates.chain(memchr_iter(b'&', text));
            found.extend(candidates.filter_map(|at| self.whole_at(text, at)));
            return;
        }
        let finder = memmem::Finder::new(start);
        let mut from = 0;
        while let Some(at) = finder.find(&text[from..]).map(|offset| from + offset) {
            let echo = self.whole_at(text, at);
            from = echo.as_ref().map_or(at + 1, |echo| echo.end);
            found.extend(echo);
        }
    }

    /// Where `text` starts on what would be the secret if it went on.
    pub(super) fn unfinished(&self, text: &[u8]) -> Option<usize> {
        let mut tail = text.len().saturating_sub(self.secret.len() * LONGEST_ESCAPE)..text.len();
        tail.find(|at| self.readings(&text[*at..]).any(|echo| echo == Echo::Begun))
    }

    fn whole_at(&self, text: &[u8], at: usize) -> Option<Range<usize>> {
        let end = self.readings(&text[at..]).find_map(|echo| match echo {
            Echo::Whole(length) => Some(at + length),
            Echo::Begun => None,
        })?;
        // A secret of digits alone turns up by chance inside longer numbers.
        let is_digit = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_digit);
        let before = &text[..at];
        let follows_escape = before.iter().rev().take(6).any(|byte| b"%\\".contains(byte));
        let is_chance = ((is_digit(before.last()) && !follows_escape) || is_digit(text.get(end)))
            && self.secret.bytes().all(|byte| byte.is_ascii_digit());
        (!is_chance).then_some(at..end)
    }

    fn readings(&self, text: &[u8]) -> impl Iterator<Item = Echo> {
        self.percents.iter().flat_map(move |percent| {
            self.backslashes.iter().filter_map(move |backslash| self.read(text, percent, backslash))
        })
    }

    fn read(&self, text: &[u8], percent: &str, backslash: &str) -> Option<Echo> {
        let (mut rest, mut is_in_entity) = (text, false);
        for wanted in self.secret.chars() {
            // A plain `&` cannot be told from the start of its entity until that has ended.
            is_in_entity |= wanted == '&'
                && ["&amp;", "&#38;", "&#x26;"]
                    .iter()
                    .any(|entity| rest.len() < entity.len() && entity.as_bytes().starts_with(rest));
            let after = match wanted {
                '%' => rest.strip_prefix(percent.as_bytes()),
                '\\' => {
                    rest.strip_prefix(backslash.as_bytes()).or_else(|| after_percent(rest, b"\\"))
                }
                // A secret that reads like an entity is looked for as it is.
                '&' if self.secret.contains("&amp;") || self.secret.contains("&#") => {
                    rest.strip_prefix(b"&").or_else(|| after(rest, wanted))
                }
                _ => after(rest, wanted),
            };
            let Some(after) = after else {
                let is_in_escape = matches!(rest, [b'%' | b'\\' | b'&' | 0xc0.., ..])
                    && rest.len() < LONGEST_ESCAPE.min(text.len())
                    && !wanted.is_ascii_alphanumeric();
                return (rest.is_empty() || is_in_escape || is_in_entity).then_some(Echo::Begun);
            };
            rest = after;
        }
        Some(Echo::Whole(text.len() - rest.len()))
    }
}

/// What follows `wanted`, if `text` starts with a spelling of it.
fn after(text: &[u8], wanted: char) -> Option<&[u8]> {
    let mut buffer = [0; 4];
    let bytes = wanted.encode_utf8(&mut buffer).as_bytes();
    match text.first()? {
        b'%' => after_percent(text, bytes),
        b'\\' => after_json_escape(text, wanted),
        b'&' => after_entity(text, wanted).or_else(|| text.strip_prefix(bytes)),
        b'+' if wanted == ' ' => Some(&text[1..]),
        _ => text.strip_prefix(bytes),
    }
}

fn after_percent<'a>(text: &'a [u8], wanted: &[u8]) -> Option<&'a [u8]> {
    wanted.iter().try_fold(text, |rest, byte| {
        let digits = rest.strip_prefix(b"%25").or_else(|| rest.strip_prefix(b"%"))?;
        after_hex(digits, 2, (*byte).into())
    })
}

fn after_entity(text: &[u8], wanted: char) -> Option<&[u8]> {
    let end = text.iter().take(LONGEST_ESCAPE).position(|byte| *byte == b';')?;
    let meant = match str::from_utf8(&text[1..end]).ok()? {
        "amp" => '&',
        "apos" => '\'',
        "gt" => '>',
        "lt" => '<',
        "quot" => '"',
        name => {
            let number = name.strip_prefix('#')?;
            let (digits, radix) =
                number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
            char::from_u32(u32::from_str_radix(digits, radix).ok()?)?
        }
    };
    (meant == wanted).then(|| &text[end + 1..])
}

fn after_json_escape(text: &[u8], wanted: char) -> Option<&[u8]> {
    let by_number = wanted.encode_utf16(&mut [0; 2]).iter().try_fold(text, |rest, unit| {
        after_hex(after_backslashes(rest)?.strip_prefix(b"u")?, 4, (*unit).into())
    });
    let letter = match wanted {
        '"' => b"\"",
        '/' => b"/",
        '\n' => b"n",
        '\r' => b"r",
        '\t' => b"t",
        _ => return by_number,
    };
    by_number.or_else(|| after_backslashes(text)?.strip_prefix(letter))
}

/// JSON inside a JSON string has up to three backslashes where plain JSON has one.
fn after_backslashes(text: &[u8]) -> Option<&[u8]> {
    let count = text.iter().take(3).take_while(|byte| **byte == b'\\').count();
    (count > 0).then(|| &text[count..])
}

fn after_hex(text: &[u8], digits: usize, wanted: u32) -> Option<&[u8]> {
    let (hex, rest) = text.split_at_checked(digits)?;
    let value =
        hex.iter().try_fold(0, |sum, digit| Some(sum * 16 + char::from(*digit).to_digit(16)?));
    (value == Some(wanted)).then_some(rest)
}
