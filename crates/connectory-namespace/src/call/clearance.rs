//! Whether a call goes straight out, waits for a person or is denied, by the rules or else by
//! `require_approval`.

use std::fmt;

use connectory_controls::rules::{CallFacts, Ruling, Verdict};
use connectory_toolkit::{Arguments, ErrorCode, ToolError};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::approval::Gate;
use crate::audit::Record;
use crate::server::Served;
use crate::{Caller, EndUserName, Role, ShownRequest};

pub(super) struct Clearance<'a> {
    verdict: Option<Verdict<'a>>,
    needs_approval: bool,
}

/// What a call would send, and what would become of it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DryRun {
    #[serde(flatten)]
    pub request: ShownRequest,
    pub verdict: CallVerdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CallVerdict {
    pub then: Ruling,
    /// The place of the rule that decides, such as `rules[0]`, if one does.
    pub rule: Option<String>,
    pub explanation: String,
}

/// The rule that decided a call, as the audit names it. Its place alone would not outlast an edit.
#[derive(Serialize)]
struct AuditedRule<'a> {
    name: &'a str,
    when: &'a str,
    then: Ruling,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    failed: bool,
}

impl Served {
    pub(super) fn clearance(&self, caller: &Caller, pinned: &Arguments) -> Clearance<'_> {
        let Self { snapshot, selected, needs_approval, .. } = self;
        if selected.rules.is_empty() {
            return Clearance { verdict: None, needs_approval: *needs_approval };
        }
        let end_user = EndUserName::parse(caller.user());
        let role = caller.role(&snapshot.identity.project).filter(|_| end_user.is_none());
        let verdict = selected.rules.judge(&CallFacts {
            args: pinned,
            action: &selected.operation,
            effect: selected.tool.effect,
            user: end_user.map_or(caller.user(), |_| ""),
            role: role.map_or("", Role::as_str),
            app: end_user.map_or("", |name| name.app),
            end_user: end_user.map_or("", |name| name.id),
        });
        let is_firm =
            selected.action.always_needs_approval() || (snapshot.second_person && *needs_approval);
        let verdict = verdict.filter(|verdict| !(is_firm && verdict.ruling == Ruling::Allow));
        Clearance { verdict, needs_approval: *needs_approval }
    }
}

impl Clearance<'_> {
    pub(super) fn gate(&self) -> Option<Gate<'_>> {
        let Some(verdict) = &self.verdict else {
            return self.needs_approval.then_some(Gate::Required);
        };
        match verdict.ruling {
            Ruling::Ask => Some(Gate::AskedBy(verdict)),
            Ruling::Allow => Some(Gate::Limited(verdict.rule, verdict.rule.document.limit?)),
            Ruling::Deny => None,
        }
    }

    /// Neither the condition nor why it failed is for the agent, since both can show a pin.
    pub(super) fn check(&self) -> Result<(), ToolError> {
        let Some(verdict) = self.verdict.as_ref().filter(|it| it.ruling == Ruling::Deny) else {
            return Ok(());
        };
        let what = match verdict.failure {
            Some(_) => "could not check this call, and so denies it",
            None => "denies this call",
        };
        let reason = verdict.rule.document.reason.as_deref().unwrap_or_default();
        let message = format!("A rule of this connection {what}. It was not sent. {reason}");
        Err(ToolError::new(ErrorCode::Forbidden, message.trim_end()))
    }

    pub(super) fn note_in(&self, record: &mut Record) {
        if let Some(Verdict { rule, ruling, failure }) = &self.verdict {
            let (name, when, failed) = (&*rule.name, &*rule.document.when, failure.is_some());
            record.note("rule", &AuditedRule { name, when, then: *ruling, failed });
        }
    }

    pub(super) fn view(&self) -> CallVerdict {
        let (then, explanation) = match &self.verdict {
            Some(verdict) => (verdict.ruling, verdict.to_string()),
            None if self.needs_approval => (Ruling::Ask, "This call waits for a person.".into()),
            None => (Ruling::Allow, "This call needs no approval.".into()),
        };
        let rule = self.verdict.as_ref().map(|verdict| verdict.rule.name.clone());
        CallVerdict { then, rule, explanation }
    }
}

impl fmt::Display for DryRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n{}", self.request, self.verdict.explanation)
    }
}
