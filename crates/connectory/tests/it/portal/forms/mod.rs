//! Every form of the portal, sent twice and from a stale page.
//!
//! Both walks fail for a route or a button that is in the source and that they did not reach.

mod conflicts;
mod inventory;
mod repeats;
mod tour;

use std::collections::BTreeSet;

use connectory_testbed::{Connectory, Reply};
use serde_json::{Value, json};

use self::tour::{Button, Tour};
use super::scene::{MARKUP, Scene};
use super::{PROJECT, document};

/// These take away what other pages need, so they come last, in this order.
const ENDINGS: [&str; 4] = ["Revoke", "End admin", "Remove", "Delete"];

fn ending(button: &Button) -> Option<usize> {
    ENDINGS.iter().position(|label| *label == button.kind.label)
}

async fn get(server: &Connectory, path: &str) -> Reply {
    server.rest().get(&format!("/api/v1{}", path.replace('~', PROJECT))).await
}

/// The id of the audit's newest record, and those after `id`.
async fn audited_after(server: &Connectory, id: i64) -> (i64, Vec<String>) {
    let records = get(server, "/audit?limit=100").await.success().json();
    let new = records.as_array().unwrap().iter().filter(|it| it["id"].as_i64() > Some(id));
    let new = new.map(|it| json!([it["action"], it["target"], it["detail"]]).to_string());
    (records[0]["id"].as_i64().unwrap(), new.collect())
}

/// Sends a form twice at once and then a third time, and says whether it was accepted.
async fn acts_once(server: &Connectory, Button { kind, browser, form }: &Button) -> bool {
    let (browser, (before, _)) = (browser.stopping_before("/"), audited_after(server, 0).await);
    let send = || browser.submit(form.clone());
    let (first, second) = tokio::join!(send(), send());
    let third = send().await;

    assert!(!first.status.is_server_error(), "{kind:?}: {first}");
    let result = |reply: &Reply| {
        // A refusal is made anew, since it did nothing. So is an end user's code, which replaces
        // the one before it.
        let is_new = reply.status.is_client_error() || kind.route == "/connect/{link}";
        (reply.status, reply.location(), (!is_new).then(|| reply.body.clone()))
    };
    assert_eq!([result(&second), result(&third)], [result(&first), result(&first)], "{kind:?}");
    let (_, records) = audited_after(server, before).await;
    assert_eq!(BTreeSet::from_iter(&records).len(), records.len(), "{kind:?}: {records:?}");
    !first.status.is_client_error()
}

#[tokio::test]
async fn every_form_acts_once_and_its_repeats_show_the_first_result() {
    let tour = Tour::new().await;
    let (server, stops) = (&tour.scene.server, tour.stops());
    let (mut seen, mut accepted, mut with_endings) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for stop in &stops {
        let mut tried = BTreeSet::new();
        // The page is opened again after each button, so that none is stale.
        loop {
            let buttons = tour.buttons(stop).await;
            seen.extend(buttons.iter().map(|button| button.kind.clone()));
            let mut others = buttons.iter().filter(|button| ending(button).is_none());
            let Some(button) = others.find(|button| tried.insert(button.kind.clone())) else {
                with_endings.extend(buttons.iter().any(|it| ending(it).is_some()).then_some(stop));
                break;
            };
            accepted.extend(acts_once(server, button).await.then(|| button.kind.clone()));
        }
    }
    let mut endings = Vec::new();
    for stop in with_endings {
        endings.extend(tour.buttons(stop).await.into_iter().filter(|it| ending(it).is_some()));
    }
    endings.sort_by_key(ending);
    for button in &endings {
        accepted.extend(acts_once(server, button).await.then(|| button.kind.clone()));
    }

    let refused = Vec::from_iter(seen.difference(&accepted));
    assert!(refused.is_empty(), "the tour never fills these in well enough: {refused:?}");
    tour.assert_is_complete(&accepted);
}

/// What another manager does while every page is open.
async fn tighten(server: &Connectory) {
    let mut things = document(server, "things").await;
    things["disabled"] = true.into();
    things["second_person"] = true.into();
    things["pin"] = json!({ "sort": MARKUP });
    things["rules"] = json!([{"when": "effect == 'write'", "then": "deny"}]);
    server.update_connection("things", things).await;
    server
        .update_connection("shop", {
            let mut shop = document(server, "shop").await;
            shop["actions"] = json!([]);
            shop
        })
        .await;
    let strict = json!({"connections": [{"name": "own", "require_approval": "always"}]});
    server.update_toolbox("box", strict).await;
    for command in [
        ["project", "update", "other", "--tier", "verified"],
        ["project", "member", "add", MARKUP, "--role=member"],
        ["project", "webhook", "set", "--event", "approval.requested,call.completed"],
        ["oauth-app", "set", "box", "--client-id", "second"],
        ["app", "update", "desk", "--server", "own"],
    ] {
        server.cli(command).await.unwrap();
    }
}

async fn safeguards(Scene { server, service, .. }: &Scene) -> Value {
    let shown = async |path| get(server, path).await.success().json();
    let toolbox = shown("~/toolboxes/box").await;
    json!([
        shown("~/connections/things").await["document"],
        shown("~/connections/shop").await["document"],
        [&toolbox["versions"], &toolbox["promoted_version"]],
        shown("/projects/other").await["tiers"],
        shown("~/members").await[0],
        shown("~/webhook").await["events"],
        shown("/oauth-apps/box").await["client_id"],
        shown("~/apps/desk").await["document"],
        shown("/standing-approvals").await,
        service.requests("POST /things").len(),
    ])
}

/// Sends a form, and says whether it was accepted. A refusal is a page that says why.
async fn is_accepted(Button { kind, browser, form }: &Button) -> bool {
    let reply = browser.stopping_before("/").submit(form.clone()).await;
    assert!(!reply.status.is_server_error(), "{kind:?}: {reply}");
    let is_refused = reply.status.is_client_error();
    assert!(!is_refused || !reply.texts("[role=alert], .card p").is_empty(), "{kind:?}: {reply}");
    !is_refused
}

#[tokio::test]
async fn no_form_of_a_stale_page_undoes_a_safeguard_or_brings_back_what_was_deleted() {
    let tour = Tour::new().await;
    let server = &tour.scene.server;
    server.add_user_with_role(MARKUP, "manager").await;
    let (mut stale, mut orphaned) = (Vec::new(), Vec::new());
    for stop in tour.stops() {
        stale.extend(tour.buttons(&stop).await);
        orphaned.extend(tour.buttons(&stop).await);
    }
    tour.assert_is_complete(&stale.iter().map(|button| button.kind.clone()).collect());

    tighten(server).await;
    // Ending a standing approval only tightens more.
    stale.sort_by_key(|button| (button.kind.label != "End", ending(button)));
    let mut expected = safeguards(&tour.scene).await;
    for button in &stale {
        if !is_accepted(button).await || ending(button).is_some() {
            continue;
        }
        let now = safeguards(&tour.scene).await;
        assert!(now == expected || button.kind.label == "End", "{:?}: {now:#}", button.kind);
        expected = now;
    }

    for button in &orphaned {
        is_accepted(button).await;
    }
    for path in ["~/connections/things", "~/toolboxes/box", "~/apps/desk", "/oauth-apps/box"] {
        assert_eq!(get(server, path).await.status, 404, "{path}");
    }
    assert_eq!(get(server, "~/webhook").await.json(), Value::Null);
}
