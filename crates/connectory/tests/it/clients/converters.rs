//! The tools of vendors' whole descriptions, as model APIs' own SDKs take them.

use connectory_testbed::{Invocation, installed};
use serde_json::{Value, json};

use crate::start;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const DESCRIPTIONS: [(&str, usize); 8] = [
    ("box.json.gz", 296),
    ("digitalocean.tar.gz", 658),
    ("github.json.gz", 1234),
    ("kubernetes.json.gz", 1123),
    ("notion.json.gz", 24),
    ("slack.json.gz", 174),
    ("stripe.json.gz", 452),
    ("twilio.json.gz", 197),
];

#[tokio::test]
#[ignore = "needs Python and ../shared"]
async fn googles_and_openais_sdks_convert_every_tool() {
    let server = start().await;
    let admin = server.person("admin").await;
    let mut tools = Vec::new();
    for (index, (file, count)) in DESCRIPTIONS.into_iter().enumerate() {
        let name = format!("vendor{index}");
        server
            .add_definition_file(&name, format!("{CRATE}/../../../shared/data/openapi/{file}"))
            .await;
        let document = json!({
            "connector": name,
            "base_url": "https://api.shop.dev",
            "auth": {"kind": "none"},
            "actions": ["*"],
        });
        let listed =
            admin.agent(&server.create_connection(&name, document).await.url).tools().await;
        assert_eq!(listed.len(), count, "{file}");
        tools.extend(listed);
    }
    let count = tools.len();
    let convert = Invocation::new(installed("CONNECTORY_TEST_PYTHON")).args([
        format!("{CRATE}/tests/it/clients/converters.py"),
        server.file("tools.json", Value::from(tools).to_string()),
    ]);
    assert_eq!(convert.run().await.success().trim(), count.to_string());
}
