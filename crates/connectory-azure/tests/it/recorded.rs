//! Replies that Azure really gave, replayed to the tools. Their origins are listed beside them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use async_trait::async_trait;
use connectory_toolkit::ErrorCode::{
    Forbidden, InvalidArguments, NotFound, OutcomeUnknown, Throttled, Unauthorized,
};
use connectory_toolkit::{AuthKind, Credential, CredentialRefresher, ToolError};
use serde_json::{Value, json};

use crate::azure::{
    Azure, SUBSCRIPTION, Scripted, assert_error, id, logs_arguments, ok, reply, vm,
};
use crate::setup::configure;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/azure");

#[derive(Default)]
struct Recordings {
    used: RefCell<BTreeSet<String>>,
}

impl Recordings {
    fn file(&self, name: &str) -> Value {
        self.used.borrow_mut().insert(format!("{name}.json"));
        serde_json::from_slice(&fs::read(format!("{FOLDER}/{name}.json")).unwrap()).unwrap()
    }

    fn reply(&self, name: &str) -> Scripted {
        let file = self.file(name);
        let headers = file["headers"].as_object().unwrap().iter();
        let headers: Vec<_> = headers.map(|(k, v)| (k.as_str(), v.as_str().unwrap())).collect();
        reply(file["status"].as_u64().unwrap().try_into().unwrap(), &headers, file["body"].clone())
    }

    async fn call(
        &self,
        names: &[&str],
        tool: &str,
        arguments: &Value,
    ) -> Result<Value, ToolError> {
        Azure::new(names.iter().map(|name| self.reply(name))).call(tool, arguments.clone()).await
    }

