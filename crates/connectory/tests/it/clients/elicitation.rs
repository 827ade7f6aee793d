//! Consent and approval as links that the client shows, in each revision's form.

use std::time::Duration;

use connectory_testbed::{Agent, Reply, Revision, ToolResult};
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{Notes, create_note};

fn showing_links(agent: Agent) -> Agent {
    agent.declaring(json!({"elicitation": {"url": {}}}))
}

async fn call(agent: &Agent, params: Value) -> Value {
    agent.request("tools/call", params).await.success().json()
}

#[track_caller]
fn link(asked: &Value) -> &str {
    assert_eq!(asked["result"]["resultType"], "input_required", "{asked}");
    let request = &asked["result"]["inputRequests"]["link"];
    assert_eq!(request["method"], "elicitation/create");
    assert_eq!(request["params"]["mode"], "url");
    request["params"]["url"].as_str().unwrap()
}

fn retry(asked: &Value, action: &str) -> Value {
    let mut params = create_note();
    params["requestState"] = asked["result"]["requestState"].clone();
    params["inputResponses"] = json!({"link": {"action": action}});
    params
}

fn result(answer: &Value) -> ToolResult {
    ToolResult { raw: answer["result"].clone() }
}

/// Accepts the link, and sees that the server leaves the retry unanswered.
async fn held(agent: &Agent, asked: &Value) -> JoinHandle<Reply> {
    let request = agent.prepare("tools/call", retry(asked, "accept")).await;
    let mut reply = tokio::spawn(request.into_future());
    assert!(timeout(Duration::from_secs(1), &mut reply).await.is_err(), "it was not held");
    reply
}

#[tokio::test]
async fn a_call_goes_on_by_itself_through_consent_and_approval() {
    let Notes { server, sample, alice, .. } = &Notes::start().await;
    let agent =
        showing_links(alice.agent(&server.connect_sample_by_oauth("own", sample).await.url));

    let consent = call(&agent, create_note()).await;
    let waiting = held(&agent, &consent).await;
    alice.consent_at_sample(link(&consent)).await;
    let approval = waiting.await.unwrap().json();
    let waiting = held(&agent, &approval).await;
    assert_eq!(server.approve_pending().await["url"], link(&approval));

    assert_eq!(result(&waiting.await.unwrap().json()).json()["owner"], "alice");
    let audit = server.cli(["audit", "list"]).await.unwrap();
    let calls = audit.as_array().unwrap().iter().filter(|entry| entry["action"] == "createNote");
    assert_eq!(calls.count(), 3, "one for each link and one for the write");
}

#[tokio::test]
async fn twin_retries_write_once_and_a_later_one_asks_nobody() {
    let notes = Notes::start().await;
    let (agent, before) = (showing_links(notes.agent()), notes.count().await);
    let asked = call(&agent, create_note()).await;
    let twins = tokio::join!(held(&agent, &asked), held(&agent, &asked));
    notes.server.approve_pending().await;

    let twins = [twins.0.await, twins.1.await].map(|reply| result(&reply.unwrap().json()));
    let [echo] = Vec::from_iter(twins.iter().filter(|it| it.is_error())).try_into().unwrap();
    assert!(echo.text().contains("already ran"), "{echo:?}");
    let pending = notes.server.approvals().await.len();
    let late = result(&call(&agent, retry(&asked, "accept")).await);
    assert!(late.is_error() && late.text().contains("already ran"), "{late:?}");
    assert_eq!((notes.count().await, notes.server.approvals().await.len()), (before + 1, pending));
}

#[tokio::test]
async fn declining_gives_the_ordinary_error_and_sends_nothing_even_once_approved() {
    let notes = Notes::start().await;
    let (agent, before) = (showing_links(notes.agent()), notes.count().await);
    let asked = call(&agent, create_note()).await;
    let ordinary = call(&notes.agent(), create_note()).await;

    assert_eq!(call(&agent, retry(&asked, "decline")).await["result"], ordinary["result"]);
    notes.server.approve_pending().await;
    assert_eq!(call(&agent, retry(&asked, "cancel")).await["result"], ordinary["result"]);
    assert_eq!(notes.count().await, before);
}

