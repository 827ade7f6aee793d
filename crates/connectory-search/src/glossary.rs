//! Chinese in the words of the rest of the index.
//!
//! A word in the glossary becomes its English, so either language finds the other. The rest has no
//! spaces to split at, so each pair of neighbouring characters becomes a word, in pinyin.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use crate::words::{entries, folded};

const LONGEST_WORD: usize = 4;

static ENGLISH: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let pairs = entries(include_str!("glossary.txt")).flat_map(|line| line.split(' '));
    pairs.filter_map(|pair| pair.split_once('=')).collect()
});

/// As [`folded`], for sentences.
pub(crate) fn glossed(text: &str, bytes: usize) -> Cow<'_, str> {
    let mut rest = &text[..text.floor_char_boundary(bytes)];
    if !rest.contains(is_han) {
        return folded(rest, bytes);
    }
    let (mut glossed, mut previous) = (String::new(), None);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let sound = || deunicode::deunicode_char(first).unwrap_or(" ");
        let before = previous.take();
        if !is_han(first) {
            glossed += sound();
            // Chinese puts no space after its punctuation.
            glossed.extend((!first.is_ascii() && !first.is_alphanumeric()).then_some(' '));
        } else if let Some((word, english)) = longest_word(rest) {
            glossed += &format!(" {} ", english.replace('+', " "));
            length = word.len();
        } else {
            let syllable = sound().trim().to_ascii_lowercase();
            glossed += &before.map_or(" ".to_owned(), |before| format!(" {before}{syllable} "));
            previous = Some(syllable);
        }
        rest = &rest[length..];
    }
    glossed.into()
}

fn is_han(character: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&character)
}

fn longest_word(text: &str) -> Option<(&'static str, &'static str)> {
    let starts = text.char_indices().take(LONGEST_WORD).map(|(at, it)| &text[..at + it.len_utf8()]);
    starts.filter_map(|word| ENGLISH.get_key_value(word)).last().map(|(word, it)| (*word, *it))
}
