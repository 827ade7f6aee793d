//! How a call is stored: a small one whole in its row, and a large one as a summary there with its
//! content apart.
//!
//! A request's body mostly repeats the arguments. So it is stored as pieces, and a piece that is a
//! long argument, in whatever encoding, only points to it. An upload is then stored once.

use std::borrow::Cow;
use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_toolkit::{Preview, abridged};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::{self, Leaf};
use super::view::ApprovalRow;
use super::{AskedCall, ShownRequest};
use crate::store::{Db, from_json, to_json};
use crate::{Error, Namespace, Result};

const LARGEST_LISTED: usize = 12 << 10;
const CHUNK: usize = 256 << 10;
const SHORTEST_REPEAT: usize = 512;
/// Each is looked for in the whole body.
const MOST_REPEATS: usize = 100;
/// A shorter file could be found in the body by chance.
const SHORTEST_NAMED_FILE: usize = 64;
const SUMMARY_TEXT: usize = 200;
const SUMMARY_ITEMS: usize = 20;
const SUMMARY_BYTES: usize = 2048;

/// A call's arguments and request, ready to be stored.
pub(super) struct Content {
    /// Whole, or if there are `chunks`, a summary.
    pub(super) arguments: Value,
    pub(super) request: ShownRequest,
    pub(super) chunks: Chunks,
}

/// JSON in pieces, so that neither we nor the database copy all of it at once.
#[derive(Default)]
pub(super) struct Chunks {
    pieces: Vec<Vec<u8>>,
    pub(super) size: usize,
}

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    arguments: Cow<'a, Value>,
    /// Without its body.
    request: Cow<'a, ShownRequest>,
    body: Vec<Piece<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Piece<'a> {
    Text(Cow<'a, str>),
    Base64(String),
    /// The string at this JSON Pointer in the arguments.
    Argument(String, Encoding),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Encoding {
    Plain,
    Decoded,
    Json,
    Form,
}

impl Content {
    pub(super) fn new(arguments: &Value, preview: Preview) -> Self {
        let (request, body) = ShownRequest::split(preview);
        Self::of_parts(arguments, request, &body)
    }

    fn of_parts(arguments: &Value, request: ShownRequest, body: &[u8]) -> Self {
        let is_long = |_: &Value, text: &str| text.len() >= SHORTEST_REPEAT;
        let pieces = cut(body, &file::leaves(arguments, &is_long, MOST_REPEATS));
        let (whole, head) = (Cow::Borrowed(arguments), Cow::Borrowed(&request));
        let mut chunks = Chunks::default();
        serde_json::to_writer(
            &mut chunks,
            &Stored { arguments: whole, request: head, body: pieces },
        )
        .expect("JSON is written to memory");
        if chunks.size <= LARGEST_LISTED && body.len() <= LARGEST_LISTED {
            chunks.pieces.clear();
            return Self { arguments: arguments.clone(), request: request.with_body(body), chunks };
        }
        let mut room = SUMMARY_BYTES;
        let arguments = summary(arguments, &mut room);
        Self { arguments, request: request.summary(body, SUMMARY_TEXT), chunks }
    }
}

impl Chunks {
    pub(super) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub(super) async fn insert(self, db: &mut Db, id: &str) -> sqlx::Result<()> {
        for (position, bytes) in (0_i64..).zip(self.pieces) {
            let insert = sqlx::query("INSERT INTO approval_contents VALUES ($1, $2, $3)");
            insert.bind(id).bind(position).bind(bytes).execute(&mut *db).await?;
        }
        Ok(())
    }
}

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.size == self.pieces.len() * CHUNK {
            self.pieces.push(Vec::new());
        }
        let last = self.pieces.last_mut().expect("there is a piece with room");
        let taken = last.write(&bytes[..bytes.len().min(CHUNK - last.len())])?;
        self.size += taken;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stored<'_> {
    async fn load(db: &mut Db, id: &str) -> Result<Self> {
        let chunks: Vec<Vec<u8>> = sqlx::query_scalar(
            "SELECT bytes FROM approval_contents WHERE approval_id = $1 ORDER BY position",
        )
        .bind(id)
        .fetch_all(db)
        .await?;
        from_json(
            chunks
                .into_iter()
                .reduce(|mut all, mut next| {
                    all.append(&mut next);
                    all
                })
                .unwrap_or_default(),
        )
    }

    fn body(&self) -> Option<Vec<u8>> {
        self.body.iter().try_fold(Vec::new(), |mut body, piece| {
            body.extend_from_slice(&piece.bytes(&self.arguments)?);
            Some(body)
        })
    }
}

