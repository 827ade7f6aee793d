//! Keeping the whole of a reply that is cut, or that is not text.
//!
//! What is kept has been screened, so a handle shows nothing that its tool would not. Failing to
//! keep a reply never fails its call, which may have been a write.

use std::borrow::Cow;

use connectory_controls::excerpt::outline;
use connectory_controls::shape::{Kept, StreamMask, fit, fits, tell_of_kept};
use connectory_json::{is_valid, opens_container};
use connectory_toolkit::{Body, Content, Original, Reply};
use http_body_util::BodyExt;

use super::writer::NewFile;
use super::{BYTES, File, FileWriter, Form};
use crate::grant::Access;
use crate::server::Served;
use crate::{Caller, Error, Namespace, Result, ServerName};

/// JSON is cut and searched in memory. Anything larger is kept as text.
pub(crate) const LARGEST_JSON: usize = 32 << 20;
/// JSON is held as it came, and again without its whitespace.
pub(super) const JSON_COPIES: usize = 2;
const MOST_FILES: usize = 10;
const JSON: &str = "application/json";

pub(crate) struct Keeper<'a> {
    pub namespace: &'a Namespace,
    pub caller: &'a Caller,
    pub server: &'a ServerName,
    pub served: &'a Served,
    pub access: &'a Access<'a>,
}

impl Keeper<'_> {
    /// Whether a screened reply has anything to keep.
    pub(crate) fn wants(reply: &Reply, max_bytes: usize) -> bool {
        reply.content.iter().any(is_binary) || !fits(reply, max_bytes)
    }

    /// Keeps a screened reply, and then cuts it to size.
    pub(crate) async fn keep(&self, mut reply: Reply) -> Reply {
        let mut kept = Vec::new();
        let own_cut = reply.notes.get("hint").filter(|_| reply.notes.contains_key("truncated"));
        let own_cut =
            own_cut.and_then(|hint| hint.as_str()).map(|hint| Error::TooLarge(hint.into()));
        let outcome = self.store(&mut reply, &mut kept).await.and(own_cut.map_or(Ok(()), Err));
        let max_bytes = self.served.snapshot.max_reply_bytes;
        if outcome.is_ok() {
            refer_to_large_files(&mut reply, max_bytes);
        }
        let mut reply = fit(reply, max_bytes);
        tell_of_kept(&mut reply.notes, &kept);
        if let Err(error) = outcome {
            error.log();
            let mut reason = format!("The whole reply was not kept. {error}");
            self.access.with_masks(|masks| masks.iter().for_each(|mask| mask.apply(&mut reason)));
            reply.notes.insert("not_kept".to_owned(), reason.into());
        }
        reply
    }

    async fn store(&self, reply: &mut Reply, kept: &mut Vec<Kept>) -> Result<()> {
        let original = reply.original.take();
        let original = original.as_deref();
        if let Some(body) = original.and_then(Original::take_body) {
            kept.push(self.store_stream(reply, original, body).await?);
            return Ok(());
        }
        if reply.incomplete {
            let most = LARGEST_JSON >> 20;
            let reason = format!("It goes on past what is read of this kind, at most {most} MiB.");
            return Err(Error::TooLarge(reason));
        }
        let is_cut = !fits(reply, self.served.snapshot.max_reply_bytes);
        if let Some(text) = text_of(reply).filter(|_| is_cut) {
            let _held = self.namespace.share(self.caller).charge(text.len() * JSON_COPIES);
            let is_json = is_valid(&text);
            let mut writer = self.writer(original, if is_json { JSON } else { "text/plain" })?;
            writer.write(text.as_bytes()).await?;
            let file = writer.finish(Some(if is_json { Form::Json } else { Form::Text })).await?;
            kept.push(described(file, is_json.then(|| outline(&text))));
        }
        for item in &reply.content {
            let Content::Binary { media_type, bytes } = item else { continue };
            if kept.len() == MOST_FILES {
                return Err(Error::TooLarge(format!("It has more than {MOST_FILES} files.")));
            }
            let mut writer = self.writer(original, media_type)?;
            writer.write(bytes).await?;
            kept.push(described(writer.finish(None).await?, None));
        }
        Ok(())
    }

    /// If it is JSON of a size to hold, `reply` gets all of it, so that its end survives the cut.
    async fn store_stream(
        &self,
        reply: &mut Reply,
        original: Option<&Original>,
        mut body: Body,
    ) -> Result<Kept> {
        let start = reply.content.first();
        let is_text = !start.is_some_and(is_binary);
        let is_json =
            matches!(start, Some(Content::Json(it) | Content::Text(it)) if opens_container(it));
        let mut writer = self.writer(original, if is_text { "text/plain" } else { BYTES })?;
        let room = self.namespace.share(self.caller).charge(0);
        let (mut json, mut mask) = (is_json.then(Vec::new), Some(StreamMask::default()));
        let (mut line_ends, mut ends_line) = (0, true);
        while let Some(masking) = &mut mask {
            let masked = match body.frame().await {
                Some(frame) => {
                    let frame = frame
                        .map_err(|error| Error::Upstream(format!("It broke off: {error}.")))?;
                    let data = frame.into_data().unwrap_or_default();
                    self.access.with_masks(|masks| masking.push(&data, masks))
                }
                None => {
                    self.access.with_masks(|masks| mask.take().unwrap_or_default().finish(masks))
                }
            };
            writer.write(&masked).await?;
            line_ends += memchr::memchr_iter(b'\n', &masked).count();
            ends_line = masked.last().map_or(ends_line, |last| *last == b'\n');
            json = json.filter(|json| {
                json.len() + masked.len() <= LARGEST_JSON
                    && room.grow(masked.len() * JSON_COPIES).is_ok()
            });
            json.iter_mut().for_each(|json| json.extend_from_slice(&masked));
        }
        let json = json.and_then(|json| String::from_utf8(json).ok()).filter(|json| is_valid(json));
        let file = writer.finish(json.is_some().then_some(Form::Json)).await?;
        let Some(json) = json else {
            let lines = line_ends + usize::from(!ends_line);
            return Ok(described(file, is_text.then(|| format!("{lines} lines"))));
        };
        let drawn = outline(&json);
        (reply.content, reply.incomplete) = (vec![Content::Json(json)], false);
        Ok(described(file, Some(drawn)))
    }

    fn writer(&self, original: Option<&Original>, media_type: &str) -> Result<FileWriter> {
        let Served { snapshot, selected, .. } = self.served;
        let mut media_type =
            original.and_then(|it| it.media_type.clone()).unwrap_or(media_type.into());
        let named = original.and_then(|it| it.filename.clone());
        let mut name =
            named.unwrap_or_else(|| format!("{}{}", selected.name, extension(&media_type)));
        self.access.with_masks(|masks| {
            masks.iter().for_each(|mask| {
                [&mut name, &mut media_type].into_iter().for_each(|it| mask.apply(it));
            });
        });
        let new = NewFile {
            project: &snapshot.identity.project,
            name: &name,
            media_type: &media_type,
            source: format!("the reply of {}'s {}", snapshot.identity.name, selected.name),
            reply_of: Some((self.server, snapshot)),
        };
        FileWriter::new(self.namespace, self.caller, &new, 0)
    }
}

