//! Just enough of SQL to tell its words from its strings and comments. It accepts any text.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Postgres,
    Mysql,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// A keyword, a bare name or a number.
    Word(&'a str),
    /// A string or a quoted name, with its quotes.
    Quoted(&'a str),
    /// `/*! … */`, which MySQL runs or skips, depending on its version.
    ExecutableComment,
    Symbol(u8),
}

impl Token<'_> {
    pub(crate) fn is_one_of(self, keywords: &[&str]) -> bool {
        matches!(self, Self::Word(word) if keywords.iter().any(|it| word.eq_ignore_ascii_case(it)))
    }
}

impl Dialect {
    /// Each token of `sql`, and where it stands.
    pub(crate) fn spans(self, sql: &str) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
        let mut end = 0;
        std::iter::from_fn(move || {
            while end < sql.len() {
                let start = end;
                let (token, length) = self.first(&sql[start..]);
                end += length;
                if let Some(token) = token {
                    return Some((token, start..end));
                }
            }
            None
        })
    }

    /// The tokens from the statement's first word on.
    pub(crate) fn tokens(self, sql: &str) -> impl Iterator<Item = Token<'_>> {
        let tokens = self.spans(sql).map(|(token, _)| token);
        tokens.skip_while(|token| matches!(token, Token::Symbol(b'(' | b';')))
    }

    pub(crate) fn begins_with(self, sql: &str, keywords: &[&str]) -> bool {
        self.tokens(sql).next().is_some_and(|first| first.is_one_of(keywords))
    }

    /// What `text` starts with, unless that is space or a comment, and its length.
    fn first(self, text: &str) -> (Option<Token<'_>>, usize) {
        let bytes = text.as_bytes();
        let until = |ends: &[char]| text.find(ends).unwrap_or(text.len());
        let quoted = |length: usize| (Some(Token::Quoted(&text[..length])), length);
        let flat_comment = || text[2..].find("*/").map_or(text.len(), |end| end + 4);
        match (self, bytes) {
            (_, [b' ' | b'\t'..=b'\r', ..]) => (None, 1),
            (Self::Postgres, [b'-', b'-', ..]) => (None, until(&['\n', '\r'])),
            (Self::Postgres, [b'/', b'*', ..]) => (None, nested_comment(bytes)),
            (Self::Postgres, [b'e' | b'E', b'\'', ..]) => quoted(escape_string(text)),
            (Self::Postgres, [b'\'' | b'"', ..]) | (Self::Mysql, [b'`', ..]) => {
                quoted(string(bytes, Backslash::Plain))
            }
            (Self::Postgres, [b'$', ..]) => {
                dollar_string(text).map_or((Some(Token::Symbol(b'$')), 1), quoted)
            }
            (Self::Mysql, [b'#', ..] | [b'-', b'-'] | [b'-', b'-', ..=b' ' | 0x7f, ..]) => {
                (None, until(&['\n']))
            }
            (Self::Mysql, [b'/', b'*', b'!', ..] | [b'/', b'*', b'M', b'!', ..]) => {
                (Some(Token::ExecutableComment), flat_comment())
            }
            (Self::Mysql, [b'/', b'*', ..]) => (None, flat_comment()),
            (Self::Mysql, [b'\'' | b'"', ..]) => quoted(string(bytes, Backslash::Escapes)),
            _ if is_in_word(bytes[0]) => {
                // To PostgreSQL a number ends where a `$` begins a string.
                let is_number = self == Self::Postgres && bytes[0].is_ascii_digit();
                let goes_on = |byte: u8| is_in_word(byte) && (!is_number || byte.is_ascii_digit());
                let length = bytes.iter().take_while(|byte| goes_on(**byte)).count();
                (Some(Token::Word(&text[..length])), length)
            }
            _ => (Some(Token::Symbol(bytes[0])), 1),
        }
    }
}

