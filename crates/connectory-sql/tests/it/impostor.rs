//! Servers that are not what they claim to be.

use connectory_testbed::{Engine, Shop};
use rustls::RootCertStore;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::connection::Connection;

/// Says `script` to one client, and gives the client's error and all that it sent.
async fn play(engine: Engine, options: &str, script: &[u8]) -> (String, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("{}://{}/shop{options}", engine.connector(), listener.local_addr().unwrap());
    let server = async {
        let (mut client, _) = listener.accept().await.unwrap();
        drop(listener);
        client.write_all(script).await.unwrap();
        let mut heard = Vec::new();
        client.read_to_end(&mut heard).await.ok();
        String::from_utf8_lossy(&heard).into_owned()
    };
    let db = Connection::at(engine, &url, "analyst", RootCertStore::empty());
    let (outcome, heard) = tokio::join!(db.query("select 1"), server);
    (outcome.unwrap_err().message, heard)
}

fn packets(payloads: &[&[u8]]) -> Vec<u8> {
    let framed = |payload: &&[u8]| [&(payload.len() as u32).to_le_bytes()[..], payload].concat();
    payloads.iter().flat_map(framed).collect()
}

/// Offers everything but TLS.
const GREETING: &[u8] = b"\x0a9.0.0\0\x01\0\0\0abcdefgh\0\xff\xf7\x2d\x02\0\xff\0\x15\0\0\0\0\0\0\0\0\0\0ijklmnopqrst\0mysql_native_password\0";
const OK: &[u8] = b"\0\0\0\x02\0\0\0";

#[tokio::test]
async fn no_login_goes_to_a_server_that_declines_tls() {
    for (engine, script) in
        [(Engine::Postgres, b"N".to_vec()), (Engine::Mysql, packets(&[GREETING]))]
    {
        let (error, heard) = play(engine, "", &script).await;
        assert!(error.contains("does not offer TLS") && !heard.contains("analyst"), "{error}");
    }
}

#[tokio::test]
async fn what_comes_before_tls_is_not_taken_for_part_of_it() {
    let (error, heard) = play(Engine::Postgres, "?sslmode=require", b"SR\0\0\0\x08\0\0\0\0").await;
    assert!(error.contains("not understood") && heard.len() < 12, "{error}");
}

#[tokio::test]
async fn a_mysql_server_gets_no_file_and_no_clear_password() {
    let prepared = b"\0\x01\0\0\0\0\0\0\0\0\0\0";
    let script = packets(&[GREETING, OK, OK, OK, prepared, b"\xfbCargo.toml"]);
    let (error, heard) = play(Engine::Mysql, "?sslmode=disable", &script).await;
    assert!(heard.contains("SHOW GRANTS") && !heard.contains("[package]"), "{error}");

    let script = packets(&[GREETING, b"\xfemysql_clear_password\0"]);
    let (error, heard) = play(Engine::Mysql, "?sslmode=disable", &script).await;
    assert!(error.contains("clear text") && !heard.contains(Shop::PASSWORD), "{error}");
}

#[tokio::test]
async fn a_message_that_claims_gigabytes_is_refused_unread() {
    let (error, _) = play(Engine::Postgres, "?sslmode=disable", b"R\x7f\xff\xff\xff").await;
    assert!(error.contains("has over"), "{error}");
}
