//! Works out an operation's request ahead of any call.
//!
//! Parameters go on first, then the credential, then each policy in turn, and each step sees the
//! last one's result. A parameter that ends up nowhere, such as one under the API key's name, is
//! thereby no argument. Whether an action is runnable is whether this succeeds.

pub(crate) mod body;
pub(crate) mod media;
pub(crate) mod parameter;
pub(crate) mod patch;
pub(crate) mod responses;
pub(crate) mod template;

use std::sync::Arc;

use connectory_toolkit::lenient::{Lenient, plain};
use http::{HeaderName, HeaderValue, Method};
use percent_encoding::{percent_decode_str, utf8_percent_encode};

use crate::binding::security::Scheme;
use crate::binding::server::{self, Server};
use crate::binding::settings::Settings;
use crate::call::expression::{Expression, Slot};
use crate::call::request::{Entry, Header, Recipe, Segment};
use crate::call::style;
use crate::definition::names::is_among;
use crate::definition::operation::{Declared, Operation};
use crate::definition::reference;
use crate::error::{Obstacle, PlanError};
use crate::plan::body::Body;
use crate::plan::parameter::{Parameter, Parameters, Place};
use crate::plan::template::{Part, Template};
use crate::power_platform::policy::{Existing, Policy, Rule};
use crate::translate::ReplyRules;

/// Headers that say where a request goes or where it ends. Only the transport writes them.
const FRAMING: [&str; 11] = [
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authorization",
    "te",
    "trailer",
    "upgrade",
    "expect",
];
const CREDENTIAL_HEADERS: [&str; 2] = ["authorization", "cookie"];
const CONTENT_TYPE: &str = "content-type";

/// What a plan depends on, beyond its operation.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub policies: &'a [Policy],
    pub scheme: &'a Scheme,
    pub settings: &'a Settings,
    /// `None` when a `base_url` replaces it.
    pub server: Option<&'a Server>,
    pub slashes: &'a [String],
}

pub(crate) struct Plan<'a> {
    pub recipe: Recipe,
    pub reply_rules: Option<ReplyRules>,
    /// The parameters that an agent supplies.
    pub arguments: Vec<Parameter<'a>>,
    pub body: Option<Body<'a>>,
    /// Fields of a form that would stand in for the credential.
    pub withheld: Vec<String>,
    /// What fills the holes of the server's head, in order.
    pub host: Vec<Expression>,
    /// The arguments that a policy turns into a credential.
    pub credentials: Vec<String>,
}

struct Planner<'a, 'c> {
    context: Context<'c>,
    parameters: Vec<Parameter<'a>>,
    entries: Vec<(Place, Entry)>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(
        operation: &Operation,
        declared: Declared<'a>,
        context: Context<'_>,
    ) -> Result<Self, PlanError> {
        let scheme = context.scheme.for_operation(declared.operation)?;
        let context = Context { scheme: &scheme, ..context };
        let key = operation.path.split('#').next().unwrap_or_default();
        let mut route = template::variables(&braced(key, declared));
        let variables: Vec<_> = route.iter().filter_map(Part::variable).collect();
        let mut parameters = Parameters::of(declared, &variables)?;
        let plain = std::mem::take(&mut parameters.plain);
        let mut planner = Planner { context, parameters: plain, entries: Vec::new() };
        planner.place_parameters(declared);
        planner.place_defaults(declared);
        planner.place_credential();

        let mut method = operation.method.clone();
        for policy in context.policies.iter().filter(|policy| policy.applies_to(&operation.id)) {
            match &policy.rule {
                Rule::Host(_) => {}
                Rule::Set { place, name, value, existing } => {
                    if let Some(value) = planner.joined(value) {
                        planner.set(*place, name, value, *existing);
                    }
                }
                Rule::Route { path, method: new } => {
                    route.clone_from(path);
                    method = new.clone().unwrap_or(method);
                }
                Rule::Unsupported(obstacle) => return Err(obstacle.clone().into()),
            }
        }
        check_colons(&route, &method)?;
        let body = Body::of(declared, &parameters, planner.content_type().as_deref())?;
        if body.as_ref().is_some_and(Body::has_fields) {
            planner.remove(Place::Header, CONTENT_TYPE);
        }
        if let Some(media_type) = responses::accept(declared) {
            planner.set(Place::Header, "accept", Expression::Text(media_type), Existing::Keep);
        }
        let mut plan = planner.finish(method, &route, body)?;
        plan.reply_rules = ReplyRules::of(declared.operation, &plan.arguments)?;
        Ok(plan)
    }
}

