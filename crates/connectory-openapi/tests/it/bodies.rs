//! Request bodies of every media type.

use serde_json::json;

use crate::bench::Bench;

fn with(media_type: &str, content: &str) -> Bench {
    Bench::operation(&format!("requestBody: {{content: {{'{media_type}': {{{content}}}}}}}"))
}

/// A multipart body, with `|` for its boundary and plain line ends.
fn parts(bench: &Bench, arguments: &str) -> String {
    let request = bench.request(arguments);
    let boundary = request.headers()["content-type"]
        .to_str()
        .unwrap()
        .strip_prefix("multipart/form-data; boundary=")
        .unwrap();
    let text = bench.body(arguments).replace(&format!("--{boundary}"), "|").replace("\r\n", "\n");
    text.replace("Content-Disposition: form-data; ", "")
}

#[test]
fn composed_array_and_scalar_bodies_are_sent_intact() {
    let cases = [
        (
            "{allOf: [{properties: {a: {type: number}}}, {properties: {b: {}}, required: [b]}]}",
            r#"{"b":null,"a":1.10,"extra":12345678901234567890123}"#,
        ),
        ("{oneOf: [{properties: {a: {}}}, {properties: {b: {}}}]}", r#"{"a":1,"b":2}"#),
        ("{type: array}", r#"[{"op":"add"},1]"#),
        ("{type: string}", r#""text""#),
        ("{type: boolean}", "false"),
    ];
    for (schema, body) in cases {
        let bench = with("application/json-patch+json", &format!("schema: {schema}"));
        assert_eq!(bench.body(&format!("body: {body}")), body);
        assert_eq!(
            bench.request(&format!("body: {body}")).headers()["content-type"],
            "application/json-patch+json"
        );
    }
}

#[test]
fn an_id_in_both_path_and_body_goes_to_each() {
    let bench = Bench::swagger("paths: {'/x/{id}': {delete: {operationId: op, parameters: [
        {name: id, in: path, type: string}, {name: item, in: body, schema: {properties: {id: {type: integer}}}}]}}}");
    let arguments = "{id: a, body: {id: 2}}";
    assert_eq!(
        (bench.target(arguments), bench.body(arguments)),
        ("/x/a".into(), r#"{"id":2}"#.into())
    );
}

#[test]
fn an_omitted_body_is_not_sent() {
    let request = with("application/json", "").request("{}");
    assert!(request.body().is_empty() && !request.headers().contains_key("content-type"));
    assert_eq!(request.headers()["content-length"], "0");
}

#[test]
fn a_form_has_limits_on_its_fields_and_their_names() {
    let long_key = json!({"body": {"k".repeat(10_000): vec![1; 500]}}).to_string();
    let each_within = (0..5).map(|n| (n.to_string().repeat(10_000), vec![1; 100]));
    let together = json!({"body": serde_json::Value::from_iter(each_within)}).to_string();
    let fields = serde_json::Value::from_iter((0..2001).map(|n| (format!("f{n}"), 1)));
    for media_type in ["application/x-www-form-urlencoded", "multipart/form-data"] {
        let bench = with(media_type, "schema: {type: object}");
        assert!(bench.refusal(&long_key).contains("limit of 4 MiB"));
        assert!(bench.refusal(&together).contains("limit of 4 MiB"));
        assert!(bench.refusal(&json!({"body": fields}).to_string()).contains("2000 fields"));
    }
}

#[test]
fn a_field_that_is_sent_as_json_spreads_no_names() {
    let value = json!({"k".repeat(10_000): vec![1; 500]});
    let arguments = json!({"body": {"a": value}}).to_string();
    let form = |content| with("application/x-www-form-urlencoded", content);
    let as_json = "schema: {properties: {a: {}}}, encoding: {a: {contentType: application/json}}";

    let parts = with("multipart/form-data", "schema: {type: object}").body(&arguments);
    assert!(parts.contains(&value.to_string()));
    assert!(form(as_json).body(&arguments).starts_with("a=%7B%22kkk"));
    assert!(form("schema: {type: object}").refusal(&arguments).contains("limit of 4 MiB"));
}

#[test]
fn forms_nest_with_brackets() {
    let bench = with(
        "application/x-www-form-urlencoded",
        "schema: {properties: {a: {}, tags: {}, expand: {}, csv: {}, json: {}}},
         encoding: {expand: {style: deepObject}, csv: {explode: false}, json: {contentType: application/json}}",
    );
    let body = bench.body("body: {a: {b: [c], d: 'e&f'}, tags: [x, y], expand: [z], csv: [1, 2], json: {k: 1}, rows: [{n: 1.10}]}");
    let readable = body.replace("%5B", "[").replace("%5D", "]");
    assert_eq!(
        readable,
        "a[b][0]=c&a[d]=e%26f&tags=x&tags=y&expand[0]=z&csv=1,2&json=%7B%22k%22%3A1%7D&rows[0][n]=1.10"
    );
    bench.refusal("body: {a: {b: 1}, 'a[b]': 2}");
    bench.refusal("body: {a: {'b][c': 1}}");
}

#[test]
fn swagger_fields_are_a_form_until_one_is_a_file() {
    let form = |field: &str| {
        Bench::swagger(&format!(
        "paths: {{/x: {{post: {{operationId: op, consumes: [application/x-www-form-urlencoded], parameters: [
           {{name: tags, in: formData, type: array}}, {{name: f, in: formData, type: {field}}}]}}}}}}"
    ))
    };
    assert_eq!(form("string").body("body: {tags: [a, b], f: é}"), "tags=a,b&f=%C3%A9");
    assert_eq!(
        parts(&form("file"), "body: {tags: [a, b], f: {filename: a.txt, text: hi}}"),
        "|\nname=\"tags\"\n\na,b\n|\nname=\"f\"; filename=\"a.txt\"\nContent-Type: application/octet-stream\n\nhi\n|--\n"
    );
}

