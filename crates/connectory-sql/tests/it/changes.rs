use connectory_testbed::{Engine, Shop, eventually};
use connectory_toolkit::{ActionOptions, Effect, ErrorCode, Statement};
use rustls::RootCertStore;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::connection::Connection;

const ITEMS: &str = "create table items (id int primary key, name varchar(100));
                     insert into items values (1, 'a'), (2, 'b'), (3, 'c');";

pub(crate) async fn a_change_is_committed_and_counted(shop: &Shop, engine: Engine) {
    shop.sql(ITEMS).await;
    let db = Connection::to(shop);
    let sql = engine
        .pick("update items set name = $1 where id < $2", "update items set name = ? where id < ?");
    let name = "'); drop table items; --";
    let reply = db.call("execute", json!({ "sql": sql, "parameters": [name, 3] })).await.unwrap();
    assert_eq!(reply, json!({ "columns": [], "rows": [], "rows_affected": 2 }));
    assert_eq!(shop.sql("select name from items where id = 2").await, name);

    let twice = db.execute("insert into items values (4, 'd'), (1, 'a')").await.unwrap_err();
    assert_eq!(twice.code, ErrorCode::InvalidArguments, "{twice}");
    db.execute("delete from items; drop table items").await.unwrap_err();
    assert_eq!(shop.sql("select count(*) from items").await, "3");

    // Each of these can run only outside a transaction, or only unprepared.
    let special = engine.pick(
        "create index concurrently by_name on items (name)",
        "create procedure two() begin select 1; select 2; end",
    );
    db.execute(special).await.unwrap();
    if engine == Engine::Postgres {
        db.execute("vacuum items").await.unwrap();
        assert!(db.execute("copy items from stdin").await.unwrap_err().message.contains("COPY"));
    } else {
        let reply = db.execute("call two()").await.unwrap();
        assert_eq!((&reply["rows"], &reply["truncated"]), (&json!([[1]]), &json!(true)));
        let local = db.execute("load data local infile 'Cargo.toml' into table items").await;
        assert!(local.unwrap_err().message.contains("disabled"));
    }
    if engine != Engine::Mysql {
        let reply = db
            .execute("delete from items returning id, repeat('x', 400000 * (id - 1))")
            .await
            .unwrap();
        assert_eq!((&reply["rows_affected"], &reply["truncated"]), (&json!(3), &json!(true)));
        assert_eq!(shop.sql("select count(*) from items").await, "0");
    }
}

/// Relays to `port`, and drops a client once it has passed on `marker`.
async fn relay_until(port: u16, marker: &'static [u8]) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let own = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut server = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
            tokio::spawn(async move {
                let (mut sent, mut answered, mut is_last) = ([0; 8192], [0; 8192], false);
                loop {
                    tokio::select! {
                        Ok(length @ 1..) = client.read(&mut sent) => {
                            is_last |= sent[..length].windows(marker.len()).any(|it| it == marker);
                            server.write_all(&sent[..length]).await.unwrap();
                        }
                        length = server.read(&mut answered) => match length {
                            Ok(length @ 1..) if !is_last => _ = client.write_all(&answered[..length]).await,
                            _ => return,
                        },
                    }
                }
            });
        }
    });
    own
}

pub(crate) async fn a_change_whose_commit_is_lost_is_unknown_and_not_sent_again(
    shop: &Shop,
    engine: Engine,
) {
    shop.sql("create table log (n int)").await;
    let url = shop.url_at("127.0.0.1", relay_until(shop.server.port(), b"COMMIT").await);
    let db =
        Connection::at(engine, &(url + "?sslmode=disable"), &shop.name, RootCertStore::empty());
    let lost = db.execute("insert into log values (1)").await.unwrap_err();
    assert_eq!(lost.code, ErrorCode::OutcomeUnknown, "{lost}");
    assert_eq!(db.value("select count(*) from log").await, 1);
}

pub(crate) async fn a_change_that_is_out_of_time_is_rolled_back(shop: &Shop, engine: Engine) {
    shop.sql(ITEMS).await;
    let db = Connection::to(shop).with_timeout(1);
    let slow = engine.pick(
        "delete from items where pg_sleep(99) is null",
        "update items set name = 'x' where sleep(99) >= 0",
    );
    let late = db.execute(slow).await.unwrap_err();
    assert_eq!(late.code, ErrorCode::Timeout, "{late}");
    eventually(async || shop.sessions_running("sleep(99)").await == 0).await;
    assert_eq!(shop.sql("select count(*) from items where name <> 'x'").await, "3");
}

pub(crate) async fn an_estimate_runs_nothing(shop: &Shop, engine: Engine) {
    shop.sql(&format!("{ITEMS} analyze {} items", engine.pick("", "table"))).await;
    let estimate = async |db: &Connection, sql: &str| {
        let arguments = json!({ "sql": sql }).as_object().unwrap().clone();
        db.built_in("execute").consequences(&arguments, &db.upstream(Effect::Destructive)).await
    };
    let db = Connection::to(shop);
    assert_eq!(
        estimate(&db, "delete from items").await,
        ["The database's planner estimates 3 rows."]
    );
    assert_eq!(
        estimate(&db, "update items set name = 'x' where id = 2").await,
        ["The database's planner estimates 1 row."]
    );
    for sql in [
        "analyze delete from items",
        "(analyze) delete from items",
        engine.pick("verbose delete from items", "/*! analyze */ delete from items"),
        "select 1; delete from items",
        "drop table items",
    ] {
        assert_eq!(estimate(&db, sql).await, [""; 0], "{sql}");
    }
    shop.make_privileged().await;
    assert_eq!(estimate(&Connection::to(shop), "delete from items").await, [""; 0]);
    assert_eq!(shop.sql("select count(*) from items where name <> 'x'").await, "3");
}

pub(crate) async fn a_managers_statement_binds_its_parameters_and_is_checked(
    shop: &Shop,
    engine: Engine,
) {
    shop.sql(ITEMS).await;
    let db = Connection::to(shop);
    let action = |sql: &str, effect| {
        let parameters =
            json!({ "name": {"type": "string"}, "most": {"type": "integer", "default": 9} });
        let parameters = parameters.as_object().unwrap().clone();
        let statement = Statement { text: sql.to_owned(), parameters, effect };
        db.action("mine", &ActionOptions { statement: Some(statement), ..ActionOptions::default() })
    };
    let check = async |sql, effect| {
        let action = action(sql, effect);
        action.check(&db.upstream(action.tool().effect)).await
    };
    let read = Some(Effect::Read);

    let find = action(
        "select id from items where name = :name or name > :name order by id limit :most",
        read,
    );
    assert_eq!(find.tool().input_schema.parse()["required"], json!(["name"]));
    assert_eq!(db.run(&*find, json!({ "name": "b" })).await.unwrap()["rows"], json!([[2], [3]]));
    assert_eq!(db.run(&*find, json!({ "name": "z' or '1'='1" })).await.unwrap()["rows"], json!([]));

    let delete = "delete from items where name = :name and id < :most";
    check(delete, None).await.unwrap();
    assert_eq!(check(delete, read).await.unwrap_err().code, ErrorCode::Forbidden);
    let misspelt =
        check("select 1 from items where name = :name and idd < :most", read).await.unwrap_err();
    assert!(misspelt.message.contains(engine.pick("position 44", "idd")), "{misspelt}");
    assert_eq!(shop.sql("select count(*) from items").await, "3");
    assert_eq!(
        db.run(&*action(delete, None), json!({ "name": "a" })).await.unwrap()["rows_affected"],
        1
    );
}
