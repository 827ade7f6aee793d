//! `connectory mcp`: each line of standard input is one POST, and each message of its reply is one
//! line of standard output. Messages pass unchanged, so the client and server choose the revision.

use std::io::{self, BufRead, Read, Write};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use anyhow::Result;
use connectory_mcp::client::{Incoming, Relayed, ReplyReader, RpcError, Session};
use connectory_mcp::code;
use connectory_toolkit::visible;
use http::HeaderMap;
use serde::de::IgnoredAny;

use super::target::Target;
use crate::body::LARGEST_BODY;
use crate::cli::Client;

/// Past this many requests at once, the next line waits for one of them to end.
const MOST_IN_FLIGHT: usize = 256;
const LARGEST_REPLY: usize = 1 << 30;

struct Bridge<'a> {
    client: &'a Client,
    path: String,
    session: Mutex<Session>,
}

/// Ends once the input has, and every request has been answered.
pub(super) fn run(target: &Target) -> Result<()> {
    let bridge =
        &Bridge { client: &target.client, path: target.server.path(), session: Mutex::default() };
    let (ended, endings) = mpsc::channel();
    let (mut input, mut in_flight) = (io::stdin().lock(), 0);
    thread::scope(|scope| {
        while let Some(line) = read_line(&mut input)? {
            let message = match line {
                Ok(message) if message.is_empty() => continue,
                Ok(message) => message,
                Err(error) => {
                    fail(&Relayed::read(""), &error);
                    continue;
                }
            };
            let relayed = Relayed::read(&message);
            if relayed.is_opening() {
                bridge.relay(&message, &relayed);
                continue;
            }
            in_flight -= endings.try_iter().count();
            if in_flight == MOST_IN_FLIGHT && endings.recv().is_ok() {
                in_flight -= 1;
            }
            in_flight += 1;
            let ended = ended.clone();
            scope.spawn(move || {
                bridge.relay(&message, &relayed);
                ended.send(()).ok();
            });
        }
        Ok(())
    })
}

/// `None` at the end of the input.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<Result<String, RpcError>>> {
    let mut line = Vec::new();
    if input.take(LARGEST_BODY as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.len() > LARGEST_BODY && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        let message = format!("The message is over the limit of {} MiB.", LARGEST_BODY >> 20);
        return Ok(Some(Err(RpcError::new(code::INVALID_REQUEST, message))));
    }
    Ok(Some(match str::from_utf8(&line) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').trim_ascii().to_owned()),
        Err(_) => Err(RpcError::new(code::PARSE_ERROR, "This is not UTF-8.")),
    }))
}

impl Bridge<'_> {
    fn relay(&self, message: &str, relayed: &Relayed) {
        if let Err(error) = self.exchange(message, relayed) {
            fail(relayed, &error);
        }
    }

    fn exchange(&self, message: &str, relayed: &Relayed) -> Result<(), RpcError> {
        let headers = self.session().headers_for(message);
        let response = self.client.relay(&self.path, headers, message).map_err(unanswered)?;
        let (head, body) = response.into_parts();
        let (mut body, mut part) = (body.into_reader(), [0; 16 * 1024]);
        let mut reader = ReplyReader::new(&head.headers, LARGEST_REPLY);
        let mut is_settled = head.status.is_success() && !relayed.expects_answer();
        // To the very end, or the connection could not be used again.
        loop {
            let length = match body.read(&mut part) {
                Ok(length) => length,
                Err(_) if is_settled => return Ok(()),
                Err(cause) => return Err(unanswered(format!("The reply broke off ({cause})."))),
            };
            let messages = match length {
                0 => Vec::from_iter(reader.finish()),
                _ => reader.push(&part[..length]).map_err(unanswered)?,
            };
            for message in messages {
                is_settled |= self.deliver(&message, &head.headers, relayed)?;
            }
            match (length, is_settled) {
                (0, true) => return Ok(()),
                (0, false) => {
                    let (url, status) = (self.client.url(), head.status);
                    return Err(unanswered(format!("{url} answered {status} with no result.")));
                }
                _ => {}
            }
        }
    }

    /// Whether `message` settles what was relayed.
    fn deliver(
        &self,
        message: &str,
        headers: &HeaderMap,
        relayed: &Relayed,
    ) -> Result<bool, RpcError> {
        let is_answer = match Incoming::read(message) {
            // A refusal over HTTP names no request, so the client would go on waiting.
            Some(Incoming::Error { id: None, error }) => return Err(error),
            Some(Incoming::Result { .. } | Incoming::Error { .. }) => true,
            Some(_) => false,
            None if serde_json::from_str::<Vec<IgnoredAny>>(message).is_ok() => true,
            None => return Ok(false),
        };
        if relayed.is_opening() {
            self.session().observe(headers, message);
        }
        write_line(message);
        Ok(is_answer)
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unanswered(cause: impl std::fmt::Display) -> RpcError {
    let message = format!("{cause:#} If this was a write, check with a read before repeating it.");
    RpcError::new(code::INTERNAL_ERROR, message)
}

fn fail(relayed: &Relayed, error: &RpcError) {
    match relayed.failure(error.code, &error.message) {
        Some(answer) => write_line(&answer),
        None => eprintln!("error: {}", visible(&error.message)),
    }
}

/// A client that has stopped reading closes our input too, which is what ends the bridge.
fn write_line(message: &str) {
    // In JSON, a line break can only be white space.
    let line = message.replace('\n', " ") + "\n";
    io::stdout().write_all(line.as_bytes()).ok();
}