impl Piece<'_> {
    fn bytes<'a>(&'a self, arguments: &'a Value) -> Option<Cow<'a, [u8]>> {
        match self {
            Self::Text(text) => Some(text.as_bytes().into()),
            Self::Base64(text) => Encoding::Decoded.apply(text),
            Self::Argument(pointer, how) => how.apply(arguments.pointer(pointer)?.as_str()?),
        }
    }
}

impl Encoding {
    const ALL: [Self; 4] = [Self::Plain, Self::Decoded, Self::Json, Self::Form];

    fn apply(self, text: &str) -> Option<Cow<'_, [u8]>> {
        Some(match self {
            Self::Plain => text.as_bytes().into(),
            Self::Decoded => file::decode(text)?.into(),
            Self::Json => to_json(&text).into_bytes().into(),
            Self::Form => String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()))
                .into_bytes()
                .into(),
        })
    }
}

/// The whole call, of which `call` may be the summary.
pub(super) async fn restore(db: &mut Db, id: &str, call: AskedCall) -> Result<AskedCall> {
    if !call.truncated {
        return Ok(call);
    }
    let stored = Stored::load(db, id).await?;
    let body =
        stored.body().ok_or_else(|| Error::Corrupt(format!("approval {id} lacks a piece")))?;
    let request = stored.request.into_owned().with_body(&body);
    Ok(AskedCall { arguments: stored.arguments.into_owned(), request, truncated: false, ..call })
}

pub(super) async fn arguments(db: &mut Db, row: &ApprovalRow) -> Result<Value> {
    let call: AskedCall = from_json(&row.call)?;
    if call.truncated {
        Ok(Stored::load(db, &row.id).await?.arguments.into_owned())
    } else {
        Ok(call.arguments)
    }
}

impl AskedCall {
    /// The request as text, with each file's place marked and its content left out.
    pub fn request_without_files(&self) -> String {
        let (request, body) = self.request.clone().take_body();
        let files = file::find_all(&self.arguments);
        let files = files.filter(|file| file.bytes.len() >= SHORTEST_NAMED_FILE);
        let (leaves, sizes): (Vec<_>, Vec<_>) = files.map(|it| (it.at, it.bytes.len())).unzip();
        let pieces = cut(&body, &leaves);
        let shown = pieces.iter().map(|piece| match piece {
            Piece::Argument(pointer, _) => {
                let found = leaves.iter().zip(&sizes).find(|(leaf, _)| leaf.pointer == *pointer);
                let size = found.map_or(0, |(_, size)| *size);
                format!("[the file at {pointer}, {size} bytes]").into_bytes()
            }
            other => other.bytes(&self.arguments).unwrap_or_default().into_owned(),
        });
        request.with_body(&Vec::from_iter(shown).concat()).to_string()
    }
}

