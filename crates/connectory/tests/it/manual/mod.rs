//! The manual, held to what it says: its links lead somewhere, and its examples run.

mod links;
mod reader;
mod tutorial;

pub(crate) use self::reader::{blocks, run_examples};
use crate::start;

/// No tool is called, so nothing is sent to GitHub.
#[tokio::test]
async fn the_readme_makes_a_real_connection() {
    let readme = include_str!("../../../../../README.md");
    let server = start().await;

    let reader = reader::Reader::new().with("CONNECTORY_DATA_DIR", server.data_dir());
    reader.follow(section(readme, "A real connection")).await;

    let agent = server.person("alice").await.agent("/projects/default/connections/git/mcp");
    assert_eq!(agent.tool_names().await, ["GetIssue", "CreateIssue"]);
}

/// The section whose heading begins with `heading`.
fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    let found = page.split("\n## ").find(|section| section.starts_with(heading));
    found.unwrap_or_else(|| panic!("the page has no section `{heading}`"))
}
