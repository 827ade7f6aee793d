//! Starting and stopping a namespace, and what all its parts share.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use connectory_egress::{Egress, EgressConfig, EgressError};
use connectory_toolkit::{Connector, Origin};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::app::LoadedApp;
use crate::approval::ApprovalWriter;
use crate::audit::AuditLog;
use crate::budget::{self, Budget, Capacity};
use crate::catalog::{Catalog, ConnectorKinds};
use crate::connection::Runtimes;
use crate::file;
use crate::grant::{Grant, GrantId};
use crate::identity::{KeyUses, Rate};
use crate::server::Namesakes;
use crate::store::cache::Cache;
use crate::store::changes;
use crate::store::changes::Feed;
use crate::store::{Database, Store, backup};
use crate::telemetry::{Collector, Exporter, RequestScope};
use crate::threads::joined;
use crate::vault::Vault;
use crate::vault::token::HashedToken;
use crate::{Caller, Error, Result, Server, ServerName, audit, grant, identity};

const SWEEP_EVERY: Duration = Duration::from_secs(60);
/// At shutdown: a little longer than an upstream has to answer a write.
const FINISH_WITHIN: Duration = Duration::from_secs(65);
const FLUSH_WITHIN: Duration = Duration::from_secs(5);
const FLUSH_AGAIN_AFTER: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Config {
    pub database: Database,
    /// Created when both it and the store are new.
    pub master_key_file: PathBuf,
    /// Where browsers and agents reach this namespace, without a final slash.
    pub public_url: String,
    pub egress: EgressConfig,
    /// Per key and replica. Zero sets no limit.
    pub calls_per_second: u64,
    pub capacity: Capacity,
    /// In bytes, for all kept replies and uploads. One user may fill a quarter, and one app half.
    pub file_quota: u64,
    /// How long a person has to decide, and then the agent to repeat its call.
    pub approval_lifetime: Duration,
    /// `None` keeps the audit for ever.
    pub audit_retention: Option<Duration>,
    /// `None` makes no spans.
    pub collector: Option<Collector>,
}

