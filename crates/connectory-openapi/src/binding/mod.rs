//! A definition under one connection's settings, and the compiling of its actions.
//!
//! Binding fixes the servers and the way to authenticate, and so every place that a credential may
//! go. A hole in an address can be filled only here, by a manager, even where the definition would
//! leave it to an argument.

mod scopes;
pub(crate) mod security;
pub(crate) mod server;
pub(crate) mod settings;

use std::collections::BTreeSet;

use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::{
    ActionOptions, Arguments, AuthKind, AuthScheme, Binding, Credential, Hints, KeyPlace,
    OauthProvider, Origin, prose, unknown,
};
use serde_json::Value;

use crate::binding::security::{Placement, Proof, Scheme};
use crate::binding::server::{Address, Filling, Server};
use crate::binding::settings::Settings;
use crate::call::action::{Destinations, HttpAction};
use crate::call::expression::{Call, Expression};
use crate::definition::Definition;
use crate::definition::operation::Operation;
use crate::error::{BindError, CompileError, PlanError};
use crate::plan::parameter::Place;
use crate::plan::{Context, Plan};
use crate::plan::{responses, template};
use crate::power_platform::annotations::{self, Annotated};
use crate::power_platform::identity_provider;
use crate::power_platform::policy::Rule;
use crate::translate::{ReplyRules, Throttling};

/// How many combinations of values a manager may permit for the arguments that feed a host.
const MAX_DESTINATIONS: usize = 1_000;

pub struct Bound<'a> {
    definition: &'a Definition,
    base_url: Option<String>,
    scheme: Scheme,
    settings: Settings,
    origins: BTreeSet<Origin>,
    oauth: Option<OauthProvider>,
}

impl<'a> Bound<'a> {
    pub(crate) fn new(definition: &'a Definition, binding: &Binding) -> Result<Self, BindError> {
        let scheme = scheme(&definition.schemes, binding)?;
        let mut bound = Self {
            definition,
            base_url: binding.base_url.as_deref().map(server::base_url).transpose()?,
            settings: Settings::new(&scheme.public.settings, &binding.settings)?,
            scheme,
            origins: BTreeSet::new(),
            oauth: None,
        };
        bound.check_settings()?;
        let bases = bound.bases()?;
        bound.origins = bases.iter().filter_map(|base| Origin::of(base)).collect();
        if let Some(provider) = &bound.scheme.public.oauth {
            let default =
                || definition.servers.first()?.url(&bound.settings, definition.audience).ok();
            let base = bound.base_url.clone().or_else(default);
            bound.oauth =
                Some(identity_provider::bind(provider, &bound.settings, base.as_deref())?);
        }
        Ok(bound)
    }

    /// Every origin that any operation may reach, apart from those that an argument would choose.
    pub fn origins(&self) -> &BTreeSet<Origin> {
        &self.origins
    }

    /// The OAuth provider, with the settings filled in.
    pub fn oauth(&self) -> Option<&OauthProvider> {
        self.oauth.as_ref()
    }

    /// The OAuth scopes that are enough for these actions, if the definition says.
    pub fn scopes_for(&self, actions: &[&str]) -> Option<Vec<String>> {
        scopes::needed(self.definition, &self.scheme.public.name, actions)
    }

    pub fn compile(
        &self,
        action: &str,
        options: &ActionOptions,
    ) -> Result<HttpAction, CompileError> {
        let definition = self.definition;
        let operation = definition.selectable(action)?;
        let name = &operation.identity.name;
        let context = Context {
            policies: &definition.policies,
            scheme: &self.scheme,
            settings: &self.settings,
            server: self.base_url.is_none().then(|| &definition.servers[operation.server]),
            slashes: &options.slashes,
        };
        let (plan, tool) = definition.tool(operation, context).map_err(|error| match error {
            PlanError::Obstacle(obstacle) => {
                CompileError::NotRunnable { action: name.clone(), reason: obstacle.0 }
            }
            PlanError::Binding(error) => error.into(),
        })?;
        check_slashes(name, &plan, &options.slashes)?;

        Ok(HttpAction {
            destinations: self.destinations(operation, &plan, options)?,
            hints: self.hints(operation, &plan),
            reply_headers: responses::headers(operation.declared(&definition.source().definition)),
            failure: definition.failure_rule(operation),
            throttling: Throttling::of(&definition.source().definition),
            reply_rules: match options.select.is_empty() {
                true => plan.reply_rules,
                false => plan.reply_rules.map(ReplyRules::keeping_every_field),
            },
            recipe: plan.recipe,
            tool,
        })
    }

