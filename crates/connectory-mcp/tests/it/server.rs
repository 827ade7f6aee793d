use connectory_mcp::Revision::{self, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};
use connectory_mcp::server::{Item, MAX_BATCH, MAX_DEPTH, ToolResult, refusal};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use crate::{Reply, ask, post, request, tools};

const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// A stateless call of `name`, altered.
fn altered(name: &str, alter: impl FnOnce(&mut HeaderMap, &mut Value)) -> Reply {
    let (mut headers, mut body) = request(V2026_07_28, "tools/call", json!({ "name": name }));
    alter(&mut headers, &mut body["params"]);
    let reply = post(&headers, body.to_string());
    assert_eq!(reply.json()["id"], 7);
    reply
}

fn with_header(name: &'static str, value: &str) -> Reply {
    altered("echo", |headers, _| drop(headers.insert(name, value.parse().unwrap())))
}

#[test]
fn the_handshake_settles_on_the_wanted_revision_or_the_newest_that_has_one() {
    for (wanted, settled) in [
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        ("2025-11-25", "2025-11-25"),
        ("2026-07-28", "2025-11-25"),
        ("1999-01-01", "2025-11-25"),
    ] {
        let reply = ask(V2025_03_26, "initialize", json!({ "protocolVersion": wanted }));
        let expected = json!({
            "protocolVersion": settled,
            "serverInfo": { "name": "sample", "version": "1.2" },
            "instructions": "Be brief.",
            "capabilities": { "tools": {} },
        });
        assert_eq!(reply.result(), expected);
        assert_eq!(reply.headers["content-type"], "application/json");
    }
    assert_eq!(ask(V2025_03_26, "initialize", json!({})).error(), (200, -32602));
}

#[test]
fn discovery_names_every_revision() {
    let expected = json!({
        "resultType": "complete",
        "ttlMs": 0,
        "cacheScope": "private",
        "supportedVersions": ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"],
        "_meta": { "io.modelcontextprotocol/serverInfo": { "name": "sample", "version": "1.2" } },
        "instructions": "Be brief.",
        "capabilities": { "tools": {} },
    });
    assert_eq!(ask(V2026_07_28, "server/discover", json!({})).result(), expected);
    assert_eq!(ask(V2025_03_26, "server/discover", json!({})).error(), (400, -32602));
}

#[test]
fn every_revision_lists_and_calls() {
    let listed = json!([{
        "name": "echo",
        "title": "Echo",
        "description": "Repeats its \"arguments\".",
        "inputSchema": { "type": "object" },
        "annotations": {
            "readOnlyHint": true,
            "destructiveHint": false,
            "idempotentHint": true,
            "openWorldHint": false,
        },
    }]);
    assert_eq!(serde_json::from_slice::<Value>(&tools().to_json()).unwrap(), listed);
    for revision in Revision::ALL {
        let list = ask(revision, "tools/list", json!({})).result();
        assert_eq!(list["tools"], listed);
        assert_eq!(list["cacheScope"] == "private", revision == V2026_07_28);
        let call = ask(revision, "tools/call", json!({ "name": "echo" })).result();
        assert_eq!(call["content"][1], json!({ "type": "text", "text": "{}" }));
        assert_eq!(call["resultType"] == "complete", revision == V2026_07_28);
    }
}

