//! One running program, and the requests that wait for its answers.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use connectory_controls::shape::Mask;
use connectory_mcp::code;
use indexmap::IndexMap;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use crate::message::{self, Envelope};
use crate::{Limits, launch};

/// Far more than is shown, so that a secret is still whole when it is masked.
const KEPT_ERROR_BYTES: usize = 64 * 1024;
const SHOWN_ERROR_BYTES: usize = 1200;
/// Messages that may wait for a program, or for a caller, that is slow to read.
const QUEUE: usize = 32;
const LAST_WORDS_WITHIN: Duration = Duration::from_secs(2);

pub(crate) struct Session {
    pub(crate) entry: String,
    input: mpsc::Sender<Vec<u8>>,
    state: Mutex<State>,
    stop: CancellationToken,
}

struct State {
    /// By the text of each request's id.
    waiting: IndexMap<String, Waiting>,
    used_at: Instant,
    has_started: bool,
}

struct Waiting {
    progress_token: Option<Value>,
    events: mpsc::Sender<Event>,
}

pub(crate) enum Event {
    /// Progress, or a request of the program's own.
    Aside(Bytes),
    Answer(Bytes),
}

/// Why a message was not passed on.
pub(crate) enum NotSent {
    Ended,
    RepeatedId,
}

/// A request in flight. Dropping it gives up on the answer.
pub(crate) struct Exchange {
    session: Arc<Session>,
    id: String,
    pub(crate) events: mpsc::Receiver<Event>,
}

/// What a session's task owns.
pub(crate) struct Program {
    pub(crate) supervisor: Child,
    /// Hides the values of the entry's variables.
    pub(crate) mask: Mask,
    /// Hides those of them that are secrets, which Connectory does not know and so cannot mask.
    pub(crate) reply_mask: Mask,
    /// What to add to the entry, should the confinement be what stopped it.
    pub(crate) advice: &'static str,
}

impl Session {
    /// The future runs the session, and ends when its program and all of that one's children have.
    pub(crate) fn start(
        entry: &str,
        program: Program,
        limits: Limits,
    ) -> (Arc<Self>, impl Future<Output = ()> + use<>) {
        let (input, lines) = mpsc::channel(QUEUE);
        let state = State { waiting: IndexMap::new(), used_at: Instant::now(), has_started: false };
        let stop = CancellationToken::new();
        let session = Arc::new(Self { entry: entry.to_owned(), input, state: state.into(), stop });
        (session.clone(), session.run(program, lines, limits))
    }

    /// For a notification, or an answer to the program's own request.
    pub(crate) async fn tell(&self, json: &[u8]) -> Result<(), NotSent> {
        self.state().used_at = Instant::now();
        self.input.send(message::as_line(json)).await.map_err(|_| NotSent::Ended)
    }

    pub(crate) async fn ask(
        self: &Arc<Self>,
        id: &Value,
        request: &Envelope,
        json: &[u8],
    ) -> Result<Exchange, NotSent> {
        let (id, (sender, events)) = (id.to_string(), mpsc::channel(QUEUE));
        {
            let mut state = self.state();
            if self.has_ended() {
                return Err(NotSent::Ended);
            }
            if state.waiting.contains_key(&id) {
                return Err(NotSent::RepeatedId);
            }
            let progress_token = request.progress_token().cloned();
            state.waiting.insert(id.clone(), Waiting { progress_token, events: sender });
        }
        let exchange = Exchange { session: self.clone(), id, events };
        // If the program has just ended, the exchange is told why.
        self.tell(json).await.ok();
        Ok(exchange)
    }

