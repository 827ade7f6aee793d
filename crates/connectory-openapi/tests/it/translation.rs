//! The extensions that spare a model base64, MIME, rich-text trees and long replies.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_URL_SAFE, Engine};
use connectory_toolkit::{
    Action, Arguments, Body, Content, Credential, Effect, Reply, Request, Transport,
    TransportError, Upstream, body,
};
use http::Response;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::bench::{Bench, yaml};

fn sending(template: &str) -> Bench {
    Bench::operation(&format!(
        "requestBody: {{content: {{application/json: {{}}}}}}, x-send: {template}"
    ))
}

fn sent(bench: &Bench, body: &Value) -> Value {
    let arguments = Arguments::from_iter([("body".to_owned(), body.clone())]);
    let request = bench.compile("op").unwrap().request(&arguments, &Credential::default());
    serde_json::from_slice(request.unwrap().body()).unwrap()
}

struct Answers(Value);

#[async_trait]
impl Transport for Answers {
    async fn send(&self, _: Request) -> Result<Response<Body>, TransportError> {
        let head = Response::builder().header("content-type", "application/json");
        Ok(head.body(body(self.0.to_string())).unwrap())
    }
}

fn reply(bench: &Bench, answer: Value) -> Reply {
    let upstream = Upstream {
        transport: &Answers(answer),
        resolver: &Arc::new(Credential::default()),
        refresher: None,
        effect: Effect::Read,
        max_reply_bytes: 16,
        max_read_bytes: 16,
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(bench.compile("op").unwrap().run(&Arguments::new(), &upstream)).unwrap()
}

fn shown(bench: &Bench, answer: Value) -> Value {
    let Content::Json(text) = reply(bench, answer).content.remove(0) else { panic!("not JSON") };
    serde_json::from_str(&text).unwrap()
}

fn keeping(fields: &str) -> Bench {
    Bench::operation(&format!("x-reply: '{fields}'"))
}

fn as_adf(markdown: &str) -> Value {
    sent(&sending("{text: $ | adf}"), &json!(markdown))
}

fn mime(email: &Value) -> String {
    let raw = sent(&sending("$ | email"), email);
    String::from_utf8(BASE64_URL_SAFE.decode(raw.as_str().unwrap()).unwrap()).unwrap()
}

#[test]
fn a_template_sends_only_the_parts_that_were_given() {
    let bench = sending(
        "{kind: note, by: {type: user, id: $by}, to: {$each: $to, id: $}, tags: [a, $tag], $merge: $rest}",
    );
    for (given, expected) in [
        ("{}", "{}"),
        ("{x: 1.10}", "{kind: note, x: 1.10}"),
        ("{by: 7, tag: b}", "{kind: note, by: {type: user, id: 7}, tags: [a, b]}"),
        ("{by: null, to: []}", "{kind: note, by: {type: user, id: null}, to: []}"),
        ("{to: [1, 2]}", "{kind: note, to: [{id: 1}, {id: 2}]}"),
        ("{to: {a: 1}}", "{kind: note, to: {a: {id: 1}}}"),
        ("{by: $to}", "{kind: note, by: {type: user, id: $to}}"),
    ] {
        assert_eq!(sent(&bench, &yaml(given)), yaml(expected), "{given}");
    }
}

#[test]
fn a_free_form_field_cannot_stand_in_for_one_that_has_a_place() {
    let bench = sending("{project: {key: $project}, $merge: $fields}");
    let refusal = bench.refusal("body: {project: OPS, fields: {Project: {key: HR}}}");
    assert!(refusal.contains("`Project`"), "{refusal}");
    // A manager may have withheld or limited `project`, and the agent left it out.
    assert!(bench.refusal("body: {fields: {project: {key: HR}}}").contains("`project`"));
}

#[test]
fn a_mistake_in_an_extension_makes_the_action_not_runnable() {
    for (bench, said) in [
        (sending("$a | base46"), "base64"),
        (keeping("a:htlm"), "html"),
        (keeping("a(b"), "not closed"),
        (keeping("a,,b"), "no name"),
        (keeping(&"a.".repeat(50)), "limit of 16"),
    ] {
        let reason = bench.definition.actions().remove(0).reason.unwrap();
        assert!(reason.contains(said), "{reason}");
    }
}

#[test]
fn a_default_in_the_query_yields_to_an_argument() {
    let bench = Bench::operation("parameters: [{name: n, in: query}], x-query: {n: 25, all: true}");
    assert_eq!([bench.target("{}"), bench.target("n: 3")], ["/x?n=25&all=true", "/x?n=3&all=true"]);
}

#[test]
fn an_email_is_the_same_bytes_each_time() {
    let email = yaml(
        "{to: [a@x.dev, b@x.dev], bcc: [c@x.dev], subject: Grüße, text: Hi, in_reply_to: <1@x.dev>,
          attachments: [{filename: a.bin, base64: AP8=}]}",
    );
    let message = mime(&email);
    assert_eq!(message, mime(&email));
    let lines =
        ["To: <a@x.dev>, <b@x.dev>", "Bcc: <c@x.dev>", "In-Reply-To: <1@x.dev>", "Hi", "AP8="];
    assert!(lines.iter().all(|line| message.lines().any(|it| it == *line)), "{message}");
    assert!(message.is_ascii() && message.contains("filename=\"a.bin\""), "{message}");
}

