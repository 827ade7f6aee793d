//! The sessions of one connection, shared by all of its logins.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use connectory_toolkit::{Credential, ErrorCode, ToolError};
use sha2::{Digest, Sha256};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};

use super::{Backend, Login, Session, Stage};
use crate::address::Address;
use crate::engine::Account;
use crate::failure::Failure;

const SESSIONS: usize = 32;
const SESSIONS_OF_A_LOGIN: usize = 16;
const LONGEST_IDLE: Duration = Duration::from_secs(60);
/// A session outlives a changed password or a dropped account by no more than this.
const LONGEST_LIFE: Duration = Duration::from_secs(600);
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);
const LOGIN_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Pool {
    places: Arc<Semaphore>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    members: HashMap<[u8; 32], Arc<Member>>,
    /// The longest idle comes first.
    idle: VecDeque<(Open, Instant)>,
    is_swept: bool,
}

/// A login and its share of the pool.
struct Member {
    login: Login,
    places: Arc<Semaphore>,
}

pub(crate) struct Open {
    pub session: Box<dyn Session>,
    /// What was last found out about the account, and when.
    pub account: Option<(Account, Instant)>,
    backend: Backend,
    member: Arc<Member>,
    opened: Instant,
}

/// A session on loan. Dropping it returns the session, or cancels and closes it.
pub(crate) struct Lease {
    held: Option<(Open, [OwnedSemaphorePermit; 2])>,
    pool: Arc<Pool>,
    pub is_reused: bool,
    /// A cancellation may arrive late, so it must find no other call's statement.
    is_cancelled: bool,
}

impl Default for Pool {
    fn default() -> Self {
        Self { places: Arc::new(Semaphore::new(SESSIONS)), state: Mutex::default() }
    }
}

impl Pool {
    /// A session for `credential` at `address`. `login` is asked only if they are new here.
    pub(crate) async fn lease(
        self: &Arc<Self>,
        (address, credential): (&Address, &Credential),
        login: impl FnOnce() -> Login,
        patience: Duration,
    ) -> Result<Lease, Failure> {
        let member = self.member(key(address, credential), login);
        let places = async {
            let acquire = |places: &Arc<Semaphore>| places.clone().acquire_owned();
            let own = acquire(&member.places).await.expect("a pool is never closed");
            [own, acquire(&self.places).await.expect("a pool is never closed")]
        };
        let places = timeout(patience, places).await.map_err(|_| all_busy())?;
        let (open, is_reused) = match self.take_idle(&member) {
            Some(open) => (open, true),
            None => (Box::pin(Open::new(member)).await?, false),
        };
        Ok(Lease { held: Some((open, places)), pool: self.clone(), is_reused, is_cancelled: false })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn member(self: &Arc<Self>, key: [u8; 32], login: impl FnOnce() -> Login) -> Arc<Member> {
        let mut state = self.state();
        if !std::mem::replace(&mut state.is_swept, true) {
            tokio::spawn(sweep(Arc::downgrade(self)));
        }
        let places = || Arc::new(Semaphore::new(SESSIONS_OF_A_LOGIN));
        let new = || Arc::new(Member { login: login(), places: places() });
        state.members.entry(key).or_insert_with(new).clone()
    }

    /// The member's latest live session. Failing that, makes room for a new one.
    fn take_idle(&self, member: &Arc<Member>) -> Option<Open> {
        loop {
            let mut state = self.state();
            let Some(own) = state.idle.iter().rposition(|it| Arc::ptr_eq(&it.0.member, member))
            else {
                if state.idle.len() > self.places.available_permits() {
                    state.idle.pop_front();
                }
                return None;
            };
            let (mut open, _) = state.idle.remove(own)?;
            drop(state);
            if open.session.wire().is_quiet() {
                return Some(open);
            }
        }
    }
}

fn key(address: &Address, credential: &Credential) -> [u8; 32] {
    let secret = |name| credential.expose(name).unwrap_or_default();
    let (username, password) = (secret(Credential::USERNAME), secret(Credential::PASSWORD));
    let mut hash = Sha256::new();
    for part in [&address.host, &address.database, username, password] {
        hash.update(part.len().to_le_bytes());
        hash.update(part);
    }
    hash.update(address.port.to_le_bytes());
    hash.chain_update([address.ssl_mode as u8]).finalize().into()
}

fn all_busy() -> Failure {
    let message = format!(
        "Every session with the database is busy: a login has {SESSIONS_OF_A_LOGIN}, and a \
         connection {SESSIONS}. Nothing was sent. Try again shortly."
    );
    Failure::Refused(ToolError::new(ErrorCode::Throttled, message).with_retry_after(Some(1)))
}

/// Closes idle sessions and forgets their logins, for as long as the pool has any.
async fn sweep(pool: Weak<Pool>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        let Some(pool) = pool.upgrade() else { return };
        let mut state = pool.state();
        state.idle.retain(|(_, since)| since.elapsed() < LONGEST_IDLE);
        state.members.retain(|_, member| Arc::strong_count(member) > 1);
        if state.members.is_empty() {
            state.is_swept = false;
            return;
        }
    }
}

impl Open {
    async fn new(member: Arc<Member>) -> Result<Self, Failure> {
        let (session, backend) = timeout(LOGIN_TIMEOUT, member.login.open()).await.map_err(|_| {
            let seconds = LOGIN_TIMEOUT.as_secs();
            let message = format!(
                "The database did not finish a login in {seconds} s. Check the port in `base_url`."
            );
            Failure::Refused(ToolError::new(ErrorCode::Timeout, message))
        })??;
        Ok(Self { session, account: None, backend, member, opened: Instant::now() })
    }

    /// If this fails, the server's own timeout still stops the statement.
    fn cancellation(&self) -> impl Future<Output = ()> + use<> {
        let (member, backend) = (self.member.clone(), self.backend);
        async move {
            let login = &member.login;
            timeout(LOGIN_TIMEOUT, login.engine.cancel(login, backend)).await.ok();
        }
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if matches!(self.session.stage(), Stage::Clean | Stage::Spent) {
            let goodbye = self.session.goodbye();
            self.session.wire().say(goodbye);
        }
    }
}

impl Lease {
    pub(crate) fn open(&mut self) -> &mut Open {
        &mut self.held.as_mut().expect("a lease has its session until it is dropped").0
    }

    /// What stops the statement that the session is running, once it is awaited.
    pub(crate) fn cancellation(&mut self) -> impl Future<Output = ()> + use<> {
        self.open().cancellation()
    }

    pub(crate) fn mark_cancelled(&mut self) {
        self.is_cancelled = true;
    }

    /// Closes the login's idle sessions, which will have broken along with this one.
    pub(crate) fn close_idle(&mut self) {
        let member = self.open().member.clone();
        self.pool.state().idle.retain(|(open, _)| !Arc::ptr_eq(&open.member, &member));
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some((mut open, places)) = self.held.take() else { return };
        let now = Instant::now();
        match open.session.stage() {
            Stage::Clean if !self.is_cancelled && now - open.opened < LONGEST_LIFE => {
                open.session.wire().shrink();
                self.pool.state().idle.push_back((open, now));
            }
            Stage::Clean | Stage::Spent => {}
            Stage::Preparing | Stage::Running | Stage::Committing => {
                let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
                let cancellation = open.cancellation();
                // The session stays open meanwhile, since a pooler forgets one that has closed.
                runtime.spawn(async move {
                    cancellation.await;
                    drop((open, places));
                });
            }
        }
    }
}
