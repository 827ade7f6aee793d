//! Everything that a server has said to a test, kept so that it can be searched for secrets.

use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) place: String,
    pub(crate) content: Vec<u8>,
}

impl Entry {
    pub(crate) fn new(place: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self { place: place.into(), content: content.into() }
    }

    /// Looks for the secret as it is, and in hex, which is how PostgreSQL dumps bytes.
    pub(crate) fn holds(&self, secret: &str) -> bool {
        let found = |needle: &str| memchr::memmem::find(&self.content, needle.as_bytes()).is_some();
        found(secret) || found(&hex::encode(secret))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Transcript(Arc<Mutex<Vec<Entry>>>);

impl Transcript {
    pub(crate) fn keep(&self, place: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.0.lock().expect("an unpoisoned transcript").push(Entry::new(place, content));
    }

    pub(crate) fn entries(&self) -> Vec<Entry> {
        self.0.lock().expect("an unpoisoned transcript").clone()
    }
}
