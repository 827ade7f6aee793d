//! The docs' examples, and the schema that editors check them with.

use std::path::Path;

use connectory_testbed::{Connectory, Invocation};
use serde_json::{Value, json};

use crate::{BINARY, start};

const GUIDE: &str = include_str!("../../../../../docs/managing/configuration-as-code.md");
const SCHEMA: &str = include_str!("../../../../../docs/connectory.schema.json");

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Runs a page in one shell. A YAML block is the file that its first line names, and a block of
/// text is something that the commands print.
pub(crate) async fn run_examples(server: &Connectory, page: &str) {
    let folder = tempfile::tempdir().unwrap();
    let mut script = "cd \"$FOLDER\"\nPATH=\"$PROGRAMS:$PATH\"\n".to_owned();
    for (language, text) in blocks(page) {
        match language {
            "sh" => script.push_str(text),
            "yaml" => {
                let name = text.lines().next().unwrap().trim_start_matches("# ");
                script.push_str(&format!("cat >{name} <<'END'\n{text}END\n"));
            }
            _ => {}
        }
    }
    let shell = Invocation::new("sh").args(["-ec", &script]).env("FOLDER", folder.path());
    let shell = shell.env("PROGRAMS", Path::new(BINARY).parent().unwrap());
    let shell = shell.env("CONNECTORY_URL", server.url()).env("CONNECTORY_TOKEN", server.key());
    let shell = shell.env("CONNECTORY_DATA_DIR", server.data_dir());
    let printed = shell.env("GITEA_SECRET", "not-a-real-secret").run().await.success();
    for (_, expected) in blocks(page).filter(|(language, _)| *language == "text") {
        assert!(printed.contains(expected), "{expected}\nis not in\n{printed}");
    }
}

#[tokio::test]
async fn the_guide_runs_as_written() {
    run_examples(&start().await, GUIDE).await;
}

/// No tool is called, so nothing is sent to GitHub.
#[tokio::test]
async fn the_readme_makes_a_real_connection() {
    let mut sections = include_str!("../../../../../README.md").split("\n## ");
    let section = sections.find(|section| section.starts_with("A real connection")).unwrap();
    let server = start().await;

    // Its reader has only the data directory.
    let page = format!("```sh\nunset CONNECTORY_URL CONNECTORY_TOKEN\n```{section}");
    run_examples(&server, &page).await;

    let agent = server.person("alice").await.agent("/projects/default/connections/git/mcp");
    assert_eq!(agent.tool_names().await, ["GetIssue", "CreateIssue"]);
}

#[tokio::test]
async fn the_published_schema_is_current() {
    let current = Invocation::new(BINARY).args(["schema"]).json().await.unwrap();
    let is_current = current == serde_json::from_str::<Value>(SCHEMA).unwrap();
    assert!(is_current, "run `connectory schema > docs/connectory.schema.json`");
}

#[test]
fn the_schema_takes_the_examples_and_refuses_a_slip() {
    let schema = jsonschema::validator_for(&serde_json::from_str(SCHEMA).unwrap()).unwrap();
    let files =
        blocks(GUIDE).filter(|(language, text)| *language == "yaml" && !text.contains("openapi:"));
    let read = |(_, text): (_, &str)| connectory_openapi::document::read("c.yaml", text.as_bytes());
    let files = Vec::from_iter(files.map(read));
    assert_eq!(files.len(), 2);
    for file in files {
        let file = file.unwrap();
        schema.validate(&file).unwrap();
    }
    let with =
        |action: Value| json!({"connections": {"a": {"connector": "box", "actions": [action]}}});
    assert!(schema.validate(&with(json!("GetFileMetadata"))).is_ok());
    assert!(schema.validate(&with(json!({"name": "GetFileMetadata", "pins": {}}))).is_err());
}
