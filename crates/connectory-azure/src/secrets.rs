//! Masking of the secrets that some providers return to a mere Reader.

use connectory_toolkit::MASK;
use serde_json::{Map, Value};

/// How the name of a secret ends, in lower case and without punctuation, digits or a plural `s`.
const SECRET_ENDINGS: &[&str] = &[
    "accesskey",
    "accountkey",
    "adminkey",
    "apikey",
    "appsetting",
    "authkey",
    "authorizationkey",
    "clientkey",
    "commandtoexecute",
    "connectionstring",
    "connstring",
    "customdata",
    "encryptionkey",
    "functionkey",
    "instrumentationkey",
    "kubeconfig",
    "licensekey",
    "masterkey",
    "passphrase",
    "passwd",
    "password",
    "pfxblob",
    "primarykey",
    "privatekey",
    "protectedsetting",
    "pwd",
    "saskey",
    "sasuri",
    "sasurl",
    "secondarykey",
    "secret",
    "secretkey",
    "securevalue",
    "servicekey",
    "sharedkey",
    "signingkey",
    "storagekey",
    "subscriptionkey",
    "token",
    "userdata",
    "workspacekey",
];

/// What gives away a connection string or a signed URL, whatever it is called.
const SECRET_MARKS: &[&str] = &[
    "accountkey=",
    "accesskey=",
    "apikey=",
    "api_key=",
    "api-key=",
    "instrumentationkey=",
    "password=",
    "pwd=",
    "secret=",
    "token=",
    "?key=",
    "&key=",
    "?sig=",
    "&sig=",
    "?code=",
    "private key-----",
];

/// Within a group of secrets, these say which secret it is and not what it holds.
const LABELS: &[&str] =
    &["id", "name", "type", "certificateUrl", "keyUrl", "keyVaultUrl", "secretUrl"];

#[derive(Clone, Copy, PartialEq)]
enum Secrecy {
    Plain,
    Secret,
}

pub(crate) fn mask(resource: &mut Map<String, Value>) {
    mask_members(resource, Secrecy::Plain);
}

fn mask_members(object: &mut Map<String, Value>, within: Secrecy) {
    // Settings come as `{"name": "DB_PASSWORD", "value": …}`, and keys with a `keyName`.
    let is_secret_pair = object.contains_key("keyName")
        || object.get("name").and_then(Value::as_str).is_some_and(names_a_secret);
    for (name, value) in object {
        let is_secret = names_a_secret(name)
            || (is_secret_pair && name == "value")
            || (within == Secrecy::Secret && !LABELS.contains(&name.as_str()));
        mask_value(value, if is_secret { Secrecy::Secret } else { Secrecy::Plain });
    }
}

fn mask_value(value: &mut Value, secrecy: Secrecy) {
    match value {
        Value::Object(members) => mask_members(members, secrecy),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(item, secrecy)),
        Value::String(text) if text.is_empty() => {}
        Value::String(text) if secrecy == Secrecy::Secret || holds_a_secret(text) => {
            MASK.clone_into(text);
        }
        _ => {}
    }
}

fn names_a_secret(name: &str) -> bool {
    let lower = name.to_lowercase();
    let letters: String = lower.chars().filter(char::is_ascii_lowercase).collect();
    let singular = letters.strip_suffix('s').unwrap_or(&letters);
    SECRET_ENDINGS.iter().any(|ending| singular.ends_with(ending))
        || ["_key", "key1", "key2", "_pass", "-pass"].iter().any(|ending| lower.ends_with(ending))
        // Only as a word: a firewall has a `bypass`.
        || name.ends_with("Pass")
}

fn holds_a_secret(text: &str) -> bool {
    let lower = text.to_lowercase();
    SECRET_MARKS.iter().any(|mark| lower.contains(mark))
        || (text.contains('@') && url::Url::parse(text).is_ok_and(|url| url.password().is_some()))
}
