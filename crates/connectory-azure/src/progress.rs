//! A brief look at how an accepted write is getting on.
//!
//! The write has been sent, so nothing here may fail the call: what is not learnt in time stays
//! "accepted".

use std::time::Duration;

use connectory_toolkit::retry_after;
use http::{HeaderMap, StatusCode, Uri, header};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};

use crate::call::{Call, Client, document};
use crate::failure::{Failure, Fault, Permission};

/// The pause before each poll, unless Azure asks for a longer one.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(2)];
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) enum Progress {
    Accepted,
    Succeeded,
    /// With what Azure said.
    Failed(String),
}

/// ARM's two ways to report on a long operation.
#[derive(Clone, Copy)]
enum Monitor {
    StatusInBody,
    AcceptedUntilDone,
}

#[derive(Deserialize)]
struct Report {
    status: String,
    #[serde(default)]
    error: Value,
}

/// Follows the operation that the reply to a write names, if it is on ARM's own origin.
pub(crate) async fn follow(client: Client<'_>, reply: &HeaderMap) -> Progress {
    let deadline = Instant::now() + PATIENCE;
    let progress = timeout_at(deadline, poll(client, reply, deadline)).await;
    progress.ok().flatten().unwrap_or(Progress::Accepted)
}

async fn poll(client: Client<'_>, reply: &HeaderMap, deadline: Instant) -> Option<Progress> {
    let (url, monitor) = match reply.get("azure-asyncoperation") {
        Some(url) => (url, Monitor::StatusInBody),
        None => (reply.get(header::LOCATION)?, Monitor::AcceptedUntilDone),
    };
    let url = Uri::try_from(url.as_bytes()).ok().filter(|url| client.arm.origin().holds(url))?;
    let call = Call::get_url(url.to_string(), Permission::reader("operations/read"));
    let mut asked = retry_after(reply);
    for pause in PAUSES {
        let pause = pause.max(Duration::from_secs(asked.unwrap_or(0)));
        if pause >= deadline.saturating_duration_since(Instant::now()) {
            break;
        }
        sleep(pause).await;
        let response = match (client.attempt(&call).await.ok()?, monitor) {
            (Ok(response), _) => response,
            (Err(failure), Monitor::AcceptedUntilDone) if is_the_operations(&failure) => {
                return Some(Progress::Failed(failure.answer()));
            }
            (Err(_), _) => return None,
        };
        asked = retry_after(response.headers());
        if response.status() == StatusCode::ACCEPTED {
            continue;
        }
        // Some providers put a status in the body whichever way they report.
        let end = match (document::<Report>(response).await, monitor) {
            (Ok(report), _) => report.end(),
            (Err(_), Monitor::AcceptedUntilDone) => Some(Progress::Succeeded),
            (Err(_), Monitor::StatusInBody) => return None,
        };
        if end.is_some() {
            return end;
        }
    }
    None
}

/// A `Location` ends with the answer that the write itself would have had. Any other failure may
/// be the poll's own, and says nothing of the write.
fn is_the_operations(failure: &Failure) -> bool {
    matches!(failure.status.as_u16(), 400 | 409 | 412 | 422) && !failure.fault.code.is_empty()
}

impl Report {
    fn end(&self) -> Option<Progress> {
        match self.status.to_ascii_lowercase().as_str() {
            "succeeded" => Some(Progress::Succeeded),
            "failed" | "canceled" => {
                let Fault { code, message } = Fault::of(&self.error);
                let said = format!("Azure reports the status {}. {code}: {message}", self.status);
                Some(Progress::Failed(said.trim_end_matches([' ', ':']).to_owned()))
            }
            _ => None,
        }
    }
}
