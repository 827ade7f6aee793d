//! Paths, queries, headers and cookies on the wire, and the names of their arguments.

use connectory_toolkit::tool_name;

use crate::bench::Bench;

const VALUES: [&str; 3] = ["{color: blue}", "{color: [blue, black]}", "{color: {R: 100, G: 200}}"];

fn with(place: &str, fields: &str) -> Bench {
    let path = if place == "path" { "/x/{color}" } else { "/x" };
    Bench::openapi(&format!(
        "paths: {{'{path}': {{get: {{operationId: op, parameters: [{{name: color, in: {place}, {fields}}}]}}}}}}"
    ))
}

#[test]
fn each_style_is_as_the_specification_says() {
    let table = [
        ("path", "simple", false, ["/blue", "/blue,black", "/R,100,G,200"]),
        ("path", "simple", true, ["/blue", "/blue,black", "/R=100,G=200"]),
        ("path", "label", false, ["/.blue", "/.blue,black", "/.R,100,G,200"]),
        ("path", "label", true, ["/.blue", "/.blue.black", "/.R=100.G=200"]),
        ("path", "matrix", false, ["/;color=blue", "/;color=blue,black", "/;color=R,100,G,200"]),
        ("path", "matrix", true, ["/;color=blue", "/;color=blue;color=black", "/;R=100;G=200"]),
        ("query", "form", false, ["?color=blue", "?color=blue,black", "?color=R,100,G,200"]),
        ("query", "form", true, ["?color=blue", "?color=blue&color=black", "?R=100&G=200"]),
        (
            "query",
            "spaceDelimited",
            false,
            ["?color=blue", "?color=blue%20black", "?color=R%20100%20G%20200"],
        ),
        (
            "query",
            "pipeDelimited",
            false,
            ["?color=blue", "?color=blue%7Cblack", "?color=R%7C100%7CG%7C200"],
        ),
        (
            "query",
            "deepObject",
            true,
            [
                "?color=blue",
                "?color%5B0%5D=blue&color%5B1%5D=black",
                "?color%5BR%5D=100&color%5BG%5D=200",
            ],
        ),
    ];
    for (place, style, explode, expected) in table {
        let bench = with(place, &format!("style: {style}, explode: {explode}"));
        assert_eq!(
            VALUES.map(|value| bench.target(value)),
            expected.map(|end| format!("/x{end}")),
            "{style} {explode}"
        );
    }
    assert_eq!(with("query", "schema: {}").target(VALUES[1]), "/x?color=blue&color=black");
    assert_eq!(
        with("header", "explode: true").request(VALUES[2]).headers()["color"],
        "R=100,G=200"
    );
    assert_eq!(
        with("cookie", "schema: {}").request("color: 'a; b=c'").headers()["cookie"],
        "color=a%3B%20b%3Dc"
    );
}

#[test]
fn each_collection_format_is_as_the_specification_says() {
    let formats = [
        ("~", "a,b%2Cc"),
        ("csv", "a,b%2Cc"),
        ("ssv", "a%20b%2Cc"),
        ("tsv", "a%09b%2Cc"),
        ("pipes", "a%7Cb%2Cc"),
        ("multi", "a&t=b%2Cc"),
    ];
    for (format, expected) in formats {
        let bench = Bench::swagger(&format!(
            "paths: {{/x: {{get: {{operationId: op, parameters: [{{name: t, in: query, type: array, collectionFormat: {format}}}]}}}}}}"
        ));
        assert_eq!(bench.target("t: [a, 'b,c']"), format!("/x?t={expected}"));
        assert_eq!(bench.target("t: []"), "/x");
    }
}

#[test]
fn content_and_reserved_characters() {
    let json = with("query", "content: {application/json: {schema: {type: object}}}");
    assert_eq!(json.target("color: {a: 1.10}"), "/x?color=%7B%22a%22%3A1.10%7D");
    assert_eq!(
        with("query", "allowReserved: true").target("color: 'a/b:c&d#e'"),
        "/x?color=a/b:c%26d%23e"
    );
}

#[test]
fn a_path_value_is_one_encoded_segment_and_never_a_dot_segment() {
    let mut bench = with("path", "schema: {type: string}");
    assert_eq!(bench.target("color: 'a/b?c#d %2e'"), "/x/a%2Fb%3Fc%23d%20%252e");
    for value in ["''", "'.'", "'..'"] {
        assert!(bench.refusal(&format!("color: {value}")).contains("`color`"));
    }
    bench.options.slashes = vec!["color".to_owned()];
    for bench in [&bench, &with("path", "x-multi-segment: true")] {
        assert_eq!(bench.target("color: 'a/b c?'"), "/x/a/b%20c%3F");
        for value in ["a/../b", "/a", "a//b", "./a"] {
            bench.refusal(&format!("color: '{value}'"));
        }
    }
    bench.options.slashes = vec!["colour".to_owned()];
    assert!(bench.compile("op").unwrap_err().to_string().contains("Did you mean `color`?"));
    assert_eq!(
        with("path", "x-ms-url-encoding: double").target("color: a/b c"),
        "/x/a%252Fb%2520c"
    );
}

