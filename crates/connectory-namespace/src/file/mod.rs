//! Kept replies and uploads, each under a handle, so that bytes need never pass through a model.
//!
//! A file lives in the database, in encrypted chunks, for an hour. That is slower than a disk or a
//! bucket would be, but every replica can serve it and there is nothing more to deploy. A handle is
//! a name and not a secret: each use checks who is asking, and for which project.

mod attach;
mod chunks;
mod keep;
mod quota;
mod read_reply;
mod writer;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use connectory_toolkit::{Body, HANDLE_PREFIX, abridged, is_hidden, visible};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use self::attach::{Attachments, FileTransport};
pub(crate) use self::keep::{Keeper, LARGEST_JSON};
pub(crate) use self::read_reply::{READ_REPLY, read_reply_tool};
pub use self::writer::FileWriter;
use self::writer::NewFile;
use crate::audit::{Kind, Record};
use crate::connection::ConnectionRef;
use crate::identity::CallerCredential;
use crate::store::{Db, Store, clock};
use crate::vault::Table;
use crate::{Caller, Error, Namespace, Result, Role};

/// For all the files of a namespace, unless its operator sets another.
pub const USUAL_FILE_QUOTA: u64 = 2 << 30;
const LIFETIME: Duration = Duration::from_secs(3600);
const LONGEST_NAME: usize = 255;
const BYTES: &str = "application/octet-stream";

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FileSummary {
    pub handle: String,
    pub project: String,
    pub name: String,
    #[serde(rename = "type")]
    pub media_type: String,
    pub size: u64,
    pub sha256: String,
    /// Such as `the reply of git's repoGetRawFile`.
    pub source: String,
    pub expires_at: Timestamp,
}

/// What is sealed in a file's row.
#[derive(Clone, Serialize, Deserialize)]
struct Details {
    key: [u8; 32],
    name: String,
    media_type: String,
    sha256: String,
    source: String,
    form: Form,
    /// The limit of the connection that it came from.
    max_reply_bytes: Option<usize>,
}

/// How a file can be read.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Form {
    /// It is known to be valid.
    Json,
    /// It opens as JSON does, and has not been checked.
    PerhapsJson,
    Text,
    Binary,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: String,
    project: String,
    connection_id: Option<String>,
    server: Option<String>,
    via: String,
    size: i64,
    expires_at: i64,
    sealed: Vec<u8>,
}

/// A file that its caller may use.
#[derive(Clone)]
struct File {
    handle: String,
    project: String,
    size: u64,
    expires_at: i64,
    details: Details,
}

impl File {
    fn summary(&self) -> FileSummary {
        let Details { name, media_type, sha256, source, .. } = self.details.clone();
        let (handle, project) = (self.handle.clone(), self.project.clone());
        let (size, expires_at) = (self.size, clock::timestamp(self.expires_at));
        FileSummary { handle, project, name, media_type, size, sha256, source, expires_at }
    }
}

impl Namespace {
    /// `size` is what the sender has announced, so that too large a file is refused unread.
    pub async fn start_upload(
        &self,
        caller: &Caller,
        project: &str,
        (name, media_type): (Option<&str>, Option<&str>),
        size: u64,
    ) -> Result<FileWriter> {
        self.admit_to_files(caller).await?;
        caller.require(Role::Member, project)?;
        if let Some(server) = caller.credential().only_server() {
            caller
                .require_server(&crate::ServerName { project: project.into(), ..server.clone() })?;
        }
        let new = NewFile {
            project,
            name: name.unwrap_or_default(),
            media_type: media_type.unwrap_or(BYTES),
            source: format!("an upload by {}", caller.user()),
            reply_of: None,
        };
        FileWriter::new(self, caller, &new, size)
    }

    pub async fn finish_upload(&self, caller: &Caller, writer: FileWriter) -> Result<FileSummary> {
        let file = writer.finish(None).await?;
        self.audit_file(caller, "file.upload", &file).await?;
        Ok(file.summary())
    }

    /// `caller`'s own, newest first, in one project or in all.
    pub async fn files(&self, caller: &Caller, project: Option<&str>) -> Result<Vec<FileSummary>> {
        self.admit_to_files(caller).await?;
        project.map_or(Ok(()), |project| caller.require(Role::Member, project))?;
        let mut summaries = Vec::new();
        for (row, connection) in self.file_rows(caller, None).await? {
            if project.is_none_or(|project| project == row.project)
                && let Some(file) = self.open_file(caller, row, connection).await?
            {
                summaries.push(file.summary());
            }
        }
        Ok(summaries)
    }

    pub async fn download_file(
        &self,
        caller: &Caller,
        project: &str,
        handle: &str,
    ) -> Result<(FileSummary, Body)> {
        self.admit_to_files(caller).await?;
        let file = self.find_file(caller, project, handle).await?;
        let room = self.share(caller).admit(chunks::MEMORY).map_err(writer::too_busy)?;
        self.audit_file(caller, "file.download", &file).await?;
        Ok((file.summary(), chunks::body(&self.store, &file, room)))
    }

    pub async fn delete_file(&self, caller: &Caller, project: &str, handle: &str) -> Result<()> {
        self.admit_to_files(caller).await?;
        let file = self.find_file(caller, project, handle).await?;
        self.audit_file(caller, "file.delete", &file).await?;
        remove(&self.store, &file.handle).await
    }