#[test]
fn no_field_of_an_email_adds_a_recipient() {
    let bench = sending("$ | email");
    for email in [
        r#"to: ["a@x.dev, b@y.dev"]"#,
        r#"cc: ["a@x.dev <b@y.dev>"]"#,
        r#"subject: "a\r\nBcc: b@y.dev""#,
    ] {
        assert!(bench.refusal(&format!("body: {{{email}}}")).contains("must be one"), "{email}");
    }
}

#[test]
fn an_email_in_html_or_an_old_charset_reads_as_text() {
    let part = |kind: &str, bytes: &[u8]| {
        let headers = json!([{"name": "Content-Type", "value": format!("{kind}; charset=koi8-r")}]);
        json!({"mimeType": kind, "headers": headers, "body": {"data": BASE64_URL_SAFE.encode(bytes)}})
    };
    let html = b"<style>p {}</style><table><tr><td>Due &amp; <b>late</b></td></tr></table>";
    for (part, text) in
        [(part("text/html", html), "Due & late"), (part("text/plain", b"\xc4\xc1"), "да")]
    {
        assert_eq!(shown(&keeping("m:email"), json!({"m": part}))["m"]["text"], text);
    }
}

#[test]
fn html_keeps_its_lines_lists_links_and_code() {
    let html = "<title>x</title><h1>Plan</h1>\n <p>See  <a href='https://x.dev'>this</a>,<br>then:</p>\
                <ul><li>a<li>b</ul><pre>if 1 &lt; 2:\n  go</pre><script>if (a<b) c</script>\
                <table><tr><td>1<td>2<tr><td><a href='https://y.dev'>https://y.dev</a></table>";
    let text = "Plan\n\nSee this (https://x.dev),\nthen:\n\n- a\n- b\n\nif 1 < 2:\n  go\n\n1 2\nhttps://y.dev";
    assert_eq!(shown(&keeping("a:html"), json!({"a": html}))["a"], text);
}

#[test]
fn html_of_any_depth_is_read() {
    let html = "<div><table><td><b>".repeat(20_000) + "deep";
    assert!(shown(&keeping("a:html"), json!({"a": html}))["a"].as_str().unwrap().contains("deep"));
}

#[test]
fn markdown_comes_back_from_adf_as_it_was() {
    let markdown = "## Plan\n\n**Ask** [@Ana](mention:7) about `Vec<u8>`,\nand [this](https://x.dev).\n\n\
                    - a\n  3. b\n- ~~c~~\n\n> *Soon*\n\n```sh\nls\n```\n\n| A | B |\n| --- | --- |\n| 1 | 2 |\n\n---";
    let document = as_adf(markdown);
    assert_eq!(document["text"]["content"][1]["content"][2]["type"], "mention");
    assert_eq!(shown(&keeping("text:adf"), document)["text"], markdown);
    let deep = format!("body: '{}x'", "> ".repeat(40));
    assert!(sending("$ | adf").refusal(&deep).contains("limit of 32"));
}

#[test]
fn markdown_cannot_grow_without_end_as_adf() {
    let link = format!("body: '[{}](https://x.dev/{})'", "*a* ".repeat(600), "b".repeat(2000));
    assert!(sending("$ | adf").refusal(&link).contains("bytes of links"));
    let runs = format!("body: '{}'", "`a` ".repeat(25_001));
    assert!(sending("$ | adf").refusal(&runs).contains("limit of 50000"));
}

