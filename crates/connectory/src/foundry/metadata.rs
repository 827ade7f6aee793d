//! A Foundry connection's `metadata`, which the facade and the CLI's `--metadata` both take.

use std::collections::{BTreeMap, HashMap};

use connectory_namespace::document::Text;
use connectory_namespace::{ActionInputs, Error, Result, document};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::gallery::ENTITY;
use super::registration::Registration;
use super::{check_among, read_json, within};

pub(super) const KIND: &str = "gateway_connector";
pub(super) const REGISTRATION: &str = "mcpserverConfigProperties";

#[derive(Default)]
pub(crate) struct Metadata {
    /// Each place that names the connector, and the name there.
    connectors: Vec<(&'static str, String)>,
    /// The rest of `connectionproperties`.
    settings: BTreeMap<String, Text>,
    registration: Option<Registration>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Written {
    #[serde(rename = "type")]
    kind: Option<String>,
    tool_entity_id: Option<String>,
    #[serde(alias = "connectionProperties")]
    connectionproperties: Option<Value>,
    #[serde(alias = "mcpServerConfigProperties")]
    mcpserver_config_properties: Option<Value>,
}

impl Metadata {
    pub(crate) fn read(written: Value) -> Result<Self> {
        Self::check(written).map_err(within("metadata"))
    }

    fn check(written: Value) -> Result<Self> {
        let written: Written = document::parse(written)?;
        check_among("type", written.kind.as_deref(), &[KIND])?;
        let mut settings: BTreeMap<String, Text> =
            embedded("connectionproperties", written.connectionproperties)?.unwrap_or_default();
        let registration: Option<Registration> =
            embedded(REGISTRATION, written.mcpserver_config_properties)?;
        // An id that a script has kept from Foundry's own gallery says nothing to us.
        let entity = written.tool_entity_id.as_deref().and_then(|id| id.strip_prefix(ENTITY));
        let named = [
            ("connectionproperties", settings.remove("connectorName").map(|name| name.0)),
            ("toolEntityId", entity.map(str::to_owned)),
            (REGISTRATION, registration.as_ref().and_then(Registration::connector)),
        ];
        let connectors = named.into_iter().filter_map(|(place, name)| Some((place, name?)));
        Ok(Self { connectors: connectors.collect(), settings, registration })
    }

    pub(crate) fn connector(&self) -> Option<&str> {
        self.connectors.first().map(|(_, name)| name.as_str())
    }

    /// Those whose inputs [`Self::write_into`] wants.
    pub(crate) fn operations(&self) -> Vec<&str> {
        self.registration.as_ref().map(Registration::operations).unwrap_or_default()
    }

    /// Changes the document of the connection `name`. An operation without `inputs` is passed on as
    /// it was written, and saving the document then says what is wrong with it.
    pub(crate) fn write_into(
        &self,
        name: &str,
        document: &mut Value,
        inputs: &HashMap<String, ActionInputs>,
    ) -> Result<()> {
        let connector = document["connector"].as_str().unwrap_or_default();
        if let Some((place, other)) = self.connectors.iter().find(|(_, it)| it != connector) {
            let message = format!("This names the connector `{other}`, not `{connector}`.");
            return Err(Error::in_field(format!("metadata.{place}"), message));
        }
        for (name, value) in &self.settings {
            document["settings"][name] = value.0.as_str().into();
        }
        let Some(registration) = &self.registration else { return Ok(()) };
        let place = format!("metadata.{REGISTRATION}");
        registration.write_into(name, document, inputs).map_err(within(&place))
    }
}

/// Foundry's metadata holds only strings, so a structure stands in one as JSON.
fn embedded<T: DeserializeOwned>(field: &str, written: Option<Value>) -> Result<Option<T>> {
    let read = |written| match written {
        Value::String(text) => document::parse(read_json(text.as_bytes())?),
        structure => document::parse(structure),
    };
    written.map(read).transpose().map_err(within(field))
}
