//! Keeping the named fields of a JSON reply. Values are copied as they were written.

use connectory_json::{Stop, Token, Tokens, opens_container};

use super::Extent;

const MOST_SEGMENTS: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error(
    "`select` has `{0}`, which is not a path of up to {MOST_SEGMENTS} field names such as \
     `user.login`"
)]
pub struct SelectError(String);

/// A tree of field names. Arrays are passed through, and so have no place in it.
#[derive(Debug, Default)]
pub struct Selection {
    is_whole: bool,
    fields: Vec<(String, Selection)>,
}

pub(crate) struct Selected {
    /// Unfinished if the reply was.
    pub json: String,
    /// The reply had fields, and none of them was a selected one.
    pub missed_all: bool,
}

impl Selection {
    /// With no paths, everything is kept.
    pub fn new(paths: &[String]) -> Result<Self, SelectError> {
        let mut root = Self { is_whole: paths.is_empty(), fields: Vec::new() };
        for path in paths {
            let mut node = &mut root;
            for (depth, name) in path.trim().split('.').enumerate() {
                let name = name.trim_end_matches("[]");
                if name.is_empty() || depth == MOST_SEGMENTS {
                    return Err(SelectError(path.clone()));
                }
                let known = node.fields.iter().position(|(known, _)| known == name);
                let index = known.unwrap_or_else(|| {
                    node.fields.push((name.to_owned(), Self::default()));
                    node.fields.len() - 1
                });
                node = &mut node.fields[index].1;
            }
            node.is_whole = true;
        }
        Ok(root)
    }

    /// `None` unless `json` is an array or an object.
    pub(crate) fn of_document(&self, json: &str) -> Option<Selected> {
        self.apply(json, Extent::Whole)
    }

    /// `None` unless `text` is a JSON document with fields or, if a prefix, the start of one.
    pub(super) fn apply(&self, text: &str, extent: Extent) -> Option<Selected> {
        if !opens_container(text) {
            return None;
        }
        let mut pass =
            Pass { text, tokens: Tokens::new(text), json: String::new(), hit: false, miss: false };
        match pass.run(self) {
            Err(Stop::Invalid) => None,
            Err(Stop::Short | Stop::ShortString) if extent == Extent::Whole => None,
            _ => Some(Selected { json: pass.json, missed_all: pass.miss && !pass.hit }),
        }
    }

    /// A key may itself hold dots, as `@odata.nextLink` does.
    fn field(&self, key: &str) -> Option<&Self> {
        self.fields.iter().find_map(|(name, inner)| {
            if key.as_bytes().get(name.len()).is_some_and(|next| *next != b'.') {
                return None;
            }
            match key.strip_prefix(name)? {
                "" => Some(inner),
                rest => inner.field(&rest[1..]),
            }
        })
    }

    fn quoted_field(&self, quoted: &str) -> Option<&Self> {
        if quoted.bytes().fold(false, |found, byte| found | (byte == b'\\')) {
            return self.field(&serde_json::from_str::<String>(quoted).ok()?);
        }
        self.field(&quoted[1..quoted.len() - 1])
    }
}

struct Pass<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
    json: String,
    hit: bool,
    miss: bool,
}

impl<'a> Pass<'a> {
    fn run(&mut self, root: &Selection) -> Result<(), Stop> {
        let mut open: Vec<(&Selection, u8)> = Vec::new();
        loop {
            let mut token = self.tokens.read()?;
            let mut wanted = open.last().map_or(root, |(wanted, _)| wanted);
            let mut key = None;
            if token == Token::Key {
                let quoted = self.latest();
                let Some(field) = wanted.quoted_field(quoted) else {
                    self.miss = true;
                    let first = self.tokens.read()?;
                    self.tokens.skip(first)?;
                    continue;
                };
                (wanted, key) = (field, Some(quoted));
                token = match self.tokens.read() {
                    Err(Stop::ShortString) if wanted.is_whole => Token::Scalar,
                    outcome => outcome?,
                };
            }
            match token {
                Token::End => return Ok(()),
                Token::Close => {
                    // An empty array may well have had the fields.
                    self.hit |= self.json.ends_with('[');
                    self.json.extend(open.pop().map(|(_, closer)| char::from(closer)));
                }
                _ if wanted.is_whole => self.copy(key, token)?,
                Token::Open(closer) => {
                    self.write(key, self.latest());
                    open.push((wanted, closer));
                }
                _ if self.latest() == "null" => self.write(key, "null"),
                _ => self.miss = true,
            }
        }
    }

    /// Copies the value that starts with `first`, or as much of it as there is.
    fn copy(&mut self, key: Option<&str>, first: Token) -> Result<(), Stop> {
        let start = self.tokens.start;
        let outcome = self.tokens.skip(first);
        if outcome != Err(Stop::Invalid) {
            self.hit = true;
            self.write(key, &self.text[start..self.tokens.end]);
        }
        outcome
    }

    fn latest(&self) -> &'a str {
        &self.text[self.tokens.start..self.tokens.end]
    }

    fn write(&mut self, key: Option<&str>, value: &str) {
        if !matches!(self.json.as_bytes().last(), None | Some(b'{' | b'[')) {
            self.json.push(',');
        }
        if let Some(key) = key {
            self.json.push_str(key);
            self.json.push(':');
        }
        self.json.push_str(value);
    }
}
