//! Company sign-in against a scripted provider: who gets in, as whom, and with which roles.

use connectory_testbed::{Account, Answer, Connectory};
use serde_json::{Value, json};

use super::provider::{CLIENT_SECRET, Provider, Signed};
use super::{Scene, parameter};
use crate::start;

const ANN: &str = "ann@acme.test";

async fn company(allow: Value) -> (Connectory, Provider) {
    let (server, provider) = (start().await, Provider::start().await);
    provider.set_on(&server, allow).await.unwrap();
    (server, provider)
}

fn verified(subject: &str, email: &str) -> Value {
    json!({"sub": subject, "email": email, "email_verified": true})
}

async fn names(server: &Account) -> Vec<Value> {
    let users = server.cli(["user", "list"]).await.unwrap();
    users.as_array().unwrap().iter().map(|user| user["name"].clone()).collect()
}

#[tokio::test]
async fn a_visitor_goes_through_the_provider_and_back_to_the_authorize_page() {
    let (scene, provider) = (Scene::start().await, Provider::start().await);
    provider.set_on(&scene.server, json!([{"domain": "ACME.test"}])).await.unwrap();
    let (app, browser) = (scene.app().await, scene.server.browser());

    let path = app.authorize_path(&[]);
    let callback = provider.callback(&browser, &path, verified("1", ANN), Signed::Properly).await;
    let page = browser.open(&callback).await.success();
    assert!(page.text().contains(ANN), "{page}");
    let code = parameter(&browser.submit(page.form()).await.location().unwrap(), "code");
    assert!(scene.takes(&app.redeem(&code, &[]).await.json()).await);

    let asked = &provider.recorder.requests("/authorize")[0];
    assert_eq!(asked.query("code_challenge_method").unwrap(), "S256");
    assert!(provider.recorder.requests("/token")[0].form("code_verifier").is_some());
    scene.server.cli(["sso", "show"]).await.unwrap();
    assert_eq!(scene.server.leaks([CLIENT_SECRET]).await, [""; 0]);

    scene.server.cli(["sso", "remove"]).await.unwrap();
    assert_eq!(scene.server.browser().open("/").await.status, 401);
}

#[tokio::test]
async fn an_id_token_that_is_wrong_in_any_way_signs_nobody_in() {
    let (server, provider) = company(json!([{"subject": 1}])).await;
    for (change, signed, complaint) in [
        (("iss", json!("https://other.example/")), Signed::Properly, "issuer"),
        (("aud", json!("another")), Signed::Properly, "audience"),
        (("aud", json!(["connectory", "another"])), Signed::Properly, "another client"),
        (("azp", json!("another")), Signed::Properly, "another client"),
        (("nonce", json!("another")), Signed::Properly, "nonce"),
        (("nonce", Value::Null), Signed::Properly, "nonce"),
        (("exp", json!(1)), Signed::Properly, "expired"),
        (("sub", json!("1")), Signed::ByAnotherKey, "Signature"),
        (("sub", json!("1")), Signed::WithClientSecret, "HS256"),
        (("sub", json!("1")), Signed::NotAtAll, "No signature"),
    ] {
        let (browser, claims) = (server.browser(), json!({"sub": "1", change.0: change.1}));
        let page = browser.open(&provider.callback(&browser, "/", claims, signed).await).await;
        assert!(page.status == 403 && page.text().contains(complaint), "{signed:?}: {page}");
    }
    assert_eq!(names(&server).await, ["admin"]);
    provider.sign_in(&server, json!({"sub": "1"})).await.success();
}

#[tokio::test]
async fn a_callback_works_once_in_the_browser_that_began_and_stays_on_this_site() {
    let (server, provider) = company(json!([{"domain": "acme.test"}])).await;
    let (browser, other) = (server.browser(), server.browser());
    let start = "/sign-in?next=//other.example/";
    other.open(start).await.success();
    let callback = provider.callback(&browser, start, verified("1", ANN), Signed::Properly).await;
    browser.open("/").await.success();

    assert_eq!(other.open(&callback).await.status, 403);
    assert_eq!(browser.open(&format!("{callback}&iss=https://other.example")).await.status, 403);
    assert_eq!(browser.open(&format!("{callback}&error=access_denied")).await.status, 403);
    assert!(provider.recorder.requests("/token").is_empty());

    let back = browser.client().get(&callback).await.location().unwrap();
    assert_eq!(back.origin().ascii_serialization(), server.url());
    assert_eq!(browser.open(&callback).await.status, 403);
    assert_eq!(other.open("/sign-in?next=@other.example").await.status, 400);
}

