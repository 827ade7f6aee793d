//! The server's flags, each of which has an environment variable.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{Args, Parser};
use connectory_namespace::telemetry::Collector;
use connectory_namespace::{
    Bypass, Capacity, Config, Database, EgressConfig, Proxy, USUAL_FILE_QUOTA,
};
use http::{HeaderName, HeaderValue};
use ipnet::IpNet;
use url::Url;

use super::logs::LogFormat;
use crate::cli::duration;
use crate::data_dir::DataDir;

/// With less, the largest request would not fit in a key's share.
const LEAST_MIB: u32 = 256;

#[derive(Args, Debug)]
pub(crate) struct Options {
    /// The address and port to listen on
    #[arg(long, env = "CONNECTORY_LISTEN", default_value = "127.0.0.1:7420", value_parser = address)]
    pub(crate) listen: SocketAddr,
    /// Where browsers and agents reach the server, such as https://tools.example.com
    #[arg(long, env = "CONNECTORY_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Url>,
    /// A postgres:// URL [default: SQLite, in the data directory]
    #[arg(long, env = "CONNECTORY_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
    /// The key that seals every secret [default: master.key, in the data directory]
    #[arg(long, env = "CONNECTORY_MASTER_KEY_FILE", value_name = "FILE")]
    master_key_file: Option<PathBuf>,
    /// A loopback or private range that connections may reach; can be repeated
    #[arg(long, env = "CONNECTORY_ALLOW_NETWORK", value_name = "CIDR", value_delimiter = ',', value_parser = network)]
    pub(crate) allow_network: Vec<IpNet>,
    /// The most calls a second for each key; 0 sets no limit
    #[arg(long, env = "CONNECTORY_CALLS_PER_SECOND", value_name = "N", default_value_t = 1000)]
    calls_per_second: u64,
    /// The memory for requests and replies in flight, of which one key may take two thirds
    #[arg(long, env = "CONNECTORY_IN_FLIGHT_MIB", value_name = "N", default_value_t = LEAST_MIB, value_parser = clap::value_parser!(u32).range(i64::from(LEAST_MIB)..=1 << 20))]
    in_flight_mib: u32,
    /// The room for kept replies and uploads, of which one user may fill a quarter, and an app's end users half
    #[arg(long, env = "CONNECTORY_FILE_QUOTA", value_name = "MIB", default_value_t = (USUAL_FILE_QUOTA >> 20) as u32)]
    file_quota: u32,
    /// A configuration file to apply before the server answers
    #[arg(long, env = "CONNECTORY_APPLY", value_name = "FILE")]
    pub(super) apply: Option<PathBuf>,
    /// How long a person has to decide, and then the agent to repeat its call
    #[arg(long, env = "CONNECTORY_APPROVAL_LIFETIME", value_name = "TIME", default_value = "1h", value_parser = duration)]
    approval_lifetime: Duration,
    /// How long audit records and approvals are kept, such as 90d [default: for ever]
    #[arg(long, env = "CONNECTORY_AUDIT_RETENTION", value_name = "TIME", value_parser = duration)]
    audit_retention: Option<Duration>,
    /// An HTTP proxy for everything that the server sends
    #[arg(long, env = "CONNECTORY_PROXY", value_name = "URL", hide_env_values = true)]
    // Text, because clap prints a value that it cannot parse, and this one holds a password.
    proxy: Option<String>,
    /// A range or a domain to reach without the proxy; can be repeated
    #[arg(
        long,
        env = "CONNECTORY_PROXY_BYPASS",
        value_name = "CIDR|DOMAIN",
        value_delimiter = ','
    )]
    proxy_bypass: Vec<Bypass>,
    /// Give the proxy names and not checked addresses, as one with a list of domains needs
    #[arg(long, env = "CONNECTORY_PROXY_BY_NAME", value_parser = clap::builder::BoolishValueParser::new())]
    proxy_by_name: bool,
    /// Private certificate authorities to trust as well, in PEM
    #[arg(long, env = "CONNECTORY_CA_FILE", value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Listen beyond loopback without an https public URL, which sends keys unencrypted
    #[arg(long, env = "CONNECTORY_ALLOW_PLAIN_HTTP", value_parser = clap::builder::BoolishValueParser::new())]
    allow_plain_http: bool,
    /// How the log is written; CONNECTORY_LOG sets its level [default: text on a terminal, else json]
    #[arg(long, env = "CONNECTORY_LOG_FORMAT", value_name = "FORMAT", ignore_case = true)]
    pub(super) log_format: Option<LogFormat>,
    /// An OTLP/HTTP collector to send traces to, such as http://collector:4318
    #[arg(long, env = "CONNECTORY_OTLP_ENDPOINT", value_name = "URL")]
    otlp_endpoint: Option<String>,
    /// OpenTelemetry's own name for the same
    #[arg(long, env = "OTEL_EXPORTER_OTLP_ENDPOINT", hide = true)]
    otel_exporter_otlp_endpoint: Option<String>,
    /// A header for the collector; can be repeated
    #[arg(
        long,
        env = "CONNECTORY_OTLP_HEADER",
        value_name = "NAME=VALUE",
        value_delimiter = ',',
        hide_env_values = true
    )]
    otlp_header: Vec<String>,
}

