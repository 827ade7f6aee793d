//! A request as a person sees it: whole, with its secrets masked.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use connectory_toolkit::{Action, Arguments, Credential, ToolError};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ShownRequest {
    pub method: String,
    pub url: String,
    pub headers: BTreeMap<String, String>,
    /// Bytes that are not text appear as `�`; `body_base64` then has them exactly.
    pub body: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body_base64: Option<String>,
}

impl ShownRequest {
    /// Built by the code that builds the real one, from a credential that holds no secret.
    pub(crate) fn of(action: &dyn Action, arguments: &Arguments) -> Result<Self, ToolError> {
        let (head, body) = action.request(arguments, &Credential::masked())?.into_parts();
        let values = |name| {
            let values = head.headers.get_all(name).iter();
            Vec::from_iter(values.map(|value| String::from_utf8_lossy(value.as_bytes()))).join(", ")
        };
        Ok(Self {
            method: head.method.to_string(),
            url: head.uri.to_string(),
            headers: head.headers.keys().map(|name| (name.to_string(), values(name))).collect(),
            body: (!body.is_empty()).then(|| String::from_utf8_lossy(&body).into_owned()),
            body_base64: str::from_utf8(&body).is_err().then(|| STANDARD.encode(&body)),
        })
    }
}

impl std::fmt::Display for ShownRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.url)?;
        self.headers.iter().try_for_each(|(name, value)| write!(f, "\n{name}: {value}"))?;
        self.body.iter().try_for_each(|body| write!(f, "\n\n{body}"))
    }
}
