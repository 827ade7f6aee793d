//! Tells which files of a tree make up connectors.
//!
//! A Power Platform connector is a folder, and is known by the names of its files. Any other
//! definition is one document, and is known by its content.

use std::collections::{BTreeMap, HashSet};
use std::iter;
use std::sync::Arc;

use bytes::Bytes;
use serde_json::Value;

use super::tree::{self, File, Role, Tree};
use super::{Content, Found, Tier, name};

const USUAL_DEFINITION: &str = "apidefinition.swagger.json";
const VERSION_KEYS: [&str; 2] = ["openapi", "swagger"];
const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

#[derive(Debug, Default)]
pub(super) struct ConnectorFiles {
    pub(super) definition: String,
    pub(super) properties: Option<String>,
    pub(super) scripted: bool,
    pub(super) icon: Option<Bytes>,
}

/// The files directly in one folder.
#[derive(Default)]
struct Folder<'a> {
    documents: Vec<(&'a str, &'a File)>,
    properties: Option<&'a str>,
    scripted: bool,
    icon: Option<&'a Bytes>,
}

/// The names are those that each connector would have alone.
pub(super) fn connectors(source_name: &str, tree: &Arc<Tree>) -> Vec<Found> {
    let folders = folders(tree);
    let repositories: HashSet<_> =
        folders.keys().filter_map(|path| Some(tree::folder(tier_folder(path)?.0))).collect();
    let is_template = |path: &str| {
        tree::file_name(path) == "templates" && repositories.contains(tree::folder(path))
    };
    let is_connector = |path: &str| folders.get(path).is_some_and(Folder::is_connector);

    let mut found = Vec::new();
    for (&path, folder) in folders.iter().filter(|(path, _)| !ancestors(path).any(is_template)) {
        let tier = tier_folder(path).map_or(Tier::Custom, |(_, tier)| tier);
        if folder.is_connector() {
            let place = if path.is_empty() { source_name } else { path };
            let title = if path.is_empty() { tree::stem(place) } else { tree::file_name(place) };
            found.extend(folder.contents(tree).into_iter().map(|content| Found {
                name: name::of_folder(title),
                place: place.to_owned(),
                tier,
                content,
            }));
        } else if !ancestors(path).any(is_connector) {
            found.extend(folder.definitions().filter_map(|path| plain_document(tree, path, tier)));
        }
    }
    found
}

fn folders(tree: &Tree) -> BTreeMap<&str, Folder<'_>> {
    let mut folders = BTreeMap::<_, Folder>::new();
    for (path, file) in &tree.files {
        let folder = folders.entry(tree::folder(path)).or_default();
        match file.role {
            Role::Document => folder.documents.push((path, file)),
            Role::Properties => folder.properties = Some(path),
            Role::Script => folder.scripted = true,
            Role::Icon => folder.icon = Some(&file.bytes).filter(|b| b.starts_with(PNG_SIGNATURE)),
        }
    }
    folders
}

/// `path` itself, then each folder above it up to the top of the tree.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    iter::successors(Some(path), |path| (!path.is_empty()).then(|| tree::folder(path)))
}

fn tier_folder(path: &str) -> Option<(&str, Tier)> {
    ancestors(path).find_map(|folder| Some((folder, Tier::of_folder(tree::file_name(folder))?)))
}

impl Folder<'_> {
    fn is_connector(&self) -> bool {
        self.properties.is_some() || self.usual_definition().is_some()
    }

    fn usual_definition(&self) -> Option<&str> {
        let mut paths = self.documents.iter().map(|&(path, _)| path);
        paths.find(|path| tree::file_name(path).eq_ignore_ascii_case(USUAL_DEFINITION))
    }

    /// The documents that are meant as definitions, whether or not they can be parsed.
    fn definitions(&self) -> impl Iterator<Item = &str> {
        let is_meant = |path: &str, file: &File| has_telling_name(path) || has_version(&file.bytes);
        self.documents
            .iter()
            .filter(move |(path, file)| is_meant(path, file))
            .map(|&(path, _)| path)
    }

    fn contents(&self, tree: &Arc<Tree>) -> Vec<Content> {
        let definitions =
            self.usual_definition().map_or_else(|| self.definitions().collect(), |path| vec![path]);
        if definitions.is_empty() {
            return vec![Content::Missing];
        }
        let files = |definition: &str| ConnectorFiles {
            definition: definition.to_owned(),
            properties: self.properties.map(str::to_owned),
            scripted: self.scripted,
            icon: self.icon.cloned(),
        };
        definitions.into_iter().map(|path| Content::Files(tree.clone(), files(path))).collect()
    }
}

/// The parsed document is dropped once it has given its title, so that a large tree is never all
/// parsed at once. One that does not parse is kept, for reading it to report why.
fn plain_document(tree: &Arc<Tree>, path: &str, tier: Tier) -> Option<Found> {
    let document = tree.parse(path).ok();
    let files = ConnectorFiles { definition: path.to_owned(), ..ConnectorFiles::default() };
    document.as_ref().is_none_or(is_definition).then(|| Found {
        name: name::of_document(document.as_ref(), path),
        place: path.to_owned(),
        tier,
        content: Content::Files(tree.clone(), files),
    })
}

pub(super) fn is_definition(document: &Value) -> bool {
    VERSION_KEYS.iter().any(|key| document[key].is_string() || document[key].is_number())
}

/// Such as `openapi.yaml` or `billing.swagger.json`.
fn has_telling_name(path: &str) -> bool {
    let before_extension = tree::file_name(path).rsplit('.').nth(1).unwrap_or_default();
    VERSION_KEYS.iter().any(|key| before_extension.eq_ignore_ascii_case(key))
}

/// Whether the text says `openapi: 3` or `swagger: 2` anywhere, however it is quoted. This spares
/// unrelated files a parse, and recognises a definition that is too broken for one.
fn has_version(bytes: &[u8]) -> bool {
    // UTF-16 puts a zero beside each ASCII character.
    let text: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != 0).collect();
    VERSION_KEYS.iter().any(|key| {
        memchr::memmem::find_iter(&text, key).any(|start| {
            let mut rest = text[start + key.len()..]
                .iter()
                .filter(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'"' | b'\''));
            rest.next() == Some(&b':') && matches!(rest.next(), Some(b'2' | b'3'))
        })
    })
}
