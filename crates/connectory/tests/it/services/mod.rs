//! One whole job for each built-in service, through MCP, from consent to the last call.
//!
//! A job is a file in `jobs`. Its service is a recorder, which answers as the vendor documents.

mod prometheus;

use std::collections::{BTreeMap, BTreeSet};

use connectory_testbed::{Agent, Answer, Recorded, Recorder};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::start;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Job {
    #[serde(default)]
    settings: BTreeMap<String, String>,
    /// What consent asks for, given the actions of the steps. `None` where the user types a token.
    scopes: Option<BTreeSet<String>>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    call: String,
    with: Option<Value>,
    /// The method and path, and after `?` some of the query's pairs, all decoded.
    sends: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Part of the JSON body, or the pieces of any other.
    body: Option<Value>,
    status: Option<u16>,
    /// JSON, or a string for text.
    answer: Option<Value>,
    /// The whole result, where it is not the answer.
    gives: Option<Value>,
    fails: Option<String>,
}

macro_rules! jobs {
    ($($service:ident)*) => {$(
        #[tokio::test]
        async fn $service() {
            let job = include_str!(concat!("jobs/", stringify!($service), ".yaml"));
            run(&stringify!($service).replace('_', "-"), job).await;
        }
    )*};
}

jobs! {
    confluence databricks docusign dynamics365 github gitlab gmail google_calendar google_drive
    google_sheets hubspot jira linear notion outlook pagerduty salesforce servicenow sharepoint slack stripe
    teams zendesk
}

async fn run(connector: &str, job: &str) {
    let job = connectory_document::read("job.yaml", job.as_bytes()).unwrap();
    let job: Job = serde_json::from_str(&job.to_string()).unwrap();
    let (server, service, provider) = tokio::join!(start(), Recorder::start(), provider());
    let auth = match job.scopes {
        Some(_) => json!({
            "kind": "oauth2",
            "client_id": "client",
            "client_secret": "client-secret",
            "authorize_url": format!("{}/authorize", provider.url()),
            "token_url": format!("{}/token", provider.url()),
        }),
        None => json!({"kind": "bearer", "per_user": true}),
    };
    let document = json!({
        "connector": connector,
        "base_url": service.url(),
        "settings": job.settings,
        "auth": auth,
        "require_approval": "never",
        "actions": BTreeSet::from_iter(job.steps.iter().map(|step| &step.call)),
    });
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&server.create_connection("work", document).await.url);

    let first = &job.steps[0];
    let asked = agent.call(&first.call, first.arguments()).await;
    assert_eq!(asked.error_code(), "consent_required");
    let browser = alice.browser().await;
    if let Some(expected) = job.scopes {
        browser.confirm(asked.url()).await.success();
        let scopes = provider.requests("/authorize")[0].query("scope").unwrap_or_default();
        let scopes = scopes.split([' ', ',']).filter(|scope| !scope.is_empty());
        let short = |scope: &str| scope.replace("https://www.googleapis.com/auth/", "");
        assert_eq!(BTreeSet::from_iter(scopes.map(short)), expected);
    } else {
        let form = browser.open(asked.url()).await.form().set("token", "alices-token");
        browser.submit(form).await.success();
    }
    for step in &job.steps {
        step.run(&agent, &service).await;
    }
}

/// It approves at once.
async fn provider() -> Recorder {
    let provider = Recorder::start().await;
    provider.on("/authorize", |request| {
        let [back, state] = ["redirect_uri", "state"].map(|name| request.query(name).unwrap());
        Answer::redirect(302, &format!("{back}?code=granted&state={state}"))
    });
    let token = json!({"access_token": "alices-token", "token_type": "Bearer", "expires_in": 3600});
    provider.always("/token", Answer::json(&token));
    provider
}

impl Step {
    fn arguments(&self) -> Value {
        self.with.clone().unwrap_or_else(|| json!({}))
    }

    async fn run(&self, agent: &Agent, service: &Recorder) {
        let answer = match &self.answer {
            Some(Value::String(text)) => Answer::text(text),
            Some(json) => Answer::json(json),
            None => Answer::empty(204),
        };
        service.queue("*", self.status.into_iter().fold(answer, Answer::status));
        let (call, result) = (&self.call, agent.call(&self.call, self.arguments()).await);
        match (&self.fails, self.gives.as_ref().or(self.answer.as_ref())) {
            (Some(code), _) => assert_eq!(result.error_code(), code, "{call}"),
            (None, Some(Value::String(text))) => assert_eq!(result.text(), text, "{call}"),
            (None, Some(json)) => assert_eq!(&result.json(), json, "{call}"),
            (None, None) => assert!(!result.is_error(), "{call}: {result:?}"),
        }
        self.check(&service.last());
    }

    fn check(&self, sent: &Recorded) {
        let call = &self.call;
        let (route, query) = self.sends.split_once('?').unwrap_or((&self.sends, ""));
        let path = percent_encoding::percent_decode_str(sent.path()).decode_utf8_lossy();
        assert_eq!(format!("{} {path}", sent.method), route, "{call}");
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(sent.query(name).as_deref(), Some(value), "{call}: {name}");
        }
        assert_eq!(sent.header("authorization"), Some("Bearer alices-token"), "{call}");
        for (name, value) in &self.headers {
            assert_eq!(sent.header(name), Some(value.as_str()), "{call}: {name}");
        }
        let Some(body) = &self.body else { return };
        let fits = match sent.header("content-type") {
            Some("application/json") => includes(&sent.json(), body),
            _ => {
                let text = percent_encoding::percent_decode(&sent.body).decode_utf8_lossy();
                body.as_array().unwrap().iter().all(|piece| text.contains(piece.as_str().unwrap()))
            }
        };
        assert!(fits, "{call} sent {}", sent.text());
    }
}

/// Objects may have more fields than `part` names.
fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(all), Value::Object(some)) => {
            some.iter().all(|(name, part)| all.get(name).is_some_and(|it| includes(it, part)))
        }
        (Value::Array(all), Value::Array(some)) => {
            all.len() == some.len() && all.iter().zip(some).all(|(it, part)| includes(it, part))
        }
        _ => whole == part,
    }
}
