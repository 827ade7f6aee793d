use connectory_testbed::{Agent, Answer, Client, Recorder, Revision};
use serde_json::json;

#[tokio::test]
async fn each_revision_opens_and_calls_in_its_own_way() {
    for (revision, requests, version, session, name) in [
        (Revision::March2025, 3, None, Some("s"), None),
        (Revision::June2025, 3, Some("2025-06-18"), Some("s"), None),
        (Revision::November2025, 3, Some("2025-11-25"), Some("s"), None),
        (Revision::July2026, 1, Some("2026-07-28"), None, Some("echo")),
    ] {
        let server = Recorder::start().await;
        server.on("POST /mcp", |request| {
            let params = &request.json()["params"];
            let content = [json!({"type": "text", "text": params["arguments"].to_string()})];
            let result = json!({"protocolVersion": params["protocolVersion"], "content": content});
            Answer::json(&json!({"result": result})).header("mcp-session-id", "s")
        });
        let agent = Agent::new(Client::new(server.url()), "/mcp").speaking(revision);

        // Spawned, because tests of parallel calls need the future to be `Send`.
        let call = tokio::spawn(async move { agent.call("echo", json!({"n": 1})).await });
        assert_eq!(call.await.unwrap().json(), json!({"n": 1}));
        assert_eq!(server.requests("*").len(), requests);
        let sent = server.last();
        let headers = ["mcp-protocol-version", "mcp-session-id", "mcp-name"];
        assert_eq!(headers.map(|header| sent.header(header)), [version, session, name]);
    }
}
