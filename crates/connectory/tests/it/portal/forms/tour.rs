//! A way to every state of a page that has a form.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use connectory_testbed::{Answer, Browser, Connectory, Form, Person, Reply};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::inventory::{Inventory, is_among};
use crate::connections::parameter;
use crate::portal::scene::Scene;
use crate::portal::{PROJECT, admin_browser};
use crate::start;

/// What a person types, in whichever form has the field.
const TYPED: [(&str, &str); 8] = [
    ("name", "fresh"),
    ("user", "olga"),
    ("token", "a-typed-token"),
    ("connector", "github"),
    ("client_id", "ours"),
    ("description", "Typed"),
    ("connections", "things"),
    ("text", "select 2"),
];
/// Downloads, redirects and notices.
const WITHOUT_FORMS: [&str; 11] = [
    "/account/files",
    "/approvals/{name}/files/{position}",
    "/catalog-import/sync",
    "/catalog/{name}/icon",
    "/consent/declined",
    "/consent/given",
    "/oauth/callback",
    "/oauth/callback/{id}",
    "/sign-in",
    "/signed-out",
    "/sso/callback",
];

pub(super) enum Stop {
    /// A path, and the buttons that lead on from it.
    Page(String, &'static [&'static str]),
    PendingCall,
    ApprovedCall,
    GroupOfCalls,
    StandingApproval,
    ConsentLink,
    UsedConsentLink,
    EndUserConsent,
    Authorization,
    /// A selection in which two tools have one name.
    Clash,
    OwnRole,
    BuiltInCatalog,
    SignIn,
    SignOut,
}

/// The same on every page that has the button, whatever it is about there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Kind {
    pub(super) route: String,
    pub(super) label: String,
    verb: String,
}

/// A form that is filled in, with one of its buttons pressed.
pub(super) struct Button {
    pub(super) kind: Kind,
    pub(super) browser: Browser,
    pub(super) form: Form,
}

pub(super) struct Tour {
    pub(super) scene: Scene,
    /// A server to which nothing has been added.
    untouched: Connectory,
    alice: Person,
    calls: Cell<usize>,
    inventory: Inventory,
    visited: RefCell<BTreeSet<String>>,
}

impl Tour {
    pub(super) async fn new() -> Self {
        let (scene, untouched) = tokio::join!(Scene::new(), start());
        let Scene { server, service, .. } = &scene;
        server.cli(["project", "create", "other"]).await.unwrap();
        server.in_project("other").add_user("olga").await;
        server.add_user_with_role("zed", "admin").await;
        server.cli(["oauth-app", "set", "box", "--client-id", "first"]).await.unwrap();
        server
            .cli(["project", "webhook", "set", &format!("{}/hook", service.url())])
            .await
            .unwrap();
        server.cli(["file", "upload", &server.file("notes.txt", "Notes")]).await.unwrap();

        let read = |it| (format!("/{it}"), json!({"get": {"operationId": format!("read{it}")}}));
        let definition = service.definition(&Map::from_iter((0..101).map(read)).into());
        service.always("GET /definition.json", Answer::json(&service.definition(&json!({}))));
        server.add_definition("many", &definition).await;
        server.add_definition("spare", service.definition(&json!({}))).await;
        server.create_connection("many", json!({"connector": "many"})).await;
        let keyed = |connector, per_user| {
            let auth = json!({"kind": "bearer", "per_user": per_user});
            json!({"connector": connector, "base_url": service.url(), "auth": auth, "actions": ["read0"]})
        };
        server.create_connection("keyed", keyed("many", true)).await;
        let mut refused = keyed("many", false);
        refused["secrets"] = json!({"token": "a-wrong-token"});
        server.create_connection("refused", refused).await;
        service.always("GET /0", Answer::empty(401));
        server.cli(["connection", "test", "refused"]).await.unwrap_err();

        let (alice, inventory) = (server.add_user("alice").await, Inventory::read());
        Self {
            scene,
            untouched,
            alice,
            inventory,
            calls: Cell::new(0),
            visited: RefCell::default(),
        }
    }

