//! Company sign-in against Gitea and `oidc-provider`.

use std::process::Command;

use connectory_testbed::{Account, Gitea, Port, Process, installed};
use serde_json::json;

use crate::start;

/// `allow` is flags such as `--allow-domain example.test`.
pub(super) async fn sign_in_through_gitea(server: &Account, gitea: &Gitea, allow: &[&str]) {
    let client = gitea.add_oauth_client(&[&format!("{}/sso/callback", server.url())]).await;
    let set = server.command(["sso", "set", "--issuer", &gitea.url(), "--client-id", &client.id]);
    set.args(["--client-secret", &client.secret]).args(allow).json().await.unwrap();
}

/// One of the scripts beside this file.
pub(super) fn script(interpreter: &str, name: &str) -> Command {
    let mut command = Command::new(installed(interpreter));
    command.arg(format!("{}/tests/it/sign_in/{name}", env!("CARGO_MANIFEST_DIR")));
    command
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_gitea_organisation_gets_in_and_other_accounts_do_not() {
    let (server, gitea) = tokio::join!(start(), Gitea::start());
    gitea.alice.api.post("/orgs").json(&json!({"username": "platform"})).await.success();
    sign_in_through_gitea(&server, &gitea, &["--allow-group", "platform=approver"]).await;

    for (user, status) in [(&gitea.alice, 200), (&gitea.bob, 403)] {
        let browser = server.browser();
        let page = browser.allow_at_gitea(browser.open("/").await, user).await;
        assert!(page.status == status && page.url.as_str().starts_with(server.url()), "{page}");
    }
    let alice = server.cli(["user", "show", "alice@example.test"]).await.unwrap();
    assert_eq!(alice["roles"], json!({"default": "approver"}));
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn oidc_provider_tells_the_address_and_groups_only_when_asked() {
    let (server, port) = (start().await, Port::reserve());
    let mut command = script("CONNECTORY_TEST_NODE", "oidc-provider.mjs");
    let mut provider =
        Process::spawn(command.args([port.url(), format!("{}/sso/callback", server.url())]));
    provider.line_after("listening").await.unwrap();
    let set = server.command(["sso", "set", "--issuer", &port.url(), "--client-id", "connectory"]);
    let set = set.args(["--client-secret", "a secret: 100%", "--allow-domain", "acme.test"]);
    set.args(["--allow-group", "leads=manager"]).json().await.unwrap();

    for (login, status) in [("ann@acme.test", 200), ("bob@other.test", 403)] {
        let browser = server.browser();
        let form =
            browser.open("/").await.success().form().set("login", login).set("password", "any");
        let consent = browser.submit(form).await.success();
        let page = browser.submit(consent.form()).await;
        assert!(page.status == status && page.url.as_str().starts_with(server.url()), "{page}");
    }
    let ann = server.cli(["user", "show", "ann@acme.test"]).await.unwrap();
    assert_eq!(ann["roles"], json!({"default": "manager"}));
}
