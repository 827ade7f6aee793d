//! Power Platform's connection parameters, which outrank the definition's own security schemes.

use connectory_toolkit::lenient::{Lenient, plain};
use connectory_toolkit::{AuthKind, Credential, Field, prose};
use serde_json::Value;

use crate::binding::security::{self, Placement, Proof, Scheme};
use crate::binding::server::Server;
use crate::binding::settings;
use crate::definition::names;
use crate::plan::parameter::Place;
use crate::plan::template;
use crate::power_platform::identity_provider;
use crate::power_platform::policy::{Policy, Rule};

/// What a set of connection parameters is read against.
pub(crate) struct Context<'a> {
    /// The definition's own schemes, each on its own.
    pub declared: &'a [Scheme],
    /// What the definition would offer if there were no properties.
    pub choices: &'a [Scheme],
    pub policies: &'a [Policy],
}

/// One scheme for each set of parameters.
pub(crate) fn schemes(properties: &Value, context: &Context<'_>) -> Vec<Scheme> {
    let mut sets: Vec<_> = (properties.field("connectionParameterSets").list("values").iter())
        .map(|set| (set.text("name"), set.field("parameters")))
        .collect();
    if sets.is_empty() {
        sets.push((None, properties.field("connectionParameters")));
    }
    let mut schemes: Vec<_> =
        sets.iter().flat_map(|(name, parameters)| context.schemes(*name, parameters)).collect();
    let is_declared = |name: &str| sets.iter().any(|(_, set)| set.present(name).is_some());
    for policy in context.policies {
        let in_url = !matches!(policy.rule, Rule::Set { .. });
        for (name, default) in template::settings(policy.template()) {
            let default = default.filter(|default| !default.is_empty()).map(prose::printable);
            for scheme in schemes.iter_mut().filter(|scheme| scheme.secret(name).is_none()) {
                let mut fields = scheme.public.settings.iter_mut();
                if let Some(field) = fields.find(|field| field.name.eq_ignore_ascii_case(name)) {
                    field.default = field.default.take().or(default.clone());
                    field.required &= field.default.is_none();
                } else if in_url || !is_declared(name) {
                    let name = prose::printable(name);
                    let field = Field::required(&name, &name);
                    let required = in_url && default.is_none();
                    scheme.add_setting(Field { required, default: default.clone(), ..field });
                }
            }
        }
    }
    schemes.sort_by_key(|scheme| scheme.obstacle.is_some());
    schemes
}

