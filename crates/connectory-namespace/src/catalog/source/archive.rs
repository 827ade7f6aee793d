//! Unpacks a source in memory, under limits, keeping only the files that a connector can use.

use std::cell::Cell;
use std::io::{self, Read};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;

use super::tree::{self, File, Kept, MAX_DOCUMENT_BYTES, MAX_ICON_BYTES, Role, Tree};
use super::{MIB, SourceError};
use crate::catalog::packed::Packed;

const MAX_ENTRIES: usize = 500_000;
/// Counts the files that are skipped too, since they cost time to inflate.
const MAX_UNPACKED_BYTES: u64 = 4096 * MIB;
const MAX_KEPT_BYTES: u64 = 1024 * MIB;
/// Past this much, files are kept compressed, which costs time and saves nine tenths of the room.
const MAX_PLAIN_BYTES: u64 = 16 * MIB;
const MAX_PATH_BYTES: usize = 4096;
/// Room for an entry's extended headers, which the tar reader holds whole.
const MAX_HEADER_BYTES: u64 = MIB;
/// Enough of an oversized document to tell whether it is a definition, and so worth an error.
const SAMPLE_BYTES: u64 = 64 * 1024;
const TAR_BLOCK_BYTES: u64 = 512;

pub(super) enum Unpacked {
    Document(Bytes),
    Tree(Tree),
}

/// Why an archive was given up.
enum Refusal {
    Unreadable(io::Error),
    OverLimit(String),
}

impl From<io::Error> for Refusal {
    fn from(cause: io::Error) -> Self {
        Self::Unreadable(cause)
    }
}

/// Goes by the content, since a download's name often says nothing.
pub(super) fn unpack(file_name: &str, bytes: Bytes) -> Result<Unpacked, SourceError> {
    let place = file_name.to_owned();
    let unpacked = match &bytes[..] {
        [b'P', b'K', 3, 4, ..] => return Err(SourceError::Zip(place)),
        [0x1f, 0x8b, ..] => inflate(&bytes),
        start if is_tar(start) => read_tar(start).map(Unpacked::Tree),
        _ => Ok(Unpacked::Document(bytes)),
    };
    let unpacked = unpacked.map_err(|refusal| match refusal {
        Refusal::Unreadable(cause) => {
            // The tar reader quotes the names of entries.
            let cause = io::Error::new(cause.kind(), tree::printable(&cause.to_string()));
            SourceError::Unreadable { place, cause }
        }
        Refusal::OverLimit(limit) => SourceError::OverLimit { place, limit },
    })?;
    if let Unpacked::Document(bytes) = &unpacked {
        tree::check_document_size(file_name, bytes.len() as u64)?;
    }
    Ok(unpacked)
}

pub(in crate::catalog) fn is_packed(bytes: &[u8]) -> bool {
    matches!(bytes, [b'P', b'K', 3, 4, ..] | [0x1f, 0x8b, ..]) || is_tar(bytes)
}

fn is_tar(start: &[u8]) -> bool {
    let is_empty_archive = start.starts_with(&[0; TAR_BLOCK_BYTES as usize]);
    start.get(257..262) == Some(b"ustar") && start[..257].contains(&0) || is_empty_archive
}

fn inflate(gzip: &[u8]) -> Result<Unpacked, Refusal> {
    let mut rest = MultiGzDecoder::new(gzip);
    let mut start = Vec::new();
    rest.by_ref().take(TAR_BLOCK_BYTES).read_to_end(&mut start)?;
    if is_tar(&start) {
        return read_tar(start.as_slice().chain(rest)).map(Unpacked::Tree);
    }
    rest.take(MAX_DOCUMENT_BYTES).read_to_end(&mut start)?;
    Ok(Unpacked::Document(start.into()))
}

fn read_tar(reader: impl Read) -> Result<Tree, Refusal> {
    let ceiling = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Metered { reader, position: 0, ceiling: &ceiling });
    let mut tree = Tree::default();
    let mut kept = 0;
    for (index, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        let size = entry.size();
        let end = entry.raw_file_position().saturating_add(size);
        require(index < MAX_ENTRIES, || format!("{MAX_ENTRIES} entries"))?;
        require(end <= MAX_UNPACKED_BYTES, || {
            format!("{} MiB when unpacked", MAX_UNPACKED_BYTES / MIB)
        })?;
        ceiling.set(end + MAX_HEADER_BYTES);

        let path = entry.path_bytes();
        require(path.len() <= MAX_PATH_BYTES, || format!("{MAX_PATH_BYTES} bytes for a path"))?;
        // Links are not followed, and nothing above the top of the archive is part of it.
        if entry.header().entry_type().is_file()
            && let Some(path) = tree::join("", &String::from_utf8_lossy(&path))
            && let Some(role) = Role::of(&path)
        {
            let wanted = bytes_to_keep(role, size);
            kept += wanted + path.len() as u64;
            require(kept <= MAX_KEPT_BYTES, || {
                format!("{} MiB of JSON, YAML and icons", MAX_KEPT_BYTES / MIB)
            })?;
            let mut bytes = vec![0; wanted as usize];
            entry.read_exact(&mut bytes)?;
            let is_plain = kept <= MAX_PLAIN_BYTES || role != Role::Document;
            let kept = if is_plain {
                Kept::Plain(bytes.into())
            } else {
                Kept::Packed(Packed::new(&bytes))
            };
            tree.files.insert(path, File { role, kept, size });
        }
    }
    // A gzip stream's checksum comes after the end of the tar archive.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(tree)
}

fn bytes_to_keep(role: Role, size: u64) -> u64 {
    match role {
        Role::Document | Role::Properties if size <= MAX_DOCUMENT_BYTES => size,
        Role::Document | Role::Properties => SAMPLE_BYTES,
        Role::Icon if size <= MAX_ICON_BYTES => size,
        Role::Icon | Role::Script => 0,
    }
}

fn require(is_within: bool, limit: impl FnOnce() -> String) -> Result<(), Refusal> {
    if is_within { Ok(()) } else { Err(Refusal::OverLimit(limit())) }
}

/// Fails once it has read past a ceiling, which rises as each entry is accepted.
struct Metered<'a, R> {
    reader: R,
    position: u64,
    ceiling: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position > self.ceiling.get() {
            let limit = MAX_HEADER_BYTES / MIB;
            return Err(io::Error::other(format!(
                "a header or padding is over the limit of {limit} MiB"
            )));
        }
        let count = self.reader.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}
