//! A server that cannot start, a CLI that finds none, and requests past the limits.

use std::net::TcpListener;

use connectory_testbed::{Invocation, Output, Port};
use serde_json::json;
use tempfile::TempDir;

use crate::connections::assert_refused;
use crate::{BINARY, start};

#[track_caller]
fn assert_one_sentence(output: &Output, phrases: &[&str]) {
    assert_eq!((output.status.code(), output.stderr.lines().count()), (Some(1), 1), "{output:?}");
    assert_refused(Err::<(), _>(output.stderr.clone()), phrases);
}

#[tokio::test]
async fn a_wrong_master_key_is_refused_and_the_right_one_still_works() {
    let mut server = start().await;
    server.connect_sample_by_key("notes", &server.add_sample().await).await;
    let wrong = server.file("wrong.key", "0123456789abcdef".repeat(4));
    let refused = server.restart_with(|launch| launch.master_key_file(wrong)).await;
    assert_refused(refused, &["is not the one that sealed this store", "--master-key-file"]);

    server.restart().await;
    assert_eq!(server.cli(["connection", "show", "notes"]).await.unwrap()["status"], "Connected");
}

#[tokio::test]
async fn the_first_start_names_the_master_key_that_it_uses() {
    let directory = TempDir::new().unwrap();
    let file = directory.path().join("elsewhere.key");
    let server = crate::launch().master_key_file(&file).start().await;
    // The server has printed its welcome by the time that it answers.
    server.cli(["user", "list"]).await.unwrap();
    let line = format!("Its master key is {}", file.display());
    connectory_testbed::eventually(async || server.logs().contains(&line)).await;
}

#[tokio::test]
async fn a_busy_port_and_an_unwritable_directory_say_what_to_do() {
    let directory = TempDir::new().unwrap();
    let serve = |address: String, data: &str| {
        let serve = Invocation::new(BINARY).args(["serve", "--listen", &address]);
        serve.env("CONNECTORY_DATA_DIR", directory.path().join(data)).run()
    };
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = busy.local_addr().unwrap().to_string();
    assert_one_sentence(&serve(address.clone(), "data").await, &[&address, "--listen"]);

    // Not even root can make a directory under a file.
    std::fs::write(directory.path().join("file"), "").unwrap();
    let refused = serve("127.0.0.1:0".into(), "file/data").await;
    assert_one_sentence(&refused, &["Cannot write to the data directory", "--data-dir"]);
}

#[tokio::test]
async fn the_cli_finds_a_server_by_its_data_directory_or_says_how_to_start_one() {
    let (mut server, empty) = (start().await, TempDir::new().unwrap());
    let list = || Invocation::new(BINARY).args(["catalog", "list"]);
    let nowhere = list().env("CONNECTORY_DATA_DIR", empty.path()).run().await;
    assert_one_sentence(&nowhere, &["connectory serve"]);

    let data = server.data_dir().to_owned();
    let local = || list().env("CONNECTORY_DATA_DIR", &data);
    assert!(local().run().await.success().contains("github"));
    let elsewhere = local().env("CONNECTORY_URL", Port::reserve().url()).run().await;
    assert_one_sentence(&elsewhere, &["CONNECTORY_TOKEN"]);
    std::fs::write(data.join("admin.key"), "cty_api_of_another_database").unwrap();
    assert_one_sentence(&local().run().await, &["admin.key", "delete that file and restart"]);
    server.stop().await;
    assert_one_sentence(&local().run().await, &[server.url(), "connectory serve"]);
}

#[tokio::test]
async fn a_wrong_method_is_refused_in_json() {
    let reply = start().await.rest().delete("/api/v1/projects").await;
    assert_eq!(reply.json()["error"]["code"], "method_not_allowed");
    assert!(reply.status == 405 && reply.header("allow").unwrap().contains("GET"), "{reply}");
}

#[tokio::test]
async fn oversized_and_over_nested_requests_are_refused_at_a_stated_limit() {
    let server = start().await;
    let notes = server.connect_sample_by_key("notes", &server.add_sample().await).await;
    let agent = server.person("admin").await.agent(&notes.url);
    let rest = || server.rest().post("/api/v1/projects/default/connections");

    for request in [rest(), agent.post("")] {
        // Announced and never sent, so that the refusal cannot race with the upload.
        let reply = request.body("application/json", "").header("content-length", "20000000").await;
        assert!(reply.status == 413 && reply.body.contains("16 MiB"), "{reply}");
    }

    let nested = "[".repeat(50_000) + &"]".repeat(50_000);
    let reply = rest().body("application/json", nested).await;
    assert!(reply.status == 400 && reply.body.contains("limit of 100 levels"), "{reply}");
    let deep = (0..80).fold(json!(1), |inner, _| json!([inner]));
    let refused = agent.call("listNotes", json!({"q": deep})).await;
    assert_eq!(refused.error_code(), "invalid_arguments");
    assert!(refused.text().contains("64"), "{refused:?}");
}
