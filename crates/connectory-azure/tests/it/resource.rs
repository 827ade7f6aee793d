//! Reading one resource: its api-version, its secrets and its size.

use connectory_toolkit::ErrorCode;
use serde_json::{Value, json};

use crate::azure::{Azure, GROUP, SUBSCRIPTION, Scripted, assert_error, id, ok, refusal};

fn provider() -> Scripted {
    ok(json!({"resourceTypes": [
        {"resourceType": "things", "apiVersions": ["2026-01-01-preview", "2023-01-01", "2024-01-01"]},
        {"resourceType": "things/parts", "apiVersions": ["2021-01-01-beta", "2022-01-01-Preview"]},
        {"resourceType": "unserved", "apiVersions": []},
    ]}))
}

async fn get(azure: &Azure, id: &str) -> Value {
    azure.call("get_resource", json!({"resourceId": id})).await.unwrap()
}

#[tokio::test]
async fn the_api_version_is_looked_up_once_for_a_provider() {
    let cases = [
        (id("A.B/things/x"), "2024-01-01"),
        (id("a.b/THINGS/y/parts/z"), "2022-01-01-Preview"),
        (id("A.B/things/x/unlisted/z"), "2024-01-01"),
        (id("C.D/hosts/h/providers/A.B/things/x"), "2024-01-01"),
        (GROUP.to_owned(), "2025-04-01"),
        (format!("/subscriptions/{SUBSCRIPTION}"), "2022-12-01"),
    ];
    let azure = Azure::new([provider()].into_iter().chain(cases.iter().map(|_| ok(json!({})))));
    let mut expected =
        vec![format!("GET /subscriptions/{SUBSCRIPTION}/providers/A.B?api-version=2025-04-01")];
    for (id, version) in cases {
        assert_eq!(get(&azure, &id).await["apiVersion"], version);
        expected.push(format!("GET {id}?api-version={version}"));
    }
    assert_eq!(azure.lines(), expected);
}

#[tokio::test]
async fn a_version_that_azure_offers_is_tried_once_and_remembered() {
    let offer = || {
        let message =
            "The supported api-versions are '2022-01-01, 2023-01-01, 2023-06-01-preview'.";
        refusal(400, "NoRegisteredProviderFound", message)
    };
    // A Reader of one group may be unable to list the provider.
    for listing in [provider(), refusal(403, "AuthorizationFailed", "")] {
        let azure = Azure::new([listing, offer(), ok(json!({})), ok(json!({}))]);
        for _ in 0..2 {
            assert_eq!(get(&azure, &id("A.B/things/x")).await["apiVersion"], "2023-01-01");
        }
    }
    let azure = Azure::new([provider(), offer(), offer()]);
    let outcome = azure.call("get_resource", json!({"resourceId": id("A.B/things/x")})).await;
    assert_error(outcome, ErrorCode::UpstreamError, &["api-version"]);
}

#[tokio::test]
async fn a_type_without_a_version_is_explained() {
    for (kind, phrase) in [("thigns", "Did you mean `things`?"), ("unserved", "no api-version")] {
        let arguments = json!({"resourceId": id(&format!("A.B/{kind}/x"))});
        let outcome = Azure::new([provider()]).call("get_resource", arguments).await;
        assert_error(outcome, ErrorCode::InvalidArguments, &[phrase]);
    }
}

#[tokio::test]
async fn well_known_secrets_are_masked_and_the_rest_is_kept() {
    let secret = json!({
        "osProfile": {"adminPassword": "hunter2", "customData": "hunter2"},
        "InstrumentationKey": "hunter2",
        "accessKeys": {"primary": "hunter2"},
        "protectedSettings": {"script": ["hunter2"]},
        "secrets": [{"name": "db", "value": "hunter2"}],
        "appSettings": [{"name": "DB", "value": "hunter2"}],
        "key1": "hunter2",
        "keys": [{"keyName": "first", "value": "hunter2"}],
        "serviceUri": "https://hooks.example/run?token=hunter2",
        "environmentVariables": [
            {"name": "STRIPE_KEY", "value": "hunter2"},
            {"name": "DB_PASS", "value": "hunter2"},
            {"name": "Storage", "value": "AccountName=a;AccountKey=hunter2"},
            {"name": "DATABASE_URL", "value": "postgres://app:hunter2@db.example/app"},
        ],
        "package": "https://files.example/a.zip?sv=1&sig=hunter2",
    });
    let plain = json!({
        "adminUsername": "ops",
        "bypass": "AzureServices",
        "disablePasswordAuthentication": true,
        "keySource": "Microsoft.Storage",
        "secretUrl": "https://vault.example/secrets/a",
        "settings": [{"name": "MODE", "value": "fast"}],
    });
    let azure =
        Azure::new([ok(json!({"properties": {"secret1": "hunter2", "a": secret, "b": plain}}))]);
    let result = get(&azure, GROUP).await;
    assert!(!result.to_string().contains("hunter2"), "{result}");
    assert_eq!(result["properties"]["a"]["secrets"], json!([{"name": "db", "value": "REDACTED"}]));
    assert_eq!(result["properties"]["b"], plain);
}

#[tokio::test]
async fn a_large_resource_loses_its_largest_properties_and_names_them() {
    let properties = json!({"state": "Running", "definition": "x".repeat(900), "size": 2});
    let azure = Azure::limited(500, [ok(json!({"name": "shop", "properties": properties}))]);
    let expected = json!({
        "name": "shop",
        "properties": {"state": "Running", "size": 2},
        "apiVersion": "2025-04-01",
        "truncated": true,
        "omittedProperties": ["definition"],
    });
    assert_eq!(get(&azure, GROUP).await, expected);
}
