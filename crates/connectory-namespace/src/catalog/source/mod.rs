//! Finds the connectors in a source: one document, or an archive of a folder or a whole tree.
//!
//! Finding is cheap and settles every name. Parsing is left to [`Found::read`], so that the caller
//! can spread it over threads, and so that a broken connector fails alone.

mod archive;
mod built_in;
mod bundle;
mod layout;
mod name;
mod pack;
mod tier;
mod tree;

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use connectory_openapi::document::{self, DocumentError};
use connectory_openapi::{Definition, Source};
use serde_json::Value;

pub use self::built_in::{BuiltIn, built_in};
pub use self::name::{check_name, is_reserved};
pub use self::pack::pack;
pub use self::tier::{Tier, UnknownTier};
use self::{archive::Unpacked, layout::ConnectorFiles, tree::Tree};

const MIB: u64 = 1024 * 1024;

/// The most that is worth uploading or downloading as one source.
pub const MAX_SOURCE_BYTES: u64 = 1024 * MIB;

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("{0} holds no OpenAPI or Swagger definition.")]
    NoDefinition(String),
    #[error("{0} is a ZIP archive. Unpack it and add the folder, or use a .tar.gz.")]
    Zip(String),
    #[error("{place} cannot be read: {cause}.")]
    Unreadable { place: String, cause: std::io::Error },
    #[error("{place} is over the limit of {limit}.")]
    OverLimit { place: String, limit: String },
    #[error(transparent)]
    Document(#[from] DocumentError),
    #[error("{place}: {cause}")]
    Definition { place: String, cause: connectory_openapi::DefinitionError },
    #[error("{place} needs another file, `{reference}`. Add its folder instead.")]
    Incomplete { place: String, reference: String },
    #[error(
        "{0:?} cannot name a connector. Use up to 64 lower-case letters, digits, `-` and `_`, \
         starting with a letter or a digit."
    )]
    Name(String),
}

pub struct ParsedDefinition {
    pub definition: Definition,
    pub tier: Tier,
    /// A small PNG.
    pub icon: Option<Vec<u8>>,
}

/// A connector's files, located and named but not yet parsed.
#[derive(Debug)]
pub struct Found {
    /// Distinct within its source, and never [reserved](is_reserved).
    pub name: String,
    /// Its path inside the source, for messages.
    pub place: String,
    /// The tier of the folder that it lies under.
    tier: Tier,
    content: Content,
}

#[derive(Debug)]
enum Content {
    /// The whole source, parsed already for the sake of its title.
    Document(Value),
    Files(Arc<Tree>, ConnectorFiles),
    /// A connector's folder that has everything but the definition.
    Missing,
}

/// The connectors in `bytes`, by name; at least one. `bytes` is a document or a tar archive, either
/// of them perhaps gzipped. Nothing is written to disk. `catalog` has the names that are in use.
pub fn find(
    file_name: &str,
    bytes: Bytes,
    catalog: &HashMap<String, Tier>,
) -> Result<Vec<Found>, SourceError> {
    let file_name = tree::printable(file_name);
    let mut found = match archive::unpack(&file_name, bytes)? {
        Unpacked::Document(bytes) => {
            lone_document(file_name.strip_suffix(".gz").unwrap_or(&file_name), &bytes)?
        }
        Unpacked::Tree(tree) => layout::connectors(&file_name, &Arc::new(tree)),
    };
    if found.is_empty() {
        return Err(SourceError::NoDefinition(file_name));
    }
    name::settle(&mut found, catalog);
    Ok(found)
}

fn lone_document(file_name: &str, bytes: &[u8]) -> Result<Vec<Found>, SourceError> {
    let document = document::read(file_name, bytes)?;
    let found = layout::is_definition(&document).then(|| Found {
        name: name::of_document(Some(&document), file_name),
        place: file_name.to_owned(),
        tier: Tier::Custom,
        content: Content::Document(document),
    });
    Ok(found.into_iter().collect())
}

impl Found {
    pub fn read(self) -> Result<ParsedDefinition, SourceError> {
        let is_alone = matches!(self.content, Content::Document(_));
        let (source, icon) = match self.content {
            Content::Document(definition) => (plain(definition), None),
            Content::Files(tree, files) => {
                let source = Source {
                    definition: bundle::read(&tree, &files.definition)?,
                    properties: files.properties.map(|path| tree.parse(&path)).transpose()?,
                    scripted: files.scripted,
                };
                (source, files.icon.map(Vec::from))
            }
            Content::Missing => return Err(SourceError::NoDefinition(self.place)),
        };
        let tier = self.tier.refined(&source);
        let definition = define(&self.place, source)?;
        if is_alone && let Some(reference) = definition.missing_file() {
            return Err(SourceError::Incomplete { place: self.place, reference: reference.into() });
        }
        Ok(ParsedDefinition { definition, tier, icon })
    }
}

fn plain(definition: Value) -> Source {
    Source { definition, properties: None, scripted: false }
}

fn define(place: &str, source: Source) -> Result<Definition, SourceError> {
    Definition::new(source)
        .map_err(|cause| SourceError::Definition { place: place.to_owned(), cause })
}
