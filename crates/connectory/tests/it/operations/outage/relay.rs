//! The network between a server and its database, which can go silent as it does in a failover.

use std::net::SocketAddr;

use connectory_testbed::{Database, Postgres};
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

pub(crate) struct Relay {
    failovers: watch::Sender<()>,
}

impl Relay {
    /// A new database, and the relay through which it is reached.
    pub(crate) async fn to_new_database(postgres: &Postgres) -> (Self, Database) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let database = postgres.create_database().await.reached_at(listener.local_addr().unwrap());
        let (failovers, behind) = (watch::Sender::new(()), postgres.address());
        let notices = failovers.subscribe();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let mut failover = notices.clone();
                failover.mark_unchanged();
                tokio::spawn(carry(client, behind, failover));
            }
        });
        (Self { failovers }, database)
    }

    /// The connections made so far neither answer nor hang up. New ones work.
    pub(crate) fn fail_over(&self) {
        self.failovers.send_replace(());
    }
}

async fn carry(mut client: TcpStream, behind: SocketAddr, mut failover: watch::Receiver<()>) {
    let Ok(mut database) = TcpStream::connect(behind).await else { return };
    client.set_nodelay(true).and(database.set_nodelay(true)).unwrap();
    tokio::select! {
        _ = copy_bidirectional(&mut client, &mut database) => return,
        _ = failover.changed() => drop(database),
    }
    std::future::pending::<()>().await;
}
