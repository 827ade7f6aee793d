//! One operation, compiled for one connection.

use std::collections::BTreeSet;

use async_trait::async_trait;
use connectory_toolkit::{
    Action, Answer, Arguments, Credential, Exchange, Hints, Origin, Reply, Request, Tool,
    ToolError, Upstream, receive,
};
use serde_json::Value;

use crate::expression::Call;
use crate::lenient::plain;
use crate::reply::{self, FailureRule};
use crate::request::Recipe;

#[derive(Clone, Debug)]
pub struct HttpAction {
    pub(crate) tool: Tool,
    pub(crate) hints: Hints,
    pub(crate) recipe: Recipe,
    pub(crate) destinations: Destinations,
    pub(crate) failure: Option<FailureRule>,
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
            let names = crate::prose::listed(&self.arguments);
            ToolError::invalid_arguments(format!(
                "{names} must have a value that this connection permits."
            ))
        })
    }
}

impl HttpAction {
    /// The origins that this action may reach, those chosen through `choices` included.
    pub fn origins(&self) -> &BTreeSet<Origin> {
        &self.destinations.origins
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

    fn request(
        &self,
        arguments: &Arguments,
        credential: &Credential,
    ) -> Result<Request, ToolError> {
        self.recipe.fill(self.destinations.base(arguments)?, Call { arguments, credential })
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        let exchange = Exchange::new(upstream.effect);
        let (head, body) = match upstream
            .send(exchange, |credential| self.request(arguments, credential))
            .await?
        {
            Answer::Success(response) => response.into_parts(),
            Answer::Failure(response) => return Err(reply::failure(response, upstream.effect)),
        };
        let received =
            receive(body, upstream.max_read_bytes).await.map_err(|error| exchange.failed(error))?;
        let reply = reply::success(&head, received);
        if let Some(rule) = &self.failure {
            rule.check(&reply, &head.headers)?;
        }
        Ok(reply)
    }
}
