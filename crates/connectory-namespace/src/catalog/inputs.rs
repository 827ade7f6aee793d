//! What connectors and their actions take, shown before any connection exists.

use std::collections::HashMap;
use std::sync::Arc;

use connectory_toolkit::{ActionSummary, AuthScheme, Connector, ParameterOutline, Tool, Trigger};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use sqlx::AssertSqlSafe;
use utoipa::ToSchema;

use crate::store::{from_json, placeholders, to_json};
use crate::threads::off_thread;
use crate::{Error, Namespace, Person, Result};

/// Far below what either database lets one statement bind.
const NAMES_PER_QUERY: usize = 500;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ActionInputs {
    pub name: String,
    pub description: String,
    #[schema(value_type = Object)]
    pub input_schema: Value,
    /// Each argument, with the name that the definition declares for it.
    #[schema(value_type = Vec<Object>)]
    pub parameters: Vec<ParameterOutline>,
}

/// All that a connector takes, worked out when it was added.
pub struct ConnectorOutline {
    pub schemes: Vec<AuthScheme>,
    /// `[{name, title, description, parameters}]`. It is large, and only ever passed on.
    pub actions: Box<RawValue>,
}

#[derive(Serialize)]
struct ActionOutline<'a> {
    name: &'a str,
    title: &'a str,
    description: &'a str,
    parameters: Vec<ParameterOutline>,
}

impl Namespace {
    pub async fn action_inputs(
        &self,
        person: &Person,
        connector: &str,
        action: &str,
    ) -> Result<ActionInputs> {
        let (connector, name) = (self.current(person, connector).await?, action.to_owned());
        off_thread(move || {
            let tool = connector.tool(&name).map_err(|error| Error::NotFound(error.to_string()));
            let Tool { description, input_schema, .. } = tool?;
            let parameters = connector.parameters(&name);
            Ok(ActionInputs { name, description, input_schema: input_schema.parse(), parameters })
        })
        .await
    }

    /// The operations that wait for an event. None of them can be selected.
    pub async fn connector_triggers(
        &self,
        person: &Person,
        connector: &str,
    ) -> Result<Vec<Trigger>> {
        Ok(self.current(person, connector).await?.triggers())
    }

    /// By name, for those of `names` that are in the catalog. They come from [`Self::connectors`].
    pub async fn connector_outlines(
        &self,
        _: &Person,
        names: &[&str],
    ) -> Result<HashMap<String, ConnectorOutline>> {
        let mut outlines = HashMap::new();
        for names in names.chunks(NAMES_PER_QUERY) {
            let mut query = sqlx::query_as::<_, (String, String, String)>(AssertSqlSafe(format!(
                "SELECT name, auth, outline FROM connectors JOIN definitions USING (digest)
                 WHERE name IN ({})",
                placeholders(names.len())
            )));
            for name in names {
                query = query.bind(*name);
            }
            for (name, schemes, actions) in query.fetch_all(self.store.readers()).await? {
                let (schemes, actions) = (from_json(schemes)?, from_json(actions)?);
                outlines.insert(name, ConnectorOutline { schemes, actions });
            }
        }
        for name in names {
            if !outlines.contains_key(*name)
                && let Some(entry) = super::built_in::named(name).await?
            {
                let (schemes, actions) =
                    (from_json(&entry.auth)?, from_json(entry.outline.unpacked())?);
                outlines.insert((*name).to_owned(), ConnectorOutline { schemes, actions });
            }
        }
        Ok(outlines)
    }

    async fn current(&self, person: &Person, connector: &str) -> Result<Arc<dyn Connector>> {
        let mut db = self.store.reader().await?;
        let digest = super::own::visible(&mut db, person, connector).await?.digest;
        self.definition(&mut db, &digest).await
    }
}

/// What is stored for [`ConnectorOutline::actions`].
pub(super) fn outline(connector: &dyn Connector, actions: &[ActionSummary]) -> String {
    to_json(&Vec::from_iter(actions.iter().map(|action| ActionOutline {
        name: &action.name,
        title: &action.title,
        description: &action.description,
        parameters: connector.parameters(&action.name),
    })))
}
