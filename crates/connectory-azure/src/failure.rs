//! Azure's refusals, told apart by its own error code.
//!
//! The status alone misleads: a 403 may be a missing role, a policy or a dead token, and each has
//! a different remedy.

use bytes::Bytes;
use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::{Effect, ErrorCode, ToolError, retry_after};
use http::{HeaderMap, Response, StatusCode};
use serde_json::Value;

use crate::call::{Call, parse};

/// Enough for Azure's list of a resource's valid metrics.
const LONGEST_MESSAGE: usize = 6000;
const BUDGET_PREFIX: &str = "x-ms-ratelimit-remaining-";
const DEAD_TOKEN_CODES: [&str; 4] = [
    "AuthenticationFailed",
    "ExpiredAuthenticationToken",
    "InvalidAuthenticationToken",
    "TokenExpired",
];

/// What a request needs under Azure's role-based access control.
#[derive(Clone)]
pub(crate) struct Permission {
    pub(crate) action: String,
    /// The built-in role to assign.
    pub(crate) role: &'static str,
}

impl Permission {
    pub(crate) fn new(action: impl Into<String>, role: &'static str) -> Self {
        Self { action: action.into(), role }
    }

    pub(crate) fn reader(action: impl Into<String>) -> Self {
        Self::new(action, "Reader")
    }
}

/// An error object, in any of Azure's spellings.
pub(crate) struct Fault {
    pub(crate) code: String,
    /// Its own message, then those of its causes: the useful one is often the deepest.
    pub(crate) message: String,
}

impl Fault {
    pub(crate) fn of(error: &Value) -> Self {
        let mut messages = Vec::new();
        collect_messages(error, &mut messages);
        let mut message = messages.join(" ");
        if message.len() > LONGEST_MESSAGE {
            // Never within a token, since a part of one would escape the mask.
            let start = &message[..message.floor_char_boundary(LONGEST_MESSAGE)];
            let is_of_token = |c: char| c.is_ascii_alphanumeric() || "-_.~+/=%".contains(c);
            message.truncate(start.trim_end_matches(is_of_token).len());
            message.push_str("… (truncated)");
        }
        let code = error.text("code").unwrap_or_default();
        Self { code: format!("{code:.100}"), message }
    }
}

fn collect_messages<'a>(error: &'a Value, messages: &mut Vec<&'a str>) {
    if let Some(message) = error.present("message").unwrap_or(error).as_str()
        && !messages.iter().take(10).any(|earlier| *earlier == message.trim())
    {
        messages.push(message.trim());
    }
    for cause in error.list("details").iter().chain(error.present("innererror")) {
        collect_messages(cause, messages);
    }
}

/// A reply that is not a success.
pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    pub(crate) fault: Fault,
    headers: HeaderMap,
}

impl Failure {
    pub(crate) fn of(response: &Response<Bytes>) -> Self {
        // A gateway's HTML says nothing that the status does not.
        let body: Value = parse(response.body()).unwrap_or_default();
        let fault = Fault::of(body.present("error").unwrap_or(&body));
        Self { status: response.status(), fault, headers: response.headers().clone() }
    }

    pub(crate) fn is(&self, code: &str) -> bool {
        self.fault.code.eq_ignore_ascii_case(code)
    }

    /// Whether a fresh token may succeed.
    pub(crate) fn is_dead_token(&self) -> bool {
        DEAD_TOKEN_CODES.iter().any(|code| self.is(code))
    }

    pub(crate) fn explain(&self, call: &Call) -> ToolError {
        let answer = self.answer();
        let in_doubt = self.status.is_server_error() || self.status == StatusCode::REQUEST_TIMEOUT;
        if call.effect != Effect::Read && in_doubt {
            return ToolError::outcome_unknown(answer.trim_end_matches('.'));
        }
        let wait = retry_after(&self.headers);
        let (code, advice) = match self.advice_by_code() {
            Some((code, advice)) => (code, advice.to_owned()),
            None => self.advice_by_status(&call.permission, wait),
        };
        ToolError::new(code, format!("{advice} {answer}")).with_retry_after(wait)
    }

