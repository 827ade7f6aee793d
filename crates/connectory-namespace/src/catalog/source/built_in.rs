//! The connectors that ship in the binary, so that a fresh install is useful offline.

use connectory_openapi::document;

use super::{ParsedDefinition, SourceError, Tier, define, plain};

/// An ordinary OpenAPI definition from this crate's `connectors` folder.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    pub name: &'static str,
    /// YAML.
    pub text: &'static str,
}

pub fn built_in() -> &'static [BuiltIn] {
    &[
        BuiltIn { name: "box", text: include_str!("../../../connectors/box.yaml") },
        BuiltIn { name: "gitea", text: include_str!("../../../connectors/gitea.yaml") },
        BuiltIn { name: "github", text: include_str!("../../../connectors/github.yaml") },
        BuiltIn { name: "linkedinv2", text: include_str!("../../../connectors/linkedinv2.yaml") },
        BuiltIn { name: "outlook", text: include_str!("../../../connectors/outlook.yaml") },
        BuiltIn { name: "slack", text: include_str!("../../../connectors/slack.yaml") },
    ]
}

impl BuiltIn {
    pub fn read(&self) -> Result<ParsedDefinition, SourceError> {
        let place = format!("{}.yaml", self.name);
        let definition = define(&place, plain(document::read(&place, self.text.as_bytes())?))?;
        // This project publishes them, and runs none of their services.
        Ok(ParsedDefinition { definition, tier: Tier::FirstPartyExternal, icon: None })
    }
}
