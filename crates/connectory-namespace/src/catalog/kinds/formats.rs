//! The kinds of connector that are made from a definition, and how each one's files are known.

use connectory_document::DocumentError;
use connectory_graphql::{self as graphql, Service};
use connectory_openapi::Definition;
pub(crate) use connectory_openapi::Source as DefinitionFiles;
pub(crate) use connectory_openapi::resolve_servers;
use connectory_toolkit::prose::{self, DESCRIPTION_BYTES, TITLE_BYTES};
use connectory_toolkit::{About, Connector, StoredConnector};
use memchr::memmem;
use serde_json::{Value, json};

use crate::Result;

/// For a message that says what was not found.
pub(crate) const FORMATS: &str = "OpenAPI or Swagger definition, and no GraphQL schema";
/// What a Power Platform connector's folder calls its definition, in lower case.
pub(crate) const USUAL_DEFINITION: &str = "apidefinition.swagger.json";
const VERSION_KEYS: [&str; 2] = ["openapi", "swagger"];
const SCHEMA_EXTENSIONS: [&str; 4] = ["graphql", "graphqls", "gql", "sdl"];
const SCHEMA_ROOTS: [&str; 4] = ["type Query", "type Mutation", "schema {", "schema{"];

/// A connector that has been made from its files.
pub(crate) struct Defined {
    pub connector: Box<dyn Connector>,
    pub about: About,
    /// A file that its requests need, and that did not come with it.
    pub missing_file: Option<String>,
    /// Faults that leave it usable.
    pub warnings: Vec<String>,
}

pub(crate) fn define(files: DefinitionFiles) -> Result<Defined, String> {
    if !has_version_key(&files.definition) && graphql::Source::is_document(&files.definition) {
        let source = graphql::Source::of_document(&files.definition);
        let service = source.and_then(Service::new).map_err(|error| error.to_string())?;
        let source = service.source();
        let about = About {
            title: prose::line(&source.title, TITLE_BYTES),
            description: prose::description(&source.description, DESCRIPTION_BYTES),
            publisher: prose::line(&source.publisher, TITLE_BYTES),
            brand_color: source.brand_color.as_deref().and_then(About::color),
            base_url: source.endpoint.as_deref().map(prose::printable),
            category: source.category.as_deref().map(|it| prose::line(it, TITLE_BYTES)),
            register_url: source
                .register_url
                .as_deref()
                .filter(|it| it.starts_with("https://"))
                .map(prose::printable),
            register_steps: source
                .register_steps
                .as_deref()
                .map(|it| prose::description(it, DESCRIPTION_BYTES)),
            stack_owner: None,
        };
        return Ok(Defined {
            connector: Box::new(service),
            about,
            missing_file: None,
            warnings: Vec::new(),
        });
    }
    let definition = Definition::new(files).map_err(|error| error.to_string())?;
    let dangling = definition.dangling_references();
    let warning = dangling.first().map(|first| match dangling.len() - 1 {
        0 => format!("The reference `{first}` leads nowhere."),
        more => format!("The reference `{first}` and {more} more lead nowhere."),
    });
    Ok(Defined {
        about: definition.about().clone(),
        missing_file: definition.missing_file().map(str::to_owned),
        warnings: Vec::from_iter(warning),
        connector: Box::new(definition),
    })
}

/// What a configuration carries of a connector. `None` for a native one.
pub(crate) fn files_of(stored: &StoredConnector) -> Result<Option<DefinitionFiles>> {
    Ok(match stored.kind.as_str() {
        Definition::KIND => Some(stored.read()?),
        Service::KIND => Some(alone(stored.read()?)),
        _ => None,
    })
}

pub(crate) fn alone(definition: Value) -> DefinitionFiles {
    DefinitionFiles { definition, properties: None, scripted: false }
}

/// Reads JSON or YAML. A GraphQL schema becomes the document that holds it.
pub(crate) fn read(file_name: &str, bytes: &[u8]) -> Result<Value, DocumentError> {
    let extension = file_name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_unnamed = !matches!(extension.as_str(), "json" | "jsonc" | "yaml" | "yml");
    let is_schema = || has_schema_root(bytes) && !has_version(bytes);
    if is_schema_extension(&extension) && !opens_with(bytes, b"{") {
        return Ok(json!({"sdl": connectory_document::text(file_name, bytes)?}));
    }
    match connectory_document::read(file_name, bytes) {
        Ok(document) if is_definition(&document) => Ok(document),
        _ if is_unnamed && is_schema() => {
            Ok(json!({"sdl": connectory_document::text(file_name, bytes)?}))
        }
        other => other,
    }
}

