//! How two documents of a connection differ, in words that serve a page as well as a terminal.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::{ActionEntry, ConnectionDocument, RequireApproval};
use crate::Difference;

impl ConnectionDocument {
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        let (old, new) = (self.settings_in_words(), after.settings_in_words());
        let names = indexmap::IndexSet::<&String>::from_iter(old.keys().chain(new.keys()));
        let settings = names.into_iter().map(|it| Difference::of(it, old.get(it), new.get(it)));

        let (old, new) = (self.entries(), after.entries());
        let only_in = |these: &IndexMap<&str, _>, those: &IndexMap<&str, _>| {
            Vec::from_iter(these.keys().copied().filter(|it| !those.contains_key(it))).join(", ")
        };
        let selection =
            Difference::of("selected actions", only_in(&old, &new), only_in(&new, &old));
        let rules = new.iter().map(|(name, entry)| {
            let rules = |entry: &ActionEntry| {
                let mut rules = members(json!(entry));
                rules.shift_remove("name");
                in_words(&rules.into())
            };
            Difference::of(&format!("rules of {name}"), rules(old.get(name)?), rules(entry))
        });
        settings.chain([selection]).chain(rules).flatten().collect()
    }

    fn entries(&self) -> IndexMap<&str, &ActionEntry> {
        self.actions.iter().map(|entry| (entry.name.as_str(), entry)).collect()
    }

    fn settings_in_words(&self) -> IndexMap<String, String> {
        let mut fields = members(json!(self));
        fields.shift_remove("actions");
        // These are left out while they have their defaults.
        fields.insert("require_approval".into(), self.require_approval.title().into());
        fields.insert("second_person".into(), self.second_person.into());
        fields.insert("disabled".into(), self.disabled.into());
        fields.iter().map(|(name, value)| (label(name), in_words(value))).collect()
    }
}

impl RequireApproval {
    pub fn title(self) -> &'static str {
        match self {
            Self::Writes => "Writes wait for a person",
            Self::Always => "Every call waits for a person",
            Self::Never => "No call waits",
        }
    }
}

fn members(value: Value) -> Map<String, Value> {
    if let Value::Object(members) = value { members } else { Map::new() }
}

fn label(field: &str) -> String {
    match field {
        "base_url" => "address",
        "auth" => "authentication",
        "require_approval" => "approval",
        "max_reply_bytes" => "largest reply",
        "pin" => "pins",
        other => return other.replace('_', " "),
    }
    .to_owned()
}

fn in_words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(is_on) => if *is_on { "yes" } else { "no" }.to_owned(),
        Value::Object(members) => {
            let lines = members.iter().map(|(name, value)| format!("{name}: {value}"));
            Vec::from_iter(lines).join("\n")
        }
        other => other.to_string(),
    }
}
