//! Throwaway PostgreSQL clusters and databases, driven through PostgreSQL's own programs.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use rustix::process::Signal;
use url::Url;

use crate::process::UnprivilegedHome;
use crate::{Invocation, Port, Process};

/// Debian keeps the server's programs off `PATH`, in a directory for each major version.
/// `CONNECTORY_TEST_POSTGRES_BIN` names the directory of another installation.
fn program(name: &str) -> PathBuf {
    if let Some(directory) = env::var_os("CONNECTORY_TEST_POSTGRES_BIN") {
        return PathBuf::from(directory).join(name);
    }
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let candidates = versions.map(|version| version.path().join("bin").join(name));
    candidates.filter(|path| path.exists()).max().unwrap_or_else(|| name.into())
}

pub(crate) fn psql(url: &Url) -> Command {
    let mut command = Command::new(program("psql"));
    command.args([
        "--no-psqlrc",
        "--quiet",
        "--no-align",
        "--tuples-only",
        "--set=ON_ERROR_STOP=1",
    ]);
    command.args(["--dbname", url.as_str()]);
    command
}

/// A cluster of a test's own, for one that stops or restarts it.
pub struct Postgres {
    process: Process,
    port: Port,
    home: UnprivilegedHome,
}

impl Postgres {
    pub async fn start() -> Self {
        let (home, port) = (UnprivilegedHome::new(), Port::reserve());
        initialize(&home).await;
        Self { process: serve(&home, &port, &[]).await, port, home }
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    pub async fn create_database(&self) -> Database {
        self.create_database_with("").await
    }

    /// `options` are those of `CREATE DATABASE`.
    pub async fn create_database_with(&self, options: &str) -> Database {
        let url = format!("postgres://postgres@{}/postgres", self.port.address());
        Database::create(url.parse().expect("a valid URL"), options).await
    }

    /// Ends every session and shuts down, as `pg_ctl stop` does.
    pub async fn stop(&mut self) {
        self.process.signal(Signal::INT);
        self.process.exit().await;
    }

    /// Starts again on the same port and data, after a stop if it is still running.
    pub async fn restart(&mut self) {
        self.stop().await;
        self.process = serve(&self.home, &self.port, &[]).await;
    }
}

pub(crate) async fn initialize(home: &UnprivilegedHome) {
    Invocation::from(home.command(&program("initdb")))
        .args(["--pgdata=data", "--username=postgres", "--auth=trust", "--no-sync"])
        .args(["--encoding=UTF8", "--locale=C"])
        .run()
        .await
        .success();
}

pub(crate) async fn serve(home: &UnprivilegedHome, port: &Port, options: &[&str]) -> Process {
    let mut command = home.command(&program("postgres"));
    command.args(["-D", "data", "-h", "127.0.0.1", "-p", &port.number().to_string()]);
    command.args(["--unix_socket_directories=", "--fsync=off", "--max_connections=300"]);
    let mut process = Process::spawn(command.args(options)).dropped_with(Signal::QUIT);
    process.line_after("ready to accept connections").await.expect("PostgreSQL to start");
    process
}

/// PgBouncer in front of a cluster, with nothing set but where to listen and whom to let in.
pub struct PgBouncer {
    _process: Process,
    port: Port,
    _home: UnprivilegedHome,
}

impl PgBouncer {
    pub async fn start(postgres: &Postgres) -> Self {
        let (home, port) = (UnprivilegedHome::new(), Port::reserve());
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={} user=postgres\n[pgbouncer]\n\
             listen_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\nauth_type = any\n",
            postgres.port.number(),
            port.number(),
        );
        fs::write(home.path().join("pgbouncer.ini"), settings).expect("a settings file");
        let mut command = home.command("/usr/sbin/pgbouncer".as_ref());
        let mut process = Process::spawn(command.arg("pgbouncer.ini"));
        process.line_after("process up").await.expect("PgBouncer to start");
        Self { _process: process, port, _home: home }
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }
}

/// An empty database, removed when dropped.
pub struct Database {
    name: String,
    url: Url,
    cluster_url: Url,
    own_cluster: Option<Postgres>,
}

impl Database {
    /// In the cluster at `CONNECTORY_TEST_POSTGRES_URL`, or else in one started for it alone.
    pub async fn fresh() -> Self {
        if let Ok(url) = env::var("CONNECTORY_TEST_POSTGRES_URL") {
            let url = url.parse().expect("a URL in CONNECTORY_TEST_POSTGRES_URL");
            return Self::create(url, "").await;
        }
        let cluster = Postgres::start().await;
        let mut database = cluster.create_database().await;
        database.own_cluster = Some(cluster);
        database
    }

    async fn create(cluster_url: Url, options: &str) -> Self {
        let name = format!("connectory_test_{:016x}", getrandom::u64().expect("a random number"));
        let create =
            Invocation::from(psql(&cluster_url)).stdin(format!("CREATE DATABASE {name} {options}"));
        create.run().await.success();
        let mut url = cluster_url.clone();
        url.set_path(&name);
        Self { name, url, cluster_url, own_cluster: None }
    }

    /// The same database, through a pooler or a relay on loopback.
    pub fn reached_at(mut self, address: SocketAddr) -> Self {
        self.url.set_port(Some(address.port())).expect("a URL with a host");
        self
    }

    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Runs a script, such as a [`Self::dump`], and gives its rows with `|` between columns.
    pub async fn sql(&self, script: &str) -> String {
        Invocation::from(psql(&self.url)).stdin(script).run().await.success().trim_end().to_owned()
    }

    /// The output of `pg_dump`.
    pub async fn dump(&self) -> String {
        Invocation::new(program("pg_dump")).args([self.url()]).run().await.success()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // This fails only if the test has stopped its own cluster, whose files then go anyway.
        let remove = format!("--command=DROP DATABASE {} WITH (FORCE)", self.name);
        psql(&self.cluster_url).arg(remove).output().ok();
    }
}
