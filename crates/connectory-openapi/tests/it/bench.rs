//! A test's workbench: a definition, a binding and a credential, to make requests from.

use std::collections::BTreeMap;

use connectory_openapi::{BindError, CompileError, Definition, HttpAction, Source};
use connectory_toolkit::{
    Action, ActionOptions, AuthKind, AuthScheme, Binding, Credential, Request, ToolError,
};
use serde_json::Value;

pub(crate) struct Bench {
    pub definition: Definition,
    pub binding: Binding,
    pub options: ActionOptions,
}

pub(crate) fn yaml(text: &str) -> Value {
    connectory_document::read("test.yaml", text.as_bytes()).unwrap()
}

/// `base` with the top-level keys of `text` put over it.
fn over(base: &str, text: &str) -> Value {
    let mut value = yaml(base);
    value.as_object_mut().unwrap().extend(yaml(text).as_object().unwrap().clone());
    value
}

pub(crate) fn openapi_source(text: &str) -> Source {
    let definition = over("{openapi: 3.0.3, servers: [{url: 'https://api.shop.dev'}]}", text);
    Source { definition, properties: None, scripted: false }
}

pub(crate) fn swagger_source(text: &str) -> Source {
    let definition = over("{swagger: '2.0', host: api.shop.dev}", text);
    Source { definition, properties: None, scripted: false }
}

impl Bench {
    pub(crate) fn new(source: Source) -> Self {
        let definition = Definition::new(source).unwrap();
        let scheme = definition.auth()[0].clone();
        let binding =
            Binding { base_url: None, settings: BTreeMap::new(), scheme, api_key_place: None };
        Self { definition, binding, options: ActionOptions::default() }
    }

    pub(crate) fn openapi(text: &str) -> Self {
        Self::new(openapi_source(text))
    }

    pub(crate) fn swagger(text: &str) -> Self {
        Self::new(swagger_source(text))
    }

    /// An OpenAPI document with the one operation `op`, at `POST /x`.
    pub(crate) fn operation(fields: &str) -> Self {
        Self::openapi(&format!("paths: {{/x: {{post: {{operationId: op, {fields}}}}}}}"))
    }

    pub(crate) fn connector(definition: &str, properties: &str) -> Self {
        let properties = Some(serde_json::json!({"properties": yaml(properties)}));
        Self::new(Source { properties, ..swagger_source(definition) })
    }

    pub(crate) fn setting(mut self, name: &str, value: &str) -> Self {
        self.binding.settings.insert(name.to_owned(), value.to_owned());
        self
    }

    pub(crate) fn base_url(mut self, url: &str) -> Self {
        self.binding.base_url = Some(url.to_owned());
        self
    }

    pub(crate) fn kind(mut self, kind: AuthKind) -> Self {
        let declared = self.definition.auth().iter().find(|scheme| scheme.kind == kind);
        self.binding.scheme = declared.cloned().unwrap_or_else(|| AuthScheme::plain(kind));
        self
    }

    pub(crate) fn bind_error(&self) -> BindError {
        self.definition.bind(&self.binding).err().unwrap()
    }

    pub(crate) fn origins(&self) -> Vec<String> {
        self.definition
            .bind(&self.binding)
            .unwrap()
            .origins()
            .iter()
            .map(|o| o.to_string())
            .collect()
    }

    pub(crate) fn compile(&self, action: &str) -> Result<HttpAction, CompileError> {
        self.definition.bind(&self.binding)?.compile(action, &self.options)
    }

    /// The input schema of `op`.
    pub(crate) fn schema(&self) -> Value {
        let schema = self.compile("op").unwrap().tool().input_schema.parse();
        assert_eq!(crate::portability::faults(&schema), [""; 0]);
        schema
    }

    pub(crate) fn arguments(&self) -> Vec<String> {
        self.schema()["properties"].as_object().unwrap().keys().cloned().collect()
    }

    /// Each secret is its own name in capitals.
    pub(crate) fn credential(&self) -> Credential {
        let secrets = self.binding.scheme.secrets.iter();
        secrets.fold(Credential::bearer("TOKEN"), |all, field| {
            all.with(&field.name, field.name.to_uppercase())
        })
    }

    /// The request of `op`, for arguments in YAML that its schema must accept.
    pub(crate) fn try_request(&self, arguments: &str) -> Result<Request, ToolError> {
        let arguments = yaml(arguments);
        jsonschema::draft202012::validate(&self.schema(), &arguments).unwrap();
        self.compile("op").unwrap().request(arguments.as_object().unwrap(), &self.credential())
    }

    pub(crate) fn request(&self, arguments: &str) -> Request {
        self.try_request(arguments).unwrap()
    }

    pub(crate) fn url(&self, arguments: &str) -> String {
        self.request(arguments).uri().to_string()
    }

    /// The path and query.
    pub(crate) fn target(&self, arguments: &str) -> String {
        self.request(arguments).uri().path_and_query().unwrap().to_string()
    }

    pub(crate) fn body(&self, arguments: &str) -> String {
        String::from_utf8(self.request(arguments).body().to_vec()).unwrap()
    }

    pub(crate) fn refusal(&self, arguments: &str) -> String {
        let error = self.try_request(arguments).unwrap_err();
        assert_eq!(error.code, connectory_toolkit::ErrorCode::InvalidArguments);
        error.message
    }
}

/// A request as text, for comparing and searching.
pub(crate) fn written(request: &Request) -> String {
    let headers = request
        .headers()
        .iter()
        .map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes())));
    let body = String::from_utf8_lossy(request.body());
    format!("{} {}\n{}\n{body}", request.method(), request.uri(), headers.collect::<String>())
}
