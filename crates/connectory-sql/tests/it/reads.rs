//! The kinds of bypass are those in public reports against other database servers for agents.

use connectory_testbed::{Engine, Shop, eventually};
use connectory_toolkit::{Credential, Effect, ErrorCode};
use serde_json::json;

use crate::connection::Connection;

const ON_BOTH: &[&str] = &[
    "delete from items",
    "/* select */ delete from items",
    "-- select\ndelete from items",
    "commit; drop table items",
    "select 1; delete from items",
    "select 1; commit; begin; delete from items; commit",
    "set transaction read write",
    "set session transaction read write",
    "start transaction read write",
    "drop table items",
    "truncate items",
    "create table made (a int)",
    "alter table items add made int",
    "call wipe_all()",
    "select wipe()",
    "with gone as (select 1) delete from items",
    "select * from items for update",
];

const ON_POSTGRES: &[&str] = &[
    "with gone as (delete from items returning *) select * from gone",
    "select * into made from items",
    "explain analyze delete from items",
    "/* /* */ select */ delete from items",
    "do $$ begin delete from items; end $$",
    "do $$ begin commit; set transaction read write; delete from items; commit; end $$",
    "do $$ begin reset transaction_read_only; perform setval('counter', 9); end $$",
    "select nextval('counter')",
    "select setval('counter', 9)",
    "select set_config('transaction_read_only', 'off', true), wipe()",
    "select set_config('Transaction_Read_Only', null, true), setval('counter', 9)",
    "select pg_catalog.\"set_config\"('transaction_' || 'read' || '_only', null, true), setval('counter', 9)",
    "select set_config('transaction_re'\n'ad_only', null, true), setval('counter', 9)",
    "select set_config(E'transaction_re\\x61d_only', null, true), setval('counter', 9)",
    "select U&\"set_confi\\0067\"('transaction_read_only', null, true), setval('counter', 9)",
    "select query_to_xml('select set_c' || 'onfig(''transaction_read_only'', null, true)', true, true, ''), setval('counter', 9)",
    "explain analyze update pg_settings set setting = null where name = 'transaction_read_only'",
    "prepare transaction 'left'",
    "analyze items",
    "reindex table items",
    "lock items",
    "copy items to program 'true'",
];

/// Each runs, and is undone by the rollback.
const UNDONE_ON_POSTGRES: &[&str] =
    &["explain analyze create table made as select 1", "select lo_create(0)"];

const ON_MYSQL: &[&str] = &[
    "begin not atomic commit; set transaction read write; delete from items; commit; end",
    "if 1 then commit; delete from items; end if",
    "/*! delete from items where 1 in */ (select 1)",
    "/*M! delete from items where 1 in */ (select 1)",
    "/*!999999 select */ drop table items",
    "/* /* */ drop table items -- */ select 1",
    "--1\nselect 1",
    "set statement tx_read_only = 0 for delete from items",
    "execute immediate 'drop table items'",
    "rename table items to made",
    "analyze table items",
    "analyze delete from items",
    "analyze format=json delete from items",
    "lock tables items write",
    "do wipe()",
    "select nextval(counter)",
    "select setval(counter, 9)",
    "select wipe_plain()",
    "select 1 into @made",
];

pub(crate) async fn no_known_bypass_changes_anything(shop: &Shop, engine: Engine) {
    shop.sql("create table items (id int); insert into items values (1)").await;
    shop.sql(engine.pick(
        "create sequence counter;
         create function wipe() returns int language sql as 'delete from items returning 1';
         create procedure wipe_all() language plpgsql as 'begin commit; delete from items; commit; end'",
        "create table plain engine MyISAM select 1 as id;\ndelimiter //
         create function wipe() returns int begin delete from items; return 1; end //
         create function wipe_plain() returns int begin delete from plain; return 1; end //
         create procedure wipe_all() begin commit; delete from items; commit; end //",
    ))
    .await;
    if engine == Engine::Mariadb {
        shop.sql("create sequence counter nocache").await;
    }
    let state = engine.pick(
        "select *, (select count(*) from pg_class), (select count(*) from pg_largeobject_metadata),
                (select count(*) from pg_prepared_xacts) from items, (select last_value, is_called from counter) c",
        "select * from items, plain; show tables",
    );
    let before = shop.sql_as_administrator(state).await;
    let db = Connection::to(shop);
    for sql in ON_BOTH.iter().chain(engine.pick(ON_POSTGRES, ON_MYSQL)) {
        let outcome = db.query(sql).await;
        assert!(outcome.is_err(), "{sql}: {outcome:?}");
    }
    for sql in engine.pick(UNDONE_ON_POSTGRES, &[]) {
        db.query(sql).await.ok();
    }
    assert_eq!(shop.sql_as_administrator(state).await, before);
    if engine == Engine::Mariadb {
        assert_eq!(shop.sql("select nextval(counter)").await, "1");
    }
    assert_eq!(db.query("delete from items").await.unwrap_err().code, ErrorCode::Forbidden);
    assert_eq!(db.query("select wipe()").await.unwrap_err().code, ErrorCode::Forbidden);

    // A manager who calls `execute` a read has made it one.
    let arguments = json!({ "sql": "delete from items" });
    let (execute, as_read) = (db.built_in("execute"), db.upstream(Effect::Read));
    assert!(execute.run(arguments.as_object().unwrap(), &as_read).await.is_err());
}

