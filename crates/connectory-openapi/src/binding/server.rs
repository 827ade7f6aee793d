//! Where requests go: a URL whose holes only a manager can fill, each within its own place.

use connectory_toolkit::lenient::{Lenient, plain};
use connectory_toolkit::{Field, http_url, prose};
use serde_json::Value;
use url::Url;

use crate::binding::settings::Settings;
use crate::error::BindError;
use crate::plan::template::{self, Part, Template, push_text};

/// Labels that ask the reader to put their own name there.
const STAND_IN_LABELS: [&str; 13] = [
    "contoso",
    "fabrikam",
    "mycompany",
    "mydomain",
    "myserver",
    "myinstance",
    "subdomain",
    "instance",
    "tenant",
    "hostname",
    "placeholder",
    "dummy",
    "changeme",
];
/// Real domains that authors use as if they were not.
const STAND_IN_DOMAINS: [&str; 7] =
    ["test.com", "domain.com", "company.com", "host.com", "server.com", "sample.com", "url.com"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Server {
    /// The scheme and authority. Empty when the definition has none to offer.
    pub head: Template,
    /// The base path.
    pub tail: Template,
}

/// Who a definition was written for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    /// A published connector, in which `localhost` or `example.com` cannot be meant.
    Everyone,
    /// Possibly one operator's own service.
    Unknown,
}

/// A server's head with its holes filled.
pub(crate) struct Address {
    /// With no slash at the end.
    pub url: String,
    /// Plain HTTP that no manager wrote.
    pub exposed: bool,
}

/// The value of one hole.
pub(crate) struct Filling<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub by_manager: bool,
}

impl Server {
    pub(crate) fn new(template: &[Part]) -> Self {
        let (mut head, rest) = match template {
            [Part::Text(text), rest @ ..] => match text.split_once("://") {
                Some((scheme, host)) => (vec![Part::Text(format!("{scheme}://"))], (host, rest)),
                None => (Template::new(), (text.trim_start_matches("//"), rest)),
            },
            [scheme, Part::Text(text), rest @ ..] if text.starts_with("://") => {
                (vec![scheme.clone(), Part::Text("://".to_owned())], (&text[3..], rest))
            }
            _ => (Template::new(), ("", template)),
        };
        let (authority, path) =
            template::split_once(&[&[Part::Text(rest.0.to_owned())], rest.1].concat(), '/');
        for part in authority {
            match part {
                Part::Text(text) => push_text(&mut head, &text),
                hole => head.push(hole),
            }
        }
        let tail = path.map(|path| [vec![Part::Text("/".to_owned())], path].concat());
        Self { head, tail: tail.unwrap_or_default() }
    }

    /// Swagger's `schemes`, `host` and `basePath`.
    pub(crate) fn of_swagger(root: &Value) -> Self {
        let Some(path) = base_path(root) else { return Self::default() };
        let Some(host) = root.text("host") else {
            return Self { head: Template::new(), tail: vec![Part::Text(path)] };
        };
        let offers = |scheme: &str| root.texts("schemes").any(|s| s.eq_ignore_ascii_case(scheme));
        let scheme = if offers("http") && !offers("https") { "http" } else { "https" };
        let host = host.rsplit("://").next().unwrap_or(host).trim_end_matches('/');
        Self::new(&[Part::Text(format!("{scheme}://{host}{path}"))])
    }

    /// The first of OpenAPI's `servers` that is encrypted, or else the first; and its variables.
    pub(crate) fn of_list(servers: &[Value]) -> Option<(Self, Vec<Field>)> {
        let is_secure = |url: &str| url.starts_with("https://") || url.starts_with('{');
        let secure = servers.iter().find(|server| server.text("url").is_some_and(is_secure));
        let server = secure.or(servers.first())?;
        let mut fields = Vec::new();
        let mut template = template::variables(server.text("url")?);
        for part in &mut template {
            if let Part::Variable(name) = part {
                let field = variable(name, server.field("variables").field(name));
                *part = Part::Setting { name: field.name.clone(), default: field.default.clone() };
                fields.push(field);
            }
        }
        // Others may be for the OAuth endpoints, such as a tenant.
        for (name, declared) in server.entries("variables").filter(|(_, it)| it.is("x-oauth")) {
            fields.push(variable(name, declared));
        }
        Some((Self::new(&template), fields))
    }

