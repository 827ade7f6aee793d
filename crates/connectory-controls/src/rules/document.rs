//! A rule as a manager writes it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const PERIODS: [(&str, u64); 4] = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleDocument {
    /// A condition in CEL, over `args`, `action`, `effect`, `user`, `role`, `app` and `end_user`.
    pub when: String,
    pub then: Ruling,
    /// Told to the agent that is denied, and shown to the person who is asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For `allow`: how many calls each user gets, such as `20/h`. Past it the call asks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub limit: Option<CallLimit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Allow,
    Ask,
    Deny,
}

/// So many calls in a second, a minute, an hour or a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CallLimit {
    pub calls: u32,
    pub period: Duration,
}

impl Ruling {
    pub const ALL: [Self; 3] = [Self::Allow, Self::Ask, Self::Deny];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for RuleDocument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.then.as_str())?;
        self.limit.iter().try_for_each(|limit| write!(f, " {limit}"))?;
        write!(f, " when {}", self.when.trim())
    }
}

impl FromStr for CallLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (calls, unit) = text.split_once('/')?;
            let (_, seconds) = PERIODS.iter().find(|it| it.0.eq_ignore_ascii_case(unit.trim()))?;
            let calls = calls.trim().parse().ok().filter(|calls| *calls > 0)?;
            Some(Self { calls, period: Duration::from_secs(*seconds) })
        };
        read().ok_or("A limit is one or more calls per s, m, h or d, such as `20/h`.")
    }
}

impl fmt::Display for CallLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let period = PERIODS.iter().find(|(_, seconds)| *seconds == self.period.as_secs());
        write!(f, "{}/{}", self.calls, period.map_or("", |(unit, _)| unit))
    }
}

impl TryFrom<String> for CallLimit {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<CallLimit> for String {
    fn from(limit: CallLimit) -> Self {
        limit.to_string()
    }
}
