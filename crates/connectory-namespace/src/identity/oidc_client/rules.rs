//! What a provider says about a person, and the rules that are held against it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::Sso;
use crate::Role;
use crate::document::Text;
use crate::document::names;
use crate::identity::default_project;

/// Lets in whoever has this `email`, `domain`, `group` or `subject`, and gives them a role.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SsoRule {
    /// An address that the provider has verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// All that follows the `@` of a verified address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Text>,
    /// With `email` or `subject`: the user whom they become, who may exist already.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// Where the role holds, unless it is `admin`.
    #[serde(default = "default_project")]
    pub project: String,
    #[serde(default)]
    pub role: Role,
}

/// Verified claims, from the ID token and then the UserInfo endpoint.
pub(super) struct Claims {
    pub(super) subject: String,
    pub(super) all: Map<String, Value>,
}

impl SsoRule {
    /// Each of `email`, `domain`, `group` and `subject` that is set, with its value.
    pub fn conditions(&self) -> Vec<(&'static str, &str)> {
        let all = [
            ("email", self.email.as_ref()),
            ("domain", self.domain.as_ref()),
            ("group", self.group.as_ref().map(|group| &group.0)),
            ("subject", self.subject.as_ref().map(|subject| &subject.0)),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?.as_str()))).collect()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let fault = match self.conditions()[..] {
            [] | [_, _, ..] => "A rule has one of `email`, `domain`, `group` and `subject`.",
            [(_, value)] if value.is_empty() || value.trim() != value => {
                "The value is empty, or starts or ends with a space."
            }
            [("email", email)] if !email.contains('@') => "An `email` has an `@`.",
            [("domain", domain)] if domain.contains(['@', '*', '/']) => {
                "A `domain` is written as example.com, and each subdomain has its own rule."
            }
            [("domain" | "group", _)] if self.user.is_some() => {
                "`user` goes with `email` or `subject`, which name one person."
            }
            _ => {
                let user = self.user.as_deref();
                return user.map_or(Ok(()), names::check_user_name).map_err(|it| it.to_string());
            }
        };
        Err(fault.to_owned())
    }
}

impl Claims {
    pub(super) fn matching<'a>(&self, sso: &'a Sso) -> Vec<&'a SsoRule> {
        let email = self.verified_email();
        let domain = email.and_then(|email| email.rsplit_once('@')).map(|(_, domain)| domain);
        let groups = self.groups(&sso.groups_claim);
        let holds = |(name, value): (&str, &str)| match name {
            "email" => email.is_some_and(|email| email.eq_ignore_ascii_case(value)),
            "domain" => domain.is_some_and(|domain| domain.eq_ignore_ascii_case(value)),
            "group" => groups.contains(&value),
            _ => self.subject == value,
        };
        sso.allow.iter().filter(|rule| rule.conditions().into_iter().any(holds)).collect()
    }

    /// Only a label: nobody is ever matched by it.
    pub(super) fn name(&self, sso: &Sso) -> String {
        let text = |claim| self.get(claim).and_then(Value::as_str).filter(|it| !it.is_empty());
        let name = match &sso.name_claim {
            Some(claim) => text(claim.as_str()).map(str::to_owned),
            None => self.verified_email().map(str::to_owned).or_else(|| {
                // People may choose this themselves, so it must not pass for someone's address.
                text("preferred_username").map(|chosen| chosen.replace('@', "_"))
            }),
        };
        name.unwrap_or_else(|| self.subject.clone())
    }

    /// Many providers keep the ID token small, and tell the rest only when asked.
    pub(super) fn are_enough_for(&self, sso: &Sso) -> bool {
        let needed = [
            Some("email"),
            sso.name_claim.as_deref(),
            sso.uses_groups().then_some(sso.groups_claim.as_str()),
        ];
        self.all.contains_key("email_verified")
            && needed.into_iter().flatten().all(|claim| self.get(claim).is_some())
    }

    /// The ID token's word stands, but an address and its verification never come apart.
    pub(super) fn add(&mut self, mut more: Map<String, Value>) {
        match (self.all.get("email"), more.get("email")) {
            (None, _) => drop(self.all.remove("email_verified")),
            (ours, theirs) if ours != theirs => drop(more.remove("email_verified")),
            _ => {}
        }
        for (name, value) in more {
            self.all.entry(name).or_insert(value);
        }
    }

    fn verified_email(&self) -> Option<&str> {
        let is_verified = self.all.get("email_verified") == Some(&Value::Bool(true));
        self.all.get("email")?.as_str().filter(|_| is_verified)
    }

    fn groups(&self, claim: &str) -> Vec<&str> {
        match self.get(claim) {
            Some(Value::Array(groups)) => groups.iter().filter_map(Value::as_str).collect(),
            only => only.and_then(Value::as_str).into_iter().collect(),
        }
    }

    /// A name with dots may be a URL, as Auth0's are, or a path, as Keycloak's are.
    fn get(&self, claim: &str) -> Option<&Value> {
        self.all.get(claim).or_else(|| {
            let mut path = claim.split('.');
            let first = self.all.get(path.next()?)?;
            path.try_fold(first, |value, name| value.get(name))
        })
    }
}
