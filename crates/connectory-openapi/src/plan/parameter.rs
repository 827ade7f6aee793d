//! An operation's parameters in one form, whichever version of the specification declared them.

use std::collections::HashSet;

use connectory_toolkit::lenient::{Lenient, plain};
use connectory_toolkit::schema::Shape;
use connectory_toolkit::{argument_name, numbered, prose};
use indexmap::IndexMap;
use serde_json::Value;

use crate::call::style::Style;
use crate::definition::operation::Declared;
use crate::definition::reference;
use crate::error::Obstacle;
use crate::plan::media::Media;
use crate::plan::responses::is_versioned;
use crate::plan::template::{self, ANY_SEGMENTS};
use crate::power_platform::annotations::Annotated;

/// The argument that holds a request's body.
pub(crate) const BODY: &str = "body";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

impl Place {
    const ALL: [Self; 4] = [Self::Path, Self::Query, Self::Header, Self::Cookie];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|place| place.as_str().eq_ignore_ascii_case(name))
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        }
    }
}

pub(crate) struct Parameter<'a> {
    /// On the wire.
    pub name: String,
    /// In a tool's schema.
    pub argument: String,
    pub place: Place,
    pub required: bool,
    pub style: Style,
    /// The pattern of the segments that it spans, where that may be several.
    pub segments: Option<String>,
    pub declared: &'a Value,
    pub shape: Shape<'a>,
    /// The definition's own version, for the parameter by which Azure's services ask for it.
    version: Option<&'a str>,
}

#[derive(Default)]
pub(crate) struct Parameters<'a> {
    pub plain: Vec<Parameter<'a>>,
    /// Swagger's `in: body`.
    pub body: Option<&'a Value>,
    /// Swagger's `in: formData`.
    pub form: Vec<&'a Value>,
}

impl<'a> Parameters<'a> {
    /// The path's parameters and the operation's own. `variables` are those of the path's template,
    /// which need no declaration.
    pub(crate) fn of(declared: Declared<'a>, variables: &[&str]) -> Result<Self, Obstacle> {
        let mut merged = IndexMap::new();
        for parameter in declared.parameters() {
            let parameter = reference::resolve(declared.root, parameter)?;
            let place = parameter.text("in").unwrap_or_default().to_ascii_lowercase();
            let name = match (place.as_str(), parameter.text("name")) {
                ("body", _) => String::new(),
                ("header", Some(name)) => name.to_ascii_lowercase(),
                (_, Some(name)) => name.to_owned(),
                (_, None) => return Err(Obstacle::new("one of its parameters has no name")),
            };
            merged.insert((place, name, parameter.text("x-name")), parameter);
        }
        let mut parameters = Self::default();
        for ((place, name, _), parameter) in merged {
            match (place.as_str(), Place::named(&place)) {
                (_, Some(place)) => {
                    parameters.plain.push(Parameter::new(declared, place, parameter)?);
                }
                ("body", _) => parameters.body = Some(parameter),
                ("formdata", _) => parameters.form.push(parameter),
                _ => {
                    return Err(Obstacle::new(format!(
                        "the parameter `{name}` is in no known place"
                    )));
                }
            }
        }
        for (name, segments) in variables.iter().copied().map(template::path_variable) {
            let is_it =
                |p: &Parameter<'_>| p.place == Place::Path && p.name.eq_ignore_ascii_case(name);
            if !parameters.plain.iter().any(is_it) {
                parameters.plain.push(Parameter::undeclared(declared.root, name));
            }
            if let Some(parameter) = parameters.plain.iter_mut().find(|p| is_it(p)) {
                parameter.segments = segments.map(str::to_owned).or(parameter.segments.take());
            }
        }
        let has_body = declared.operation.present("requestBody").is_some()
            || parameters.body.is_some()
            || !parameters.form.is_empty();
        name_arguments(&mut parameters.plain, has_body.then_some(BODY));
        Ok(parameters)
    }
}

impl<'a> Parameter<'a> {
    fn new(within: Declared<'a>, place: Place, declared: &'a Value) -> Result<Self, Obstacle> {
        let name = declared.text("name").unwrap_or_default();
        let name = match place {
            // Copied from a raw request, as in `Content-Type:`.
            Place::Header => name.trim_end_matches(':'),
            Place::Path => template::path_variable(name).0,
            Place::Query | Place::Cookie => name,
        };
        let spans = declared.is("x-multi-segment") || declared.is("x-ms-skip-url-encoding");
        let content = declared.entries("content").next();
        let own = content.map_or(declared, |(_, media)| media);
        let schema = own.present("schema").filter(|_| own.present("type").is_none()).unwrap_or(own);
        let style = match (content, place) {
            (Some((media_type, _)), _) if Media::of(media_type) == Media::Json => Style::JSON,
            (None, Place::Query | Place::Cookie) if !within.is_swagger() => {
                Style::of(declared, Style::FORM)?
            }
            _ => Style::of(declared, Style::SIMPLE)?,
        };
        Ok(Self {
            name: name.to_owned(),
            argument: declared.text("x-name").unwrap_or(name).to_owned(),
            place,
            required: place == Place::Path || declared.is("required"),
            style,
            segments: spans.then(|| ANY_SEGMENTS.to_owned()),
            declared,
            shape: Shape::of(within.root, schema),
            version: (name == "api-version").then(|| azure_version(within.root)).flatten(),
        })
    }

