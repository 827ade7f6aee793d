//! Connections, consent and refresh.

mod consent;
mod documents;
mod headers;
mod kinds;
mod previews;
mod provider;
mod quirks;
mod refresh;
mod revisions;
mod status;
mod trust;

use std::fmt::Debug;

use connectory_testbed::{Account, Agent};
use serde_json::{Value, json};

pub(crate) use self::provider::{consent_with_code, parameter};

/// Asserts that a command failed, with a message that has each of the phrases.
#[track_caller]
pub(crate) fn assert_refused<T: Debug>(outcome: Result<T, String>, phrases: &[&str]) {
    let message = outcome.unwrap_err();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in: {message}");
    }
}

async fn status(account: &Account, connection: &str) -> Value {
    account.cli(["connection", "show", connection]).await.unwrap()["status"].take()
}

/// Who the sample service takes an agent for.
async fn identity(agent: &Agent) -> Value {
    agent.call("whoAmI", json!({})).await.json()
}