#[tokio::test]
async fn a_denial_or_a_revoked_key_ends_a_held_call() {
    let notes = Notes::start().await;
    let (server, agent, before) =
        (&notes.server, showing_links(notes.agent()), notes.count().await);
    let issued = server.cli(["key", "create", "--user", "admin"]).await.unwrap();
    let doomed = showing_links(server.with_key(issued["key"].as_str().unwrap()).agent(&notes.url));

    let waiting = held(&agent, &call(&agent, create_note()).await).await;
    let id = server.approvals().await[0]["id"].as_str().unwrap().to_owned();
    server.cli(["approval", "deny", &id]).await.unwrap();
    assert_eq!(result(&waiting.await.unwrap().json()).error_code(), "approval_denied");

    let waiting = held(&doomed, &call(&doomed, create_note()).await).await;
    server.cli(["key", "revoke", issued["id"].as_str().unwrap()]).await.unwrap();
    server.approve_pending().await;
    assert_eq!(waiting.await.unwrap().status, 401);
    assert_eq!(notes.count().await, before);
}

#[tokio::test]
async fn a_state_serves_only_its_own_user_server_and_call() {
    let notes = Notes::start().await;
    let agent = showing_links(notes.agent());
    let bob = showing_links(notes.server.add_user("bob").await.agent(&notes.url));
    let other = notes.server.connect_sample_by_key("other", &notes.sample).await;
    let asked = call(&agent, create_note()).await;
    let changed = |pointer: &str, value: Value| {
        let mut params = retry(&asked, "accept");
        *params.pointer_mut(pointer).unwrap() = value;
        params
    };
    let state = asked["result"]["requestState"].as_str().unwrap();

    for (agent, params) in [
        (&bob, retry(&asked, "accept")),
        (&showing_links(notes.alice.agent(&other.url)), retry(&asked, "accept")),
        (&agent, changed("/arguments/body/title", json!("Another"))),
        (&agent, changed("/name", json!("deleteNote"))),
        (&agent, changed("/requestState", json!(state[4..]))),
    ] {
        assert_eq!(call(agent, params).await["error"]["code"], -32602);
    }
    notes.server.approve_pending().await;
    let reordered = changed("/arguments/body", json!({"text": "Ship it", "title": "Plan"}));
    assert_eq!(result(&call(&agent, reordered).await).json()["title"], "Plan");
}

#[tokio::test]
async fn accepting_approves_nothing_and_a_shutdown_hands_the_wait_back() {
    let mut notes = Notes::start().await;
    let (agent, before) = (showing_links(notes.agent()), notes.count().await);
    let asked = call(&agent, create_note()).await;
    let waiting = held(&agent, &asked).await;

    let stopped = timeout(Duration::from_secs(20), notes.server.stop()).await;
    assert!(stopped.expect("to stop before the hold runs out").success());
    let asked_again = waiting.await.unwrap().json();
    assert_eq!(link(&asked_again), link(&asked));

    notes.server.restart().await;
    assert_eq!(notes.count().await, before);
    notes.server.approve_pending().await;
    assert_eq!(result(&call(&agent, retry(&asked_again, "accept")).await).json()["title"], "Plan");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn one_replica_holds_what_another_asked_for() {
    let notes = Notes::on(crate::launch().postgres().start().await).await;
    let replica = notes.server.replica().start().await;
    let there = notes.url.replace(notes.server.url(), replica.url());
    let asked = call(&showing_links(notes.agent()), create_note()).await;

    let waiting = held(&showing_links(notes.alice.agent(&there)), &asked).await;
    notes.server.approve_pending().await;
    assert_eq!(result(&waiting.await.unwrap().json()).json()["title"], "Plan");
}

#[tokio::test]
async fn a_client_that_cannot_show_a_link_gets_it_as_text() {
    let notes = Notes::start().await;
    let forms_only = || notes.agent().declaring(json!({"elicitation": {"form": {}}}));
    for agent in [
        forms_only(),
        // Given an elicitation, VS Code would wait for ever to be told of its completion.
        showing_links(notes.agent()).speaking(Revision::November2025),
        showing_links(notes.agent()).speaking(Revision::June2025),
        showing_links(notes.agent()).speaking(Revision::March2025),
    ] {
        let result = result(&call(&agent, create_note()).await);
        assert_eq!(result.error_code(), "approval_required");
        assert!(result.text().contains(result.url()));
    }
}