    async fn lists(&self) {
        let (none, scope) = (json!({}), json!({"subscriptionId": SUBSCRIPTION}));
        let by_tag = json!({"subscriptionId": SUBSCRIPTION, "tagName": "label"});
        let of_vm = json!({"resourceId": vm()});
        for (name, tool, arguments, count, truncated, phrase) in [
            ("subscriptions", "list_subscriptions", &none, 1, false, r#""state":"Enabled""#),
            ("resource-groups", "list_resource_groups", &scope, 1, false, r#"State":"Succeeded""#),
            ("resources", "list_resources", &scope, 7, false, r#""sku":"Standard_LRS""#),
            ("resources-by-tag", "list_resources", &by_tag, 2, false, "leaves tags out"),
            ("resources-by-type-child", "list_resources", &scope, 1, false, "accounts/projects"),
            ("resources-empty", "list_resources", &scope, 0, false, "[]"),
            ("resources-empty-page-with-nextlink", "list_resources", &scope, 0, true, "[]"),
            ("activity-log-empty", "list_activity_log", &scope, 0, false, "[]"),
            ("activity-log-selected", "list_activity_log", &of_vm, 5, false, "deallocate/action"),
            ("activity-log-full-event", "list_activity_log", &scope, 1, true, "user@example.com"),
            ("metric-definitions", "get_metrics", &of_vm, 2, false, r#""name":"Network In""#),
        ] {
            let result = self.call(&[name], tool, arguments).await.unwrap();
            assert_eq!(
                (&result["count"], &result["truncated"]),
                (&json!(count), &json!(truncated))
            );
            let text = result.to_string();
            assert!(text.contains(phrase), "{text}");
            assert!(!text.contains("claims") && !text.contains("192.168"), "{text}");
        }
    }

    async fn resources(&self) {
        let names = ["provider-compute", "get-vm"];
        let result = self.call(&names, "get_resource", &json!({"resourceId": vm()})).await.unwrap();
        assert_eq!(result["properties"], self.file("get-vm")["body"]["properties"]);
        let nic = "Microsoft.Network/networkInterfaces/a";
        for (names, rest, version) in [
            (&["provider-compute"][..], "Microsoft.Compute/disks/a", "2020-05-01"),
            (&["provider-insights"], "Microsoft.Insights/components/a", "2015-05-01"),
            (&["provider-network"], "Microsoft.Network/virtualNetworks/a/subnets/b", "2020-05-01"),
            (&["provider-web"], "Microsoft.Web/sites/a/config/web", "2019-08-01"),
            (
                &["provider-operationalinsights"],
                "Microsoft.OperationalInsights/workspaces/a/dataSources/b",
                "2020-03-01-preview",
            ),
            (&["provider-network", "error-400-no-registered-provider"], nic, "2016-03-30"),
        ] {
            let azure =
                Azure::new(names.iter().map(|name| self.reply(name)).chain([ok(json!({}))]));
            azure.call("get_resource", json!({"resourceId": id(rest)})).await.unwrap();
            assert_eq!(azure.query(names.len())["api-version"], version);
        }
    }

    async fn metrics(&self) {
        for name in ["metrics", "metrics-30-days", "metrics-gaps", "metrics-two-series"] {
            let body = &self.file(name)["body"];
            let metric = &body["value"][0];
            let arguments = json!({"resourceId": vm(), "metricNames": [metric["name"]["value"]]});
            let result = self.call(&[name], "get_metrics", &arguments).await.unwrap();
            assert_eq!(result["metrics"][0]["points"], metric["timeseries"][0]["data"]);
            assert_eq!((&result["timespan"], result.get("partial")), (&body["timespan"], None));
            assert_eq!(result["truncated"], name == "metrics-two-series");
        }
        let arguments = json!({"resourceId": vm(), "metricNames": ["InvalidMetric"]});
        let outcome = self.call(&["metrics-400-flat-error"], "get_metrics", &arguments).await;
        assert_error(outcome, InvalidArguments, &["Percentage CPU,", "Network Out Total."]);
    }

    async fn logs(&self) {
        let example = self.file("logs-arm-2017-10-01");
        let azure = Azure::new([self.reply("logs-arm-2017-10-01")]);
        let url = example["request"]["url"].as_str().unwrap();
        let mut arguments = logs_arguments("Usage | take 10", 12);
        arguments["workspaceId"] =
            json!(url[url.find("/subs").unwrap()..url.find("/query").unwrap()]);
        let result = azure.call("query_logs", arguments.clone()).await.unwrap();
        assert_eq!(azure.sent()[0].uri(), url);
        assert_eq!(azure.body(0)["timespan"], example["request"]["body"]["timespan"]);
        assert_eq!(result["tables"][0]["rows"], example["body"]["tables"][0]["rows"]);

        let result =
            self.call(&["logs-200-partial-error"], "query_logs", &arguments).await.unwrap();
        assert!(result["partial"] == true && result["error"].to_string().contains("E_OVERFLOW"));
        let outcome = self.call(&["logs-400-semantic-error"], "query_logs", &arguments).await;
        assert_error(outcome, InvalidArguments, &["named 'AppInsights'"]);
        let outcome = self.call(&["error-403-insufficient-access"], "query_logs", &arguments).await;
        assert_error(outcome, Forbidden, &["workspaces/query/read", "Log Analytics Reader"]);
    }

    async fn writes(&self) {
        for name in ["tags-patch-resource", "tags-patch-subscription"] {
            let body = &self.file(name)["body"];
            let target = body["id"].as_str().unwrap().rsplit_once("/providers/").unwrap().0;
            let arguments = json!({"resourceId": target, "tags": body["properties"]["tags"]});
            let result = self.call(&[name, name], "tag_resource", &arguments).await.unwrap();
            assert_eq!(result["tags"], arguments["tags"]);
        }
        let containers = json!({"resourceId": id("Microsoft.ContainerInstance/containerGroups/a")});
        let site = json!({"resourceId": id("Microsoft.Web/sites/a")});
        for (names, arguments, status) in [
            (&["restart-vm-202", "restart-vm-poll"][..], &json!({"resourceId": vm()}), "succeeded"),
            (&["restart-site-200"], &site, "accepted"),
            // No poll of a container group was recorded.
            (&["restart-container-group-204", "restart-vm-poll"], &containers, "succeeded"),
        ] {
            let result = self.call(names, "restart_resource", arguments).await.unwrap();
            assert_eq!(result["status"], status);
        }
        let outcome = self.call(&["restart-container-group-500"], "restart_resource", &containers);
        assert_error(outcome.await, OutcomeUnknown, &["subscription-writes: 1199"]);
    }

    async fn errors(&self) {
        for (name, code, phrase) in [
            ("error-400-invalid-filter", InvalidArguments, "Invalid $filter"),
            ("error-401-expired-token", Unauthorized, "Reconnect"),
            ("error-401-no-header", Unauthorized, "Reconnect"),
            ("error-401-wrong-tenant", Unauthorized, "tenant2"),
            ("error-403-invalid-token", Unauthorized, "Reconnect"),
            (
                "error-403-authorization-failed",
                Forbidden,
                "`microsoft.insights/eventtypes/values/read`",
            ),
            ("error-403-disallowed-by-policy", Forbidden, "Require test Tag"),
            ("error-403-linked-authorization", Forbidden, "a second one"),
            ("error-404-resource-not-found", NotFound, "custodian-test-app"),
            ("error-429-subscription-throttled", Throttled, "SubscriptionRequestsThrottled"),
            ("error-429-web-pascal-case", Throttled, "later. Remaining budget"),
        ] {
            let outcome = self.call(&[name; 3], "list_subscriptions", &json!({})).await;
            assert_error(outcome, code, &[phrase]);
        }
    }

    /// The exchange of tokens is the caller's: this checks its URL, and that its failure is kept.
    async fn tokens(&self) {
        struct Failing(ToolError);
        #[async_trait]
        impl CredentialRefresher for Failing {
            async fn refresh(
                &self,
                _: &Arc<Credential>,
            ) -> Result<Option<Arc<Credential>>, ToolError> {
                Err(self.0.clone())
            }
        }
        let arm =
            configure(AuthKind::ClientCredentials, &[("tenant", SUBSCRIPTION)], None).unwrap();
        let url = &self.file("token-200-client-credentials")["request"]["url"];
        assert_eq!(arm.oauth().token.url.as_deref(), url.as_str());
        for name in ["token-error-invalid-grant", "token-error-invalid-scope"] {
            let error = ToolError::new(Unauthorized, self.file(name)["body"].to_string());
            let refresher = Arc::new(Failing(error.clone()));
            let expired = [self.reply("error-401-expired-token")];
            let azure = Azure::with(expired, |builder, _| builder.refresher(refresher));
            assert_eq!(azure.call("list_subscriptions", json!({})).await, Err(error));
        }
    }
}

#[tokio::test(start_paused = true)]
#[ignore = "needs ../shared"]
async fn every_recorded_reply_is_understood() {
    let recordings = Recordings::default();
    recordings.lists().await;
    recordings.resources().await;
    recordings.metrics().await;
    recordings.logs().await;
    recordings.writes().await;
    recordings.errors().await;
    recordings.tokens().await;
    let names = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap()).filter(|n| n.ends_with(".json"));
    assert_eq!(recordings.used.into_inner(), names.collect());
}
