//! When a request is sent again, decided in one place for every connector.
//!
//! A read is retried briefly. A write is sent once; only a 401, which says that it did not run,
//! earns it a second sending, with a fresh credential.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{HeaderMap, Response, StatusCode, header};

use crate::{
    Body, Credential, CredentialRefresher, CredentialResolver, Effect, ErrorCode, Request,
    ToolError, Transport, TransportError, is_write, receive,
};

/// The pauses before a read's retries, when the upstream names none.
const BACKOFF: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
/// A call waits this long in all. A longer `Retry-After` goes back to the agent.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// For a rate limit that does not say when it ends.
const USUAL_WAIT_SECONDS: u64 = 60;
/// How much of a failure an agent is shown.
const QUOTED_BYTES: usize = 2_000;
const FAILURE_BYTES: usize = 64 * 1024;

/// An action's way to its service, for one call.
#[derive(Clone, Copy)]
pub struct Upstream<'a> {
    pub transport: &'a dyn Transport,
    pub resolver: &'a dyn CredentialResolver,
    pub refresher: Option<&'a dyn CredentialRefresher>,
    /// The effect of the call, which a manager may have set to other than the action's own.
    pub effect: Effect,
    /// How large a result the agent may be given.
    pub max_reply_bytes: usize,
    /// How much of a reply is worth reading to make that result.
    pub max_read_bytes: usize,
}

/// How to treat one request of a call.
#[derive(Clone, Copy)]
pub struct Exchange {
    pub effect: Effect,
    /// Recognises a dead credential behind a status other than 401. Consulted for reads only.
    pub rejects_credential: fn(&Response<Bytes>) -> bool,
}

pub enum Answer {
    /// A status of 2xx or 3xx.
    Success(Response<Body>),
    /// Any other status, with the start of its body.
    Failure(Response<Bytes>),
}

impl Exchange {
    pub fn new(effect: Effect) -> Self {
        Self { effect, rejects_credential: |_| false }
    }

    /// What a failure of the transport, while sending or receiving, means for this request.
    pub fn failed(self, error: TransportError) -> ToolError {
        match error {
            TransportError::Refused(reason) => ToolError::new(ErrorCode::EgressRefused, reason),
            TransportError::Unreachable(cause) => {
                ToolError::unreachable(format!("Nothing was sent: {cause}. Try again later."))
            }
            _ if self.effect != Effect::Read => ToolError::outcome_unknown(error),
            TransportError::Timeout(cause) => ToolError::new(
                ErrorCode::Timeout,
                format!("The call timed out: {cause}. Try again, or ask for less."),
            ),
            TransportError::Lost(cause) => {
                ToolError::upstream(format!("The reply was lost: {cause}. Try again."))
            }
            TransportError::Unreadable(cause) => {
                ToolError::upstream(format!("The reply cannot be read: {cause}."))
            }
        }
    }

    /// Whether a read was told to come back later, with nothing else to show for it.
    fn is_early(self, response: &Response<Body>) -> bool {
        self.effect == Effect::Read
            && response.status() == StatusCode::ACCEPTED
            && response.headers().contains_key(header::RETRY_AFTER)
            && !response.headers().contains_key(header::LOCATION)
            && !response.headers().contains_key("operation-location")
            && (!response.headers().contains_key(header::CONTENT_TYPE)
                || response.headers().get(header::CONTENT_LENGTH).is_some_and(|it| it == "0"))
    }

    fn needs_fresh_credential(self, failure: &Response<Bytes>) -> bool {
        failure.status() == StatusCode::UNAUTHORIZED
            || (self.effect == Effect::Read && (self.rejects_credential)(failure))
    }
}

