//! Connections, as ARM resources of a Foundry project.

use std::collections::HashMap;

use axum::response::IntoResponse;
use connectory_namespace::{
    Connection, ConnectionDetail, ConnectorVersion, Deleting, Error, Result, Saving, ServerName,
    Status, document,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::consent_links::{self, CONSENT_LINKS};
use super::credentials::{AuthType, Credentials};
use super::gallery::entity_id;
use super::metadata::{KIND, REGISTRATION};
use super::{Call, Metadata, Reply, check_among, registration, reply};

const PLACEHOLDER: &str = "https://placeholder";
const CATEGORY: &str = "RemoteTool";

/// What only a reply has is passed over, so that a reply can be edited and sent back.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Resource {
    properties: Properties,
    #[serde(rename = "id")]
    _id: Option<IgnoredAny>,
    #[serde(rename = "name")]
    _name: Option<IgnoredAny>,
    #[serde(rename = "type")]
    _kind: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Properties {
    auth_type: Option<AuthType>,
    category: Option<String>,
    connector_name: Option<String>,
    target: Option<String>,
    credentials: Option<Credentials>,
    pe_requirement: Option<String>,
    metadata: Option<Value>,
    #[serde(rename = "overallStatus")]
    _status: Option<IgnoredAny>,
}

/// `collection` is the path of the project's connections, as the caller wrote it.
pub(super) async fn answer(
    call: &Call<'_>,
    collection: &str,
    project: &str,
    rest: &[&str],
) -> Reply {
    let Call { namespace, person, .. } = call;
    match (call.method.as_str(), rest) {
        ("GET", []) => {
            let [category] = call.query(["category"])?;
            check_among("category", category, &[CATEGORY])?;
            let all = namespace.connections(person, project).await?;
            let all = Vec::from_iter(all.iter().map(|it| resource(collection, it)));
            Ok(reply(&json!({ "value": all })))
        }
        ("GET", &[name]) => {
            call.query([])?;
            show(call, collection, namespace.connection(person, project, name).await?).await
        }
        ("PUT", &[name]) => {
            call.query([])?;
            show(call, collection, save(call, project, name).await?).await
        }
        ("DELETE", &[name]) => {
            let [force] = call.query(["force"])?;
            check_among("force", force, &["true"])?;
            let deleting = force.map_or(Deleting::IfUnused, |_| Deleting::Force);
            Ok(namespace
                .delete_connection(person, (project, name), deleting, None)
                .await?
                .into_response())
        }
        ("POST", &[name]) => {
            let [action] = call.query(["action"])?;
            check_among(
                "action",
                Some(action.ok_or_else(|| call.unsupported())?),
                &[CONSENT_LINKS],
            )?;
            consent_links::for_users(call, project, name).await
        }
        ("POST", &[name, action]) if action.eq_ignore_ascii_case(CONSENT_LINKS) => {
            call.query([])?;
            consent_links::for_users(call, project, name).await
        }
        _ => Err(call.unsupported()),
    }
}

/// Lays the request over the stored document, which has much that Foundry cannot express.
async fn save(call: &Call<'_>, project: &str, name: &str) -> Result<ConnectionDetail> {
    let Call { namespace, person, .. } = call;
    let Resource { properties, .. } = call.body()?;
    let own_url = namespace.server_url(&ServerName::connection(project, name));
    check_among("properties.target", properties.target.as_deref(), &[PLACEHOLDER, &own_url])?;
    check_among("properties.category", properties.category.as_deref(), &[CATEGORY])?;
    let private_endpoint = properties.pe_requirement.as_deref();
    check_among("properties.peRequirement", private_endpoint, &["NotRequired", "NotApplicable"])?;
    let metadata = properties.metadata.map(Metadata::read).transpose()?.unwrap_or_default();

    // What is laid over must still be the saved document, or another's change would be undone.
    let (stored, saving) = match namespace.connection(person, project, name).await {
        Ok(detail) => (detail.document, Saving::UpdateFrom(detail.revision)),
        Err(Error::NotFound(_)) => (None, Saving::Create),
        Err(error) => return Err(error),
    };
    let connector = (properties.connector_name.as_deref())
        .or(metadata.connector())
        .or(stored.as_ref().map(|stored| stored.connector.as_str()))
        .ok_or_else(|| Error::in_field("properties.connectorName", "Name the connector."))?;
    let mut written = match stored.as_ref().filter(|stored| stored.connector == connector) {
        Some(stored) => json!(stored),
        None => json!({ "connector": connector }),
    };
    if let Some(auth_type) = properties.auth_type {
        // Saving says what is wrong with a connector that is not found.
        let declared = namespace.connector(person, connector).await.map(|it| it.summary.auth);
        auth_type.write_into(&mut written, &declared.unwrap_or_default())?;
    }
    properties.credentials.unwrap_or_default().write_into(&mut written);
    let mut inputs = HashMap::new();
    for operation in metadata.operations() {
        match namespace.action_inputs(person, connector, operation).await {
            Ok(found) => drop(inputs.insert(operation.to_owned(), found)),
            Err(Error::NotFound(_)) => {}
            Err(error) => return Err(error),
        }
    }
    metadata.write_into(name, &mut written, &inputs)?;
    let (document, version) = (document::parse(written)?, ConnectorVersion::Kept);
    namespace.save_connection(person, (project, name), document, saving, version).await
}

/// Only a manager sees the registration, since it has the pinned values.
async fn show(call: &Call<'_>, collection: &str, detail: ConnectionDetail) -> Reply {
    let Connection { project, name, .. } = &detail.connection;
    let mut shown = resource(collection, &detail.connection);
    if let Some(document) = detail.document.filter(|document| !document.actions.is_empty()) {
        let server = ServerName::connection(project, name);
        let tools = call.namespace.server(&call.person, &server).await?.tools();
        let registration = registration::describe(name, &document, &tools);
        shown["properties"]["metadata"][REGISTRATION] = registration.to_string().into();
    }
    Ok(reply(&shown))
}

fn resource(collection: &str, connection: &Connection) -> Value {
    let Connection { name, connector, .. } = connection;
    json!({
        "id": format!("{collection}/{name}"),
        "name": name,
        "type": "Microsoft.CognitiveServices/accounts/projects/connections",
        "properties": {
            "authType": AuthType::of(connection.auth),
            "category": CATEGORY,
            "connectorName": connector,
            "target": if connection.tools.is_empty() { PLACEHOLDER } else { &connection.url },
            "peRequirement": "NotRequired",
            // Foundry's is the connection's, where ours is the viewer's.
            "overallStatus": match connection.status {
                Status::Unauthenticated if connection.is_usable_by_anyone => Status::Connected,
                status => status,
            },
            "metadata": {
                "type": KIND,
                "toolEntityId": entity_id(connector),
                "connectionproperties": json!({ "connectorName": connector }).to_string(),
            },
        },
    })
}