    /// Names at once every required setting that a request would use and that has no value.
    fn check_settings(&self) -> Result<(), BindError> {
        let policies = self.definition.policies.iter().filter(|p| !matches!(p.rule, Rule::Host(_)));
        let servers = self.definition.servers.iter().filter(|_| self.base_url.is_none());
        let templates = (servers.flat_map(|server| [&server.head[..], &server.tail]))
            .chain(policies.map(|policy| policy.template()));
        let lacking: BTreeSet<_> = (templates.flat_map(template::settings))
            .filter_map(|(name, default)| self.settings.lacking(name, default))
            .map(str::to_owned)
            .collect();
        if lacking.is_empty() {
            Ok(())
        } else {
            Err(BindError::MissingSettings(lacking.into_iter().collect()))
        }
    }

    /// A server that lacks a host holds up only its own operations, unless all of them do.
    fn bases(&self) -> Result<Vec<String>, BindError> {
        if let Some(base_url) = &self.base_url {
            return Ok(vec![base_url.clone()]);
        }
        let servers = &self.definition.servers;
        let (mut bases, mut lacking) = (Vec::new(), Vec::new());
        for server in servers.iter().filter(|server| !server.takes_arguments()) {
            match self.address(server, Vec::new()) {
                Ok(base) => bases.push(base),
                Err(error @ BindError::InvalidValue { .. }) => return Err(error),
                Err(error) => lacking.push(error),
            }
        }
        if lacking.len() == servers.len() { Err(lacking.remove(0)) } else { Ok(bases) }
    }

    fn address<'f>(
        &'f self,
        server: &'f Server,
        chosen: Vec<Filling<'f>>,
    ) -> Result<String, BindError> {
        let Address { url, exposed } =
            server.address(&self.settings, chosen, self.definition.audience)?;
        if exposed && self.scheme.public.kind != AuthKind::None {
            let problem = format!(
                "`{url}` is plain HTTP, where a credential goes only if a manager writes that URL"
            );
            return Err(server.needs_base_url(&problem));
        }
        Ok(url)
    }

    fn destinations(
        &self,
        operation: &Operation,
        plan: &Plan<'_>,
        options: &ActionOptions,
    ) -> Result<Destinations, CompileError> {
        let host: Vec<_> =
            plan.host.iter().flat_map(Expression::arguments).map(str::to_owned).collect();
        let choices = |name: &String| options.choices.get(name).map_or(&[][..], Vec::as_slice);
        for (arguments, decides) in [(&host, "the host"), (&plan.credentials, "the credential")] {
            let arguments: Vec<_> =
                arguments.iter().filter(|name| choices(name).is_empty()).cloned().collect();
            if !arguments.is_empty() {
                return Err(CompileError::NeedsPin {
                    action: operation.identity.name.clone(),
                    arguments,
                    decides,
                });
            }
        }
        let mut destinations = Destinations {
            arguments: [host, plan.credentials.clone()].concat(),
            ..Destinations::default()
        };
        let mut combinations = vec![Vec::new()];
        for name in &destinations.arguments {
            if combinations.len() * choices(name).len() > MAX_DESTINATIONS {
                let problem = format!("permits more than the limit of {MAX_DESTINATIONS} hosts");
                return Err(BindError::invalid(name, problem).into());
            }
            let longer = |start: &Vec<Value>| -> Vec<_> {
                choices(name)
                    .iter()
                    .map(|value| [&start[..], std::slice::from_ref(value)].concat())
                    .collect()
            };
            combinations = combinations.iter().flat_map(longer).collect();
        }
        for values in combinations {
            let arguments = destinations.arguments.iter().cloned().zip(values.clone()).collect();
            let base = self.base(operation, &plan.host, &arguments)?;
            destinations.origins.extend(Origin::of(&base));
            destinations.bases.push((values, base));
        }
        Ok(destinations)
    }

    fn base(
        &self,
        operation: &Operation,
        host: &[Expression],
        arguments: &Arguments,
    ) -> Result<String, BindError> {
        if let Some(base_url) = &self.base_url {
            return Ok(base_url.clone());
        }
        let call = Call { arguments, credential: &Credential::default() };
        let texts: Vec<_> =
            host.iter().map(|hole| hole.text(call).ok().flatten().unwrap_or_default()).collect();
        let chosen = host.iter().zip(&texts).map(|(hole, value)| {
            let argument = hole.arguments().next();
            Filling { name: argument.unwrap_or("host"), value, by_manager: argument.is_some() }
        });
        self.address(&self.definition.servers[operation.server], chosen.collect())
    }

    fn hints(&self, operation: &Operation, plan: &Plan<'_>) -> Hints {
        let declared = operation.declared(&self.definition.source().definition);
        let reply = responses::outline(declared);
        let fields = plan.body.as_ref().map(|body| body.fields()).unwrap_or_default();
        let lookups: BTreeSet<_> = (plan.arguments.iter())
            .filter_map(|p| annotations::lookup(p.declared).or_else(|| p.shape.lookup()))
            .chain(fields.iter().filter_map(|(_, field)| field.lookup()))
            .collect();
        Hints {
            method: plan.recipe.method.to_string(),
            path: prose::printable(operation.bare_path()),
            tags: declared.operation.texts("tags").map(prose::printable).collect(),
            reply_types: reply.types,
            reply_fields: reply.fields.join("\n"),
            lookups: lookups.into_iter().map(prose::printable).collect(),
        }
    }
}