impl Options {
    /// The defaults, whatever the environment says, for a server that must not touch a real one.
    pub(crate) fn defaults() -> Self {
        #[derive(Parser)]
        struct Alone {
            #[command(flatten)]
            options: Options,
        }
        let command = <Alone as clap::CommandFactory>::command().mut_args(|flag| flag.env(None));
        let parsed = clap::FromArgMatches::from_arg_matches(&command.get_matches_from(["serve"]));
        parsed.expect("every flag has a default")
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Some(url) = &self.public_url
            && format!("{}/", url.origin().ascii_serialization()) != url.as_str()
        {
            bail!(
                "--public-url takes only a scheme, host and port, such as https://tools.example.com."
            );
        }
        let is_encrypted = self.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
        if !self.listen.ip().is_loopback() && !is_encrypted && !self.allow_plain_http {
            bail!(
                "Listening on {} would send keys unencrypted; put a TLS proxy in front and give \
                 its https URL as --public-url, or pass --allow-plain-http.",
                self.listen
            );
        }
        Ok(())
    }

    /// `address` is where the server does listen, which for port 0 is not what was asked.
    pub(super) fn config(&self, data_dir: &DataDir, address: SocketAddr) -> Result<Config> {
        let read = |path: &PathBuf| {
            std::fs::read(path).with_context(|| format!("Cannot read --ca-file {}", path.display()))
        };
        let public_url = self.public_url.as_ref().map(|url| url.origin().ascii_serialization());
        Ok(Config {
            database: self.database(data_dir)?,
            master_key_file: self.master_key(data_dir),
            public_url: public_url.unwrap_or_else(|| local_url(address)),
            egress: EgressConfig {
                allow_networks: self.allow_network.clone(),
                proxy: self.proxy()?,
                extra_roots_pem: self.ca_file.as_ref().map(read).transpose()?.unwrap_or_default(),
                own_addresses: vec![address],
            },
            file_quota: u64::from(self.file_quota) << 20,
            calls_per_second: self.calls_per_second,
            capacity: Capacity {
                bytes: (self.in_flight_mib as usize).saturating_mul(1 << 20),
                files: super::process::most_open_files(),
            },
            approval_lifetime: self.approval_lifetime,
            audit_retention: self.audit_retention,
            collector: self.collector()?,
        })
    }

    pub(super) fn master_key(&self, data_dir: &DataDir) -> PathBuf {
        self.master_key_file.clone().unwrap_or_else(|| data_dir.master_key())
    }

    fn proxy(&self) -> Result<Option<Proxy>> {
        let url = self.proxy.as_deref().filter(|url| !url.is_empty());
        let proxy = url.map(|url| Proxy::new(url, self.proxy_bypass.clone(), self.proxy_by_name));
        proxy.transpose().context("Cannot use --proxy")
    }

    fn collector(&self) -> Result<Option<Collector>> {
        const PATH: &str = "/v1/traces";
        let endpoint = self.otlp_endpoint.as_ref().or(self.otel_exporter_otlp_endpoint.as_ref());
        let Some(endpoint) = endpoint.filter(|it| !it.is_empty()) else { return Ok(None) };
        let url = format!("{}{PATH}", endpoint.trim_end_matches('/').trim_end_matches(PATH));
        let url = url.parse::<http::Uri>().ok();
        let url = url.filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let header = |text: &String| {
            let (name, value) = text.split_once('=')?;
            HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok())
        };
        let headers: Option<_> = self.otlp_header.iter().map(header).collect();
        Ok(Some(Collector {
            url: url.context("--otlp-endpoint is a URL such as http://collector:4318.")?,
            headers: headers.context("--otlp-header is written NAME=VALUE.")?,
        }))
    }

    fn database(&self, data_dir: &DataDir) -> Result<Database> {
        let Some(url) = &self.database_url else {
            return Ok(Database::Sqlite(data_dir.database()));
        };
        match url.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Database::Postgres(url.as_str().into())),
            Some(("sqlite", path)) => Ok(Database::Sqlite(path.into())),
            _ => bail!("--database-url starts with postgres:// or sqlite://."),
        }
    }
}

/// How this machine reaches a server that listens on `address`.
pub(super) fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    let url = format!("http://{address}");
    url.strip_suffix(":80").map_or(url.clone(), str::to_owned)
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, String> {
    let found = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|mut it| it.next());
    found.ok_or_else(|| "give an address and a port, such as 127.0.0.1:7420".to_owned())
}

fn network(text: &str) -> Result<IpNet, String> {
    let text = text.trim();
    let parsed = text.parse().or_else(|_| text.parse::<std::net::IpAddr>().map(IpNet::from));
    parsed.map_err(|_| "give a range such as 10.0.0.0/8, or one address".to_owned())
}
