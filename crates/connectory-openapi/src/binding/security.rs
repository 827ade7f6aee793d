//! The ways to authenticate that Swagger and OpenAPI declare, and where each puts its secrets.

use std::borrow::Cow;

use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::{
    AuthKind, AuthScheme, ClientAuth, Credential, Field, OauthEndpoint, OauthProvider, prose,
};
use indexmap::IndexSet;
use serde_json::Value;

use crate::binding::settings;
use crate::call::expression::{Expression, Secret};
use crate::definition::operation::{EXCERPT, Operation};
use crate::definition::reference;
use crate::error::Obstacle;
use crate::plan::parameter::Place;

/// An [`AuthScheme`], with what only a request needs to know.
#[derive(Clone)]
pub(crate) struct Scheme {
    pub public: AuthScheme,
    pub placements: Vec<Placement>,
    /// Why this scheme's credential cannot be sent.
    pub obstacle: Option<Obstacle>,
    /// What an operation's own `security` may add: a further key, or a scheme that cannot be sent.
    pub others: Vec<Scheme>,
}

#[derive(Clone)]
pub(crate) struct Placement {
    pub place: Place,
    pub name: String,
    pub proof: Proof,
}

#[derive(Clone)]
pub(crate) enum Proof {
    Secret { name: String, prefix: String },
    Basic,
}

impl Placement {
    pub(crate) fn authorization(proof: Proof) -> Self {
        Self { place: Place::Header, name: "Authorization".to_owned(), proof }
    }

    pub(crate) fn bearer() -> Self {
        Self::authorization(Proof::secret(Credential::TOKEN, "Bearer "))
    }

    pub(crate) fn is_at(&self, place: Place, name: &str) -> bool {
        self.place == place && self.name.eq_ignore_ascii_case(name)
    }
}

impl Proof {
    pub(crate) fn secret(name: &str, prefix: &str) -> Self {
        Self::Secret { name: name.to_owned(), prefix: prefix.to_owned() }
    }
}

impl Scheme {
    /// An API key has no usual place, so that kind comes without one.
    pub(crate) fn plain(kind: AuthKind) -> Self {
        let placement = match kind {
            AuthKind::None | AuthKind::ApiKey => None,
            AuthKind::Basic => Some(Placement::authorization(Proof::Basic)),
            _ => Some(Placement::bearer()),
        };
        let placements = placement.into_iter().collect();
        Self { public: AuthScheme::plain(kind), placements, obstacle: None, others: Vec::new() }
    }

    pub(crate) fn named(name: &str, kind: AuthKind) -> Self {
        let mut scheme = Self::plain(kind);
        scheme.public.name = prose::printable(name);
        scheme
    }

    pub(crate) fn sends_token(&self) -> bool {
        self.public.kind == AuthKind::Bearer || self.public.kind.is_oauth()
    }

    /// The secret that `name` stands for under this scheme, if it stands for one.
    pub(crate) fn secret(&self, name: &str) -> Option<Secret> {
        let secrets = &self.public.secrets;
        if self.sends_token() && name.eq_ignore_ascii_case(Credential::TOKEN) {
            return Some(Secret::required(Credential::TOKEN));
        }
        let field = secrets.iter().find(|field| field.name.eq_ignore_ascii_case(name))?;
        Some(Secret {
            required: field.required,
            alone: secrets.len() == 1,
            ..Secret::required(&field.name)
        })
    }

    pub(crate) fn expression(&self, proof: &Proof) -> Expression {
        let secret = |name| self.secret(name).unwrap_or_else(|| Secret::required(name));
        match proof {
            Proof::Secret { name, prefix } => {
                Expression::Secret(Secret { prefix: prefix.clone(), ..secret(name) })
            }
            Proof::Basic => Expression::Basic {
                user: secret(Credential::USERNAME),
                password: secret(Credential::PASSWORD),
            },
        }
    }

    pub(crate) fn add_setting(&mut self, field: Field) {
        if settings::find(&self.public.settings, &field.name).is_none() {
            self.public.settings.push(field);
        }
    }