impl Context<'_> {
    fn schemes(&self, name: Option<&str>, parameters: &Value) -> Vec<Scheme> {
        let (mut settings, mut secrets, mut oauth) = (Vec::new(), Vec::new(), None);
        for (name, parameter) in parameters.as_object().into_iter().flatten() {
            if parameter.says("type", "oauthSetting") {
                oauth = Some(parameter.field("oAuthSettings"));
            } else if self.is_secret(name, parameter, parameters) {
                secrets.extend(self.secret(name, parameter));
            } else if !parameter.says("type", "gatewaySetting") {
                settings.push(field(name, parameter));
            }
        }
        if oauth.is_none() && secrets.is_empty() {
            return self.without_secrets(&settings);
        }
        let has = |name| secrets.iter().any(|field| field.name == name);
        let is_login = has(Credential::USERNAME)
            && (has(Credential::PASSWORD) || self.declares(AuthKind::Basic));
        let kinds = match oauth {
            Some(oauth) => identity_provider::kinds(oauth, parameters),
            None if is_login => vec![AuthKind::Basic],
            None => vec![AuthKind::ApiKey],
        };
        let scheme = |kind: AuthKind| {
            let mut scheme = Scheme::named(name.unwrap_or(kind.as_str()), kind);
            (scheme.public.settings, scheme.public.secrets) = (settings.clone(), secrets.clone());
            if let Some(oauth) = oauth {
                identity_provider::describe(&mut scheme, oauth, self.declared);
            }
            self.place_secrets(&mut scheme);
            scheme
        };
        kinds.into_iter().map(scheme).collect()
    }

    fn place_secrets(&self, scheme: &mut Scheme) {
        let kind = scheme.public.kind;
        let travels_by_policy =
            self.reads(Credential::USERNAME) || self.reads(Credential::PASSWORD);
        if kind == AuthKind::Basic && travels_by_policy && !self.declares(kind) {
            scheme.placements.clear();
        }
        self.place_keys(scheme);
    }

    /// The properties ask for no secret, so the definition's schemes stand, unless a policy
    /// already fills their place.
    fn without_secrets(&self, settings: &[Field]) -> Vec<Scheme> {
        let is_filled = |placement: &Placement| {
            self.policies.iter().any(|policy| {
                matches!(&policy.rule, Rule::Set { place, name, value, .. }
                    if placement.is_at(*place, name) && template::settings(value).next().is_some())
            })
        };
        let mut schemes = self.choices.to_vec();
        if schemes.iter().any(|scheme| scheme.placements.iter().any(is_filled)) {
            schemes = vec![Scheme::plain(AuthKind::None)];
        }
        for scheme in &mut schemes {
            scheme.public.settings = settings.to_vec();
        }
        schemes
    }

    /// Gives each key one of the definition's places: the one of its name, or else the best left.
    fn place_keys(&self, scheme: &mut Scheme) {
        let mut places: Vec<_> = (self.declared.iter())
            .filter(|declared| declared.public.kind == AuthKind::ApiKey)
            .filter_map(|declared| Some((&declared.public.name, declared.placements.first()?)))
            .filter(|(_, at)| !scheme.placements.iter().any(|p| p.is_at(at.place, &at.name)))
            .collect();
        let (kind, alone) = (scheme.public.kind, scheme.public.secrets.len() == 1);
        let mut is_sent = !scheme.placements.is_empty();
        scheme.public.secrets.sort_by_key(|field| field.name != Credential::API_KEY);
        for field in &mut scheme.public.secrets {
            let is_login = [Credential::USERNAME, Credential::PASSWORD].contains(&&*field.name);
            let is_read = self.reads(&field.name);
            is_sent |= is_read;
            if (is_login && kind == AuthKind::Basic)
                || (kind.is_oauth() && settings::without_token(&field.name).is_some())
                || (is_read
                    && field.name != Credential::API_KEY
                    && !(alone && self.reads_place(&places)))
            {
                continue;
            }
            let name = names::folded(&field.name);
            let is_namesake = |(label, at): &(&String, &Placement)| {
                names::folded(label) == name || names::folded(&at.name) == name
            };
            if places.is_empty() {
                field.required &= is_read || !is_sent;
                continue;
            }
            let (_, at) = places.remove(places.iter().position(is_namesake).unwrap_or(0));
            let Proof::Secret { prefix, .. } = &at.proof else { continue };
            scheme
                .placements
                .push(Placement { proof: Proof::secret(&field.name, prefix), ..at.clone() });
            field.required = true;
            is_sent = true;
        }
        if !is_sent {
            scheme.obstacle = scheme.public.secrets.first().map(|f| security::unplaced(&f.name));
        }
    }

    fn is_secret(&self, name: &str, parameter: &Value, set: &Value) -> bool {
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        let is_secure = parameter.says("type", "securestring")
            || is(Credential::API_KEY)
            || is(Credential::PASSWORD)
            || names::folded(name).ends_with("clientsecret")
            || (is(Credential::USERNAME) && set.present(Credential::PASSWORD).is_some());
        // A connection's origins are no secret, and must be known before any grant is.
        let names_host = |policy: &Policy| matches!(&policy.rule, Rule::Host(url) if mentions(&Server::new(url).head, name));
        is_secure && !self.policies.iter().any(names_host)
    }

    /// `None` for an OAuth client's secret, which a connection holds under `auth`.
    fn secret(&self, name: &str, parameter: &Value) -> Option<Field> {
        let is_client = settings::without_token(name).is_some()
            && names::folded(name).ends_with("clientsecret");
        let usual = [Credential::API_KEY, Credential::USERNAME, Credential::PASSWORD];
        let name = usual.into_iter().find(|usual| name.eq_ignore_ascii_case(usual)).unwrap_or(name);
        let constraints = parameter.field("uiDefinition").field("constraints");
        let required = constraints.flag("required") != Some(false) && !constraints.is("hidden");
        let field = Field { required, default: None, ..field(name, parameter) };
        (!is_client || self.reads(name)).then_some(field)
    }

    fn declares(&self, kind: AuthKind) -> bool {
        self.declared.iter().any(|scheme| scheme.public.kind == kind)
    }

    /// Whether some policy reads this connection parameter.
    fn reads(&self, name: &str) -> bool {
        self.policies.iter().any(|policy| mentions(policy.template(), name))
    }

    /// Whether some policy expects to find a key in one of these headers.
    fn reads_place(&self, places: &[(&String, &Placement)]) -> bool {
        self.policies.iter().flat_map(Policy::template).any(|part| {
            matches!(part, template::Part::Header { name, .. }
                if places.iter().any(|(_, at)| at.is_at(Place::Header, name)))
        })
    }
}

fn mentions(template: &[template::Part], setting: &str) -> bool {
    template::settings(template).any(|(name, _)| name.eq_ignore_ascii_case(setting))
}

fn field(name: &str, parameter: &Value) -> Field {
    let ui = parameter.field("uiDefinition");
    let constraints = ui.field("constraints");
    let text = |value: &Value| prose::printable(&plain(value));
    let mut allowed: Vec<_> = (constraints.list("allowedValues").iter())
        .chain(parameter.list("allowedValues"))
        .filter_map(|choice| choice.present("value").map(text))
        .collect();
    allowed.dedup();
    let default = (parameter.present("defaultValue").map(text))
        .or_else(|| allowed.first().filter(|_| allowed.len() == 1).cloned())
        .filter(|default| !default.is_empty());
    let help = |key| prose::description(ui.text(key).unwrap_or_default(), prose::HELP_BYTES);
    Field {
        name: prose::printable(name),
        title: prose::line(ui.text("displayName").unwrap_or(name), 100),
        help: prose::joined(&help("description"), &help("tooltip")),
        required: constraints.is("required") && !constraints.is("hidden") && default.is_none(),
        default,
        allowed,
    }
}
