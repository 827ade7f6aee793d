//! Responses as replies and as failures, from a transport that answers from memory.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use connectory_toolkit::{
    Action, Arguments, Body, Content, Credential, Effect, ErrorCode, Reply, Request, ToolError,
    Transport, TransportError, Upstream, body,
};
use http::Response;
use http_body_util::BodyExt;
use serde_json::json;

use crate::bench::Bench;

const READ_LIMIT: usize = 64;

#[derive(Clone)]
struct Canned {
    status: u16,
    headers: Vec<(&'static str, &'static str)>,
    /// `None` for a body that breaks off.
    body: Option<Bytes>,
}

fn canned(status: u16, content_type: &'static str, bytes: impl AsRef<[u8]>) -> Canned {
    let headers =
        Vec::from_iter((!content_type.is_empty()).then_some(("content-type", content_type)));
    Canned { status, headers, body: Some(Bytes::copy_from_slice(bytes.as_ref())) }
}

#[async_trait]
impl Transport for Canned {
    async fn send(&self, _: Request) -> Result<Response<Body>, TransportError> {
        let head = self
            .headers
            .iter()
            .fold(Response::builder(), |head, (name, value)| head.header(*name, *value));
        let lost = async { Some(Err(TransportError::Lost("reset".into()))) };
        let body =
            self.body.clone().map_or_else(|| body("").with_trailers(lost).boxed_unsync(), body);
        Ok(head.status(self.status).body(body).unwrap())
    }
}

impl Canned {
    async fn run(&self, effect: Effect) -> Result<Reply, ToolError> {
        let rule = "x-failure-when: {pointer: /ok, equals: false, message: /error, codes: {invalid_auth: unauthorized}}";
        self.run_on(&Bench::operation(rule), effect).await
    }

    async fn run_on(&self, bench: &Bench, effect: Effect) -> Result<Reply, ToolError> {
        let upstream = Upstream {
            transport: self,
            resolver: &Arc::new(Credential::default()),
            refresher: None,
            effect,
            max_reply_bytes: READ_LIMIT,
            max_read_bytes: READ_LIMIT,
        };
        bench.compile("op").unwrap().run(&Arguments::new(), &upstream).await
    }

    async fn content(&self) -> Content {
        self.run(Effect::Read).await.unwrap().content.remove(0)
    }
}

#[tokio::test]
async fn json_is_returned_as_it_was_sent() {
    let text = r#"{ "price": 1.10, "id": 12345678901234567890, "name": null }"#;
    for content_type in [
        "application/json",
        "application/vnd.api+JSON; charset=UTF-8",
        "application/x-amz-json-1.1",
    ] {
        assert_eq!(canned(200, content_type, text).content().await, Content::Json(text.into()));
    }
}

#[tokio::test]
async fn text_is_decoded_from_its_charset() {
    let cases: [(_, &[u8]); 4] = [
        ("text/plain; charset=\"ISO-8859-1\"", b"caf\xe9"),
        ("text/csv", b"\xef\xbb\xbfcaf\xc3\xa9"),
        ("application/xml", b"\xff\xfec\0a\0f\0\xe9\0"),
        ("", b"caf\xc3\xa9"),
    ];
    for (content_type, bytes) in cases {
        assert_eq!(canned(200, content_type, bytes).content().await, Content::Text("café".into()));
    }
}

#[tokio::test]
async fn binary_replies_keep_their_bytes() {
    let bytes = Bytes::from_static(b"\x89PNG\r\n\x1a\n\0\xff");
    let cases = [
        ("image/png", "image/png"),
        ("image/png; charset=utf-8", "image/png"),
        ("application/vnd.apache.parquet;charset=UTF-8", "application/vnd.apache.parquet"),
        ("text/plain", "text/plain"),
        ("", "application/octet-stream"),
    ];
    for (content_type, media_type) in cases {
        let expected = Content::Binary { media_type: media_type.into(), bytes: bytes.clone() };
        assert_eq!(canned(200, content_type, &bytes).content().await, expected);
    }
}

#[tokio::test]
async fn an_empty_reply_says_its_status_and_paging_headers_are_noted() {
    let headers = vec![
        ("link", "<a>; rel=next"),
        ("x-total-count", "31"),
        ("set-cookie", "a=b"),
        ("date", "today"),
    ];
    let reply = Canned { headers, ..canned(204, "", "") }.run(Effect::Read).await.unwrap();
    assert_eq!(reply.content, [Content::Text("HTTP 204 No Content, with no content.".into())]);
    assert_eq!(json!(reply.notes), json!({"link": "<a>; rel=next", "x-total-count": "31"}));

    let headers = vec![("x-totalcount", "4"), ("x-nextpagetoken", "t"), ("x-has-more", "true")];
    let reply = Canned { headers, ..canned(204, "", "") }.run(Effect::Read).await.unwrap();
    assert_eq!(reply.notes.len(), 3);
}

#[tokio::test]
async fn a_long_reply_stops_at_a_whole_character() {
    let reply =
        canned(200, "text/plain", format!("a{}", "é".repeat(100))).run(Effect::Read).await.unwrap();
    assert_eq!(
        (reply.incomplete, reply.content),
        (true, vec![Content::Text(format!("a{}", "é".repeat(31)))])
    );
}