impl Namespace {
    /// Format 1 kept a large call whole in its row, where every list would read it.
    pub(super) async fn summarise_large_approvals(&self) -> Result<()> {
        const NEXT: &str = "SELECT id, call FROM approvals
                            WHERE size IS NULL AND length(call) > 32768 LIMIT 1";
        while let Some((id, call)) =
            sqlx::query_as::<_, (String, String)>(NEXT).fetch_optional(self.store.readers()).await?
        {
            let call: AskedCall = from_json(call)?;
            let (request, body) = call.request.take_body();
            let Content { arguments, request, chunks } =
                Content::of_parts(&call.arguments, request, &body);
            let call = AskedCall { arguments, request, truncated: !chunks.is_empty(), ..call };
            let mut tx = self.store.begin().await?;
            let update = "UPDATE approvals SET call = $2, size = $3 WHERE id = $1 AND size IS NULL";
            let update = sqlx::query(update).bind(&id).bind(to_json(&call));
            if update.bind(chunks.size as i64).execute(&mut *tx).await?.rows_affected() == 1 {
                chunks.insert(&mut tx, &id).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}

/// Cuts `body` wherever it repeats one of `leaves`.
fn cut<'a>(body: &'a [u8], leaves: &[Leaf<'_>]) -> Vec<Piece<'a>> {
    let mut repeats: Vec<(std::ops::Range<usize>, Piece<'a>)> = Vec::new();
    for leaf in leaves {
        let found = Encoding::ALL.into_iter().find_map(|encoding| {
            let bytes = encoding.apply(leaf.text)?;
            let mut spans = memchr::memmem::find_iter(body, &bytes).map(|at| at..at + bytes.len());
            let free = spans.find(|span| {
                repeats.iter().all(|(taken, _)| taken.end <= span.start || span.end <= taken.start)
            });
            Some((free?, Piece::Argument(leaf.pointer.clone(), encoding)))
        });
        repeats.extend(found);
    }
    repeats.sort_by_key(|(span, _)| span.start);
    let literal = |bytes: &'a [u8]| match str::from_utf8(bytes) {
        Ok(text) => Piece::Text(text.into()),
        Err(_) => Piece::Base64(STANDARD.encode(bytes)),
    };
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (span, repeat) in repeats {
        pieces.extend([literal(&body[done..span.start]), repeat]);
        done = span.end;
    }
    pieces.push(literal(&body[done..]));
    pieces
}

/// Keeps what is small, as far as there is `room`, and marks each cut with an ellipsis.
fn summary(value: &Value, room: &mut usize) -> Value {
    let ellipsis = || Value::from("…");
    *room = room.saturating_sub(4);
    match value {
        Value::Array(items) => {
            let first = items.iter().take(SUMMARY_ITEMS);
            let mut kept =
                Vec::from_iter(first.map_while(|it| (*room > 0).then(|| summary(it, room))));
            kept.extend((kept.len() < items.len()).then(ellipsis));
            kept.into()
        }
        Value::Object(members) => {
            let kept = members.iter().map_while(|(key, member)| {
                let key = abridged(key, SUMMARY_TEXT);
                *room = room.checked_sub(key.len() + 1)?;
                Some((key, summary(member, room)))
            });
            let mut kept = serde_json::Map::from_iter(kept);
            kept.extend((kept.len() < members.len()).then(|| ("…".to_owned(), ellipsis())));
            kept.into()
        }
        Value::String(text) => {
            *room = room.saturating_sub(text.len().min(SUMMARY_TEXT));
            abridged(text, SUMMARY_TEXT).into()
        }
        Value::Number(number) => {
            *room = room.saturating_sub(number.as_str().len());
            value.clone()
        }
        Value::Null | Value::Bool(_) => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_body_comes_back_exactly_and_its_uploads_are_stored_once(
            uploads in prop::collection::vec((prop::collection::vec(any::<u8>(), 13_000..14_000), 0..4_usize), 1..4),
            between: Vec<u8>,
        ) {
            let texts = Vec::from_iter(uploads.iter().map(|it| STANDARD.encode(&it.0) + "\n"));
            let arguments = json!({"a/b~": texts, "small": 1});
            let written = texts.iter().zip(&uploads).map(|(text, (_, encoding))| {
                [&between, &*Encoding::ALL[*encoding].apply(text).unwrap()].concat()
            });
            let body = Vec::from_iter(written).concat();
            let request = ShownRequest::Message { message: String::new() };

            let content = Content::of_parts(&arguments, request, &body);

            let stored: Stored<'_> = from_json(content.chunks.pieces.concat()).unwrap();
            prop_assert_eq!((stored.body().unwrap(), &*stored.arguments), (body, &arguments));
            prop_assert!(content.chunks.size < arguments.to_string().len() + 1500);
            prop_assert!(content.arguments.to_string().len() < 1000);
            prop_assert_eq!(&content.arguments["small"], 1);
        }
    }
}
