//! The origins that an admin trusts: for browser-based clients, and as places to return to.

use std::sync::Arc;

use connectory_toolkit::Origin;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::{IntoParams, ToSchema};

use crate::store::Db;
use crate::store::changes::Change;
use crate::store::edit::Edit;
use crate::store::settings;
use crate::{Error, Namespace, Person, Result};

const SETTING: &str = "origins";
const MOST_ORIGINS: usize = 1000;
const LONGEST_ORIGIN: usize = 300;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListedOrigin {
    /// A scheme, a host and perhaps a port, such as `https://chat.example.com`.
    pub origin: String,
}

impl Namespace {
    /// Whether an admin has listed the origin of `url`.
    pub async fn lists_origin(&self, url: &str) -> Result<bool> {
        let load = || async { read(&mut *self.store.reader().await?).await.map(Arc::from) };
        let listed = self.origins.get_or_load(&(), load).await?;
        Ok(Origin::of(url).is_some_and(|origin| listed.contains(&origin)))
    }

    pub async fn listed_origins(&self, person: &Person) -> Result<Vec<ListedOrigin>> {
        person.require_admin()?;
        Ok(read(&mut *self.store.reader().await?).await?.iter().map(ListedOrigin::of).collect())
    }

    /// Listing an origin again changes nothing.
    pub async fn add_origin(&self, person: &Person, typed: &str) -> Result<ListedOrigin> {
        person.require_admin()?;
        let origin = parse(typed)?;
        let mut edit = self.edit(person).await?;
        let mut listed = read(edit.db()).await?;
        if let Err(place) = listed.binary_search(&origin) {
            if listed.len() >= MOST_ORIGINS {
                let message = format!("The limit is {MOST_ORIGINS} origins. Remove one first.");
                return Err(Error::Conflict(message));
            }
            listed.insert(place, origin.clone());
            save(edit, &listed, "origin.add", &origin).await?;
        }
        Ok(ListedOrigin::of(&origin))
    }

    pub async fn remove_origin(&self, person: &Person, typed: &str) -> Result<()> {
        person.require_admin()?;
        let origin = parse(typed)?;
        let mut edit = self.edit(person).await?;
        let mut listed = read(edit.db()).await?;
        let place = listed.binary_search(&origin);
        listed.remove(place.map_err(|_| Error::NotFound(format!("{origin} is not listed.")))?);
        save(edit, &listed, "origin.remove", &origin).await
    }
}

impl ListedOrigin {
    fn of(origin: &Origin) -> Self {
        Self { origin: origin.to_string() }
    }
}

/// In order.
async fn read(db: &mut Db) -> Result<Vec<Origin>> {
    Ok(settings::read(db, SETTING).await?.unwrap_or_default())
}

async fn save(mut edit: Edit<'_>, listed: &[Origin], action: &str, origin: &Origin) -> Result<()> {
    settings::write(edit.db(), SETTING, &listed).await?;
    edit.audit("", action, origin.as_str()).await?;
    edit.changed(Change::Everything);
    edit.commit().await
}

/// A path is refused, not dropped: whoever types one would be trusting more than they think.
fn parse(typed: &str) -> Result<Origin> {
    let is_whole = |origin: &Origin| {
        Url::parse(typed).is_ok_and(|url| url.as_str() == format!("{origin}/"))
            && !origin.as_str().contains('*')
            && origin.as_str().len() <= LONGEST_ORIGIN
    };
    Origin::of(typed).filter(is_whole).ok_or_else(|| {
        let message = "Give a scheme, a host and perhaps a port, with no path or wildcard, such as \
                       https://chat.example.com.";
        Error::in_field("origin", message)
    })
}
