use connectory_testbed::{Engine, Shop};
use connectory_toolkit::ErrorCode;
use serde_json::json;

use crate::connection::Connection;

pub(crate) async fn tables_are_listed_and_described(shop: &Shop, engine: Engine) {
    shop.sql(engine.pick(
        "create type state as enum ('open', 'paid');
         create table customers (region int, id int, primary key (region, id));
         create table orders (id int primary key, region int, customer int, state state not null default 'open',
             foreign key (region, customer) references customers);
         create unique index one_each on orders (customer, region);
         comment on table orders is 'What was Bought'; comment on column orders.id is 'Its number';
         create schema other; create table other.\"Odd Name\" (a int);
         insert into customers values (1, 1), (1, 2); analyze customers;
         create view paid as select id from orders",
        "create table customers (region int, id int, primary key (region, id));
         create table orders (id int primary key comment 'Its number', region int, customer int,
             state enum('open', 'paid') not null default 'open', unique one_each (customer, region),
             foreign key (region, customer) references customers (region, id)) comment 'What was Bought';
         create table `Odd Name` (a int);
         insert into customers values (1, 1), (1, 2); analyze table customers;
         create view paid as select id from orders",
    ))
    .await;
    let db = Connection::to(shop);
    let list = async |search| db.call("list_tables", json!({ "search": search })).await.unwrap();
    let describe = async |table| db.call("describe_table", json!({ "table": table })).await;

    assert_eq!(list("").await["rows"].as_array().unwrap().len(), 4);
    assert_eq!(list("CUST").await["rows"], json!([["customers", "table", 2, null]]));
    assert_eq!(list("paid").await["rows"], json!([["paid", "view", null, null]]));
    assert_eq!(list("bought").await["rows"][0][3], "What was Bought");
    assert_eq!(list("%").await["rows"], json!([]));

    let orders = describe("orders").await.unwrap();
    assert_eq!(
        (&orders["comment"], &orders["primary_key"]),
        (&json!("What was Bought"), &json!(["id"]))
    );
    let (id, state) = (&orders["columns"][0], &orders["columns"][3]);
    assert_eq!((&id["comment"], &id["nullable"]), (&json!("Its number"), &json!(false)));
    assert!(
        state.to_string().contains("paid") && state["default"].to_string().contains("open"),
        "{state}"
    );
    let reference = json!({"columns": ["region", "customer"], "table": "customers", "its_columns": ["region", "id"]});
    assert_eq!(orders["references"], json!([reference]));
    let index = json!({"name": "one_each", "columns": ["customer", "region"], "unique": true});
    assert!(orders["indexes"].as_array().unwrap().contains(&index), "{orders}");
    assert_eq!(describe("customers").await.unwrap()["referenced_by"][0]["table"], "orders");

    let odd = list("odd").await["rows"][0][0].take();
    for name in [odd.as_str().unwrap(), "Odd Name"] {
        let described = db.call("describe_table", json!({ "table": name })).await.unwrap();
        assert_eq!(described["columns"][0]["name"], "a");
    }
    let missing = describe("ordres").await.unwrap_err();
    assert_eq!(missing.code, ErrorCode::NotFound);
    assert!(missing.message.contains("Did you mean `orders`?"), "{missing}");
}
