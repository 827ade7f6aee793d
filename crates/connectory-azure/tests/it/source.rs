//! What the crate must never do, checked in its source.

use std::fs;
use std::path::Path;

fn source() -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = fs::read_dir(root.join("src")).unwrap().map(|entry| entry.unwrap().path());
    files.map(|file| fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn no_credential_comes_from_the_machine() {
    let source = source().to_lowercase();
    assert!(source.contains("credential::token"));
    let ambient = [
        "env::",
        "env!",
        "std::fs",
        "tokio::fs",
        "process::",
        "::net",
        "169.254",
        "imds",
        "metadata/identity",
        "managed identity",
        "managedidentity",
        "msi_",
        "identity_endpoint",
        "azure_client",
        "azure_tenant",
        "az login",
        "az account",
        "azurecli",
    ];
    for name in ambient {
        assert!(!source.contains(name), "the source mentions {name}");
    }
}

#[test]
fn no_tool_can_create_or_delete() {
    let source = source();
    let uses = source.split("Method::").skip(1);
    let mut methods: Vec<_> = uses.map(|rest| rest.split(',').next().unwrap()).collect();
    methods.sort_unstable();
    // The reads, the merge of tags, the log query and the restart.
    assert_eq!(methods, ["GET", "PATCH", "POST", "POST"]);
    for word in ["\"PUT\"", "\"DELETE\"", "\"Replace\"", "\"Delete\"", "roleAssignments"] {
        assert!(!source.contains(word), "the source mentions {word}");
    }
}

#[test]
fn the_manual_names_only_tests_that_exist() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_to_string(root.join("../../docs/connectors/azure.md")).unwrap();
    let tables: Vec<_> = manual.split("| Behaviour | Tests |").skip(1).collect();
    let folders = ["tests/it", "../connectory/tests/it/azure"];
    assert_eq!(tables.len(), folders.len());
    for (table, folder) in tables.into_iter().zip(folders) {
        let tests: Vec<_> = table.split('`').filter_map(|span| span.split_once("::")).collect();
        assert!(tests.len() > 5);
        for (module, test) in tests {
            let file = fs::read_to_string(root.join(format!("{folder}/{module}.rs"))).unwrap();
            assert!(file.contains(&format!("fn {test}(")), "there is no test {module}::{test}");
        }
    }
}
