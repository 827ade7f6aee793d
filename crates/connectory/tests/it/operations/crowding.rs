//! One client, however greedy or slow, leaves room for the rest.

use connectory_testbed::{Agent, Answer, Connectory, Gate, Launch, eventually};
use futures_util::future::join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::service::{Service, add_consenting};
use super::{API, launch, note, whoami};

const MIB: usize = 1 << 20;

struct Crowd {
    server: Connectory,
    service: Service,
    alices_key: String,
    alice: Agent,
    bob: Agent,
}

impl Crowd {
    async fn gather(launch: Launch) -> Self {
        let server = launch.start().await;
        let (service, alice) = Service::with_alice(&server).await;
        let bob = add_consenting(&server, "bob").await.agent(API);
        Self { server, service, alice: alice.agent(API), alices_key: alice.agent_key, bob }
    }

    async fn send(&self, bytes: &str) -> BufReader<TcpStream> {
        let mut stream = TcpStream::connect(&self.server.url()["http://".len()..]).await.unwrap();
        stream.write_all(bytes.as_bytes()).await.unwrap();
        BufReader::new(stream)
    }

    fn alices_head(&self, length: usize, more: &str) -> String {
        format!(
            "POST {API} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n{more}\
             Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n",
            self.alices_key
        )
    }

    async fn until_nothing_is_in_flight(&self) {
        let metrics = async || self.server.rest().get("/metrics").await.body;
        eventually(async || metrics().await.contains("connectory_bytes_in_flight 0\n")).await;
    }
}

/// Empty if the server has hung up.
async fn status_line(stream: &mut BufReader<TcpStream>) -> String {
    let mut line = String::new();
    stream.read_line(&mut line).await.ok();
    line
}

fn with_few_files() -> Launch {
    launch().under(["prlimit", "--nofile=308:308"])
}

#[tokio::test]
async fn stalled_uploads_use_up_only_their_own_keys_share() {
    let crowd = Crowd::gather(launch()).await;
    let mut stalled = Vec::new();
    for _ in 0..11 {
        let mut upload = crowd.send(&crowd.alices_head(15 * MIB, "Expect: 100-continue\r\n")).await;
        assert!(status_line(&mut upload).await.contains("100"));
        stalled.push(upload);
    }

    // A client that sends its whole body before it reads still hears why it was refused.
    let mut refused = crowd.send(&(crowd.alices_head(15 * MIB, "") + &" ".repeat(15 * MIB))).await;
    assert!(status_line(&mut refused).await.contains("429"));
    assert_eq!(crowd.bob.call("write", note(&"b".repeat(MIB))).await.json()["user"], "bob");

    drop(stalled);
    crowd.until_nothing_is_in_flight().await;
    let largest = note(&"a".repeat(16 * MIB - 1024));
    assert_eq!(crowd.alice.call("write", largest).await.json()["user"], "alice");
}

#[tokio::test]
async fn large_replies_count_against_the_key_that_asked() {
    let crowd = Crowd::gather(launch()).await;
    crowd.service.recorder.on("/api/me", |_| Answer::text(&"a".repeat(MIB - 1)).stalled());
    let mut reads = FuturesUnordered::from_iter((0..70).map(|_| crowd.alice.call("me", json!({}))));

    let refused = reads.next().await.unwrap();

    assert_eq!((refused.error_code(), &refused.error()["retry_after"]), ("throttled", &json!(1)));
    assert_eq!(crowd.bob.call("write", note("b")).await.json()["user"], "bob");
    drop(reads);
    crowd.until_nothing_is_in_flight().await;
}

#[tokio::test]
async fn the_results_of_a_batch_count_while_they_wait_for_the_rest() {
    let (crowd, gate) = (Crowd::gather(launch()).await, Gate::default());
    crowd.service.recorder.on("/api/me", |_| Answer::text(&"a".repeat(10_000)));
    crowd.service.recorder.always("/api/write", Answer::empty(204).held_by(&gate));
    let call = |(id, name)| {
        let arguments = if name == "me" { json!({}) } else { note("a") };
        let params = json!({"name": name, "arguments": arguments});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
    };
    let batch = json!(Vec::from_iter((0..).zip(["me"; 90].into_iter().chain(["write"])).map(call)));

    let meanwhile = async {
        crowd.service.recorder.wait_for("/api/write", 1).await;
        let metrics = crowd.server.rest().get("/metrics").await.body;
        gate.open();
        let held = metrics.lines().find_map(|it| it.strip_prefix("connectory_bytes_in_flight "));
        held.unwrap().parse::<usize>().unwrap()
    };
    let (answers, held) = tokio::join!(crowd.alice.post(&batch), meanwhile);

    assert_eq!(answers.json().as_array().unwrap().len(), 91);
    assert!(held > 900_000, "{held}");
    crowd.until_nothing_is_in_flight().await;
}

