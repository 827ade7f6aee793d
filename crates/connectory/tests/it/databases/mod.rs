//! Databases under the same governance as any connector. `connectory-sql` tests the engines.

mod calls;
mod connecting;
mod portal;

use connectory_testbed::{Engine, Shop};
use serde_json::{Value, json};

async fn shop(engine: Engine) -> Shop {
    let shop = Shop::new(engine).await;
    shop.sql(
        "create table orders (id int primary key, customer varchar(20), total decimal(8, 2));
         insert into orders values (1, 'ada', 9.50), (2, 'ada', 20), (3, 'bo', 1)",
    )
    .await;
    shop
}

fn document(shop: &Shop) -> Value {
    json!({
        "connector": shop.server.engine().connector(),
        "base_url": shop.url(),
        "auth": {"kind": "basic"},
        "secrets": {"username": shop.name, "password": Shop::PASSWORD},
        "actions": ["list_tables", "describe_table", "query", "execute", {
            "name": "orders_of",
            "description": "A customer's latest orders",
            "sql": "select id, total from orders where customer = :customer order by id desc limit 20",
            "parameters": {"customer": {"type": "string"}},
            "effect": "read",
        }],
    })
}