pub(crate) fn is_schema_extension(extension: &str) -> bool {
    SCHEMA_EXTENSIONS.contains(&extension)
}

pub(crate) fn is_definition(document: &Value) -> bool {
    has_version_key(document) || graphql::Source::is_document(document)
}

/// Whether it only holds types for other files to refer to.
pub(crate) fn is_library(document: &Value) -> bool {
    let is_empty = |key| document[key].as_object().is_some_and(|paths| paths.is_empty());
    let lacks = |key| document[key].is_null() || is_empty(key);
    has_version_key(document) && lacks("paths") && lacks("x-ms-paths")
}

pub(crate) fn title(document: &Value) -> Option<&str> {
    document["info"]["title"].as_str().or_else(|| document["title"].as_str())
}

/// Whether a file is meant as a definition, told without a parse: that spares unrelated files one,
/// and recognises a definition that is too broken for it.
pub(crate) fn is_meant_as_definition(file_name: &str, bytes: &[u8]) -> bool {
    let mut name = file_name.rsplit('.').map(str::to_ascii_lowercase);
    let (extension, before) = (name.next().unwrap_or_default(), name.next().unwrap_or_default());
    let has = |text: &str| memmem::find(bytes, text.as_bytes()).is_some();
    VERSION_KEYS.contains(&before.as_str())
        || has_version(bytes)
        || (opens_with(bytes, b"{") && has("\"__schema\"") && has("\"queryType\""))
        || (!matches!(extension.as_str(), "json" | "yaml" | "yml") && has_schema_root(bytes))
}

/// Whether a file of this name may be the definition in a Power Platform connector's folder.
pub(crate) fn is_folders_definition(file_name: &str) -> bool {
    file_name.to_ascii_lowercase().ends_with("swagger.json")
}

/// Whether a URL's path says that it is an endpoint which can describe itself.
pub(crate) fn is_endpoints_path(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    path.contains("graphql") || path.ends_with("gql")
}

/// What to POST to a URL that may be an endpoint, to have it describe itself.
pub(crate) fn description_request() -> String {
    graphql::introspection::request_body()
}

/// The definition in an endpoint's answer to [`description_request`], or what it said instead.
pub(crate) fn described(endpoint: &url::Url, answer: &Value) -> Result<Value, String> {
    if answer["data"]["__schema"].is_null() {
        let said = answer["errors"][0]["message"].as_str().unwrap_or("nothing of use");
        return Err(format!("it gave no schema, and said: {}", prose::line(said, 300)));
    }
    let source = graphql::Source::of_document(answer).map_err(|error| error.to_string())?;
    let title = endpoint.host_str().unwrap_or_default().to_owned();
    let endpoint = Some(format!("{}{}", endpoint.origin().ascii_serialization(), endpoint.path()));
    Ok(json!(graphql::Source { title, endpoint, ..source }))
}

fn has_version_key(document: &Value) -> bool {
    VERSION_KEYS.iter().any(|key| document[key].is_string() || document[key].is_number())
}

/// Whether the text says `openapi: 3` or `swagger: 2` anywhere, however it is quoted.
fn has_version(bytes: &[u8]) -> bool {
    // UTF-16 puts a zero beside each ASCII character.
    let narrowed =
        bytes.contains(&0).then(|| Vec::from_iter(bytes.iter().copied().filter(|it| *it != 0)));
    let text = narrowed.as_deref().unwrap_or(bytes);
    VERSION_KEYS.iter().any(|key| {
        memmem::find_iter(text, key).any(|start| {
            let mut rest = text[start + key.len()..]
                .iter()
                .filter(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'"' | b'\''));
            rest.next() == Some(&b':') && matches!(rest.next(), Some(b'2' | b'3'))
        })
    })
}

fn has_schema_root(bytes: &[u8]) -> bool {
    !opens_with(bytes, b"{[<")
        && SCHEMA_ROOTS.iter().any(|root| memmem::find(bytes, root.as_bytes()).is_some())
}

/// Going by the first visible ASCII character, which passes over a byte-order mark.
fn opens_with(bytes: &[u8], characters: &[u8]) -> bool {
    bytes
        .iter()
        .find(|byte| byte.is_ascii_graphic())
        .is_some_and(|first| characters.contains(first))
}
