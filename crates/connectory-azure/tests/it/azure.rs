//! A scripted Azure that records what it is sent, and an approver who records what they are told.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use connectory_azure::{Approval, Approver, Arm, Decision, Toolkit, ToolkitBuilder};
use connectory_toolkit::{
    AuthKind, Body, Content, Credential, CredentialRefresher, ErrorCode, Request, ToolError,
    Transport, TransportError, body,
};
use http::Response;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub(crate) const ARM: &str = "https://management.azure.com";
pub(crate) const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";
pub(crate) const GROUP: &str =
    "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop";

pub(crate) type Scripted = Result<Response<Body>, TransportError>;

pub(crate) fn id(rest: &str) -> String {
    format!("{GROUP}/providers/{rest}")
}

pub(crate) fn vm() -> String {
    id("Microsoft.Compute/virtualMachines/web1")
}

pub(crate) fn logs_arguments(query: &str, hours: impl Into<Value>) -> Value {
    let workspace = id("Microsoft.OperationalInsights/workspaces/logs");
    json!({"workspaceId": workspace, "query": query, "timespanHours": hours.into()})
}

/// A null stands for an empty body.
pub(crate) fn reply(status: u16, headers: &[(&str, &str)], json: impl Into<Value>) -> Scripted {
    let mut response = Response::builder().status(status);
    for (name, value) in headers {
        response = response.header(*name, *value);
    }
    let json = json.into();
    Ok(response.body(body(if json.is_null() { String::new() } else { json.to_string() })).unwrap())
}

pub(crate) fn ok(json: Value) -> Scripted {
    reply(200, &[], json)
}

pub(crate) fn refusal(status: u16, code: &str, message: &str) -> Scripted {
    reply(status, &[], json!({"error": {"code": code, "message": message}}))
}

pub(crate) fn arm() -> Arm {
    Arm::configure(AuthKind::Oauth2, &BTreeMap::new(), None).unwrap()
}

pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

#[track_caller]
pub(crate) fn assert_error(outcome: Result<Value, ToolError>, code: ErrorCode, phrases: &[&str]) {
    let error = outcome.unwrap_err();
    assert_eq!(error.code, code, "{error}");
    for phrase in phrases {
        assert!(error.message.contains(phrase), "{phrase:?} is not in: {error}");
    }
}

#[derive(Default)]
pub(crate) struct Script {
    replies: Mutex<VecDeque<Scripted>>,
    sent: Mutex<Vec<Request>>,
    told: Mutex<Vec<String>>,
}

impl Script {
    /// A request beyond the last reply fails the test.
    pub(crate) fn new(replies: impl IntoIterator<Item = Scripted>) -> Self {
        Self { replies: Mutex::new(replies.into_iter().collect()), ..Self::default() }
    }
}

#[async_trait]
impl Transport for Script {
    async fn send(&self, request: Request) -> Scripted {
        let reply = self.replies.lock().unwrap().pop_front();
        let reply = reply.unwrap_or_else(|| panic!("unexpected {request:?}"));
        self.sent.lock().unwrap().push(request);
        reply
    }
}

#[async_trait]
impl Approver for Script {
    async fn decide(&self, approval: &Approval<'_>) -> Decision {
        assert_eq!(approval.request.headers()["authorization"], "Bearer REDACTED");
        self.told.lock().unwrap().push(approval.consequences.join("\n"));
        Decision::Approve
    }
}

#[async_trait]
impl CredentialRefresher for Script {
    async fn refresh(&self, _: &Arc<Credential>) -> Result<Option<Arc<Credential>>, ToolError> {
        Ok(Some(Arc::new(Credential::bearer("fresh"))))
    }
}

pub(crate) struct Azure {
    script: Arc<Script>,
    pub(crate) toolkit: Toolkit,
}

impl Azure {
    /// Every write is approved.
    pub(crate) fn new(replies: impl IntoIterator<Item = Scripted>) -> Self {
        Self::with(replies, |builder, script| builder.approver(script))
    }

    pub(crate) fn limited(limit: usize, replies: impl IntoIterator<Item = Scripted>) -> Self {
        Self::with(replies, |builder, script| builder.approver(script).max_reply_bytes(limit))
    }

    pub(crate) fn with(
        replies: impl IntoIterator<Item = Scripted>,
        finish: impl FnOnce(ToolkitBuilder, Arc<Script>) -> ToolkitBuilder,
    ) -> Self {
        let script = Arc::new(Script::new(replies));
        let toolkit = finish(builder(script.clone()), script.clone()).build().unwrap();
        Self { script, toolkit }
    }

    /// `tool` is the name without `azure_`.
    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Result<Value, ToolError> {
        let arguments = serde_json::from_value(arguments).unwrap();
        let reply = self.toolkit.call(&format!("azure_{tool}"), &arguments).await?;
        let [Content::Json(json)] = reply.content.as_slice() else { panic!("{reply:?}") };
        let result: Value = serde_json::from_str(json).unwrap();
        assert_eq!(reply.notes.contains_key("truncated"), result["truncated"] == true);
        Ok(result)
    }

    pub(crate) fn sent(&self) -> Vec<Request> {
        self.script.sent.lock().unwrap().clone()
    }

    /// The method and URL of each request, without ARM's origin.
    pub(crate) fn lines(&self) -> Vec<String> {
        let line = |request: &Request| {
            let url = request.uri().to_string();
            format!("{} {}", request.method(), url.strip_prefix(ARM).unwrap())
        };
        self.sent().iter().map(line).collect()
    }

    pub(crate) fn query(&self, request: usize) -> BTreeMap<String, String> {
        query_of(self.sent()[request].uri())
    }

    pub(crate) fn body(&self, request: usize) -> Value {
        serde_json::from_slice(self.sent()[request].body()).unwrap()
    }

    /// What the approver was told, for each approval asked.
    pub(crate) fn told(&self) -> Vec<String> {
        self.script.told.lock().unwrap().clone()
    }

    /// Asserts that the call is refused before anyone is asked or anything is sent.
    pub(crate) async fn refuses(tool: &str, arguments: Value, phrase: &str) {
        let azure = Self::new([]);
        assert_error(azure.call(tool, arguments).await, ErrorCode::InvalidArguments, &[phrase]);
        assert!(azure.told().is_empty());
    }
}

pub(crate) fn builder(script: Arc<Script>) -> ToolkitBuilder {
    Toolkit::builder(&arm(), script, Arc::new(Arc::new(Credential::bearer("first"))))
}

pub(crate) fn query_of(uri: &http::Uri) -> BTreeMap<String, String> {
    url::form_urlencoded::parse(uri.query().unwrap().as_bytes()).into_owned().collect()
}
