//! The official clients, each through its own OAuth code, from a bare URL to a write on Gitea.

use std::process::Command;

use connectory_testbed::{Answer, Connectory, Gate, Gitea, GiteaUser, Process, Recorder};
use serde_json::{Value, json};

use super::Scene;
use super::real_providers::{script, sign_in_through_gitea};
use crate::start;

/// How the client negotiates, what it declares, and the form in which links must then reach it.
const RUNS: [(&str, &str, &str); 3] =
    [("auto", "none", "told"), ("auto", "url", "elicited"), ("legacy", "url", "told")];

#[tokio::test]
#[ignore = "needs Gitea, Node.js and Python"]
async fn both_official_clients_go_from_a_bare_url_to_an_approved_write() {
    let (server, gitea) = tokio::join!(start(), Gitea::start());
    sign_in_through_gitea(&server, &gitea, &["--allow-domain", "example.test"]).await;
    let document = json!({
        "connector": "gitea",
        "base_url": gitea.api_url(),
        "auth": gitea.oauth(&server.callback_url(), &["write:issue", "read:user"]).await,
        "actions": ["issueCreateIssue"],
    });
    for (negotiation, elicitation, form) in RUNS {
        let git =
            server.create_connection(&format!("{negotiation}-{form}"), document.clone()).await;
        for (mut client, user) in [
            (script("CONNECTORY_TEST_NODE", "sdk-client.mjs"), &gitea.alice),
            (script("CONNECTORY_TEST_PYTHON", "sdk_client.py"), &gitea.bob),
        ] {
            client.args([&git.url, negotiation, elicitation]);
            let issue = play_the_person(&server, user, client, form).await;
            assert_eq!([&issue["user"]["login"], &issue["title"]], [&user.name, form]);
        }
    }
    for user in [&gitea.alice, &gitea.bob] {
        let issues =
            user.api.get(&format!("/repos/{}/{}/issues", user.name, user.repository)).await;
        assert_eq!(issues.json().as_array().unwrap().len(), RUNS.len());
    }
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn typescript_clients_stay_signed_in_when_parallel_calls_meet_an_ended_token() {
    let scene = Scene::start().await;
    let app = scene.app().await;
    for edition in ["client", "sdk"] {
        let tokens = app.tokens(&scene.browser).await.to_string();
        let mut client = script("CONNECTORY_TEST_NODE", "parallel-refresh.mjs");
        let mut client = Process::spawn(client.args([edition, &scene.one, &app.id, &tokens]));
        assert_eq!(client.line_after("Answered: ").await.unwrap(), "6", "{edition}");
    }
}

/// Opens each page that the client prints, and gives the issue that it ends with.
async fn play_the_person(
    server: &Connectory,
    user: &GiteaUser,
    mut client: Command,
    form: &str,
) -> Value {
    let (person, consented, approved) = (Recorder::start().await, Gate::default(), Gate::default());
    person.always("/2", Answer::empty(200).held_by(&consented));
    person.always("/3", Answer::empty(200).held_by(&approved));
    let arguments = json!({"owner": user.name, "repo": user.repository, "body": {"title": form}});
    let mut client = Process::spawn(client.arg(arguments.to_string()).arg(person.url()));
    let mut step = async |number: u8, kind: &str| {
        let line = client.line_after(&format!("step {number}: ")).await.unwrap();
        line.strip_prefix(&format!("{kind} "))
            .unwrap_or_else(|| panic!("not {kind}: {line}"))
            .to_owned()
    };
    let browser = server.browser();

    let sign_in = browser.open(&step(1, "authorize").await).await;
    let question = browser.allow_at_gitea(sign_in, user).await.success();
    browser.submit(question.form()).await.success();

    browser.consent_at_gitea(&step(2, form).await, user).await.success();
    consented.open();

    browser.open(&step(3, form).await).await.success();
    assert_eq!(server.approve_pending().await["user"], format!("{}@example.test", user.name));
    approved.open();

    serde_json::from_str(&step(4, "created").await).unwrap()
}
