//! One request for a page of the console: who asks, in which project, and for what.

use axum::extract::rejection::RawPathParamsRejection;
use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use connectory_namespace::{DEFAULT_PROJECT, Error, Namespace, Person, Project, Result, Role};
use http::request::Parts;

use super::page::PageError;
use super::params::Params;
use super::visitor::{SignedIn, Submitted};

/// Names the project for pages whose URL has none. It is a preference, and permits nothing.
const PROJECT_COOKIE: &str = "connectory_project";

pub(super) struct Visit {
    pub(super) namespace: Namespace,
    pub(super) person: Person,
    /// Empty for someone who is in no project.
    pub(super) project: String,
    pub(super) projects: Vec<Project>,
    /// The `{name}` in the path.
    pub(super) name: String,
    pub(super) query: Params,
    pub(super) form_token: String,
    /// How many approvals are pending.
    pub(super) waiting: usize,
    path: String,
}

/// A visit that sends a form from one of our own pages.
pub(super) struct Posted(pub(super) Visit, pub(super) Params);

/// What has just happened, told to the page that a form leads to.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Done {
    Added,
    Saved,
    Deleted,
    Revoked,
    Promoted,
}

impl Visit {
    pub(super) fn place(&self) -> (&str, &str) {
        (&self.project, &self.name)
    }

    /// A path in the project.
    pub(super) fn at(&self, rest: &str) -> String {
        format!("/projects/{}{rest}", self.project)
    }

    pub(super) fn connection_path(&self, rest: &str) -> String {
        self.at(&format!("/connections/{}{rest}", self.name))
    }

    pub(super) fn toolbox_path(&self, rest: &str) -> String {
        self.at(&format!("/toolboxes/{}{rest}", self.name))
    }

    pub(super) fn manages(&self) -> bool {
        self.person.has(Role::Manager, &self.project)
    }

    /// For a page that shows a manager's form before any namespace function has checked the role.
    pub(super) fn require_manager(&self) -> Result<()> {
        let message = || format!("Only a manager of the project `{}` may do this.", self.project);
        self.manages().then_some(()).ok_or_else(|| Error::Forbidden(message()))
    }

    /// Whether this page belongs to that part of the main navigation.
    pub(super) fn is_in(&self, section: &str) -> bool {
        let own = match Vec::from_iter(self.path.split('/').skip(1)).as_slice() {
            ["catalog" | "catalog-import", ..] | ["projects", _, "connect", ..] => "catalog",
            ["approvals", ..] => "approvals",
            ["account"] => "account",
            ["projects", _, "activity", ..] => "activity",
            ["settings", ..] | ["projects", _, "members" | "webhook" | "apps", ..] => "settings",
            _ => "tools",
        };
        own == section
    }

    pub(super) fn is_at(&self, ending: &str) -> bool {
        self.path.ends_with(ending)
    }

    pub(super) fn done(&self) -> Option<Done> {
        self.query.word("done").ok().flatten()
    }

    async fn of(person: Person, parts: &mut Parts, namespace: &Namespace) -> Result<Self> {
        let captured = RawPathParams::from_request_parts(parts, namespace).await;
        let captured: Params = captured.iter().flat_map(RawPathParams::iter).collect();
        let projects = namespace.projects(&person).await?;
        let own = |name: &str| projects.iter().find(|project| project.name == name);
        let project = match captured.get("project") {
            "" => CookieJar::from_headers(&parts.headers)
                .get(PROJECT_COOKIE)
                .and_then(|cookie| own(cookie.value()))
                .or(own(DEFAULT_PROJECT))
                .or(projects.first()),
            named => Some(own(named).ok_or_else(|| {
                Error::NotFound(format!("You are in no project named `{named}`."))
            })?),
        };
        let project = project.map(|project| project.name.clone()).unwrap_or_default();
        let query = Params::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let waiting = namespace.count_pending_approvals(&person).await?;
        Ok(Self {
            namespace: namespace.clone(),
            project,
            projects,
            name: captured.get("name").to_owned(),
            query,
            form_token: person.form_token()?,
            waiting,
            path: parts.uri.path().to_owned(),
            person,
        })
    }
}

/// So that the catalog connects to the project that was last in view, however one came to it.
pub(super) async fn remember_project(
    captured: Result<RawPathParams, RawPathParamsRejection>,
    response: Response,
) -> (CookieJar, Response) {
    let captured: Params = captured.iter().flat_map(RawPathParams::iter).collect();
    let mut cookies = CookieJar::new();
    if let Some(project) = captured.text("project").filter(|_| response.status().is_success()) {
        let cookie = Cookie::build((PROJECT_COOKIE, project)).path("/");
        cookies = cookies.add(cookie.http_only(true).same_site(SameSite::Lax));
    }
    (cookies, response)
}

impl FromRequestParts<Namespace> for Visit {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        namespace: &Namespace,
    ) -> Result<Self, Response> {
        let signed_in = SignedIn::from_request_parts(parts, namespace).await;
        let SignedIn(person) = signed_in.map_err(IntoResponse::into_response)?;
        let visit = Self::of(person, parts, namespace).await;
        visit.map_err(|error| PageError::from(error).into_response())
    }
}

impl FromRequest<Namespace> for Posted {
    type Rejection = Response;

    async fn from_request(request: Request, namespace: &Namespace) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let sent = Submitted::from_request(Request::from_parts(parts.clone(), body), namespace);
        let Submitted { person, form } = sent.await.map_err(IntoResponse::into_response)?;
        let visit = Visit::of(person, &mut parts, namespace).await;
        let visit = visit.map_err(|error| PageError::from(error).into_response())?;
        Ok(Self(visit, form))
    }
}

impl Done {
    pub(super) fn on_to(self, path: &str) -> Response {
        let joint = if path.contains('?') { '&' } else { '?' };
        Redirect::to(&format!("{path}{joint}done={}", super::words::word(&self))).into_response()
    }

    pub(super) fn message(self) -> &'static str {
        match self {
            Self::Added => "Added. Point an agent at the URL below.",
            Self::Saved => "Saved.",
            Self::Deleted => "Removed.",
            Self::Revoked => "Revoked. It no longer works.",
            Self::Promoted => "Promoted. The toolbox's URL now serves this version.",
        }
    }
}
