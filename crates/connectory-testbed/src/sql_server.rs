//! Real PostgreSQL, MariaDB and MySQL servers for agents to query, with passwords and TLS.

use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::{fs, process::Command};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustix::process::Signal;
use tokio::sync::Mutex;

use crate::postgres;
use crate::process::UnprivilegedHome;
use crate::{Invocation, Port, Process, installed};

const MYSQL_OPTIONS: [&str; 4] = [
    "--no-defaults",
    "--innodb-buffer-pool-size=32M",
    "--innodb-flush-log-at-trx-commit=0",
    "--performance-schema=off",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Postgres,
    Mariadb,
    Mysql,
}

/// Its certificate names `127.0.0.1`, and no host.
pub struct SqlServer {
    engine: Engine,
    process: Process,
    port: Port,
    home: UnprivilegedHome,
}

/// A database of a test's own, with an account of the same name that may do anything in it.
pub struct Shop {
    pub server: Arc<SqlServer>,
    pub name: String,
}

impl Engine {
    /// The connector's name.
    pub fn connector(self) -> &'static str {
        if self == Self::Postgres { "postgres" } else { "mysql" }
    }

    /// Whichever of the two is written for this engine.
    pub fn pick<T>(self, postgres: T, mysql: T) -> T {
        if self == Self::Postgres { postgres } else { mysql }
    }
}

impl SqlServer {
    pub async fn start(engine: Engine) -> Self {
        let (home, port) = (UnprivilegedHome::new(), Port::reserve());
        let data = format!("--datadir={}", home.path().join("data").display());
        match engine {
            Engine::Postgres => {
                postgres::initialize(&home).await;
                let rules = "host all postgres all trust\nhost all all all scram-sha-256\n";
                fs::write(home.path().join("data/pg_hba.conf"), rules).expect("to write the rules");
            }
            Engine::Mariadb => {
                Invocation::from(home.command(Path::new("mariadb-install-db")))
                    .args(MYSQL_OPTIONS)
                    .args([&data, "--auth-root-authentication-method=normal", "--skip-test-db"])
                    .run()
                    .await
                    .success();
            }
            Engine::Mysql => {
                Invocation::from(home.command(&installed("CONNECTORY_TEST_MYSQLD")))
                    .args(MYSQL_OPTIONS)
                    .args([&data, "--initialize-insecure", "--innodb-redo-log-capacity=8M"])
                    .run()
                    .await
                    .success();
            }
        }
        certify(home.path());
        Self { engine, process: serve(engine, &home, &port).await, port, home }
    }

    /// The server that other running tests use, or a new one. It stops with its last user.
    pub async fn shared(engine: Engine) -> Arc<Self> {
        static RUNNING: [Mutex<Weak<SqlServer>>; 3] = [const { Mutex::const_new(Weak::new()) }; 3];
        let mut running = RUNNING[engine as usize].lock().await;
        if let Some(server) = running.upgrade() {
            return server;
        }
        let server = Arc::new(Self::start(engine).await);
        *running = Arc::downgrade(&server);
        server
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// The certificate of the authority that signed the server's.
    pub fn ca_file(&self) -> PathBuf {
        self.directory().join("ca.pem")
    }

    /// Where the server may write files.
    pub fn directory(&self) -> &Path {
        self.home.path()
    }

    /// Ends every session, and starts again on the same port and data.
    pub async fn restart(&mut self) {
        self.process.signal(self.engine.pick(Signal::INT, Signal::TERM));
        self.process.exit().await;
        self.process = serve(self.engine, &self.home, &self.port).await;
    }

    async fn sql(&self, database: &str, script: &str) -> String {
        let port = self.port().to_string();
        let command = if self.engine == Engine::Postgres {
            let url = format!("postgres://postgres@127.0.0.1:{port}/{database}");
            postgres::psql(&url.parse().expect("a valid URL"))
        } else {
            let mut command = Command::new("mariadb");
            command.args(["--no-defaults", "--batch", "--skip-column-names", "--user=root"]);
            command.args(["--host=127.0.0.1", "--port", &port, "--default-character-set=utf8mb4"]);
            command.arg(database);
            command
        };
        let output = Invocation::from(command).stdin(script).run().await.success();
        output.trim_end().replace('\t', "|")
    }
}

impl Shop {
    pub const PASSWORD: &str = "pass-4-the-shop";

