//! What token endpoints really answer, read by one parser for every grant type.

use std::time::Duration;

use http::StatusCode;
use serde_json::{Map, Value};

const LONGEST_EXPLANATION: usize = 300;

/// These mean that the person must consent again. Beside RFC 6749's and OpenID Connect's are
/// GitHub's and Slack's own.
const DEAD_GRANT: [&str; 8] = [
    "invalid_grant",
    "interaction_required",
    "consent_required",
    "login_required",
    "bad_refresh_token",
    "invalid_refresh_token",
    "token_revoked",
    "token_expired",
];

#[derive(PartialEq)]
#[cfg_attr(test, derive(Debug))]
pub(crate) struct Tokens {
    pub(crate) access: String,
    pub(crate) refresh: Option<String>,
    pub(crate) lifetime: Option<Duration>,
    /// The base URL of the account's API, where the provider chooses it.
    pub(crate) address: Option<String>,
}

/// Sorted by who must act. Each holds the provider's own explanation.
#[derive(Debug, PartialEq)]
pub(crate) enum TokenError {
    /// The user: the grant is revoked, expired or used up.
    Dead(String),
    /// A manager: the client or its scopes are wrong.
    Misconfigured(String),
    /// Nobody, or the provider.
    Unavailable { cause: String, retry_after: Option<u64> },
}

impl TokenError {
    pub(crate) fn cause_mut(&mut self) -> &mut String {
        let (Self::Dead(cause) | Self::Misconfigured(cause) | Self::Unavailable { cause, .. }) =
            self;
        cause
    }

    /// Whether the provider does not know the client, or does not take its secret.
    pub(crate) fn rejects_client(&self) -> bool {
        matches!(self, Self::Misconfigured(cause) if cause.starts_with("invalid_client"))
    }

    /// Done after masking, so that no secret is left in part.
    pub(super) fn shortened(mut self) -> Self {
        let cause = self.cause_mut();
        *cause = short_explanation(cause).to_owned();
        self
    }
}

/// As much of a provider's own words as a message quotes.
pub(crate) fn short_explanation(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_EXPLANATION)]
}

pub(super) fn read(
    status: StatusCode,
    retry_after: Option<u64>,
    body: &[u8],
) -> Result<Tokens, TokenError> {
    let fields = fields(body);
    let error = text(&fields, "error");
    let description = text(&fields, "error_description").unwrap_or_default();
    let cause = match error {
        Some(error) if description.is_empty() => error.to_owned(),
        Some(error) => format!("{error}: {description}"),
        None => format!("it answered {status} without a token"),
    };
    let is_passing = status.is_server_error()
        || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
        || matches!(error, Some("temporarily_unavailable" | "server_error" | "ratelimited"));
    let succeeded = status.is_success() && fields.get("ok") != Some(&Value::Bool(false));
    match error {
        _ if is_passing => Err(TokenError::Unavailable { cause, retry_after }),
        Some(error) if is_dead(error, description) => Err(TokenError::Dead(cause)),
        None if succeeded => tokens(&fields).ok_or(TokenError::Misconfigured(cause)),
        _ => Err(TokenError::Misconfigured(cause)),
    }
}

/// Providers mislabel their replies, so the body decides between JSON and a form.
fn fields(body: &[u8]) -> Map<String, Value> {
    serde_json::from_slice(body).unwrap_or_else(|_| {
        let pairs = form_urlencoded::parse(body.trim_ascii()).into_owned();
        pairs.map(|(name, value)| (name, value.into())).collect()
    })
}

/// Gitea has one code for a wrong secret and for a spent refresh token; only its words differ.
fn is_dead(error: &str, description: &str) -> bool {
    let is_spent =
        ["already used", "parse refresh token"].iter().any(|it| description.contains(it));
    DEAD_GRANT.contains(&error) || (error == "unauthorized_client" && is_spent)
}

fn tokens(fields: &Map<String, Value>) -> Option<Tokens> {
    let Some(access) = text(fields, "access_token") else {
        // Slack nests a user's token when no bot token was asked for.
        return tokens(fields.get("authed_user")?.as_object()?);
    };
    let seconds = fields.get("expires_in").and_then(|seconds| match seconds {
        Value::String(seconds) => seconds.trim().parse().ok(),
        number => number.as_f64(),
    });
    // Zero is how some say that they do not know.
    let lifetime = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Some(Tokens {
        access: access.to_owned(),
        refresh: text(fields, "refresh_token").map(str::to_owned),
        lifetime: lifetime.filter(|lifetime| !lifetime.is_zero()),
        address: None,
    })
}

fn text<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a str> {
    fields.get(name)?.as_str().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    fn reply(status: u16, body: &str) -> Result<Tokens, TokenError> {
        read(StatusCode::from_u16(status).unwrap(), None, body.as_bytes())
    }

    #[test]
    fn a_failure_is_sorted_by_who_must_act() {
        let dead = |status, body| matches!(reply(status, body), Err(TokenError::Dead(_)));
        assert!(dead(400, r#"{"error":"invalid_grant"}"#));
        assert!(dead(200, "error=bad_refresh_token"));
        assert!(dead(200, r#"{"ok":false,"error":"invalid_refresh_token"}"#));
        assert!(dead(
            400,
            r#"{"error":"unauthorized_client","error_description":"token was already used"}"#
        ));

        let wrong = |status, body| matches!(reply(status, body), Err(TokenError::Misconfigured(_)));
        assert!(wrong(
            400,
            r#"{"error":"unauthorized_client","error_description":"invalid client secret"}"#
        ));
        assert!(wrong(200, r#"{"ok":false,"access_token":"a"}"#));
        assert!(wrong(200, "<html>Sign in</html>"));

        let outage = reply(503, r#"{"error":"invalid_grant"}"#);
        assert!(matches!(outage, Err(TokenError::Unavailable { .. })));
    }

    #[test]
    fn a_nested_user_token_is_found() {
        let tokens = reply(200, r#"{"ok":true,"authed_user":{"access_token":"a"}}"#).unwrap();
        assert_eq!(
            tokens,
            Tokens { access: "a".into(), refresh: None, lifetime: None, address: None }
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_spelling_gives_the_same_tokens(access in ".+", refresh in ".+", seconds in 1u32..) {
            let form = form_urlencoded::Serializer::new(String::new())
                .append_pair("access_token", &access)
                .append_pair("refresh_token", &refresh)
                .append_pair("expires_in", &seconds.to_string())
                .finish();
            let json = |expiry| json!({"access_token": access, "refresh_token": refresh, "expires_in": expiry});
            let lifetime = Some(Duration::from_secs(seconds.into()));
            let expected = Ok(Tokens { access: access.clone(), refresh: Some(refresh.clone()), lifetime, address: None });
            for body in [form, json(json!(seconds)).to_string(), json(json!(seconds.to_string())).to_string()] {
                prop_assert_eq!(&reply(200, &body), &expected);
            }
        }
    }
}
