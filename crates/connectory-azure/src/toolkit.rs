//! The tools on their own, for a program that brings its credential, transport and approver.

use std::sync::Arc;

use async_trait::async_trait;
use connectory_toolkit::{
    Action, Arguments, CredentialRefresher, CredentialResolver, ErrorCode, Preview, Reply, Request,
    Tool, ToolError, Transport, Upstream, unknown,
};

use crate::fit::DEFAULT_REPLY_LIMIT;
use crate::{Arm, ConfigError};

/// Puts each write before a person. Nothing that the agent says should sway it.
#[async_trait]
pub trait Approver: Send + Sync {
    async fn decide(&self, approval: &Approval<'_>) -> Decision;
}

/// One exact call, for a person to approve.
#[derive(Debug)]
pub struct Approval<'a> {
    pub tool: &'a Tool,
    pub arguments: &'a Arguments,
    /// What will be sent, with the token masked.
    pub request: Request,
    /// What a restart of this type does, or which tag values a merge overwrites.
    pub consequences: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Approve,
    Deny,
}

/// A selection of the Azure tools, ready to call.
pub struct Toolkit {
    actions: Vec<Arc<dyn Action>>,
    transport: Arc<dyn Transport>,
    resolver: Arc<dyn CredentialResolver>,
    refresher: Option<Arc<dyn CredentialRefresher>>,
    approver: Option<Arc<dyn Approver>>,
    max_reply_bytes: usize,
}

#[must_use]
pub struct ToolkitBuilder {
    toolkit: Toolkit,
    include: Option<Vec<String>>,
    exclude: Vec<String>,
}

impl Toolkit {
    /// All nine tools. The writes refuse until there is an [`approver`](ToolkitBuilder::approver).
    pub fn builder(
        arm: &Arm,
        transport: Arc<dyn Transport>,
        resolver: Arc<dyn CredentialResolver>,
    ) -> ToolkitBuilder {
        let toolkit = Self {
            actions: arm.actions(),
            transport,
            resolver,
            refresher: None,
            approver: None,
            max_reply_bytes: DEFAULT_REPLY_LIMIT,
        };
        ToolkitBuilder { toolkit, include: None, exclude: Vec::new() }
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.actions.iter().map(|action| action.tool())
    }

    /// The reply's one item of content is a JSON object.
    pub async fn call(&self, name: &str, arguments: &Arguments) -> Result<Reply, ToolError> {
        let Some(action) = self.actions.iter().find(|action| action.tool().name == name) else {
            let known = self.tools().map(|tool| &tool.name);
            return Err(ToolError::invalid_arguments(unknown("tool", name, known)));
        };
        let upstream = Upstream {
            transport: &*self.transport,
            resolver: &*self.resolver,
            refresher: self.refresher.as_deref(),
            effect: action.tool().effect,
            max_reply_bytes: self.max_reply_bytes,
            max_read_bytes: usize::MAX,
        };
        if action.always_needs_approval() {
            self.obtain_approval(&**action, arguments, &upstream).await?;
        }
        action.run(arguments, &upstream).await
    }

    async fn obtain_approval(
        &self,
        action: &dyn Action,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<(), ToolError> {
        let Preview::Request(request) = action.preview(arguments)? else {
            unreachable!("every Azure tool sends a request");
        };
        let Some(approver) = &self.approver else {
            let message = "This tool needs a person's approval, and the toolkit has no approver.";
            return Err(ToolError::new(ErrorCode::ApprovalRequired, message));
        };
        let consequences = action.consequences(arguments, upstream).await;
        let approval = Approval { tool: action.tool(), arguments, request: *request, consequences };
        match approver.decide(&approval).await {
            Decision::Approve => Ok(()),
            Decision::Deny => {
                let message = "A person denied this call, and nothing was changed. Do not retry.";
                Err(ToolError::new(ErrorCode::ApprovalDenied, message))
            }
        }
    }
}

impl ToolkitBuilder {
    /// Renews a token that Azure rejects. An ARM token lasts about an hour.
    pub fn refresher(mut self, refresher: Arc<dyn CredentialRefresher>) -> Self {
        self.toolkit.refresher = Some(refresher);
        self
    }

    pub fn approver(mut self, approver: Arc<dyn Approver>) -> Self {
        self.toolkit.approver = Some(approver);
        self
    }

    /// The size that every result is made to fit. The default is 64 KiB.
    pub fn max_reply_bytes(mut self, limit: usize) -> Self {
        self.toolkit.max_reply_bytes = limit;
        self
    }

    /// Offers only these tools.
    pub fn include(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.include.get_or_insert_default().extend(names.into_iter().map(Into::into));
        self
    }

    /// Leaves these tools out, even if they are included.
    pub fn exclude(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.exclude.extend(names.into_iter().map(Into::into));
        self
    }

    /// Fails on a name that is no tool's, since a misspelt exclusion would leave the tool in.
    pub fn build(self) -> Result<Toolkit, ConfigError> {
        let Self { mut toolkit, include, exclude } = self;
        let known: Vec<String> = toolkit.tools().map(|tool| tool.name.clone()).collect();
        if let Some(typed) = include.iter().flatten().chain(&exclude).find(|n| !known.contains(n)) {
            return Err(ConfigError::UnknownTool { typed: typed.clone(), known });
        }
        toolkit.actions.retain(|action| {
            let name = &action.tool().name;
            include.as_ref().is_none_or(|names| names.contains(name)) && !exclude.contains(name)
        });
        Ok(toolkit)
    }
}
