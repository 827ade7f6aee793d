use std::process::Command;

use connectory_testbed::{Invocation, Process};
use serde_json::json;

#[tokio::test]
async fn waiting_for_a_line_ends_with_the_line_or_with_the_process() {
    let script = "echo ready at 7 >&2; exec tail -f /dev/null";
    let mut process = Process::spawn(Command::new("sh").args(["-c", script]));
    assert_eq!(process.line_after("ready at ").await.unwrap(), "7");
    process.terminate();
    assert_eq!(process.line_after("never").await.unwrap_err(), "ready at 7\n");
}

#[tokio::test]
async fn a_command_gives_its_json_or_its_message() {
    let shell = |script| Invocation::new("sh").args(["-c", script]);
    assert_eq!(shell("cat").stdin("[1]").json().await, Ok(json!([1])));
    assert_eq!(shell("echo no >&2; false").json().await, Err("no".to_owned()));
}