#[test]
fn a_reply_keeps_the_named_fields_unless_a_manager_selects_others() {
    let answer = || {
        yaml(
            "{n: 1.10, '@odata.count': 2, x: 0, items: [{a: null, b: null, c: <p>C</p>, d: 4, e: 5}]}",
        )
    };
    let mut bench = keeping("n, @odata.count, items(a, c:html, d:omit, *)");
    assert_eq!(
        shown(&bench, answer()),
        yaml("{n: 1.10, '@odata.count': 2, items: [{a: null, c: C, e: 5}]}")
    );
    bench.options.select = vec!["x".to_owned()];
    let whole = shown(&bench, answer());
    assert_eq!((&whole["x"], &whole["items"][0]["c"]), (&json!(0), &json!("C")));
}

#[test]
fn base64_that_is_not_text_follows_as_a_file() {
    let file =
        Content::Binary { media_type: "image/png".into(), bytes: b"\x89PNG\xff".to_vec().into() };
    assert_eq!(reply(&keeping("data:base64"), json!({"data": "iVBOR_8"})).content[1], file);
}

#[test]
fn a_link_that_holds_no_known_argument_still_says_that_there_is_more() {
    let bench =
        Bench::operation("parameters: [{name: $skip, in: query, x-from-link: /next}], x-reply: n");
    assert_eq!(
        shown(&bench, json!({"next": "/x?$SKIP=a%2Bb&pinned=2"})),
        json!({"next_page": {"skip": "a+b"}})
    );
    assert_eq!(shown(&bench, json!({"next": "/x?page=2"})), json!({"next_page": "/x?page=2"}));
    assert_eq!(shown(&bench, json!({"next": null})), json!({}));
}

#[test]
fn an_excerpt_translates_as_the_whole_does() {
    let whole = Bench::openapi(
        "{x-headers: {v: 2}, x-throttled-when: [slow], paths: {/x: {post: {operationId: op, x-query: {n: 1},
          requestBody: {content: {application/json: {}}}, x-send: {example: $a}, x-reply: a}}}}",
    );
    let excerpt = Bench::new(whole.definition.excerpt(&["op"]));
    assert_eq!(excerpt.definition.fingerprint("op"), whole.definition.fingerprint("op"));
}

/// Text stands only where ADF allows it, and is never empty.
fn is_well_formed(node: &Value) -> bool {
    let holds_text = ["paragraph", "heading", "codeBlock"].iter().any(|kind| node["type"] == *kind);
    node["content"].as_array().into_iter().flatten().all(|inner| {
        let is_inline = ["text", "hardBreak", "mention"].iter().any(|kind| inner["type"] == *kind);
        is_inline == holds_text && inner["text"] != "" && is_well_formed(inner)
    })
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_markdown_makes_well_formed_adf(markdown in r"([-*>#`|_~\n]|1\.|---|\[a\]\(b\)|<i>|é| ){0,24}") {
        let document = as_adf(&markdown);
        prop_assert!(is_well_formed(&document["text"]), "{}", document);
        prop_assert!(shown(&keeping("text:adf"), document)["text"].is_string());
    }

    #[test]
    fn any_subject_and_text_leave_the_headers_as_they_are(subject in r"\PC{0,200}", text in "(?s).{0,80}") {
        let message = mime(&json!({"to": ["a@x.dev"], "subject": subject, "text": text}));
        let head = message.split("\r\n\r\n").next().unwrap();
        let names = head.lines().filter(|line| !line.starts_with([' ', '\t'])).map(|line| line.split(':').next().unwrap());
        let known = ["Content-Type", "MIME-Version", "To", "Subject", "Content-Transfer-Encoding"];
        prop_assert!(head.is_ascii() && names.into_iter().all(|name| known.contains(&name)), "{}", head);
    }

    #[test]
    fn any_html_keeps_its_first_word(html in "(</?(a href=http:é|pre|li|br|style|td)>|[<>&;é \n]){0,24}") {
        let text = shown(&keeping("a:html"), json!({"a": format!("word {html}")}));
        prop_assert!(text["a"].as_str().unwrap().starts_with("word"));
    }

    #[test]
    fn any_x_reply_is_applied_or_refused(fields in "([a@*.,():é ]|html){1,16}") {
        let bench = keeping(&fields);
        if bench.compile("op").is_ok() {
            let kept = shown(&bench, json!({"a": [{"a": 1}]}));
            prop_assert!(kept.is_object());
        }
    }
}
