//! Storing a file as it arrives, within the quotas.

use connectory_json::opens_container;
use connectory_toolkit::HANDLE_PREFIX;
use ring::digest::{Context, SHA256};

use super::chunks::{self, CHUNK_BYTES};
use super::quota::Quotas;
use super::{Details, File, Form, LIFETIME, plain_media_type, plain_name};
use crate::connection::Snapshot;
use crate::grant::GrantId;
use crate::store::clock;
use crate::vault::{Table, token};
use crate::{Caller, Error, Namespace, OverBudget, Reservation, Result, ServerName};

/// How much of a file's start tells text from other bytes.
const SNIFFED_BYTES: usize = 4096;

pub(super) struct NewFile<'a> {
    pub project: &'a str,
    pub name: &'a str,
    pub media_type: &'a str,
    pub source: String,
    pub reply_of: Option<(&'a ServerName, &'a Snapshot)>,
}

/// A file on its way into the store. Dropped unfinished, it leaves nothing there.
pub struct FileWriter {
    namespace: Namespace,
    caller: Caller,
    quotas: Quotas,
    file: File,
    connection: Option<String>,
    grant: Option<String>,
    server: Option<String>,
    chunk: Vec<u8>,
    chunks_stored: u64,
    hash: Context,
    is_finished: bool,
    _room: Reservation,
}

impl FileWriter {
    pub(super) fn new(
        namespace: &Namespace,
        caller: &Caller,
        new: &NewFile<'_>,
        announced: u64,
    ) -> Result<Self> {
        let quotas = Quotas::of(caller, namespace.config.file_quota);
        quotas.check_size(announced)?;
        // An end user's tokens come and go, so their uploads belong to the tokens' server.
        let of_end_user = caller.app().and(caller.credential().only_server());
        let snapshot = new.reply_of.map(|(_, snapshot)| snapshot);
        let details = Details {
            key: token::random(),
            name: plain_name(new.name),
            media_type: plain_media_type(new.media_type),
            sha256: String::new(),
            source: new.source.clone(),
            form: Form::Text,
            max_reply_bytes: snapshot.map(|it| it.max_reply_bytes),
        };
        let handle = format!("{HANDLE_PREFIX}{}", token::new_id());
        let grant = snapshot.filter(|it| it.trust.needs_grant());
        Ok(Self {
            _room: namespace.share(caller).admit(chunks::MEMORY).map_err(too_busy)?,
            namespace: namespace.clone(),
            caller: caller.clone(),
            quotas,
            file: File { handle, project: new.project.to_owned(), size: 0, expires_at: 0, details },
            connection: snapshot.map(|it| it.identity.id.clone()),
            grant: grant.map(|snapshot| GrantId::new(snapshot, Some(caller)).stored()),
            server: new.reply_of.map(|(server, _)| server).or(of_end_user).map(ServerName::path),
            chunk: Vec::new(),
            chunks_stored: 0,
            hash: Context::new(&SHA256),
            is_finished: false,
        })
    }

    pub async fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            if self.chunk.len() == CHUNK_BYTES {
                self.store_chunk(false).await?;
            }
            let (now, later) = bytes.split_at(bytes.len().min(CHUNK_BYTES - self.chunk.len()));
            self.chunk.extend_from_slice(now);
            self.file.size += now.len() as u64;
            self.quotas.check_size(self.file.size)?;
            bytes = later;
        }
        Ok(())
    }

    /// Without a `form`, the file's start decides it.
    pub(super) async fn finish(mut self, form: Option<Form>) -> Result<File> {
        self.sniff();
        self.file.details.form = form.unwrap_or(self.file.details.form);
        self.store_chunk(true).await?;
        self.is_finished = true;
        Ok(self.file.clone())
    }

    fn sniff(&mut self) {
        if self.chunks_stored > 0 {
            return;
        }
        let start = &self.chunk[..self.chunk.len().min(SNIFFED_BYTES)];
        let is_utf8 =
            str::from_utf8(start).map_or_else(|error| error.error_len().is_none(), |_| true);
        let is_text = is_utf8 || self.file.details.media_type.starts_with("text/");
        self.file.details.form = match start.contains(&0) || !is_text {
            true => Form::Binary,
            false if opens_container(&String::from_utf8_lossy(start)) => Form::PerhapsJson,
            false => Form::Text,
        };
    }

    async fn store_chunk(&mut self, is_last: bool) -> Result<()> {
        self.hash.update(&self.chunk);
        if is_last {
            self.file.details.sha256 = hex::encode(self.hash.clone().finish());
        } else {
            self.sniff();
        }
        self.file.expires_at = clock::after(LIFETIME);
        let (File { handle, size, expires_at, details, .. }, number) =
            (&self.file, self.chunks_stored);
        let encrypted = chunks::encrypt(&details.key, number, std::mem::take(&mut self.chunk));
        let sealed = self.namespace.vault.seal(Table::Files, handle, details).await?;
        // Counted first, so that a commit which is cut short is cleared away all the same.
        self.chunks_stored += 1;
        let mut tx = self.namespace.store.begin().await?;
        let row = match number {
            0 => sqlx::query(
                "INSERT INTO files (id, size, complete, expires_at, sealed, project, user_name,
                                    connection_id, grant_id, server, via, created_at)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
            ),
            _ => sqlx::query(
                "UPDATE files SET size = $2, complete = $3, expires_at = $4, sealed = $5 WHERE id = $1",
            ),
        };
        let mut row = row.bind(handle).bind(size.cast_signed()).bind(i64::from(is_last));
        row = row.bind(expires_at).bind(sealed);
        if number == 0 {
            row = row.bind(&self.file.project).bind(self.caller.user()).bind(&self.connection);
            row = row
                .bind(&self.grant)
                .bind(&self.server)
                .bind(&*self.caller.via())
                .bind(clock::now());
        }
        if row.execute(&mut *tx).await?.rows_affected() == 0 {
            return Err(Error::Conflict("The file's grant or connection has just ended.".into()));
        }
        self.quotas.check_use(&mut tx, self.caller.user()).await?;
        let chunk = sqlx::query("INSERT INTO file_chunks VALUES ($1, $2, $3)").bind(handle);
        chunk.bind(number.cast_signed()).bind(encrypted).execute(&mut *tx).await?;
        Ok(tx.commit().await?)
    }
}

impl Drop for FileWriter {
    fn drop(&mut self) {
        if self.chunks_stored > 0 && !self.is_finished {
            let (store, handle) = (self.namespace.store.clone(), self.file.handle.clone());
            self.namespace.in_background(async move {
                super::remove(&store, &handle).await.unwrap_or_else(|error| error.log());
            });
        }
    }
}

pub(super) fn too_busy(refusal: OverBudget) -> Error {
    Error::Throttled(refusal.to_string())
}
