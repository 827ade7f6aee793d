//! A server that has something on every page, with markup wherever others choose the text.

use connectory_testbed::{Answer, Browser, Connectory, Port, Recorder};
use serde_json::{Value, json};

use super::{PROJECT, admin_browser};
use crate::start;

/// If this were ever taken for markup, the page would have an element of the class `planted`.
pub(super) const MARKUP: &str = r#""'><i class=planted></i>&lt;"#;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Takes {
    Member,
    Manager,
    Admin,
}

pub(super) struct Page {
    pub(super) path: String,
    pub(super) takes: Takes,
    pub(super) has_markup: bool,
}

pub(super) struct Scene {
    pub(super) server: Connectory,
    pub(super) admin: Browser,
    pub(super) approval: String,
    pub(super) consent: String,
    pub(super) service: Recorder,
    app_key: String,
    entry: i64,
    /// Where the database would be, if one were running.
    _database: Port,
}

fn definition(service: &Recorder, edition: &str) -> Value {
    let text = json!({"type": "string", "description": MARKUP});
    let choice = json!({"type": "string", "enum": [MARKUP]});
    let body = json!({"type": "object", "properties": {"title": text, MARKUP: text}});
    let mut definition = service.definition(&json!({"/things": {
        "get": {"operationId": "list", "summary": MARKUP, "description": format!("{edition} {MARKUP}"),
                "parameters": [{"name": "sort", "in": "query", "schema": choice}]},
        "post": {"operationId": "make", "summary": MARKUP,
                 "requestBody": {"content": {"application/json": {"schema": body}}}},
    }}));
    definition["info"] = json!({
        "title": MARKUP, "description": MARKUP, "version": "1",
        "contact": {"name": MARKUP, "url": "javascript:alert(1)"},
    });
    definition
}

impl Scene {
    pub(super) async fn new() -> Self {
        let (server, service) = (start().await, Recorder::start().await);
        service.always("GET /things", Answer::text(MARKUP));
        server.add_definition("things", definition(&service, "First")).await;
        let rule = |then| json!({"when": "user == 'nobody'", "then": then, "reason": MARKUP});
        let plain = json!({"connector": "things", "description": MARKUP, "actions": ["*"],
                           "rules": [rule("deny"), rule("ask")]});
        let things = server.create_connection("things", plain).await;
        let auth = json!({"kind": "bearer", "per_user": true});
        let own = json!({"connector": "things", "base_url": service.url(), "auth": auth, "actions": ["list"]});
        server.create_connection("own", own).await;
        let toolbox = |name| json!({"description": MARKUP, "connections": [{"name": name}]});
        server.create_toolbox("box", toolbox("things")).await;
        server.update_toolbox("box", toolbox("own")).await;
        server.add_definition("things", definition(&service, "Second")).await;
        let database = Port::reserve();
        let statement = json!({"name": "one", "sql": "select 1", "description": MARKUP});
        let shop = json!({
            "connector": "postgres", "base_url": format!("postgres://{}/shop", database.address()),
            "auth": {"kind": "basic"}, "secrets": {"username": "shop", "password": "the-password"},
            "actions": [statement],
        });
        server.create_connection("shop", shop).await;
        let app = server.cli(["app", "create", "desk", "--title", MARKUP]).await.unwrap();

        let agent = server.add_user(MARKUP).await.agent(&things.url);
        agent.call("list", json!({})).await;
        let asked = agent.call("make", json!({"body": {"title": MARKUP}})).await;
        let entry =
            server.cli(["audit", "list", "--kind", "call"]).await.unwrap()[0]["id"].as_i64();
        let consent = server.cli(["connection", "consent", "own"]).await.unwrap();
        server.cli(["key", "create", "--user", "admin", "--label", MARKUP]).await.unwrap();
        let scene = Self {
            admin: admin_browser(&server).await,
            approval: asked.url().to_owned(),
            consent: consent["url"].as_str().unwrap().to_owned(),
            entry: entry.unwrap(),
            server,
            service,
            app_key: app["key"].as_str().unwrap().to_owned(),
            _database: database,
        };
        scene.end_user_link(MARKUP).await;
        scene
    }

    /// Where an end user of the app consents.
    pub(super) async fn end_user_link(&self, user: &str) -> String {
        let asked = self.server.with_key(&self.app_key).rest().post("/api/v1/app/consent-links");
        let link = asked.json(&json!({"user": user, "connection": "own"})).await.success().json();
        link["url"].as_str().unwrap().to_owned()
    }

    /// Every page that has a URL, but for the two that belong to one person.
    pub(super) fn pages(&self) -> Vec<Page> {
        use Takes::{Admin, Manager, Member};
        let entry = format!("~/activity/{}", self.entry);
        let pages = [
            ("/", Member, true),
            ("/catalog?q=things", Member, true),
            ("/catalog/things", Member, true),
            ("/catalog-import", Manager, false),
            ("~/connect/things", Manager, true),
            ("~/connect/gitea", Manager, false),
            ("~/connections/things", Member, true),
            ("~/connections/things/edit", Manager, true),
            ("~/connections/own/check", Manager, true),
            ("~/connections/things/actions", Manager, true),
            ("~/connections/shop/actions", Manager, false),
            ("~/connections/things/call-rules", Manager, false),
            ("~/connections/things/update", Manager, true),
            ("~/servers/things/try?tool=list", Member, true),
            ("~/servers/things/try?tool=make", Member, true),
            ("~/new-toolbox", Manager, false),
            ("~/toolboxes/box", Member, true),
            ("~/toolboxes/box/edit", Manager, true),
            ("~/toolboxes/box/diff?to=2", Member, false),
            ("/approvals", Member, true),
            ("/approvals?history=on", Member, true),
            ("/account", Member, true),
            ("~/activity", Manager, true),
            (&entry, Manager, true),
            ("~/members", Manager, true),
            ("~/webhook", Manager, false),
            ("~/apps", Manager, false),
            ("~/apps/desk", Manager, true),
            ("/settings/projects", Admin, false),
            ("/settings/users", Admin, true),
            ("/settings/oauth-apps", Admin, false),
        ];
        let page = |(path, takes, has_markup): (&str, _, _)| Page {
            path: path.replace('~', PROJECT),
            takes,
            has_markup,
        };
        pages.map(page).into()
    }

    pub(super) fn paths(&self) -> Vec<String> {
        let listed = self.pages().into_iter().map(|page| page.path);
        listed.chain([self.approval.clone(), self.consent.clone()]).collect()
    }
}
