//! Finds a virtual machine and restarts it, if you say so at the terminal.
//!
//! A pretend Azure answers in this process. For the real one, implement [`Transport`] over an HTTP
//! client, and supply a token for the scope that [`Arm::oauth`] names.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use async_trait::async_trait;
use connectory_azure::{Approval, Approver, Arm, Decision, Toolkit};
use connectory_toolkit::{
    AuthKind, Body, Content, Credential, Request, Transport, TransportError, body,
};
use http::{Method, Response};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";

struct PretendAzure;

#[async_trait]
impl Transport for PretendAzure {
    async fn send(&self, request: Request) -> Result<Response<Body>, TransportError> {
        println!("-> {} {}", request.method(), request.uri());
        if request.method() == Method::POST {
            return Ok(Response::new(body("")));
        }
        let kind = "Microsoft.Compute/virtualMachines";
        let id = format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/shop/providers/{kind}/web1");
        let page = json!({"value": [{"id": id, "name": "web1", "type": kind}]});
        Ok(Response::new(body(page.to_string())))
    }
}

struct Terminal;

#[async_trait]
impl Approver for Terminal {
    async fn decide(&self, approval: &Approval<'_>) -> Decision {
        println!("{}\nApprove? [y/N]", approval.consequences.join("\n"));
        match BufReader::new(stdin()).lines().next_line().await {
            Ok(Some(line)) if line.trim().eq_ignore_ascii_case("y") => Decision::Approve,
            _ => Decision::Deny,
        }
    }
}

async fn call(toolkit: &Toolkit, tool: &str, arguments: Value) -> Result<Value, Box<dyn Error>> {
    let reply = toolkit.call(tool, &serde_json::from_value(arguments)?).await?;
    let [Content::Json(result)] = reply.content.as_slice() else {
        return Err("the result is not JSON".into());
    };
    println!("<- {result}");
    Ok(serde_json::from_str(result)?)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arm = Arm::configure(AuthKind::Oauth2, &BTreeMap::new(), None)?;
    let resolver = Arc::new(Credential::bearer("pretend-token"));
    let toolkit = Toolkit::builder(&arm, Arc::new(PretendAzure), Arc::new(resolver))
        .exclude(["azure_tag_resource"])
        .approver(Arc::new(Terminal))
        .build()?;

    let search = json!({"subscriptionId": SUBSCRIPTION, "nameContains": "web"});
    let found = call(&toolkit, "azure_list_resources", search).await?;
    let target = json!({"resourceId": found["resources"][0]["id"]});
    if let Err(error) = call(&toolkit, "azure_restart_resource", target).await {
        println!("{error}");
    }
    Ok(())
}
