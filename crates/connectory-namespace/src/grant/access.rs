//! One call's hold on its caller's grant. A missing grant is `consent_required`, never an
//! anonymous call and never another user's grant.

use std::sync::{Arc, LazyLock, OnceLock};

use async_trait::async_trait;
use connectory_controls::shape::Mask;
use connectory_toolkit::{
    Credential, CredentialRefresher, CredentialResolver, ErrorCode, Origin, ToolError,
};

use super::refresh::RenewalFailure;
use super::{Grant, GrantId};
use crate::connection::{Amendments, Snapshot};
use crate::{Caller, Namespace};

/// For a connection whose auth kind is `none`.
static ANONYMOUS: LazyLock<Arc<Grant>> = LazyLock::new(Arc::default);

pub(crate) struct Access<'a> {
    namespace: &'a Namespace,
    caller: &'a Caller,
    snapshot: &'a Arc<Snapshot>,
    found: Arc<Grant>,
    /// A call renews its grant after a rejection at most once.
    renewed: OnceLock<Arc<Grant>>,
    /// A person approves a call as one account, so no later consent may stand in for its grant.
    is_gated: bool,
}

impl Namespace {
    /// Finds the grant, and renews it when that is due. The call waits only if its token would not do.
    pub(crate) async fn access<'a>(
        &'a self,
        caller: &'a Caller,
        snapshot: &'a Arc<Snapshot>,
    ) -> Result<Access<'a>, ToolError> {
        self.access_for(caller, snapshot, || Ok(())).await
    }

    /// As [`Self::access`], but neither a person nor a provider is troubled for a call that `check`
    /// refuses. A call with a ready grant pays nothing for this.
    pub(crate) async fn access_for<'a>(
        &'a self,
        caller: &'a Caller,
        snapshot: &'a Arc<Snapshot>,
        check: impl FnOnce() -> Result<(), ToolError>,
    ) -> Result<Access<'a>, ToolError> {
        let found = if snapshot.trust.needs_grant() {
            self.find_grant(&GrantId::new(snapshot, Some(caller))).await?
        } else {
            Some(ANONYMOUS.clone())
        };
        let found = match found {
            Some(grant) if !grant.is_due() => grant,
            Some(grant) if grant.outlasts_sending() => {
                self.renew_behind(caller, snapshot, &grant);
                grant
            }
            other => {
                check()?;
                Box::pin(self.renewed_ahead(caller, snapshot, other)).await?
            }
        };
        let renewed = OnceLock::new();
        Ok(Access { namespace: self, caller, snapshot, found, renewed, is_gated: false })
    }

    async fn renewed_ahead(
        &self,
        caller: &Caller,
        snapshot: &Arc<Snapshot>,
        grant: Option<Arc<Grant>>,
    ) -> Result<Arc<Grant>, ToolError> {
        let Some(grant) = grant else { return Err(self.consent_required(caller, snapshot).await) };
        match self.renew(caller, snapshot, &grant).await {
            Ok(renewed) => Ok(renewed),
            Err(RenewalFailure::Failed(_) | RenewalFailure::NotRenewable)
                if !grant.has_expired() =>
            {
                Ok(grant)
            }
            Err(failure) => Err(self.explain(caller, snapshot, failure).await),
        }
    }

    async fn explain(
        &self,
        caller: &Caller,
        snapshot: &Snapshot,
        failure: RenewalFailure,
    ) -> ToolError {
        match failure {
            RenewalFailure::Gone | RenewalFailure::NotRenewable => {
                self.consent_required(caller, snapshot).await
            }
            RenewalFailure::Failed(error) => error,
        }
    }
}

impl Access<'_> {
    pub(crate) fn gated(self, is_gated: bool) -> Self {
        Self { is_gated, ..self }
    }

    /// Tells this grant from one that is given later, perhaps for another account.
    pub(crate) fn granted_at(&self) -> i64 {
        self.found.created_at
    }

    /// Where this call's credential may go.
    pub(crate) fn origins(&self) -> &[Origin] {
        self.found.address.as_ref().map_or(&self.snapshot.origins, |address| &address.origin)
    }

    pub(crate) fn amendments(&self) -> Amendments<'_> {
        let address = self.found.address.as_ref().map(|address| address.base_url.as_str());
        Amendments { headers: &self.snapshot.headers, address }
    }

    /// Whether the connection now asks for a scope that it did not when this grant was given.
    fn lacks_scope(&self) -> bool {
        let mut needed = self.snapshot.provider.iter().flat_map(|it| &it.declared.scopes);
        self.found.scopes.as_ref().is_some_and(|held| needed.any(|scope| !held.contains(scope)))
    }

    /// The masks for every secret that this call can have sent.
    pub(crate) fn with_masks<T>(&self, hide: impl FnOnce(&[&Mask]) -> T) -> T {
        match self.renewed.get() {
            Some(renewed) => hide(&[&self.found.mask, &renewed.mask, &self.snapshot.mask]),
            None => hide(&[&self.found.mask, &self.snapshot.mask]),
        }
    }

    /// Says who can replace a credential that the service has turned down.
    pub(crate) async fn with_remedy(&self, mut error: ToolError) -> ToolError {
        if error.code == ErrorCode::Forbidden && self.lacks_scope() {
            let mut consent = self.namespace.consent_required(self.caller, self.snapshot).await;
            consent.message = format!(
                "{error} The grant lacks a scope that the connection now asks for. {consent}"
            );
            return consent;
        }
        if error.code != ErrorCode::Unauthorized || !self.snapshot.trust.needs_grant() {
            return error;
        }
        let consent = self.namespace.consent_required(self.caller, self.snapshot).await;
        match &consent.url {
            Some(url) => error.message += &format!(" To replace the credential, open {url}"),
            None => error.message += " A manager must replace the connection's credential.",
        }
        ToolError { url: consent.url, ..error }
    }

    fn credential(&self, grant: &Grant) -> Arc<Credential> {
        if self.snapshot.secrets.is_empty() {
            return grant.credential.clone();
        }
        Arc::new(Credential::clone(&grant.credential).with_all(&self.snapshot.secrets))
    }
}

#[async_trait]
impl CredentialResolver for Access<'_> {
    async fn resolve(&self) -> Result<Arc<Credential>, ToolError> {
        Ok(self.credential(self.renewed.get().unwrap_or(&self.found)))
    }

    fn user(&self) -> &str {
        self.caller.user()
    }
}

#[async_trait]
impl CredentialRefresher for Access<'_> {
    async fn refresh(&self, _: &Arc<Credential>) -> Result<Option<Arc<Credential>>, ToolError> {
        let Self { namespace, caller, snapshot, .. } = *self;

        if !snapshot.trust.kind.is_oauth() || self.renewed.get().is_some() {
            return Ok(None);
        }
        match namespace.renew(caller, snapshot, &self.found).await {
            Ok(renewed) if self.is_gated && renewed.created_at != self.granted_at() => {
                Err(ToolError::upstream(
                    "The grant was replaced after this call was approved, so the call was not \
                     sent again. Ask for it once more.",
                ))
            }
            Ok(renewed) => Ok(Some(self.credential(self.renewed.get_or_init(|| renewed)))),
            Err(failure) => Err(namespace.explain(caller, snapshot, failure).await),
        }
    }
}
