//! What a token is good for, and every way in which it ends.

use connectory_testbed::eventually;
use futures_util::future::join_all;
use serde_json::json;

use super::app::{App, refusal};
use super::{Scene, parameter, status_at, text};

#[tokio::test]
async fn a_token_works_at_its_own_server_and_nowhere_else() {
    let scene = Scene::start().await;
    let Scene { server, upstream, one, two, .. } = &scene;
    server.add_user_with_role("alice", "manager").await;
    let tokens = scene.app().await.tokens(&scene.browser).await;
    let (access, refresh) = (text(&tokens, "access_token"), text(&tokens, "refresh_token"));
    let holder = server.with_key(access);

    assert!(!holder.agent(one).call("list", json!({})).await.is_error());
    assert!(!format!("{:?}", upstream.last()).contains(access));
    assert_eq!(upstream.last().header("authorization"), None);

    assert_eq!(status_at(server, access, two).await, 401);
    assert_eq!(status_at(server, refresh, one).await, 401);
    let waiting = holder.agent(one).call("create", json!({})).await;
    let id = text(&server.approvals().await[0], "id").to_owned();
    assert!(holder.cli(["approval", "approve", &id]).await.unwrap_err().contains("only for"));
    assert_eq!(holder.rest().post(waiting.url()).await.status, 401);
    let as_cookie =
        server.anonymous().get(waiting.url()).header("cookie", &format!("connectory={access}"));
    assert_eq!(as_cookie.await.status, 401);
    for (method, path) in [
        ("GET", "/me"),
        ("POST", "/keys"),
        ("GET", "/projects/default/servers/one/tools"),
        ("POST", "/projects/default/servers/one/tools/list/call"),
    ] {
        assert_eq!(
            holder.rest().request(method, &format!("/api/v1{path}")).await.status,
            401,
            "{path}"
        );
    }
    assert_eq!(server.approvals().await[0]["user"], "alice");
    assert_eq!(upstream.requests("*").len(), 1);

    let mut leaks = server.leaks([access, refresh]).await;
    leaks.retain(|leak| !leak.ends_with("POST /oauth/token"));
    assert_eq!(leaks, [""; 0]);
}

#[tokio::test]
async fn keys_and_tokens_end_with_their_server_and_do_not_pass_to_a_namesake() {
    let Scene { server, one, two, browser, .. } = &Scene::start().await;
    let kit = json!({"connections": [{"name": "two"}]});
    server.create_toolbox("kit", kit.clone()).await;
    let version = &format!("{}/projects/default/toolboxes/kit/versions/1/mcp", server.url());
    let mut held = Vec::new();
    for (name, url, status) in [("one", one, 401), ("kit@1", version, 401), ("two", two, 200)] {
        let key = server.cli(["key", "create", "--user", "alice", "--server", name]).await.unwrap();
        let tokens = App::register(server, url).await.tokens(browser).await;
        for bearer in [text(&key, "key"), text(&tokens, "access_token")] {
            assert_eq!(status_at(server, bearer, url).await, 200);
            held.push((bearer.to_owned(), url, status));
        }
    }
    let open_page = browser.open(&App::register(server, one).await.authorize_path(&[])).await;
    let document = server.cli(["connection", "show", "one"]).await.unwrap()["document"].take();

    server.cli(["connection", "delete", "one"]).await.unwrap();
    server.cli(["toolbox", "delete", "kit"]).await.unwrap();
    assert_eq!(browser.submit(open_page.form()).await.status, 404);
    server.create_connection("one", document).await;
    server.create_toolbox("kit", kit).await;

    for (bearer, url, status) in held {
        assert_eq!(status_at(server, &bearer, url).await, status, "{url}");
    }
    assert_eq!(server.cli(["client", "list"]).await.unwrap().as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_code_is_bound_to_its_verifier_redirect_client_and_server() {
    let scene = Scene::start().await;
    let (app, other) = (scene.app().await, scene.app().await);
    let code = app.code(&scene.browser).await;
    for (change, expected) in [
        (("code_verifier", "x".repeat(43).as_str()), "400 invalid_grant"),
        (("code_verifier", ""), "400 invalid_request"),
        (("redirect_uri", "desk://app/back"), "400 invalid_grant"),
        (("client_id", &other.id), "400 invalid_grant"),
        (("client_id", "nobody"), "401 invalid_client"),
        (("resource", &scene.two), "400 invalid_target"),
        (("code", "unknown"), "400 invalid_grant"),
        (("grant_type", "password"), "400 unsupported_grant_type"),
    ] {
        assert_eq!(refusal(&app.redeem(&code, &[change]).await), expected, "{change:?}");
    }
    let redeemed = app.redeem(&code, &[]).await.success();
    assert_eq!(redeemed.header("cache-control"), Some("no-store"));
}

#[tokio::test]
async fn a_replayed_code_ends_the_tokens_that_it_gave() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    let code = app.code(&scene.browser).await;
    let tokens = app.redeem(&code, &[]).await.success().json();
    assert!(scene.takes(&tokens).await);

    assert_eq!(refusal(&app.redeem(&code, &[]).await), "400 invalid_grant");
    assert!(!scene.takes(&tokens).await);
    assert_eq!(refusal(&app.refresh(&tokens, &[]).await), "400 invalid_grant");

    let code = app.code(&scene.browser).await;
    let raced = join_all((0..8).map(|_| app.redeem(&code, &[]).into_future())).await;
    assert_eq!(raced.iter().filter(|reply| reply.status == 200).count(), 1);
}

#[tokio::test]
async fn a_replayed_refresh_token_ends_its_family_and_no_other() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    let (first, elsewhere) = (app.tokens(&scene.browser).await, app.tokens(&scene.browser).await);
    let widened = app.refresh(&first, &[("resource", &scene.two)]).await;
    assert_eq!(refusal(&widened), "400 invalid_target");
    assert_eq!(refusal(&scene.app().await.refresh(&first, &[]).await), "400 invalid_grant");
    let second = app.refresh(&first, &[]).await.success().json();
    let third = app.refresh(&second, &[]).await.success().json();
    assert!(scene.takes(&first).await && scene.takes(&third).await);

    assert_eq!(refusal(&app.refresh(&first, &[]).await), "400 invalid_grant");
    assert!(!scene.takes(&first).await && !scene.takes(&third).await);
    assert_eq!(refusal(&app.refresh(&third, &[]).await), "400 invalid_grant");
    assert!(scene.takes(&elsewhere).await);
    assert!(scene.server.cli(["audit", "list"]).await.unwrap().to_string().contains("token.reuse"));
}