    /// This scheme, with the further keys that an operation's own `security` asks for.
    pub(crate) fn for_operation(&self, operation: &Value) -> Result<Cow<'_, Self>, Obstacle> {
        let others_in = |entry: &Value| -> Vec<_> {
            self.others.iter().filter(|other| entry.get(&other.public.name).is_some()).collect()
        };
        let entries = operation.list("security").iter().map(|entry| (entry, others_in(entry)));
        let best = entries.min_by_key(|(entry, others)| {
            let is_ours =
                entry.get(&self.public.name).is_some() || names_in(entry).next().is_none();
            (others.iter().any(|other| other.obstacle.is_some()), !is_ours, others.len())
        });
        let others = best.map(|(_, others)| others).unwrap_or_default();
        if let Some(obstacle) = [self].iter().chain(&others).find_map(|it| it.obstacle.clone()) {
            return Err(obstacle);
        }
        let mut scheme = Cow::Borrowed(self);
        others.into_iter().for_each(|other| scheme.to_mut().require_too(other));
        Ok(scheme)
    }

    /// Lets a connection hold another scheme's key, which only some operations want.
    fn allow_too(&mut self, other: &Self) {
        if self.secret(&other.public.name).is_none() {
            self.public.secrets.extend(other.keys().map(|key| Field { required: false, ..key }));
            self.others.push(other.clone());
        }
    }

    /// Its secrets, as they are named beside another scheme's.
    fn keys(&self) -> impl Iterator<Item = Field> {
        let name = &self.public.name;
        self.public.secrets.iter().map(|field| Field {
            name: name.clone(),
            title: name.clone(),
            ..field.clone()
        })
    }

    /// Adds another scheme's key to this one, for a service that wants both at once.
    fn require_too(&mut self, other: &Self) {
        let name = &other.public.name;
        self.public.secrets.retain(|field| field.required || field.name != *name);
        self.public.secrets.extend(other.keys());
        for placement in &other.placements {
            let Proof::Secret { prefix, .. } = &placement.proof else { continue };
            self.placements
                .push(Placement { proof: Proof::secret(name, prefix), ..placement.clone() });
        }
    }
}

/// The `security` entries of a definition, each naming schemes that go together.
pub(crate) struct Requirements {
    /// The definition's own, or else its operations'.
    pub general: Vec<Value>,
    pub of_operations: Vec<Value>,
}

impl Requirements {
    pub(crate) fn of(root: &Value, operations: &[Operation]) -> Self {
        let own = operations.iter().flat_map(|o| o.declared(root).operation.list("security"));
        // Scopes differ from one operation to the next, and play no part here.
        let unscoped =
            |entry| names_in(entry).map(|name| (name, Value::Array(Vec::new()))).collect();
        let entries = root.field(EXCERPT).list("security").iter().chain(own).map(unscoped);
        let of_operations = Vec::from_iter(entries.collect::<IndexSet<Value>>());
        let general = match root.list("security") {
            [] => of_operations.clone(),
            entries => entries.to_vec(),
        };
        Self { general, of_operations }
    }
}

fn names_in(entry: &Value) -> impl Iterator<Item = &String> {
    entry.as_object().into_iter().flat_map(|entry| entry.keys())
}

/// Each scheme that a definition declares, on its own, preferred first.
pub(crate) fn declared(root: &Value, requirements: &[Value]) -> Vec<Scheme> {
    let mut declarations: Vec<_> = (root.entries("securityDefinitions"))
        .chain(root.field("components").entries("securitySchemes"))
        .filter_map(|(name, value)| Some((name, reference::resolve(root, value).ok()?)))
        .collect();
    declarations.sort_by_key(|(name, _)| {
        requirements.iter().position(|entry| entry.get(name).is_some()).unwrap_or(usize::MAX)
    });
    let mut schemes: Vec<_> =
        declarations.into_iter().flat_map(|(name, value)| schemes_of(name, value)).collect();
    // Of several places for a key, a header stays out of logs, and `Authorization` is the usual one.
    let is_key = |scheme: &Scheme| scheme.public.kind == AuthKind::ApiKey;
    let mut keys: Vec<_> = schemes.iter().filter(|scheme| is_key(scheme)).cloned().collect();
    keys.sort_by_key(|key| {
        let is_usual = key.placements.iter().any(|p| p.is_at(Place::Header, "authorization"));
        (is_modifier(key), !is_usual, key.placements.iter().any(|p| p.place != Place::Header))
    });
    for (scheme, key) in schemes.iter_mut().filter(|scheme| is_key(scheme)).zip(keys) {
        *scheme = key;
    }
    schemes.sort_by_key(|scheme| scheme.obstacle.is_some());
    schemes
}

/// The choices that a manager has: schemes that are required together become one.
pub(crate) fn choices(declared: &[Scheme], requirements: &Requirements) -> Vec<Scheme> {
    let is_key = |scheme: &Scheme| scheme.public.kind == AuthKind::ApiKey;
    let named = |name: &String| declared.iter().find(|other| other.public.name == *name);
    let mut choices = Vec::new();
    for scheme in declared.iter().filter(|scheme| declared.len() == 1 || !is_modifier(scheme)) {
        let has_it = |entry: &&Value| entry.get(&scheme.public.name).is_some();
        let entry = requirements.general.iter().filter(has_it).min_by_key(|e| names_in(e).count());
        let together: Vec<_> = entry.into_iter().flat_map(names_in).filter_map(named).collect();
        let leader = together.iter().find(|other| !is_key(other)).or(together.first());
        if is_key(scheme) && leader.is_some_and(|leader| leader.public.name != scheme.public.name) {
            continue;
        }
        let mut choice = scheme.clone();
        let is_further = |other: &&Scheme| is_key(other) && other.public.name != scheme.public.name;
        together.into_iter().filter(is_further).for_each(|other| choice.require_too(other));
        let sometimes = requirements.of_operations.iter().filter(has_it).flat_map(names_in);
        sometimes.filter_map(named).filter(is_further).for_each(|other| choice.allow_too(other));
        choice.others.extend(declared.iter().filter(|other| other.obstacle.is_some()).cloned());
        choices.push(choice);
    }
    if choices.iter().any(|scheme| scheme.obstacle.is_none()) {
        choices.retain(|scheme| scheme.obstacle.is_none());
    }
    if choices.is_empty() { vec![Scheme::plain(AuthKind::None)] } else { choices }
}