pub(crate) fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Backslash {
    Plain,
    Escapes,
}

/// The length of the string that the first byte opens.
fn string(bytes: &[u8], backslash: Backslash) -> usize {
    let (quote, mut at) = (bytes[0], 1);
    while let Some(&byte) = bytes.get(at) {
        let is_doubled = byte == quote && bytes.get(at + 1) == Some(&quote);
        if is_doubled || (byte == b'\\' && backslash == Backslash::Escapes) {
            at += 2;
        } else if byte == quote {
            return at + 1;
        } else {
            at += 1;
        }
    }
    bytes.len()
}

/// The length of `E'…'` and of the strings that continue it on later lines, which keep its escapes.
fn escape_string(text: &str) -> usize {
    let mut end = 1;
    loop {
        end += string(&text.as_bytes()[end..], Backslash::Escapes);
        let mut rest = &text[end..];
        while rest.starts_with([' ', '\t', '\n', '\r', '\x0b', '\x0c']) || rest.starts_with("--") {
            rest = &rest[Dialect::Postgres.first(rest).1..];
        }
        let next = text.len() - rest.len();
        if !(rest.starts_with('\'') && text[end..next].contains(['\n', '\r'])) {
            return end;
        }
        end = next;
    }
}

/// The length of `$tag$ … $tag$`, if `text` starts with one.
fn dollar_string(text: &str) -> Option<usize> {
    let name = text[1..].bytes().take_while(|&byte| byte != b'$' && is_in_word(byte)).count();
    let tag = text.get(..name + 2).filter(|tag| tag.ends_with('$'))?;
    let is_parameter = tag.as_bytes()[1].is_ascii_digit();
    let length = || text[tag.len()..].find(tag).map_or(text.len(), |end| end + 2 * tag.len());
    (!is_parameter).then(length)
}

fn nested_comment(bytes: &[u8]) -> usize {
    let (mut depth, mut at) = (1_usize, 2);
    while depth > 0 && at < bytes.len() {
        (depth, at) = match &bytes[at..] {
            [b'/', b'*', ..] => (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    at
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn words(dialect: Dialect, sql: &str) -> String {
        let words = dialect.tokens(sql).filter_map(|token| match token {
            Token::Word(word) => Some(word),
            _ => None,
        });
        words.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn postgres_hides_words_in_strings_and_nested_comments() {
        for (sql, expected) in [
            (r"a 'x\' b 'x''x' c", "a b c"),
            (r"a E'x\'x' b", "a b"),
            ("a E'x' -- x\n 'x\\'x' b", "a b"),
            ("a $t$ $$ x $t$ b $1 c$d$", "a b 1 c$d$"),
            ("1$$'$$ a", "1 a"),
            ("a /* x /* x */ x */ b --x\rc \"x\" #d", "a b c d"),
        ] {
            assert_eq!(words(Dialect::Postgres, sql), expected, "{sql}");
        }
    }

    #[test]
    fn mysql_has_comments_and_escapes_of_its_own() {
        for (sql, expected) in [
            (r#"a 'x\'x' "x\"x" `x\` b"#, "a b"),
            ("a /* /* */ b #x\rx\nc --d -- x\ne", "a b c d e"),
        ] {
            assert_eq!(words(Dialect::Mysql, sql), expected, "{sql}");
        }
        assert!(!Dialect::Mysql.begins_with("/*M! delete */ select", &["select"]));
        assert!(Dialect::Mysql.begins_with("/* why */ ((SELECT 1))", &["select"]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_splits_in_order(sql in "[-/*!M#'\"`$\\\\eé1 \n;]{0,24}") {
            for dialect in [Dialect::Postgres, Dialect::Mysql] {
                let mut end = 0;
                for (_, span) in dialect.spans(&sql) {
                    prop_assert!(end <= span.start && !sql[span.clone()].is_empty());
                    end = span.end;
                }
            }
        }
    }
}
