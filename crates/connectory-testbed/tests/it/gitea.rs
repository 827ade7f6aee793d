use std::time::Duration;

use connectory_testbed::{Browser, Gitea};

use crate::oauth::{App, CALLBACK, CALLBACK_PATH, VERIFIER, holder};

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_user_consents_and_the_token_expires_and_is_refreshed() {
    let mut gitea = Gitea::start().await;
    let private = format!("/repos/alice/{}/raw/README.md", gitea.alice.repository);
    assert_eq!(gitea.alice.api.get(&private).await.status, 200);
    assert_eq!(gitea.bob.api.get(&private).await.status, 404);

    gitea.set_token_lifetime(Duration::from_secs(1)).await;
    let client = gitea.add_oauth_client(&[CALLBACK]).await;
    let app = App {
        id: client.id,
        secret: client.secret,
        authorize_url: gitea.authorize_url(),
        token_url: gitea.token_url(),
    };
    let browser = Browser::new(&gitea.url()).stopping_before(CALLBACK_PATH);
    browser.allow_at_gitea(browser.open(&app.link(CALLBACK)).await, &gitea.bob).await;
    // The second time, Gitea asks nothing.
    let redirect =
        browser.allow_at_gitea(browser.open(&app.link(CALLBACK)).await, &gitea.bob).await;
    let first = app.exchange(&redirect, VERIFIER).await.success();

    gitea.set_token_lifetime(Duration::from_hours(1)).await;
    gitea.outlive_access_tokens().await;
    let second = app.refresh(&first).await.success();
    assert_eq!(holder(&gitea.api_url(), &second).get("/user").await.json()["login"], "bob");
    assert_eq!(app.refresh(&first).await.json()["error"], "unauthorized_client");
    assert_eq!((gitea.refresh_requests(), gitea.issued_tokens().len()), (2, 4));
}
