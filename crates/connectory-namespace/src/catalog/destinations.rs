//! Where a connector sends data, worked out as a connection's is, before there is any.

use std::collections::{BTreeMap, BTreeSet};

use connectory_toolkit::{AuthKind, AuthScheme, Binding, ConnectionState, Connector, Field};

use super::own;
use crate::threads::off_thread;
use crate::{Namespace, Person, Result};

/// Each choice of a setting is one more binding.
const MOST_CHOICES: usize = 40;

impl Namespace {
    /// Every host that some settings lead to. Empty if a manager must say where the service is.
    pub async fn connector_destinations(&self, person: &Person, name: &str) -> Result<Vec<String>> {
        let mut db = self.store.reader().await?;
        let digest = own::visible(&mut db, person, name).await?.digest;
        let connector = self.definition(&mut db, &digest).await?;
        drop(db);
        Ok(off_thread(move || destinations(&*connector)).await.into_iter().collect())
    }
}

fn destinations(connector: &dyn Connector) -> BTreeSet<String> {
    let mut schemes = connector.auth();
    if schemes.is_empty() {
        schemes.push(AuthScheme::plain(AuthKind::None));
    }
    let mut origins = BTreeSet::new();
    for scheme in schemes {
        for settings in variants(&scheme.settings).take(MOST_CHOICES) {
            let binding =
                Binding { settings, scheme: scheme.clone(), base_url: None, api_key_place: None };
            if let Ok(bound) = connector.bind(&binding, &ConnectionState::default()) {
                origins.extend(bound.origins().iter().map(ToString::to_string));
            }
        }
    }
    origins
}

/// The usual settings, and then each with one choice changed. Free text stands for itself.
fn variants(fields: &[Field]) -> impl Iterator<Item = BTreeMap<String, String>> {
    let needed = fields.iter().filter(|field| field.required && field.default.is_none());
    let usual = BTreeMap::from_iter(needed.map(|field| {
        let word = field.name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        (field.name.clone(), field.allowed.first().cloned().unwrap_or(format!("your-{word}")))
    }));
    let choices = fields.iter().flat_map(|field| field.allowed.iter().map(move |it| (field, it)));
    [None].into_iter().chain(choices.map(Some)).map(move |choice| {
        let mut settings = usual.clone();
        settings.extend(choice.map(|(field, value)| (field.name.clone(), value.clone())));
        settings
    })
}
