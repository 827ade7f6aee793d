//! Resource ids as a boundary: what is accepted reaches only the resource that it names.

use connectory_azure::ResourceId;
use connectory_toolkit::Preview;
use percent_encoding::percent_decode_str;
use proptest::prelude::*;
use serde_json::json;
use url::Url;

use crate::azure::{ARM, Azure, GROUP, SUBSCRIPTION, arm, id, seeded, vm};

#[tokio::test]
async fn a_malformed_id_is_explained_and_nothing_is_sent() {
    let name = |suffix: &str| format!("{}{suffix}", vm());
    let mut cases = vec![
        (format!("{ARM}{}", vm()), "starts with `/subscriptions/"),
        ("web1".to_owned(), "starts with `/subscriptions/"),
        ("/providers/Microsoft.Management/managementGroups/root".to_owned(), "management-group"),
        ("/subscriptions/prod".to_owned(), "GUID"),
        (format!("{GROUP}."), "resource group's name"),
        (name("/"), "empty segment"),
        (name("/extensions"), "expected `providers/"),
        (name("/../web2"), "not the name of a provider or a resource type"),
        (name(&"/a/b".repeat(600)), "at most 2048"),
    ];
    let long = "x".repeat(261);
    let names = ["?x=1", "#", "%2e", "\\..", "\n", "/disks/..", "/disks/.. ", "/disks/.", &long];
    cases.extend(names.map(|suffix| (name(suffix), "not a resource's name")));
    for (id, phrase) in cases {
        for tool in ["get_resource", "get_metrics", "list_activity_log", "restart_resource"] {
            Azure::refuses(tool, json!({"resourceId": id}), phrase).await;
        }
        Azure::refuses("tag_resource", json!({"resourceId": id, "tags": {"a": "b"}}), phrase).await;
    }
    let scope = json!({"subscriptionId": SUBSCRIPTION, "resourceGroup": "shop/providers/a/b/c"});
    Azure::refuses("list_resources", scope, "Invalid `resourceGroup`").await;
    Azure::refuses("list_resources", json!({"subscriptionId": &GROUP[15..]}), "GUID").await;
}

#[test]
fn an_id_is_read_by_position() {
    for (rest, chain) in [
        ("Microsoft.Web/sites/providers/slots/Größe (2)", "Microsoft.Web/sites/slots"),
        ("A.B/c/d/PROVIDERS/E.F/g/providers", "A.B/c/providers/E.F/g"),
    ] {
        let id: ResourceId = id(rest).parse().unwrap();
        assert_eq!((id.subscription(), id.group()), (SUBSCRIPTION, Some("shop")));
        assert_eq!(id.type_chain(), chain);
    }
}

/// A likely id, with awkward text spliced in anywhere.
fn awkward_id() -> impl Strategy<Value = String> {
    let pieces = vec![
        "/",
        "/..",
        "/.",
        "..",
        "?",
        "#",
        "%2f",
        "%",
        "\\",
        "@",
        ":",
        ";",
        "&",
        "+",
        " ",
        "\t",
        "é",
        "／",
        "．",
        "'",
        "/slots/x",
        "/providers",
        "/providers/Microsoft.Web/sites/y",
    ];
    let piece =
        prop_oneof![3 => prop::sample::select(pieces).prop_map(String::from), 1 => ".{1,3}"];
    let start = prop::sample::select(vec![vm(), id("microsoft.web/SITES/a"), id("A.B/c/d/e/f")]);
    let splices = prop::collection::vec((piece, prop_oneof![0..3_usize, 0..120_usize]), 1..3);
    (start, splices).prop_map(|(mut id, splices)| {
        for (piece, from_end) in splices {
            id.insert_str(id.floor_char_boundary(id.len().saturating_sub(from_end)), &piece);
        }
        id
    })
}

#[test]
fn no_accepted_id_changes_the_host_the_query_or_the_type_chain() {
    let actions = arm().actions();
    let tools = [
        ("azure_get_resource", ""),
        ("azure_get_metrics", "/providers/Microsoft.Insights/metricDefinitions"),
        ("azure_tag_resource", "/providers/Microsoft.Resources/tags/default"),
        ("azure_restart_resource", "/restart"),
    ];
    let restarts = std::cell::Cell::new(0);
    proptest!(ProptestConfig { cases: 2000, ..seeded() }, |(id in awkward_id())| {
        for (tool, suffix) in tools {
            let action = actions.iter().find(|action| action.tool().name == tool).unwrap();
            let mut arguments = json!({"resourceId": id});
            if tool == "azure_tag_resource" {
                arguments["tags"] = json!({"a": "b"});
            }
            let request = action.preview(arguments.as_object().unwrap());
            let Ok(Preview::Request(request)) = request else { continue };

            // As a normalising client would send it, and a server would decode it.
            let url = Url::parse(&request.uri().to_string()).unwrap();
            prop_assert_eq!(url.origin().ascii_serialization(), ARM);
            let names: Vec<_> = url.query_pairs().map(|(name, _)| name).collect();
            prop_assert_eq!((names, url.fragment()), (vec!["api-version".into()], None));
            let decode = |segment| percent_decode_str(segment).decode_utf8().unwrap();
            let segments: Vec<_> = url.path().split('/').map(decode).collect();
            let expected = format!("{id}{suffix}");
            prop_assert_eq!(&segments, &expected.split('/').collect::<Vec<_>>());
            if tool == "azure_restart_resource" {
                restarts.set(restarts.get() + 1);
                prop_assert_eq!(segments.len(), 10);
                let kind = segments[6..8].join("/").to_lowercase();
                prop_assert!(["microsoft.compute/virtualmachines", "microsoft.web/sites"].contains(&&*kind));
            }
        }
    });
    assert!(restarts.get() > 100, "only {} ids were accepted", restarts.get());
}
