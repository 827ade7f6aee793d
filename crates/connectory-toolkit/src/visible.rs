//! Text that a person can trust their eyes with.

use std::fmt::Write;

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory};
use icu_properties::{CodePointMapData, CodePointSetData};

/// Symbols that are drawn as nothing: an empty Braille cell, an object's place and a null notehead.
const BLANKS: [char; 3] = ['\u{2800}', '\u{fffc}', '\u{1d159}'];

/// Spells out every character that is invisible, changes the direction of text or drives a
/// terminal, apart from the line feed. It uses JSON's `\uXXXX`, so JSON keeps its meaning.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character != '\n' && is_hidden(character) {
            for unit in character.encode_utf16(&mut [0; 2]) {
                let _ = write!(shown, "\\u{unit:04x}");
            }
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `text`, or if it is longer than `bytes`, its start and an ellipsis that shows the cut.
pub fn abridged(text: &str, bytes: usize) -> String {
    match text.floor_char_boundary(bytes) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}

/// Whether a person could overlook the character, or be misled by it.
pub fn is_hidden(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    character.is_control()
        || (character.is_whitespace() && character != ' ')
        || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
        || CodePointMapData::<GeneralCategory>::new().get(character) == GeneralCategory::Format
        || BLANKS.contains(&character)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn hidden_characters_are_spelt_out_and_ordinary_ones_kept() {
        assert_eq!(visible("a\u{202e}b\u{1b}[2J\u{e0041}"), r"a\u202eb\u001b[2J\udb40\udc41");
        assert_eq!(visible("\u{fff9}\u{13430}\u{2800}"), r"\ufff9\ud80d\udc30\u2800");
        assert_eq!(visible("naïve हिन्दी\n日本"), "naïve हिन्दी\n日本");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn json_keeps_its_meaning(characters: Vec<char>) {
            let text = String::from_iter(characters);
            let shown = visible(&serde_json::to_string(&text).unwrap());
            prop_assert!(!shown.chars().any(is_hidden));
            prop_assert_eq!(serde_json::from_str::<String>(&shown).unwrap(), text);
        }
    }
}