impl<'a> Planner<'a, '_> {
    fn place_parameters(&mut self, declared: Declared<'_>) {
        for parameter in &self.parameters {
            if let Some(slot) = self.slot(parameter).filter(|_| !self.ignores(parameter, declared))
            {
                let entry =
                    Entry { name: slot.name.clone(), value: Expression::Slot(Arc::new(slot)) };
                self.entries.push((parameter.place, entry));
            }
        }
    }

    /// `x-query` and `x-headers`: what is sent unless an argument says otherwise.
    fn place_defaults(&mut self, declared: Declared<'_>) {
        for owner in [declared.operation, declared.root] {
            for (key, place) in [("x-query", Place::Query), ("x-headers", Place::Header)] {
                for (name, value) in owner.entries(key) {
                    let value = Expression::Text(plain(value).into_owned());
                    self.set(place, name, value, Existing::Keep);
                }
            }
        }
    }

    /// Whether a parameter only restates what the connection or the body decides.
    fn ignores(&self, parameter: &Parameter<'_>, declared: Declared<'_>) -> bool {
        let Parameter { name, place, required, .. } = parameter;
        let is_token = name == "access_token"
            || parameter::stands_for_token(name, parameter.declared.text("description"));
        let is_deliberate =
            parameter.is_internal() || parameter.declared.present("x-name").is_some();
        match place {
            Place::Path => false,
            _ if is_token => self.context.scheme.sends_token(),
            Place::Query | Place::Cookie => false,
            Place::Header if is_deliberate || parameter.asks_for_version() => false,
            // Only Swagger can insist on such a header, and then a manager must pin it.
            Place::Header if is_among(&CREDENTIAL_HEADERS, name) => {
                !(declared.is_swagger() && *required)
            }
            Place::Header if is_among(&["accept", CONTENT_TYPE], name) => !declared.is_swagger(),
            Place::Header => !required && HeaderName::from_bytes(name.as_bytes()).is_err(),
        }
    }

    /// `None` for an internal parameter that need not be sent.
    fn slot(&self, parameter: &Parameter<'_>) -> Option<Slot> {
        let in_path = parameter.place == Place::Path;
        let default = parameter.shape.default().filter(|default| !in_path || default != "");
        let is_fixed = parameter.is_internal() && default.is_some();
        if parameter.is_internal() && !is_fixed && !parameter.required {
            return None;
        }
        Some(Slot {
            name: parameter.name.clone(),
            argument: (!is_fixed).then(|| parameter.argument.clone()),
            required: parameter.required,
            default: if is_fixed { default } else { parameter.fallback() },
            style: parameter.style,
            value_map: parameter
                .declared
                .field("x-value-map")
                .as_object()
                .cloned()
                .unwrap_or_default(),
            segments: (self.context.slashes.contains(&parameter.argument))
                .then(|| template::ANY_SEGMENTS.to_owned())
                .or_else(|| parameter.segments.clone()),
            encoded_twice: parameter.declared.says("x-ms-url-encoding", "double"),
        })
    }

    fn place_credential(&mut self) {
        let scheme = self.context.scheme;
        for placement in &scheme.placements {
            let value = scheme.expression(&placement.proof);
            self.set(placement.place, &placement.name, value, Existing::Override);
        }
    }

    fn find(&self, place: Place, name: &str) -> Option<usize> {
        let by = |same: fn(&str, &str) -> bool| {
            self.entries.iter().position(|(at, entry)| *at == place && same(&entry.name, name))
        };
        by(|a, b| a == b).or_else(|| by(str::eq_ignore_ascii_case))
    }

    fn get(&self, place: Place, name: &str) -> Option<&Expression> {
        self.find(place, name).map(|index| &self.entries[index].1.value)
    }

    fn remove(&mut self, place: Place, name: &str) {
        self.entries.retain(|(at, entry)| *at != place || !entry.name.eq_ignore_ascii_case(name));
    }

    fn set(&mut self, place: Place, name: &str, value: Expression, existing: Existing) {
        match (existing, self.find(place, name)) {
            (Existing::Keep, Some(index)) => {
                let entry = &mut self.entries[index].1;
                entry.value = entry.value.clone().or(value);
                return;
            }
            (Existing::Override, Some(_)) => self.remove(place, name),
            _ => {}
        }
        self.entries.push((place, Entry { name: name.to_owned(), value }));
    }

    /// What one part of a template stands for at this step, unless it is sure to be absent.
    fn expression(&self, part: &Part) -> Option<Expression> {
        let text = |text: &String| Expression::Text(text.clone());
        let (found, default) = match part {
            Part::Text(literal) => return Some(text(literal)),
            Part::Variable(written) => {
                let (name, _) = template::path_variable(written);
                return self
                    .get(Place::Path, name)
                    .or_else(|| self.get(Place::Query, name))
                    .cloned();
            }
            Part::Setting { name, default } => match self.context.scheme.secret(name) {
                Some(secret) => (Some(Expression::Secret(secret)), default),
                None => {
                    let value = self.context.settings.value(name, default.as_deref());
                    return value.map(|value| Expression::Text(value.to_owned()));
                }
            },
            Part::Header { name, default } => (self.get(Place::Header, name).cloned(), default),
            Part::Query { name, default } => (self.get(Place::Query, name).cloned(), default),
        };
        found.into_iter().chain(default.as_ref().map(text)).reduce(Expression::or)
    }

    fn joined(&self, template: &[Part]) -> Option<Expression> {
        let mut parts =
            template.iter().map(|part| self.expression(part)).collect::<Option<Vec<_>>>()?;
        let joined = if parts.len() == 1 { parts.remove(0) } else { Expression::Join(parts) };
        match joined.constant() {
            Some(text) if text.is_empty() && !template.is_empty() => None,
            Some(text) => Some(Expression::Text(text)),
            None => Some(joined),
        }
    }

    /// The `Content-Type` that the definition fixes, or suggests.
    fn content_type(&self) -> Option<String> {
        let value = self.get(Place::Header, CONTENT_TYPE)?;
        let argument = value.arguments().next();
        let parameter = self.parameters.iter().find(|p| Some(p.argument.as_str()) == argument);
        let suggested = || Some(plain(&parameter?.shape.default()?).into_owned());
        value.constant().or_else(suggested).filter(|media_type| media_type.contains('/'))
    }

    fn path(&self, template: &[Part]) -> Result<Vec<Segment>, PlanError> {
        let literal =
            |text: &str| Segment::Literal(utf8_percent_encode(text, style::PATH).to_string());
        let segment = |part: &Part| match part {
            Part::Text(text) if text.contains(['{', '}', '<', '>', '?']) => {
                Err(Obstacle::new(format!("its URL has `{text}`, which is not a path")).into())
            }
            Part::Text(text) => Ok(literal(text)),
            Part::Setting { name, default } if self.context.scheme.secret(name).is_none() => {
                Ok(literal(server::path_setting(self.context.settings, name, default.as_deref())?))
            }
            hole => self.expression(hole).map(Segment::Value).ok_or_else(|| unfilled(hole).into()),
        };
        template.iter().map(segment).collect()
    }

    /// The base path and the route, with one slash between them.
    fn whole_path(&self, route: &[Part]) -> Result<Vec<Segment>, PlanError> {
        let mut path = self.path(self.context.server.map_or(&[], |server| &server.tail))?;
        while let Some(Segment::Literal(last)) = path.last_mut() {
            last.truncate(last.trim_end_matches('/').len());
            if !last.is_empty() {
                break;
            }
            path.pop();
        }
        if !matches!(route.first(), Some(Part::Text(text)) if text.starts_with('/'))
            && !route.is_empty()
        {
            path.push(Segment::Literal("/".to_owned()));
        }
        path.extend(self.path(route)?);
        Ok(path)
    }

    /// Adds the query that a route or a path's key ends in. Returns the pairs with computed names.
    fn route_query(&mut self, mut rest: Option<Template>) -> Vec<[Expression; 2]> {
        let mut pairs = Vec::new();
        while let Some(mut query) = rest {
            (query, rest) = template::split_once(&query, '&');
            for part in &mut query {
                if let Part::Text(text) = part {
                    *text = percent_decode_str(text).decode_utf8_lossy().into_owned();
                }
            }
            let (name, value) = template::split_once(&query, '=');
            let value = self.joined(&value.unwrap_or_default());
            pairs.extend(self.joined(&name).filter(|_| !name.is_empty()).zip(value));
        }
        let computed = pairs.into_iter().filter_map(|pair| match pair {
            (Expression::Text(name), value) => {
                self.set(Place::Query, &name, value, Existing::Override);
                None
            }
            (name, value) => Some([name, value]),
        });
        computed.collect()
    }

    fn host(&self) -> Result<Vec<Expression>, Obstacle> {
        let mut host = Vec::new();
        for part in self.context.server.map_or(&[][..], |server| &server.head) {
            if matches!(part, Part::Header { .. } | Part::Query { .. }) {
                host.push(
                    self.expression(part)
                        .filter(|e| !e.is_secret())
                        .ok_or_else(|| unfilled(part))?,
                );
            }
        }
        Ok(host)
    }

    fn withheld(&self, body: Option<&Body<'_>>) -> Vec<String> {
        let scheme = self.context.scheme;
        let fields = body.filter(|body| body.has_fields()).map(Body::fields).unwrap_or_default();
        let shadows = fields.into_iter().filter(|(name, field)| {
            (scheme.sends_token() && parameter::stands_for_token(name, field.text("description")))
                || scheme.placements.iter().any(|placement| placement.is_at(Place::Query, name))
        });
        shadows.map(|(name, _)| name.to_owned()).collect()
    }

    fn finish(
        mut self,
        method: Method,
        route: &[Part],
        body: Option<Body<'a>>,
    ) -> Result<Plan<'a>, PlanError> {
        let (route, query) = template::split_once(route, '?');
        let (host, path) = (self.host()?, self.whole_path(&route)?);
        let computed_query = self.route_query(query);
        let withheld = self.withheld(body.as_ref());
        let mut recipe = Recipe { method, path, computed_query, ..Recipe::default() };
        let mut credentials = Vec::new();
        for (place, entry) in self.entries {
            let placements = &self.context.scheme.placements;
            if (place == Place::Header && is_among(&CREDENTIAL_HEADERS, &entry.name))
                || placements.iter().any(|placement| placement.is_at(place, &entry.name))
            {
                credentials.extend(entry.value.arguments().map(str::to_owned));
            }
            match place {
                Place::Path => {}
                Place::Query => recipe.query.push(entry),
                Place::Cookie => recipe.cookies.push(entry),
                Place::Header if is_among(&FRAMING, &entry.name) => {}
                Place::Header => recipe.headers.push(header(entry)?),
            }
        }
        let used: Vec<_> =
            recipe.expressions().chain(&host).flat_map(Expression::arguments).collect();
        let needed: Vec<_> = recipe
            .path_expressions()
            .chain(&host)
            .filter_map(|expression| match expression {
                Expression::Slot(slot) if slot.default.is_none() => slot.argument.as_deref(),
                _ => None,
            })
            .collect();
        let mut arguments = self.parameters;
        arguments.retain(|parameter| used.contains(&parameter.argument.as_str()));
        for parameter in &mut arguments {
            let stands_alone = parameter.required
                && parameter.place != Place::Path
                && parameter.fallback().is_none();
            parameter.required = stands_alone || needed.contains(&parameter.argument.as_str());
        }
        Ok(Plan { recipe, arguments, body, withheld, host, credentials, reply_rules: None })
    }
}