#[test]
fn a_path_may_be_partly_templated_and_end_in_a_query_or_a_fragment() {
    let bench = Bench::openapi(
        "paths:
           '/{kind}/{id}.json?view=full#variant':
             parameters: [{name: kind, in: path, schema: {default: notes}}, {name: n, in: query, required: true}]
             get: {operationId: op, parameters: [{name: n, in: query, schema: {default: 5}}]}",
    );
    assert_eq!(bench.target("id: '7'"), "/notes/7.json?view=full");
    assert_eq!(
        bench.target("{id: '7', kind: k, n: 12345678901234567890123}"),
        "/k/7.json?n=12345678901234567890123&view=full"
    );
}

#[test]
fn servers_keep_their_prefix_and_variables() {
    let bench = Bench::openapi(
        "servers: [{url: 'https://{region}.shop.dev/{version}/', variables: {region: {default: eu, enum: [eu, us]}, version: {default: v2}}}]
paths:
  /x: {get: {operationId: op}}
  /up: {post: {operationId: upload, servers: [{url: 'https://files.shop.dev/api'}]}}",
    );
    assert_eq!(bench.definition.about().base_url.as_deref(), Some("https://eu.shop.dev/v2"));
    let bench = bench.setting("region", "us");
    assert_eq!(bench.url("{}"), "https://us.shop.dev/v2/x");
    assert_eq!(bench.origins(), ["https://files.shop.dev", "https://us.shop.dev"]);
    let upload =
        bench.compile("upload").unwrap().request(&Default::default(), &bench.credential()).unwrap();
    assert_eq!(upload.uri(), "https://files.shop.dev/api/up");
    let bench = bench.base_url("http://127.0.0.1:9/prefix/");
    assert_eq!(
        (bench.url("{}"), bench.origins()),
        ("http://127.0.0.1:9/prefix/x".into(), vec!["http://127.0.0.1:9".into()])
    );
    assert!(bench.setting("region", "mars").bind_error().to_string().contains("one of `eu`, `us`"));
}

#[test]
fn unsafe_and_clashing_names_are_mapped_back() {
    let bench = Bench::openapi(
        "paths: {'/x/{id}': {post: {operationId: op, requestBody: {content: {application/json: {}}}, parameters: [
           {name: $filter, in: query}, {name: filter, in: query}, {name: 'page[size]', in: query}, {name: X-Größe, in: query},
           {name: id, in: query}, {name: id, in: path}, {name: body, in: header}]}}}",
    );
    assert_eq!(
        bench.arguments(),
        [
            "filter_query",
            "filter",
            "page_size",
            "X_Grosse",
            "id_query",
            "id",
            "body_header",
            "body"
        ]
    );
    assert_eq!(
        bench.target("{id: p, id_query: q, filter_query: a eq 1, page_size: 2}"),
        "/x/p?$filter=a%20eq%201&page%5Bsize%5D=2&id=q"
    );
}

#[test]
fn tool_names_are_kept_or_made_readable() {
    assert_eq!(tool_name("Get-Emails_V2"), "Get-Emails_V2");
    assert_eq!(tool_name("issues/create-comment"), "issues_create-comment");
    let long = ["organization", "enterprise"]
        .map(|end| tool_name(&format!("actions/list-selected-repositories-enabled-for-{end}")));
    assert!(
        long[0] != long[1]
            && long
                .iter()
                .all(|name| name.len() <= 48 && name.starts_with("actions_list-selected"))
    );
}

#[test]
fn a_value_can_be_renamed_mapped_and_fixed() {
    let bench = Bench::operation(
        "parameters: [
          {name: $filter, in: query, x-name: unread, schema: {type: boolean}, x-value-map: {'true': isRead eq false, 'false': null}},
          {name: v, in: query, x-ms-visibility: internal, schema: {default: 2}}]",
    );
    assert_eq!(bench.arguments(), ["unread"]);
    assert_eq!(bench.target("unread: true"), "/x?$filter=isRead%20eq%20false&v=2");
    assert_eq!(bench.target("unread: false"), "/x?v=2");
}

#[test]
fn arguments_set_no_header_of_the_transport_or_the_credential() {
    let names = [
        "Host",
        "Accept",
        "Authorization",
        "Cookie",
        "Content-Length",
        "Transfer-Encoding",
        "X-Note",
    ];
    let parameters = names.map(|name| format!("{{name: {name}, in: header}}")).join(", ");
    let bench = Bench::operation(&format!("parameters: [{parameters}]"));
    assert_eq!(bench.arguments(), ["X_Note"]);
    assert!(bench.refusal(r#"X_Note: "a\r\nHost: b""#).contains("`X_Note`"));
}

#[test]
fn a_free_form_object_cannot_set_another_parameter() {
    let bench = Bench::operation(
        "parameters: [{name: owner, in: query}, {name: more, in: query, schema: {type: object}}],
         requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object}}}}",
    );
    assert_eq!(bench.target("{owner: a, more: {state: open}}"), "/x?owner=a&state=open");
    for arguments in ["more: {OWNER: b}", "more: {'owner[]': b}", "body: {Owner: b}"] {
        bench.refusal(arguments);
    }
}

