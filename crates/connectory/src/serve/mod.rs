//! `connectory serve`: from flags to a running server, and back to a clean stop.

mod listener;
mod logs;
pub(crate) mod observe;
mod options;
pub(crate) mod prometheus;

use std::fs::File;

use anyhow::{Result, anyhow};
use connectory_namespace::{Database, Error, FIRST_ADMIN, KeyKind, Namespace, NewKey, Person};
use tokio::net::{TcpListener, TcpSocket};

use self::logs::LogFormat;
pub(crate) use self::options::{Options, address};
use crate::app::App;
use crate::data_dir::{DataDir, claim_database};

const BACKLOG: u32 = 8192;

/// A server that is listening, and has yet to answer.
pub(crate) struct Started {
    pub(crate) namespace: Namespace,
    /// Present when the data directory has just been given its admin key.
    pub(crate) sign_in_link: Option<String>,
    listener: TcpListener,
    _database_claim: Option<File>,
}

pub(crate) fn run(options: &Options, data_dir: &DataDir) -> Result<()> {
    block_on_logging(options.log_format, async {
        let stop = stop_signal()?;
        let mut stop = std::pin::pin!(stop);
        // A start can wait long for another replica's migration, and is safe to give up.
        let started = tokio::select! {
            started = Started::new(options, data_dir) => started?,
            () = &mut stop => return Ok(()),
        };
        println!("Connectory is running at {}", started.namespace.public_url());
        if let Some(link) = &started.sign_in_link {
            println!("Sign in as {FIRST_ADMIN}: {link}");
            println!("Its data and master key are in {}", data_dir.path().display());
        }
        started.serve(stop).await;
        Ok(())
    })
}

/// Sets the process up to be a server, and runs `work` in it.
pub(crate) fn block_on(work: impl Future<Output = Result<()>>) -> Result<()> {
    block_on_logging(None, work)
}

fn block_on_logging(
    format: Option<LogFormat>,
    work: impl Future<Output = Result<()>>,
) -> Result<()> {
    logs::start(format);
    // Each call that waits on an upstream holds two sockets, and the usual soft limit is 1,024.
    if let Err(cause) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%cause, "the limit on open files could not be raised");
    }
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        prometheus::start();
        work.await
    });
    // All that matters has finished. A name lookup that hangs is not waited for.
    runtime.shutdown_background();
    outcome
}

impl Started {
    pub(crate) async fn new(options: &Options, data_dir: &DataDir) -> Result<Self> {
        options.check()?;
        let listener = listen(options.listen).map_err(|cause| {
            anyhow!(
                "Cannot listen on {} ({cause}); stop whatever uses that port, or choose another \
                 with --listen.",
                options.listen
            )
        })?;
        let address = listener.local_addr()?;
        let config = options.config(data_dir, address)?;
        data_dir.create()?;
        let claim = match &config.database {
            Database::Sqlite(path) => Some(claim_database(path)?),
            Database::Postgres(_) => None,
        };
        // Each of these is one sentence already, which its causes would only repeat.
        let namespace =
            Namespace::open(config).await.map_err(|error| anyhow!(error.to_string()))?;
        if let Some(file) = &options.apply {
            crate::cli::configuration::apply_at_start(&namespace, file).await?;
        }
        data_dir.write_url(&options::local_url(address))?;
        let sign_in_link = welcome_admin(&namespace, data_dir).await?;
        Ok(Self { namespace, sign_in_link, listener, _database_claim: claim })
    }

    pub(crate) async fn serve(self, stop: impl Future<Output = ()>) {
        let stop = async {
            stop.await;
            tracing::info!("stopping once the requests in progress are answered");
            self.namespace.drain();
        };
        listener::serve(self.listener, App::new(self.namespace.clone()), stop).await;
        self.namespace.close().await;
    }
}

fn listen(address: std::net::SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    // So that a restart need not wait for old connections. On Windows it would share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Leaves an api key for the CLI. Deleting it and restarting is how a locked-out admin gets back in.
async fn welcome_admin(namespace: &Namespace, data_dir: &DataDir) -> Result<Option<String>> {
    if data_dir.admin_key().is_some() {
        return Ok(None);
    }
    let host = Person::host();
    let new = NewKey::new(FIRST_ADMIN, KeyKind::Api, "Left in the server's data directory");
    match namespace.create_key(&host, &new).await {
        Ok(issued) => data_dir.write_admin_key(&issued.key)?,
        // The namespace has other admins, and has done away with this one.
        Err(Error::NotFound(_)) => return Ok(None),
        Err(error) => return Err(error.into()),
    }
    Ok(Some(namespace.create_sign_in_link(&host, FIRST_ADMIN).await?.url))
}

/// Listens from now on, so that a signal right after the start is not missed.
#[cfg(unix)]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { drop(interrupt.recv().await) })
}