    fn advice_by_code(&self) -> Option<(ErrorCode, &'static str)> {
        use ErrorCode::{Forbidden, Unauthorized, UpstreamError};
        Some(match self.fault.code.to_ascii_lowercase().as_str() {
            _ if self.is_dead_token() => {
                (Unauthorized, "The access token has expired or is invalid. Reconnect the account.")
            }
            "invalidauthenticationtokenaudience" => (
                Unauthorized,
                "The access token is not for this ARM endpoint. Correct the connection's cloud or \
                 scopes, and reconnect.",
            ),
            "invalidauthenticationtokentenant" => (
                Unauthorized,
                "The subscription is in another tenant. Set the connection's `tenant` to the one \
                 that Azure names, and reconnect.",
            ),
            "requestdisallowedbyazure" if self.wants_second_factor() => (
                Unauthorized,
                "Azure requires multi-factor authentication (MFA). Reconnect, signing in with it.",
            ),
            "requestdisallowedbyazure" | "requestdisallowedbypolicy" => (
                Forbidden,
                "A policy refuses this, and no role helps. Ask the policy's owner for an exemption.",
            ),
            "scopelocked" => {
                (Forbidden, "A lock refuses this, and no role helps. Ask its owner to lift it.")
            }
            "denyassignmentauthorizationfailed" => {
                (Forbidden, "A deny assignment refuses this, and no role helps.")
            }
            "linkedauthorizationfailed" => (
                Forbidden,
                "The identity may act on this resource, but not on a second one that it links to. \
                 Ask an administrator for access to the linked scope.",
            ),
            "noregisteredproviderfound" | "invalidapiversionparameter" => {
                (UpstreamError, "Azure does not serve this api-version for the resource.")
            }
            _ => return None,
        })
    }

    fn wants_second_factor(&self) -> bool {
        let challenge = self.headers.get("www-authenticate").and_then(|value| value.to_str().ok());
        self.fault.message.contains("MFA")
            || challenge.is_some_and(|challenge| challenge.contains("insufficient_claims"))
    }

    fn advice_by_status(&self, permission: &Permission, wait: Option<u64>) -> (ErrorCode, String) {
        let code = match self.status {
            _ if self.is("AuthorizationFailed") => ErrorCode::Forbidden,
            StatusCode::BAD_REQUEST => ErrorCode::InvalidArguments,
            status => ErrorCode::of_status(status),
        };
        let advice = match (code, wait) {
            (ErrorCode::Forbidden, _) => format!(
                "The action `{}` was denied. Ask an administrator to assign the role {} at this \
                 scope; reconnecting will not help.",
                self.denied_action().unwrap_or(&permission.action),
                permission.role,
            ),
            (ErrorCode::Throttled, Some(seconds)) => {
                format!("Azure is throttling requests. Try again in {seconds} seconds.")
            }
            (ErrorCode::Throttled, None) => "Azure is throttling, or busy. Try again later.".into(),
            (ErrorCode::Unauthorized, _) => "The token was rejected. Reconnect the account.".into(),
            (ErrorCode::InvalidArguments, _) => "Azure refused the arguments.".into(),
            (ErrorCode::NotFound, _) => {
                "Nothing that this identity can see has that id. Check it with a list tool.".into()
            }
            (ErrorCode::Timeout, _) => "Azure timed out. Try again, or ask for less.".into(),
            _ if self.status.is_server_error() => "Azure failed. Try again later.".into(),
            _ => "Azure did not carry out the request.".into(),
        };
        (code, advice)
    }

    fn denied_action(&self) -> Option<&str> {
        let (_, rest) = self.fault.message.split_once("authorization to perform action '")?;
        Some(rest.split_once('\'')?.0)
    }

    /// What Azure said, with the request budgets that it reported.
    pub(crate) fn answer(&self) -> String {
        let Fault { code, message } = &self.fault;
        let head = format!("Azure answered {} {code}", self.status.as_u16());
        let said = format!("{}: {message}", head.trim_end());
        let mut sentences = vec![format!("{}.", said.trim_end_matches([' ', ':', '.']))];
        sentences.extend(self.headers.iter().filter_map(|(name, value)| {
            let budget = name.as_str().strip_prefix(BUDGET_PREFIX)?;
            Some(format!("Remaining budget of {budget}: {}.", value.to_str().ok()?))
        }));
        sentences.join(" ")
    }
}
