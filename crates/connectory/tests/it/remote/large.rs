use connectory_testbed::Revision;
use serde_json::{Value, json};

use super::scripted::{Framing, Scripted};
use super::{connect, document};
use crate::files::{notes, read_on};
use crate::start;

fn records(count: usize) -> Vec<Value> {
    (0..count).map(|id| json!({"id": id, "text": "x".repeat(1000)})).collect()
}

#[tokio::test]
async fn a_reply_over_its_limit_gives_its_start_and_a_kept_one_gives_all() {
    for (framing, keep_replies, count) in
        [(Framing::Json, false, 5000), (Framing::Events, false, 5000), (Framing::Events, true, 200)]
    {
        let (server, remote) =
            tokio::join!(start(), Scripted::speaking(Revision::November2025, framing));
        let schema = json!({"type": "object", "properties": {"records": {"type": "array"}}});
        remote.offer(json!([{"name": "send", "inputSchema": schema}]));
        let mut document =
            document(&remote.url, &json!([{"name": "send", "require_approval": "never"}]));
        document["keep_replies"] = keep_replies.into();
        let agent = connect(&server, document).await;
        let echoed = agent.call("send", json!({"records": records(count)})).await;
        let shown = echoed.json()["records"].take();
        assert!(
            shown == json!(records(64)) && notes(&echoed)["truncated"] == true,
            "{}",
            notes(&echoed)
        );
        if keep_replies {
            assert!(read_on(&agent, &shown, &echoed).await == records(count));
        }
    }
}
