//! What a stop waits for.

use connectory_testbed::{Answer, Gate, eventually};
use serde_json::json;

use super::service::{Service, add_consenting};
use super::{API, note, whoami};
use crate::start;

#[tokio::test]
async fn a_stop_drains_calls_finishes_refreshes_and_flushes_the_audit() {
    let mut server = start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let (alice, bob) = (alice.agent(API), add_consenting(&server, "bob").await.agent(API));
    let (reply, tokens) = (Gate::default(), service.hold_next_tokens());
    service.recorder.queue("/api/me", Answer::json(&json!({"user": "slow"})).held_by(&reply));
    let reading = tokio::spawn({
        let alice = alice.clone();
        async move { whoami(&alice).await }
    });
    service.recorder.wait_for("/api/me", 1).await;
    // This agent hangs up in the middle of a refresh.
    service.expire("bob");
    tokio::select! {
        result = bob.call("write", note("a")) => panic!("answered early: {result:?}"),
        () = eventually(async || service.refreshes() == 1) => {}
    }

    server.process().terminate();
    eventually(async || server.anonymous().get("/healthz").try_send().await.is_err()).await;
    reply.open();
    assert_eq!(reading.await.unwrap(), "slow");
    tokens.open();
    assert!(server.process().exit().await.success());

    server.restart().await;
    let calls = server.cli(["audit", "list", "--kind", "call", "--outcome", "ok"]).await.unwrap();
    assert_eq!(calls.as_array().unwrap().len(), 2, "{calls}");
    assert_eq!(whoami(&bob).await, "bob");
    assert_eq!(service.refreshes(), 1);
}

#[tokio::test]
async fn a_second_interrupt_stops_waiting_and_still_flushes_the_audit() {
    let mut server = start().await;
    let (service, alice) = Service::with_alice(&server).await;
    let (alice, never) = (alice.agent(API), Gate::default());
    service.recorder.queue("/api/me", Answer::json(&json!({})).held_by(&never));
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "me"}});
    let held = tokio::spawn(alice.post(&call).try_send());
    service.recorder.wait_for("/api/me", 1).await;
    whoami(&alice).await;

    server.process().interrupt();
    eventually(async || server.anonymous().get("/healthz").try_send().await.is_err()).await;
    server.process().interrupt();
    assert!(server.process().exit().await.success());
    assert!(held.await.unwrap().is_err() && server.logs().contains("without waiting"));

    server.restart().await;
    let calls = server.cli(["audit", "list", "--kind", "call", "--outcome", "ok"]).await.unwrap();
    assert_eq!(calls.as_array().unwrap().len(), 1, "{calls}");
}
