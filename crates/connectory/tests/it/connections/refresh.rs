//! Token endpoints as they really are.

use connectory_testbed::{Answer, Gate, eventually};
use futures_util::future::join_all;
use serde_json::json;

use super::provider::{CLIENT_SECRET, Provider, consent_with_code};

fn refusal(status: u16, error: &str) -> Answer {
    Answer::json(&json!({"error": error})).status(status)
}

#[tokio::test]
async fn twenty_calls_share_one_refresh_also_after_a_crash() {
    let mut provider = Provider::consented().await;
    for round in 1..=2 {
        provider.expire(&format!("access-token-{round}"));
        let results = join_all((0..20).map(|_| provider.call())).await;
        assert!(results.iter().all(|result| !result.is_error()), "{results:?}");
        assert_eq!(provider.refreshes().len(), round);
        provider.server.kill().await;
        provider.server.restart().await;
    }
    assert_eq!(provider.refreshes(), ["refresh-token-1", "refresh-token-2"]);
    assert_eq!(provider.token_in_use().await, "access-token-3");
    let secrets = ["access-token-", "refresh-token-", CLIENT_SECRET];
    assert_eq!(provider.server.leaks(secrets).await, [""; 0]);
}

#[tokio::test]
async fn a_refusal_inside_a_200_renews_the_token_and_only_a_read_is_sent_again() {
    let provider = Provider::consented().await;
    let mut document = provider.document.clone();
    document["connector"] = "slack".into();
    document["actions"] = json!(["GetIdentity", "SendMessage"]);
    document["require_approval"] = "never".into();
    let url = provider.server.create_connection("chat", document).await.url;
    let agent = provider.server.person("alice").await.agent(&url);
    consent_with_code(&provider.browser, agent.call("GetIdentity", json!({})).await.url())
        .await
        .success();
    let expire = || {
        provider.service.queue("*", Answer::json(&json!({"ok": false, "error": "token_expired"})));
    };

    expire();
    agent.call("GetIdentity", json!({})).await.json();
    assert_eq!(provider.service.last().header("authorization"), Some("Bearer access-token-3"));

    expire();
    let sent = agent.call("SendMessage", json!({"body": {"channel": "C1", "text": "Hi"}})).await;
    assert_eq!(sent.error_code(), "upstream_error");
    assert_eq!((provider.service.requests("*").len(), provider.refreshes().len()), (3, 2));
}

#[tokio::test]
async fn calls_go_on_with_a_good_token_while_its_renewal_hangs() {
    let provider = Provider::start().await;
    let brief = json!({"access_token": "brief", "refresh_token": "first", "expires_in": 15});
    let (next, gate) = (json!({"access_token": "next", "expires_in": 3600}), Gate::default());
    provider.tokens.queue("/token", Answer::json(&brief));
    provider.tokens.queue("/token", Answer::json(&next).held_by(&gate));
    provider.consent().await.success();

    eventually(async || {
        assert_eq!(provider.token_in_use().await, "brief");
        !provider.refreshes().is_empty()
    })
    .await;
    gate.open();

    eventually(async || provider.token_in_use().await == "next").await;
    assert_eq!(provider.refreshes(), ["first"]);
}

#[tokio::test]
async fn a_token_is_renewed_before_the_service_can_refuse_it() {
    let provider = Provider::start().await;
    let brief = json!({"access_token": "brief", "refresh_token": "first", "expires_in": 0.001});
    provider.tokens.queue("/token", Answer::json(&brief));
    provider.consent().await.success();

    assert_eq!(provider.token_in_use().await, "access-token-1");
    assert_eq!(provider.service.requests("*").len(), 1);
}

#[tokio::test]
async fn a_refresh_outlives_a_caller_that_hangs_up() {
    let (provider, gate) = (Provider::consented().await, Gate::default());
    let late = json!({"access_token": "late-token", "refresh_token": "late-refresh"});
    provider.tokens.queue("/token", Answer::json(&late).held_by(&gate));
    provider.expire("access-token-1");
    tokio::select! {
        result = provider.call() => panic!("{result:?}"),
        _ = provider.tokens.wait_for("/token", 2) => {}
    }
    // A whole request later, the server has seen the connection close.
    provider.agent.tools().await;
    gate.open();

    assert_eq!(provider.token_in_use().await, "late-token");
    assert_eq!(provider.refreshes(), ["refresh-token-1"]);
}

#[tokio::test]
async fn a_late_refresh_neither_replaces_nor_drops_a_newer_grant() {
    let provider = Provider::consented().await;
    let outcomes = [Answer::json(&json!({"access_token": "late"})), refusal(400, "invalid_grant")];
    for (round, late) in (1..).zip(outcomes) {
        let gate = Gate::default();
        provider.tokens.queue("/token", late.held_by(&gate));
        provider.expire(&format!("access-token-{round}"));
        let overtake = async {
            provider.tokens.wait_for("/token", 2 * round).await;
            provider.consent().await.success();
            gate.open();
        };
        let (token, ()) = tokio::join!(provider.token_in_use(), overtake);
        let newer = format!("access-token-{}", round + 1);
        assert_eq!([token, provider.token_in_use().await], [newer.as_str(); 2]);
    }
}

