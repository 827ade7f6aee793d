//! A call that waits for a person to consent or approve, for clients that repeat it by themselves.
//!
//! The client carries a sealed note of what its call waits for, so any replica can hold the retry.
//! Holding only reads. It lets nothing through: a call whose wait is over enters the pipeline from
//! the top, and meets the same checks as any other. So does a call that answers a tool's question.

use std::time::Duration;

use connectory_controls::arguments;
use connectory_toolkit::{ErrorCode, Question, ToolError};
use serde::{Deserialize, Serialize};

use crate::approval::{ApprovalProgress, CallAttempt};
use crate::vault::token;
use crate::{Caller, Namespace, Result, ServerName};

const PURPOSE: &str = "request_state";
const QUESTION_PURPOSE: &str = "question_state";
const LIFETIME: Duration = Duration::from_secs(3600);
/// Well within the minute after which clients and proxies give up on a request.
const HOLD_FOR: Duration = Duration::from_secs(30);

/// A call as its agent sent it.
#[derive(Clone, Copy)]
pub struct SentCall<'a> {
    pub caller: &'a Caller,
    pub server: &'a ServerName,
    pub tool: &'a str,
    pub arguments: &'a str,
}

/// What a call is waiting for.
#[derive(Debug, Serialize, Deserialize)]
pub struct Wait {
    need: Need,
    url: String,
    /// What an agent that cannot wait is told.
    message: String,
}

/// What is kept of a [`Question`] until its answers come.
#[derive(Debug, Serialize, Deserialize)]
pub struct Asked {
    pub state: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    Consent,
    Approval,
}

#[derive(Debug, PartialEq)]
pub enum WaitState {
    Waiting,
    /// The person has acted, or the link has lapsed. The pipeline knows which.
    Over,
    /// The approved call has been sent already, so this one is an echo of it.
    Spent(ToolError),
}

impl Wait {
    /// `None` unless opening the error's link would let the call go on.
    pub fn of(error: &ToolError) -> Option<Self> {
        let need = match error.code {
            ErrorCode::ConsentRequired => Need::Consent,
            ErrorCode::ApprovalRequired => Need::Approval,
            _ => return None,
        };
        let (url, message) = (error.url.clone()?, error.message.clone());
        Some(Self { need, url, message })
    }

    pub fn need(&self) -> Need {
        self.need
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The inverse of [`Self::of`].
    pub fn into_error(self) -> ToolError {
        let error = match self.need {
            Need::Consent => ToolError::new(ErrorCode::ConsentRequired, &self.message),
            Need::Approval => {
                ToolError::new(ErrorCode::ApprovalRequired, &self.message).with_approval(self.id())
            }
        };
        error.with_url(self.url)
    }

    /// Both kinds of link end in the id of their row.
    fn id(&self) -> &str {
        self.url.rsplit('/').next().unwrap_or_default()
    }
}

impl SentCall<'_> {
    /// A client may write the same arguments anew when it repeats a call.
    fn digest(&self) -> String {
        let parsed = arguments::parse(Some(self.arguments));
        let arguments = parsed.map(|it| arguments::canonical(&it)).unwrap_or_default();
        token::digest(&[self.caller.user(), &self.server.path(), self.tool, &arguments])
    }
}

impl Namespace {
    pub fn seal_wait(&self, call: SentCall<'_>, wait: &Wait) -> String {
        self.vault.seal_ticket(PURPOSE, &call.digest(), LIFETIME, wait)
    }

    /// `None` if `sealed` was altered, has expired, or was made for another user or call.
    pub fn open_wait(&self, call: SentCall<'_>, sealed: &str) -> Option<Wait> {
        self.vault.open_ticket(PURPOSE, &call.digest(), sealed)
    }

    /// The agent can neither read the tool's own state nor supply another.
    pub fn seal_question(&self, call: SentCall<'_>, question: &Question) -> String {
        self.vault.seal_ticket(
            QUESTION_PURPOSE,
            &call.digest(),
            LIFETIME,
            &Asked { state: question.state.clone() },
        )
    }

    /// `None` as for [`Self::open_wait`].
    pub fn open_question(&self, call: SentCall<'_>, sealed: &str) -> Option<Asked> {
        self.vault.open_ticket(QUESTION_PURPOSE, &call.digest(), sealed)
    }

    /// Returns when the person has acted, when they have had their time, or at shutdown.
    pub async fn hold(&self, wait: &Wait) -> Result<WaitState> {
        let is_waiting = |state: &_| *state == WaitState::Waiting;
        let state =
            self.look_while(wait.id(), HOLD_FOR, || self.wait_state(wait), is_waiting).await?;
        if state == WaitState::Over {
            // They may have acted at another replica.
            self.catch_up().await?;
        }
        Ok(state)
    }

    pub async fn wait_state(&self, wait: &Wait) -> Result<WaitState> {
        self.store.check_reachable()?;
        match wait.need {
            Need::Consent if self.is_consent_awaited(wait.id()).await? => Ok(WaitState::Waiting),
            Need::Consent => Ok(WaitState::Over),
            Need::Approval => self.approval_state(wait).await,
        }
    }

    async fn approval_state(&self, wait: &Wait) -> Result<WaitState> {
        Ok(match self.approval_progress(wait.id()).await? {
            ApprovalProgress::Pending => WaitState::Waiting,
            ApprovalProgress::Over => WaitState::Over,
            ApprovalProgress::Used(attempt) => WaitState::Spent(spent(&attempt)),
        })
    }
}

/// An MCP session's id. Nothing is stored under it, and it admits nobody.
pub fn new_session_name() -> String {
    token::new_id()
}

fn spent(attempt: &CallAttempt) -> ToolError {
    let message = format!(
        "{attempt} It was not sent again. Check its result with a read. Calling anew takes a new \
         approval."
    );
    ToolError::new(ErrorCode::ApprovalRequired, message)
}
