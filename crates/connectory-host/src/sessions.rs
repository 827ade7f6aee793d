//! The sessions that are open, within the limit on processes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use connectory_controls::shape::Mask;
use connectory_toolkit::Credential;
use http::{HeaderMap, StatusCode};
use tokio_util::task::TaskTracker;

use crate::launch::Launch;
use crate::server::Refusal;
use crate::session::{Program, Session};
use crate::{Entry, Limits};

/// At the limit, a session that has been idle this long makes way for a new one.
const SPARE_AFTER: Duration = Duration::from_secs(60);

type Open = HashMap<String, Arc<Session>>;

pub(crate) struct Sessions {
    open: Arc<Mutex<Open>>,
    homes: PathBuf,
    limits: Limits,
    tasks: TaskTracker,
}

impl Sessions {
    pub(crate) fn new(homes: PathBuf, limits: Limits) -> Self {
        Self { open: Arc::default(), homes, limits, tasks: TaskTracker::new() }
    }

    /// Starts a program, and gives its session's id.
    pub(crate) fn open(
        &self,
        name: &str,
        entry: &Entry,
        headers: &HeaderMap,
    ) -> Result<(String, Arc<Session>), Refusal> {
        let own = entry.env.iter().map(|(name, it)| Ok((name.clone(), it.fill(headers)?)));
        let own = own.collect::<Result<Vec<_>, &http::HeaderName>>().map_err(|header| {
            Refusal::new(StatusCode::BAD_REQUEST, format!("`{name}` needs the header `{header}`."))
        })?;
        let sent = entry
            .headers()
            .into_iter()
            .filter_map(|name| Some((name.as_str(), headers.get(name)?.to_str().ok()?)));
        let secrets = own.iter().map(|(name, value)| (name.as_str(), value.as_str())).chain(sent);
        let mask = mask_of(secrets);
        let named = own.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let reply_mask = mask_of(named.filter(|(name, value)| is_secret(name, value)));

        let mut open = lock(&self.open);
        self.make_room(&open)?;
        // Not the session's id, which is a secret.
        let supervisor = Launch::new(entry, own, &self.homes.join(random_name())).spawn();
        let supervisor = supervisor.map_err(|cause| {
            Refusal::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                format!("`{name}` could not be started: {cause}."),
            )
        })?;
        let program = Program { supervisor, mask, reply_mask, advice: advice(entry) };
        let (session, running) = Session::start(name, program, self.limits);
        let (id, all) = (random_name(), self.open.clone());
        open.insert(id.clone(), session.clone());
        let ended = id.clone();
        self.tasks.spawn(async move {
            running.await;
            lock(&all).remove(&ended);
        });
        Ok((id, session))
    }

    pub(crate) fn find(&self, name: &str, id: &str) -> Option<Arc<Session>> {
        lock(&self.open).get(id).filter(|session| session.entry == name).cloned()
    }

    pub(crate) async fn end_all(&self) {
        lock(&self.open).values().for_each(|session| session.end());
        self.tasks.close();
        self.tasks.wait().await;
    }

    fn make_room(&self, open: &Open) -> Result<(), Refusal> {
        let limit = self.limits.processes;
        if open.values().filter(|session| !session.has_ended()).count() < limit {
            return Ok(());
        }
        let idle = open
            .values()
            .filter(|it| !it.has_ended())
            .filter_map(|it| Some((it.idle_since()?, it)));
        let spare =
            idle.min_by_key(|(since, _)| *since).filter(|(since, _)| since.elapsed() > SPARE_AFTER);
        spare.map(|(_, session)| session.end()).ok_or_else(|| {
            Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                format!("The host is at its limit of {limit} processes. Try again shortly."),
            )
        })
    }
}

fn mask_of<'a>(secrets: impl Iterator<Item = (&'a str, &'a str)>) -> Mask {
    Mask::new(&secrets.fold(Credential::default(), |all, (name, it)| all.with(name, it)))
}

/// Masking every variable in replies would also take out paths and addresses that agents need.
fn is_secret(name: &str, value: &str) -> bool {
    const WORDS: [&str; 7] = ["AUTH", "CREDENTIAL", "KEY", "PASS", "_PAT", "SECRET", "TOKEN"];
    const LOOKALIKES: [&str; 3] = ["AUTHOR_", "MAX_TOKENS", "_PATH"];
    const SETTINGS: [&str; 5] = ["_ENABLED", "_LIMIT", "_METHOD", "_MODE", "_TYPE"];
    let name = LOOKALIKES.iter().fold(name.to_ascii_uppercase(), |name, it| name.replace(it, ""));
    // A key in base64 may begin with a slash too.
    let is_path = value.starts_with('/') && Path::new(value).exists();
    let is_setting = SETTINGS.iter().any(|end| name.ends_with(end)) || is_path;
    let has_password = value.split_once("://").is_some_and(|(_, rest)| rest.contains('@'));
    has_password || (WORDS.iter().any(|word| name.contains(word)) && !is_setting)
}

fn advice(entry: &Entry) -> &'static str {
    if entry.access.network {
        "It is confined: if it needs a file or folder, add that to its entry's `paths`."
    } else {
        "It is confined: if it needs a file or folder, add that to its entry's `paths`, and if it \
         needs the network, as `npx` and `uvx` do to download it, add `\"network\": true`."
    }
}

fn random_name() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has randomness");
    hex::encode(bytes)
}

fn lock(open: &Mutex<Open>) -> MutexGuard<'_, Open> {
    open.lock().unwrap_or_else(PoisonError::into_inner)
}
