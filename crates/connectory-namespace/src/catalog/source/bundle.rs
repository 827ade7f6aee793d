//! Makes a definition self-contained by copying in the files of its tree that it refers to.
//!
//! Any other reference, to a URL or to a path outside the tree, stays as it is and is never
//! followed.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::SourceError;
use super::tree::{self, Role, Tree};

/// The member of the definition that receives the other files.
const BUNDLE: &str = "x-bundled";

pub(super) fn read(tree: &Tree, path: &str) -> Result<Value, SourceError> {
    let pointers = HashMap::from([(path.to_owned(), String::new())]);
    let mut bundler = Bundler { tree, pointers, waiting: Vec::new() };
    let mut definition = bundler.read(path)?;
    let mut parts = Map::new();
    while let Some((key, path)) = bundler.waiting.pop() {
        parts.insert(key, bundler.read(&path)?);
    }
    if let Some(members) = definition.as_object_mut().filter(|_| !parts.is_empty()) {
        members.insert(BUNDLE.to_owned(), parts.into());
    }
    Ok(definition)
}

struct Bundler<'a> {
    tree: &'a Tree,
    /// Where in the definition each file met so far will be, by its path.
    pointers: HashMap<String, String>,
    /// The key and path of each file that is still to be read.
    waiting: Vec<(String, String)>,
}

impl Bundler<'_> {
    fn read(&mut self, path: &str) -> Result<Value, SourceError> {
        let mut document = self.tree.parse(path)?;
        let mut values = vec![&mut document];
        while let Some(value) = values.pop() {
            if let Some(Value::String(reference)) = value.get_mut("$ref")
                && let Some(local) = self.localise(path, reference)
            {
                *reference = local;
            }
            // A discriminator's mapping holds references too, or else the names of schemas.
            let mapping = value.get_mut("discriminator").and_then(|it| it.get_mut("mapping"));
            for target in
                mapping.and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut)
            {
                if let Some(local) = target.as_str().and_then(|it| self.localise(path, it)) {
                    *target = local.into();
                }
            }
            match value {
                Value::Object(members) => values.extend(members.values_mut()),
                Value::Array(items) => values.extend(items),
                _ => {}
            }
        }
        Ok(document)
    }

    /// What `reference`, written in the file at `from`, becomes in the bundled definition.
    fn localise(&mut self, from: &str, reference: &str) -> Option<String> {
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        if file.is_empty() {
            return Some(format!("#{}{fragment}", self.pointers.get(from)?));
        }
        if file.starts_with('/') || file.contains(':') {
            return None;
        }
        let path = tree::join(tree::folder(from), &percent_decode_str(file).decode_utf8().ok()?)?;
        self.tree.files.get(&path).filter(|file| file.role == Role::Document)?;
        let number = self.pointers.len();
        let pointer = self.pointers.entry(path).or_insert_with_key(|path| {
            // A reference's last segment is its schema's name, so the key keeps the file's.
            let stem = tree::stem(path).replace(|c: char| !c.is_ascii_alphanumeric(), "");
            let key = format!("{stem}_{number}");
            let pointer = format!("/{BUNDLE}/{key}");
            self.waiting.push((key, path.clone()));
            pointer
        });
        Some(format!("#{pointer}{fragment}"))
    }
}
