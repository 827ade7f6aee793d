//! A document without its whitespace, and the values directly inside one.

use crate::{Stop, Token, Tokens, whole_characters};

/// Valid JSON, made of a document or of its start.
#[derive(Debug, PartialEq, Eq)]
pub struct Compact {
    pub json: String,
    /// How many values had to be closed: the outermost, its last child, and so on inwards.
    pub unfinished: usize,
}

/// `None` unless `text` is, or starts, a JSON array, object or string.
pub fn compact(text: &str) -> Option<Compact> {
    let mut tokens = Tokens::new(text);
    let mut json = String::with_capacity(text.len());
    // A key is written only if its value comes.
    let mut key = "";
    loop {
        let token = tokens.read();
        let written = match token {
            Ok(Token::End) | Err(Stop::Short) => return closed(json, tokens.closers(), 0),
            Err(Stop::Invalid) => return None,
            Err(Stop::ShortString) => {
                let inside = &text[tokens.start + 1..];
                &text[tokens.start..tokens.start + 1 + whole_characters(inside, inside.len())]
            }
            Ok(Token::Key) => {
                key = &text[tokens.start..tokens.end];
                continue;
            }
            Ok(Token::Close) => {
                json.push_str(&text[tokens.end - 1..tokens.end]);
                continue;
            }
            Ok(Token::Open(_) | Token::Scalar) => &text[tokens.start..tokens.end],
        };
        if !matches!(json.as_bytes().last(), None | Some(b'{' | b'[')) {
            json.push(',');
        }
        if !key.is_empty() {
            json.extend([std::mem::take(&mut key), ":"]);
        }
        json.push_str(written);
        if token.is_err() {
            json.push('"');
            return closed(json, tokens.closers(), 1);
        }
    }
}

fn closed(mut json: String, closers: &[u8], open_strings: usize) -> Option<Compact> {
    json.extend(closers.iter().rev().copied().map(char::from));
    let unfinished = closers.len() + open_strings;
    json.starts_with(['{', '[', '"']).then_some(Compact { json, unfinished })
}

/// An item of an array, or a member of an object, as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Child<'a> {
    /// With its quotes. Empty for an item.
    pub key: &'a str,
    pub value: &'a str,
}

/// What is directly inside a valid array or object. Any other value has nothing.
pub fn children(json: &str) -> impl Iterator<Item = Child<'_>> {
    let mut tokens = Tokens::new(json);
    let is_container = matches!(tokens.read(), Ok(Token::Open(_)));
    let next = move || {
        let (mut first, mut key) = (tokens.read().ok().filter(|_| is_container)?, "");
        if first == Token::Key {
            key = &json[tokens.start..tokens.end];
            first = tokens.read().ok()?;
        }
        if matches!(first, Token::Close | Token::End) {
            return None;
        }
        let start = tokens.start;
        tokens.skip(first).ok()?;
        Some(Child { key, value: &json[start..tokens.end] })
    };
    std::iter::from_fn(next).fuse()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_of_a_document_is_closed_after_its_last_certain_value() {
        let cases = [
            ("\u{feff} { \"a b\" : [ 1 , \"[\" ] }\n", r#"{"a b":[1,"["]}"#, 0),
            (r#"{"a":[1,23"#, r#"{"a":[1]}"#, 2),
            (r#"{"a":1,"b":"#, r#"{"a":1}"#, 1),
            (r#"[{"a":"é\ud83d\ud"#, r#"[{"a":"é"}]"#, 3),
            (r#"["aé"#, r#"["aé"]"#, 2),
        ];
        for (text, json, unfinished) in cases {
            assert_eq!(compact(text), Some(Compact { json: json.into(), unfinished }), "{text}");
        }
        assert_eq!([compact("[1,]"), compact("{}{}"), compact("12 ")], [None, None, None]);
    }

    #[test]
    fn children_are_given_as_they_are_written() {
        let listed = |json| Vec::from_iter(children(json).map(|child| (child.key, child.value)));
        assert_eq!(listed(r#"{"a":[1,{}], "b":1.0}"#), [(r#""a""#, "[1,{}]"), (r#""b""#, "1.0")]);
        assert_eq!((listed("[null]"), listed("\"[1]\"")), (vec![("", "null")], vec![]));
    }
}
