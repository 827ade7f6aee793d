//! What ends by itself. Time is made to pass by moving the database's times back.

use connectory_testbed::eventually;

use super::Scene;
use super::app::refusal;

async fn on_postgres() -> Scene {
    Scene::on(crate::launch().postgres().start().await).await
}

async fn sql(scene: &Scene, script: &str) -> String {
    scene.server.database().unwrap().sql(script).await
}

async fn let_minutes_pass(scene: &Scene, minutes: u64) {
    let earlier =
        |table, column| format!("UPDATE {table} SET {column} = {column} - {};", minutes * 60_000);
    let script = [
        earlier("oauth_clients", "created_at"),
        earlier("token_families", "expires_at"),
        earlier("token_families", "grace_until"),
        earlier("access_tokens", "expires_at"),
    ];
    sql(scene, &script.concat()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn codes_and_tokens_last_as_long_as_the_docs_say() {
    let scene = on_postgres().await;
    let app = scene.app().await;
    let (code, tokens) = (app.code(&scene.browser).await, app.tokens(&scene.browser).await);

    let_minutes_pass(&scene, 5).await;
    assert_eq!(refusal(&app.redeem(&code, &[]).await), "400 invalid_grant");

    let_minutes_pass(&scene, 55).await;
    assert!(!scene.takes(&tokens).await);
    let tokens = app.refresh(&tokens, &[]).await.success().json();

    let_minutes_pass(&scene, 30 * 24 * 60).await;
    assert_eq!(refusal(&app.refresh(&tokens, &[]).await), "400 invalid_grant");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn after_a_minute_the_previous_refresh_token_ends_its_family() {
    let scene = on_postgres().await;
    let app = scene.app().await;
    let first = app.tokens(&scene.browser).await;
    let second = app.refresh(&first, &[]).await.success().json();

    let_minutes_pass(&scene, 1).await;

    assert_eq!(refusal(&app.refresh(&first, &[]).await), "400 invalid_grant");
    assert!(!scene.takes(&second).await);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn unused_registrations_are_capped_and_expire_while_used_ones_stay() {
    let mut scene = on_postgres().await;
    let used = scene.app().await;
    let tokens = used.tokens(&scene.browser).await;
    let flood = "INSERT INTO oauth_clients (id, name, redirect_uris, standing, created_at)
                 SELECT n::text, 'n', '[]', 'unused', n FROM generate_series(1, 5000) n";
    sql(&scene, flood).await;
    let unused = "SELECT count(*) FROM oauth_clients WHERE standing = 'unused'";

    let newest = scene.app().await;
    assert_eq!(sql(&scene, unused).await, "5000");
    scene.browser.open(&newest.authorize_path(&[])).await.success();

    let_minutes_pass(&scene, 24 * 60).await;
    scene.server.restart().await;
    eventually(async || sql(&scene, unused).await == "0").await;
    used.refresh(&tokens, &[]).await.success();
}
