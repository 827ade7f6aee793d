//! Applications: one backend that acts for its own end users, who have no account here.
//!
//! An end user is a member of the app's project under a name that no account can have, so calls,
//! grants, approvals and the audit treat them like anyone else. What differs is how they are
//! known: they never sign in, and the app vouches for them. So everything that speaks for an end
//! user takes a [`Backend`], which only the app's own key becomes. A manager gets an [`AppAccess`],
//! which can look and end things, and can start none.

mod document;
mod end_user;
mod key;
mod manage;
mod name;
mod token;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

pub use self::document::AppDocument;
pub(crate) use self::end_user::enrol;
pub use self::end_user::{EndUser, EndUserGrant, EndUserPage, EndUsers, GrantState};
pub(crate) use self::key::APP_KEY_PREFIX;
pub use self::key::{AppKey, IssuedAppKey, KeyRotation};
pub use self::manage::Application;
pub(crate) use self::manage::documents_in;
pub use self::name::EndUserName;
pub(crate) use self::token::APP_TOKEN_PREFIX;
pub use self::token::{AppToken, NewAppToken};
use crate::connection::Snapshot;
use crate::identity::{CallerCredential, Rate, RateExceeded};
use crate::store::from_json;
use crate::{Caller, Error, Namespace, Person, Result, Role, Server, ServerKind, ServerName};

/// An app as requests meet it. Each replica has one, which all its callers share.
#[derive(Debug)]
pub(crate) struct LoadedApp {
    /// `PROJECT/NAME`.
    pub(crate) id: String,
    pub(crate) document: AppDocument,
    listed: Option<Vec<ServerName>>,
    calls: Rate,
    /// Apart from its agents' calls, so that the backend can still stop an agent that runs wild.
    requests: Rate,
}

/// One app, for its own backend or a manager of its project.
pub struct AppAccess {
    caller: Caller,
    pub(crate) app: Arc<LoadedApp>,
}

/// The holder of an app's key.
pub struct Backend(AppAccess);

impl LoadedApp {
    pub(crate) fn place(&self) -> (&str, &str) {
        self.id.split_once('/').unwrap_or_default()
    }

    pub(crate) fn project(&self) -> &str {
        self.place().0
    }

    pub(crate) fn title(&self) -> &str {
        self.document.title.as_deref().unwrap_or(self.place().1)
    }

    pub(crate) fn admit(&self, now: Instant) -> Result<(), RateExceeded> {
        self.count(&self.calls, now)
    }

    fn count(&self, rate: &Rate, now: Instant) -> Result<(), RateExceeded> {
        let calls_per_second = self.document.calls_per_second();
        let exceeded = RateExceeded { whose: "app", calls_per_second };
        rate.admit(calls_per_second, now).then_some(()).ok_or(exceeded)
    }

    /// Without a list, no end user gets to use a credential that is not their own.
    pub(crate) fn check_reaches(&self, name: &ServerName, server: &Server) -> Result<()> {
        let reaches = match &self.listed {
            Some(listed) => listed.contains(name),
            None => {
                name.kind == ServerKind::Connection
                    && server.connections().iter().all(|it| it.trust.per_user)
            }
        };
        reaches.then_some(()).ok_or_else(|| self.out_of_reach(&name.name))
    }

    fn out_of_reach(&self, server: &str) -> Error {
        Error::Forbidden(format!(
            "The app `{}` may not use `{server}`. A manager can list it among the app's `servers`.",
            self.place().1
        ))
    }
}

impl Backend {
    pub fn of(caller: Caller) -> Result<Self> {
        let CallerCredential::AppKey { app, .. } = caller.credential() else {
            let message = "This takes an app's key, which `connectory app create` makes.";
            return Err(Error::Forbidden(message.into()));
        };
        Ok(Self(AppAccess { app: app.clone(), caller }))
    }

    pub fn project(&self) -> &str {
        self.app.project()
    }

    /// Counts a request against the app's rate.
    pub fn admit(&self) -> Result<(), RateExceeded> {
        self.app.count(&self.app.requests, Instant::now())
    }

    /// The end user as a person, who may decide what a member decides for themselves.
    pub fn vouch_for(&self, end_user: &str) -> Result<Person> {
        let name = self.app.name_of(end_user)?;
        Ok(Person::end_user(&self.app, &name, &self.caller.via()))
    }
}

impl Deref for Backend {
    type Target = AppAccess;

    fn deref(&self) -> &AppAccess {
        &self.0
    }
}

impl Namespace {
    pub async fn app_access(
        &self,
        person: &Person,
        (project, name): (&str, &str),
    ) -> Result<AppAccess> {
        person.require(Role::Manager, project)?;
        let app = self.load_app(&name::app_id(project, name)).await?;
        Ok(AppAccess { caller: Caller::clone(person), app })
    }

    pub(crate) async fn load_app(&self, id: &str) -> Result<Arc<LoadedApp>> {
        let id = id.to_owned();
        let load = || async {
            let row = sqlx::query_as("SELECT project, document FROM apps WHERE id = $1").bind(&id);
            let row = row.fetch_optional(self.store.readers()).await?;
            let Some((Some(project), document)): Option<(Option<String>, String)> = row else {
                return Err(Error::NotFound(format!("There is no app `{id}`.")));
            };
            let document: AppDocument = from_json(document)?;
            let listed = document.listed_servers(&project)?;
            Ok(Arc::new(LoadedApp {
                id: id.clone(),
                document,
                listed,
                calls: Rate::default(),
                requests: Rate::default(),
            }))
        };
        self.apps.get_or_load(&id, load).await
    }

    /// A connection at which the app's end users may have grants: one that it reaches, by itself
    /// or in a toolbox.
    pub(crate) async fn connection_of_app(
        &self,
        app: &LoadedApp,
        name: &str,
    ) -> Result<Arc<Snapshot>> {
        let snapshot = self.snapshot(app.project(), name).await?;
        if !snapshot.trust.per_user {
            return Err(Error::Conflict(format!("`{name}` has no grants per user.")));
        }
        let Some(listed) = &app.listed else { return Ok(snapshot) };
        for server in listed {
            let server = self.server_if_sound(&Person::host(), server).await?;
            let mut connections = server.iter().flat_map(|it| it.connections());
            if connections.any(|it| it.identity.id == snapshot.identity.id) {
                return Ok(snapshot);
            }
        }
        Err(app.out_of_reach(name))
    }
}