/// Declared as a key, but it only qualifies one: a user to act as, or a one-time code.
fn is_modifier(scheme: &Scheme) -> bool {
    let mut words = scheme.placements.iter().flat_map(|placement| placement.name.split(['-', '_']));
    words.any(|word| ["sudo", "otp", "totp"].iter().any(|known| word.eq_ignore_ascii_case(known)))
}

fn schemes_of(name: &str, declaration: &Value) -> Vec<Scheme> {
    let kind = declaration.text("type").unwrap_or_default().to_ascii_lowercase();
    let word = declaration.text("scheme").filter(|_| kind == "http").map(str::to_ascii_lowercase);
    let mut scheme = match word.as_deref().unwrap_or(&kind) {
        "oauth2" => return flows(name, declaration),
        "openidconnect" => Scheme::named(name, AuthKind::Oauth2),
        "basic" => Scheme::named(name, AuthKind::Basic),
        "bearer" => Scheme::named(name, AuthKind::Bearer),
        // Declared as a key in `Authorization`, but each request must be signed.
        "apikey" if declaration.says("x-amazon-apigateway-authtype", "awsSigv4") => Scheme {
            obstacle: Some(Obstacle::new("AWS's Signature Version 4 is not supported")),
            ..Scheme::named(name, AuthKind::None)
        },
        "apikey" => api_key(name, declaration),
        other => Scheme {
            obstacle: Some(Obstacle::new(format!("`{other}` authentication is not supported"))),
            ..Scheme::named(name, AuthKind::None)
        },
    };
    if let Some(secret) = scheme.public.secrets.first_mut() {
        secret.help = prose::description(
            declaration.text("description").unwrap_or_default(),
            prose::HELP_BYTES,
        );
    }
    vec![scheme]
}

fn api_key(name: &str, declaration: &Value) -> Scheme {
    let mut scheme = Scheme::named(name, AuthKind::ApiKey);
    let place = declaration.text("in").and_then(Place::named).filter(|place| *place != Place::Path);
    let prefix = declaration.field("x-prefix").as_str().unwrap_or_default();
    match place.zip(declaration.text("name")) {
        Some((place, name)) => scheme.placements.push(Placement {
            place,
            name: name.to_owned(),
            proof: Proof::secret(Credential::API_KEY, prefix),
        }),
        None => scheme.obstacle = Some(unplaced(name)),
    }
    scheme
}

pub(crate) fn unplaced(secret: &str) -> Obstacle {
    Obstacle::new(format!("the connector does not say where the secret `{secret}` goes"))
}

fn flows(name: &str, declaration: &Value) -> Vec<Scheme> {
    let swagger = declaration.text("flow").map(|flow| (flow, declaration));
    let mut schemes = Vec::new();
    for (flow, urls) in declaration.entries("flows").chain(swagger) {
        let kind = match flow.to_ascii_lowercase().as_str() {
            "authorizationcode" | "accesscode" => AuthKind::Oauth2,
            "clientcredentials" | "application" => AuthKind::ClientCredentials,
            _ => continue,
        };
        let endpoint = |key| urls.text(key).map(prose::printable).map(OauthEndpoint::standard);
        let is_basic = declaration.says("x-client-auth", "basic");
        let mut scheme = Scheme::named(name, kind);
        scheme.public.oauth = Some(OauthProvider {
            authorize: endpoint("authorizationUrl").unwrap_or_default(),
            token: endpoint("tokenUrl").unwrap_or_default(),
            refresh: endpoint("refreshUrl").unwrap_or_default(),
            scopes: declaration.texts("x-default-scopes").map(prose::printable).collect(),
            scope_separator: declaration.text("x-scope-separator").map(prose::printable),
            client_auth: if is_basic { ClientAuth::Basic } else { ClientAuth::Body },
            parameters: Vec::new(),
            refuses_pkce: declaration["x-pkce"] == false,
            revocation_url: declaration.text("x-revocation-url").map(prose::printable),
            // One that cannot be read names no host, and is refused as that.
            grant_address: (declaration.get("x-grant-address"))
                .map(|address| serde_json::from_value(address.clone()).unwrap_or_default()),
        });
        schemes.push(scheme);
    }
    schemes.sort_by_key(|scheme| scheme.public.kind);
    // The implicit and password flows are not run, but their tokens are bearer tokens.
    if schemes.is_empty() { vec![Scheme::named(name, AuthKind::Bearer)] } else { schemes }
}