#[tokio::test]
async fn an_account_at_the_provider_is_not_enough() {
    let (server, provider) = company(json!([{"domain": "acme.test"}, {"group": "staff"}])).await;
    for claims in [
        verified("1", "ann@other.test"),
        verified("1", "ann@notacme.test"),
        verified("1", "ann@acme.test@other.test"),
        json!({"sub": "1", "email": ANN, "email_verified": false}),
        json!({"sub": "1", "email": ANN}),
        json!({"sub": "1", "groups": ["staffers"], "preferred_username": ANN}),
    ] {
        let page = provider.sign_in(&server, claims).await;
        assert!(page.status == 403 && page.text().contains("no rule"), "{page}");
    }
    provider.recorder.queue("/userinfo", Answer::json(&verified("1", "ann@other.test")));
    assert_eq!(provider.sign_in(&server, json!({"sub": "1", "email": ANN})).await.status, 403);
    provider.recorder.queue("/userinfo", Answer::json(&verified("2", ANN)));
    assert_eq!(provider.sign_in(&server, json!({"sub": "1"})).await.status, 502);
    assert_eq!(names(&server).await, ["admin"]);

    provider.recorder.queue("/userinfo", Answer::json(&verified("1", ANN)));
    provider.sign_in(&server, json!({"sub": "1"})).await.success();
    assert_eq!(names(&server).await, ["admin", ANN]);
}

#[tokio::test]
async fn nobody_becomes_an_existing_user_unless_a_rule_says_so() {
    let (server, provider) = (start().await, Provider::start().await);
    server.add_user(ANN).await;
    provider.set_on(&server, json!([{"domain": "acme.test"}, {"group": "staff"}])).await.unwrap();
    let posing = json!({"sub": "9", "groups": "staff", "preferred_username": "Admin"});
    assert_eq!(provider.sign_in(&server, posing).await.status, 403);
    assert_eq!(provider.sign_in(&server, verified("1", ANN)).await.status, 403);

    let allow = json!([{"domain": "acme.test"}, {"email": ANN, "user": ANN}]);
    provider.set_on(&server, allow).await.unwrap();
    provider.sign_in(&server, verified("1", ANN)).await.success();
    assert_eq!(provider.sign_in(&server, verified("2", ANN)).await.status, 403);
    provider.sign_in(&server, verified("1", "renamed@acme.test")).await.success();
    assert_eq!(names(&server).await, ["admin", ANN]);

    let another = Provider::start().await;
    another.set_on(&server, json!([{"domain": "acme.test"}])).await.unwrap();
    assert_eq!(another.sign_in(&server, verified("1", ANN)).await.status, 403);
}

#[tokio::test]
async fn roles_follow_groups_and_those_given_by_hand_remain() {
    let (server, provider) = (start().await, Provider::start().await);
    server.cli(["project", "create", "ops"]).await.unwrap();
    let allow = json!([
        {"group": "staff"},
        {"group": "leads", "role": "manager"},
        {"group": "oncall", "project": "ops", "role": "approver"},
        {"group": "root", "role": "admin"},
    ]);
    provider.set_on(&server, allow).await.unwrap();
    let after = async |groups: &[&str]| {
        let claims = json!({"sub": "1", "preferred_username": "ann", "groups": groups});
        let status = provider.sign_in(&server, claims).await.status.as_u16();
        let user = server.cli(["user", "show", "ann"]).await.unwrap();
        json!([status, user["admin"], user["roles"]])
    };

    let all = json!([200, true, {"default": "manager", "ops": "approver"}]);
    assert_eq!(after(&["staff", "leads", "oncall", "root"]).await, all);
    assert_eq!(after(&["staff"]).await, json!([200, false, {"default": "member"}]));

    server.in_project("ops").add_user("ann").await;
    assert_eq!(after(&["oncall"]).await, json!([200, false, {"ops": "approver"}]));
    assert_eq!(after(&[]).await, json!([403, false, {"ops": "member"}]));

    after(&["leads", "root"]).await;
    for role in ["manager", "admin"] {
        server.cli(["user", "add", "ann", "--role", role]).await.unwrap();
    }
    assert_eq!(
        after(&["staff"]).await,
        json!([200, true, {"default": "manager", "ops": "member"}])
    );
}