/// The scheme that `binding` names. A kind that the connector does not declare keeps the preferred
/// scheme's settings, since hosts and policies need them all the same.
fn scheme(schemes: &[Scheme], binding: &Binding) -> Result<Scheme, BindError> {
    let AuthScheme { name, kind, .. } = &binding.scheme;
    let of_kind = || schemes.iter().filter(|scheme| scheme.public.kind == *kind);
    let declared =
        of_kind().find(|scheme| scheme.public.name == *name).or_else(|| of_kind().next());
    let mut scheme = declared.cloned().unwrap_or_else(|| {
        let mut plain = Scheme::plain(*kind);
        if let Some(preferred) = schemes.first() {
            plain.public.settings.clone_from(&preferred.public.settings);
            plain.public.oauth =
                plain.public.oauth.map(|own| preferred.public.oauth.clone().unwrap_or(own));
        }
        plain
    });
    if *kind != AuthKind::ApiKey {
        return Ok(scheme);
    }
    let (place, name) = match &binding.api_key_place {
        Some(KeyPlace::Header(name)) => (Place::Header, name.trim().to_owned()),
        Some(KeyPlace::Query(name)) => (Place::Query, name.trim().to_owned()),
        None if declared.is_none() => return Err(BindError::MissingKeyPlace),
        None => return Ok(scheme),
    };
    let key = scheme.public.secrets.first().map_or(Credential::API_KEY, |field| &field.name);
    let placement = Placement { place, name, proof: Proof::secret(key, "") };
    scheme.placements.retain(|p| !matches!(&p.proof, Proof::Secret { name, .. } if name == key));
    scheme.placements.push(placement);
    scheme.obstacle = None;
    scheme.others.retain(|other| other.public.name != scheme.public.name);
    Ok(scheme)
}

fn check_slashes(action: &str, plan: &Plan<'_>, slashes: &[String]) -> Result<(), CompileError> {
    let in_path: Vec<_> = plan.recipe.path_expressions().flat_map(Expression::arguments).collect();
    match slashes.iter().find(|name| !in_path.contains(&name.as_str())) {
        Some(name) => Err(CompileError::Slashes {
            action: action.to_owned(),
            problem: prose::printable(&unknown("path argument", name, in_path)),
        }),
        None => Ok(()),
    }
}