    /// A host policy's URL replaces the base path, unless it asks for a bare host name.
    pub(crate) fn of_policy(template: &[Part], root: &Value) -> Self {
        let mut server = Self::new(template);
        if matches!(template, [Part::Text(scheme), Part::Setting { .. }] if scheme == "https://") {
            push_text(&mut server.tail, &base_path(root).unwrap_or_default());
        }
        server
    }

    pub(crate) fn takes_arguments(&self) -> bool {
        self.head.iter().any(|part| matches!(part, Part::Header { .. } | Part::Query { .. }))
    }

    /// Fills the head from `settings`, and its other holes from `chosen`, in order.
    pub(crate) fn address<'a>(
        &'a self,
        settings: &'a Settings,
        chosen: impl IntoIterator<Item = Filling<'a>>,
        audience: Audience,
    ) -> Result<Address, BindError> {
        let no_host = || self.needs_base_url("the definition names no usable host");
        let mut chosen = chosen.into_iter();
        let mut url = String::new();
        let (mut written, mut scheme_written) = (None, false);
        for (index, part) in self.head.iter().enumerate() {
            let filling = match part {
                Part::Text(text) => {
                    url.push_str(text);
                    continue;
                }
                Part::Setting { name, default } => Filling {
                    name,
                    value: (settings.value(name, default.as_deref()))
                        .ok_or_else(|| BindError::missing(name))?,
                    by_manager: settings.given(name).is_some(),
                },
                _ => chosen.next().ok_or_else(no_host)?,
            };
            let after = self.head[index..].iter().find_map(Part::text);
            let value = fitted(&filling, &url, after)?;
            if filling.by_manager {
                written = Some(filling.name);
                scheme_written |= url.is_empty();
            }
            url.push_str(value);
        }
        if url.is_empty() || url.chars().all(|c| c == '.') {
            return Err(no_host());
        }
        let url = if url.contains("://") { url } else { format!("https://{url}") };
        let parsed = match (parse(&url), written) {
            (Some(parsed), Some(_)) => parsed,
            (Some(parsed), None) if !is_placeholder(&parsed, audience) => parsed,
            (None, Some(name)) => {
                return Err(BindError::invalid(name, "does not make a valid URL"));
            }
            (_, None) => {
                let problem = format!("the definition's host, `{url}`, is a placeholder");
                return Err(self.needs_base_url(&problem));
            }
        };
        Ok(Address { exposed: parsed.scheme() == "http" && !scheme_written, url: trimmed(&parsed) })
    }

    /// Names the base path too, since a `base_url` replaces it and is easily written without it.
    pub(crate) fn needs_base_url(&self, problem: &str) -> BindError {
        let spelt = self.tail.iter().map(|part| match part {
            Part::Setting { default, .. } => default.as_deref(),
            _ => part.text(),
        });
        let advice = match spelt.collect::<Option<String>>().unwrap_or_default().trim_matches('/') {
            "" => String::new(),
            path => format!(". Include its base path, `/{path}`"),
        };
        BindError::MissingBaseUrl(prose::printable(&format!("{problem}{advice}")))
    }

    /// The whole URL, if settings alone make it.
    pub(crate) fn url(&self, settings: &Settings, audience: Audience) -> Result<String, BindError> {
        let mut url = self.address(settings, [], audience)?.url;
        for part in &self.tail {
            match part {
                Part::Text(text) => url.push_str(text),
                Part::Setting { name, default } => {
                    url.push_str(path_setting(settings, name, default.as_deref())?);
                }
                _ => return Err(BindError::MissingBaseUrl("its path is an argument".to_owned())),
            }
        }
        Ok(url)
    }
}

/// A manager's `base_url`, in its normal spelling.
pub(crate) fn base_url(typed: &str) -> Result<String, BindError> {
    let problem = "must be an http or https URL with no user name, query or fragment";
    parse(typed.trim())
        .map(|url| trimmed(&url))
        .ok_or_else(|| BindError::invalid("base_url", problem))
}

