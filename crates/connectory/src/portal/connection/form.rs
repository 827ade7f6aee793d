//! A connection's form, made from what its connector declares, and the way back to its document.

use connectory_namespace::document::Text;
use connectory_namespace::{AuthDocument, ConnectionDocument, ConnectorDetail, OauthApp, Result};
use connectory_toolkit::{AuthKind, AuthScheme, Capabilities, Credential};

use super::headers;
use crate::portal::fields::{Field, Fields};
use crate::portal::params::{Params, filled, names};
use crate::portal::words::auth_title;

/// A way to authenticate.
#[derive(Clone)]
pub(super) struct Way {
    pub(super) key: String,
    pub(super) title: String,
    pub(super) scheme: AuthScheme,
    /// Definitions often declare too little, so the plain kinds are offered as well.
    pub(super) is_declared: bool,
}

/// Never empty. The connector's preferred way comes first.
pub(super) fn ways(connector: &ConnectorDetail) -> Vec<Way> {
    let declared = &connector.schemes;
    let how_many = |kind| declared.iter().filter(|scheme| scheme.kind == kind).count();
    let way = |scheme: AuthScheme| {
        let (kind, name) = (scheme.kind, &scheme.name);
        let (key, title) = match how_many(kind) {
            0 | 1 => (kind.to_string(), auth_title(kind).to_owned()),
            _ => (format!("{kind}.{name}"), format!("{}: {name}", auth_title(kind))),
        };
        Way { key, title, is_declared: how_many(kind) > 0, scheme }
    };
    let settings = declared.first().map(|first| first.settings.clone()).unwrap_or_default();
    let others = AuthKind::ALL.into_iter().filter(|kind| how_many(*kind) == 0);
    let others =
        others.map(|kind| AuthScheme { settings: settings.clone(), ..AuthScheme::plain(kind) });
    declared.iter().cloned().chain(others).map(way).collect()
}

impl Way {
    pub(super) fn is_that_of(&self, document: &ConnectionDocument) -> bool {
        let AuthDocument { kind, scheme, .. } = &document.auth;
        *kind == Some(self.scheme.kind) && scheme.as_ref().is_none_or(|it| *it == self.scheme.name)
    }

    /// What a document says of another way would be refused under this one.
    pub(super) fn adopt(&self, document: &mut ConnectionDocument) {
        if !self.is_that_of(document) {
            let scheme = self.is_declared.then(|| self.scheme.name.clone());
            let scheme = scheme.filter(|_| self.key != self.scheme.kind.as_str());
            document.auth =
                std::mem::take(&mut document.auth).switched_to(self.scheme.kind, scheme);
            document
                .settings
                .retain(|name, _| self.scheme.settings.iter().any(|it| it.name == *name));
        }
    }

    pub(super) fn has_redirect(&self) -> bool {
        self.scheme.kind == AuthKind::Oauth2
    }
}

