use std::sync::Arc;
use std::time::Duration;

use connectory_testbed::{Engine, Shop, SqlServer, eventually};
use connectory_toolkit::ErrorCode;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::connection::Connection;

async fn until_running(shop: &Shop, text: &str, count: usize) {
    eventually(async || shop.sessions_running(text).await == count).await;
}

pub(crate) async fn nothing_that_a_call_sets_reaches_the_next(shop: &Shop, engine: Engine) {
    let name = &shop.name;
    shop.sql_as_administrator(&format!("create role r{name}; grant r{name} to {name}")).await;
    let db = Connection::to(shop);
    let state = engine.pick(
        "select current_user, current_setting('search_path'), current_setting('DateStyle'), to_regclass('scratch'),
                (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()),
                (select count(*) from pg_prepared_statements), (select count(*) from pg_listening_channels())",
        "select current_role(), database(), @kept, @@time_zone, is_free_lock('@'), 'é'",
    );
    let state = state.replace("'@'", &format!("'{name}'"));
    let before = db.query(&state).await.unwrap();

    let id = engine.pick("select pg_backend_pid()", "select connection_id()");
    let first = db.value(id).await;
    let read = engine.pick(
        format!("select set_config('role', 'r{name}', false), set_config('search_path', 'x', false), pg_advisory_lock(1)"),
        format!("select @kept := 1, get_lock('{name}', 0)"),
    );
    db.query(&read).await.unwrap();
    assert_eq!(db.query(&state).await.unwrap(), before);
    let fails_late = engine.pick(", 1 / (random() * 0)::int", ", (select 1 union select 2)");
    db.query(&(read + fails_late)).await.unwrap_err();
    assert_eq!(db.query(&state).await.unwrap(), before);
    assert_eq!(db.value(id).await, first, "the session is reset, not replaced");

    let own = engine.pick(
        ["set DateStyle = German", "prepare p as select 1", "listen news", "begin"],
        ["set time_zone = '+03:00'", "use information_schema", "set names latin1", "set @kept = 1"],
    );
    let role = format!("set role r{name}");
    for sql in own.iter().chain(&[&*role, "create temporary table scratch (a int)"]) {
        db.execute(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"));
        assert_eq!(db.query(&state).await.unwrap(), before, "{sql}");
    }
    db.query("select * from scratch").await.unwrap_err();
}

pub(crate) async fn a_huge_result_stops_at_a_whole_row(shop: &Shop, _: Engine) {
    let hundred = Vec::from_iter((0..100).map(|n| format!("({n})"))).join(",");
    shop.sql(&format!("create table n (i int); insert into n values {hundred}")).await;
    let db = Connection::to(shop);
    let reply = db.query("select a.i, 'endless' from n a, n b, n c, n d, n e").await.unwrap();
    let rows = reply["rows"].as_array().unwrap();
    assert!(reply["truncated"] == true && rows.len() > 4000, "{}", rows.len());
    assert!(rows.iter().all(|row| row[1] == "endless"));
    until_running(shop, "endless", 0).await;

    let reply = db.query("select repeat('x', 10000000)").await.unwrap();
    assert_eq!((&reply["rows"], &reply["truncated"]), (&json!([]), &json!(true)));
    assert_eq!(db.query("select count(*) from n").await.unwrap()["truncated"], Value::Null);
}

pub(crate) async fn a_read_is_cancelled_when_out_of_time_or_dropped(shop: &Shop, engine: Engine) {
    let slow = engine.pick("select pg_sleep(500)", "select sleep(500)");
    let late = Connection::to(shop).with_timeout(1).query(slow).await.unwrap_err();
    assert!(late.code == ErrorCode::Timeout && late.message.contains("1 s"), "{late}");
    until_running(shop, "sleep(500)", 0).await;

    let db = Connection::to(shop).with_timeout(600);
    tokio::select! {
        outcome = db.query(slow) => panic!("{outcome:?}"),
        () = until_running(shop, "sleep(500)", 1) => {}
    }
    until_running(shop, "sleep(500)", 0).await;
    assert_eq!(db.value("select 1").await, 1);
}

pub(crate) async fn a_login_has_a_bounded_number_of_sessions_that_close_when_idle(
    shop: &Shop,
    engine: Engine,
) {
    let db = Connection::to(shop);
    let id = engine.pick("select pg_backend_pid()", "select connection_id()");
    let ids = join_all((0..200).map(|_| db.value(id))).await;
    let distinct = std::collections::HashSet::<_>::from_iter(ids.iter().map(Value::as_u64));
    assert!((2..=16).contains(&distinct.len()), "{distinct:?}");

    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(61)).await;
    tokio::time::resume();
    until_running(shop, "", 0).await;
    assert_eq!(db.value("select 1").await, 1);
}

pub(crate) async fn a_restart_costs_no_call(_: &Shop, engine: Engine) {
    let mut shop = Shop::on(SqlServer::start(engine).await.into()).await;
    shop.sql("create table log (n int)").await;
    let (reader, writer) = (Connection::to(&shop), Connection::to(&shop));
    join_all([&reader, &reader, &writer, &writer].map(|db| db.value("select 1"))).await;
    Arc::get_mut(&mut shop.server).unwrap().restart().await;
    writer.execute("insert into log values (1)").await.unwrap();
    assert_eq!(reader.value("select count(*) from log").await, 1);
}
