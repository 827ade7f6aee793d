use connectory_testbed::{Engine, Shop};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::connection::Connection;

const ON_POSTGRES: &[(&str, &str, &str)] = &[
    ("9007199254740991", "bigint", "9007199254740991"),
    ("-9007199254740993", "bigint", r#""-9007199254740993""#),
    ("12345678901234567890.1000", "numeric", r#""12345678901234567890.1000""#),
    ("'NaN'::numeric", "numeric", r#""NaN""#),
    (
        "'{NaN,-Infinity,0.30000000000000004}'::float8[]",
        "double precision[]",
        r#"["NaN","-Infinity",0.30000000000000004]"#,
    ),
    (
        "'2024-02-29 23:59:59.123456+02'::timestamptz at time zone 'UTC'",
        "timestamp without time zone",
        r#""2024-02-29 21:59:59.123456""#,
    ),
    ("'infinity'::timestamptz", "timestamp with time zone", r#""infinity""#),
    ("'12:00+05:30'::timetz", "time with time zone", r#""12:00:00+05:30""#),
    ("'0044-03-15 BC'::date", "date", r#""0044-03-15 BC""#),
    ("'1 month -2 days 3 us'::interval", "interval", r#""1 mon -2 days +00:00:00.000003""#),
    (
        r#"'{"n": 1.10, "big": 123456789012345678901}'::json"#,
        "json",
        r#"{"n":1.10,"big":123456789012345678901}"#,
    ),
    (
        r#"array[['NULL', null], ['', '{"a\b"},']]"#,
        "text[]",
        r#"[["NULL",null],["","{\"a\\b\"},"]]"#,
    ),
    ("'[0:1]={1,2}'::int[]", "integer[]", r#""[0:1]={1,2}""#),
    ("array[box '(1,1),(0,0)', box '(2,2),(0,0)']", "box[]", r#"["(1,1),(0,0)","(2,2),(0,0)"]"#),
    ("array['glad'::mood]", "mood[]", r#"["glad"]"#),
    ("array[7::positive]", "positive[]", "[7]"),
    (r"'\x00ff'::bytea", "bytea", r#""\\x00ff""#),
    ("row(1, 'a b')", "record", r#""(1,\"a b\")""#),
    ("int4range(1, 5)", "int4range", r#""[1,5)""#),
    ("null::bool", "boolean", "null"),
];

const ON_MYSQL: &[(&str, &str, &str)] = &[
    ("18446744073709551615", "bigint unsigned", r#""18446744073709551615""#),
    ("12345678901234567890.1000", "decimal", r#""12345678901234567890.1000""#),
    ("0.1e0 + 0.2e0", "double", "0.30000000000000004"),
    ("cast('-838:59:58.5' as time(1))", "time", r#""-838:59:58.5""#),
    ("cast('2024-02-29' as datetime)", "datetime", r#""2024-02-29 00:00:00""#),
    ("json_object('a', json_array(1, null))", "json", r#"{"a":[1,null]}"#),
    ("x'00ff'", "varbinary", r#""0x00ff""#),
    ("convert('é' using latin1)", "varchar", r#""é""#),
];

pub(crate) async fn awkward_values_are_exact(shop: &Shop, engine: Engine) {
    let db = Connection::to(shop);
    assert_eq!(db.value("select 1").await, 1);
    if engine == Engine::Postgres {
        shop.sql("create type mood as enum ('glad'); create domain positive as int").await;
    }
    for (expression, type_name, expected) in engine.pick(ON_POSTGRES, ON_MYSQL) {
        let reply = db.query(&format!("select {expression} as v, null as v")).await.unwrap();
        assert_eq!(reply["rows"].to_string(), format!("[[{expected},null]]"), "{expression}");
        assert_eq!(reply["columns"][0], json!({ "name": "v", "type": type_name }));
        assert_eq!(reply["columns"][1]["name"], "v");
    }
}

fn matching(pattern: &'static str) -> BoxedStrategy<Value> {
    pattern.prop_map(Value::from).boxed()
}

fn integers(range: std::ops::RangeInclusive<i128>) -> BoxedStrategy<Value> {
    let (least, most) = (*range.start(), *range.end());
    let exact = |n: i128| if n.abs() < 1 << 53 { json!(n) } else { json!(n.to_string()) };
    prop_oneof![range, Just(least), Just(most), Just(0)].prop_map(exact).boxed()
}

fn lists(item: BoxedStrategy<Value>) -> BoxedStrategy<Value> {
    prop::collection::vec(prop::option::of(item), 0..4).prop_map(|items| json!(items)).boxed()
}

/// Each column's type, and its values as they are shown.
fn columns(engine: Engine) -> Vec<(&'static str, BoxedStrategy<Value>)> {
    let text = || matching(r#"([^\x00]|["\\{},' ]|NULL){0,12}"#);
    let document =
        || (text(), any::<i32>()).prop_map(|(a, b)| json!({ "a": [a, b, null] })).boxed();
    let mut columns = vec![
        ("smallint", integers(i16::MIN.into()..=i16::MAX.into())),
        ("int", integers(i32::MIN.into()..=i32::MAX.into())),
        ("bigint", integers(i64::MIN.into()..=i64::MAX.into())),
        ("decimal(50, 20)", matching(r"-?[1-9][0-9]{0,29}\.[0-9]{20}")),
        ("double precision", prop::num::f64::NORMAL.prop_map(Value::from).boxed()),
        ("float4", (-1e30_f32..1e30).prop_map(Value::from).boxed()),
        ("text", text()),
        ("json", document()),
        ("date", matching("[1-9][0-9]{3}-0[1-9]-1[0-9]")),
        ("time(6)", matching(r"1[0-9]:[0-5][0-9]:[0-5][0-9]\.[0-9]{5}[1-9]")),
    ];
    let moment =
        || matching(r"20[0-2][0-9]-0[1-9]-1[0-9] 1[0-9]:[0-5][0-9]:[0-5][0-9]\.[0-9]{5}[1-9]");
    let uuid = || matching("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}");
    if engine == Engine::Postgres {
        columns.extend([
            ("boolean", any::<bool>().prop_map(Value::from).boxed()),
            ("timestamp", moment()),
            (
                "timestamptz",
                moment().prop_map(|it| json!(format!("{}+00", it.as_str().unwrap()))).boxed(),
            ),
            ("timetz", matching(r"1[0-9]:[0-5][0-9]:00[+-]0[1-9]")),
            ("interval", matching(r"[2-9] years [2-9] days 1[0-9]:[0-5][0-9]:00")),
            ("uuid", uuid()),
            ("jsonb", document()),
            ("bytea", matching(r"\\x([0-9a-f]{2}){0,20}")),
            ("mood", matching("glad|sad")),
            ("inet", matching(r"10\.[1-9]\.[1-9]\.[1-9]")),
            ("text[]", lists(text())),
            ("bigint[]", lists(integers(i64::MIN.into()..=i64::MAX.into()))),
            ("jsonb[]", lists(prop_oneof![document(), text(), lists(text())].boxed())),
            ("mood[]", lists(matching("glad|sad"))),
        ]);
    } else {
        columns.extend([
            ("tinyint", integers(-128..=127)),
            ("mediumint", integers(-(1 << 23)..=(1 << 23) - 1)),
            ("int unsigned", integers(0..=u32::MAX.into())),
            ("bigint unsigned", integers(0..=u64::MAX.into())),
            ("bit(40)", integers(0..=(1 << 40) - 1)),
            ("year", integers(1901..=2155)),
            ("datetime(6)", moment()),
            ("timestamp(6) null", moment()),
            ("blob", matching("0x([0-9a-f]{2}){0,20}")),
            ("enum('glad', 'sad')", matching("glad|sad")),
            ("set('a', 'b')", matching("a|b|a,b|")),
            (if engine == Engine::Mariadb { "uuid" } else { "char(36)" }, uuid()),
        ]);
    }
    columns
}

pub(crate) async fn any_value_comes_back_as_it_went_in(shop: &Shop, engine: Engine) {
    let (columns, name) = (columns(engine), &shop.name);
    let list = |item: &dyn Fn(usize, &str) -> String| {
        Vec::from_iter(columns.iter().enumerate().map(|(n, (kind, _))| item(n + 1, kind)))
            .join(", ")
    };
    let setup = format!(
        "create type mood as enum ('glad', 'sad'); alter role {name} set timezone = 'UTC';"
    );
    let definitions = list(&|n, kind| format!("c{n} {kind}"));
    shop.sql(&format!("{} create table t ({definitions})", engine.pick(&*setup, ""))).await;
    let mysql = |kind: &str| if kind == "blob" { "unhex(substr(?, 3))" } else { "?" }.to_owned();
    let insert = format!(
        "insert into t values ({})",
        list(&|n, kind| engine.pick(format!("${n}"), mysql(kind)))
    );

    let (db, mut runner) = (Connection::to(shop), TestRunner::deterministic());
    for _ in 0..100 {
        let row = columns.iter().map(|(_, values)| prop::option::weighted(0.9, values));
        let row = Vec::from_iter(row.map(|it| json!(it.new_tree(&mut runner).unwrap().current())));
        db.call("execute", json!({ "sql": insert, "parameters": row })).await.unwrap();
        let reply = db.query("select * from t").await.unwrap();
        for (n, ((kind, _), sent)) in columns.iter().zip(&row).enumerate() {
            let got = &reply["rows"][0][n];
            let single =
                |value: &Value| value.as_number().map(|it| it.as_str().parse::<f32>().unwrap());
            match *kind {
                "double precision" => assert_eq!(got.as_f64(), sent.as_f64()),
                "float4" => assert_eq!(single(got), single(sent)),
                _ => assert_eq!(got, sent, "{kind}"),
            }
        }
        db.execute("delete from t").await.unwrap();
    }
}