    pub(super) fn stops(&self) -> Vec<Stop> {
        let more: [(&str, &[&str]); 15] = [
            ("~", &[]),
            ("/catalog/spare", &[]),
            ("/settings/oauth-apps?edit=box", &[]),
            ("~/connections/own", &[]),
            ("~/connections/refused", &[]),
            ("~/connections/refused/check", &[]),
            ("~/connections/things/check", &[]),
            ("~/connections/things/actions?q=list", &[]),
            ("~/connections/things/actions", &["Rules"]),
            ("~/connections/things/actions", &["Review"]),
            ("~/connections/many/actions?page=2", &[]),
            ("~/connections/many/actions?q=read1", &["Select these reads", "Review"]),
            ("~/connections/shop/actions", &["Write a statement"]),
            ("~/connections/shop/actions", &["Edit"]),
            ("~/connections/shop/actions", &["Edit", "Keep this statement", "Review"]),
        ];
        let more = more.map(|(path, buttons)| Stop::Page(path.replace('~', PROJECT), buttons));
        let pages = self.scene.pages().into_iter().map(|page| Stop::Page(page.path, &[]));
        // The first two leave a grant and a client for the account's page to revoke.
        let first = [Stop::UsedConsentLink, Stop::Authorization];
        let last = [
            Stop::PendingCall,
            Stop::ApprovedCall,
            Stop::GroupOfCalls,
            Stop::StandingApproval,
            Stop::ConsentLink,
            Stop::EndUserConsent,
            Stop::Clash,
            Stop::OwnRole,
            Stop::BuiltInCatalog,
            Stop::SignIn,
            Stop::SignOut,
        ];
        first.into_iter().chain(more).chain(pages).chain(last).collect()
    }

    /// The first button of each kind, on the page as it is now.
    pub(super) async fn buttons(&self, stop: &Stop) -> Vec<Button> {
        let (browser, page) = self.open(stop).await;
        self.visited.borrow_mut().insert(self.inventory.route_of(page.url.path()).to_owned());
        let mut buttons: Vec<Button> = Vec::new();
        // The admin, and their browser, have to outlast the test.
        let forms = page.forms().into_iter().filter(|form| {
            form.posts()
                && form.value("id") != Some("admin")
                && (form.action.path() == "/sign-out") == matches!(stop, Stop::SignOut)
        });
        for form in forms.map(|form| self.filled(form)) {
            for label in form.buttons() {
                let form = form.clone().pressing(label);
                let verb = form.pressed().filter(|(name, _)| *name == "do").unwrap_or_default().1;
                let route = self.inventory.route_of(form.action.path()).to_owned();
                let kind = Kind { route, label: label.to_owned(), verb: verb.to_owned() };
                if buttons.iter().all(|button| button.kind != kind) {
                    buttons.push(Button { kind, browser: browser.clone(), form });
                }
            }
        }
        buttons
    }

    /// Fails for each page, route and button of the source that `pressed` leaves out.
    pub(super) fn assert_is_complete(&self, pressed: &BTreeSet<Kind>) {
        let Inventory { pages, posts, labels, verbs } = &self.inventory;
        let (visited, said) =
            (self.visited.borrow(), Vec::from_iter(pressed.iter().map(|it| &*it.label)));
        let pages = pages
            .iter()
            .filter(|it| !visited.contains(*it) && !WITHOUT_FORMS.contains(&it.as_str()));
        let posts = posts.iter().filter(|route| pressed.iter().all(|it| it.route != **route));
        let verbs = verbs.iter().filter(|verb| pressed.iter().all(|it| it.verb != **verb));
        let labels = labels.iter().filter(|label| !is_among(label, &said));
        let missed = Vec::from_iter(pages.chain(posts).chain(verbs).chain(labels));
        assert!(missed.is_empty(), "the tour needs a stop that reaches {missed:?}");
    }

    fn filled(&self, form: Form) -> Form {
        let url = format!("{}/definition.json", self.scene.service.url());
        // Without a mirror, the catalog would be fetched from the internet, at which no test aims.
        if form.action.path().ends_with("/sync") {
            return form.without("mirror").with("mirror", &url);
        }
        TYPED.into_iter().chain([("url", &*url)]).fold(form, |form, (name, typed)| {
            let is_blank = form.has(name) && form.value(name).is_none_or(str::is_empty);
            if is_blank { form.set(name, typed) } else { form }
        })
    }

