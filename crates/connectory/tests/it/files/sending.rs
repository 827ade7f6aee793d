use base64::prelude::{BASE64_STANDARD, Engine};
use connectory_testbed::{Account, Agent, Answer, Connectory, Recorder};
use serde_json::{Value, json};

use super::{FILES, download, handle, noise, upload};
use crate::governance::shop::assert_says;
use crate::launch;

struct Drive {
    server: Connectory,
    upstream: Recorder,
    alice: Account,
    agent: Agent,
}

async fn drive(changes: Value) -> Drive {
    let (server, upstream) =
        tokio::join!(launch().args(["--file-quota", "64"]).start(), Recorder::start());
    let file = json!({"type": "string", "format": "binary"});
    let fields = json!({"note": {"type": "string"}, "files": {"type": "array", "items": file}});
    let taking = |id: &str, media_type: &str, schema: Value| json!({"operationId": id, "requestBody": {"content": {media_type: {"schema": schema}}}});
    let mut mail =
        taking("mail", "application/json", json!({"type": "object", "properties": fields}));
    mail["x-send"] =
        json!({"parts": {"$each": "$files", "name": "$filename", "data": "$ | base64"}});
    let paths = json!({
        "/mail": {"post": mail},
        "/raw": {"get": {"operationId": "fetch"}, "put": taking("put", "application/octet-stream", file)},
        "/form": {"post": taking("attach", "multipart/form-data", json!({"type": "object", "properties": fields}))},
    });
    server.add_definition("drive", upstream.definition(&paths)).await;
    let mut document = json!({"connector": "drive", "actions": ["*"], "keep_replies": true, "require_approval": "never"});
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let url = server.create_connection("drive", document).await.url;
    let alice = server.add_user("alice").await;
    Drive { agent: alice.agent(&url), alice: alice.account().await, server, upstream }
}

#[tokio::test]
async fn a_reply_goes_to_another_tool_byte_for_byte_once_a_person_has_seen_what_it_is() {
    let Drive { server, upstream, alice, agent } =
        drive(json!({"require_approval": "writes"})).await;
    let bytes = noise((3 << 20) + 17);
    let answer = Answer::body("application/pdf", bytes.clone());
    upstream
        .always("GET /raw", answer.header("content-disposition", "attachment; filename=plan.pdf"));
    let fetched = agent.call("fetch", json!({})).await;
    let arguments = json!({"body": {"handle": handle(&fetched)}});
    assert!(
        fetched.raw.to_string().len() < 1000 && download(&alice, &handle(&fetched)).await == bytes
    );

    let before = alice.cli(["file", "list"]).await.unwrap()[0].take();
    assert_eq!(agent.call("put", arguments.clone()).await.error_code(), "approval_required");
    let after = alice.cli(["file", "list"]).await.unwrap()[0].take();
    assert!(after["expires_at"].as_str() > before["expires_at"].as_str());
    let id = server.approve_pending().await["id"].take();
    let shown = server.cli(["approval", "show", id.as_str().unwrap()]).await.unwrap().to_string();
    let hash = hex::encode(ring::digest::digest(&ring::digest::SHA256, &bytes));
    assert_says(&shown, &["plan.pdf", "3145745 bytes", "drive's fetch", &hash]);
    assert!(shown.len() < 4000 && upstream.requests("PUT /raw").is_empty());

    agent.call("put", arguments).await.json();
    let sent = upstream.last();
    assert!(sent.body == bytes);
    assert_eq!(
        [sent.header("content-type"), sent.header("content-length")],
        [Some("application/pdf"), Some("3145745")]
    );
}