#[tokio::test]
async fn a_chosen_name_cannot_take_someones_address() {
    let (server, provider) = company(json!([{"domain": "acme.test"}, {"group": "staff"}])).await;
    let posing = json!({"sub": "9", "groups": "staff", "preferred_username": ANN});
    provider.sign_in(&server, posing).await.success();
    provider.sign_in(&server, verified("1", ANN)).await.success();
    assert_eq!(names(&server).await, ["admin", ANN, "ann_acme.test"]);
}

#[tokio::test]
async fn a_removed_user_stays_out_until_their_subject_is_forgotten() {
    let (server, provider) = company(json!([{"domain": "acme.test"}])).await;
    provider.sign_in(&server, verified("a|1", ANN)).await.success();
    server.cli(["user", "remove", ANN]).await.unwrap();

    assert!(provider.sign_in(&server, verified("a|1", ANN)).await.text().contains("removed"));
    assert_eq!(server.cli(["sso", "identities"]).await.unwrap()[0]["removed"], true);

    server.cli(["sso", "forget", "a|1"]).await.unwrap();
    provider.sign_in(&server, verified("a|1", ANN)).await.success();
}

#[tokio::test]
async fn a_subject_names_its_user_only_to_those_who_manage_them() {
    let (server, provider) = (start().await, Provider::start().await);
    server.cli(["project", "create", "ops"]).await.unwrap();
    let allow = json!([{"subject": "s1"}, {"subject": "s2", "project": "ops"}]);
    provider.set_on(&server, allow).await.unwrap();
    provider.sign_in(&server, verified("s1", ANN)).await.success();
    provider.sign_in(&server, verified("s2", "eve@acme.test")).await.success();
    server.connect_sample_by_oauth("notes", &server.add_sample().await).await;
    let manager = server.add_user_with_role("bob", "manager").await.account().await.rest();
    let link_for = |subject: &str| {
        let path = "/subscriptions/s/resourceGroups/g/providers/Microsoft.CognitiveServices\
                    /accounts/a/projects/default/connections/notes/listConsentLinks";
        manager.post(path).json(&json!({"parameters": [{"objectId": subject}]}))
    };

    assert_eq!(link_for("s1").await.success().json()["value"][0]["displayName"], ANN);
    let (hidden, unknown) = (link_for("s2").await, link_for("s3").await);
    assert!(hidden.status.is_client_error(), "{hidden}");
    assert_eq!(hidden.body.replace("s2", "s3"), unknown.body);
}

