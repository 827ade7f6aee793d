//! The built-in connectors, as a connection would use them.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_namespace::source::built_in;
use connectory_openapi::{Definition, HttpAction};
use connectory_toolkit::{
    Action, ActionOptions, AuthKind, AuthScheme, Binding, Body, Credential, Effect, ErrorCode,
    Reply, Request, ToolError, Transport, TransportError, Upstream,
};
use serde_json::{Value, json};

const GITEA: &str = "https://git.example.com/api/v1";

pub(crate) fn definition(name: &str) -> Definition {
    let connector = built_in().iter().find(|connector| connector.name == name).unwrap();
    crate::openapi(&connector.read().unwrap()).unwrap()
}

/// With a value for each setting that has no default.
fn binding(connector: &str, scheme: &AuthScheme) -> Binding {
    let value = |name| if name == "url" { "https://acme.dev" } else { "acme" }.to_owned();
    let needed = scheme.settings.iter().filter(|field| field.default.is_none());
    let settings = needed.map(|field| (field.name.clone(), value(field.name.as_str()))).collect();
    Binding { settings, ..crate::binding(scheme, (connector == "gitea").then_some(GITEA)) }
}

fn definitions() -> impl Iterator<Item = (&'static str, Definition)> {
    built_in().iter().filter_map(|it| Some((it.name, crate::openapi(&it.read().unwrap())?)))
}

fn action(connector: &str, name: &str) -> HttpAction {
    let definition = definition(connector);
    let bound = definition.bind(&binding(connector, &definition.auth()[0]));
    bound.unwrap().compile(name, &ActionOptions::default()).unwrap()
}

fn request(action: &HttpAction, arguments: &Value) -> Request {
    let request = action.request(arguments.as_object().unwrap(), &Credential::bearer("t0ken"));
    request.unwrap_or_else(|error| panic!("{}: {error}", action.tool().name))
}

fn query(request: &Request) -> Vec<(String, String)> {
    let query = request.uri().query().unwrap_or_default();
    form_urlencoded::parse(query.as_bytes()).into_owned().collect()
}

fn argument_names(action: &HttpAction) -> Vec<String> {
    action.tool().input_schema.parse()["properties"].as_object().unwrap().keys().cloned().collect()
}

