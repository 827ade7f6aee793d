//! `connectory serve`: from flags to a running server, and back to a clean stop.
//!
//! Whatever can be wrong with the options or the store fails the start, before the port is opened. A
//! stop lets writes finish and the audit drain, for a bounded time.

mod client;
mod listener;
mod logs;
#[cfg(test)]
mod new_kind;
pub(crate) mod observe;
mod options;
mod process;
pub(crate) mod prometheus;
mod recover;

use std::fs::File;

use anyhow::{Result, anyhow};
use connectory_namespace::{Database, Error, FIRST_ADMIN, KeyKind, Namespace, NewKey, Person};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Notify;

pub(crate) use self::options::{Options, address};
pub(crate) use self::process::{block_on, stop_signal};
pub(crate) use self::recover::Recovery;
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
    block_on(options.log_format, async {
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
            println!("Its data directory is {}", data_dir.path().display());
            println!("Its master key is {}", options.master_key(data_dir).display());
        }
        started.serve(stop).await;
        Ok(())
    })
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
        let (namespace, stopping) = (&self.namespace, Notify::new());
        let serving = async {
            let (app, most_clients) = (App::new(namespace.clone()), namespace.capacity().clients());
            listener::serve(self.listener, app, most_clients, stopping.notified()).await;
            namespace.close().await;
        };
        let stopped_twice = async {
            stop.await;
            tracing::info!("stopping once the requests in progress are answered, or at Ctrl-C");
            namespace.drain();
            stopping.notify_one();
            tokio::signal::ctrl_c().await
        };
        tokio::select! {
            () = serving => {}
            Ok(()) = stopped_twice => {
                tracing::warn!("stopping without waiting for requests, writes or refreshes");
                namespace.close_at_once().await;
            }
        }
    }
}

fn listen(address: std::net::SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    // So that a restart need not wait for old connections. On Windows it would share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Leaves an api key for the CLI. A replica that has none gets its own.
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
