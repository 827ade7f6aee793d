//! A restart: which types, sent how often, and reported how.

use std::sync::Arc;
use std::time::Duration;

use connectory_toolkit::{Credential, Effect, ErrorCode, ToolError, TransportError, Upstream};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::azure::{
    ARM, Azure, SUBSCRIPTION, Script, Scripted, arm, assert_error, id, ok, refusal, reply, vm,
};

async fn restart(azure: &Azure) -> Result<Value, ToolError> {
    azure.call("restart_resource", json!({"resourceId": vm()})).await
}

fn begun(header: &str, wait: &str) -> Scripted {
    let url = format!("{ARM}/operations/1?api-version=1");
    reply(202, &[(header, &url), ("retry-after", wait)], Value::Null)
}

fn state(status: &str) -> Scripted {
    ok(json!({"status": status}))
}

#[tokio::test]
async fn each_type_has_its_own_version_consequence_and_role() {
    for (kind, version, consequence, role) in [
        ("microsoft.compute/VIRTUALMACHINES", "2024-11-01", "Reboots", "Virtual Machine Contrib"),
        ("Microsoft.Web/sites", "2024-11-01", "requests are dropped", "Website Contributor"),
        (
            "Microsoft.ContainerInstance/containerGroups",
            "2023-05-01",
            "images",
            "Instances Contrib",
        ),
    ] {
        let id = id(&format!("{kind}/x"));
        let azure = Azure::new([ok(Value::Null), refusal(403, "AuthorizationFailed", "")]);
        let call = || azure.call("restart_resource", json!({"resourceId": id}));
        assert_eq!(call().await.unwrap()["status"], "accepted");
        assert_eq!(azure.lines(), [format!("POST {id}/restart?api-version={version}")]);
        assert_eq!(azure.sent()[0].headers()["content-length"], "0");
        assert!(azure.told()[0].contains(consequence));
        assert_error(call().await, ErrorCode::Forbidden, &["/restart/action", role]);
    }
}

#[tokio::test]
async fn any_other_type_chain_is_refused_before_approval() {
    for id in [
        id("Microsoft.Web/sites/a/slots/b"),
        id("Microsoft.Compute/virtualMachineScaleSets/a/virtualMachines/0"),
        id("Microsoft.Sql/servers/a/providers/Microsoft.Compute/virtualMachines/b"),
        id("Microsoft.ClassicCompute/virtualMachines/a"),
        format!("/subscriptions/{SUBSCRIPTION}"),
    ] {
        let phrase = "cannot be restarted, only Microsoft.Compute/virtualMachines";
        Azure::refuses("restart_resource", json!({"resourceId": id}), phrase).await;
    }
}

#[tokio::test(start_paused = true)]
async fn only_what_azure_confirms_is_called_succeeded() {
    let operation = "azure-asyncoperation";
    let running = || state("InProgress");
    for (replies, status) in [
        (vec![begun(operation, "1"), running(), state("Succeeded")], "succeeded"),
        (vec![begun("location", "0"), begun("location", "0"), ok(Value::Null)], "succeeded"),
        (vec![begun(operation, "0"), running(), running(), running()], "accepted"),
        (vec![begun("location", "0"), running(), state("Succeeded")], "succeeded"),
        (vec![begun("location", "0"), running(), running(), running()], "accepted"),
        (vec![begun("location", "0"), refusal(404, "NotFound", "")], "accepted"),
        (vec![begun(operation, "0"), refusal(400, "BadRequest", "")], "accepted"),
        (vec![begun(operation, "30")], "accepted"),
        (vec![begun(operation, "0"), refusal(403, "AuthorizationFailed", "")], "accepted"),
        (vec![begun(operation, "0"), ok(Value::Null)], "accepted"),
    ] {
        let (start, count, azure) = (Instant::now(), replies.len(), Azure::new(replies));
        assert_eq!(restart(&azure).await.unwrap()["status"], status);
        assert!(start.elapsed() <= Duration::from_secs(5));
        let lines = azure.lines();
        assert_eq!(lines[1..], vec!["GET /operations/1?api-version=1"; count - 1]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_restart_that_fails_later_is_an_error() {
    let failed =
        || ok(json!({"status": "Failed", "error": {"code": "Stuck", "message": "No boot."}}));
    for (header, report, phrase) in [
        ("azure-asyncoperation", failed(), "Stuck: No boot."),
        ("azure-asyncoperation", state("Canceled"), "Canceled"),
        ("location", failed(), "Stuck: No boot."),
        ("location", refusal(409, "Conflict", "Busy."), "Conflict: Busy."),
    ] {
        let azure = Azure::new([begun(header, "0"), report]);
        assert_error(restart(&azure).await, ErrorCode::UpstreamError, &["failed", phrase]);
    }
}

#[tokio::test]
async fn an_operation_on_another_origin_is_not_polled() {
    for url in ["https://other.example/1", "https://management.azure.com@other.example/", "/1"] {
        let azure = Azure::new([reply(202, &[("azure-asyncoperation", url)], Value::Null)]);
        assert_eq!(restart(&azure).await.unwrap()["status"], "accepted");
    }
}

#[tokio::test]
async fn a_restart_is_never_resent_even_if_its_effect_is_set_to_read() {
    let action = arm().actions().pop().unwrap();
    for (answer, code) in [
        (refusal(503, "ServiceUnavailable", ""), ErrorCode::OutcomeUnknown),
        (Err(TransportError::Timeout("slow".into())), ErrorCode::OutcomeUnknown),
        (Err(TransportError::Lost("reset".into())), ErrorCode::OutcomeUnknown),
        (reply(429, &[("retry-after", "1")], Value::Null), ErrorCode::Throttled),
        (refusal(403, "InvalidAuthenticationToken", ""), ErrorCode::Unauthorized),
        (refusal(409, "OperationNotAllowed", ""), ErrorCode::UpstreamError),
        (reply(307, &[("location", ARM)], Value::Null), ErrorCode::UpstreamError),
    ] {
        let script = Script::new([answer]);
        let upstream = Upstream {
            transport: &script,
            resolver: &Arc::new(Credential::bearer("first")),
            refresher: Some(&script),
            effect: Effect::Read,
            max_reply_bytes: 1000,
            max_read_bytes: 1000,
        };
        let arguments = json!({"resourceId": vm()});
        let error = action.run(arguments.as_object().unwrap(), &upstream).await.unwrap_err();
        assert_eq!(error.code, code, "{error}");
    }
}
