//! The example app, in a real browser against a real Gitea.

use connectory_testbed::{Gitea, GiteaUser, Invocation, Port, Process, installed};
use serde_json::json;

use super::Backend;
use crate::start;

#[tokio::test]
#[ignore = "needs Chromium, Node and Python packages, and Gitea"]
async fn two_customers_consent_approve_and_write_as_themselves() {
    let (server, gitea, port) = (start().await, Gitea::start().await, Port::reserve());
    let auth = gitea.oauth(&server.callback_url(), &["write:issue", "read:repository"]).await;
    let actions = ["issueCreateIssue"];
    let document = json!({"connector": "gitea", "base_url": gitea.api_url(), "auth": auth, "actions": actions});
    server.create_connection("git", document).await;
    let return_url = format!("{}/connected", port.url());
    let backend = Backend::create(&server, &["desk", "--return-url", &return_url]).await;

    let root = env!("CARGO_MANIFEST_DIR");
    let desk = Invocation::new(installed("CONNECTORY_TEST_PYTHON"))
        .args([format!("{root}/../../examples/support-desk/desk.py"), port.number().to_string()])
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("CONNECTORY_URL", server.url())
        .env("CONNECTORY_APP_KEY", &backend.key);
    let mut desk = Process::spawn(&mut desk.into_command());
    desk.line_after("Uvicorn running on").await.unwrap();

    let customers = [&gitea.alice, &gitea.bob];
    let described = |it: &GiteaUser| json!({"user": it.name, "password": it.password, "repository": it.repository});
    let admin = server.person("admin").await.sign_in_link().await;
    let given = json!({"link": admin, "desk": port.url(), "customers": customers.map(described)});
    let node = Invocation::new(installed("CONNECTORY_TEST_NODE"));
    let ran =
        node.args([format!("{root}/tests/portal/support-desk.mjs"), given.to_string()]).run().await;
    assert!(ran.status.success(), "{}\n{}", ran.stderr, desk.log());

    for GiteaUser { name, repository, api, .. } in customers {
        let issues = api.get(&format!("/repos/{name}/{repository}/issues")).await.json();
        assert_eq!(
            (issues.as_array().unwrap().len(), &issues[0]["user"]["login"]),
            (1, &json!(name))
        );
    }
}
