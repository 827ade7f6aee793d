//! Counts a JSON text's values before a tree is built, since a value of two bytes takes eighty there.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::{Fault, MAX_VALUES};

pub(super) fn check(text: &str) -> Result<(), Fault> {
    if text.len() <= MAX_VALUES || marks(text) <= MAX_VALUES {
        return Ok(());
    }
    let (mut scanner, mut count) = (Scanner::new(text, &ScannerOptions::default()), 0);
    while count <= MAX_VALUES {
        let start = scanner.token_end();
        match scanner.scan() {
            Ok(Some(Token::Comma | Token::OpenBrace | Token::OpenBracket)) => count += 1,
            Ok(Some(_)) => {}
            Ok(None) => return Ok(()),
            // The parser mends some faults and reads on.
            Err(_) if count + marks(&text[start..]) <= MAX_VALUES => return Ok(()),
            Err(_) => break,
        }
    }
    Err(Fault::of_file(format!("it is past the limit of {MAX_VALUES} values")))
}

/// The characters that a value may follow, those in strings and comments included.
fn marks(text: &str) -> usize {
    text.bytes().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count()
}
