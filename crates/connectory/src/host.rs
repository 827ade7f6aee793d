//! `connectory host`: from flags and a client's file to a running host of local MCP programs.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use connectory_document::read_strictly;
use connectory_host::{Entry, Host, Limits, Programs};
use connectory_toolkit::{tool_name, visible};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::net::TcpListener;

use crate::cli::duration;
use crate::data_dir::DataDir;
use crate::serve::{address, stop_signal};

const TOKEN: &str = "CONNECTORY_HOST_TOKEN";
const SHORTEST_TOKEN: usize = 16;
/// Where the service unit and the container keep a server's data.
const SERVICE_DATA_DIR: &str = "/var/lib/connectory";
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A file with `mcpServers` or `servers`, as Claude Desktop, Cursor and VS Code keep
    file: PathBuf,
    #[arg(long, env = "CONNECTORY_HOST_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:7421", value_parser = address)]
    listen: SocketAddr,
    /// The most programs that run at once
    #[arg(long, value_name = "COUNT", default_value_t = 100)]
    max_processes: usize,
    /// The longest message to or from a program
    #[arg(long, value_name = "BYTES", default_value_t = 32 << 20)]
    max_line_bytes: usize,
    /// How long a program has to start
    #[arg(long, value_name = "DURATION", default_value = "45s", value_parser = duration)]
    start_timeout: Duration,
    /// How long a program is kept without a request
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration)]
    idle_timeout: Duration,
    /// Where programs' private homes are made [default: connectory-host, in your cache directory]
    #[arg(long, env = "CONNECTORY_HOST_HOMES", value_name = "DIR")]
    homes: Option<PathBuf>,
}

pub(crate) fn run(options: &Options, data_dir: Option<&DataDir>) -> Result<()> {
    let token = std::env::var(TOKEN).ok().filter(|token| token.trim().len() >= SHORTEST_TOKEN);
    let token = token.ok_or_else(|| {
        anyhow!("Set {TOKEN} to at least {SHORTEST_TOKEN} characters, such as the output of `openssl rand -hex 32`.")
    })?;
    let homes = options.homes.clone().or_else(|| Some(dirs::cache_dir()?.join("connectory-host")));
    let homes = homes.context("This account has no cache directory, so give --homes.")?;
    std::fs::create_dir_all(&homes).with_context(|| format!("Cannot make {}", homes.display()))?;
    let master_key = std::env::var_os("CONNECTORY_MASTER_KEY_FILE").map(PathBuf::from);
    let secret = [
        Some(&*homes),
        Some(Path::new(SERVICE_DATA_DIR)),
        data_dir.map(DataDir::path),
        master_key.as_deref(),
    ];

    let shown = options.file.display().to_string();
    let bytes = std::fs::read(&options.file).with_context(|| format!("Cannot read {shown}"))?;
    let Programs { entries, skipped } = Programs::read(
        &read_strictly(&shown, &bytes)?,
        &options.file,
        &Vec::from_iter(secret.into_iter().flatten()),
    )?;

    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .with_ansi(false)
        .init();
    // Programs end with the thread that started them, so there is only the one.
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let stop = stop_signal()?;
        let listener = TcpListener::bind(options.listen).await;
        let listener = listener.with_context(|| format!("Cannot listen on {}", options.listen))?;
        let url = format!("http://{}", listener.local_addr()?);
        let commands = Vec::from_iter(entries.iter().map(|(name, it)| connecting(&url, name, it)));
        let host = Host::new(entries, token.trim(), &homes, options.limits())?;
        for (name, reason) in skipped {
            println!("`{}` is not served, since {reason}.", visible(&name));
        }
        println!("Connect each program to a server whose --allow-network covers this address:\n");
        println!("{}\n", commands.join("\n"));
        println!("The host is running at {url}");
        host.serve(listener, stop).await;
        Ok(())
    })
}

impl Options {
    fn limits(&self) -> Limits {
        Limits {
            processes: self.max_processes,
            line_bytes: self.max_line_bytes,
            start: self.start_timeout,
            idle: self.idle_timeout,
        }
    }
}

/// The command that makes an entry's connection. Nothing in it is special to a shell but the token.
fn connecting(url: &str, name: &str, entry: &Entry) -> String {
    let credential = match entry.headers().first() {
        None => format!("--auth bearer --secret \"token=${TOKEN}\""),
        Some(header) => format!(
            "--auth api_key --per-user --api-key-header {header} --secret-header Authorization=host \
             --secret \"host=Bearer ${TOKEN}\""
        ),
    };
    format!(
        "  connectory connection create {} --connector-name mcp --base-url {url}/{}/mcp {credential} --action '*'",
        tool_name(name).trim_start_matches('-'),
        utf8_percent_encode(name, SEGMENT),
    )
}