/// A setting's value for a place in a path.
pub(crate) fn path_setting<'a>(
    settings: &'a Settings,
    name: &str,
    default: Option<&'a str>,
) -> Result<&'a str, BindError> {
    let value = settings.value(name, default).ok_or_else(|| BindError::missing(name))?;
    if leaves_path(value) {
        return Err(BindError::invalid(name, "goes in a path, so it cannot hold `?`, `#` or `..`"));
    }
    Ok(value.trim_matches('/'))
}

/// Whether a URL in a definition is one that its author meant to be called.
pub(crate) fn is_real(url: &str, audience: Audience) -> bool {
    http_url(url).is_some_and(|url| !is_placeholder(&url, audience))
}

/// The value as it goes between `before` and `after`, provided that it stays in its place.
fn fitted<'a>(
    filling: &Filling<'a>,
    before: &str,
    after: Option<&str>,
) -> Result<&'a str, BindError> {
    let Filling { name, value, .. } = *filling;
    let is_whole_url = before.is_empty() && value.contains("://");
    if after.is_some_and(|after| !is_whole_url || after.starts_with(['.', '-'])) {
        let is_label = value.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        let problem = "is part of a host name, so it can hold only letters, digits, `-` and `.`";
        return if is_label { Ok(value) } else { Err(BindError::invalid(name, problem)) };
    }
    let value = value.strip_prefix(before).filter(|_| before.ends_with("://")).unwrap_or(value);
    if !before.is_empty() && value.contains("://") {
        Err(BindError::invalid(name, "must not have a scheme; to change that, set `base_url`"))
    } else if leaves_path(value) || value.contains(' ') {
        Err(BindError::invalid(name, "goes in a URL, so it cannot hold `?`, `#`, `..` or a space"))
    } else {
        Ok(value)
    }
}

fn leaves_path(value: &str) -> bool {
    let is_dots = |s: &str| matches!(&*s.to_ascii_lowercase().replace("%2e", "."), "." | "..");
    value.contains(['?', '#', '\\']) || value.split('/').any(is_dots)
}

fn parse(url: &str) -> Option<Url> {
    http_url(url).filter(|url| {
        url.query().or(url.fragment()).is_none() && url.as_str().parse::<http::Uri>().is_ok()
    })
}

fn trimmed(url: &Url) -> String {
    url.as_str().trim_end_matches('/').to_owned()
}

fn is_placeholder(url: &Url, audience: Audience) -> bool {
    let host = url.host_str().unwrap_or_default();
    let is_under =
        |domain: &&str| host.strip_suffix(domain).is_some_and(|s| s.is_empty() || s.ends_with('.'));
    let words = || host.split(['.', '-', '_']);
    let stands_in = |word: &str| {
        word.starts_with("your") || word.contains("replace") || word.starts_with("xxx")
    };
    let is_private = || {
        !host.contains('.')
            || host.starts_with("127.")
            || host == "0.0.0.0"
            || words().any(|w| w == "example")
    };
    host.contains(['{', '}', '$', '*', '(', '!'])
        || words().any(stands_in)
        || host.split('.').any(|label| STAND_IN_LABELS.contains(&label))
        || STAND_IN_DOMAINS.iter().any(is_under)
        || (audience == Audience::Everyone && is_private())
}

/// `None` if it is a placeholder.
fn base_path(root: &Value) -> Option<String> {
    let path = root.text("basePath").unwrap_or_default().trim_start_matches('/');
    (!path.contains(['{', '<', '['])).then(|| format!("/{path}"))
}

fn variable(name: &str, declared: &Value) -> Field {
    let default = declared.present("default").map(|value| prose::printable(&plain(value)));
    Field {
        name: prose::printable(name),
        title: prose::printable(name),
        help: prose::description(
            declared.text("description").unwrap_or_default(),
            prose::HELP_BYTES,
        ),
        required: default.is_none(),
        default,
        allowed: declared.list("enum").iter().map(|v| prose::printable(&plain(v))).collect(),
    }
}
