//! Grants: a sealed credential for one connection, one user's or shared.
//!
//! A grant hangs from its connection's trust id, which is replaced whenever the origins or the OAuth
//! endpoints change. So no credential reaches a host that its owner did not agree to, even from a
//! replica that lags, at the price that everyone consents again after such a change. `consent` makes
//! grants, `access` lends one to a call, and `refresh` keeps it alive.

mod access;
mod consent;
mod held;
mod imported;
pub(crate) mod of_connection;
mod refresh;
mod revocation;
mod secrets;

use std::sync::Arc;

use connectory_controls::shape::Mask;
use connectory_toolkit::Credential;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

pub(crate) use self::access::Access;
pub use self::consent::{
    Callback, ConsentRequest, ConsentStep, Consented, END_USER_ATTEMPT_LIFETIME, EndUserRequest,
    EndUserStep, NewConsentLink,
};
pub use self::held::GrantSummary;
pub(crate) use self::held::SharedGrant;
pub use self::imported::ImportedGrant;
pub(crate) use self::refresh::release_leases;
use self::secrets::Expiry;
pub(crate) use self::secrets::{Secrets, typed_secrets};
use crate::audit::{Kind, Record};
use crate::connection::{self, Address, Snapshot};
use crate::store::changes::Change;
use crate::store::clock;
use crate::store::edit::Edit;
use crate::store::{Db, Store};
use crate::vault::Table;
use crate::vault::token;
use crate::{Caller, Error, Namespace, Person, Result, Role, approval};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct GrantId {
    trust: Arc<str>,
    /// `None` for a shared grant.
    user: Option<Arc<str>>,
}

/// A grant in memory, ready to use. Its refresh token is not kept here.
#[derive(Default)]
pub(crate) struct Grant {
    credential: Arc<Credential>,
    mask: Mask,
    address: Option<Address>,
    scopes: Option<Vec<String>>,
    version: String,
    created_at: i64,
    expiry: Option<Expiry>,
    is_renewable: bool,
    /// Held while this version is being renewed, and then tells those who waited how it went.
    renewal: Mutex<Option<refresh::Renewal>>,
}

#[derive(sqlx::FromRow)]
struct Row {
    version: String,
    created_at: i64,
    leased_until: i64,
    sealed: Vec<u8>,
}

impl GrantId {
    /// The grant that `caller` would use on this connection.
    pub(crate) fn new(snapshot: &Snapshot, caller: Option<&Caller>) -> Self {
        let user = caller.filter(|_| snapshot.trust.per_user).map(|it| it.shared_user());
        Self { trust: snapshot.identity.trust_id.clone(), user }
    }

    pub(crate) fn user(&self) -> Option<&str> {
        self.user.as_deref()
    }

    pub(crate) fn stored(&self) -> String {
        format!("{}/{}", self.trust, self.user().unwrap_or_default())
    }
}

impl Grant {
    fn new(row: &Row, secrets: &Secrets) -> Arc<Self> {
        Arc::new(Self {
            credential: secrets.credential().into(),
            mask: secrets.mask(),
            address: secrets.address.as_deref().and_then(Address::new),
            scopes: secrets.scopes.clone(),
            version: row.version.clone(),
            created_at: row.created_at,
            expiry: secrets.expiry,
            is_renewable: secrets.is_renewable(),
            renewal: Mutex::default(),
        })
    }

    fn is_due(&self) -> bool {
        self.expiry.is_some_and(|expiry| expiry.renew_at <= clock::now())
    }

    fn has_expired(&self) -> bool {
        self.expiry.is_some_and(|expiry| expiry.expires_at <= clock::now())
    }
}

impl Row {
    async fn find(db: &mut Db, id: &GrantId) -> Result<Option<Self>> {
        let row = sqlx::query_as("SELECT * FROM grants WHERE id = $1").bind(id.stored());
        Ok(row.fetch_optional(db).await?)
    }
}

impl Namespace {
    /// Drops `user`'s grant, or else `person`'s own, or the shared one of a connection that has one.
    pub async fn revoke_grant(
        &self,
        person: &Person,
        (project, name): (&str, &str),
        user: Option<&str>,
    ) -> Result<()> {
        // Whatever their role has become, people may take back what acts as them.
        let own = self.grants(person, None).await?;
        let holds_one = own.iter().any(|it| it.project == project && it.connection == name);
        if !holds_one {
            person.require(Role::Member, project)?;
        }
        let snapshot = self.snapshot(project, name).await?;
        let holder = user.or(snapshot.trust.per_user.then(|| person.user()));
        if !holder.map_or(holds_one, |user| user == person.user()) {
            person.require(Role::Manager, project)?;
        }
        self.revoke_grant_of(person, snapshot, holder).await
    }

