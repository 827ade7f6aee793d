//! The main job, from a definition to an approved write under each user's own name.

use std::time::Duration;

use connectory_testbed::{Agent, Connectory, Gitea, GiteaUser, Person};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::start;

#[tokio::test]
async fn a_write_waits_for_consent_and_approval() {
    let server = start().await;
    let sample = server.add_sample().await;
    let notes = server.connect_sample_by_oauth("notes", &sample).await;
    let alice = server.add_user("alice").await;
    let agent = alice.agent(&notes.url);
    let create = || agent.call("createNote", json!({"body": {"title": "Plan"}}));

    alice.consent_at_sample(create().await.url()).await;
    assert_eq!(create().await.error_code(), "approval_required");
    server.approve_pending().await;
    sample.expire_access_tokens();

    assert_eq!(create().await.json()["owner"], "alice");
    assert_eq!(server.leaks(sample.secrets()).await, [""; 0]);
}

fn repository(user: &GiteaUser) -> Value {
    json!({"owner": user.name, "repo": user.repository})
}

async fn consenting(server: &Connectory, url: &str, user: &GiteaUser) -> (Person, Agent) {
    let person = server.add_user(&user.name).await;
    let agent = person.agent(url);
    assert_eq!(agent.tool_names().await, ["userGetCurrent", "repoGet", "issueCreateIssue"]);
    let asked = agent.call("repoGet", repository(user)).await;
    assert_eq!(asked.error_code(), "consent_required");
    person.browser().await.consent_at_gitea(asked.url(), user).await.success();
    (person, agent)
}

async fn logins(agent: &Agent, calls: usize) -> Vec<Value> {
    let results = join_all((0..calls).map(|_| agent.call("userGetCurrent", json!({})))).await;
    results.iter().map(|result| result.json()["login"].take()).collect()
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn two_users_act_as_themselves_at_a_real_gitea() {
    let (mut server, mut gitea) = tokio::join!(start(), Gitea::start());
    gitea.set_token_lifetime(Duration::from_secs(5)).await;
    let added = server.cli(["catalog", "add", &gitea.definition_url(), "--name", "gitea"]).await;
    added.unwrap();
    assert_eq!(server.cli(["catalog", "show", "gitea"]).await.unwrap()["action_count"], 467);
    let scopes = ["read:user", "read:repository", "write:issue"];
    let auth = gitea.oauth(&server.callback_url(), &scopes).await;
    let document = json!({
        "connector": "gitea",
        "base_url": gitea.api_url(),
        "auth": auth,
        "actions": ["userGetCurrent", "repoGet", "issueCreateIssue"],
    });
    let git = server.create_connection("git", document).await;
    let (alice, alices) = consenting(&server, &git.url, &gitea.alice).await;
    let (bob, bobs) = consenting(&server, &git.url, &gitea.bob).await;

    let read = alices.call("repoGet", repository(&gitea.alice)).await.json();
    assert_eq!((&read["private"], &read["owner"]["login"]), (&json!(true), &json!("alice")));
    assert_eq!(bobs.call("repoGet", repository(&gitea.alice)).await.error_code(), "not_found");

    let mut issue = repository(&gitea.alice);
    issue["body"] = json!({"title": "Plan"});
    let create = || alices.call("issueCreateIssue", issue.clone());
    let issues = format!("/repos/alice/{}/issues", gitea.alice.repository);
    assert_eq!(create().await.error_code(), "approval_required");
    assert_eq!(gitea.alice.api.get(&issues).await.json(), json!([]));
    server.approve_pending().await;
    assert_eq!(create().await.json()["title"], "Plan");
    assert_eq!(gitea.alice.api.get(&issues).await.json()[0]["user"]["login"], "alice");

    gitea.set_token_lifetime(Duration::from_hours(1)).await;
    gitea.outlive_access_tokens().await;
    let earlier = gitea.refresh_requests();
    assert_eq!(logins(&alices, 20).await, ["alice"; 20]);
    assert_eq!(gitea.refresh_requests(), earlier + 1);
    server.kill().await;
    server.restart().await;
    assert_eq!(logins(&bobs, 20).await, ["bob"; 20]);
    assert_eq!(logins(&alices, 1).await, ["alice"]);
    assert_eq!(gitea.refresh_requests(), earlier + 2);

    let mut secrets = gitea.issued_tokens();
    secrets.extend([alice.agent_key, bob.agent_key]);
    secrets.extend(auth["client_secret"].as_str().map(str::to_owned));
    assert_eq!(server.leaks(secrets).await, [""; 0]);
}