#[test]
fn ids_and_arguments_keep_their_spelling() {
    let arguments = r#"{ "n": 123456789012345678901234567890.10 }"#;
    let body = format!(
        "\u{feff}{{\"params\":{{\"arguments\":{arguments},\"name\":\"e\\u0063ho\"}},\r\n\
         \"id\":18446744073709551616,\"method\":\"tools\\/call\",\"jsonrpc\":\"2.0\"}}\n"
    );
    let reply = post(&HeaderMap::new(), body);
    assert!(reply.text.contains(r#""id":18446744073709551616,"#), "{}", reply.text);
    assert_eq!(reply.result()["content"][0]["text"], "echo");
    assert_eq!(reply.result()["content"][1]["text"], arguments);
}

#[test]
fn bad_parameters_are_errors_under_http_200() {
    for revision in Revision::ALL {
        for (method, params) in [
            ("tools/call", json!({ "name": "missing" })),
            ("tools/call", json!({ "name": 1 })),
            ("tools/call", json!({ "name": "echo", "arguments": [] })),
            ("tools/list", json!({ "cursor": "2" })),
        ] {
            assert_eq!(ask(revision, method, params).error(), (200, -32602));
        }
        for cursor in [json!(null), json!("")] {
            assert!(ask(revision, "tools/list", json!({ "cursor": cursor })).result().is_object());
        }
    }
}

#[test]
fn an_unknown_method_is_404_only_where_there_are_no_sessions() {
    for revision in [V2025_03_26, V2025_06_18, V2025_11_25] {
        assert_eq!(ask(revision, "prompts/list", json!({})).error(), (200, -32601));
        assert_eq!(ask(revision, "ping", json!({})).result(), json!({}));
    }
    for method in ["prompts/list", "ping", "initialize"] {
        assert_eq!(ask(V2026_07_28, method, json!({})).error(), (404, -32601));
    }
}

#[test]
fn a_stateless_request_needs_its_meta() {
    assert_eq!(altered("echo", |_, params| params["_meta"] = json!(null)).error(), (400, -32602));
    assert_eq!(altered("echo", |_, params| *params = json!(["echo"])).error(), (400, -32602));
    for member in [VERSION, CAPABILITIES] {
        let reply = altered("echo", |_, params| params["_meta"][member] = json!(1));
        assert_eq!(reply.error(), (400, -32602));
    }
}

#[test]
fn headers_must_agree_with_the_body() {
    for name in ["mcp-protocol-version", "mcp-method", "mcp-name"] {
        assert_eq!(altered("echo", |headers, _| drop(headers.remove(name))).error(), (400, -32020));
        assert_eq!(with_header(name, "2025-11-25").error(), (400, -32020));
        let twice = altered("echo", |headers, _| {
            headers.append(name, "other".parse().unwrap());
        });
        assert_eq!(twice.error(), (400, -32020));
    }
    assert_eq!(with_header("mcp-method", "TOOLS/CALL").error(), (400, -32020));
    assert_eq!(with_header("mcp-name", "=?base64?ZWNobw?=").error(), (400, -32020));
    for name in [" echo ", "=?base64?ZWNobw==?="] {
        assert_eq!(with_header("mcp-name", name).result()["isError"], false);
    }
}

#[test]
fn an_unsupported_version_is_told_the_supported_ones() {
    let stated = altered("echo", |headers, params| {
        headers.insert("mcp-protocol-version", "v9".parse().unwrap());
        params["_meta"][VERSION] = json!("v9");
    });
    let announced = altered("echo", |headers, params| {
        headers.insert("mcp-protocol-version", "v9".parse().unwrap());
        params["_meta"] = json!({});
    });
    for reply in [stated, announced] {
        assert_eq!(reply.error(), (400, -32022));
        let data = json!({ "supported": Revision::ALL.map(Revision::as_str), "requested": "v9" });
        assert_eq!(reply.json()["error"]["data"], data);
    }
}

#[test]
fn notifications_and_responses_are_accepted() {
    for revision in Revision::ALL {
        let (headers, _) = request(revision, "notifications/cancelled", json!({}));
        for body in [
            r#"{"jsonrpc":"2.0","method":"notifications/cancelled"}"#,
            r#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"echo"}}"#,
            r#"{"jsonrpc":"2.0","id":1,"result":{}}"#,
            r#"{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":""}}"#,
        ] {
            let reply = post(&headers, body);
            assert_eq!((reply.status, reply.text.as_str()), (202, ""));
        }
    }
}

#[test]
fn what_is_not_a_message_is_a_bad_request() {
    for (body, code) in [
        (&b""[..], -32700),
        (b"{\"jsonrpc\"", -32700),
        (b"\"\xff\"", -32700),
        (b"[{]", -32700),
        (b"3", -32600),
        (b"[]", -32600),
        (br#"{"id":1,"method":"ping"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":1}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/list"}"#, -32600),
    ] {
        assert_eq!(post(&HeaderMap::new(), body).error(), (400, code), "{}", body.escape_ascii());
    }
    let refused = Reply::of(refusal(StatusCode::FORBIDDEN, "Foreign origin."));
    assert_eq!(refused.error(), (403, -32600));
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    let call = |depth: usize| {
        // The message, its parameters and the arguments are three levels.
        let nested = (3..depth).fold(json!("[{\"\\".repeat(200)), |inner, _| json!([inner]));
        ask(V2025_06_18, "tools/call", json!({ "name": "echo", "arguments": { "a": nested } }))
    };
    assert_eq!(call(MAX_DEPTH).result()["isError"], false);
    assert_eq!(call(MAX_DEPTH + 1).error(), (400, -32600));
    assert!(post(&HeaderMap::new(), "[".repeat(100_000)).text.contains("100 levels"));
}

#[test]
fn only_the_oldest_revision_takes_a_batch() {
    let message = |method, params| request(V2025_03_26, method, params).1;
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    let batch = json!([
        notification,
        message("tools/list", json!({})),
        message("tools/call", json!({ "name": "echo" })),
        message("initialize", json!({ "protocolVersion": "2025-03-26" })),
        [],
    ]);
    let answers = post(&HeaderMap::new(), batch.to_string()).json();
    assert_eq!(answers.as_array().unwrap().len(), 4);
    assert_eq!(answers[0]["result"]["tools"][0]["name"], "echo");
    assert_eq!(answers[1]["result"]["isError"], false);
    assert!(answers[2]["error"]["code"] == -32600 && answers[3]["error"]["code"] == -32600);

    let repeated = |count| post(&HeaderMap::new(), json!(vec![&notification; count]).to_string());
    assert_eq!(repeated(MAX_BATCH).status, 202);
    assert_eq!(repeated(MAX_BATCH + 1).error(), (400, -32600));
    for revision in [V2025_06_18, V2025_11_25, V2026_07_28] {
        let (headers, body) = request(revision, "tools/list", json!({}));
        assert_eq!(post(&headers, json!([body]).to_string()).error(), (400, -32600));
    }
}

#[test]
fn a_result_carries_each_kind_of_item() {
    let binary = |media_type| Item::Binary { media_type, bytes: b"\xff\xd8\xff", uri: "reply:1" };
    let link = json!({ "type": "resource_link", "uri": "a:b", "name": "b" });
    let items = [binary("image/jpeg"), binary("audio/wav"), binary("text/x"), Item::Other(&link)];
    let blob = json!({ "uri": "reply:1", "blob": "/9j/", "mimeType": "text/x" });
    let content = json!([
        { "type": "image", "data": "/9j/", "mimeType": "image/jpeg" },
        { "type": "audio", "data": "/9j/", "mimeType": "audio/wav" },
        { "type": "resource", "resource": blob },
        link,
    ]);
    let written: Value = serde_json::from_slice(&ToolResult::new(items).to_json()).unwrap();
    assert_eq!(written, json!({ "content": content, "isError": false }));
}

#[test]
fn a_client_that_declares_nothing_gets_a_failure_in_place_of_an_elicitation() {
    for revision in Revision::ALL {
        let result = ask(revision, "tools/call", json!({ "name": "ask" })).result();
        assert_eq!(result["content"], json!([{ "type": "text", "text": "Go." }]));
        assert!(result["isError"] == true && result["structuredContent"]["error"] == 1);
    }
}

#[test]
fn a_stateless_client_gets_the_link_as_an_input_request_and_retries() {
    let first = altered("ask", |_, params| {
        params["_meta"][CAPABILITIES] = json!({ "elicitation": { "url": {} } });
    });
    let link = json!({ "mode": "url", "message": "Approve it.", "url": "https://example.com/a" });
    let expected = json!({
        "resultType": "input_required",
        "inputRequests": { "link": { "method": "elicitation/create", "params": link } },
        "requestState": "sealed",
    });
    assert_eq!(first.result(), expected);

    let retry = |state: &str, responses: Value| {
        altered("ask", |_, params| {
            params["requestState"] = state.into();
            params["inputResponses"] = responses;
        })
    };
    let declined = retry("sealed", json!({ "link": { "action": "decline" }, "extra": 1 }));
    assert_eq!(declined.result()["content"][0]["text"], "Some(Decline)");
    assert_eq!(retry("sealed", json!({})).result()["content"][0]["text"], "None");
    assert_eq!(retry("altered", json!({})).error(), (200, -32602));
    assert_eq!(retry("sealed", json!({ "link": { "action": "maybe" } })).error(), (200, -32602));
}