#[tokio::test]
async fn a_document_or_a_form_that_would_parse_to_a_huge_tree_is_refused() {
    let server = launch().start().await;
    let person = server.add_user_with_role("manager", "manager").await;
    let (rest, browser) = (person.account().await.rest(), person.browser().await);
    let dense = format!("{{\"label\":[{}1]}}", "1,".repeat(700_000));
    let level = |n| format!("a{}: &a{0} [{}]\n", n + 1, vec![format!("*a{n}"); 9].join(", "));
    let aliased = "a0: &a0 [x]\n".to_owned() + &String::from_iter((0..5).map(level));

    for path in ["/api/v1/keys", "/api/v1/configuration"] {
        let refusal = rest.post(path).body("application/json", &*dense).await;
        assert!(refusal.status == 413 && refusal.body.contains("700000"), "{}", refusal.body);
        assert!(
            rest.post(path)
                .body("application/yaml", &*aliased)
                .await
                .body
                .contains("may repeat 100000\"")
        );
    }
    let form = browser.open("/account").await.press("Create a key").set("label", &dense);
    assert_eq!(browser.submit(form).await.status, 413);
}

#[tokio::test]
async fn a_head_has_a_limit() {
    let crowd = Crowd::gather(launch()).await;
    let head = |size| format!("GET /healthz HTTP/1.1\r\nCookie: {}", "a".repeat(size));
    assert!(status_line(&mut crowd.send(&(head(16_000) + "\r\n\r\n")).await).await.contains("200"));
    assert!(status_line(&mut crowd.send(&head(17_000)).await).await.contains("431"));
}

#[tokio::test]
async fn only_the_newest_thousand_stalled_heads_are_kept() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let crowd = Crowd::gather(launch()).await;
    let mut stalled = Vec::new();
    for _ in 0..1100 {
        stalled.push(crowd.send("GET /healthz HTTP/1.1\r\n").await);
    }

    assert_eq!(status_line(&mut stalled[0]).await, "");
    stalled[1099].write_all(b"\r\n").await.unwrap();
    assert!(status_line(&mut stalled[1099]).await.contains("200"));
}

#[tokio::test]
#[ignore = "needs prlimit"]
async fn stalled_heads_make_way_before_the_files_run_out() {
    let crowd = Crowd::gather(with_few_files()).await;
    let mut stalled = join_all((0..330).map(|_| crowd.send("POST / HTTP/1.1\r\n"))).await;

    let mut newcomer = crowd.send("GET /healthz HTTP/1.1\r\n\r\n").await;

    assert!(status_line(&mut newcomer).await.contains("200"));
    assert_eq!(status_line(&mut stalled[0]).await, "");
    assert!(!crowd.server.logs().contains("could not be accepted"));
}

#[tokio::test]
#[ignore = "needs prlimit"]
async fn one_keys_abandoned_writes_on_a_hung_upstream_leave_places_for_others() {
    let crowd = Crowd::gather(with_few_files()).await;
    let (recorder, gate) = (&crowd.service.recorder, Gate::default());
    recorder.always("/api/write", Answer::json(&json!({})).held_by(&gate));

    let mut abandoned = 0;
    let refused = loop {
        tokio::select! {
            refused = crowd.alice.call("write", note("a")) => break refused,
            _ = recorder.wait_for("/api/write", abandoned + 1) => abandoned += 1,
        }
    };

    // Two thirds of the 60 calls that 308 files allow, less the room for their arguments.
    assert_eq!((refused.error_code(), abandoned), ("throttled", 39));
    assert_eq!(whoami(&crowd.bob).await, "bob");
    gate.open();
    crowd.until_nothing_is_in_flight().await;
}

#[tokio::test]
async fn refusals_are_counted_whatever_names_they_come_with() {
    let crowd = Crowd::gather(launch().args(["--calls-per-second", "1"])).await;
    let call = |n| json!({"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": {"name": format!("tool{n}")}});
    let batch = json!(Vec::from_iter((0..100).map(call))).to_string();
    let mut flood = crowd.send(&(crowd.alices_head(batch.len(), "") + &batch)).await;
    assert!(status_line(&mut flood).await.contains("200"));

    let audit = async |outcome| crowd.server.cli(["audit", "list", "--outcome", outcome]).await;
    let (counted, admitted) =
        (audit("throttled").await.unwrap(), audit("not_found").await.unwrap());
    let admitted = admitted.as_array().unwrap().len();
    assert_eq!(counted.as_array().unwrap().len(), 1);
    assert_eq!(
        (&counted[0]["user"], &counted[0]["detail"]["count"]),
        (&json!("alice"), &json!(100 - admitted))
    );
}

#[tokio::test]
#[ignore = "needs mkfifo"]
async fn a_log_that_nobody_reads_loses_lines_and_no_call() {
    let directory = tempfile::tempdir().unwrap();
    let pipe = directory.path().join("log");
    let unread = "mkfifo \"$0\" && exec \"$@\" 2<>\"$0\"";
    let crowd = Crowd::gather(launch().under(["sh", "-c", unread, pipe.to_str().unwrap()])).await;

    let refusals = format!("POST {API} HTTP/1.1\r\n\r\n").repeat(100);
    let mut stream = crowd.send("").await;
    for _ in 0..50 {
        stream.write_all(refusals.as_bytes()).await.unwrap();
        for _ in 0..100 {
            while !status_line(&mut stream).await.contains("401 Unauthorized") {}
        }
    }

    assert_eq!(whoami(&crowd.bob).await, "bob");
    let metrics = crowd.server.rest().get("/metrics").await.body;
    let dropped =
        metrics.lines().find_map(|it| it.strip_prefix("connectory_log_lines_dropped_total "));
    assert!(dropped.unwrap().parse::<u32>().unwrap() > 0);
}
