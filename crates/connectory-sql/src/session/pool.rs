//! The sessions of one connection, to one address, shared by all of its logins.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use connectory_toolkit::{Credential, ErrorCode, ToolError};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};

use super::{Access, Backend, Login, Session, Stage, Statement};
use crate::engine::Account;
use crate::failure::Failure;
use crate::rows::Rows;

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
}

/// A login and its share of the pool.
pub(crate) struct Member {
    login: Login,
    /// What was last found out about the account, and when.
    account: Mutex<Option<(Account, Instant)>>,
    places: Arc<Semaphore>,
}

struct Open {
    session: Box<dyn Session>,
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
    pub is_cancelled: bool,
}

impl Default for Pool {
    fn default() -> Self {
        Self { places: Arc::new(Semaphore::new(SESSIONS)), state: Mutex::default() }
    }
}

impl Pool {
    /// The pool's member for `credential`. `login` is asked only for one that is new here.
    pub(crate) fn member(
        self: &Arc<Self>,
        credential: &Credential,
        login: impl FnOnce() -> Result<Login, Failure>,
    ) -> Result<Arc<Member>, Failure> {
        // Users who share a login share its sessions, which are reset between calls.
        let key = credential.digest("");
        let mut state = self.state();
        if let Some(member) = state.members.get(&key) {
            return Ok(member.clone());
        }
        let places = Arc::new(Semaphore::new(SESSIONS_OF_A_LOGIN));
        let member = Arc::new(Member { login: login()?, account: Mutex::default(), places });
        if state.members.is_empty() {
            tokio::spawn(sweep(Arc::downgrade(self)));
        }
        state.members.insert(key, member.clone());
        Ok(member)
    }

    pub(crate) async fn lease(
        self: &Arc<Self>,
        member: &Arc<Member>,
        patience: Duration,
    ) -> Result<Lease, Failure> {
        let places = async {
            let acquire = |places: &Arc<Semaphore>| places.clone().acquire_owned();
            let own = acquire(&member.places).await.expect("a pool is never closed");
            [own, acquire(&self.places).await.expect("a pool is never closed")]
        };
        let places = timeout(patience, places).await.map_err(|_| all_busy())?;
        let (open, is_reused) = match self.take_idle(member) {
            Some(open) => (open, true),
            None => (Box::pin(Open::new(member.clone())).await?, false),
        };
        Ok(Lease { held: Some((open, places)), pool: self.clone(), is_reused, is_cancelled: false })
    }

    pub(crate) fn close_idle(&self, member: &Arc<Member>) {
        self.state().idle.retain(|(open, _)| !Arc::ptr_eq(&open.member, member));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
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

impl Member {
    /// What is known of the account, unless that is older than `age`.
    pub(crate) fn account(&self, age: Duration) -> Option<Account> {
        let known = self.account.lock().unwrap_or_else(PoisonError::into_inner);
        known.as_ref().filter(|(_, since)| since.elapsed() < age).map(|(it, _)| it.clone())
    }

    /// Returns what was known before.
    pub(crate) fn remember(&self, account: Account) -> Option<Account> {
        let mut known = self.account.lock().unwrap_or_else(PoisonError::into_inner);
        known.replace((account, Instant::now())).map(|(before, _)| before)
    }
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
        Ok(Self { session, backend, member, opened: Instant::now() })
    }
}

/// If this fails, the server's own timeout still stops the statement.
async fn cancel(Member { login, .. }: &Member, backend: Backend) {
    timeout(LOGIN_TIMEOUT, login.engine.cancel(login, backend)).await.ok();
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
    fn open(&mut self) -> &mut Open {
        &mut self.held.as_mut().expect("a lease has its session until it is dropped").0
    }

    pub(crate) fn session(&mut self) -> &mut dyn Session {
        &mut *self.open().session
    }

    /// Runs `statement`, and gives `None` if it is out of time. A change that is out of time is
    /// cancelled and then waited for, because only the database knows whether it took effect.
    pub(crate) async fn run(
        &mut self,
        statement: Statement<'_>,
        rows: &mut Rows,
    ) -> Option<Result<(), Failure>> {
        let Self { held, is_cancelled, .. } = self;
        let (Open { session, member, backend, .. }, _) = held.as_mut()?;
        let mut running = session.run(statement, rows);
        let outcome = timeout(statement.timeout, &mut running).await.ok();
        if outcome.is_some() || statement.access == Access::Read {
            return outcome;
        }
        *is_cancelled = true;
        Box::pin(cancel(member, *backend)).await;
        timeout(LOGIN_TIMEOUT, running).await.ok()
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
                // The session stays open meanwhile, since a pooler forgets one that has closed.
                runtime.spawn(async move {
                    cancel(&open.member, open.backend).await;
                    drop((open, places));
                });
            }
        }
    }
}
