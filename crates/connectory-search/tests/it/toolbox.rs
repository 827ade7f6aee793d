//! The tools that the tests search.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use connectory_openapi::{Definition, Source};
use connectory_search::{ToolIndex, ToolText};
use connectory_toolkit::{
    Action, ActionOptions, AuthKind, AuthScheme, Binding, Effect, Hints, Tool,
};
use serde_json::{Map, Value, json};

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) connection: String,
    pub(crate) action: String,
    pub(crate) tool: Tool,
    pub(crate) hints: Hints,
}

#[derive(Clone, Default)]
pub(crate) struct Toolbox(pub(crate) Vec<Entry>);

impl Entry {
    /// A remote server's tool: no hints, and a write until a manager says otherwise.
    pub(crate) fn remote(name: &str, description: &str, required: &[&str]) -> Self {
        let properties: Map<_, _> = required.iter().map(|&name| (name.into(), json!({}))).collect();
        let tool = Tool {
            name: name.into(),
            title: String::new(),
            description: description.into(),
            effect: Effect::Write,
            input_schema: json!({"type": "object", "properties": properties, "required": required})
                .into(),
        };
        Self { connection: "remote".into(), action: name.into(), tool, hints: Hints::default() }
    }

    pub(crate) fn operation(&self) -> String {
        format!("{} {}", self.hints.method, self.hints.path)
    }
}

impl Toolbox {
    /// Every runnable action of a definition.
    pub(crate) fn compile(connection: &str, definition: Value) -> Self {
        let definition =
            Definition::new(Source { definition, properties: None, scripted: false }).unwrap();
        let binding = Binding {
            base_url: Some("https://api.example".into()),
            settings: BTreeMap::new(),
            scheme: AuthScheme::plain(AuthKind::None),
            api_key_place: None,
        };
        let bound = definition.bind(&binding).unwrap();
        let runnable = definition.actions().into_iter().filter(|summary| summary.runnable);
        let entries = runnable.map(|summary| {
            let action = bound.compile(&summary.name, &ActionOptions::default()).unwrap();
            Entry {
                connection: connection.into(),
                action: summary.name,
                tool: action.tool().clone(),
                hints: action.hints().clone(),
            }
        });
        Self(entries.collect())
    }

    /// The built-in services that have an OpenAPI definition.
    pub(crate) fn built_in() -> Self {
        let folder = std::fs::read_dir(in_crate("../connectory-namespace/connectors")).unwrap();
        let mut files = Vec::from_iter(folder.map(|file| file.unwrap().path()));
        files.sort();
        let service = |file: &PathBuf| {
            let bytes = std::fs::read(file).unwrap();
            let definition = connectory_document::read("service.yaml", &bytes).unwrap();
            let name = file.file_stem()?.to_str()?;
            definition.get("openapi").is_some().then(|| Self::compile(name, definition))
        };
        files.iter().filter_map(service).collect()
    }

    /// The invented film catalog, from its table of operations.
    pub(crate) fn cinema() -> Self {
        let paths: Map<_, _> = lines(include_str!("../data/cinema.operations")).map(path).collect();
        let document = json!({
            "openapi": "3.0.3",
            "info": {"title": "Cinema", "version": "1"},
            "servers": [{"url": "https://cinema.example"}],
            "paths": paths,
        });
        Self::compile("cinema", document)
    }

    pub(crate) fn renamed(mut self, connection: &str) -> Self {
        self.0.iter_mut().for_each(|entry| entry.connection = connection.into());
        self
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = ToolText<'_>> {
        self.0.iter().map(|Entry { connection, action, tool, hints }| ToolText {
            connection,
            action,
            tool,
            hints,
        })
    }

    pub(crate) fn index(&self) -> ToolIndex {
        ToolIndex::new(self.texts())
    }

    pub(crate) fn find(&self, query: &str, limit: usize) -> Vec<&Entry> {
        self.index().search(query, limit).into_iter().map(|position| &self.0[position]).collect()
    }
}

impl FromIterator<Self> for Toolbox {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

pub(crate) fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) fn data(name: &str) -> String {
    std::fs::read_to_string(in_crate("tests/data").join(name)).unwrap()
}

/// The lines of a data file, without its comments.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.starts_with('#'))
}

fn path(line: &str) -> (String, Value) {
    let cells: Vec<_> = line.split('|').map(str::trim).collect();
    let [path, summary, description, query, fields] = cells[..] else { panic!("{line}") };
    let parameter = |name: &str, place, required| json!({"name": name, "in": place, "required": required, "schema": {"type": "string"}});
    let in_path = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let in_query = query.split_whitespace();
    let parameters: Vec<_> = in_path
        .map(|name| parameter(name, "path", true))
        .chain(in_query.map(|name| parameter(name.trim_matches('!'), "query", name.ends_with('!'))))
        .collect();
    let mut schema = json!({});
    for field in fields.split(' ') {
        let leaf = field.split('.').fold(&mut schema, |at, name| &mut at["properties"][name]);
        *leaf = json!({"type": "string"});
    }
    let operation = json!({
        "operationId": format!("GET{}", path.replace('/', "_").replace(['{', '}'], "")),
        "summary": summary,
        "description": description,
        "parameters": parameters,
        "responses": {"200": {"description": "", "content": {"application/json": {"schema": schema}}}},
    });
    (path.into(), json!({"get": operation}))
}