impl Config {
    /// With no limit on the rate of calls, no collector, and an audit that is kept for ever.
    pub fn new(database: Database, master_key_file: PathBuf, public_url: &str) -> Self {
        Self {
            database,
            master_key_file,
            public_url: public_url.to_owned(),
            egress: EgressConfig::default(),
            calls_per_second: 0,
            file_quota: file::USUAL_FILE_QUOTA,
            capacity: Capacity::default(),
            approval_lifetime: Duration::from_secs(3600),
            audit_retention: None,
            collector: None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("Cannot use the database ({0}); check --database-url and the data directory.")]
    Database(#[from] sqlx::Error),
    #[error(
        "This store has format {found} and this Connectory knows formats up to {known}, so it was \
         left untouched; run a newer Connectory."
    )]
    NewerStore { found: i64, known: i64 },
    #[error(
        "This database's encoding is {0}, which cannot hold all that agents write; use one made \
         with `CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0`."
    )]
    Encoding(String),
    #[error(
        "Cannot use the master key {} ({cause}); put the store's master key there, or name its \
         file with --master-key-file.", path.display()
    )]
    MasterKeyFile { path: PathBuf, cause: std::io::Error },
    #[error(
        "The master key in {} is shorter than {shortest} bytes; use the store's own key, or for a \
         new store the output of `openssl rand -hex 32`.", path.display()
    )]
    ShortMasterKey { path: PathBuf, shortest: usize },
    #[error(
        "The master key in {} is not the one that sealed this store; restore the right file, or \
         name it with --master-key-file.", .0.display()
    )]
    WrongMasterKey(PathBuf),
    #[error(transparent)]
    Egress(#[from] EgressError),
    #[error(transparent)]
    Namespace(#[from] Error),
}

/// One deployment: its catalog, users and projects. Cheap to clone.
#[derive(Clone)]
pub struct Namespace(Arc<Parts>);

pub struct Parts {
    pub(crate) config: Config,
    pub(crate) store: Store,
    pub(crate) vault: Vault,
    pub(crate) egress: Egress,
    pub(crate) feed: Feed,
    pub(crate) audit: AuditLog,
    pub(crate) approvals: ApprovalWriter,
    pub(crate) budget: Budget,
    pub(crate) exporter: Option<Exporter>,
    pub(crate) callers: Cache<HashedToken, Caller>,
    pub(crate) apps: Cache<String, Arc<LoadedApp>>,
    pub(crate) end_user_rates: Cache<String, Arc<Rate>>,
    pub(crate) connections: Cache<ServerName, Arc<Server>>,
    pub(crate) toolboxes: Cache<ServerName, Arc<Server>>,
    /// By the name that the connection has, or would have.
    pub(crate) namesakes: Cache<ServerName, Namesakes>,
    pub(crate) grants: Cache<GrantId, Arc<Grant>>,
    pub(crate) catalog: Cache<(), Arc<Catalog>>,
    /// Parsed definitions by digest. They are large, and wanted only while someone is connecting.
    pub(crate) definitions: Cache<String, Arc<dyn Connector>>,
    pub(crate) kinds: ConnectorKinds,
    pub(crate) runtimes: Runtimes,
    pub(crate) origins: Cache<(), Arc<[Origin]>>,
    pub(crate) key_uses: KeyUses,
    /// Work that must finish even if whoever asked for it goes away.
    pub(crate) tasks: TaskTracker,
    /// Cancelled when the server is told to stop, while requests are still being answered.
    pub(crate) draining: CancellationToken,
    pub(crate) stopping: CancellationToken,
    closed: CancellationToken,
}

impl Deref for Namespace {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl Namespace {
    pub async fn open(config: Config) -> Result<Self, StartError> {
        Self::open_with(config, ConnectorKinds::default()).await
    }

    /// For a program that brings kinds of connector of its own.
    pub async fn open_with(config: Config, kinds: ConnectorKinds) -> Result<Self, StartError> {
        let namespace = Self::attach(config, kinds).await?;
        namespace.start().await?;
        Ok(namespace)
    }

    /// Opens the store, and does nothing that could disturb a server that is running on it.
    pub(crate) async fn attach(config: Config, kinds: ConnectorKinds) -> Result<Self, StartError> {
        let egress = Egress::new(config.egress.clone())?;
        let store = Store::open(&config.database).await?;
        Ok(Self(Arc::new(Parts {
            // The feed first, so that it reports whatever changes after the vault has been read.
            feed: Feed::open(&store).await?,
            vault: Vault::open(&store, &config.master_key_file).await?,
            exporter: config.collector.clone().map(|it| Exporter::start(it, egress.clone())),
            audit: AuditLog::start(store.clone()),
            approvals: ApprovalWriter::start(store.clone()),
            budget: Budget::new(config.capacity),
            callers: Cache::new(200_000),
            apps: Cache::new(2_000),
            end_user_rates: Cache::new(200_000),
            connections: Cache::new(20_000),
            toolboxes: Cache::new(2_000),
            namesakes: Cache::new(20_000),
            grants: Cache::new(200_000),
            catalog: Cache::new(8),
            definitions: Cache::new(8),
            origins: Cache::new(8),
            key_uses: KeyUses::default(),
            kinds,
            runtimes: Runtimes::default(),
            tasks: TaskTracker::new(),
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            closed: CancellationToken::new(),
            config,
            store,
            egress,
        })))
    }

    async fn start(&self) -> Result<()> {
        backup::remove_unfinished_copy(&self.config.database);
        grant::release_leases(&self.store).await?;
        self.create_defaults().await?;
        self.install_built_in_connectors().await?;
        // It outlasts the other tasks, which at shutdown may be waiting for the database to return.
        let following = self.clone().follow_changes();
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(following));
        self.in_background(self.clone().listen_for_changes());
        self.in_background(self.clone().deliver_events());
        self.in_background(self.clone().keep_tidy());
        Ok(())
    }

    /// Tells requests that are only waiting to answer now, since the server is about to stop.
    pub fn drain(&self) {
        self.draining.cancel();
    }

    /// Lets writes and refreshes finish, then flushes the audit and the spans. No wait is endless.
    pub async fn close(&self) {
        self.stopping.cancel();
        self.tasks.close();
        if timeout(FINISH_WITHIN, self.tasks.wait()).await.is_err() {
            tracing::error!(
                left = self.tasks.len(),
                "writes or refreshes were cut off by the stop"
            );
        }
        self.close_at_once().await;
    }

    /// Flushes the audit and the traces, and waits for nothing else.
    pub async fn close_at_once(&self) {
        self.stopping.cancel();
        let flushing = async {
            while self.audit.flush_all().await.is_err() {
                tokio::time::sleep(FLUSH_AGAIN_AFTER).await;
            }
            self.key_uses.write(&self.store).await.unwrap_or_else(|error| error.log());
        };
        if timeout(FLUSH_WITHIN, flushing).await.is_err() {
            tracing::error!("the last audit records could not be written before the stop");
        }
        self.closed.cancel();
        if let Some(exporter) = &self.exporter {
            exporter.close().await;
        }
        self.store.close().await;
    }

    pub fn public_url(&self) -> &str {
        &self.config.public_url
    }

    /// Runs `work` until it ends or the namespace closes.
    pub(crate) fn in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }

    /// Runs `work` to its end, even if the caller stops waiting.
    pub async fn detached<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> T {
        let work = budget::Weight::current().run(RequestScope::carry_into(work));
        joined(self.tasks.spawn(work).await)
    }

    async fn keep_tidy(self) {
        loop {
            self.definitions.forget_all();
            self.budget.sweep();
            self.store.close_unused_connections().await;
            if self.store.check_reachable().is_ok() {
                self.sweep_store().await;
            }
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    }

    /// One step that keeps failing must not let the other steps' tables grow.
    async fn sweep_store(&self) {
        let log = |outcome: Result<()>| outcome.unwrap_or_else(|error| error.log());
        log(self.resume_rotation().await);
        log(self.runtimes.sweep(&self.store).await);
        log(changes::sweep(&self.store).await);
        log(identity::sweep(&self.store).await);
        log(self.key_uses.write(&self.store).await);
        log(file::sweep(&self.store).await);
        log(self.sweep_approvals().await);
        log(grant::sweep(&self.store).await);
        log(self.sweep_apps().await);
        if let Some(retention) = self.config.audit_retention {
            log(audit::sweep(&self.store, retention).await);
        }
    }
}