    pub async fn new(engine: Engine) -> Self {
        Self::on(SqlServer::shared(engine).await).await
    }

    pub async fn on(server: Arc<SqlServer>) -> Self {
        let name = format!("shop_{:08x}", getrandom::u32().expect("a random number"));
        let password = Self::PASSWORD;
        let script = server.engine.pick(
            format!("create role {name} login password '{password}'; create database {name} owner {name}"),
            format!(
                "create database {name} character set utf8mb4; \
                 create user {name} identified by '{password}'; grant all on {name}.* to {name}"
            ),
        );
        server.sql(server.engine.connector(), &script).await;
        Self { server, name }
    }

    /// Without TLS.
    pub fn url(&self) -> String {
        self.url_at("127.0.0.1", self.server.port()) + "?sslmode=disable"
    }

    pub fn url_at(&self, host: &str, port: u16) -> String {
        format!("{}://{host}:{port}/{}", self.server.engine.connector(), self.name)
    }

    /// Runs a script whose tables belong to the account, and gives its rows with `|` between columns.
    pub async fn sql(&self, script: &str) -> String {
        let role = self.server.engine.pick(format!("set role {};", self.name), String::new());
        self.sql_as_administrator(&(role + script)).await
    }

    pub async fn sql_as_administrator(&self, script: &str) -> String {
        self.server.sql(&self.name, script).await
    }

    /// Lets the account write the server's files.
    pub async fn make_privileged(&self) {
        let name = &self.name;
        let grant = self
            .server
            .engine
            .pick(format!("alter role {name} superuser"), format!("grant file on *.* to {name}"));
        self.sql_as_administrator(&grant).await;
    }

    /// How many sessions the account has whose running statement contains `text`.
    pub async fn sessions_running(&self, text: &str) -> usize {
        let sessions = self.server.engine.pick(
            "(select usename as who, case when state = 'active' then query end as info from pg_stat_activity)",
            "(select user as who, info from information_schema.processlist)",
        );
        let name = &self.name;
        let count = format!(
            "select count(*) from {sessions} s where who = '{name}' and coalesce(info, '') like '%{text}%'"
        );
        self.sql_as_administrator(&count).await.parse().expect("a count")
    }
}

fn certify(directory: &Path) {
    let key = || KeyPair::generate().expect("a key");
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, key()).expect("an authority");
    let (names, key) = (CertificateParams::new(["127.0.0.1".to_owned()]), key());
    let certificate = names.and_then(|it| it.signed_by(&key, &authority)).expect("a certificate");
    let owner = fs::metadata(directory).expect("a directory").uid();
    for (name, pem) in [
        ("ca.pem", authority.pem()),
        ("cert.pem", certificate.pem()),
        ("key.pem", key.serialize_pem()),
    ] {
        let path = directory.join(name);
        fs::write(&path, pem)
            .and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(0o600)))
            .and_then(|()| chown(&path, Some(owner), None))
            .expect("to write a file that only the server reads");
    }
}

async fn serve(engine: Engine, home: &UnprivilegedHome, port: &Port) -> Process {
    let file =
        |option: &str, name: &str| format!("--{option}={}", home.path().join(name).display());
    let (program, own_options): (_, &[&str]) = match engine {
        Engine::Postgres => {
            let (certificate, key) =
                (file("ssl_cert_file", "cert.pem"), file("ssl_key_file", "key.pem"));
            let options = ["--ssl=on", &certificate, &key, "--max_prepared_transactions=2"];
            return postgres::serve(home, port, &options).await;
        }
        Engine::Mariadb => ("/usr/sbin/mariadbd".into(), &[]),
        Engine::Mysql => (
            installed("CONNECTORY_TEST_MYSQLD"),
            &["--mysqlx=off", "--skip-log-bin", "--innodb-redo-log-capacity=8M"],
        ),
    };
    let mut command = home.command(&program);
    command.args(MYSQL_OPTIONS).args(own_options);
    command.args(["--bind-address=127.0.0.1", &format!("--port={}", port.number())]);
    command.args([file("datadir", "data"), file("socket", "socket"), file("secure-file-priv", "")]);
    command.args([file("ssl-cert", "cert.pem"), file("ssl-key", "key.pem")]);
    let mut process = Process::spawn(&mut command);
    process.line_after("ready for connections").await.expect("the server to start");
    process
}