/// Nothing is lost of a file that has been kept, so the reply does not count as cut for it.
fn refer_to_large_files(reply: &mut Reply, max_bytes: usize) {
    for item in &mut reply.content {
        if matches!(item, Content::Binary { bytes, .. } if bytes.len() > max_bytes) {
            *item = Content::Text("A file, kept under the handle in the note that follows.".into());
            reply.incomplete = false;
        }
    }
}

fn is_binary(item: &Content) -> bool {
    matches!(item, Content::Binary { .. })
}

/// All that is not a file, as one text: several items of JSON become a list of them.
fn text_of(reply: &Reply) -> Option<Cow<'_, str>> {
    let mut texts = Vec::from_iter(reply.content.iter().filter_map(|item| match item {
        Content::Json(text) | Content::Text(text) => Some(Cow::from(text)),
        Content::Other(value) => Some(value.to_string().into()),
        Content::Binary { .. } => None,
    }));
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    match (&reply.structured, texts.len()) {
        // The text is a mere summary of it.
        (Some(json), _) if json.len() > 4 * bytes => Some(json.into()),
        (_, 0 | 1) => texts.pop(),
        _ if !reply.content.iter().any(|item| matches!(item, Content::Text(_))) => {
            Some(format!("[{}]", texts.join(",")).into())
        }
        _ => Some(texts.join("\n").into()),
    }
}

fn described(file: File, outline: Option<String>) -> Kept {
    let File { handle, size, details, .. } = file;
    let is_binary = details.form == Form::Binary;
    Kept { handle, is_binary, name: details.name, size, media_type: details.media_type, outline }
}

/// Many services take a file's type from its name.
fn extension(media_type: &str) -> String {
    let subtype = media_type.split(';').next().unwrap_or_default().rsplit(['/', '+']).next();
    match subtype.unwrap_or_default().trim() {
        "plain" => ".txt".to_owned(),
        "gzip" => ".gz".to_owned(),
        short if (1..=4).contains(&short.len()) => format!(".{short}"),
        _ => String::new(),
    }
}
