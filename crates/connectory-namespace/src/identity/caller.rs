//! An authenticated user, as two types: anyone may be a [`Caller`] and call tools, but everything
//! that manages or decides takes a [`Person`], which an agent's credential never becomes.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::rate::Rate;
use crate::store::clock;
use crate::store::{Db, from_word};
use crate::vault::token::HashedToken;
use crate::{Error, Result, ServerName};

/// Each role may do all that the ones before it may. Only `Admin` is not per project.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Member,
    Approver,
    Manager,
    Admin,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Member => "member",
            Self::Approver => "approver",
            Self::Manager => "manager",
            Self::Admin => "admin",
        }
    }
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

/// What the user presented.
#[derive(Debug)]
pub(crate) enum Proof {
    /// `server` is the only one that the key is for.
    AgentKey {
        id: String,
        server: Option<ServerName>,
    },
    /// An OAuth client's. `id` is that of the user's authorisation, so it outlasts a refresh.
    AccessToken {
        id: String,
        server: ServerName,
    },
    ApiKey {
        id: String,
    },
    SignIn(HashedToken),
    /// The server's own process, which can read the store anyway.
    Host,
}

#[derive(Clone, Debug)]
pub struct Caller(Arc<Identity>);

#[derive(Debug)]
struct Identity {
    user: Arc<str>,
    admin: bool,
    roles: BTreeMap<String, Role>,
    proof: Proof,
    via: Arc<str>,
    expires_at: Option<i64>,
    rate: Rate,
}

/// A caller who is at a browser or holds an `api` key.
#[derive(Clone, Debug)]
pub struct Person(Caller);

impl Caller {
    pub(crate) async fn load(
        db: &mut Db,
        user: &str,
        proof: Proof,
        expires_at: Option<i64>,
    ) -> Result<Self> {
        let rows: Vec<(i64, Option<String>, Option<String>)> = sqlx::query_as(
            "SELECT admin, project, role FROM users LEFT JOIN members ON user_name = name
             WHERE name = $1",
        )
        .bind(user)
        .fetch_all(db)
        .await?;
        let admin = rows.first().is_some_and(|(admin, ..)| *admin != 0);
        let memberships = rows.into_iter().filter_map(|(_, project, role)| project.zip(role));
        let roles = memberships.map(|(project, role)| Ok((project, from_word(&role)?)));
        Ok(Self::new(user, admin, roles.collect::<Result<_>>()?, proof, expires_at))
    }

    /// Another user, only to ask what their roles permit.
    pub(crate) async fn without_proof(db: &mut Db, user: &str) -> Result<Self> {
        Self::load(db, user, Proof::AgentKey { id: String::new(), server: None }, None).await
    }

    fn new(
        user: &str,
        admin: bool,
        roles: BTreeMap<String, Role>,
        proof: Proof,
        expires_at: Option<i64>,
    ) -> Self {
        let via = match &proof {
            Proof::AgentKey { id, .. } | Proof::AccessToken { id, .. } | Proof::ApiKey { id } => id,
            Proof::SignIn(_) => "browser",
            Proof::Host => "server",
        };
        let (user, via, rate) = (user.into(), via.into(), Rate::default());
        Self(Arc::new(Identity { user, admin, roles, proof, via, expires_at, rate }))
    }

    pub fn user(&self) -> &str {
        &self.0.user
    }

    pub(crate) fn shared_user(&self) -> Arc<str> {
        self.0.user.clone()
    }

    /// The id of the key or authorised client, `browser` or `server`, for the audit.
    pub(crate) fn via(&self) -> Arc<str> {
        self.0.via.clone()
    }

    pub(crate) fn proof(&self) -> &Proof {
        &self.0.proof
    }

    pub fn is_admin(&self) -> bool {
        self.0.admin
    }

    pub fn is_agent(&self) -> bool {
        matches!(self.0.proof, Proof::AgentKey { .. } | Proof::AccessToken { .. })
    }

    /// For every place but an MCP URL, since that is all that an access token is for.
    pub fn refuse_access_token(&self) -> Result<()> {
        match &self.0.proof {
            Proof::AccessToken { server, .. } => Err(only_for(server)),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_host(&self) -> bool {
        matches!(self.0.proof, Proof::Host)
    }

    pub fn role(&self, project: &str) -> Option<Role> {
        if self.0.admin { Some(Role::Admin) } else { self.membership(project) }
    }

    /// The role in the project itself, whether or not the user is an admin too.
    pub(crate) fn membership(&self, project: &str) -> Option<Role> {
        self.0.roles.get(project).copied()
    }

    pub fn has(&self, role: Role, project: &str) -> bool {
        self.role(project) >= Some(role)
    }

    /// Whether the user still holds every role that they held as `earlier`.
    pub fn has_roles_of(&self, earlier: &Self) -> bool {
        (self.is_admin() || !earlier.is_admin())
            && earlier.0.roles.iter().all(|(project, role)| self.has(*role, project))
    }

    pub fn into_person(self) -> Result<Person> {
        self.refuse_access_token()?;
        if self.is_agent() {
            let message = "An agent key only lists and calls tools. Use an api key, or sign in.";
            return Err(Error::Forbidden(message.into()));
        }
        Ok(Person(self))
    }

    pub(crate) fn require(&self, role: Role, project: &str) -> Result<()> {
        match self.role(project) {
            Some(held) if held >= role => Ok(()),
            Some(held) => Err(Error::Forbidden(format!(
                "This takes the role {role} in the project `{project}`, and yours is {held}."
            ))),
            // The same answer whether or not the project exists.
            None => Err(Error::NotFound(format!("You are in no project named `{project}`."))),
        }
    }

    pub fn require_admin(&self) -> Result<()> {
        if self.0.admin {
            Ok(())
        } else {
            Err(Error::Forbidden("Only an admin may do this.".into()))
        }
    }

    pub(crate) fn require_self_or_admin(&self, user: &str) -> Result<()> {
        if user == self.user() { Ok(()) } else { self.require_admin() }
    }

    /// Whose things a listing shows. `None` is everyone's, which an admin gets by naming nobody.
    pub(crate) fn whose<'a>(&'a self, named: Option<&'a str>) -> Result<Option<&'a str>> {
        let user = named.or((!self.is_admin()).then(|| self.user()));
        user.map(|user| self.require_self_or_admin(user).map(|()| user)).transpose()
    }

    pub(crate) fn require_server(&self, name: &ServerName) -> Result<()> {
        match &self.0.proof {
            Proof::AgentKey { server: Some(server), .. } | Proof::AccessToken { server, .. }
                if server != name =>
            {
                Err(only_for(server))
            }
            _ => self.require(Role::Member, &name.project),
        }
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.0.expires_at.is_some_and(|expiry| expiry <= clock::now())
    }

    pub(crate) fn admit(&self, calls_per_second: u64, now: Instant) -> bool {
        self.0.rate.admit(calls_per_second, now)
    }
}

fn only_for(server: &ServerName) -> Error {
    Error::Unauthenticated(format!("This credential is only for {}.", server.path()))
}

/// The server that a credential's row names by its path.
pub(crate) fn stored_server(path: &str) -> Result<ServerName> {
    ServerName::from_path(path).ok_or_else(|| Error::Corrupt(format!("{path} is no MCP URL")))
}

impl Person {
    /// The server itself, for what it does at its start. No user's name begins with `(`.
    pub fn host() -> Self {
        Self(Caller::new("(server)", true, BTreeMap::new(), Proof::Host, None))
    }
}

impl Deref for Person {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.0
    }
}
