//! One line of the audit.

use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::ErrorCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::insert_all;
use crate::store::clock;
use crate::store::{Db, to_json};
use crate::{Caller, Result};

/// The outcome of anything that did not fail. A call that did has its error's code.
pub(crate) const OK: &str = "ok";
/// The outcome of a call whose tool asked instead of answering.
pub(crate) const ASKED: &str = "input_required";
const LONGEST_PLAIN_NAME: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = AuditKind)]
pub enum Kind {
    Call,
    Decision,
    Consent,
    Change,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Decision => "decision",
            Self::Consent => "consent",
            Self::Change => "change",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(super) at: i64,
    pub(super) project: Arc<str>,
    pub(super) kind: Kind,
    pub(super) user: Arc<str>,
    pub(super) via: Arc<str>,
    pub(crate) target: Arc<str>,
    pub(crate) action: Arc<str>,
    pub(crate) outcome: &'static str,
    pub(crate) duration: Duration,
    pub(crate) call_id: Option<String>,
    pub(crate) detail: Option<String>,
    /// How many calls it stands for, which is more than one only for refusals.
    pub(super) count: i64,
}

impl Record {
    pub(crate) fn new(
        caller: &Caller,
        kind: Kind,
        project: impl Into<Arc<str>>,
        action: impl Into<Arc<str>>,
        target: impl Into<Arc<str>>,
    ) -> Self {
        Self {
            at: clock::now(),
            project: project.into(),
            kind,
            user: caller.shared_user(),
            via: caller.via(),
            target: target.into(),
            action: action.into(),
            outcome: OK,
            duration: Duration::ZERO,
            call_id: None,
            detail: None,
            count: 1,
        }
    }

    pub(crate) fn with_detail(self, detail: &impl Serialize) -> Self {
        Self { detail: Some(to_json(detail)), ..self }
    }

    /// What stays in the audit if the server dies before the call is answered.
    pub(crate) fn about_to_send(&self, call_id: &str) -> Self {
        let outcome = ErrorCode::OutcomeUnknown.as_str();
        Self { outcome, call_id: Some(call_id.to_owned()), ..self.clone() }
    }

    /// Adds a field that the detail does not have yet. `name` needs no escaping.
    pub(crate) fn note(&mut self, name: &'static str, value: &impl Serialize) {
        let fields = self.detail.as_deref().and_then(|detail| detail.strip_suffix('}'));
        let (start, comma) = fields.map_or(("{", ""), |fields| (fields, ","));
        self.detail = Some([start, comma, "\"", name, "\":", &to_json(value), "}"].concat());
    }

    pub(crate) async fn insert(&self, db: &mut Db) -> Result<(), sqlx::Error> {
        insert_all(db, std::slice::from_ref(self)).await
    }

    /// Leaves only what any database takes. Says whether that changed anything.
    pub(super) fn simplify(&mut self) -> bool {
        let mut has_changed = self.detail.take().is_some();
        for name in [&mut self.user, &mut self.target, &mut self.action] {
            let plain = name.chars().map(|it| if it.is_ascii_graphic() { it } else { '?' });
            let plain = String::from_iter(plain.take(LONGEST_PLAIN_NAME));
            has_changed |= plain != **name;
            *name = plain.into();
        }
        has_changed
    }

    pub(super) fn micros(&self) -> i64 {
        i64::try_from(self.duration.as_micros()).unwrap_or(i64::MAX)
    }
}
