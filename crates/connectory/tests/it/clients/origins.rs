//! Clients in a browser.

use connectory_testbed::Reply;
use serde_json::json;

use super::{Notes, who_am_i};

const CHAT: &str = "https://chat.example.com";

async fn preflight(notes: &Notes, origin: &str) -> Reply {
    let request = notes.server.anonymous().request("OPTIONS", &notes.url).header("origin", origin);
    let request = request.header("access-control-request-method", "POST");
    request.header("access-control-request-headers", "authorization,mcp-method").await
}

async fn call_from(notes: &Notes, origin: &str) -> Reply {
    notes.agent().prepare("tools/call", who_am_i()).await.header("origin", origin).await
}

async fn assert_refused(notes: &Notes, origin: &str) {
    for reply in [preflight(notes, origin).await, call_from(notes, origin).await] {
        let allowed = reply.header("access-control-allow-origin");
        assert_eq!((reply.status.as_u16(), allowed), (403, None), "{origin}");
    }
}

#[tokio::test]
async fn pages_call_only_while_their_origin_is_listed() {
    let notes = Notes::start().await;
    assert_refused(&notes, CHAT).await;
    notes.server.cli(["origin", "add", CHAT]).await.unwrap();

    let asked = preflight(&notes, CHAT).await;
    assert_eq!(asked.header("access-control-allow-headers"), Some("authorization,mcp-method"));
    assert!(asked.header("access-control-allow-methods").unwrap().contains("POST"));
    let stranger = notes.server.anonymous().post(&notes.url).header("origin", CHAT).await;
    for (reply, status) in [(asked, 204), (call_from(&notes, CHAT).await, 200), (stranger, 401)] {
        assert_eq!(reply.status, status);
        assert_eq!(reply.header("access-control-allow-origin"), Some(CHAT));
        assert!(
            reply.header("access-control-expose-headers").unwrap().contains("WWW-Authenticate")
        );
        assert_eq!(reply.header("access-control-allow-credentials"), None);
    }

    for other in ["http://chat.example.com", "https://chat.example.com:8443", "null"] {
        assert_refused(&notes, other).await;
    }
    let rebound = notes.agent().prepare("tools/call", who_am_i()).await.header("origin", CHAT);
    assert_eq!(rebound.header("host", "chat.example.com").await.status, 403);
    notes.server.cli(["origin", "remove", CHAT]).await.unwrap();
    assert_refused(&notes, CHAT).await;
}

#[tokio::test]
async fn only_an_admin_lists_origins_and_only_whole_ones() {
    let server = crate::start().await;
    for spelling in ["HTTPS://Chat.Example.com:443/", CHAT] {
        assert_eq!(server.cli(["origin", "add", spelling]).await, Ok(json!({"origin": CHAT})));
    }
    for wrong in ["*", "https://*.example.com", "chat.example.com", "https://example.com/chat"] {
        let error = server.cli(["origin", "add", wrong]).await.unwrap_err();
        assert!(error.contains("no path or wildcard"), "{error}");
    }
    let absent = server.cli(["origin", "remove", "https://example.com"]).await.unwrap_err();
    assert!(absent.contains("not listed"), "{absent}");

    let manager = server.add_user_with_role("mia", "manager").await.account().await;
    for command in [&["origin", "add", CHAT][..], &["origin", "remove", CHAT], &["origin", "list"]]
    {
        assert!(manager.cli(command).await.unwrap_err().contains("admin"));
    }
    assert_eq!(server.cli(["origin", "list"]).await, Ok(json!([{"origin": CHAT}])));
}