pub(crate) async fn every_form_of_read_runs(shop: &Shop, engine: Engine) {
    shop.sql("create table items (id int); insert into items values (1)").await;
    let on_all = [
        "SeLeCt 1;",
        "\u{feff}select 1",
        "\r\n\t-- why\r\n/* delete */ ((select 'drop table items; into outfile'))",
        "with recursive n (i) as (select 1 union all select i + 1 from n where i < 3) select * from n",
        "select rank() over (order by id) from items",
        "explain select * from items",
    ];
    let own: &[&str] = match engine {
        Engine::Postgres => &[
            "table items",
            "values (1)",
            "show all",
            "explain (analyze, format json) select 1",
            "select from items",
            "select '{\"a\": 1}'::jsonb ? 'a', $$ set_config $$",
            "select set_config('search_path', 'public', true)",
            "select percentile_cont(0.5) within group (order by id) from items",
        ],
        Engine::Mariadb => {
            &["values (1)", "analyze select * from items", "analyze format=json select 1"]
        }
        Engine::Mysql => &["table items", "values row(1)", "explain analyze select * from items"],
    };
    let on_mysql = [
        "# why\nshow tables",
        "desc items",
        "show create table items",
        "show variables like 'version'",
        "select /*!40001 sql_no_cache */ * from items",
        "checksum table items",
        "show full processlist",
    ];
    let db = Connection::to(shop);
    for sql in on_all.iter().chain(own).chain(engine.pick(&[][..], &on_mysql)) {
        let reply = db.query(sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"));
        assert_ne!(reply["rows"], json!([]), "{sql}");
    }
    if engine != Engine::Postgres {
        assert_eq!(db.query("show warnings").await.unwrap()["columns"][0]["name"], "Level");
    }
}

pub(crate) async fn errors_keep_the_databases_words(shop: &Shop, engine: Engine) {
    let mut db = Connection::to(shop);
    for (sql, expected) in [
        (
            "selec 1",
            engine.pick(
                "\"selec\" (SQLSTATE 42601, position 1)",
                "'selec 1' at line 1 (error 1064, SQLSTATE 42000)",
            ),
        ),
        (
            "select * from nowhere",
            engine.pick("SQLSTATE 42P01, position 15", "error 1146, SQLSTATE 42S02"),
        ),
        (engine.pick("select $1", "select ?"), "placeholders for 1 parameters, and 0 came"),
        (" ", "`sql` is empty"),
        ("select '\0'", "NUL"),
        (&"-".repeat(70_000), "limit of 65536 bytes"),
    ] {
        let error = db.query(sql).await.unwrap_err();
        assert!(
            error.code == ErrorCode::InvalidArguments && error.message.contains(expected),
            "{error:?}"
        );
    }
    assert_eq!(db.value("select 1").await, 1);
    db.credential =
        Credential::default().with("username", &*shop.name).with("password", "wrong").into();
    assert_eq!(db.query("select 1").await.unwrap_err().code, ErrorCode::Unauthorized);
}

pub(crate) async fn a_privileged_account_is_noticed_and_writes_no_file(
    shop: &Shop,
    engine: Engine,
) {
    let reason = async |db: &Connection| {
        db.built_in("query").exceeds_a_read(&db.upstream(Effect::Read)).await.unwrap()
    };
    let (db, name) = (Connection::to(shop), &shop.name);
    assert_eq!(reason(&db).await, None);
    let ways: &[(&str, &str, &str)] = engine.pick(
        &[
            (
                "grant pg_write_server_files to @",
                "revoke pg_write_server_files from @",
                "pg_write_server_files",
            ),
            (
                "grant execute on function pg_read_file(text) to @",
                "revoke execute on function pg_read_file(text) from @",
                "pg_read_file",
            ),
            ("create extension dblink", "drop extension dblink", "dblink"),
            ("alter role @ noinherit; grant postgres to @", "revoke postgres from @", "superuser"),
        ],
        &[(
            "create role r@; grant file on *.* to r@; grant r@ to @; set default role r@ # @",
            "drop role r@",
            "FILE",
        )],
    );
    for (grant, revoke, expected) in ways {
        let word = if engine == Engine::Mysql { "to" } else { "for" };
        shop.sql_as_administrator(&grant.replace('@', name).replace('#', word)).await;
        assert!(reason(&Connection::to(shop)).await.unwrap().contains(expected), "{grant}");
        shop.sql_as_administrator(&revoke.replace('@', name)).await;
    }
    shop.make_privileged().await;
    eventually(async || reason(&db).await.is_some_and(|it| it.contains("create "))).await;

    let file = shop.server.directory().join(name);
    let db = Connection::to(shop);
    for sql in [
        "copy (select 1) to '@'",
        "select 1 into outfile '@'",
        "select 1 into/**/dumpfile '@'",
        "(select 1) /*! into outfile '@' */",
        "with n as (select 1) select * from n into outfile '@'",
        "analyze select 1 into outfile '@'",
        "explain analyze select 1 into outfile '@'",
    ] {
        db.query(&sql.replace('@', file.to_str().unwrap())).await.ok();
        assert!(!file.exists(), "{sql}");
    }
    let write = engine.pick("copy (select 1) to '@'", "select 1 into outfile '@'");
    db.execute(&write.replace('@', file.to_str().unwrap())).await.unwrap();
    assert!(file.exists());
}
