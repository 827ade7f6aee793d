//! The callers that an app makes: its backend, its end users, and their agents.

use std::sync::Arc;

use super::{Caller, CallerCredential, Person, Principal};
use crate::ServerName;
use crate::app::LoadedApp;
use crate::identity::Rate;

impl Caller {
    pub(crate) fn backend(app: Arc<LoadedApp>, key_id: String, expires_at: Option<i64>) -> Self {
        let principal = Principal::of_app(&format!("({})", app.id), None);
        Self::new(principal, CallerCredential::AppKey { id: key_id, app }, expires_at)
    }

    pub(crate) fn end_users_agent(
        app: &Arc<LoadedApp>,
        user: &str,
        (server, expires_at): (ServerName, i64),
        rate: Arc<Rate>,
    ) -> Self {
        let credential = CallerCredential::AppToken { server, app: app.clone(), rate };
        Self::new(Principal::of_app(user, Some(app.project())), credential, Some(expires_at))
    }

    /// The app that it is, or is an end user of.
    pub(crate) fn app(&self) -> Option<&Arc<LoadedApp>> {
        match self.credential() {
            CallerCredential::AppKey { app, .. } | CallerCredential::AppToken { app, .. } => {
                Some(app)
            }
            _ => None,
        }
    }
}

impl Person {
    pub(crate) fn end_user(app: &Arc<LoadedApp>, user: &str, via: &str) -> Self {
        let credential = CallerCredential::AppKey { id: via.to_owned(), app: app.clone() };
        Self(Caller::new(Principal::of_app(user, Some(app.project())), credential, None))
    }
}
