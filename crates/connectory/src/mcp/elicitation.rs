//! Consent and approval links, for clients that can show one to their user and then call again.
//!
//! What the client says of a link only ever stops a call. Whether it may go on is in the store.

use connectory_mcp::server::{Call, ElicitationAnswer, Response, Retry, UrlElicitation};
use connectory_namespace::CallError;
use connectory_namespace::waiting::{Need, SentCall, Wait, WaitState};
use connectory_toolkit::{ErrorCode, ToolError};

use super::{Admitted, admit, failure, refused};

impl Admitted<'_> {
    /// `None` unless the error is a link, and the client can show one.
    pub(super) fn elicit_for(&self, call: &Call<'_>, error: &ToolError) -> Option<Response> {
        Wait::of(error).filter(|_| call.can_elicit()).map(|wait| self.elicit(call, &wait))
    }

    /// Holds a repeated call until its person has acted, and then makes it. One that answers its
    /// tool's own question is made at once.
    pub(super) async fn resume(&self, call: &Call<'_>, retry: &Retry<'_>) -> Response {
        let Self { namespace, name, headers, .. } = *self;
        let Some(wait) = namespace.open_wait(self.sent(call), &retry.state) else {
            let Some(asked) = namespace.open_question(self.sent(call), &retry.state) else {
                return call.invalid_state();
            };
            return self.conclude(call, self.run(call, self.round(call, asked.state)).await);
        };
        let is_declined =
            matches!(retry.answer, Some(ElicitationAnswer::Decline | ElicitationAnswer::Cancel));
        let state = if is_declined {
            namespace.wait_state(&wait).await
        } else {
            namespace.hold(&wait).await
        };
        match state {
            Err(error) => return call.answer(&failure(&error.into())),
            Ok(WaitState::Spent(error)) => return call.answer(&failure(&error)),
            Ok(WaitState::Over) if !is_declined => {}
            Ok(_) if !is_declined && call.can_elicit() => return self.elicit(call, &wait),
            Ok(_) => return call.answer(&failure(&wait.into_error())),
        }
        // During the wait, the key may have been revoked or the tool taken away.
        let (caller, server) = match admit(namespace, name, headers).await {
            Ok(admitted) => admitted,
            Err(error) => return refused(&error),
        };
        let admitted = Admitted { caller: &caller, server: &server, ..*self };
        let outcome = admitted.run(call, admitted.first_round(call)).await;
        // A twin of this retry may have spent the approval. Nobody should be asked for a second.
        if matches!(&outcome, Err(CallError::Failed(it)) if it.code == ErrorCode::ApprovalRequired)
            && let Ok(WaitState::Spent(error)) = namespace.wait_state(&wait).await
        {
            return call.answer(&failure(&error));
        }
        admitted.conclude(call, outcome)
    }

    fn elicit(&self, call: &Call<'_>, wait: &Wait) -> Response {
        let (tool, server) = (call.name(), &self.name.name);
        let message = &match wait.need() {
            Need::Consent => format!("`{tool}` of `{server}` needs your consent. Open the link."),
            Need::Approval => {
                format!("This call of `{tool}` needs approval. Open the link to review it.")
            }
        };
        let state = &self.namespace.seal_wait(self.sent(call), wait);
        call.elicit(UrlElicitation { message, url: wait.url(), state })
    }

    pub(super) fn sent<'a>(&'a self, call: &'a Call<'_>) -> SentCall<'a> {
        let (tool, arguments) = (call.name(), call.arguments().get());
        SentCall { caller: self.caller, server: self.name, tool, arguments }
    }
}
