//! One call: the operation's fixed text, with the arguments as its variables.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_toolkit::{
    Action, Answer, Arguments, Credential, ErrorCode, Exchange, Hints, Preview, Reply, Request,
    Tool, ToolError, Upstream, receive,
};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::endpoint::Endpoint;
use crate::operation::Operation;
use crate::reply;

const JSON: HeaderValue = HeaderValue::from_static("application/json");
const REPLY_TYPES: HeaderValue =
    HeaderValue::from_static("application/graphql-response+json, application/json");

pub(crate) struct GraphqlAction {
    tool: Tool,
    hints: Hints,
    text: String,
    defaults: Arguments,
    endpoint: Arc<Endpoint>,
    selects_fields: bool,
}

#[derive(serde::Serialize)]
struct Body<'a> {
    query: &'a str,
    variables: Variables<'a>,
}

/// The arguments and the defaults that they leave room for, written without a copy.
struct Variables<'a> {
    given: &'a Arguments,
    defaults: &'a Arguments,
}

impl Serialize for Variables<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A page is counted from one end only.
        let is_open = |name: &str| {
            !(self.given.contains_key(name) || (name == "first" && self.given.contains_key("last")))
        };
        let mut map = serializer.serialize_map(None)?;
        for (name, value) in
            self.given.iter().chain(self.defaults.iter().filter(|it| is_open(it.0)))
        {
            map.serialize_entry(name, value)?;
        }
        map.end()
    }
}

impl GraphqlAction {
    pub(crate) fn new(
        name: &str,
        operation: &Operation<'_>,
        endpoint: Arc<Endpoint>,
        selects_fields: bool,
    ) -> Self {
        Self {
            tool: operation.tool(name),
            hints: operation.hints(),
            text: operation.text.clone(),
            defaults: operation.defaults(),
            endpoint,
            selects_fields,
        }
    }

    fn request(&self, given: &Arguments, credential: &Credential) -> Result<Request, ToolError> {
        let body =
            Body { query: &self.text, variables: Variables { given, defaults: &self.defaults } };
        let body = serde_json::to_vec(&body).expect("JSON values can be written");
        let mut request = Request::new(body.into());
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.endpoint.uri.clone();
        request.headers_mut().extend([(CONTENT_TYPE, JSON), (ACCEPT, REPLY_TYPES)]);
        self.endpoint.credential.attach(credential, request.headers_mut())?;
        Ok(request)
    }
}

#[async_trait]
impl Action for GraphqlAction {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    fn selects_fields(&self) -> bool {
        self.selects_fields
    }

    fn preview(&self, arguments: &Arguments) -> Result<Preview, ToolError> {
        self.request(arguments, &Credential::masked()).map(Preview::from)
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        let exchange = Exchange::new(upstream.effect);
        let answer = upstream.send(exchange, |credential| self.request(arguments, credential));
        let (was_refreshed, outcome) = match answer.await? {
            Answer::Failure(response) => {
                (response.status() == 401, Err(reply::failure(&response, upstream.effect)))
            }
            Answer::Success(response) => {
                let (head, body) = response.into_parts();
                let received = receive(body, upstream.max_read_bytes).await;
                (false, reply::success(&head, &received.map_err(|error| exchange.failed(error))?))
            }
        };
        match outcome {
            Err(refusal) if refusal.code == ErrorCode::Unauthorized && !was_refreshed => {
                let fresh = upstream.renew(refusal).await?;
                self.run(arguments, &Upstream { resolver: &fresh, refresher: None, ..*upstream })
                    .await
            }
            outcome => outcome,
        }
    }
}