#[tokio::test]
async fn uploads_are_parts_of_a_form_under_their_own_names_unless_others_are_given() {
    let Drive { server: _server, upstream, alice, agent } = drive(json!({})).await;
    let path = alice.file("notes.txt", "from the command line");
    let second =
        alice.cli(["file", "upload", &path, "--type", "text/plain"]).await.unwrap()["handle"]
            .take();
    let (first, empty) =
        (upload(&alice, "a.pdf", "first").await, upload(&alice, "empty", "").await);
    let files = json!([
        {"handle": first}, {"handle": second}, {"handle": first, "filename": "b.csv", "content_type": "text/csv"},
        {"handle": empty}, {"filename": "c", "base64": BASE64_STANDARD.encode("inline")},
    ]);
    let arguments = json!({"body": {"note": "hi", "files": files}});
    let dry = alice
        .cli(["tool", "call", "drive", "attach", "--dry-run", "--args", &arguments.to_string()])
        .await;
    assert_says(&dry.unwrap().to_string(), &["notes.txt", "21 bytes"]);
    agent.call("attach", arguments).await.json();
    assert_says(
        &upstream.last().text(),
        &[
            "\"a.pdf\"\r\nContent-Type: application/pdf\r\n\r\nfirst\r\n--",
            "\"notes.txt\"\r\nContent-Type: text/plain\r\n\r\nfrom the command line\r\n--",
            "\"b.csv\"\r\nContent-Type: text/csv\r\n\r\nfirst\r\n--",
            "\"empty\"\r\nContent-Type: application/pdf\r\n\r\n\r\n--",
            "\r\n\r\ninline\r\n--",
        ],
    );
}

#[tokio::test]
async fn a_tool_that_encodes_its_files_is_given_their_bytes_up_to_a_limit() {
    let Drive { server: _server, upstream, alice, agent } = drive(json!({})).await;
    let file = json!({"handle": upload(&alice, "a.pdf", noise(5000)).await});
    agent.call("mail", json!({"body": {"files": [file, file]}})).await.json();
    let part = json!({"name": "a.pdf", "data": BASE64_STANDARD.encode(noise(5000))});
    assert_eq!(upstream.last().json(), json!({"parts": [part, part]}));

    let large = json!({"handle": upload(&alice, "b.pdf", vec![0; 13 << 20]).await});
    assert_says(agent.call("mail", json!({"body": {"files": [large]}})).await.text(), &["12 MiB"]);
}

#[tokio::test]
async fn no_standing_approval_lets_a_text_file_vary_even_if_it_has_no_name() {
    let Drive { server, upstream, agent, .. } = drive(json!({"require_approval": "writes"})).await;
    let terms = ["--for", "1h", "--calls", "5", "--vary", "body.text"];
    for (file, refusal) in [
        (json!({"text": "a"}), "by itself"),
        (json!({"text": "a", "content_type": "text/csv"}), "by itself"),
        (json!({"text": "a", "filename": "a.txt"}), "cannot vary"),
    ] {
        let asked = agent.call("put", json!({ "body": file })).await;
        let id = asked.url().rsplit('/').next().unwrap();
        let given = server.cli([&["approval", "approve", id][..], &terms].concat()).await;
        assert_says(&given.unwrap_err(), &[refusal]);
    }
    let other = agent.call("put", json!({"body": {"text": "b"}})).await;
    assert_eq!(other.error_code(), "approval_required");
    assert!(upstream.requests("*").is_empty());
}

#[tokio::test]
async fn a_bad_file_is_refused_by_name_and_nothing_is_sent() {
    let attach = json!({"name": "attach", "deny": {"body.files.filename": ["run.exe"]}});
    let Drive { server: _server, upstream, alice, agent } =
        drive(json!({"actions": [attach]})).await;
    let denied = upload(&alice, "run.exe", "MZ").await;
    for (file, fault) in [
        (json!({"handle": denied}), "denies"),
        (json!({"handle": denied, "filename": "a", "text": "b"}), "exactly one"),
        (json!({"handle": "cty_file_00"}), "no file"),
        (json!({"handle": "report.pdf"}), "cty_file_"),
    ] {
        assert_says(
            agent.call("attach", json!({"body": {"files": [file]}})).await.text(),
            &[fault],
        );
    }
    assert!(upstream.requests("*").is_empty());

    let too_large = alice.rest().post(FILES).body("application/zip", vec![0; 17 << 20]).await;
    assert!(too_large.status == 413 && too_large.body.contains("16 MiB"), "{}", too_large.body);
    let form = alice.rest().post(FILES).body("multipart/form-data; boundary=b", "--b--").await;
    assert_says(&form.body, &["not a form"]);
}
