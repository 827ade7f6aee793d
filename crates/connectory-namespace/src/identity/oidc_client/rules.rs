//! What a provider says about a person, and the rules that are held against it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::Sso;
use crate::document::Text;
use crate::document::names;
use crate::identity::default_project;
use crate::{Error, Role};

const GOOGLE: &str = "https://accounts.google.com";

/// Lets in whoever has this `email`, `domain`, `group` or `subject`, and gives them a role.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SsoRule {
    /// An address that the provider has verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// All that follows the `@` of a verified address. With Google, the Workspace's domain.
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
    /// Why the UserInfo endpoint, which was needed, added nothing.
    pub(super) gap: Option<Error>,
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
        let domain = self.domain(sso);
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
        let has = |claim: &str| self.get(claim).is_some();
        let has_address = has("email") && has("email_verified");
        let has_name =
            sso.name_claim.as_deref().map_or(has_address || has("preferred_username"), has);
        let has_groups = has(&sso.groups_claim) || self.has_too_many_groups(sso);
        has_name && (has_address || !sso.uses_addresses()) && (has_groups || !sso.uses_groups())
    }

    /// What may have kept a rule from holding, for someone whom none lets in.
    pub(super) fn likely_obstacle(&self, sso: &Sso) -> Option<&'static str> {
        if sso.uses_groups() && self.has_too_many_groups(sso) {
            Some(
                "You are in too many groups for the provider to list them. An admin can have it \
                 send only the groups that are assigned to this application, or its roles.",
            )
        } else if !sso.uses_addresses() || self.get("email").is_none() {
            None
        } else if self.verified_email().is_none() {
            Some("The provider has not verified your address, so no rule for addresses applies.")
        } else if self.domain(sso).is_none() {
            Some("This is a personal account, which belongs to no company's domain.")
        } else {
            None
        }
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

    /// Anyone can have a personal Google account at a company's address, and keep it after leaving.
    fn domain(&self, sso: &Sso) -> Option<&str> {
        if sso.issuer == GOOGLE {
            return self.all.get("hd")?.as_str();
        }
        self.verified_email()?.rsplit_once('@').map(|(_, domain)| domain)
    }

    /// Entra names another source in place of more than 200 groups, which its UserInfo lacks too.
    fn has_too_many_groups(&self, sso: &Sso) -> bool {
        self.all.get("_claim_names").is_some_and(|names| names.get(&sso.groups_claim).is_some())
    }

    pub(super) fn verified_email(&self) -> Option<&str> {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn with_google_only_the_workspace_proves_a_domain() {
        let sso: Sso = serde_json::from_value(json!({
            "issuer": GOOGLE, "client_id": "c", "redirect_uri": "", "scopes": [],
            "groups_claim": "groups", "allow": [{"domain": "example.com"}],
        }))
        .unwrap();
        let account = |workspace: Option<&str>| {
            let all = json!({"email": "a@example.com", "email_verified": true, "hd": workspace});
            Claims { subject: "1".into(), all: serde_json::from_value(all).unwrap(), gap: None }
        };

        assert_eq!(account(Some("example.com")).matching(&sso).len(), 1);
        assert!(account(Some("example.org")).matching(&sso).is_empty());
        assert!(account(None).matching(&sso).is_empty());
        assert!(account(None).likely_obstacle(&sso).unwrap().contains("personal account"));
    }
}
