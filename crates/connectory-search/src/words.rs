//! Cutting text into the words that are indexed and looked up.

use std::borrow::Cow;

/// Longer runs of letters are encoded data, not words.
const LONGEST_WORD: usize = 64;
/// What is read of a name, a title or a path.
pub(crate) const NAME_BYTES: usize = 300;

/// The first `bytes` of a text in ASCII, so that `Café` and `Cafe` are one word.
pub(crate) fn folded(text: &str, bytes: usize) -> Cow<'_, str> {
    let end = text.floor_char_boundary(bytes);
    deunicode::deunicode_with_tofu_cow(&text[..end], " ")
}

/// The runs of letters and digits in folded text.
pub(crate) fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|run| (1..=LONGEST_WORD).contains(&run.len()))
}

/// The words within a run: `getHTTPStatus2` has `get`, `HTTP`, `Status` and `2`.
pub(crate) fn parts(mut run: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = (1..run.len()).find(|&at| starts_part(run.as_bytes(), at));
        let (part, rest) = run.split_at(end.unwrap_or(run.len()));
        run = rest;
        (!part.is_empty()).then_some(part)
    })
}

/// For prose, in which `OneDrive` is two words and also one.
pub(crate) fn parts_and_whole(run: &str) -> impl Iterator<Item = &str> {
    let is_plain = run.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        && run.starts_with(|first: char| first.is_ascii_alphabetic());
    parts(if is_plain { "" } else { run }).filter(|part| part.len() < run.len()).chain([run])
}

fn starts_part(run: &[u8], at: usize) -> bool {
    let (before, here) = (run[at - 1], run[at]);
    // The `s` of `IDs` is a plural, not the start of `Ds`.
    let begins_word = match run[at + 1..] {
        [b's'] => false,
        [b's', after, ..] => after.is_ascii_lowercase(),
        [next, ..] => next.is_ascii_lowercase(),
        [] => false,
    };
    before.is_ascii_digit() != here.is_ascii_digit()
        || here.is_ascii_uppercase() && (before.is_ascii_lowercase() || begins_word)
}

/// A text as one word, so that `Google Drive` and `google-drive` are the same name.
pub(crate) fn squeezed(text: &str) -> Box<str> {
    runs(&folded(text, NAME_BYTES)).collect::<String>().to_ascii_lowercase().into()
}

/// The lines of one of our tables, without its comments.
pub(crate) fn entries(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}