#[test]
fn multipart_has_json_parts_and_files_in_the_declared_order() {
    let bench = with(
        "multipart/form-data",
        "schema: {properties: {meta: {type: object}, files: {type: array, items: {type: string, format: binary}}}}",
    );
    assert_eq!(
        parts(
            &bench,
            r#"body: {files: [{filename: "a\"\r\n.png", content_type: image/png, base64: aGk}], meta: {a: 1}}"#
        ),
        "|\nname=\"meta\"\nContent-Type: application/json\n\n{\"a\":1}\n|\nname=\"files\"; filename=\"a%22%0D%0A.png\"\nContent-Type: image/png\n\nhi\n|--\n"
    );
    for file in [
        "{filename: a}",
        "{filename: a, text: b, base64: Yg}",
        "{filename: a, base64: '!'}",
        r#"{filename: a, text: b, content_type: "c\r\nd: e"}"#,
    ] {
        bench.refusal(&format!("body: {{files: [{file}]}}"));
    }
}

#[test]
fn text_and_bytes_are_sent_as_they_are() {
    assert_eq!(
        with("text/markdown", "schema: {type: string}").body("body: '# \"Hi\"'"),
        "# \"Hi\""
    );
    assert_eq!(with("text/plain; charset=iso-8859-1", "").request("body: é").body()[..], [0xe9]);
    let xml = with("application/xml", "schema: {properties: {a: {}}}");
    assert_eq!(
        (&xml.schema()["properties"]["body"]["type"], xml.body("body: <a/>")),
        (&json!("string"), "<a/>".into())
    );
    let request = with("*/*", "schema: {type: string, format: binary}")
        .request("body: {base64: AP8=, content_type: image/png}");
    assert_eq!(
        (&request.body()[..], request.headers()["content-type"].to_str().unwrap()),
        (&[0, 255][..], "image/png")
    );
}

#[test]
fn a_content_type_argument_cannot_turn_json_into_a_form() {
    let bench = Bench::swagger(
        "paths: {/x: {post: {operationId: op, parameters: [
           {name: 'Content-Type:', in: header, default: \"application/json\\r\"}, {name: b, in: body, schema: {type: object}}]}}}",
    );
    assert_eq!(
        bench.request("{Content_Type: text/json, body: {}}").headers()["content-type"],
        "text/json"
    );
    bench.refusal("{Content_Type: application/x-www-form-urlencoded, body: {a: '&owner=b&'}}");
}

#[test]
fn a_multipart_form_takes_a_file_however_loosely_it_is_declared() {
    let pdf = "schema: {properties: {f: {}}}, encoding: {f: {contentType: application/pdf}}";
    let any = "schema: {type: object, additionalProperties: {type: string, format: binary}}";
    for content in [pdf, any, "schema: {properties: {f: {}}}", ""] {
        let bench = with("multipart/form-data", content);
        assert!(bench.schema().to_string().contains("base64"), "{content}");
        let sent = parts(&bench, "body: {f: {filename: a.pdf, base64: aGk}}");
        assert!(sent.contains("filename=\"a.pdf\"") && sent.contains("\n\nhi\n"), "{sent}");
    }
    let sent = parts(&with("multipart/form-data", ""), "body: {f: {filename: a.pdf}}");
    assert!(sent.contains(r#"{"filename":"a.pdf"}"#), "{sent}");
}

#[test]
fn json_gives_way_to_multipart_when_there_is_a_file_to_send() {
    let offering = |json: &str, form: &str| {
        Bench::operation(&format!(
            "requestBody: {{content: {{application/json: {{schema: {json}}}, multipart/form-data: {{schema: {form}}}}}}}"
        ))
    };
    let form = "{properties: {title: {type: string}, f: {type: string, format: binary}}}";
    for json in [form, "{properties: {title: {type: string}}}"] {
        let sent = parts(&offering(json, form), "body: {f: {filename: a.txt, text: hi}}");
        assert!(sent.contains("filename=\"a.txt\""), "{sent}");
    }
    assert_eq!(offering(form, form).body("body: {title: a}"), r#"{"title":"a"}"#);
    assert_eq!(offering("{properties: {url: {}}}", form).body("body: {url: a}"), r#"{"url":"a"}"#);
}

#[test]
fn a_body_is_written_in_the_charset_that_labels_it() {
    let cases: [(_, _, &[u8]); 3] = [
        ("text/xml; charset=utf-16", "é", b"\xff\xfe\xe9\0"),
        ("application/json; charset=iso-8859-1", "[é]", b"[\"\xe9\"]"),
        ("application/x-www-form-urlencoded; charset=iso-8859-1", "{a: é%E9 b}", b"a=%E9%25E9%20b"),
    ];
    for (media_type, body, sent) in cases {
        assert_eq!(with(media_type, "").request(&format!("body: {body}")).body(), sent);
    }
    with("application/json; charset=iso-8859-1", "").refusal("body: 日本");
}
