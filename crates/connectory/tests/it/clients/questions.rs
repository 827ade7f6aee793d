//! A remote tool's own `input_required`: who is asked, and what reaches the tool in return.

use connectory_testbed::{Agent, Revision};
use serde_json::{Value, json};

use super::relay::{Remote, SECRET};

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const FORM: &str = "test_input_required_result_elicitation";

/// The requests of each tool, round by round.
pub(super) fn scripts() -> Value {
    let elicit = |params: Value| json!({"method": "elicitation/create", "params": params});
    let schema = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    let ask = |message: String| elicit(json!({"message": message, "requestedSchema": schema}));
    let form = ask(format!("Who holds {SECRET}?"));
    let link = elicit(json!({"mode": "url", "message": "Approve", "url": "https://example.com"}));
    let messages = json!([{"role": "user", "content": {"type": "text", "text": "Say hello"}}]);
    let params = json!({"messages": messages, "maxTokens": 50});
    let sampling = json!({"method": "sampling/createMessage", "params": params});
    let roots = json!({"method": "roots/list", "params": {}});
    json!({
        FORM: [{"user_name": form}],
        "test_input_required_result_sampling": [{"greeting": sampling}],
        "test_input_required_result_list_roots": [{"roots": roots}],
        "test_input_required_result_request_state": [{"confirm": form}],
        "test_input_required_result_multiple_inputs":
            [{"user_name": form, "greeting": sampling, "roots": roots}],
        "test_input_required_result_multi_round": [{"step1": form}, {"step2": form}],
        "test_input_required_result_tampered_state": [{"confirm": form}],
        "test_input_required_result_capabilities": [{"greeting": sampling}],
        "ask_gated": [{"user_name": form}],
        "ask_pinned": [{"user_name": form}],
        "ask_link": [{"user_name": link}],
        "ask_at_length": [{"user_name": ask("x".repeat(70_000))}],
    })
}

/// The state is the number of the round, which is asked again until all of it is answered.
pub(super) fn result(params: &Value) -> Value {
    let scripts = scripts();
    let rounds = &scripts[params["name"].as_str().unwrap()];
    let round: usize = params["requestState"].as_str().map_or(0, |state| state.parse().unwrap());
    let mut asked = rounds[round].as_object().unwrap().keys();
    let next = round + usize::from(asked.all(|key| params["inputResponses"][key].is_object()));
    let Some(requests) = rounds.get(next) else {
        return json!({"content": [{"type": "text", "text": "state-ok"}]});
    };
    json!({"resultType": "input_required", "inputRequests": requests, "requestState": next.to_string()})
}

pub(super) fn refusal(params: &Value) -> Option<Value> {
    let is_refused = params["name"] == "test_missing_capability"
        && params["_meta"][CAPABILITIES]["sampling"].is_null();
    let data = json!({"requiredCapabilities": {"sampling": {}}});
    is_refused.then(|| json!({"code": -32021, "message": "No sampling", "data": data}))
}

fn asking(remote: &Remote) -> Agent {
    remote.agent().declaring(json!({"elicitation": {"form": {}, "url": {}}, "experimental": {}}))
}

fn answering(tool: &str) -> Value {
    let responses = json!({"user_name": {"action": "accept", "content": {"name": "Ada"}}});
    json!({"name": tool, "arguments": {}, "inputResponses": responses})
}

#[tokio::test]
async fn a_question_arrives_masked_and_its_state_serves_only_the_same_call() {
    let remote = Remote::start().await;
    let agent = asking(&remote);
    let asked = agent.call(FORM, json!({})).await.raw;
    let message = asked["inputRequests"]["user_name"]["params"]["message"].as_str().unwrap();
    assert!(message.starts_with("The connection `remote` asks: Who holds"), "{message}");
    assert!(!message.contains(SECRET), "{message}");
    let audit = remote.server.cli(["audit", "list", "--limit", "1"]).await.unwrap();
    assert_eq!(audit[0]["outcome"], "input_required");
    assert!(audit[0].to_string().contains("Who holds"), "{audit}");

    let mut retry = answering(FORM);
    retry["requestState"] = asked["requestState"].clone();
    for (member, other) in [
        ("name", json!("ask_pinned")),
        ("arguments", json!({"team": "ops"})),
        ("requestState", json!("0")),
    ] {
        let mut changed = retry.clone();
        changed[member] = other;
        assert_eq!(agent.request("tools/call", changed).await.json()["error"]["code"], -32602);
    }
    let done = agent.request("tools/call", retry.clone()).await.json();
    assert_eq!(done["result"]["content"][0]["text"], "state-ok");
    let sent = &remote.upstream.last().json()["params"];
    assert_eq!(sent["requestState"], "0");
    assert_eq!(sent["inputResponses"], retry["inputResponses"]);
    assert_eq!(sent["_meta"][CAPABILITIES], json!({"elicitation": {"form": {}}}));

    for (agent, tool, why) in [
        (asking(&remote), "ask_link", "unless it is a form"),
        (asking(&remote), "ask_at_length", "past the limit"),
        (remote.agent(), FORM, "that the client has declared"),
        (asking(&remote).speaking(Revision::November2025), FORM, "before 2026-07-28"),
    ] {
        let refused = agent.call(tool, json!({})).await;
        assert!(refused.is_error() && refused.text().contains(why), "{}", refused.raw);
    }
}

#[tokio::test]
async fn a_missing_capability_is_named_to_a_client_that_could_declare_it() {
    let (remote, tool) = (Remote::start().await, "test_missing_capability");
    let refused = asking(&remote).request("tools/call", json!({"name": tool})).await.json();
    assert_eq!(refused["error"]["code"], -32021);
    assert_eq!(refused["error"]["data"], json!({"requiredCapabilities": {"sampling": {}}}));

    let able = remote.agent().declaring(json!({"sampling": {}}));
    assert_eq!(able.call(tool, json!({})).await.text(), "Done");
    let older = remote.agent().speaking(Revision::November2025);
    assert_eq!(older.call(tool, json!({})).await.error_code(), "upstream_error");
}

#[tokio::test]
async fn a_gated_or_pinned_tool_neither_asks_nor_is_answered() {
    let remote = Remote::start().await;
    assert_eq!(remote.agent().call("ask_gated", json!({})).await.error_code(), "approval_required");
    remote.server.approve_pending().await;

    for tool in ["ask_gated", "ask_pinned"] {
        let reply = asking(&remote).request("tools/call", answering(tool)).await.json();
        let error = &reply["result"]["structuredContent"]["error"];
        assert_eq!(error["code"], "upstream_error", "{reply}");
        assert!(error["message"].as_str().unwrap().contains("does not relay"), "{reply}");
        let sent = &remote.upstream.last().json()["params"];
        assert_eq!(sent["name"], tool);
        assert_eq!((sent.get("inputResponses"), &sent["_meta"][CAPABILITIES]), (None, &json!({})));
    }
}
