use connectory_testbed::{Answer, Client, Gate, Recorder};
use serde_json::json;

async fn start() -> (Recorder, Client) {
    let recorder = Recorder::start().await;
    let client = Client::new(recorder.url());
    (recorder, client)
}

#[tokio::test]
async fn queued_answers_come_before_handlers_and_requests_are_kept_raw() {
    let (recorder, client) = start().await;
    recorder.on("POST /items/*", |request| Answer::json(&request.json()));
    recorder.queue("*", Answer::empty(503));
    let post = || client.post("/items/a%2Fb?q=x+y").json(&json!([1]));

    assert_eq!(post().await.status, 503);
    assert_eq!(client.get("/items/1").await.json(), json!({}));
    assert_eq!(post().await.json(), json!([1]));
    assert_eq!(recorder.requests("POST *").len(), 2);
    assert_eq!(recorder.last().target, "/items/a%2Fb?q=x+y");
    assert_eq!(recorder.last().query("q").unwrap(), "x y");
}

#[tokio::test]
async fn a_held_answer_waits_for_its_gate() {
    let (recorder, client) = start().await;
    let gate = Gate::default();
    recorder.always("/slow", Answer::text("done").held_by(&gate));
    let slow = tokio::spawn(client.get("/slow").into_future());

    recorder.wait_for("/slow", 1).await;
    client.get("/quick").await.success();
    assert!(!slow.is_finished());
    gate.open();
    assert_eq!(slow.await.unwrap().body, "done");
}

#[tokio::test]
async fn faults_break_the_reply_after_the_request_is_recorded() {
    let (recorder, client) = start().await;
    recorder.always("/dropped", Answer::drop_connection());
    recorder.always("/cut", Answer::text("half").cut_short());
    recorder.always("/endless", Answer::text(&"x".repeat(1024)).endless());

    assert!(client.post("/dropped").json(&json!(1)).try_send().await.unwrap_err().is_request());
    assert_eq!(recorder.last().text(), "1");

    let streaming = reqwest::Client::builder().no_proxy().build().unwrap();
    let open = |path| streaming.get(format!("{}{path}", recorder.url())).send();
    assert!(open("/cut").await.unwrap().bytes().await.is_err());
    let (mut endless, mut read) = (open("/endless").await.unwrap(), 0);
    while read < 1 << 20 {
        read += endless.chunk().await.unwrap().unwrap().len();
    }
}