#[tokio::test]
async fn unsound_settings_are_refused_and_only_an_admin_makes_any() {
    let (server, provider) = (start().await, Provider::start().await);
    for (allow, complaint) in [
        (json!([]), "List who may sign in"),
        (json!([{"role": "admin"}]), "A rule has one of"),
        (json!([{"domain": "*.acme.test"}]), "example.com"),
        (json!([{"group": "staff", "user": "admin"}]), "one person"),
        (json!([{"group": "staff", "project": "nowhere"}]), "no project"),
        (json!([{"grup": "staff"}]), "Did you mean `group`"),
    ] {
        let error = provider.set_on(&server, allow).await.unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
    let manager = server.add_user_with_role("bob", "manager").await.account().await;
    assert!(
        provider.set_on(&manager, json!([{"group": "staff"}])).await.unwrap_err().contains("admin")
    );

    provider.recorder.always("/.well-known/openid-configuration", Answer::empty(404));
    let error = provider.set_on(&server, json!([{"group": "staff"}])).await.unwrap_err();
    assert!(error.contains("issuer") && error.contains("404"), "{error}");
}

#[tokio::test]
async fn a_user_whom_an_admin_adds_or_adds_again_gets_in_by_their_verified_address() {
    let (server, provider) = company(json!([{"domain": "acme.test"}, {"group": "staff"}])).await;
    for _before_and_after_removal in 0..2 {
        server.add_user_with_role(ANN, "manager").await;
        let unverified = json!({"sub": "2", "email": ANN});
        assert!(provider.sign_in(&server, unverified).await.text().contains("not verified"));

        provider.sign_in(&server, verified("1", "Ann@acme.test")).await.success();

        assert_eq!(provider.sign_in(&server, verified("3", ANN)).await.status, 403);
        assert_eq!(names(&server).await, ["admin", ANN]);
        assert_eq!(server.cli(["user", "show", ANN]).await.unwrap()["roles"]["default"], "manager");
        server.cli(["user", "remove", ANN]).await.unwrap();
    }
}

#[tokio::test]
async fn the_last_admin_who_leaves_the_group_still_signs_in() {
    let allow = json!([{"group": "staff"}, {"group": "root", "role": "admin"}]);
    let (server, provider) = company(allow).await;
    provider.sign_in(&server, json!({"sub": "ann", "groups": ["root"]})).await.success();
    let ann = server.person("ann").await.account().await;
    ann.cli(["user", "remove", "admin"]).await.unwrap();

    provider.sign_in(&server, json!({"sub": "ann", "groups": ["staff"]})).await.success();

    assert_eq!(ann.cli(["user", "show"]).await.unwrap()["admin"], false);
}

#[tokio::test]
async fn a_manager_is_told_of_a_role_by_rule_and_a_removal_ends_the_members_clients() {
    let (scene, provider) = (Scene::start().await, Provider::start().await);
    let server = &scene.server;
    provider.set_on(server, json!([{"domain": "acme.test", "role": "approver"}])).await.unwrap();
    let ann = server.browser();
    ann.open(&provider.callback(&ann, "/", verified("1", ANN), Signed::Properly).await).await;
    let tokens = scene.app().await.tokens(&ann).await;

    let admin = server.person("admin").await.browser().await;
    let page = admin.open("/projects/default/members").await;
    assert!(page.text().contains("will make them approver again"), "{page}");
    let said = server.command(["project", "member", "remove", ANN]).run().await.success();
    assert!(said.contains("makes them approver again"), "{said}");

    provider.sign_in(server, verified("1", ANN)).await.success();
    assert!(!scene.takes(&tokens).await);
}

#[tokio::test]
async fn entras_tokens_need_no_user_info_and_its_overage_is_named() {
    let (server, provider) = company(json!([{"group": "staff"}])).await;
    let listed = json!({"sub": "1", "preferred_username": "ann", "groups": ["staff"]});
    let crowded = json!({"sub": "2", "preferred_username": "bob", "_claim_names": {"groups": "s"}});

    provider.sign_in(&server, listed).await.success();
    assert!(provider.sign_in(&server, crowded).await.text().contains("too many groups"));
    assert!(provider.recorder.requests("/userinfo").is_empty());
}

#[tokio::test]
async fn a_failing_user_info_neither_shuts_out_nor_demotes_whom_the_token_lets_in() {
    let allow = json!([{"group": "staff"}, {"domain": "acme.test", "role": "manager"}]);
    let (server, provider) = company(allow).await;
    provider.sign_in(&server, verified("1", ANN)).await.success();

    provider.recorder.queue("/userinfo", Answer::empty(503));
    provider.sign_in(&server, json!({"sub": "1", "groups": ["staff"]})).await.success();
    provider.recorder.queue("/userinfo", Answer::empty(503));
    assert_eq!(provider.sign_in(&server, json!({"sub": "1"})).await.status, 502);

    assert_eq!(server.cli(["user", "show", ANN]).await.unwrap()["roles"]["default"], "manager");
}

#[tokio::test]
async fn zitadels_second_audience_is_accepted_when_the_token_was_issued_to_us() {
    let (server, provider) = company(json!([{"subject": "1"}])).await;
    let claims = json!({"sub": "1", "aud": ["connectory", "a-project"], "azp": "connectory"});
    provider.sign_in(&server, claims).await.success();
}