#[tokio::test]
async fn an_approved_call_is_not_sent_again_under_a_later_consent() {
    let (provider, gate) = (Provider::consented().await, Gate::default());
    let gating = ["connection", "update", "api", "--require-approval", "always"];
    provider.server.cli(gating).await.unwrap();
    assert_eq!(provider.call().await.error_code(), "approval_required");
    provider.server.approve_pending().await;

    provider.service.queue("*", Answer::empty(401).held_by(&gate));
    let overtake = async {
        provider.service.wait_for("*", 1).await;
        provider.consent().await.success();
        gate.open();
    };
    let (result, ()) = tokio::join!(provider.call(), overtake);
    assert_eq!(result.error_code(), "upstream_error");
    assert_eq!(provider.service.requests("*").len(), 1);
}

#[tokio::test]
async fn a_failure_inside_a_200_stores_nothing() {
    let provider = Provider::start().await;
    for failure in [
        json!({"error": "bad_verification_code"}),
        json!({"ok": false, "error": "invalid_code", "access_token": "unusable"}),
    ] {
        provider.tokens.queue("/token", Answer::json(&failure));
        let page = provider.consent().await;
        assert!(page.text().contains(failure["error"].as_str().unwrap()), "{page}");
        assert_eq!(provider.call().await.error_code(), "consent_required");
    }
    assert!(provider.service.requests("*").is_empty());
}

#[tokio::test]
async fn sparse_and_form_encoded_replies_are_accepted() {
    let provider = Provider::start().await;
    let form = "access_token=form%2Ftoken&token_type=bearer&refresh_token=lasting";
    provider.tokens.queue("/token", Answer::body("application/x-www-form-urlencoded", form));
    provider.consent().await.success();
    assert_eq!(provider.token_in_use().await, "form/token");
    assert_eq!(provider.refreshes(), [""; 0]);

    let sparse = json!({"access_token": "second", "expires_in": "3600"});
    provider.tokens.queue("/token", Answer::json(&sparse));
    provider.expire("form/token");
    assert_eq!(provider.token_in_use().await, "second");

    provider.expire("second");
    assert_eq!(provider.token_in_use().await, "access-token-1");
    assert_eq!(provider.refreshes(), ["lasting"; 2]);
}

#[tokio::test]
async fn a_second_401_is_not_refreshed_again() {
    let provider = Provider::consented().await;
    provider.service.always("/me", Answer::empty(401));
    assert_eq!(provider.call().await.error_code(), "unauthorized");
    assert_eq!((provider.refreshes().len(), provider.service.requests("*").len()), (1, 2));
}

#[tokio::test]
async fn a_token_endpoint_in_trouble_keeps_the_grant_and_says_who_must_act() {
    let provider = Provider::consented().await;
    let troubles = [
        (Answer::empty(503), "try again"),
        (Answer::drop_connection(), "try again"),
        (refusal(401, "invalid_client"), "A manager must check"),
    ];
    for (round, (trouble, remedy)) in (1..).zip(troubles) {
        provider.tokens.queue("/token", trouble);
        provider.expire(&format!("access-token-{round}"));
        let failed = provider.call().await;
        assert_eq!(failed.error_code(), "upstream_error");
        assert!(failed.text().contains(remedy), "{failed:?}");
        eventually(async || !provider.call().await.is_error()).await;
        assert_eq!(provider.refreshes().len(), 2 * round);
    }

    provider.tokens.queue("/token", Answer::empty(429).header("retry-after", "200"));
    provider.expire("access-token-4");
    for _ in 0..3 {
        assert_eq!(provider.call().await.error()["retry_after"], 200);
    }
    assert_eq!(provider.refreshes().len(), 7);
}

#[tokio::test]
async fn the_client_secret_goes_in_the_body_or_as_basic() {
    let mut provider = Provider::consented().await;
    let exchange = provider.tokens.last();
    assert_eq!(exchange.form("client_secret").as_deref(), Some(CLIENT_SECRET));
    assert_eq!(exchange.header("authorization"), None);

    provider.document["auth"]["client_auth"] = "basic".into();
    provider.server.update_connection("api", provider.document.clone()).await;
    provider.expire("access-token-1");
    provider.token_in_use().await;
    let refresh = provider.tokens.last();
    assert_eq!(
        refresh.header("authorization"),
        Some("Basic dGhlLWNsaWVudDp0aGUtY2xpZW50LXNlY3JldA==")
    );
    assert_eq!(refresh.form("client_secret"), None);
}

#[tokio::test]
async fn a_grant_that_the_provider_revoked_asks_for_consent_again() {
    let provider = Provider::consented().await;
    provider.tokens.queue("/token", refusal(400, "invalid_grant"));
    provider.expire("access-token-1");
    let asked = provider.call().await;
    assert_eq!(asked.error_code(), "consent_required");

    super::consent_with_code(&provider.browser, asked.url()).await.success();
    assert_eq!(provider.token_in_use().await, "access-token-2");
}