/// A value of `schema` with every optional part filled in.
fn sample(schema: &Value) -> Value {
    if let Some(choice) = schema["enum"].get(0) {
        return choice.clone();
    }
    if let Some(variant) = schema["anyOf"].get(0) {
        return sample(variant);
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("string") {
        "object" if schema["properties"].get("base64").is_some() => {
            json!({"filename": "notes.txt", "text": "Notes"})
        }
        "object" => (schema["properties"].as_object().into_iter().flatten())
            // A commit takes `text` or `file`.
            .filter(|(name, _)| *name != "file" || schema["properties"].get("text").is_none())
            .map(|(name, schema)| (name.clone(), sample(schema)))
            .collect(),
        "array" => json!([sample(&schema["items"])]),
        "integer" | "number" => json!(2),
        "boolean" => json!(true),
        _ if schema["format"] == "date-time" => json!("2025-01-31T09:30:00Z"),
        _ if schema["format"] == "uuid" => json!("00000000-0000-0000-0000-000000000001"),
        _ => match schema["pattern"].as_str() {
            Some(pattern) if pattern.contains("graph") => {
                json!("https://graph.microsoft.com/v1.0/users/1")
            }
            Some(_) => json!("text"),
            None => json!("text@example.com"),
        },
    }
}

#[test]
fn every_action_builds_a_request_that_carries_the_token() {
    for (name, definition) in definitions() {
        let (about, actions) = (definition.about(), definition.actions());
        assert!(about.publisher == "Connectory" && about.category.is_some(), "{name}");
        assert!((12..=35).contains(&actions.len()) || name == "linkedinv2", "{name}");
        let scheme = AuthScheme::plain(AuthKind::Bearer);
        let bound =
            definition.bind(&Binding { scheme, ..binding(name, &definition.auth()[0]) }).unwrap();
        for summary in &actions {
            let action = bound.compile(&summary.name, &ActionOptions::default()).unwrap();
            assert_eq!(action.tool().name, summary.name);
            let schema = &action.tool().input_schema.parse();
            jsonschema::validate(schema, &sample(schema)).unwrap();
            let request = request(&action, &sample(schema));
            assert_eq!(request.headers()["authorization"], "Bearer t0ken");
            assert!(bound.origins().iter().any(|origin| origin.holds(request.uri())));
            assert!(!request.uri().to_string().contains(['{', '#']), "{}", request.uri());
        }
    }
}

#[test]
fn an_effect_follows_from_what_the_name_says() {
    const READS: [&str; 9] =
        ["Check", "Count", "Describe", "Download", "Export", "Find", "Get", "List", "Search"];
    const DESTROYS: [&str; 7] =
        ["CancelSubscription", "Clear", "CreateRefund", "Delete", "ReplacePage", "Trash", "Void"];
    for (name, definition) in definitions() {
        for action in definition.actions() {
            let says = |verbs: &[&str]| verbs.iter().any(|verb| action.name.starts_with(verb));
            let effect = match action.name.as_str() {
                "FindAndReplace" => Effect::Write,
                _ if action.method == "GET" || says(&READS) || says(&["Query"]) => Effect::Read,
                other if says(&DESTROYS) || other.contains("Delete") => Effect::Destructive,
                _ => Effect::Write,
            };
            assert_eq!(action.effect, effect, "{name} {}", action.name);
        }
    }
}

#[test]
fn each_probe_is_a_read_that_needs_no_arguments() {
    for (name, definition) in definitions() {
        let probe = definition.source().definition["x-probe"].as_str().unwrap();
        let action = action(name, probe);
        assert_eq!(action.tool().effect, Effect::Read, "{name}");
        assert!(action.tool().input_schema.parse().get("required").is_none(), "{name}");
    }
}

#[test]
fn each_oauth_scheme_has_endpoints_and_says_where_to_register() {
    for (name, definition) in definitions() {
        for scheme in definition.auth().iter().filter(|scheme| scheme.kind.is_oauth()) {
            let provider =
                definition.bind(&binding(name, scheme)).unwrap().oauth().unwrap().clone();
            let authorize =
                (scheme.kind == AuthKind::Oauth2).then(|| provider.authorize.url.unwrap());
            let urls = Vec::from_iter(authorize.into_iter().chain([provider.token.url.unwrap()]));
            assert!(urls.iter().all(|url| url.starts_with("https://")), "{urls:?}");
            assert!(!urls.iter().chain(&provider.scopes).any(|it| it.contains('{')), "{name}");
            assert!(definition.about().register_steps.is_some(), "{name}");
            if name == "gitea" {
                let at = |endpoint| format!("https://git.example.com/login/oauth/{endpoint}");
                assert_eq!(urls, [at("authorize"), at("access_token")]);
            }
        }
    }
}

#[test]
fn a_tenant_is_part_of_microsofts_endpoints() {
    let definition = definition("teams");
    let mut binding = binding("teams", &definition.auth()[0]);
    binding.settings.insert("tenant".into(), "acme.onmicrosoft.com".into());
    let token = definition.bind(&binding).unwrap().oauth().unwrap().token.url.clone().unwrap();
    assert_eq!(token, "https://login.microsoftonline.com/acme.onmicrosoft.com/oauth2/v2.0/token");
}

#[test]
fn the_manual_counts_each_ones_actions() {
    let page = include_str!("../../../../docs/connectors/built-in-connectors.md");
    for (name, definition) in definitions() {
        assert!(page.contains(&format!("| `{name}` | {} |", definition.actions().len())), "{name}");
    }
}

#[test]
fn gitea_has_no_host_until_it_is_given_one() {
    let definition = definition("gitea");
    let error = definition.bind(&crate::binding(&definition.auth()[0], None)).err().unwrap();
    assert!(error.to_string().contains("base_url"), "{error}");

    let arguments = json!({"owner": "acme", "repo": "app", "filepath": "docs/v1 plan.md"});
    let request = request(&action("gitea", "repoGetRawFile"), &arguments);
    assert_eq!(request.uri().to_string(), format!("{GITEA}/repos/acme/app/raw/docs/v1%20plan.md"));
}

#[test]
fn github_creates_an_issue() {
    let arguments = json!({"owner": "acme", "repo": "app", "body": {"title": "It fails"}});
    let request = request(&action("github", "CreateIssue"), &arguments);
    assert_eq!(request.method(), "POST");
    assert_eq!(request.uri(), "https://api.github.com/repos/acme/app/issues");
    assert_eq!(request.body(), r#"{"title":"It fails"}"#);
}

#[test]
fn a_repositorys_top_folder_needs_no_path() {
    for (connector, name) in [("github", "GetContent"), ("gitea", "repoGetContents")] {
        let action = action(connector, name);
        assert_eq!(action.tool().input_schema.parse()["required"], json!(["owner", "repo"]));
        let request = request(&action, &json!({"owner": "acme", "repo": "app"}));
        assert!(request.uri().path().ends_with("/repos/acme/app/contents"), "{connector}");
    }
}

#[test]
fn box_gets_metadata_by_id_and_uploads_attributes_first() {
    let metadata = action("box", "GetFileMetadata");
    assert_eq!(argument_names(&metadata), ["id"]);
    assert_eq!(request(&metadata, &json!({"id": "42"})).uri(), "https://api.box.com/2.0/files/42");

    let file = json!({"filename": "a.txt", "text": "Notes"});
    let body = json!({"file": file, "attributes": {"name": "a.txt", "parent": {"id": "0"}}});
    let upload = request(&action("box", "CreateFile"), &json!({"body": body}));
    assert_eq!(upload.uri(), "https://upload.box.com/api/2.0/files/content");
    let sent = str::from_utf8(upload.body()).unwrap();
    let attributes = sent.find(r#"{"name":"a.txt","parent":{"id":"0"}}"#).unwrap();
    assert!(attributes < sent.find("Notes").unwrap(), "{sent}");
}

#[test]
fn outlook_turns_the_unread_flag_into_a_filter() {
    let emails = action("outlook", "GetEmailsV2");
    assert_eq!(argument_names(&emails), ["folderPath", "top", "skip", "fetchOnlyUnread"]);
    assert_eq!(emails.tool().input_schema.parse()["required"], json!(["folderPath"]));

    let only_unread = "receivedDateTime ge 1900-01-01T00:00:00Z and isRead eq false";
    for (unread, filter) in [(true, Some(only_unread)), (false, None)] {
        let arguments = json!({"folderPath": "Inbox", "top": 5, "fetchOnlyUnread": unread});
        let request = request(&emails, &arguments);
        assert_eq!(request.uri().path(), "/v1.0/me/mailFolders/Inbox/messages");
        let query = query(&request);
        let value = |name| query.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str());
        assert_eq!((value("$top"), value("$filter")), (Some("5"), filter));
        assert!(value("$select").unwrap().contains("bodyPreview"));
    }
}

#[test]
fn outlook_marks_each_attachment_as_a_file() {
    let attachment = json!({"filename": "a.txt", "text": "a"});
    let draft = json!({"subject": "Hello", "toRecipients": [], "attachments": [attachment]});
    let request = request(&action("outlook", "CreateDraft"), &json!({"body": draft}));
    let sent: Value = serde_json::from_slice(request.body()).unwrap();
    assert_eq!(sent["attachments"][0]["@odata.type"], "#microsoft.graph.fileAttachment");
}

#[test]
fn linkedin_adds_what_every_post_needs() {
    let share = action("linkedinv2", "SharePost");
    let request = request(&share, &sample(&share.tool().input_schema.parse()));
    assert_eq!(request.headers()["x-restli-protocol-version"], "2.0.0");
    let sent: Value = serde_json::from_slice(request.body()).unwrap();
    assert_eq!(sent["lifecycleState"], "PUBLISHED");
    let content = &sent["specificContent"]["com.linkedin.ugc.ShareContent"];
    assert_eq!(content["media"][0]["status"], "READY");

    let arguments = json!({"post": "urn:li:share:7"});
    let deletion = self::request(&action("linkedinv2", "DeletePost"), &arguments);
    assert_eq!(deletion.uri().path(), "/v2/ugcPosts/urn%3Ali%3Ashare%3A7");
}

struct Answers(Value);

#[async_trait]
impl Transport for Answers {
    async fn send(&self, _: Request) -> Result<http::Response<Body>, TransportError> {
        let response = http::Response::builder().header("content-type", "application/json");
        Ok(response.body(connectory_toolkit::body(self.0.to_string())).unwrap())
    }
}

async fn send_message(answer: Value) -> Result<Reply, ToolError> {
    let action = action("slack", "SendMessage");
    let arguments = json!({"body": {"channel": "C1", "text": "a&b"}});
    assert_eq!(request(&action, &arguments).body(), "channel=C1&text=a%26b");
    let upstream = Upstream {
        transport: &Answers(answer),
        resolver: &Arc::new(Credential::bearer("t0ken")),
        refresher: None,
        effect: Effect::Write,
        max_reply_bytes: 1000,
        max_read_bytes: 1000,
    };
    action.run(arguments.as_object().unwrap(), &upstream).await
}

#[tokio::test]
async fn a_slack_failure_inside_a_200_is_a_failure() {
    assert!(send_message(json!({"ok": true})).await.is_ok());
    for (error, code) in [
        ("invalid_auth", ErrorCode::Unauthorized),
        ("channel_not_found", ErrorCode::NotFound),
        ("msg_too_long", ErrorCode::UpstreamError),
    ] {
        let failure = send_message(json!({"ok": false, "error": error})).await.unwrap_err();
        assert_eq!(failure.code, code);
        assert!(failure.message.contains(error), "{failure}");
    }
}
