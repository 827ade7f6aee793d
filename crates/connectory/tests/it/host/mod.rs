//! `connectory host`, with a real server in front of it.

mod confinement;
mod official;
mod processes;

use std::path::{Path, PathBuf};

use connectory_testbed::{Agent, Connectory, Invocation, Process, eventually};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{BINARY, start};

const TOKEN: &str = "the-hosts-own-long-token";
const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/host/program.sh");

struct Hosted {
    server: Connectory,
    process: Process,
    url: String,
    folder: TempDir,
}

/// The tests' own program, with these further fields.
fn program(mut fields: Value) -> Value {
    (fields["command"], fields["args"]) = (json!("sh"), json!([PROGRAM]));
    fields
}

fn host_command(folder: &Path, file: &str, data_dir: &Path) -> Invocation {
    std::fs::write(folder.join("mcp.json"), file).unwrap();
    Invocation::new(BINARY)
        .args(["host", "--listen", "127.0.0.1:0"])
        .args([folder.join("mcp.json"), "--homes".into(), folder.join("homes")])
        .env("CONNECTORY_HOST_TOKEN", TOKEN)
        .env("CONNECTORY_DATA_DIR", data_dir)
        .env("OF_THE_HOST", "ambient")
}

impl Hosted {
    async fn start(entries: Value, flags: &[&str]) -> Self {
        Self::start_with(TempDir::new().unwrap(), &json!({ "mcpServers": entries }), |it| {
            it.args(flags)
        })
        .await
    }

    async fn start_with(
        folder: TempDir,
        file: &Value,
        adjust: impl FnOnce(Invocation) -> Invocation,
    ) -> Self {
        let server = start().await;
        let command = adjust(host_command(folder.path(), &file.to_string(), server.data_dir()));
        let mut process = Process::spawn(&mut command.into_command());
        let url = process.line_after("The host is running at ").await.unwrap();
        Self { server, process, url, folder }
    }

    /// Runs the command that the host printed for `entry`, with further flags.
    async fn connect(&self, entry: &str, flags: &str) -> Result<String, String> {
        let log = self.process.log();
        let printed = log.lines().find(|line| line.contains(&format!("create {entry} "))).unwrap();
        let script = format!("{} {flags} --json", printed.replacen("connectory", BINARY, 1));
        let shell = Invocation::new("sh").args(["-c", &script]).env("CONNECTORY_HOST_TOKEN", TOKEN);
        let shell = shell
            .env("CONNECTORY_URL", self.server.url())
            .env("CONNECTORY_TOKEN", self.server.key());
        Ok(shell.json().await?["url"].as_str().unwrap().to_owned())
    }

    /// An agent of a new user's, whose calls are not gated.
    async fn agent(&self, entry: &str) -> Agent {
        let url = self.connect(entry, "--trust-hints").await.unwrap();
        self.server.add_user(&format!("user-of-{entry}")).await.agent(&url)
    }

    fn homes(&self) -> Vec<PathBuf> {
        let homes = std::fs::read_dir(self.folder.path().join("homes")).unwrap();
        homes.map(|home| home.unwrap().path()).collect()
    }
}

/// What the program prints for `script`, with a space for most punctuation.
async fn run(agent: &Agent, script: &str) -> String {
    agent.call("run", json!({ "script": script })).await.text().trim().to_owned()
}

async fn wait_until_gone(pid: &str) {
    // A process that has ended, and that nobody has waited for yet, has no command line.
    let command_line = format!("/proc/{}/cmdline", pid.parse::<u32>().unwrap());
    eventually(async || std::fs::read(&command_line).unwrap_or_default().is_empty()).await;
}
