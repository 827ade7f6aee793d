//! The code with which an app confirms a consent. A person may have to read it out or type it.

use std::fmt;

use crate::vault::token;

/// Crockford's, which has no two characters that look alike.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
/// Sixty bits, for a code that lasts ten minutes and is guessed at no faster than its app may ask.
const LENGTH: usize = 12;
const GROUP: usize = 4;

#[derive(Debug, PartialEq)]
pub(super) struct ConfirmationCode(String);

impl ConfirmationCode {
    pub(super) fn generate() -> Self {
        let character = |byte: u8| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]);
        Self(token::random::<LENGTH>().into_iter().map(character).collect())
    }

    pub(super) fn typed(text: &str) -> Self {
        let meant = |typed: char| match typed.to_ascii_uppercase() {
            'O' => '0',
            'I' | 'L' => '1',
            other => other,
        };
        Self(text.chars().filter(|it| it.is_alphanumeric()).map(meant).collect())
    }

    /// Another app's code is as unknown as one that was made up.
    pub(super) fn stored(&self, app: &str) -> String {
        token::digest(&[app, &self.0])
    }
}

impl fmt::Display for ConfirmationCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = self.0.as_bytes().chunks(GROUP).map(String::from_utf8_lossy);
        f.write_str(&Vec::from_iter(groups).join("-"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn a_code_is_found_however_it_is_typed(text in "[0-9A-HJKMNP-TV-Z]{12}") {
            let code = ConfirmationCode(text);
            let sloppy = format!(" {code}\n").to_lowercase().replace('-', " ").replace('0', "O");
            prop_assert_eq!(ConfirmationCode::typed(&sloppy.replace('1', "l")), code);
        }
    }
}
