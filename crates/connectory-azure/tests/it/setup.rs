//! Credentials, clouds, the selection of tools and the approval gate.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_azure::{Approval, Approver, Arm, ConfigError, Decision, auth};
use connectory_toolkit::{AuthKind, Effect, ErrorCode};
use serde_json::json;

use crate::azure::{Azure, SUBSCRIPTION, arm, assert_error, builder, vm};

pub(crate) fn configure(
    kind: AuthKind,
    settings: &[(&str, &str)],
    base_url: Option<&str>,
) -> Result<Arm, ConfigError> {
    let settings = settings.iter().map(|(k, v)| (k.to_string(), v.to_string())).collect();
    Arm::configure(kind, &settings, base_url)
}

#[test]
fn seven_tools_read_and_two_always_need_approval() {
    let expected = [
        ("azure_list_subscriptions", Effect::Read, false),
        ("azure_list_resource_groups", Effect::Read, false),
        ("azure_list_resources", Effect::Read, false),
        ("azure_get_resource", Effect::Read, false),
        ("azure_query_logs", Effect::Read, false),
        ("azure_get_metrics", Effect::Read, false),
        ("azure_list_activity_log", Effect::Read, false),
        ("azure_tag_resource", Effect::Write, true),
        ("azure_restart_resource", Effect::Destructive, true),
    ];
    let actions = arm().actions();
    let tools =
        actions.iter().map(|a| (&*a.tool().name, a.tool().effect, a.always_needs_approval()));
    assert_eq!(tools.collect::<Vec<_>>(), expected);
}

#[test]
fn schemas_are_plain_closed_objects() {
    for action in arm().actions() {
        let schema = &action.tool().input_schema.parse();
        assert_eq!(
            (&schema["type"], &schema["additionalProperties"]),
            (&json!("object"), &json!(false))
        );
        for property in schema["properties"].as_object().unwrap().values() {
            assert!(property["type"].is_string() && property["description"].is_string());
            assert_eq!(property["type"] == "array", property["items"].is_object());
        }
        for name in schema["required"].as_array().unwrap() {
            assert!(schema["properties"][name.as_str().unwrap()].is_object());
        }
    }
}

#[test]
fn only_oauth_is_offered_and_accepted() {
    let kinds: Vec<_> = auth().iter().map(|scheme| scheme.kind).collect();
    assert_eq!(kinds, [AuthKind::Oauth2, AuthKind::ClientCredentials]);
    for kind in AuthKind::ALL {
        assert_eq!(configure(kind, &[], None).is_ok(), kinds.contains(&kind));
    }
}

#[test]
fn each_cloud_has_its_own_login_endpoint_and_scope() {
    for (cloud, login, host) in [
        ("public", "login.microsoftonline.com", "management.azure.com"),
        ("US_Government", "login.microsoftonline.us", "management.usgovcloudapi.net"),
        ("china", "login.chinacloudapi.cn", "management.chinacloudapi.cn"),
    ] {
        let settings = [("cloud", cloud), ("tenant", "example.com")];
        let scope = format!("https://{host}/.default");
        let url = |name| Some(format!("https://{login}/example.com/oauth2/v2.0/{name}"));
        let service = configure(AuthKind::ClientCredentials, &settings, None).unwrap();
        assert_eq!(service.origin().as_str(), format!("https://{host}"));
        assert_eq!(service.oauth().token.url, url("token"));
        assert_eq!(service.oauth().scopes, [scope.as_str()]);
        let user = configure(AuthKind::Oauth2, &settings, None).unwrap();
        assert_eq!(user.oauth().authorize.url, url("authorize"));
        assert_eq!(user.oauth().scopes, [scope.as_str(), "offline_access"]);
        let by_url = configure(AuthKind::Oauth2, &settings[1..], Some(&format!("https://{host}/")));
        assert_eq!(by_url.unwrap().oauth(), user.oauth());
    }
}

#[test]
fn a_base_url_keeps_the_scope_and_a_tenant_may_be_absent() {
    let local = configure(AuthKind::ClientCredentials, &[], Some("http://127.0.0.1:9/")).unwrap();
    assert_eq!(local.origin().as_str(), "http://127.0.0.1:9");
    assert_eq!(local.oauth().scopes, ["https://management.azure.com/.default"]);
    assert_eq!(local.oauth().token.url, None);
    assert!(arm().oauth().token.url.as_ref().unwrap().contains("/organizations/"));
}

#[test]
fn a_bad_setting_is_named() {
    let error = |settings, url| configure(AuthKind::Oauth2, settings, url).unwrap_err();
    assert!(error(&[("tennant", "x")], None).to_string().contains("Did you mean `tenant`?"));
    assert!(error(&[("cloud", "usgovernment")], None).to_string().contains("mean `us_government`"));
    assert_eq!(error(&[("tenant", "../x")], None), ConfigError::Tenant("../x".into()));
    for url in ["arm.example", "http://arm.example", "https://u@arm.example", "https://a.example?b"]
    {
        assert_eq!(error(&[], Some(url)), ConfigError::BaseUrl);
    }
}

#[tokio::test]
async fn include_and_exclude_select_tools_and_a_typo_is_an_error() {
    let (kept, dropped) = ("azure_get_resource", "azure_restart_resource");
    let azure = Azure::with([], |builder, _| builder.include([kept, dropped]).exclude([dropped]));
    assert_eq!(azure.toolkit.tools().map(|tool| &tool.name).collect::<Vec<_>>(), [kept]);
    let outcome = azure.call("restart_resource", json!({"resourceId": vm()})).await;
    assert_error(outcome, ErrorCode::InvalidArguments, &["Unknown tool"]);

    let (start, typo) = (|| builder(Arc::default()), ["azure_restart_resources"]);
    for builder in [start().include(typo), start().exclude(typo)] {
        let error = builder.build().err().unwrap().to_string();
        assert!(error.contains("Did you mean `azure_restart_resource`?"), "{error}");
    }
}

#[tokio::test]
async fn a_write_is_not_sent_without_an_approval() {
    struct Refuser;
    #[async_trait]
    impl Approver for Refuser {
        async fn decide(&self, _: &Approval<'_>) -> Decision {
            Decision::Deny
        }
    }
    let (restart, tag) =
        (json!({"resourceId": vm()}), json!({"resourceId": vm(), "tags": {"a": "b"}}));
    let alone = Azure::with([], |builder, _| builder);
    for (tool, arguments) in [("restart_resource", restart.clone()), ("tag_resource", tag)] {
        assert_error(alone.call(tool, arguments).await, ErrorCode::ApprovalRequired, &[]);
    }
    let refusing = Azure::with([], |builder, _| builder.approver(Arc::new(Refuser)));
    assert_error(refusing.call("restart_resource", restart).await, ErrorCode::ApprovalDenied, &[]);
}

#[tokio::test]
async fn a_bad_argument_is_named() {
    let list = |name: &str, value| json!({"subscriptionId": SUBSCRIPTION, name: value});
    Azure::refuses("list_resources", list("resourcegroup", json!("a")), "`resourceGroup`?").await;
    Azure::refuses("list_resources", list("tagName", json!(5)), "Invalid `tagName`").await;
    Azure::refuses("list_resources", list("top", json!(1001)), "1 to 1000").await;
    Azure::refuses("list_resources", json!({}), "`subscriptionId` is required").await;
}
