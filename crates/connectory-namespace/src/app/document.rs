//! What a manager writes about an app.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_toolkit::{is_hidden, is_loopback};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::catalog::source::PNG_SIGNATURE;
use crate::document::or_empty;
use crate::store::{Db, to_json};
use crate::{Error, Result, Revision, ServerKind, ServerName};

const CALLS_PER_SECOND: u64 = 2000;
const LONGEST_TITLE: usize = 80;
const LARGEST_LOGO: usize = 100 << 10;
const MOST_RETURN_URLS: usize = 20;
const LONGEST_URL: usize = 2000;
const MOST_SERVERS: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AppDocument {
    /// What end users know the app as. Without it, they see its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// A PNG of at most 100 KiB, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub logo: Option<String>,
    /// Where a browser may return after consent. Without any, the end user is shown a code.
    #[serde(deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub return_urls: Vec<String>,
    /// The connections and toolboxes that it reaches. Without it, the per-user connections.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub servers: Option<Vec<String>>,
    /// For all its end users' calls, and again for its own requests. The default is 2,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls_per_second: Option<u64>,
}

impl AppDocument {
    pub fn revision(&self) -> Revision {
        Revision::of(&[&to_json(self)])
    }

    pub(super) fn calls_per_second(&self) -> u64 {
        self.calls_per_second.unwrap_or(CALLS_PER_SECOND)
    }

    /// As it is stored. Each server says its kind, so that a later namesake does not take its place.
    pub(super) async fn checked(mut self, db: &mut Db, project: &str) -> Result<Self> {
        self.title.as_deref().map(check_title).transpose()?;
        self.logo = self.logo.as_deref().map(checked_logo).transpose()?;
        if self.calls_per_second == Some(0) {
            return Err(Error::in_field("calls_per_second", "Give at least 1."));
        }
        check_count("return_urls", &self.return_urls, MOST_RETURN_URLS)?;
        self.return_urls.iter().try_for_each(|url| check_return_url(url))?;
        if let Some(servers) = &mut self.servers {
            check_count("servers", servers, MOST_SERVERS)?;
            for server in servers.iter_mut() {
                *server = with_kind(db, project, server).await?;
            }
            servers.sort();
            servers.dedup();
        }
        Ok(self)
    }

    pub(super) fn listed_servers(&self, project: &str) -> Result<Option<Vec<ServerName>>> {
        let read = |entry: &String| {
            listed_server(project, entry).ok_or_else(|| Error::Corrupt(entry.clone()))
        };
        self.servers.as_ref().map(|servers| servers.iter().map(read).collect()).transpose()
    }

    /// Takes a server off the list, with every version of it.
    pub(super) fn unlist(&mut self, gone: &ServerName) {
        let is_connection = |server: &ServerName| server.kind == ServerKind::Connection;
        let is_gone =
            |it: ServerName| it.name == gone.name && is_connection(&it) == is_connection(gone);
        if let Some(servers) = &mut self.servers {
            servers.retain(|entry| !listed_server(&gone.project, entry).is_some_and(is_gone));
        }
    }

    /// `None` for an app that has no page to return to.
    pub(crate) fn return_url(&self, wanted: Option<&str>) -> Result<Option<&str>> {
        let mut registered = self.return_urls.iter().map(String::as_str);
        let Some(wanted) = wanted else { return Ok(registered.next()) };
        let message = "This is not exactly one of the app's `return_urls`.";
        registered
            .find(|url| *url == wanted)
            .map(Some)
            .ok_or(Error::in_field("return_url", message))
    }
}

fn listed_server(project: &str, entry: &str) -> Option<ServerName> {
    Some(match entry.split_once(':')? {
        ("connection", name) => ServerName::connection(project, name),
        ("toolbox", name) => match name.split_once('@') {
            Some((name, version)) => {
                ServerName::toolbox(project, name, Some(version.parse().ok()?))
            }
            None => ServerName::toolbox(project, name, None),
        },
        _ => return None,
    })
}

async fn with_kind(db: &mut Db, project: &str, typed: &str) -> Result<String> {
    let mut found = Vec::new();
    for entry in [typed.to_owned(), format!("connection:{typed}"), format!("toolbox:{typed}")] {
        let Some(server) = listed_server(project, &entry) else { continue };
        found.extend(server.exists(db).await?.then_some(entry));
    }
    let problem = match &found[..] {
        [entry] => return Ok(entry.clone()),
        [] => format!("`{project}` has no connection or toolbox `{typed}`."),
        both => format!("`{typed}` is ambiguous. Write `{}`.", both.join("` or `")),
    };
    Err(Error::in_field("servers", problem))
}

fn check_count(field: &str, items: &[String], most: usize) -> Result<()> {
    let refusal = || Error::in_field(field, format!("The limit is {most}."));
    (items.len() <= most).then_some(()).ok_or_else(refusal)
}

fn check_title(title: &str) -> Result<()> {
    let fits = !title.trim().is_empty() && title.chars().count() <= LONGEST_TITLE;
    let refusal =
        || Error::in_field("title", format!("Give 1 to {LONGEST_TITLE} visible characters."));
    (fits && !title.chars().any(is_hidden)).then_some(()).ok_or_else(refusal)
}

/// `base64` wraps its lines.
fn checked_logo(written: &str) -> Result<String> {
    let logo = String::from_iter(written.split_ascii_whitespace());
    match STANDARD.decode(&logo) {
        Ok(png) if png.starts_with(PNG_SIGNATURE) && png.len() <= LARGEST_LOGO => Ok(logo),
        _ => Err(Error::in_field("logo", "A logo is a PNG of at most 100 KiB, in base64.")),
    }
}

fn check_return_url(written: &str) -> Result<()> {
    let problem = match Url::parse(written) {
        _ if written.len() > LONGEST_URL => "is too long",
        Err(_) => "is no URL",
        Ok(url) if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(&url)) => {
            "must be HTTPS, since plain HTTP is only for loopback"
        }
        Ok(url) if url.fragment().is_some() || url.authority().contains('@') => {
            "can have no fragment and no user name"
        }
        Ok(url) if url.query_pairs().any(|(name, _)| name == "consent" || name == "error") => {
            "has `consent` or `error` in its query, which Connectory adds"
        }
        Ok(_) => return Ok(()),
    };
    Err(Error::in_field(
        "return_urls",
        format!("`{}` {problem}.", connectory_toolkit::abridged(written, 100)),
    ))
}
