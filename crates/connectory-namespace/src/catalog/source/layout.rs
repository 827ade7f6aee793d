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
use super::{Content, Found, PNG_SIGNATURE, Tier, formats, name};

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
    icon: Option<Bytes>,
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

    let (mut found, mut documents) = (Vec::new(), Vec::new());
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
            documents
                .extend(folder.definitions().filter_map(|path| plain_document(tree, path, tier)));
        }
    }
    name::tell_apart(&mut documents);
    found.append(&mut documents);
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
            Role::Icon => folder.icon = Some(file.bytes()).filter(|b| b.starts_with(PNG_SIGNATURE)),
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
        paths.find(|path| tree::file_name(path).eq_ignore_ascii_case(formats::USUAL_DEFINITION))
    }

    /// The documents that are meant as definitions, whether or not they can be parsed.
    fn definitions(&self) -> impl Iterator<Item = &str> {
        let is_meant = |path: &str, file: &File| {
            formats::is_meant_as_definition(tree::file_name(path), &file.bytes())
        };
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
            icon: self.icon.clone(),
        };
        definitions.into_iter().map(|path| Content::Files(tree.clone(), files(path))).collect()
    }
}

/// The parsed document is dropped once it has given its title, so that a large tree is never all
/// parsed at once. One that does not parse is kept, for reading it to report why.
fn plain_document(tree: &Arc<Tree>, path: &str, tier: Tier) -> Option<Found> {
    let document = tree.parse(path).ok();
    let listed_name = document.as_ref().and_then(name::in_directory);
    let is_connector = |it: &Value| {
        formats::is_definition(it) && (listed_name.is_some() || !formats::is_library(it))
    };
    let files = ConnectorFiles { definition: path.to_owned(), ..ConnectorFiles::default() };
    document.as_ref().is_none_or(is_connector).then(|| Found {
        name: listed_name.unwrap_or_else(|| name::of_document(document.as_ref(), path)),
        place: path.to_owned(),
        tier,
        content: Content::Files(tree.clone(), files),
    })
}
