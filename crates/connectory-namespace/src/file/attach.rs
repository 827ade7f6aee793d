//! Sending a kept file where a tool takes one, with no connector knowing of handles.
//!
//! The action is given a short stand-in, which names the file and its hash, in place of the bytes.
//! That is what an approver sees. Where the action writes it into its request as it is, as in an
//! upload, the real bytes are streamed in its place on the way out. Where the action encodes it, as
//! in an email, the action has to be given the real bytes, and they must fit in memory.

use std::pin::pin;
use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use connectory_toolkit::{
    Action, Arguments, Body, Dialer, HANDLE_PREFIX, Meter, Preview, Request, StreamedBody,
    ToolError, Transport, TransportError, body,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use http::Response;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use memchr::memmem;
use serde_json::{Map, Value};

use super::{File, chunks};
use crate::server::Served;
use crate::store::{Store, clock};
use crate::{Caller, JSON_WEIGHT, Namespace, Reservation, Result};

const MOST_FILES: usize = 20;
/// Of all the files that one call must hold in memory. As base64, that is the largest request.
const LARGEST_ENCODED: u64 = 12 << 20;

/// The files that one call sends by their handles.
#[derive(Default)]
pub(crate) struct Attachments {
    files: Vec<File>,
    is_streamed: bool,
    room: Option<Reservation>,
}

impl Attachments {
    /// Finds each file that `arguments` name, and puts its stand-in there.
    pub(crate) async fn find(
        namespace: &Namespace,
        caller: &Caller,
        served: &Served,
        arguments: &mut Arguments,
    ) -> Result<Self, ToolError> {
        let mut named = Vec::new();
        arguments.values_mut().for_each(|value| file_objects(value, is_handle, &mut named));
        if named.is_empty()
            || !served.selected.tool.input_schema.text().get().contains(HANDLE_PREFIX)
        {
            return Ok(Self::default());
        }
        Box::pin(Self::resolve(namespace, caller, served, arguments)).await
    }

    async fn resolve(
        namespace: &Namespace,
        caller: &Caller,
        served: &Served,
        arguments: &mut Arguments,
    ) -> Result<Self, ToolError> {
        let (mut objects, mut files) = (Vec::new(), Vec::new());
        arguments.values_mut().for_each(|value| file_objects(value, is_handle, &mut objects));
        if objects.len() > MOST_FILES {
            let message = format!("A call may send at most {MOST_FILES} files by their handles.");
            return Err(ToolError::invalid_arguments(message));
        }
        for object in objects {
            if object.contains_key("text") || object.contains_key("base64") {
                let message = "A file needs exactly one of `handle`, `text` and `base64`.";
                return Err(ToolError::invalid_arguments(message));
            }
            let handle = object.shift_remove("handle").unwrap_or_default();
            let project = &served.snapshot.identity.project;
            let file =
                namespace.find_file(caller, project, handle.as_str().unwrap_or_default()).await?;
            object.entry("filename").or_insert_with(|| file.details.name.clone().into());
            object.entry("content_type").or_insert_with(|| file.details.media_type.clone().into());
            object.insert("base64".to_owned(), BASE64_STANDARD.encode(file.stand_in()).into());
            files.push(file);
        }
        // A file's own name must keep to the same limits as one that the agent gives.
        served.selected.check_limits(arguments)?;
        let is_streamed = is_written_verbatim(&*served.selected.action, arguments, &files)?;
        let memory = match files.iter().map(|file| file.size).sum::<u64>() {
            _ if is_streamed => chunks::MEMORY,
            size @ ..=LARGEST_ENCODED => size as usize * JSON_WEIGHT,
            _ => {
                return Err(ToolError::invalid_arguments(format!(
                    "This tool encodes files into its request, so it takes at most {} MiB of them.",
                    LARGEST_ENCODED >> 20
                )));
            }
        };
        Ok(Self { files, is_streamed, room: Some(namespace.share(caller).admit(memory)?) })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.room.is_none()
    }

    /// What an approver should know of each file.
    pub(crate) fn sentences(&self) -> impl Iterator<Item = String> {
        self.files.iter().map(|File { size, details, .. }| {
            format!(
                "It sends the file `{}` ({size} bytes, {}), which is {}. Its SHA-256 is {}.",
                details.name, details.media_type, details.source, details.sha256
            )
        })
    }

    /// For as long as a person may take to decide, and the agent then to repeat its call.
    pub(crate) async fn keep_alive(&self, namespace: &Namespace) -> Result<()> {
        let until = clock::after(namespace.config.approval_lifetime.saturating_mul(2));
        for file in &self.files {
            let extend =
                sqlx::query("UPDATE files SET expires_at = $2 WHERE id = $1 AND expires_at < $2");
            extend.bind(&file.handle).bind(until).execute(namespace.store.writers()).await?;
        }
        Ok(())
    }

    /// Puts the real bytes in place of the stand-ins, unless they will be streamed.
    pub(crate) async fn load(&self, store: &Store, arguments: &mut Arguments) -> Result<()> {
        for file in self.files.iter().filter(|_| !self.is_streamed) {
            let (mut bytes, mut chunks) = (Vec::new(), pin!(chunks::read(store, file)));
            while let Some(chunk) = chunks.try_next().await? {
                bytes.extend_from_slice(&chunk);
            }
            let (stand_in, mut objects) = (BASE64_STANDARD.encode(file.stand_in()), Vec::new());
            let is_it =
                |object: &Map<_, Value>| object.get("base64").is_some_and(|it| *it == *stand_in);
            arguments.values_mut().for_each(|value| file_objects(value, is_it, &mut objects));
            if let Some(object) = objects.pop() {
                object["base64"] = BASE64_STANDARD.encode(bytes).into();
            }
        }
        Ok(())
    }
}

impl File {
    /// It has characters that every text encoding would escape.
    fn stand_in(&self) -> String {
        format!("«\"{}\": {} bytes, SHA-256 {}»", self.handle, self.size, self.details.sha256)
    }
}

fn is_handle(object: &Map<String, Value>) -> bool {
    let is_of_file =
        |key: &String| ["handle", "filename", "content_type", "text", "base64"].contains(&&**key);
    object.get("handle").and_then(Value::as_str).is_some_and(|it| it.starts_with(HANDLE_PREFIX))
        && object.keys().all(is_of_file)
}

fn file_objects<'a>(
    value: &'a mut Value,
    is_wanted: impl Fn(&Map<String, Value>) -> bool + Copy,
    found: &mut Vec<&'a mut Map<String, Value>>,
) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| file_objects(item, is_wanted, found));
        }
        Value::Object(object) => match is_wanted(object) {
            true => found.push(object),
            false => object.values_mut().for_each(|member| file_objects(member, is_wanted, found)),
        },
        _ => {}
    }
}