impl Upstream<'_> {
    /// Sends the request that `build` makes from the caller's credential.
    pub async fn send(
        &self,
        exchange: Exchange,
        build: impl Fn(&Credential) -> Result<Request, ToolError> + Send,
    ) -> Result<Answer, ToolError> {
        let mut credential = self.resolver.resolve().await?;
        let mut refresher = self.refresher;
        let mut retries = Retries::new(exchange.effect);
        loop {
            let mut request = build(&credential)?;
            if is_write(&request) != (exchange.effect != Effect::Read) {
                request.extensions_mut().insert(exchange.effect);
            }
            let outcome = match self.transport.send(request).await {
                Ok(response)
                    if response.status().as_u16() < 400 && !exchange.is_early(&response) =>
                {
                    return Ok(Answer::Success(response));
                }
                Ok(response) => Ok(buffered(response).await),
                Err(error) => Err(error),
            };
            if let Ok(failure) = &outcome
                && exchange.needs_fresh_credential(failure)
                && let Some(refresher) = refresher.take()
                && let Some(fresh) = refresher.refresh(&credential).await?
            {
                credential = fresh;
            } else if let Some(pause) = retries.pause_after(&outcome) {
                tokio::time::sleep(pause).await;
            } else {
                return outcome.map(Answer::Failure).map_err(|error| exchange.failed(error));
            }
        }
    }

    /// A fresh credential to read with again, after `refusal` came under a successful status.
    /// Only a 401 proves that a write did not run, so a write fails all the same.
    pub async fn renew(&self, refusal: ToolError) -> Result<Arc<Credential>, ToolError> {
        let Some(refresher) = self.refresher else { return Err(refusal) };
        let fresh = refresher.refresh(&self.resolver.resolve().await?).await?.ok_or(refusal)?;
        if self.effect != Effect::Read {
            return Err(ToolError::upstream(
                "The service refused the credential, which has now been renewed. The call was not \
                 sent again, so ask for it once more.",
            ));
        }
        Ok(fresh)
    }
}

async fn buffered(response: Response<Body>) -> Response<Bytes> {
    let (head, body) = response.into_parts();
    // The status is the answer; a body that breaks off only explains less.
    let bytes = receive(body, FAILURE_BYTES).await.map(|received| received.bytes);
    Response::from_parts(head, bytes.unwrap_or_default().into())
}

struct Retries {
    backoff: std::slice::Iter<'static, Duration>,
    patience: Duration,
}

impl Retries {
    fn new(effect: Effect) -> Self {
        let backoff: &[Duration] = if effect == Effect::Read { &BACKOFF } else { &[] };
        Self { backoff: backoff.iter(), patience: LONGEST_WAIT }
    }

    fn pause_after(
        &mut self,
        outcome: &Result<Response<Bytes>, TransportError>,
    ) -> Option<Duration> {
        let asked = match outcome {
            Ok(failure) if matches!(failure.status().as_u16(), 202 | 429 | 502 | 503 | 504) => {
                retry_after(failure.headers())
            }
            Err(TransportError::Unreachable(_) | TransportError::Lost(_)) => None,
            _ => return None,
        };
        let backoff = *self.backoff.next()?;
        let pause = asked.map_or(backoff, Duration::from_secs);
        self.patience = self.patience.checked_sub(pause)?;
        Some(pause)
    }
}

/// The seconds that a `Retry-After` header asks for, in either of its forms.
pub fn retry_after(headers: &HeaderMap) -> Option<u64> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    value.parse().ok().or_else(|| {
        let wait = httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now());
        Some(wait.map_or(0, |wait| wait.as_secs() + 1))
    })
}

/// The seconds of `Retry-After`, or else those until a spent allowance is renewed.
pub fn asked_wait(headers: &HeaderMap) -> Option<u64> {
    let number = |name| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    retry_after(headers).or_else(|| {
        number("x-ratelimit-remaining").filter(|remaining| *remaining == 0)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs();
        // A time, or in some services a delay.
        Some(match number("x-ratelimit-reset") {
            Some(time) if time > now / 2 => time.saturating_sub(now).max(1),
            delay => delay.unwrap_or(USUAL_WAIT_SECONDS),
        })
    })
}

/// What the head of an [`Answer::Failure`] means, unless it leaves a write's outcome unknown.
pub fn failure_code(
    status: StatusCode,
    headers: &HeaderMap,
    effect: Effect,
) -> Result<ErrorCode, ToolError> {
    match (status, asked_wait(headers)) {
        // A gateway gave up on the service, which may have done the work all the same.
        (StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT, _) if effect != Effect::Read => {
            Err(ToolError::outcome_unknown(format!("a gateway answered {status}")))
        }
        // GitHub's rate limits come as 403, and Box's download that is not ready yet as 202.
        (StatusCode::SERVICE_UNAVAILABLE, Some(1..))
        | (StatusCode::FORBIDDEN | StatusCode::ACCEPTED, Some(_)) => Ok(ErrorCode::Throttled),
        _ => Ok(ErrorCode::of_status(status)),
    }
}