    /// `holder` is `None` for a shared grant.
    pub(crate) async fn revoke_grant_of(
        &self,
        author: &Caller,
        snapshot: Arc<Snapshot>,
        holder: Option<&str>,
    ) -> Result<()> {
        let name = &snapshot.identity.name;
        if holder.is_some() && !snapshot.trust.per_user {
            return Err(Error::in_field("user", format!("`{name}` has no grants per user.")));
        }
        let id =
            GrantId { trust: snapshot.identity.trust_id.clone(), user: holder.map(Into::into) };
        let revocable = self.revocable(snapshot.clone(), id.clone()).await;
        let mut edit = self.edit(author).await?;
        if !edit.drop_grant(&snapshot, &id, None, "grant.revoke").await? {
            return Err(Error::NotFound(format!("There is no such grant for `{name}`.")));
        }
        edit.commit().await?;
        self.revoke_at_providers(author, Vec::from_iter(revocable)).await;
        Ok(())
    }

    pub(crate) async fn find_grant(&self, id: &GrantId) -> Result<Option<Arc<Grant>>> {
        // A missing grant travels as an error so that it is not cached.
        let load = || async {
            let (row, secrets) = self.read_grant(id).await.map_err(Some)?.ok_or(None)?;
            Ok::<_, Option<Error>>(Grant::new(&row, &secrets))
        };
        match self.grants.get_or_load(id, load).await {
            Ok(grant) => Ok(Some(grant)),
            Err(failure) => failure.map_or(Ok(None), Err),
        }
    }

    async fn read_grant(&self, id: &GrantId) -> Result<Option<(Row, Secrets)>> {
        let row = Row::find(&mut *self.store.reader().await?, id).await?;
        let Some(row) = row else { return Ok(None) };
        let secrets = self.vault.unseal(Table::Grants, &id.stored(), &row.sealed).await?;
        Ok(Some((row, secrets)))
    }
}

impl Edit<'_> {
    pub(crate) async fn put_grant(
        &mut self,
        snapshot: &Snapshot,
        id: &GrantId,
        secrets: &Secrets,
    ) -> Result<()> {
        if !connection::clear_failure(self.db(), &id.trust).await? {
            return Err(consent::connection_changed());
        }
        let sealed = self.namespace.vault.seal(Table::Grants, &id.stored(), secrets).await?;
        sqlx::query(
            "INSERT INTO grants (id, trust_id, user_name, version, created_at, leased_until, sealed)
             VALUES ($1, $2, $3, $4, $5, 0, $6)
             ON CONFLICT (id) DO UPDATE SET version = $4, created_at = $5, leased_until = 0,
               sealed = $6, given_by = NULL",
        )
        .bind(id.stored())
        .bind(&*id.trust)
        .bind(id.user())
        .bind(token::new_id())
        .bind(clock::now())
        .bind(sealed)
        .execute(self.db())
        .await?;
        consent::use_up_links(self.db(), &snapshot.identity.id, id.user()).await?;
        self.grant_changed(snapshot, id, "grant.create").await?;
        let (place, author) =
            ((&*snapshot.identity.project, &*snapshot.identity.name), self.author);
        approval::announce_consent(self.db(), place, author.user(), id.user.is_none()).await
    }

    pub(crate) async fn holds_grant(&mut self, id: &GrantId, typed: &Secrets) -> Result<bool> {
        let Some(row) = Row::find(self.db(), id).await? else { return Ok(false) };
        let held = self.namespace.vault.unseal(Table::Grants, &id.stored(), &row.sealed).await?;
        Ok(typed.is_typed_as(&held))
    }

    /// With a `version`, a grant that has been replaced since is left alone.
    async fn drop_grant(
        &mut self,
        snapshot: &Snapshot,
        id: &GrantId,
        version: Option<&str>,
        action: &str,
    ) -> Result<bool> {
        let dropped =
            sqlx::query("DELETE FROM grants WHERE id = $1 AND version = COALESCE($2, version)");
        if dropped.bind(id.stored()).bind(version).execute(self.db()).await?.rows_affected() == 0 {
            return Ok(false);
        }
        self.grant_changed(snapshot, id, action).await?;
        Ok(true)
    }

    async fn grant_changed(
        &mut self,
        snapshot: &Snapshot,
        id: &GrantId,
        action: &str,
    ) -> Result<()> {
        self.changed(Change::Grant(id.clone()));
        approval::void_for_grant(self.db(), &snapshot.identity.id, id.user()).await?;
        let (project, name) = (&*snapshot.identity.project, &*snapshot.identity.name);
        let record = Record::new(self.author, Kind::Consent, project, action, name);
        let detail = serde_json::json!({ "user": id.user(), "shared": id.user.is_none() });
        self.record(record.with_detail(&detail)).await
    }
}

pub(crate) async fn sweep(store: &Store) -> Result<()> {
    consent::sweep(store).await?;
    of_connection::sweep(store).await
}
