//! Makes every form act once. A double click, a reload or a retry gets the first one's reply.
//!
//! This stands in front of every page's handler, so that none has anything to remember. It asks
//! one thing of them: a form that is answered with a 4xx has done nothing, and may be sent again.

use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use connectory_namespace::source::MAX_SOURCE_BYTES;
use connectory_namespace::{
    FirstSubmission, LARGEST_KEPT_REPLY, Namespace, Person, Result, Submission,
};
use futures_util::StreamExt;
use http::request::Parts;
use http::{Method, StatusCode, header};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use super::page::{Notice, Page, PageResult};
use super::sign_in::needs_no_sign_in;
use super::visitor::{check_same_origin, signed_in};
use crate::body::{LARGEST_BODY, read_body};

/// Far more fields than any form has.
const MOST_PARTS: usize = 100_000;

enum Turn {
    Taken(Response),
    Missed(Request),
}

#[derive(Serialize, Deserialize)]
struct KeptReply {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
}

pub(crate) async fn act_once(
    State(namespace): State<Namespace>,
    request: Request,
    next: Next,
) -> PageResult<Response> {
    if request.method() != Method::POST || needs_no_sign_in(request.uri().path()) {
        return Ok(next.run(request).await);
    }
    let (head, body) = request.into_parts();
    check_same_origin(&namespace, &head.headers)?;
    let person = signed_in(&namespace, &head.headers).await?;
    let body = read_body(body, largest_form(&person, &head), namespace.share(&person)).await?;
    let submission = submission(&person, &head, &body)?;
    let (headers, mut request) = (head.headers.clone(), Request::from_parts(head, body.into()));
    loop {
        // Again, since a body can take minutes, and a submission's row ends with its sign-in.
        signed_in(&namespace, &headers).await?;
        let acting = act_if_first(namespace.clone(), submission.clone(), request, next.clone());
        // A second click makes the browser hang up on the first, which must still finish.
        request = match namespace.detached(acting).await? {
            Turn::Taken(response) => return Ok(response),
            Turn::Missed(request) => request,
        };
        match namespace.first_submission(&submission).await? {
            FirstSubmission::Answered(reply) => {
                return Ok(KeptReply::restore(&reply).unwrap_or_else(already_sent));
            }
            FirstSubmission::Unknown => return Ok(already_sent()),
            FirstSubmission::Released => {}
        }
    }
}

/// An admin may upload a whole catalog.
fn largest_form(person: &Person, head: &Parts) -> usize {
    let may_be_catalog = person.is_admin() && boundary(head).is_some();
    usize::try_from(MAX_SOURCE_BYTES).ok().filter(|_| may_be_catalog).unwrap_or(LARGEST_BODY)
}

fn submission(person: &Person, head: &Parts, body: &Bytes) -> Result<Submission> {
    let target = head.uri.path_and_query().map_or("", |target| target.as_str());
    let mut content = vec![target.as_bytes()];
    let mut start = 0;
    // Browsers draw a new boundary each time that they send a form with a file.
    if let Some(boundary) = boundary(head) {
        for end in memchr::memmem::find_iter(body, boundary).take(MOST_PARTS) {
            content.push(&body[start..end]);
            start = end + boundary.len();
        }
    }
    content.push(&body[start..]);
    person.submission(content.into_iter())
}

fn boundary(head: &Parts) -> Option<&str> {
    let media_type = head.headers.get(header::CONTENT_TYPE)?.to_str().ok()?;
    let (_, boundary) = media_type.strip_prefix("multipart/")?.split_once("boundary=")?;
    Some(boundary.trim_matches('"')).filter(|boundary| !boundary.is_empty())
}

async fn act_if_first(
    namespace: Namespace,
    submission: Submission,
    request: Request,
    next: Next,
) -> Result<Turn> {
    if !namespace.claim_submission(&submission).await? {
        return Ok(Turn::Missed(request));
    }
    let response = next.run(request).await;
    if response.status().is_client_error() {
        namespace.release_submission(&submission).await?;
        return Ok(Turn::Taken(response));
    }
    Ok(Turn::Taken(keep_while_sending(namespace, submission, response)))
}

/// Some pages are sent as their work goes on, so a reply is copied piece by piece.
fn keep_while_sending(
    namespace: Namespace,
    submission: Submission,
    response: Response,
) -> Response {
    let (head, body) = response.into_parts();
    let (sender, mut sent) = mpsc::unbounded_channel();
    let kept_head = head.clone();
    tokio::spawn(async move {
        let (mut pieces, mut copy) = (body.into_data_stream(), Some(Vec::new()));
        while let Some(piece) = pieces.next().await {
            copy = copy.zip(piece.as_ref().ok()).and_then(|(mut copy, piece)| {
                (copy.len() + piece.len() <= LARGEST_KEPT_REPLY).then(|| {
                    copy.extend_from_slice(piece);
                    copy
                })
            });
            drop(sender.send(piece));
        }
        let reply = copy.and_then(|body| KeptReply::store(&kept_head, body));
        let answered = namespace.answer_submission(&submission, reply.as_deref()).await;
        answered.unwrap_or_else(|error| error.log());
    });
    let pieces = futures_util::stream::poll_fn(move |context| sent.poll_recv(context));
    Response::from_parts(head, Body::from_stream(pieces))
}

impl KeptReply {
    fn store(head: &http::response::Parts, body: Vec<u8>) -> Option<Vec<u8>> {
        let headers = head.headers.iter().map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
        });
        let (status, body) = (head.status.as_u16(), String::from_utf8(body).ok()?);
        serde_json::to_vec(&Self { status, headers: headers.collect(), body }).ok()
    }

    fn restore(stored: &[u8]) -> Option<Response> {
        let Self { status, headers, body } = serde_json::from_slice(stored).ok()?;
        let head = Response::builder().status(status);
        let head = headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
        head.body(body.into()).ok()
    }
}

fn already_sent() -> Response {
    let message = "It was not sent again, and its result cannot be shown here. Open its page \
                   again to see how things stand.";
    let notice = Notice::new("This form was already sent", message.into());
    (StatusCode::CONFLICT, Page(notice)).into_response()
}
