//! Trying a tool from the form that is made from its schema.

use connectory_testbed::{Answer, Browser, Connectory, Recorder, Reply};
use serde_json::{Value, json};

use super::{PROJECT, admin_browser};
use crate::start;

struct Console {
    _server: Connectory,
    service: Recorder,
    admin: Browser,
}

impl Console {
    /// For one ungated action, `send`, with this body.
    async fn open(media_type: &str, properties: Value) -> (Self, Reply) {
        let (server, service) = (start().await, Recorder::start().await);
        let schema = json!({"type": "object", "properties": properties});
        let body = json!({"required": true, "content": {media_type: {"schema": schema}}});
        let paths = json!({"/things": {"post": {"operationId": "send", "requestBody": body}}});
        server.add_definition("things", service.definition(&paths)).await;
        let document =
            json!({"connector": "things", "actions": ["*"], "require_approval": "never"});
        server.create_connection("things", document).await;
        let admin = admin_browser(&server).await;
        let page = admin.open(&format!("{PROJECT}/servers/things/try?tool=send")).await;
        (Self { _server: server, service, admin }, page)
    }
}

#[tokio::test]
async fn nested_and_nullable_fields_are_sent_as_typed() {
    let postcode = json!({"type": "string", "nullable": true});
    let address = json!({"type": "object", "properties": {"street": {"type": "string"}, "postcode": postcode}});
    let properties = json!({"to": address, "from": address, "copies": {"type": "integer"}});
    let (Console { service, admin, .. }, page) =
        &Console::open("application/json", properties).await;
    assert_eq!(page.attributes("textarea", "name").len(), 4);
    let form = page.press("Run").set("arguments.body.to.postcode", "10115");
    let form = form.set("arguments.body.to.street", "Yard 2\r\nHigh Street");

    let refused = admin.submit(form.clone().set("arguments.body.copies", "few")).await;
    admin.submit(form).await.success();

    assert_eq!(refused.attributes("[aria-invalid]", "name"), ["arguments.body.copies"]);
    let expected = json!({"to": {"street": "Yard 2\nHigh Street", "postcode": "10115"}});
    assert_eq!(service.last().json(), expected);
}

#[tokio::test]
async fn a_picked_file_is_previewed_and_kept_for_the_call() {
    let properties = json!({"scan": {"type": "string", "format": "binary"}});
    let (Console { service, admin, .. }, page) =
        &Console::open("multipart/form-data", properties).await;
    assert_eq!(page.attributes("[type=file]", "name"), ["arguments.body.scan"]);
    let form = page.press("Run");
    let part = |name: &str, rest: &str| {
        format!("--edge\r\nContent-Disposition: form-data; name=\"{name}\"{rest}\r\n")
    };
    let upload = |token: &str| {
        let file = "; filename=\"plan.tsv\"\r\nContent-Type: text/plain\r\n\r\nfirst\tsecond";
        let body = part("form_token", &format!("\r\n\r\n{token}"))
            + &part("do", "\r\n\r\npreview")
            + &part("arguments.body.scan", file)
            + "--edge--\r\n";
        admin.client().post(form.action.as_str()).body("multipart/form-data; boundary=edge", body)
    };
    assert_eq!(upload("forged").await.status, 403);

    let preview = upload(form.value("form_token").unwrap()).await.success();

    assert!(preview.text().contains("Keep plan.tsv (12 bytes)"), "{preview}");
    assert!(!preview.body.contains("\\u000"), "{preview}");
    admin.submit(preview.press("Run")).await.success();
    let sent = service.last().text();
    assert!(sent.contains("filename=\"plan.tsv\"") && sent.contains("first\tsecond"), "{sent}");
}

#[tokio::test]
async fn an_image_in_the_reply_is_drawn() {
    let (Console { service, admin, .. }, page) =
        &Console::open("application/json", json!({})).await;
    service.always("POST /things", Answer::body("image/png", b"\x89PNG".to_vec()));

    let shown = admin.submit(page.press("Run")).await;

    assert_eq!(shown.attributes("#outcome img", "src"), ["data:image/png;base64,iVBORw=="]);
}
