//! Splitting a JSONPath that is known to be valid into its segments and their selectors.

/// One step from a node: to some of its children, or to some of its descendants.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Segment<'a> {
    pub descends: bool,
    pub selectors: Vec<Written<'a>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Written<'a> {
    /// A name after a dot.
    Shorthand(&'a str),
    /// A wildcard, or whatever else stands between square brackets.
    Bracketed(&'a str),
}

/// The segments at the start of `text`, and what follows them.
pub(super) fn split(mut text: &str) -> (Vec<Segment<'_>>, &str) {
    let mut segments = Vec::new();
    loop {
        let start = text.trim_start();
        let after_dots = start.trim_start_matches('.');
        let descends = start.starts_with("..");
        let (selectors, rest) = match after_dots.as_bytes().first() {
            Some(b'[') => bracketed(after_dots),
            _ if !start.starts_with('.') => return (segments, text),
            Some(b'*') => (vec![Written::Bracketed("*")], &after_dots[1..]),
            _ => {
                let is_end = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_';
                let (name, rest) =
                    after_dots.split_at(after_dots.find(is_end).unwrap_or(after_dots.len()));
                (vec![Written::Shorthand(name)], rest)
            }
        };
        segments.push(Segment { descends, selectors });
        text = rest;
    }
}

fn bracketed(text: &str) -> (Vec<Written<'_>>, &str) {
    let (mut selectors, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, byte) in unquoted(text) {
        if depth == 1 && matches!(byte, b',' | b']') {
            selectors.push(Written::Bracketed(text[start..at].trim()));
            start = at + 1;
        }
        depth += i32::from(matches!(byte, b'[' | b'(')) - i32::from(matches!(byte, b']' | b')'));
        if depth == 0 {
            break;
        }
    }
    (selectors, &text[start..])
}

/// The bytes that are outside string literals, with their positions.
pub(super) fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut quote, mut is_escaped) = (None, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        match quote {
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            None => return true,
            Some(_) if is_escaped => is_escaped = false,
            Some(_) if byte == b'\\' => is_escaped = true,
            Some(closer) => quote = Some(closer).filter(|_| byte != closer),
        }
        false
    })
}
