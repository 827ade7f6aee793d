//! Public Power Platform connectors against requests worked out from their files.
//!
//! The cases are in `exact_requests.yaml`. A definition fixes neither the order of a query nor the
//! spelling of its escapes, so queries and forms are compared as sorted pairs, and JSON as a value.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use connectory_openapi::{Definition, Source};
use connectory_toolkit::{
    ActionOptions, Arguments, AuthKind, AuthScheme, Binding, Credential, OauthEndpoint,
    OauthProvider, Request,
};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// The connector's folder.
    connector: String,
    auth: AuthKind,
    /// The connection parameter set, where there are several of one kind.
    set: Option<String>,
    #[serde(default)]
    settings: BTreeMap<String, String>,
    #[serde(default)]
    secrets: BTreeMap<String, String>,
    oauth: Option<Oauth>,
    calls: Vec<Call>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Oauth {
    authorize: Endpoint,
    token: Endpoint,
    refresh: Endpoint,
    #[serde(default)]
    scopes: Vec<String>,
    #[serde(default)]
    parameters: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Endpoint {
    url: String,
    #[serde(default)]
    query: BTreeMap<String, String>,
    #[serde(default)]
    form: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    action: String,
    #[serde(default)]
    arguments: Arguments,
    /// What a manager permits for the arguments that choose a host.
    #[serde(default)]
    allow: BTreeMap<String, Vec<Value>>,
    /// The request as HTTP text, or else the word `refused` and a part of the reason.
    gives: String,
}

#[derive(Debug, PartialEq)]
struct Wire {
    method: String,
    url: String,
    query: Vec<(String, String)>,
    headers: Vec<(String, String)>,
    body: Payload,
}

#[derive(Debug, PartialEq)]
enum Payload {
    Json(Value),
    Form(Vec<(String, String)>),
    Text(String),
}

impl Wire {
    fn parse(text: &str) -> Self {
        let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
        let mut lines = head.lines();
        let (method, target) = lines.next().unwrap().split_once(' ').unwrap();
        let (url, query) = target.split_once('?').unwrap_or((target, ""));
        let header = |line: &str| line.split_once(": ").map(|(n, v)| (n.into(), v.into())).unwrap();
        let mut headers: Vec<(String, String)> = lines.map(header).collect();
        headers.sort();
        let media_type = headers.iter().find(|(name, _)| name == "content-type");
        let body = match media_type.map(|(_, value)| value) {
            Some(kind) if kind.contains("json") => Payload::Json(body.parse().unwrap()),
            Some(kind) if kind.contains("urlencoded") => Payload::Form(pairs(body.trim_end())),
            _ => Payload::Text(body.trim_end().to_owned()),
        };
        Self { method: method.into(), url: url.into(), query: pairs(query), headers, body }
    }

    fn of(request: &Request) -> Self {
        let mut text = format!("{} {}\n", request.method(), request.uri());
        for (name, value) in request.headers() {
            text += &format!("{name}: {}\n", value.to_str().unwrap());
        }
        let boundary =
            text.lines().find_map(|line| Some(line.split_once("boundary=")?.1.to_owned()));
        text += &format!("\n{}", str::from_utf8(request.body()).unwrap().replace("\r\n", "\n"));
        Self::parse(&boundary.map_or(text.clone(), |boundary| text.replace(&boundary, "BOUNDARY")))
    }

    fn accept(&self) -> Option<usize> {
        self.headers.iter().position(|(name, _)| name == "accept")
    }
}

fn pairs(encoded: &str) -> Vec<(String, String)> {
    let mut pairs: Vec<_> = form_urlencoded::parse(encoded.as_bytes()).into_owned().collect();
    pairs.sort_by(|a, b| a.0.cmp(&b.0));
    pairs
}

impl Oauth {
    fn of(provider: &OauthProvider) -> Self {
        let endpoint = |endpoint: &OauthEndpoint| Endpoint {
            url: endpoint.url.clone().or_else(|| provider.token.url.clone()).unwrap_or_default(),
            query: endpoint.query.iter().cloned().collect(),
            form: endpoint.form.iter().cloned().collect(),
        };
        Self {
            authorize: endpoint(&provider.authorize),
            token: endpoint(&provider.token),
            refresh: endpoint(&provider.refresh),
            scopes: provider.scopes.iter().flat_map(|s| s.split(' ')).map(str::to_owned).collect(),
            parameters: provider.parameters.iter().cloned().collect(),
        }
    }
}

fn same<T: PartialEq + std::fmt::Debug>(expected: &T, actual: &T) -> Result<(), String> {
    if expected == actual { Ok(()) } else { Err(format!("\n want {expected:?}\n  got {actual:?}")) }
}

impl Case {
    fn check(&self, source: Source) -> Result<(), Box<dyn std::error::Error>> {
        let definition = Definition::new(source)?;
        let is_meant = |scheme: &&AuthScheme| {
            self.set.as_ref().map_or(scheme.kind == self.auth, |set| *set == scheme.name)
        };
        let plain = AuthScheme::plain(self.auth);
        let scheme = match definition.auth().iter().find(is_meant) {
            // No connector declares a token that a person pastes in place of consenting.
            None if self.auth == AuthKind::Bearer => &plain,
            scheme => scheme.ok_or("the connector does not offer this scheme")?,
        };
        same(&self.auth, &scheme.kind)?;
        let declared: BTreeSet<_> = scheme.secrets.iter().map(|field| &field.name).collect();
        same(&self.secrets.keys().collect(), &declared)?;

        let (settings, scheme) = (self.settings.clone(), scheme.clone());
        let binding = Binding { base_url: None, settings, scheme, api_key_place: None };
        let bound = definition.bind(&binding)?;
        same(&self.oauth, &bound.oauth().map(Oauth::of))?;

        let token = self.oauth.as_ref().map(|_| Credential::bearer("t0ken")).unwrap_or_default();
        let credential =
            self.secrets.iter().fold(token, |all, (name, s)| all.with(name, s.as_str()));
        for call in &self.calls {
            let options = ActionOptions { choices: call.allow.clone(), ..ActionOptions::default() };
            let outcome = (bound.compile(&call.action, &options).map_err(|e| e.to_string()))
                .and_then(|a| a.request(&call.arguments, &credential).map_err(|e| e.to_string()));
            call.check(outcome).map_err(|fault| format!("{}: {fault}", call.action))?;
        }
        Ok(())
    }
}

impl Call {
    fn check(&self, outcome: Result<Request, String>) -> Result<(), String> {
        match (self.gives.strip_prefix("refused "), outcome) {
            (Some(reason), Err(refusal)) if refusal.contains(reason) => Ok(()),
            (Some(_), Ok(request)) => Err(format!("not refused: {:?}", Wire::of(&request))),
            (_, Err(refusal)) => Err(refusal),
            (None, Ok(request)) => {
                let (expected, mut actual) = (Wire::parse(&self.gives), Wire::of(&request));
                // Unless a parameter or policy sets it, `Accept` is the client's own choice.
                if let (None, Some(index)) = (expected.accept(), actual.accept()) {
                    actual.headers.remove(index);
                }
                same(&expected, &actual)
            }
        }
    }
}

fn sources(cases: &[Case]) -> BTreeMap<String, Source> {
    let path = "/../../../shared/data/power-platform-connectors.tar.gz";
    let file = std::fs::File::open(env!("CARGO_MANIFEST_DIR").to_owned() + path).unwrap();
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(file));
    let empty = Source { definition: Value::Null, properties: None, scripted: false };
    let mut sources: BTreeMap<_, _> =
        cases.iter().map(|case| (case.connector.clone(), empty.clone())).collect();
    for mut entry in archive.entries().unwrap().map(Result::unwrap) {
        let path = entry.path().unwrap().to_string_lossy().into_owned();
        let [_, _, folder, name] = path.split('/').collect::<Vec<_>>()[..] else { continue };
        let Some(source) = sources.get_mut(folder) else { continue };
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        match name {
            "apiDefinition.swagger.json" => {
                source.definition = connectory_document::read(name, &bytes).unwrap();
            }
            "apiProperties.json" => {
                source.properties = connectory_document::read(name, &bytes).ok();
            }
            _ => source.scripted |= name.contains(".cs"),
        }
    }
    sources
}

#[test]
#[ignore = "needs ../shared"]
fn public_connectors_send_what_their_authors_meant() {
    let cases =
        connectory_document::read("cases.yaml", include_bytes!("exact_requests.yaml")).unwrap();
    let cases: Vec<Case> = serde_json::from_value(cases).unwrap();
    let sources = sources(&cases);
    assert!(sources.len() >= 30);
    let faults: Vec<_> = (cases.iter())
        .filter_map(|case| Some((case, case.check(sources[&case.connector].clone()).err()?)))
        .map(|(case, fault)| format!("{}: {fault}", case.connector))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