/// A path in which each `:name` that is declared as a path parameter is written `{name}`.
fn braced(path: &str, declared: Declared<'_>) -> String {
    let is_declared = |name: &&str| {
        let mut all = declared.parameters().flat_map(|it| reference::resolve(declared.root, it));
        all.any(|it| it.says("in", "path") && it.says("name", name))
    };
    let segment = |segment: &str| match segment.strip_prefix(':').filter(is_declared) {
        Some(name) => format!("{{{name}}}"),
        None => segment.to_owned(),
    };
    Vec::from_iter(path.split('/').map(segment)).join("/")
}

/// Any other `:name` is a router's placeholder too, unless it is a verb at the end of a POST.
fn check_colons(route: &[Part], method: &Method) -> Result<(), Obstacle> {
    let path = String::from_iter(route.iter().map(|part| part.text().unwrap_or("{}")));
    let path = path.split('?').next().unwrap_or_default();
    let is_placeholder = |name: &&str| {
        let is_verb = method == Method::POST
            && path.ends_with(&format!("/:{name}"))
            && !name.to_ascii_lowercase().ends_with("id");
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        !name.is_empty() && is_word && !is_verb
    };
    match path.split('/').filter_map(|segment| segment.strip_prefix(':')).find(is_placeholder) {
        Some(name) => Err(Obstacle::new(format!(
            "its path has `:{name}`, which is not one of its parameters; OpenAPI writes `{{{name}}}`"
        ))),
        None => Ok(()),
    }
}

fn header(Entry { name, value }: Entry) -> Result<Header, Obstacle> {
    let invalid = || Obstacle::new(format!("`{name}` is not a header that can be sent"));
    if value.constant().is_some_and(|text| HeaderValue::from_bytes(text.trim().as_bytes()).is_err())
    {
        return Err(invalid());
    }
    let name = HeaderName::from_bytes(name.as_bytes()).map_err(|_| invalid())?;
    let sensitive = value.is_secret() || is_among(&CREDENTIAL_HEADERS, name.as_str());
    Ok(Header { name, value, sensitive })
}

fn unfilled(hole: &Part) -> Obstacle {
    let (Part::Text(name)
    | Part::Variable(name)
    | Part::Setting { name, .. }
    | Part::Header { name, .. }
    | Part::Query { name, .. }) = hole;
    Obstacle::new(format!("its URL needs `{name}`, which is not one of its parameters"))
}
