//! The overlay that an admin has put on a connector, which is applied to each later version of it.

use std::collections::HashMap;

use connectory_document::Overlay;
use serde_json::Value;

use super::packed::{self, Packed};
use crate::store::edit::Edit;
use crate::store::{Db, from_json, to_json};
use crate::{Error, Result};

/// What an import does about a connector's overlay.
#[derive(Clone, Debug, Default)]
pub enum OverlayChoice {
    /// Applies the one that the connector has, if any.
    #[default]
    Keep,
    Set(Overlay),
    Remove,
}

/// An overlay, and the definition that it was applied to. Applying it twice would not be the same.
#[derive(Clone)]
pub(super) struct Overlaid {
    pub(super) overlay: String,
    pub(super) original: Packed,
}

impl OverlayChoice {
    /// From an uploaded file, in JSON or YAML.
    pub fn of_file(file_name: &str, bytes: &[u8]) -> Result<Self> {
        let document = connectory_document::read(file_name, bytes);
        Self::of_document(document.map_err(|error| Error::in_field("overlay", error))?)
    }

    /// `false` removes the connector's overlay.
    pub fn of_document(document: Value) -> Result<Self> {
        if document == false {
            return Ok(Self::Remove);
        }
        Overlay::try_from(document).map(Self::Set).map_err(|it| Error::in_field("overlay", it))
    }
}

impl Overlaid {
    pub(super) fn new(overlay: &Overlay, original: &Value) -> Self {
        Self { overlay: to_json(overlay), original: Packed::json(original) }
    }
}

/// By connector.
pub(super) async fn all(db: &mut Db) -> Result<HashMap<String, String>> {
    let rows = sqlx::query_as("SELECT connector, overlay FROM overlays").fetch_all(db).await?;
    Ok(rows.into_iter().collect())
}

pub(super) async fn of(db: &mut Db, connector: &str) -> Result<Option<Value>> {
    let overlay =
        sqlx::query_scalar::<_, String>("SELECT overlay FROM overlays WHERE connector = $1");
    overlay.bind(connector).fetch_optional(db).await?.map(from_json).transpose()
}

/// A connector's overlay, and its definition as it was before that.
pub(crate) async fn with_original(db: &mut Db, connector: &str) -> Result<Option<(Value, Value)>> {
    let row = sqlx::query_as("SELECT overlay, original FROM overlays WHERE connector = $1");
    let row: Option<(String, Vec<u8>)> = row.bind(connector).fetch_optional(db).await?;
    let Some((overlay, original)) = row else { return Ok(None) };
    let original = packed::unpack(&original).map_err(|it| Error::Corrupt(it.to_string()))?;
    Ok(Some((from_json(overlay)?, from_json(original)?)))
}

impl Edit<'_> {
    pub(super) async fn put_overlay(
        &mut self,
        connector: &str,
        overlaid: Option<&Overlaid>,
    ) -> Result<()> {
        sqlx::query("DELETE FROM overlays WHERE connector = $1")
            .bind(connector)
            .execute(self.db())
            .await?;
        if let Some(Overlaid { overlay, original }) = overlaid {
            sqlx::query("INSERT INTO overlays (connector, overlay, original) VALUES ($1, $2, $3)")
                .bind(connector)
                .bind(overlay)
                .bind(original.as_bytes())
                .execute(self.db())
                .await?;
        }
        Ok(())
    }
}
