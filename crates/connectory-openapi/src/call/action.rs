//! One operation, compiled for one connection.

use std::collections::BTreeSet;

use async_trait::async_trait;
use connectory_toolkit::lenient::plain;
use connectory_toolkit::{
    Action, Answer, Arguments, Credential, ErrorCode, Exchange, Hints, Origin, Preview, Reply,
    Request, Tool, ToolError, Upstream, prose, receive,
};
use http::HeaderMap;
use serde_json::Value;

use crate::call::expression::Call;
use crate::call::reply::{self, FailureRule};
use crate::call::request::Recipe;
use crate::translate::{ReplyRules, Throttling};

#[derive(Clone, Debug)]
pub struct HttpAction {
    pub(crate) tool: Tool,
    pub(crate) hints: Hints,
    pub(crate) recipe: Recipe,
    pub(crate) destinations: Destinations,
    /// The headers that the definition declares for a reply, in lower case.
    pub(crate) reply_headers: Vec<String>,
    pub(crate) failure: Option<FailureRule>,
    pub(crate) throttling: Throttling,
    pub(crate) reply_rules: Option<ReplyRules>,
}

/// Every base URL that an action may use, worked out before any call.
#[derive(Clone, Debug, Default)]
pub(crate) struct Destinations {
    /// The arguments that feed the host, and then those that feed a credential.
    pub arguments: Vec<String>,
    /// A base URL for each permitted combination of those arguments' values.
    pub bases: Vec<(Vec<Value>, String)>,
    pub origins: BTreeSet<Origin>,
}

impl Destinations {
    fn base(&self, given: &Arguments) -> Result<&str, ToolError> {
        let is_given =
            |(name, value)| given.get(name).is_some_and(|given| plain(given) == plain(value));
        let found =
            self.bases.iter().find(|(values, _)| self.arguments.iter().zip(values).all(is_given));
        found.map(|(_, base)| base.as_str()).ok_or_else(|| {
            let names = prose::listed(&self.arguments);
            ToolError::invalid_arguments(format!(
                "{names} must have a value that this connection permits."
            ))
        })
    }
}

impl HttpAction {
    /// The request that a call sends.
    pub fn request(
        &self,
        arguments: &Arguments,
        credential: &Credential,
    ) -> Result<Request, ToolError> {
        self.recipe.fill(self.destinations.base(arguments)?, Call { arguments, credential })
    }

    /// The origins that this action may reach, those chosen through `choices` included.
    pub fn origins(&self) -> &BTreeSet<Origin> {
        &self.destinations.origins
    }

    async fn fetch(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<(Reply, HeaderMap), ToolError> {
        let exchange = Exchange::new(upstream.effect);
        let answer = upstream.send(exchange, |credential| self.request(arguments, credential));
        let (head, body) = match answer.await? {
            Answer::Success(response) => response.into_parts(),
            Answer::Failure(response) if self.throttling.explains(&response) => {
                return Err(reply::throttled(&response));
            }
            Answer::Failure(response) => return Err(reply::failure(response, upstream.effect)),
        };
        reply::check_arrival(&head, upstream.effect)?;
        let received = match &self.reply_rules {
            Some(_) => {
                let limit = upstream.max_read_bytes.max(ReplyRules::READ_BYTES);
                receive(body, limit).await.map(|received| (received, None))
            }
            None => upstream.receive(&head.headers, body).await,
        };
        let (received, original) = received.map_err(|error| exchange.failed(error))?;
        Ok((
            Reply { original, ..reply::success(&head, received, &self.reply_headers) },
            head.headers,
        ))
    }
}

#[async_trait]
impl Action for HttpAction {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    fn chosen_origins(&self) -> Vec<Origin> {
        self.origins().iter().cloned().collect()
    }

    fn preview(&self, arguments: &Arguments) -> Result<Preview, ToolError> {
        self.request(arguments, &Credential::masked()).map(Preview::from)
    }

    async fn consequences(&self, arguments: &Arguments, _: &Upstream<'_>) -> Vec<String> {
        self.recipe.payload.iter().flat_map(|payload| payload.explain(arguments)).collect()
    }

    fn streams_replies(&self) -> bool {
        self.reply_rules.is_none()
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        let (mut reply, headers) = self.fetch(arguments, upstream).await?;
        match self.failure.as_ref().and_then(|rule| rule.find(&reply, &headers)) {
            None => {
                self.reply_rules.iter().for_each(|rules| rules.apply(&mut reply));
                Ok(reply)
            }
            Some(refusal) if refusal.code == ErrorCode::Unauthorized => {
                let fresh = upstream.renew(refusal).await?;
                self.run(arguments, &Upstream { resolver: &fresh, refresher: None, ..*upstream })
                    .await
            }
            Some(failure) => Err(failure),
        }
    }
}
