//! A service under one connection: the one URL that it is called at, and where the credential goes.

use std::collections::BTreeSet;
use std::sync::Arc;

use connectory_toolkit::{
    Action, ActionOptions, AuthKind, Binding, BoundConnector, ConnectorError, CredentialHeader,
    KeyPlace, OauthProvider, Origin, http_url,
};
use http::{HeaderName, Uri};
use indexmap::IndexSet;

use crate::Service;
use crate::action::GraphqlAction;

pub(crate) const NOT_A_URL: &str = "must be an http or https URL with no user name or fragment";

pub(crate) struct Endpoint {
    pub uri: Uri,
    pub credential: CredentialHeader,
}

pub(crate) struct Bound<'a> {
    service: &'a Service,
    endpoint: Arc<Endpoint>,
    oauth: Option<OauthProvider>,
}

impl<'a> Bound<'a> {
    pub(crate) fn new(service: &'a Service, binding: &Binding) -> Result<Self, ConnectorError> {
        if !binding.settings.is_empty() {
            return Err(ConnectorError::in_field("settings", "A GraphQL service has no settings."));
        }
        let key_header = key_header(service, binding)?;
        let credential =
            CredentialHeader::new(binding.scheme.kind, key_header).ok_or_else(|| {
                ConnectorError::in_field("auth.header", "Name the header that takes the API key.")
            })?;
        let endpoint = Arc::new(Endpoint { uri: address(service, binding)?, credential });
        Ok(Self { service, endpoint, oauth: binding.scheme.oauth.clone() })
    }
}

impl BoundConnector for Bound<'_> {
    fn origins(&self) -> BTreeSet<Origin> {
        Origin::of(&self.endpoint.uri.to_string()).into_iter().collect()
    }

    fn oauth(&self) -> Option<&OauthProvider> {
        self.oauth.as_ref()
    }

    fn scopes_for(&self, actions: &[&str]) -> Option<Vec<String>> {
        let operations = &self.service.source().operations;
        // A manager's own operation may need any of them.
        let are_known = actions.iter().all(|action| operations.contains_key(*action));
        let needed =
            operations.iter().filter(|(name, _)| !are_known || actions.contains(&name.as_str()));
        let scopes =
            self.oauth.as_ref()?.scopes.iter().chain(needed.flat_map(|(_, it)| &it.scopes));
        Some(IndexSet::<_>::from_iter(scopes.cloned()).into_iter().collect())
    }

    fn action(
        &self,
        name: &str,
        options: &ActionOptions,
    ) -> Result<Arc<dyn Action>, ConnectorError> {
        let operation = self.service.operation(name, options).map_err(ConnectorError::invalid)?;
        let selects_fields = self.service.takes_select(name, options);
        Ok(Arc::new(GraphqlAction::new(name, &operation, self.endpoint.clone(), selects_fields)))
    }
}

pub(crate) fn parse(typed: &str) -> Option<Uri> {
    http_url(typed.trim()).filter(|url| url.fragment().is_none())?.as_str().parse().ok()
}

fn address(service: &Service, binding: &Binding) -> Result<Uri, ConnectorError> {
    let problem = |message: &str| ConnectorError::in_field("base_url", message);
    if let Some(typed) = &binding.base_url {
        return parse(typed).ok_or_else(|| problem(&format!("It {NOT_A_URL}.")));
    }
    let own = service.source().endpoint.as_deref().and_then(parse);
    let own = own.ok_or_else(|| problem("Set `base_url` to the URL of the GraphQL endpoint."))?;
    if own.scheme_str() == Some("http") && binding.scheme.kind != AuthKind::None {
        return Err(problem(&format!(
            "Set `base_url`: `{own}` is plain HTTP, where a credential goes only if a manager \
             writes that URL."
        )));
    }
    Ok(own)
}

fn key_header(service: &Service, binding: &Binding) -> Result<Option<HeaderName>, ConnectorError> {
    let declared = service.source().auth.iter().find_map(|auth| auth.header.as_ref());
    let name = match &binding.api_key_place {
        Some(KeyPlace::Header(name)) => Some(name),
        Some(KeyPlace::Query(_)) => {
            let message = "A GraphQL service takes its key in a header. Name it in `auth.header`.";
            return Err(ConnectorError::in_field("auth.query", message));
        }
        None => declared,
    };
    Ok(name.and_then(|name| name.trim().parse().ok()))
}