#[tokio::test]
async fn refreshes_that_race_all_get_working_tokens() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    let first = app.tokens(&scene.browser).await;

    let raced = join_all((0..8).map(|_| app.refresh(&first, &[]).into_future())).await;

    let raced = Vec::from_iter(raced.into_iter().map(|reply| reply.success().json()));
    for tokens in &raced {
        assert!(scene.takes(tokens).await);
        assert_eq!(tokens["refresh_token"], raced[0]["refresh_token"]);
    }
    assert!(scene.takes(&app.refresh(&raced[0], &[]).await.success().json()).await);
}

#[tokio::test]
async fn a_client_revokes_its_own_tokens() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    let first = app.tokens(&scene.browser).await;
    app.revoke("unknown").await.success();
    assert_eq!(scene.app().await.revoke(text(&first, "access_token")).await.status, 400);
    assert!(scene.takes(&first).await);

    app.revoke(text(&first, "access_token")).await.success();
    assert!(!scene.takes(&first).await);
    let second = app.refresh(&first, &[]).await.success().json();
    assert!(scene.takes(&second).await);

    app.revoke(text(&second, "refresh_token")).await.success();
    assert!(!scene.takes(&second).await);
    assert_eq!(refusal(&app.refresh(&second, &[]).await), "400 invalid_grant");
}

#[tokio::test]
async fn users_see_and_revoke_only_their_own_clients() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    let tokens = app.tokens(&scene.browser).await;
    let (alice, bob) =
        (scene.alice.account().await, scene.server.add_user("bob").await.account().await);

    let listed = alice.cli(["client", "list"]).await.unwrap();
    assert_eq!(listed[0]["server"], "/projects/default/connections/one/mcp");
    assert_eq!(scene.server.cli(["client", "list"]).await.unwrap(), listed);
    assert_eq!(bob.cli(["client", "list"]).await.unwrap(), json!([]));
    bob.cli(["client", "list", "--user", "alice"]).await.unwrap_err();
    let revoke = ["client", "revoke", text(&listed[0], "id")];
    bob.cli(revoke).await.unwrap_err();
    assert!(scene.takes(&tokens).await);

    alice.cli(revoke).await.unwrap();
    assert!(!scene.takes(&tokens).await);
    assert_eq!(refusal(&app.refresh(&tokens, &[]).await), "400 invalid_grant");
    scene.browser.open(&app.authorize_path(&[])).await.success();
}

#[tokio::test]
async fn removing_a_user_ends_all_that_they_held_even_if_the_name_returns() {
    let scene = Scene::start().await;
    let Scene { server, alice, browser, .. } = &scene;
    let sample = server.add_sample().await;
    let notes = server.connect_sample_by_oauth("notes", &sample).await;
    alice.consent_at_sample(alice.agent(&notes.url).call("listNotes", json!({})).await.url()).await;
    let app = scene.app().await;
    let (tokens, code) = (app.tokens(browser).await, app.code(browser).await);
    assert!(scene.takes(&tokens).await);

    server.cli(["user", "remove", "alice"]).await.unwrap();
    let namesake = server.add_user("alice").await;

    assert!(!scene.takes(&tokens).await);
    assert_eq!(refusal(&app.refresh(&tokens, &[]).await), "400 invalid_grant");
    assert_eq!(refusal(&app.redeem(&code, &[]).await), "400 invalid_grant");
    assert_eq!(status_at(server, &alice.agent_key, &scene.one).await, 401);
    assert_eq!(browser.open("/").await.status, 401);
    let call = namesake.agent(&notes.url).call("listNotes", json!({})).await;
    assert_eq!(call.error_code(), "consent_required");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn each_step_may_land_on_another_replica() {
    let scene = Scene::on(crate::launch().postgres().start().await).await;
    let replica = scene.server.replica().args(["--public-url", scene.server.url()]).start().await;
    let there = App::register(&replica, &scene.one).await;
    let here = App::new(&scene.server, &there.id, &scene.one);

    let form = scene.browser.open(&here.authorize_path(&[])).await.form();
    let fields = ["form_token", "request"].map(|name| (name, form.value(name).unwrap()));
    let back = scene
        .browser
        .client()
        .post(&format!("{}/oauth/authorize", replica.url()))
        .form(&fields)
        .await;
    let first = here.redeem(&parameter(&back.location().unwrap(), "code"), &[]).await.json();
    let second = there.refresh(&first, &[]).await.success().json();
    assert!(scene.takes(&second).await);

    let twin = here.refresh(&first, &[]).await.success().json();
    assert_eq!(twin["refresh_token"], second["refresh_token"]);
    here.refresh(&second, &[]).await.success();

    assert_eq!(refusal(&there.refresh(&first, &[]).await), "400 invalid_grant");
    eventually(async || !scene.takes(&second).await).await;
}