fn is_written_verbatim(
    action: &dyn Action,
    arguments: &Arguments,
    files: &[File],
) -> Result<bool, ToolError> {
    let Preview::Request(request) = action.preview(arguments)? else { return Ok(false) };
    Ok(files.iter().all(|file| {
        let uses = files.iter().filter(|other| other.handle == file.handle).count();
        memmem::find_iter(request.body(), &file.stand_in()).count() == uses
    }))
}

/// A call's way out, with its files.
pub(crate) struct FileTransport<'a, T: ?Sized> {
    pub inner: &'a T,
    pub store: &'a Store,
    pub files: &'a Attachments,
    pub keeps_replies: bool,
}

impl<T: ?Sized> FileTransport<'_, T> {
    /// `written`, with each file where its stand-in is.
    fn spliced(&self, written: &Bytes) -> Option<StreamedBody> {
        let mut places = Vec::new();
        for file in &self.files.files {
            let stand_in = file.stand_in();
            places.extend(
                memmem::find_iter(written, &stand_in).map(|at| (at..at + stand_in.len(), file)),
            );
        }
        places.sort_by_key(|(place, _)| place.start);
        places.dedup_by_key(|(place, _)| place.start);
        let end = written.slice(places.last()?.0.end..);
        let (mut parts, mut copied, mut length) = (Vec::new(), 0, end.len() as u64);
        for (place, file) in places {
            length += (place.start - copied) as u64 + file.size;
            parts.push((written.slice(copied..place.start), file.clone()));
            copied = place.end;
        }
        let store = self.store.clone();
        let open = move || {
            let parts = parts
                .iter()
                .flat_map(|(before, file)| [body(before.clone()), chunks::body(&store, file, ())]);
            let parts = Vec::from_iter(parts.chain([body(end.clone())]));
            BodyExt::boxed_unsync(StreamBody::new(stream::iter(parts).flat_map(BodyStream::new)))
        };
        Some(StreamedBody { length, open: Arc::new(open) })
    }
}

#[async_trait]
impl<T: Transport + ?Sized> Transport for FileTransport<'_, T> {
    async fn send(&self, mut request: Request) -> Result<Response<Body>, TransportError> {
        if self.files.is_streamed
            && let Some(streamed) = self.spliced(request.body())
        {
            request.extensions_mut().insert(streamed);
        }
        self.inner.send(request).await
    }

    fn dialer(&self) -> Result<Arc<dyn Dialer>, TransportError> {
        self.inner.dialer()
    }

    fn meter(&self) -> Option<Arc<dyn Meter>> {
        self.inner.meter()
    }

    fn keeps_replies(&self) -> bool {
        self.keeps_replies
    }
}
