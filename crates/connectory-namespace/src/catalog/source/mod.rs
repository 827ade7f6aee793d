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
use connectory_document::{DocumentError, Overlay};
use connectory_toolkit::{About, Connector};
use serde_json::Value;

pub(super) use self::archive::is_packed;
pub use self::built_in::{BuiltIn, built_in};
pub use self::name::{check_name, is_reserved};
pub use self::pack::pack;
pub use self::tier::{Tier, UnknownTier};
use self::{archive::Unpacked, layout::ConnectorFiles, tree::Tree};
use super::kinds::formats::{self, Defined, DefinitionFiles, FORMATS};

const MIB: u64 = 1024 * 1024;
pub(crate) const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// The most that is worth uploading or downloading as one source.
pub const MAX_SOURCE_BYTES: u64 = 1024 * MIB;

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("{0} holds no {FORMATS}.")]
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
    Definition { place: String, cause: String },
    #[error("{place} needs another file, `{reference}`. Add its folder instead.")]
    Incomplete { place: String, reference: String },
    #[error("{place} needs another file, `{reference}`. Add a folder that holds both.")]
    Partial { place: String, reference: String },
    #[error(
        "{0:?} cannot name a connector. Use up to 64 lower-case letters, digits, `-` and `_`, \
         starting with a letter or a digit."
    )]
    Name(String),
}

pub struct ParsedDefinition {
    pub connector: Box<dyn Connector>,
    pub about: About,
    /// Faults that leave it usable.
    pub warnings: Vec<String>,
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
    let document = formats::read(file_name, bytes)?;
    let found = formats::is_definition(&document).then(|| Found {
        name: name::of_document(Some(&document), file_name),
        place: file_name.to_owned(),
        tier: Tier::Custom,
        content: Content::Document(document),
    });
    Ok(found.into_iter().collect())
}

/// Whether a name's extension says that it is a file of a source.
pub(super) fn is_file_name(name: &str) -> bool {
    tree::Role::of(name).is_some() || [".gz", ".tgz", ".tar"].iter().any(|it| name.ends_with(it))
}

/// Whether `bytes` are worth giving to [`find`].
pub(super) fn is_source(file_name: &str, bytes: &[u8]) -> bool {
    is_packed(bytes) || formats::is_meant_as_definition(file_name, bytes)
}

/// A connector's files, parsed and not yet made into a connector.
pub(super) struct Loaded {
    pub(super) files: DefinitionFiles,
    place: String,
    pub(super) tier: Tier,
    icon: Option<Vec<u8>>,
    origin: Origin,
    warnings: Vec<String>,
}

/// What a definition came with, which says what to make of a file that it lacks.
#[derive(PartialEq)]
enum Origin {
    Alone,
    Tree,
    /// It has been accepted before.
    Trusted,
}

impl Found {
    /// The bytes of its main file, which is about a tenth of the memory that reading it takes.
    pub(super) fn size(&self) -> u64 {
        match &self.content {
            Content::Files(tree, files) => {
                tree.files.get(&files.definition).map_or(0, |it| it.size)
            }
            Content::Document(_) | Content::Missing => 0,
        }
    }

    /// Whether it is the whole source, and not one file of an archive.
    pub(super) fn is_alone(&self) -> bool {
        matches!(self.content, Content::Document(_))
    }

    pub fn read(self) -> Result<ParsedDefinition, SourceError> {
        self.load()?.define()
    }

    pub(super) fn load(self) -> Result<Loaded, SourceError> {
        let (files, icon, origin) = match self.content {
            Content::Document(definition) => (formats::alone(definition), None, Origin::Alone),
            Content::Files(tree, files) => {
                let parsed = DefinitionFiles {
                    definition: bundle::read(&tree, &files.definition)?,
                    properties: files.properties.map(|path| tree.parse(&path)).transpose()?,
                    scripted: files.scripted,
                };
                (parsed, files.icon.map(Vec::from), Origin::Tree)
            }
            Content::Missing => return Err(SourceError::NoDefinition(self.place)),
        };
        let tier = self.tier.refined(&files);
        Ok(Loaded { origin, ..Loaded::new(self.place, files, tier, icon) })
    }
}

impl Loaded {
    pub(super) fn new(
        place: String,
        files: DefinitionFiles,
        tier: Tier,
        icon: Option<Vec<u8>>,
    ) -> Self {
        Self { files, place, tier, icon, origin: Origin::Trusted, warnings: Vec::new() }
    }

    pub(super) fn overlay(&mut self, overlay: &Overlay) -> Result<(), SourceError> {
        let missed = overlay.apply(&mut self.files.definition).map_err(|cause| {
            SourceError::Definition { place: self.place.clone(), cause: cause.to_string() }
        })?;
        let warning = |target| format!("The overlay's target `{target}` matches nothing.");
        self.warnings.extend(missed.into_iter().map(warning));
        Ok(())
    }

    pub(super) fn define(self) -> Result<ParsedDefinition, SourceError> {
        let Self { files, place, tier, icon, origin, mut warnings } = self;
        let Defined { connector, about, missing_file, warnings: own } = match formats::define(files)
        {
            Ok(defined) => defined,
            Err(cause) => return Err(SourceError::Definition { place, cause }),
        };
        let is_useless = || !connector.actions().iter().any(|action| action.runnable);
        match missing_file {
            Some(reference) if origin == Origin::Alone => {
                Err(SourceError::Incomplete { place, reference })
            }
            Some(reference) if origin == Origin::Tree && is_useless() => {
                Err(SourceError::Partial { place, reference })
            }
            _ => {
                warnings.extend(own);
                Ok(ParsedDefinition { connector, about, warnings, tier, icon })
            }
        }
    }
}
