//! From what a document says about authentication, and what its connector declares, to one scheme.

use connectory_toolkit::{AuthKind, AuthScheme, Connector, Credential, Field, unknown};
use connectory_toolkit::{Binding, KeyPlace};

use super::ConnectionDocument;
use crate::oauth_client::permitted_origins;
use crate::{Error, Result};

pub(crate) const CLIENT_ID: &str = "client_id";
pub(crate) const CLIENT_SECRET: &str = "client_secret";

/// Writes the chosen kind into the document, so that it never has to be guessed again.
pub(super) fn settle(
    connector: &dyn Connector,
    document: &mut ConnectionDocument,
    previous: Option<&ConnectionDocument>,
) -> Result<()> {
    let declared = connector.auth();
    let auth = &document.auth;
    if auth.kind.is_none() && auth.scheme.is_none() {
        let is_silent = document.secrets.is_empty() && auth.client_id.is_none();
        (document.auth.kind, document.auth.scheme) = match previous {
            // Otherwise an update that only leaves the secrets out could change the kind.
            Some(previous) if is_silent => (previous.auth.kind, previous.auth.scheme.clone()),
            _ => (Some(implied_kind(&declared, document)), None),
        };
    }
    let scheme = scheme(&declared, document)?;
    let is_one_of_several = declared.iter().filter(|it| it.kind == scheme.kind).count() > 1;
    document.auth.kind = Some(scheme.kind);
    document.auth.scheme = is_one_of_several.then_some(scheme.name);
    check_fields_apply(document)
}

pub(crate) fn binding(connector: &dyn Connector, document: &ConnectionDocument) -> Result<Binding> {
    let api_key_place = match (document.auth.header.clone(), document.auth.query.clone()) {
        (Some(_), Some(_)) => return Err(Error::in_field("auth", "Give `header` or `query`.")),
        (header, query) => header.map(KeyPlace::Header).or(query.map(KeyPlace::Query)),
    };
    let settings = document.settings.iter().map(|(name, value)| (name.clone(), value.0.clone()));
    let mut scheme = scheme(&connector.auth(), document)?;
    let mut base_url = document.base_url.clone();
    if let Some(provider) = &mut scheme.oauth {
        provider.grant_address.take_if(|_| base_url.is_some());
        // Actions are compiled against the first pattern, which each grant's address then replaces.
        if let Some(address) = &provider.grant_address {
            base_url = permitted_origins(address)?.first().map(ToString::to_string);
        }
    }
    Ok(Binding { base_url, settings: settings.collect(), scheme, api_key_place })
}

/// What a person types to make a grant. OAuth's authorization code needs nothing typed.
pub(super) fn grant_fields(scheme: &AuthScheme, document: &ConnectionDocument) -> Vec<Field> {
    match scheme.kind {
        AuthKind::Oauth2 => Vec::new(),
        AuthKind::ClientCredentials => {
            let default = document.auth.client_id.as_ref().map(|id| id.0.clone());
            let id = Field { default, ..Field::required(CLIENT_ID, "Client id") };
            vec![id, Field::required(CLIENT_SECRET, "Client secret")]
        }
        _ => scheme.secrets.clone(),
    }
}

fn scheme(declared: &[AuthScheme], document: &ConnectionDocument) -> Result<AuthScheme> {
    let auth = &document.auth;
    let candidates = || declared.iter().filter(|it| auth.kind.is_none_or(|kind| it.kind == kind));
    if let Some(name) = &auth.scheme {
        let found = candidates().find(|scheme| scheme.name == *name).cloned();
        let names = candidates().map(|scheme| &scheme.name);
        return found.ok_or_else(|| Error::in_field("auth.scheme", unknown("scheme", name, names)));
    }
    let found = candidates().find(|scheme| takes_secrets(scheme, document)).or(candidates().next());
    Ok(found.cloned().unwrap_or_else(|| {
        let settings = declared.first().map(|first| first.settings.clone()).unwrap_or_default();
        AuthScheme { settings, ..AuthScheme::plain(document.auth_kind()) }
    }))
}

fn implied_kind(declared: &[AuthScheme], document: &ConnectionDocument) -> AuthKind {
    let auth = &document.auth;
    let is_oauth = auth.client_id.is_some() || auth.token_url.is_some();
    let fits = |scheme: &AuthScheme| {
        (!is_oauth || scheme.kind.is_oauth()) && takes_secrets(scheme, document)
    };
    let plain = AuthKind::ALL.map(AuthScheme::plain);
    let found = declared.iter().chain(&plain).find(|scheme| fits(scheme)).or(declared.first());
    found.map_or(AuthKind::None, |scheme| scheme.kind)
}

fn takes_secrets(scheme: &AuthScheme, document: &ConnectionDocument) -> bool {
    document.secrets.keys().all(|name| field_for(&scheme.secrets, scheme.kind, name).is_some())
}

/// A connector's only API key answers to `api_key` as well as to its own name.
pub(crate) fn field_for<'a>(fields: &'a [Field], kind: AuthKind, name: &str) -> Option<&'a Field> {
    match fields {
        [only] if kind == AuthKind::ApiKey && name == Credential::API_KEY => Some(only),
        _ => fields.iter().find(|field| field.name == name),
    }
}

/// A field that would be ignored is more likely a mistake than a wish.
fn check_fields_apply(document: &ConnectionDocument) -> Result<()> {
    let (auth, kind) = (&document.auth, document.auth_kind());
    let fields = [
        ("header", auth.header.is_some(), kind == AuthKind::ApiKey),
        ("query", auth.query.is_some(), kind == AuthKind::ApiKey),
        ("per_user", auth.per_user == Some(true), kind != AuthKind::None),
        (CLIENT_ID, auth.client_id.is_some(), kind.is_oauth()),
        (CLIENT_SECRET, auth.client_secret.is_some(), kind.is_oauth()),
        ("client_auth", auth.client_auth.is_some(), kind.is_oauth()),
        ("authorize_url", auth.authorize_url.is_some(), kind.is_oauth()),
        ("token_url", auth.token_url.is_some(), kind.is_oauth()),
        ("revocation_url", auth.revocation_url.is_some(), kind.is_oauth()),
        ("pkce", auth.pkce.is_some(), kind == AuthKind::Oauth2),
        ("issuer", auth.issuer.is_some(), kind.is_oauth()),
        ("scopes", auth.scopes.is_some(), kind.is_oauth()),
        ("parameters", !auth.parameters.is_empty(), kind.is_oauth()),
    ];
    if let Some((name, ..)) = fields.iter().find(|(_, given, applies)| *given && !applies) {
        let message = format!("This does not apply to the auth kind `{kind}`.");
        return Err(Error::in_field(format!("auth.{name}"), message));
    }
    // What an environment variable gives when it is set to nothing.
    if auth.client_id.as_ref().is_some_and(|id| id.0.trim().is_empty()) {
        return Err(Error::in_field("auth.client_id", "This is empty."));
    }
    if auth.client_secret.as_ref().is_some_and(|secret| secret.expose().is_empty()) {
        return Err(Error::in_field("auth.client_secret", "This is empty."));
    }
    if auth.parameters.keys().any(|name| name.eq_ignore_ascii_case("scope")) {
        let message = "Use `auth.scopes`, which people are shown when they consent.";
        return Err(Error::in_field("auth.parameters.scope", message));
    }
    if auth.client_secret.is_some() && auth.client_id.is_none() {
        return Err(Error::in_field("auth.client_id", "A client secret needs its client id."));
    }
    Ok(())
}