pub(super) fn fields(
    connector: &ConnectorDetail,
    app: Option<&OauthApp>,
    way: &Way,
    document: &ConnectionDocument,
    keeps_secrets: bool,
) -> Fields {
    let mut fields = Fields::default();
    let usual =
        app.and_then(|app| app.base_url.as_deref()).or(connector.summary.base_url.as_deref());
    let address = Field::text("base_url", "Base URL").value(document.base_url.as_ref());
    let capabilities = &connector.summary.capabilities;
    fields.add(match (usual, &capabilities.address) {
        (_, Some(prompt)) => Field::text("base_url", &prompt.title)
            .value(document.base_url.as_ref())
            .placeholder(&prompt.example)
            .required(true)
            .group("service"),
        // Settings, where a connector has any, usually make up its address.
        (None, _) if way.scheme.settings.is_empty() => address
            .placeholder("https://example.com/api/v1")
            .help("Where the service's API is. Credentials go only to this host.")
            .required(true)
            .group("service"),
        _ => address
            .placeholder(usual.unwrap_or_default())
            .help("Replaces the connector's own. Credentials go only to this host.")
            .group(if document.base_url.is_some() { "service" } else { "more" }),
    });
    for setting in &way.scheme.settings {
        let (name, default) = (format!("settings.{}", setting.name), setting.default.as_deref());
        let value = document.settings.get(&setting.name);
        let field = if setting.allowed.is_empty() {
            Field::text(&name, &setting.title).placeholder(default.unwrap_or_default())
        } else {
            let blank = default.map_or("Choose…".to_owned(), |it| format!("Default ({it})"));
            let allowed = setting.allowed.iter().map(|it| (it.clone(), it.clone()));
            Field::choice(
                &name,
                &setting.title,
                [(String::new(), blank)].into_iter().chain(allowed),
            )
        };
        let is_lent = app.is_some_and(|app| app.settings.contains_key(&setting.name));
        let is_required = setting.required && default.is_none() && !is_lent;
        fields.add(field.value(value).help(&setting.help).required(is_required).group("service"));
    }
    let kept = match (keeps_secrets, way.scheme.secrets.len()) {
        (false, _) => "",
        (_, 0 | 1) => "Leave empty to keep what is stored, if the host stays",
        _ => "Leave all empty to keep what is stored, or type all again",
    };
    add_credential(&mut fields, capabilities, way, document, kept);
    add_provider(&mut fields, capabilities, way, document, app);
    if capabilities.address.as_ref().is_none_or(|prompt| prompt.example.starts_with("http")) {
        headers::add_fields(&mut fields, document);
    }

    let description =
        Field::lines("description", "Description").value(document.description.as_ref());
    let limit = Field::text("max_reply_bytes", "Largest reply").value(document.max_reply_bytes);
    for field in [
        description.help("Told to agents when they connect."),
        limit.placeholder("65536").help("In bytes. A longer reply is cut, and says so."),
        Field::check("keep_replies", "Keep large replies and files", document.keep_replies)
            .help("For an hour, so that agents can read the rest and pass files between tools."),
        Field::check("second_person", "Require a second person", document.second_person)
            .help("Nobody may approve their own agent's calls."),
        Field::check("disabled", "Disable this connection", document.disabled)
            .help("Stops every call, and keeps the grants."),
    ] {
        fields.add(field.group("more"));
    }
    fields
}

fn add_credential(
    fields: &mut Fields,
    capabilities: &Capabilities,
    way: &Way,
    document: &ConnectionDocument,
    kept: &str,
) {
    let (kind, auth) = (way.scheme.kind, &document.auth);
    if kind == AuthKind::None {
        return;
    }
    let holders = [("own", "Each user's own"), ("shared", "One that the whole project shares")];
    let holder = Field::choice("auth.per_user", "Whose credential", holders)
        .value(Some(if document.is_per_user() { "own" } else { "shared" }))
        .help("With their own, each user consents once, and their agents act as them.");
    fields.add(holder.group("credential"));
    if kind == AuthKind::ApiKey {
        let is_placed = way.is_declared && !capabilities.discovers;
        let group = if is_placed { "more" } else { "credential" };
        let header = Field::text("auth.header", "Header for the API key").placeholder("X-API-Key");
        let query = Field::text("auth.query", "Or its query parameter");
        fields.add(header.value(auth.header.as_ref()).group(group));
        fields.add(query.value(auth.query.as_ref()).group(group));
    }
    // These belong to the connection under OAuth, and otherwise to a shared grant.
    let group = if kind.is_oauth() { "credential" } else { "shared" };
    if kind.is_oauth() {
        let secret = Field::secret("auth.client_secret", "Client secret").placeholder(kept);
        let id = Field::text("auth.client_id", "Client ID").value(auth.client_id.as_ref());
        fields.add(id.group("client"));
        fields.add(secret.group(if kind == AuthKind::Oauth2 { "client" } else { "shared" }));
    }
    for secret in &way.scheme.secrets {
        let name = format!("secrets.{}", secret.name);
        let field = match secret.name.as_str() {
            Credential::USERNAME => Field::text(&name, &secret.title),
            _ => Field::secret(&name, &secret.title),
        };
        fields.add(field.help(&secret.help).placeholder(kept).group(group));
    }
}