#[test]
fn a_header_that_must_be_sent_and_has_a_known_value_may_be_left_out() {
    let bench = Bench::operation(
        "parameters: [{name: Mode, in: header, required: true, schema: {type: string, default: fast}},
                      {name: Only, in: header, required: true, schema: {type: integer, enum: [2]}},
                      {name: Shop-Version, in: header, schema: {type: string, default: v3}},
                      {name: Locale, in: header, schema: {type: string, default: en}},
                      {name: Tenant, in: header, required: true, schema: {type: string, default: ''}}]",
    );
    assert_eq!(bench.schema()["required"], serde_json::json!(["Tenant"]));
    let sent = |arguments| {
        let request = bench.request(arguments);
        let value = |name| request.headers().get(name).map_or("-", |it| it.to_str().unwrap());
        ["mode", "only", "shop-version", "locale"].map(value).join(" ")
    };
    assert_eq!(sent("Tenant: a"), "fast 2 v3 -");
    assert_eq!(sent("{Tenant: a, Mode: slow, Shop_Version: v2}"), "slow 2 v2 -");
}

#[test]
fn a_header_may_hold_any_letter() {
    let request = with("header", "schema: {}").request("color: Grün");
    assert_eq!(request.headers()["color"].as_bytes(), "Grün".as_bytes());
}

#[test]
fn an_array_in_an_exploded_object_repeats_its_key() {
    assert_eq!(with("query", "schema: {}").target("color: {t: [a, b], n: 2}"), "/x?t=a&t=b&n=2");
}

#[test]
fn a_path_template_can_say_that_a_value_spans_segments() {
    let at = |path: &str| {
        Bench::openapi(&format!(
            "paths: {{'{path}': {{get: {{operationId: op, parameters: [{{name: name, in: path}}]}}}}}}"
        ))
    };
    for variable in ["{+name}", "{name+}", "{name=**}", "{name=projects/*}"] {
        let bench = at(&format!("/v1/{variable}:get"));
        assert_eq!(bench.arguments(), ["name"]);
        assert_eq!(bench.target("name: projects/a b"), "/v1/projects/a%20b:get");
        bench.refusal("name: projects/..");
    }
    for value in ["users/a", "projects", "projects/a/keys"] {
        let refusal = at("/{name=projects/*}").refusal(&format!("name: {value}"));
        assert!(refusal.contains("`projects/*`"), "{refusal}");
    }
}

#[test]
fn a_path_of_folders_may_default_to_the_top() {
    let bench = with("path", "x-multi-segment: true, schema: {type: string, default: ''}");
    let targets = ["{}", "color: ''", "color: a/b"].map(|arguments| bench.target(arguments));
    assert_eq!(targets, ["/x", "/x", "/x/a/b"]);
}

#[test]
fn a_missing_host_names_the_base_path_that_goes_with_it() {
    for bench in [
        Bench::openapi("{servers: [{url: /api/v3}], paths: {}}"),
        Bench::swagger("{host: ~, basePath: /api/v3, paths: {}}"),
        Bench::swagger("{host: yourdomain.com, basePath: /api/v3/, paths: {}}"),
    ] {
        assert!(bench.bind_error().to_string().contains("`/api/v3`"), "{}", bench.bind_error());
    }
}

#[test]
fn a_long_key_is_not_spelt_for_value_after_value() {
    let arguments = serde_json::json!({"color": {"k".repeat(10_000): vec![1; 500]}}).to_string();
    for (place, style) in [("query", "deepObject"), ("query", "form"), ("cookie", "form")] {
        let refusal = with(place, &format!("style: {style}, schema: {{}}")).refusal(&arguments);
        assert!(refusal.contains("limit of 4 MiB"), "{refusal}");
    }
}

#[test]
fn a_value_that_is_sent_as_one_text_spells_its_keys_once() {
    let arguments = serde_json::json!({"color": {"k".repeat(10_000): vec![1; 500]}}).to_string();
    for place in ["query", "cookie"] {
        for fields in ["content: {application/json: {}}", "style: form, explode: false, schema: {}"]
        {
            let request = with(place, fields).request(&arguments);
            let cookie = request.headers().get("cookie").map_or("", |it| it.to_str().unwrap());
            let sent = format!("{} {cookie}", request.uri());
            assert_eq!(sent.matches(&"k".repeat(10_000)).count(), 1, "{place}, {fields}");
        }
    }
}
