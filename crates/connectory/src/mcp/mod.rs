//! The MCP endpoint: Streamable HTTP in every revision, with no state kept per client.

pub(crate) mod client_config;
mod result;

use std::sync::Arc;

use connectory_mcp::Implementation;
use connectory_mcp::server::{Call, Request, Response, refusal, serve};
use connectory_namespace::{CallError, Caller, Error, Namespace, Server, ServerName};
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use hyper::body::Incoming;

pub(crate) use self::result::{failure, success};
use crate::request::{LARGEST_BODY, Site, bearer, read_body, status_of};

const US: Implementation<'_> =
    Implementation { name: "connectory", version: env!("CARGO_PKG_VERSION") };

pub(crate) async fn answer(
    namespace: &Namespace,
    site: &Site,
    name: &ServerName,
    request: http::Request<Incoming>,
) -> Response {
    let (head, body) = request.into_parts();
    if !site.is_own_origin(&head.headers) {
        return refusal(StatusCode::FORBIDDEN, "Pages of this origin may not call this server.");
    }
    let (caller, server) = match admit(namespace, name, &head.headers).await {
        Ok(admitted) => admitted,
        Err(error) => return refused(namespace, name, &error),
    };
    if head.method != Method::POST {
        let mut response = refusal(StatusCode::METHOD_NOT_ALLOWED, "This server takes only POST.");
        response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("POST"));
        return response;
    }
    let body = match read_body(body, LARGEST_BODY).await {
        Ok(body) => body,
        Err((status, message)) => return refusal(status, &message),
    };
    let (caller, server) = (&caller, &server);
    serve(&head.headers, &body, |request| async move {
        match request {
            Request::Open(opening) => opening.answer(US, server.description()),
            Request::List(listing) => listing.answer(server.listing()),
            Request::Call(call) => call_tool(namespace, caller, server, &call).await,
        }
    })
    .await
}

async fn admit(
    namespace: &Namespace,
    name: &ServerName,
    headers: &HeaderMap,
) -> Result<(Caller, Arc<Server>), Error> {
    let caller = bearer(namespace, headers).await?;
    if !caller.is_agent() {
        let message = "This is an api key, which must not be given to an agent. Make an agent key \
                       with `connectory key create`.";
        return Err(Error::Forbidden(message.into()));
    }
    let server = namespace.server(&caller, name).await?;
    Ok((caller, server))
}

async fn call_tool(
    namespace: &Namespace,
    caller: &Caller,
    server: &Arc<Server>,
    call: &Call<'_>,
) -> Response {
    match namespace.call_tool(caller, server, call.name(), Some(call.arguments().get())).await {
        Ok(reply) => call.answer(&success(&reply)),
        Err(CallError::Failed(error)) => call.answer(&failure(&error)),
        Err(CallError::UnknownTool(message)) => call.unknown_tool(&message),
    }
}

fn refused(namespace: &Namespace, name: &ServerName, error: &Error) -> Response {
    let mut response = refusal(status_of(error), &error.to_string());
    if response.status() == StatusCode::UNAUTHORIZED {
        response
            .headers_mut()
            .insert(header::WWW_AUTHENTICATE, crate::authorize::challenge(namespace, name));
    }
    response
}