#[tokio::test]
async fn a_failure_has_its_code_its_wait_and_the_start_of_its_body() {
    let error = canned(404, "text/plain", "no such note ".repeat(1000))
        .run(Effect::Read)
        .await
        .unwrap_err();
    assert!(error.code == ErrorCode::NotFound && error.message.contains("no such note"));
    assert!(error.longest_message.is_some_and(|bytes| bytes < 2200));
    let unspaced = canned(400, "application/octet-stream", "error=bad_name&".repeat(1000));
    assert!(unspaced.run(Effect::Read).await.unwrap_err().message.contains("error=bad_name"));
    for status in [429, 503] {
        let throttled = Canned { headers: vec![("retry-after", "60")], ..canned(status, "", "") };
        let error = throttled.run(Effect::Read).await.unwrap_err();
        assert_eq!((error.code, error.retry_after), (ErrorCode::Throttled, Some(60)));
    }
}

#[tokio::test]
async fn a_redirect_that_was_not_followed_is_a_success_only_after_a_write_that_ran() {
    let succeeds = async |status, effect| canned(status, "", "").run(effect).await.is_ok();
    for (status, read, write) in [
        (301, false, false),
        (302, false, true),
        (303, false, true),
        (304, true, true),
        (308, false, false),
    ] {
        let outcomes =
            (succeeds(status, Effect::Read).await, succeeds(status, Effect::Write).await);
        assert_eq!(outcomes, (read, write), "{status}");
    }
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_has_an_unknown_outcome() {
    let broken = Canned { body: None, ..canned(200, "", "") };
    for lost in [&canned(502, "", ""), &canned(504, "", ""), &broken] {
        assert_eq!(lost.run(Effect::Write).await.unwrap_err().code, ErrorCode::OutcomeUnknown);
    }
    assert_eq!(broken.run(Effect::Read).await.unwrap_err().code, ErrorCode::UpstreamError);
}

#[tokio::test]
async fn a_failure_inside_a_200_is_a_failure() {
    let run = async |text: &str| canned(200, "application/json", text).run(Effect::Write).await;
    assert!(run(r#"{"ok":true}"#).await.is_ok());
    assert_eq!(
        run(r#"{"ok":false,"error":"invalid_auth"}"#).await.unwrap_err().code,
        ErrorCode::Unauthorized
    );
    let error = run(r#"{"ok":false,"error":"no_channel"}"#).await.unwrap_err();
    assert!(error.code == ErrorCode::UpstreamError && error.message.contains("`no_channel`"));
}

#[test]
fn json_is_asked_for_where_another_format_could_come() {
    for (content, accept) in [
        ("application/json: {schema: {type: object}}", Some("application/json")),
        ("application/xml: {}, application/json: {}", Some("application/json")),
        ("application/vnd.shop+json;version=2: {}", Some("application/vnd.shop+json;version=2")),
        ("application/pdf: {}, application/json: {}", None),
        ("application/problem+json: {}", None),
    ] {
        let bench = Bench::operation(&format!("responses: {{200: {{content: {{{content}}}}}}}"));
        let request = bench.request("{}");
        assert_eq!(request.headers().get("accept").map(|it| it.to_str().unwrap()), accept);
    }
}

#[tokio::test]
async fn a_rate_limit_under_403_and_a_download_that_is_not_ready_are_throttled() {
    let outcome = async |status, headers: &[_]| {
        let reply = Canned { headers: headers.to_vec(), ..canned(status, "", "") };
        let error = reply.run(Effect::Read).await.unwrap_err();
        (error.code, error.retry_after)
    };
    let spent = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "30")];
    assert_eq!(outcome(403, &spent).await, (ErrorCode::Throttled, Some(30)));
    assert_eq!(outcome(403, &[("retry-after", "60")]).await, (ErrorCode::Throttled, Some(60)));
    assert_eq!(outcome(403, &[("x-ratelimit-remaining", "9")]).await, (ErrorCode::Forbidden, None));
    assert_eq!(outcome(202, &[("retry-after", "60")]).await, (ErrorCode::Throttled, Some(60)));
}

#[tokio::test]
async fn declared_headers_follow_the_content() {
    let headers = vec![
        ("etag", "v7"),
        ("x-job", "j1"),
        ("x-restli-id", "urn:1"),
        ("set-cookie", "a=b"),
        ("x-other", "x"),
    ];
    let reply = Canned { headers, ..canned(200, "", "") };
    let bench = Bench::openapi(
        "paths: {/x: {put: {parameters: [{name: If-Match, in: header}]},
           get: {operationId: op, responses: {200: {headers: {X-Job: {}, Set-Cookie: {}}}}}}}",
    );
    for bench in [Bench::new(bench.definition.excerpt(&["op"])), bench] {
        let notes = reply.run_on(&bench, Effect::Read).await.unwrap().notes;
        assert_eq!(json!(notes), json!({"etag": "v7", "x-job": "j1", "x-restli-id": "urn:1"}));
    }
}
