//! `apply` and `export`.

mod apply;
mod examples;
mod export;
mod files;

use connectory_testbed::Account;
use serde_json::Value;

async fn apply(account: &Account, file: &Value, flags: &[&str]) -> Result<Value, String> {
    account.command(["apply", &account.file("c.json", file.to_string())]).args(flags).json().await
}

/// Each step as its verb, kind and name.
fn steps(steps: &Value) -> Vec<String> {
    let words =
        |step: &Value| ["verb", "kind", "name"].map(|it| step[it].as_str().unwrap()).join(" ");
    steps.as_array().unwrap().iter().map(words).collect()
}

/// All that an apply could change, and the record that it would leave.
async fn state(account: &Account) -> [Value; 3] {
    let mut audit = account.cli(["audit", "list"]).await.unwrap();
    audit.as_array_mut().unwrap().retain(|entry| entry["kind"] == "change");
    [account.cli(["export"]).await.unwrap(), account.cli(["catalog", "list"]).await.unwrap(), audit]
}
