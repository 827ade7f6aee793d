//! The tutorial, from the page itself. Only what it installs and what it does in Gitea's settings
//! is done here in another way.

use std::os::unix::fs::symlink;

use connectory_testbed::{Gitea, Invocation, Port, Process, installed};
use serde_json::json;

use super::reader::{Reader, assert_printed, commands};
use super::section;

const PAGE: &str = include_str!("../../../../../docs/tutorial.md");
const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

#[tokio::test]
#[ignore = "needs Chromium, Node packages and Gitea"]
async fn the_tutorial_leads_to_a_governed_agent_at_gitea() {
    let (gitea, port, node) =
        (Gitea::start().await, Port::reserve(), installed("CONNECTORY_TEST_NODE"));
    let alice = &gitea.alice;
    alice.api.post("/user/repos").json(&json!({"name": "site", "private": true})).await.success();
    let client = gitea.add_oauth_client(&[&format!("{}/oauth/callback", port.url())]).await;
    let data = tempfile::tempdir().unwrap();
    let reader = Reader::new()
        .with_program(&node)
        .with("CONNECTORY_LISTEN", port.address().to_string())
        .with("CONNECTORY_DATA_DIR", data.path())
        .with("GITEA_URL", gitea.url())
        .with("GITEA_USER", &alice.name)
        .with("GITEA_CLIENT_ID", client.id)
        .with("GITEA_CLIENT_SECRET", client.secret);
    symlink(format!("{TESTS}/node_modules"), reader.folder().join("node_modules")).unwrap();
    let page = PAGE.replace("http://127.0.0.1:7420", &port.url());
    let step = |number: u8| section(&page, &format!("{number}. "));
    let link = |printed: &str, path: &str| {
        let start = format!("{}/{path}/", port.url());
        let word = printed.split_whitespace().find(|word| word.starts_with(&start)).unwrap();
        word.trim_end_matches(['.', ',']).to_owned()
    };
    let in_browser = async |task: &str, sign_in: &str, url: &str| {
        let given = json!({
            "task": task, "link": link(sign_in, "sign-in"), "url": url,
            "user": alice.name, "password": alice.password,
        });
        let script = format!("{TESTS}/portal/tutorial.mjs");
        let browser = Invocation::new(&node).args([script, given.to_string()]);
        browser.run().await.success();
    };

    let serve = reader.shell(&format!("exec {}", commands(step(1))));
    let mut server = Process::spawn(&mut serve.into_command());
    server.line_after("Sign in as admin").await.unwrap();
    assert_printed(step(1), &server.log());

    reader.follow(step(3)).await;
    reader.follow(step(4)).await;

    let printed = reader.follow(step(5)).await;
    in_browser("consent", &printed, &link(&printed, "consent")).await;

    let printed = reader.follow(step(6)).await;
    let sign_in = reader.shell("connectory user sign-in-link alice").run().await.success();
    in_browser("approval", &sign_in, &link(&printed, "approvals")).await;

    for number in 7..=9 {
        reader.follow(step(number)).await;
    }
    in_browser("activity", &server.log(), &port.url()).await;

    let issues = alice.api.get("/repos/alice/site/issues").await.json();
    assert_eq!(issues.as_array().unwrap().len(), 1);
    assert_eq!((&issues[0]["user"]["login"], &issues[0]["comments"]), (&json!("alice"), &json!(1)));
}
