//! The catalog, as Foundry's asset gallery lists it.

use connectory_namespace::{CatalogFilter, ConnectorSummary, Error, Result};
use connectory_toolkit::{AuthKind, AuthScheme, Field};
use http::Method;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{Call, Reply, reply};

/// What a row's `entityId` starts with. The connector's name follows.
pub(super) const ENTITY: &str = "connectory://connectors/";
/// The connection parameter that stands for a user's OAuth grant.
pub(super) const TOKEN: &str = "token";
const CONTAINER: &str = "connectors-registry-prod-bl";
const USUAL_PAGE: usize = 100;
const LARGEST_PAGE: usize = 5_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Search {
    free_text_search: Option<String>,
    filters: Option<Vec<Filter>>,
    page_size: Option<usize>,
    skip: Option<usize>,
    /// The count costs nothing, so it is always there.
    #[serde(rename = "includeTotalResultCount")]
    _count: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    field: Column,
    operator: Operator,
    values: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Column {
    EntityContainerId,
    EntityId,
    Type,
    Kind,
    Labels,
    #[serde(rename = "annotations/name")]
    Name,
    #[serde(rename = "properties/title")]
    Title,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Operator {
    Eq,
    Ne,
    Contains,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    total_count: usize,
    value: Vec<Row<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    entity_id: String,
    annotations: Value,
    properties: Properties<'a>,
}

#[derive(Serialize)]
struct Properties<'a> {
    title: &'a str,
    description: &'a str,
    publisher: &'a str,
    #[serde(rename = "x-ms-connection-parameters")]
    connection_parameters: Map<String, Value>,
    actions: &'a RawValue,
}

pub(super) async fn answer(call: &Call<'_>) -> Reply {
    if call.method != Method::POST {
        return Err(call.unsupported());
    }
    call.query([])?;
    let search: Search = call.body()?;
    let size = search.size()?;
    let q = search.free_text_search.map(|words| words.replace('*', " "));
    let filter = CatalogFilter { q, ..CatalogFilter::default() };
    let mut found = call.namespace.connectors(&call.person, &filter).await?;
    found.retain(|connector| search.filters.iter().flatten().all(|it| it.admits(connector)));

    let page = Vec::from_iter(found.iter().skip(search.skip.unwrap_or(0)).take(size));
    let names = Vec::from_iter(page.iter().map(|connector| connector.name.as_str()));
    let outlines = call.namespace.connector_outlines(&call.person, &names).await?;
    let rows = page.into_iter().filter_map(|connector| {
        let outline = outlines.get(&connector.name)?;
        Some(Row {
            entity_id: entity_id(&connector.name),
            annotations: json!({ "name": connector.name, "description": connector.description }),
            properties: Properties {
                title: &connector.title,
                description: &connector.description,
                publisher: &connector.publisher,
                connection_parameters: connection_parameters(&outline.schemes),
                actions: &outline.actions,
            },
        })
    });
    Ok(reply(&Page { total_count: found.len(), value: rows.collect() }))
}

pub(super) fn entity_id(connector: &str) -> String {
    format!("{ENTITY}{connector}")
}

impl Search {
    fn size(&self) -> Result<usize> {
        match self.page_size.unwrap_or(USUAL_PAGE) {
            size @ 0..=LARGEST_PAGE => Ok(size),
            _ => Err(Error::in_field("pageSize", format!("The limit is {LARGEST_PAGE}."))),
        }
    }
}

impl Filter {
    fn admits(&self, connector: &ConnectorSummary) -> bool {
        let actual = match self.field {
            Column::EntityContainerId => CONTAINER,
            Column::EntityId => &entity_id(&connector.name),
            Column::Type => "tools",
            Column::Kind => "Versioned",
            Column::Labels => "latest",
            Column::Name => &connector.name,
            Column::Title => &connector.title,
        };
        let actual = actual.to_lowercase();
        let mut values = self.values.iter().map(|value| value.to_lowercase());
        match self.operator {
            Operator::Eq => values.any(|value| actual == value),
            Operator::Ne => values.all(|value| actual != value),
            Operator::Contains => values.any(|value| actual.contains(&value)),
        }
    }
}

/// What any of the connector's ways of authenticating asks for.
fn connection_parameters(schemes: &[AuthScheme]) -> Map<String, Value> {
    let parameter = |kind: &str, field: &Field| {
        let shown = json!({ "displayName": field.title, "description": field.help });
        (field.name.clone(), json!({ "type": kind, "uiDefinition": shown }))
    };
    let mut parameters = Map::new();
    for scheme in schemes {
        parameters.extend(scheme.settings.iter().map(|field| parameter("string", field)));
        parameters.extend(scheme.secrets.iter().map(|field| parameter("securestring", field)));
        if scheme.kind == AuthKind::ClientCredentials {
            let secret = Field::required("clientSecret", "Client secret");
            parameters.extend([parameter("securestring", &secret)]);
        }
    }
    if let Some(scheme) = schemes.iter().find(|scheme| scheme.kind == AuthKind::Oauth2) {
        let settings = json!({ "scopes": scheme.oauth.as_ref().map(|oauth| &oauth.scopes) });
        parameters
            .insert(TOKEN.into(), json!({ "type": "oauthSetting", "oAuthSettings": settings }));
    }
    parameters
}