    pub(crate) fn end(&self) {
        self.stop.cancel();
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// `None` while a request is in flight.
    pub(crate) fn idle_since(&self) -> Option<Instant> {
        let state = self.state();
        state.waiting.is_empty().then_some(state.used_at)
    }

    async fn run(
        self: Arc<Self>,
        program: Program,
        lines: mpsc::Receiver<Vec<u8>>,
        limits: Limits,
    ) {
        let Program { mut supervisor, mask, reply_mask, advice } = program;
        let pipes = (supervisor.stdin.take(), supervisor.stdout.take(), supervisor.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else { return };
        let errors = tokio::spawn(last_bytes(stderr));
        let cause = tokio::select! {
            cause = self.read_output(stdout, limits.line_bytes, &reply_mask) => cause,
            () = write_input(stdin, lines) => unreachable!("it never ends"),
            cause = self.outlast(limits) => Some(cause),
            () = self.stop.cancelled() => Some("was stopped by its host".to_owned()),
        };
        self.end();
        launch::ask_to_end(&supervisor);
        let status =
            supervisor.wait().await.map_or_else(|error| error.to_string(), |it| it.to_string());
        let cause = cause.unwrap_or_else(|| format!("ended ({status})"));
        tracing::info!(entry = self.entry, "a program {cause}");

        let errors = timeout(LAST_WORDS_WITHIN, errors).await.ok().and_then(Result::ok);
        let mut errors = String::from_utf8_lossy(&errors.unwrap_or_default()).into_owned();
        mask.apply(&mut errors);
        let last =
            &errors[errors.ceil_char_boundary(errors.len().saturating_sub(SHOWN_ERROR_BYTES))..];
        let mut explanation = format!("The program `{}` {cause}. {advice}", self.entry);
        if !last.trim().is_empty() {
            explanation += &format!(" Its standard error ends: {}", last.trim());
        }
        let waiting = std::mem::take(&mut self.state().waiting);
        for (id, Waiting { events, .. }) in waiting {
            let failure =
                message::error(&id.parse().unwrap_or_default(), code::INTERRUPTED, &explanation);
            events.try_send(Event::Answer(failure)).ok();
        }
    }

    /// Gives what was wrong, or `None` if the program ended.
    async fn read_output(
        &self,
        stdout: ChildStdout,
        longest: usize,
        mask: &Mask,
    ) -> Option<String> {
        let mut reader = BufReader::new(stdout);
        loop {
            let mut line = Vec::new();
            let room = longest as u64 + 1;
            (&mut reader)
                .take(room)
                .read_until(b'\n', &mut line)
                .await
                .ok()
                .filter(|read| *read > 0)?;
            if line.len() > longest && !line.ends_with(b"\n") {
                return Some(format!("wrote a line past the limit of {longest} bytes"));
            }
            // A message may follow noise that had no line break of its own.
            let Some(start) = line.iter().position(|byte| *byte == b'{') else { continue };
            let mut json = String::from_utf8_lossy(line[start..].trim_ascii()).into_owned();
            if let Some(envelope) = Envelope::read(json.as_bytes()) {
                mask.apply(&mut json);
                self.route(&envelope, json.into());
            }
        }
    }

    fn route(&self, envelope: &Envelope, json: Bytes) {
        let mut state = self.state();
        let waiting = match (&envelope.id, &envelope.method) {
            (Some(id), None) => {
                if let Some(waiting) = state.waiting.shift_remove(&id.to_string()) {
                    (state.has_started, state.used_at) = (true, Instant::now());
                    waiting.events.try_send(Event::Answer(json)).ok();
                }
                return;
            }
            (Some(id), Some(method)) if state.waiting.is_empty() || method == "ping" => {
                let answer = match method.as_str() {
                    "ping" => {
                        json!({ "jsonrpc": "2.0", "id": id, "result": {} }).to_string().into()
                    }
                    _ => message::error(id, code::METHOD_NOT_FOUND, "No client is waiting."),
                };
                self.input.try_send(message::as_line(&answer)).ok();
                return;
            }
            (Some(_), Some(_)) => state.waiting.values().last(),
            (None, _) => envelope.progress_token().and_then(|token| {
                state
                    .waiting
                    .values()
                    .find(|waiting| waiting.progress_token.as_ref() == Some(token))
            }),
        };
        // The last place is kept for the answer.
        if let Some(waiting) = waiting.filter(|waiting| waiting.events.capacity() > 1) {
            waiting.events.try_send(Event::Aside(json)).ok();
        }
    }

    /// Ends when the program has taken too long to start, or has had nothing to do.
    async fn outlast(&self, limits: Limits) -> String {
        let must_start_by = Instant::now() + limits.start;
        loop {
            let (now, has_started) = (Instant::now(), self.state().has_started);
            let idle_at = self.idle_since().unwrap_or(now) + limits.idle;
            if !has_started && now >= must_start_by {
                return format!("did not start within the limit of {} s", limits.start.as_secs());
            }
            if now >= idle_at {
                return "was idle".to_owned();
            }
            sleep_until(if has_started { idle_at } else { idle_at.min(must_start_by) }).await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.events.close();
        let mut state = self.session.state();
        // After an answer, the id may already be another request's.
        if state.waiting.get(&self.id).is_some_and(|waiting| waiting.events.is_closed()) {
            state.waiting.shift_remove(&self.id);
            state.used_at = Instant::now();
        }
    }
}

/// A program that has closed its input may still have answers to give, so this never ends.
async fn write_input(mut stdin: ChildStdin, mut lines: mpsc::Receiver<Vec<u8>>) {
    while let Some(line) = lines.recv().await
        && stdin.write_all(&line).await.is_ok()
    {}
    std::future::pending::<()>().await;
}

async fn last_bytes(mut stream: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut kept = Vec::new();
    while stream.read_buf(&mut kept).await.is_ok_and(|read| read > 0) {
        if kept.len() > 2 * KEPT_ERROR_BYTES {
            kept.drain(..kept.len() - KEPT_ERROR_BYTES);
        }
    }
    kept
}