fn add_provider(
    fields: &mut Fields,
    capabilities: &Capabilities,
    way: &Way,
    document: &ConnectionDocument,
    app: Option<&OauthApp>,
) {
    let (Some(provider), auth) = (&way.scheme.oauth, &document.auth) else { return };
    let mut add_url = |name, label, value: Option<&String>, usual: Option<&String>| {
        let field = Field::text(name, label).value(value);
        let is_known = usual.is_some() || capabilities.discovers;
        let field = field.placeholder(usual.map_or("", String::as_str));
        fields.add(field.group(if is_known { "more" } else { "provider" }));
    };
    if way.has_redirect() {
        let usual =
            app.and_then(|it| it.authorize_url.as_ref()).or(provider.authorize.url.as_ref());
        add_url("auth.authorize_url", "Authorize URL", auth.authorize_url.as_ref(), usual);
    }
    let usual = app.and_then(|it| it.token_url.as_ref()).or(provider.token.url.as_ref());
    add_url("auth.token_url", "Token URL", auth.token_url.as_ref(), usual);
    if way.has_redirect() {
        let issuer = Field::text("auth.issuer", "Issuer").value(auth.issuer.as_ref());
        let help = "The name that the provider gives itself, if that is not its own address.";
        fields.add(issuer.help(help).group("more"));
    }
    let scopes = Field::text("auth.scopes", "Scopes").placeholder(&provider.scopes.join(" "));
    let scopes = scopes.value(auth.scopes.as_ref().map(|scopes| scopes.join(" ")));
    fields.add(
        scopes.help("Set apart by spaces. Ask for no more than the tools need.").group("more"),
    );
}

pub(super) fn apply(
    fields: &Fields,
    form: &Params,
    way: &Way,
    document: &mut ConnectionDocument,
) -> Result<()> {
    let changed = |name: &str| fields.changed(form, name);
    let auth = &mut document.auth;
    for (name, value) in [
        ("base_url", &mut document.base_url),
        ("description", &mut document.description),
        ("auth.header", &mut auth.header),
        ("auth.query", &mut auth.query),
        ("auth.authorize_url", &mut auth.authorize_url),
        ("auth.token_url", &mut auth.token_url),
        ("auth.issuer", &mut auth.issuer),
    ] {
        if let Some(text) = changed(name) {
            *value = filled(text);
        }
    }
    if let Some(id) = changed("auth.client_id") {
        auth.client_id = filled(id).map(Text);
    }
    if let Some(scopes) = changed("auth.scopes") {
        auth.scopes = Some(names(scopes)).filter(|scopes| !scopes.is_empty());
    }
    if let Some(holder) = changed("auth.per_user") {
        auth.per_user = Some(holder == "own");
    }
    for setting in &way.scheme.settings {
        match changed(&format!("settings.{}", setting.name)).map(filled) {
            Some(Some(text)) => drop(document.settings.insert(setting.name.clone(), Text(text))),
            Some(None) => drop(document.settings.remove(&setting.name)),
            None => {}
        }
    }
    headers::apply(fields, form, document)?;
    document.trust_hints = form.has("trust_hints");
    document.max_reply_bytes = form.number("max_reply_bytes")?;
    document.keep_replies = form.has("keep_replies");
    (document.second_person, document.disabled) = (form.has("second_person"), form.has("disabled"));

    // The page hides a shared grant's fields once each user is to bring their own.
    let is_shared = !document.is_per_user();
    if is_shared || way.has_redirect() {
        document.auth.client_secret = changed("auth.client_secret").map(|it| it.to_owned().into());
    }
    for secret in way.scheme.secrets.iter().filter(|_| is_shared || way.scheme.kind.is_oauth()) {
        if let Some(typed) = changed(&format!("secrets.{}", secret.name)) {
            document.secrets.insert(secret.name.clone(), typed.to_owned().into());
        }
    }
    Ok(())
}
