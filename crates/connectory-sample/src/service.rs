//! Everything the service remembers, behind one lock, and the making of its secrets.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use sha2::{Digest, Sha256};

use crate::caller::{Auth, Caller};
use crate::notes::Notes;
use crate::oauth::Code;

#[derive(Clone)]
pub(crate) struct Service(Arc<Mutex<State>>);

impl Service {
    pub(crate) fn new() -> io::Result<Self> {
        let mut state = State { token_lifetime: Duration::from_hours(1), ..State::default() };
        getrandom::fill(&mut state.entropy).map_err(io::Error::other)?;
        state.client_secret = state.new_secret();
        Ok(Self(Arc::new(Mutex::new(state))))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct State {
    entropy: [u8; 32],
    pub(crate) secrets: Vec<String>,
    pub(crate) client_secret: String,
    /// By secret.
    pub(crate) credentials: HashMap<String, Credential>,
    pub(crate) codes: HashMap<String, Code>,
    /// The user of each token that is not yet spent.
    pub(crate) refresh_tokens: HashMap<String, String>,
    pub(crate) refresh_requests: usize,
    pub(crate) token_lifetime: Duration,
    pub(crate) notes: Notes,
}

impl State {
    /// An unguessable value. Deriving it from the entropy drawn at the start cannot fail.
    pub(crate) fn nonce(&mut self) -> String {
        self.entropy = Sha256::digest(self.entropy).into();
        BASE64_URL_SAFE_NO_PAD.encode(&self.entropy[..18])
    }

    /// The prefix keeps a secret from starting with `-`, which a command line takes for a flag.
    pub(crate) fn new_secret(&mut self) -> String {
        let secret = format!("sample_{}", self.nonce());
        self.secrets.push(secret.clone());
        secret
    }

    pub(crate) fn issue(&mut self, caller: Caller, expiry: Option<Instant>) -> String {
        let secret = self.new_secret();
        self.credentials.insert(secret.clone(), Credential { caller, expiry });
        secret
    }

    /// The user's one secret of this kind, made on first use.
    pub(crate) fn lasting_secret(&mut self, user: &str, auth: Auth) -> String {
        match self.credentials.iter().find(|(_, held)| held.caller.is(user, auth)) {
            Some((secret, _)) => secret.clone(),
            None => self.issue(Caller { user: user.to_owned(), auth }, None),
        }
    }

    pub(crate) fn holder_of(&self, secret: &str) -> Option<&Caller> {
        let held = self.credentials.get(secret)?;
        held.expiry.is_none_or(|expiry| Instant::now() < expiry).then_some(&held.caller)
    }
}

pub(crate) struct Credential {
    pub(crate) caller: Caller,
    /// Only access tokens have one.
    expiry: Option<Instant>,
}

impl Credential {
    /// Leaves a lasting secret as it is.
    pub(crate) fn expire_at(&mut self, moment: Instant) {
        self.expiry = self.expiry.and(Some(moment));
    }
}