    fn undeclared(root: &'a Value, name: &str) -> Self {
        static TEXT: std::sync::LazyLock<Value> =
            std::sync::LazyLock::new(|| serde_json::json!({"type": "string"}));
        Self {
            name: name.to_owned(),
            argument: name.to_owned(),
            place: Place::Path,
            required: true,
            style: Style::SIMPLE,
            segments: None,
            declared: &TEXT,
            shape: Shape::of(root, &TEXT),
            version: None,
        }
    }

    pub(crate) fn is_internal(&self) -> bool {
        self.declared.says("x-ms-visibility", "internal") || self.shape.is_internal()
    }

    /// What is sent when an agent leaves it out. Elsewhere, the service applies its own default.
    pub(crate) fn fallback(&self) -> Option<Value> {
        let default = || self.shape.default().filter(|default| default != "");
        match self.place {
            // Of a path that names a folder, the empty one is the top.
            Place::Path if self.declared.is("x-multi-segment") => self.shape.default(),
            Place::Path => default(),
            Place::Header if self.name.eq_ignore_ascii_case("accept") && !self.required => {
                default().or_else(|| self.shape.only_value()).filter(|it| is_versioned(&plain(it)))
            }
            Place::Header if self.required => default().or_else(|| self.shape.only_value()),
            // Without it, a service refuses the call or speaks another version than was described.
            Place::Header if self.name.to_ascii_lowercase().ends_with("version") => default(),
            Place::Query if self.required && !self.shape.has("enum") => {
                self.version.map(|version| default().unwrap_or_else(|| version.into()))
            }
            _ => None,
        }
    }

    /// Whether it is an `Accept` header that offers a version of the API.
    pub(crate) fn asks_for_version(&self) -> bool {
        let listed = self.shape.get("enum").as_array().into_iter().flatten();
        let named = ["default", "const", "example"].map(|keyword| self.shape.get(keyword));
        let mut values = listed.chain(named).chain([self.declared.field("example")]);
        self.name.eq_ignore_ascii_case("accept") && values.any(|it| is_versioned(&plain(it)))
    }

    /// What its argument's name no longer says, where the name on the wire is a comparison.
    pub(crate) fn comparison(&self) -> Option<String> {
        let meanings = [
            ("<=", "at most"),
            (">=", "at least"),
            ("<", "less than, or before,"),
            (">", "more than, or after,"),
            ("!=", "other than"),
            ("!", "other than"),
        ];
        let (_, meaning) = meanings.iter().find(|(sign, _)| self.name.ends_with(sign))?;
        Some(format!("Sent as `{}`: matches what is {meaning} this.", prose::line(&self.name, 100)))
    }
}

/// Azure's definitions have a date as their version, or else a host of Azure's own form.
fn azure_version(root: &Value) -> Option<&str> {
    let version = root.field("info").text("version")?;
    let is_date = version.split('-').map(str::len).take(3).eq([4, 2, 2]);
    (is_date || root.present("x-ms-parameterized-host").is_some()).then_some(version)
}

/// Whether a parameter or form field is only another way to send a bearer token.
pub(crate) fn stands_for_token(name: &str, description: Option<&str>) -> bool {
    let says_so = |text: &str| {
        let text = text.to_ascii_lowercase();
        ["authentication token", "auth token", "bearer token"].iter().any(|s| text.contains(s))
    };
    name.eq_ignore_ascii_case("token") && description.is_some_and(says_so)
}

/// A name that is safe as it stands is kept before one that had to be cleaned, and a path's before
/// a query's. The loser of a clash is told apart by its place.
fn name_arguments(parameters: &mut [Parameter<'_>], reserved: Option<&str>) {
    let mut taken: HashSet<_> = reserved.map(str::to_owned).into_iter().collect();
    let mut ranked: Vec<_> =
        parameters.iter_mut().map(|p| (argument_name(&p.argument), p)).collect();
    ranked.sort_by_key(|(clean, p)| (p.is_internal(), *clean != p.argument, p.place as u8));
    ranked.retain_mut(|(clean, parameter)| {
        parameter.argument.clone_from(clean);
        !taken.insert(clean.clone())
    });
    let mut number = 1;
    for (clean, parameter) in ranked {
        let placed = format!("{}_{}", &clean[..clean.len().min(48)], parameter.place.as_str());
        parameter.argument = numbered(&placed, &mut number, |name| taken.contains(name));
        taken.insert(parameter.argument.clone());
    }
}
