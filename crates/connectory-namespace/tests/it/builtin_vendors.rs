//! The built-in connectors against their vendors' own OpenAPI documents: whatever ours can send,
//! the vendor declares, and whatever the vendor requires, ours requires.

use flate2::read::GzDecoder;
use serde_json::Value;

const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];

/// A value, with the document that its references point into.
#[derive(Clone, Copy)]
struct Node<'a> {
    root: &'a Value,
    value: &'a Value,
}

impl<'a> Node<'a> {
    fn to(self, mut value: &'a Value) -> Self {
        while let Some(reference) = value["$ref"].as_str() {
            value = self.root.pointer(&reference[1..]).unwrap();
        }
        Self { value, ..self }
    }

    fn get(self, key: &str) -> Self {
        self.to(&self.value[key])
    }

    fn items(self, key: &str) -> Vec<Self> {
        self.value[key].as_array().into_iter().flatten().map(|item| self.to(item)).collect()
    }

    fn members(self, key: &str) -> Vec<(&'a str, Self)> {
        let members = self.get(key).value.as_object().into_iter().flatten();
        members.map(|(name, member)| (name.as_str(), self.to(member))).collect()
    }

    /// This schema and those that it is composed of.
    fn parts(self) -> Vec<Self> {
        let parts = ["allOf", "oneOf", "anyOf"].into_iter().flat_map(|key| self.items(key));
        parts.flat_map(Self::parts).chain([self]).collect()
    }
}

struct Comparison {
    /// Slack's document gives ids such as 1700000000.000100 as numbers; a form has only text.
    typed: bool,
    faults: Vec<String>,
}

impl Comparison {
    fn expect(&mut self, holds: bool, at: &str, fault: impl std::fmt::Display) {
        if !holds {
            self.faults.push(format!("{at}: {fault}"));
        }
    }

    fn operation(&mut self, at: &str, ours: [Node; 2], theirs: [Node; 2]) {
        let server = |[_, operation]: [Node; 2]| {
            operation.value.get("servers").unwrap_or(&operation.root["servers"])[0]["url"].clone()
        };
        self.expect(server(ours) == server(theirs), at, "another server");
        self.parameters(at, ours, theirs);

        // Its schema is not what is sent. `scripts/check-services` checks what is.
        if ours[1].value.get("x-send").is_some() {
            return;
        }
        let (ours, theirs) = (ours[1].get("requestBody"), theirs[1].get("requestBody"));
        self.expect(theirs.value["required"] != true || ours.value["required"] == true, at, "body");
        for (media_type, ours) in ours.members("content") {
            let theirs = theirs.get("content").get(media_type);
            self.schema(&format!("{at} {media_type}"), ours.get("schema"), theirs.get("schema"));
        }
    }

    /// Path parameters go by position, and Slack's `token` is the credential.
    fn parameters(&mut self, at: &str, ours: [Node; 2], theirs: [Node; 2]) {
        let [ours, theirs] = [ours, theirs].map(|levels| -> Vec<_> {
            let all = levels.into_iter().flat_map(|level| level.items("parameters"));
            all.filter(|p| p.value["in"] != "path" && p.value["name"] != "token").collect()
        });
        let same = |a: &Node, b: &Node| ["name", "in"].iter().all(|k| a.value[k] == b.value[k]);
        for ours in &ours {
            let at = &format!("{at} {}", ours.value["name"]);
            match theirs.iter().find(|theirs| same(ours, theirs)) {
                Some(theirs) => self.schema(at, ours.get("schema"), theirs.get("schema")),
                None => self.expect(false, at, "unknown parameter"),
            }
        }
        for theirs in theirs.iter().filter(|theirs| theirs.value["required"] == true) {
            let required = |ours: &Node| same(ours, theirs) && ours.value["required"] == true;
            self.expect(ours.iter().any(required), at, format!("needs {}", theirs.value["name"]));
        }
    }

    fn schema(&mut self, at: &str, ours: Node, theirs: Node) {
        let fits = |part: &Node| {
            part.value.is_object() && (!self.typed || part.value["type"] == ours.value["type"])
        };
        let Some(theirs) = theirs.parts().into_iter().find(fits) else {
            return self.expect(false, at, "unknown, or of another type");
        };
        if let Some(allowed) = theirs.value["enum"].as_array() {
            let choices = ours.value["enum"].as_array();
            let holds = choices.is_some_and(|ours| ours.iter().all(|c| allowed.contains(c)));
            self.expect(holds, at, "other choices");
        }
        for name in theirs.items("required") {
            let holds = ours.items("required").iter().any(|ours| ours.value == name.value);
            self.expect(holds, at, format!("needs {}", name.value));
        }
        for (name, ours) in ours.members("properties") {
            self.schema(&format!("{at}.{name}"), ours, theirs.get("properties").get(name));
        }
        if ours.value["type"] == "array" && self.typed {
            self.schema(&format!("{at}[]"), ours.get("items"), theirs.get("items"));
        }
    }
}

/// A path without the names of its parameters and of its fragment.
fn outline(path: &str) -> String {
    let (path, fragment) = path.split_once('#').map_or((path, ""), |(path, _)| (path, "#"));
    let segments = path.split('/').map(|s| if s.starts_with('{') { "{}" } else { s });
    segments.collect::<Vec<_>>().join("/") + fragment
}

fn compare(connector: &str, typed: bool) {
    let gzip = crate::shared_data(&format!("openapi/{connector}.json.gz"));
    let text = std::io::read_to_string(GzDecoder::new(&gzip[..])).unwrap();
    let vendor: Value = serde_json::from_str(&text).unwrap();
    let definition = crate::builtin::definition(connector);
    let [ours, theirs] = [&definition.source().definition, &vendor]
        .map(|root| Node { root, value: root }.members("paths"));

    let mut comparison = Comparison { typed, faults: Vec::new() };
    let mut compared = 0;
    // Slack's document is older than its present way of uploading, and has no search of files.
    let is_newer =
        |path: &str| connector == "slack" && (path.contains("files") || path.contains("upload"));
    for (path, item) in ours.into_iter().filter(|(path, _)| !is_newer(path)) {
        for method in METHODS.into_iter().filter(|method| item.value.get(method).is_some()) {
            let at = format!("{method} {path}");
            let (_, their_item) = (theirs.iter())
                .find(|(p, item)| outline(p) == outline(path) && item.value.get(method).is_some())
                .unwrap_or_else(|| panic!("{connector} has no {at}"));
            let [ours, theirs] = [item, *their_item].map(|item| [item, item.get(method)]);
            comparison.operation(&at, ours, theirs);
            compared += 1;
        }
    }
    assert!(comparison.faults.is_empty(), "{:#?}", comparison.faults);
    assert_eq!(compared, definition.actions().iter().filter(|it| !is_newer(&it.path)).count());
}

#[test]
#[ignore = "needs ../shared"]
fn github_agrees_with_its_vendor() {
    compare("github", true);
}

#[test]
#[ignore = "needs ../shared"]
fn box_agrees_with_its_vendor() {
    compare("box", true);
}

#[test]
#[ignore = "needs ../shared"]
fn slack_agrees_with_its_vendor() {
    compare("slack", false);
}