    async fn open(&self, stop: &Stop) -> (Browser, Reply) {
        let Scene { server, admin, .. } = &self.scene;
        let browser = match stop {
            Stop::EndUserConsent | Stop::SignIn => server.browser(),
            Stop::SignOut => self.alice.browser().await,
            Stop::OwnRole => server.add_user_with_role("mia", "manager").await.browser().await,
            Stop::BuiltInCatalog => admin_browser(&self.untouched).await,
            _ => admin.clone(),
        };
        let mut page = browser.open(&self.address(stop).await).await;
        match stop {
            Stop::Page(_, buttons) => {
                for button in *buttons {
                    page = admin.submit(page.press(button)).await;
                }
            }
            Stop::Clash => {
                let rules = admin.submit(page.press("Rules")).await.press("Keep these rules");
                page = admin.submit(rules.set("tool_name", "make")).await;
            }
            _ => {}
        }
        (browser, page.success())
    }

    /// Makes anew whatever a button there would use up.
    async fn address(&self, stop: &Stop) -> String {
        let Scene { server, admin, .. } = &self.scene;
        match stop {
            Stop::Page(path, _) => path.clone(),
            Stop::PendingCall => self.ask().await,
            Stop::ApprovedCall => self.approved(json!({})).await,
            Stop::GroupOfCalls => {
                self.ask().await;
                self.ask().await + "/group"
            }
            Stop::StandingApproval => {
                self.approved(json!({"for": "1h", "calls": 5})).await;
                "/approvals".into()
            }
            Stop::ConsentLink => self.consent_link("own").await,
            Stop::UsedConsentLink => {
                let link = self.consent_link("keyed").await;
                admin.submit(self.filled(admin.open(&link).await.form())).await.success();
                link
            }
            Stop::EndUserConsent => self.scene.end_user_link(&self.next().to_string()).await,
            Stop::Authorization => {
                let (back, verifier) = ("https://app.example/back", "a".repeat(43));
                let authorize = async || {
                    let client = server.anonymous().post("/oauth/register");
                    let client = client.json(&json!({"redirect_uris": [back]})).await.json();
                    let id = client["client_id"].as_str().unwrap().to_owned();
                    let path = format!(
                        "/oauth/authorize?response_type=code&client_id={id}&code_challenge={}\
                         &code_challenge_method=S256&resource={}{PROJECT}/connections/things/mcp",
                        URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier)),
                        server.url(),
                    );
                    (id, path)
                };
                let (id, path) = authorize().await;
                let code = parameter(&admin.confirm(&path).await.location().unwrap(), "code");
                let redeeming = server.anonymous().post("/oauth/token").form(&[
                    ("grant_type", "authorization_code"),
                    ("client_id", &id),
                    ("code", &code),
                    ("code_verifier", &verifier),
                ]);
                redeeming.await.success();
                authorize().await.1
            }
            Stop::Clash => format!("{PROJECT}/connections/things/actions?q=list"),
            Stop::OwnRole => format!("{PROJECT}/members?q=mia"),
            Stop::BuiltInCatalog => "/catalog".into(),
            Stop::SignIn => self.alice.sign_in_link().await,
            Stop::SignOut => "/".into(),
        }
    }

    fn next(&self) -> usize {
        self.calls.replace(self.calls.get() + 1)
    }

    /// The page of a call that nobody has made before.
    async fn ask(&self) -> String {
        let agent = self.alice.agent(&format!("{PROJECT}/connections/things/mcp"));
        let call = json!({"body": {"title": self.next().to_string()}});
        agent.call("make", call).await.url().to_owned()
    }

    async fn approved(&self, terms: Value) -> String {
        let page = self.ask().await;
        let path = format!("/api/v1/approvals/{}/approve", page.rsplit('/').next().unwrap());
        self.scene.server.rest().post(&path).json(&terms).await.success();
        page
    }

    async fn consent_link(&self, connection: &str) -> String {
        let path = format!("/api/v1{PROJECT}/connections/{connection}/consent-links");
        let link = self.scene.server.rest().post(&path).await.success().json();
        link["url"].as_str().unwrap().to_owned()
    }
}