    /// An OAuth client's token is for its MCP URL alone. An end user's also passes that server's
    /// files, within the rate of their calls.
    async fn admit_to_files(&self, caller: &Caller) -> Result<()> {
        let CallerCredential::AppToken { server, .. } = caller.credential() else {
            return caller.refuse_access_token();
        };
        let admitted = caller.admit(self.config.calls_per_second, Instant::now());
        admitted.map_err(|exceeded| Error::Throttled(exceeded.to_string()))?;
        self.server(caller, server).await.map(drop)
    }

    async fn audit_file(&self, caller: &Caller, action: &str, file: &File) -> Result<()> {
        let record = Record::new(caller, Kind::Change, &*file.project, action, &*file.handle);
        self.audit.write_durably(record).await
    }

    /// The answer is the same whether the file is someone else's, has ended or never was.
    async fn find_file(&self, caller: &Caller, project: &str, handle: &str) -> Result<File> {
        caller.require(Role::Member, project)?;
        let is_well_formed =
            |id: &str| id.len() <= 64 && id.bytes().all(|it| it.is_ascii_hexdigit());
        if handle.strip_prefix(HANDLE_PREFIX).is_some_and(is_well_formed)
            && let Some((row, connection)) = self.file_rows(caller, Some(handle)).await?.pop()
            && row.project == project
            && let Some(file) = self.open_file(caller, row, connection).await?
        {
            return Ok(file);
        }
        Err(Error::NotFound(format!(
            "You have no file `{}` here. A handle serves only its user in its project, and ends \
             after an hour, or with its grant or connection. Fetch or upload the file again.",
            visible(&abridged(handle, 80))
        )))
    }

    /// Each with the name of the connection that it came from, if any.
    async fn file_rows(
        &self,
        caller: &Caller,
        handle: Option<&str>,
    ) -> Result<Vec<(Row, Option<String>)>> {
        let only = if handle.is_some() { "id = $3" } else { "$3 = ''" };
        let sql = format!(
            "SELECT id, project, connection_id, server, via, size, expires_at, sealed FROM files
             WHERE user_name = $1 AND expires_at > $2 AND complete = 1 AND {only}
             ORDER BY created_at DESC"
        );
        let mut db = self.store.reader().await?;
        let rows = sqlx::query_as(sqlx::AssertSqlSafe(sql)).bind(caller.user()).bind(clock::now());
        let rows: Vec<Row> = rows.bind(handle.unwrap_or_default()).fetch_all(&mut *db).await?;
        let ids = BTreeSet::from_iter(rows.iter().filter_map(|row| row.connection_id.as_deref()));
        let connections = ConnectionRef::by_id(&mut db, ids).await?;
        let named = |row: Row| {
            let name = match &row.connection_id {
                Some(id) => Some(connections.get(id)?.name.clone()),
                None => None,
            };
            Some((row, name))
        };
        Ok(rows.into_iter().filter_map(named).collect())
    }

    /// `None` if `caller` may not use it now.
    async fn open_file(
        &self,
        caller: &Caller,
        row: Row,
        connection: Option<String>,
    ) -> Result<Option<File>> {
        let is_within_reach = match (caller.credential().only_server(), &row.server) {
            (None, _) => true,
            (Some(only), Some(server)) => only.path() == *server,
            (Some(_), None) => row.via == *caller.via(),
        };
        if !is_within_reach || !caller.has(Role::Member, &row.project) {
            return Ok(None);
        }
        if let Some(connection) = &connection
            && self.snapshot(&row.project, connection).await?.stopped.is_some()
        {
            return Ok(None);
        }
        let details = self.vault.unseal(Table::Files, &row.id, &row.sealed).await?;
        let Row { id: handle, project, size, expires_at, .. } = row;
        Ok(Some(File { handle, project, size: size.unsigned_abs(), expires_at, details }))
    }
}

/// The last part of a path, as text that no page, header or terminal can take for more.
fn plain_name(name: &str) -> String {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default().replace(is_hidden, "");
    match name[..name.floor_char_boundary(LONGEST_NAME)].trim() {
        "" | "." | ".." => "file".to_owned(),
        name => name.to_owned(),
    }
}

fn plain_media_type(media_type: &str) -> String {
    let is_token = |word: &str| {
        (1..128).contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$&^_.+-".contains(&byte))
    };
    let essence = media_type.split(';').next().unwrap_or_default().trim();
    match essence.split_once('/') {
        Some((kind, subtype)) if is_token(kind) && is_token(subtype) => {
            essence.to_ascii_lowercase()
        }
        _ => BYTES.to_owned(),
    }
}

/// Ends the replies that were fetched with any grant of this connection.
pub(crate) async fn end_with_grants_of(db: &mut Db, connection_id: &str) -> Result<()> {
    let ended = sqlx::query("DELETE FROM files WHERE connection_id = $1 AND grant_id IS NOT NULL");
    ended.bind(connection_id).execute(db).await?;
    Ok(())
}

async fn remove(store: &Store, handle: &str) -> Result<()> {
    sqlx::query("DELETE FROM files WHERE id = $1").bind(handle).execute(store.writers()).await?;
    sweep(store).await
}

pub(crate) async fn sweep(store: &Store) -> Result<()> {
    store.sweep("files", "expires_at <= $1", clock::now()).await?;
    let orphans = "number >= $1 AND NOT EXISTS (SELECT 1 FROM files WHERE id = file_id)";
    store.sweep("file_chunks", orphans, 0).await
}
