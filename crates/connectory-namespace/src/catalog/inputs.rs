//! The arguments of an action, shown before any connection exists.

use connectory_openapi::{ActionOptions, Binding};
use connectory_toolkit::{AuthKind, AuthScheme};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::namespace::off_thread;
use crate::{Error, Namespace, Person, Result};

/// Stands in for what a manager would supply. No request is ever built with it.
const NOWHERE: &str = "https://example.invalid";

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ActionInputs {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

impl Namespace {
    pub async fn action_inputs(
        &self,
        _: &Person,
        connector: &str,
        action: &str,
    ) -> Result<ActionInputs> {
        let mut db = self.store.reader().await?;
        let digest = super::listed(&mut db, connector).await?.digest;
        let connector = self.definition(&mut db, &digest).await?;
        let name = action.to_owned();
        off_thread(move || {
            let scheme = connector.auth().into_iter().next();
            let scheme = scheme.unwrap_or_else(|| AuthScheme::plain(AuthKind::None));
            let needed = scheme.settings.iter().filter(|it| it.required && it.default.is_none());
            let settings = needed.map(|setting| {
                let value = setting.allowed.first().map_or("example", String::as_str);
                (setting.name.clone(), value.to_owned())
            });
            let (base_url, settings) = (Some(NOWHERE.to_owned()), settings.collect());
            let binding = Binding { base_url, settings, scheme, api_key_place: None };
            let compiled = connector.bind(&binding)?.action(&name, &ActionOptions::default());
            let tool = compiled.map_err(Error::NotFound)?.0.tool().clone();
            Ok(ActionInputs {
                name,
                description: tool.description,
                input_schema: tool.input_schema,
            })
        })
        .await
    }
}
