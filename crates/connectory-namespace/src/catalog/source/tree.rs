//! The files of a source that can matter to a connector, held in memory by path.

use std::collections::BTreeMap;

use bytes::Bytes;
use connectory_document as document;
use serde_json::Value;

use super::{MIB, SourceError, formats};
use crate::catalog::packed::Packed;

pub(super) const MAX_DOCUMENT_BYTES: u64 = document::MAX_BYTES as u64;
pub(super) const MAX_ICON_BYTES: u64 = 128 * 1024;

/// What a file may be to a connector, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// JSON, YAML or a schema: a definition, a part of one, or unrelated.
    Document,
    Properties,
    /// C#. Only its presence matters.
    Script,
    Icon,
}

impl Role {
    /// `None` for a file that is of no use.
    pub(super) fn of(path: &str) -> Option<Self> {
        if path.split('/').any(is_clutter) {
            return None;
        }
        let name = file_name(path).to_ascii_lowercase();
        match name.rsplit_once('.')? {
            ("apiproperties", "json") => Some(Self::Properties),
            ("icon", "png") => Some(Self::Icon),
            (_, "json" | "jsonc" | "yaml" | "yml") => Some(Self::Document),
            (_, "cs" | "csx") => Some(Self::Script),
            (_, extension) if formats::is_schema_extension(extension) => Some(Self::Document),
            _ => None,
        }
    }
}

/// Whether a file or folder of this name was left by a tool rather than written by an author.
pub(super) fn is_clutter(name: &str) -> bool {
    (name.starts_with('.') && name != ".well-known") || matches!(name, "node_modules" | "__MACOSX")
}

#[derive(Debug)]
pub(super) struct File {
    pub(super) role: Role,
    /// Only the start, when the file is over its limit.
    pub(super) kept: Kept,
    pub(super) size: u64,
}

#[derive(Debug)]
pub(super) enum Kept {
    Plain(Bytes),
    Packed(Packed),
}

impl File {
    pub(super) fn bytes(&self) -> Bytes {
        match &self.kept {
            Kept::Plain(bytes) => bytes.clone(),
            Kept::Packed(packed) => packed.unpacked().into(),
        }
    }
}

/// Paths are relative, printable, and separated by single slashes.
#[derive(Debug, Default)]
pub(super) struct Tree {
    pub(super) files: BTreeMap<String, File>,
}

impl Tree {
    pub(super) fn parse(&self, path: &str) -> Result<Value, SourceError> {
        let file = self.files.get(path).ok_or_else(|| SourceError::NoDefinition(path.into()))?;
        check_document_size(path, file.size)?;
        Ok(formats::read(path, &file.bytes())?)
    }
}

pub(super) fn check_document_size(place: &str, size: u64) -> Result<(), SourceError> {
    if size <= MAX_DOCUMENT_BYTES {
        return Ok(());
    }
    let limit = format!("{} MiB for one document", MAX_DOCUMENT_BYTES / MIB);
    Err(SourceError::OverLimit { place: place.to_owned(), limit })
}

/// The path that `relative` leads to from `folder`, unless that is outside the tree.
pub(super) fn join(folder: &str, relative: &str) -> Option<String> {
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(relative.split(['/', '\\'])) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop()?,
            name => segments.push(name),
        }
    }
    Some(printable(&segments.join("/")))
}

pub(super) fn printable(path: &str) -> String {
    path.replace(char::is_control, "\u{fffd}")
}

/// Empty at the top of the tree.
pub(super) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A file's name without any of its extensions.
pub(super) fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}