/// A service's failure as an agent is told of it: `what` happened, what to do, and what it `said`.
pub fn refusal(code: ErrorCode, what: &str, said: &str, headers: &HeaderMap) -> ToolError {
    let advice = match code {
        ErrorCode::Unauthorized => "The credential was refused, and must be supplied again.",
        ErrorCode::Forbidden => "This account may not do that.",
        ErrorCode::NotFound => "Check the names and ids in the arguments.",
        ErrorCode::Throttled | ErrorCode::Timeout => "Wait, then try again.",
        _ => "Correct what it names, or try again later.",
    };
    let opening = format!("{what}. {advice}");
    let longest = opening.len() + QUOTED_BYTES;
    let message = match said.trim() {
        "" => opening,
        said => format!("{opening} It said: {said}"),
    };
    ToolError::new(code, message).cut_at(longest).with_retry_after(asked_wait(headers))
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;
    use std::sync::Mutex;

    use async_trait::async_trait;
    use tokio::time::Instant;

    use super::*;

    type Scripted = Result<(u16, Option<&'static str>), TransportError>;

    struct Script {
        replies: Mutex<VecDeque<Scripted>>,
        tokens: Mutex<Vec<Bytes>>,
    }

    #[async_trait]
    impl Transport for Script {
        async fn send(&self, request: Request) -> Result<Response<Body>, TransportError> {
            self.tokens.lock().unwrap().push(request.into_body());
            let (status, wait) = self.replies.lock().unwrap().pop_front().unwrap()?;
            let mut response = Response::builder().status(status);
            if let Some(wait) = wait {
                response = response.header("retry-after", wait);
            }
            Ok(response.body(crate::body("")).unwrap())
        }
    }

    #[async_trait]
    impl CredentialRefresher for Script {
        async fn refresh(&self, _: &Arc<Credential>) -> Result<Option<Arc<Credential>>, ToolError> {
            Ok(Some(Arc::new(Credential::bearer("new"))))
        }
    }

    /// The final status or error code, and the token of each request sent.
    async fn play(effect: Effect, replies: &[Scripted]) -> (Result<u16, ErrorCode>, Vec<Bytes>) {
        let script =
            Script { replies: Mutex::new(replies.to_vec().into()), tokens: Mutex::default() };
        let upstream = Upstream {
            transport: &script,
            resolver: &Arc::new(Credential::bearer("old")),
            refresher: Some(&script),
            effect,
            max_reply_bytes: 100,
            max_read_bytes: 100,
        };
        let build = |credential: &Credential| {
            Ok(Request::new(credential.expose("token").unwrap().to_owned().into()))
        };
        let outcome = match upstream.send(Exchange::new(effect), build).await {
            Ok(Answer::Success(response)) => Ok(response.status().as_u16()),
            Ok(Answer::Failure(response)) => Ok(response.status().as_u16()),
            Err(error) => Err(error.code),
        };
        (outcome, script.tokens.into_inner().unwrap())
    }

    #[tokio::test(start_paused = true)]
    async fn a_read_that_is_not_ready_is_tried_again_and_a_write_is_not() {
        let replies = [Ok((202, Some("1"))), Ok((200, None))];
        assert_eq!(play(Effect::Read, &replies).await.0, Ok(200));
        assert_eq!(play(Effect::Write, &replies).await.0, Ok(202));
    }

    #[tokio::test(start_paused = true)]
    async fn a_read_waits_out_a_short_throttle_but_not_a_long_one() {
        let start = Instant::now();
        assert_eq!(play(Effect::Read, &[Ok((429, Some("2"))), Ok((200, None))]).await.0, Ok(200));
        assert_eq!(play(Effect::Read, &[Ok((429, Some("60")))]).await.0, Ok(429));
        assert_eq!(start.elapsed(), Duration::from_secs(2));
    }

    #[tokio::test(start_paused = true)]
    async fn a_read_is_tried_three_times() {
        let (outcome, sent) = play(Effect::Read, &vec![Ok((503, None)); 4]).await;
        assert_eq!((outcome, sent.len()), (Ok(503), 3));
    }

    #[tokio::test]
    async fn a_write_is_sent_again_only_after_a_401_and_only_once() {
        let (outcome, sent) = play(Effect::Write, &vec![Ok((401, None)); 3]).await;
        assert_eq!((outcome, sent), (Ok(401), vec!["old".into(), "new".into()]));
        assert_eq!(play(Effect::Write, &[Ok((429, Some("1")))]).await.0, Ok(429));
        let lost = Err(TransportError::Lost("reset".into()));
        assert_eq!(play(Effect::Write, &[lost]).await.0, Err(ErrorCode::OutcomeUnknown));
    }
}
